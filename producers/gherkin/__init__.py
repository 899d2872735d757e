"""The scenarios and steps of changed feature files."""

from tallygate.core.edits import edits_of
from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Producer
from tallygate.producers.gherkin.facts import BACKGROUND, NO_SCENARIO, SCENARIO, SYNTAX_ERROR


def is_feature(path: str) -> bool:
    return path.lower().endswith(".feature")


def _produce(context: Context) -> FactReport:
    if edits := list(edits_of(context.change, is_feature)):
        from tallygate.producers.gherkin.measure import measure

        return measure(edits)
    return FactReport(not_applicable=[Gap("gherkin", "no feature file changed")])


PRODUCER = Producer(
    name="gherkin",
    purpose="Reads changed feature files with the official Gherkin parser.",
    produce=_produce,
    kinds=(SCENARIO, BACKGROUND, SYNTAX_ERROR, NO_SCENARIO),
    reads_policy=False,
)
