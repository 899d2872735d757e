"""The complexity of changed functions, with each one's own coverage."""

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Producer
from tallygate.producers.complexity.facts import COMPLEXITY
from tallygate.producers.coverage import PRODUCER as COVERAGE
from tallygate.producers.runs.report import coverage_report, measured_tree


def _produce(context: Context) -> FactReport:
    with coverage_report(context) as report:
        if report is None:
            reason = "no coverage report was given, so no function is scored"
            return FactReport(not_applicable=[Gap("complexity", reason)])
        from tallygate.producers.complexity.measure import measure_change

        return measure_change(context.change, report, measured_tree(context))


PRODUCER = Producer(
    name="complexity",
    purpose="Gives each changed function's cyclomatic complexity and its own coverage.",
    produce=_produce,
    kinds=(COMPLEXITY,),
    needs=("runs",),
    options=COVERAGE.options,
    reads_policy=False,
)
