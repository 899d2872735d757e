"""Whether the tests notice small breakages of the lines that a change writes."""

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Producer
from tallygate.producers import runs
from tallygate.producers.mutants.facts import GUARD_CHECKED, MUTANT, STILL_CHECKED


def _produce(context: Context) -> FactReport:
    if not runs.is_asked(context):
        return FactReport(not_applicable=[Gap(MUTANT.name, "mutants need --run-tests")])
    from tallygate.producers.mutants.measure import measure

    return measure(context)


PRODUCER = Producer(
    name="mutants",
    purpose="Breaks changed lines in small ways, and runs the tests that reach them.",
    produce=_produce,
    kinds=(MUTANT, STILL_CHECKED, GUARD_CHECKED),
    needs=("runs", "tests", "history"),
    options=runs.OPTIONS,
    other_inputs=runs.installed,
    observes=runs.is_asked,
)
