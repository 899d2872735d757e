"""The complexity of changed functions, with each one's own coverage."""

from pathlib import Path

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Producer
from tallygate.producers.complexity.facts import COMPLEXITY
from tallygate.producers.coverage import PRODUCER as COVERAGE


def _produce(context: Context) -> FactReport:
    if not context.options["coverage"]:
        reason = "no coverage report was given, so no function is scored"
        return FactReport(not_applicable=[Gap("complexity", reason)])
    from tallygate.producers.complexity.measure import measure_change

    return measure_change(context.change, Path(context.options["coverage"]))


PRODUCER = Producer(
    name="complexity",
    purpose="Gives each changed function's cyclomatic complexity and its own coverage.",
    produce=_produce,
    kinds=(COMPLEXITY,),
    options=tuple(option for option in COVERAGE.options if option.name == "coverage"),
    reads_policy=False,
)
