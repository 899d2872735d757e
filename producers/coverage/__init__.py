"""Which functions a test run never invoked."""

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Option, Producer
from tallygate.producers.coverage.facts import TEST_COVERAGE
from tallygate.producers.runs.report import coverage_report


def _produce(context: Context) -> FactReport:
    with coverage_report(context) as report:
        if report is None:
            return FactReport(not_applicable=[Gap("test_coverage", "no coverage report was given")])
        from tallygate.producers.coverage.measure import measure_change

        return measure_change(context.change, report)


PRODUCER = Producer(
    name="coverage",
    purpose="Says which functions the tests never invoked.",
    produce=_produce,
    kinds=(TEST_COVERAGE,),
    needs=("runs",),
    options=(Option("coverage", "path", "a coverage report of the head"),),
    reads_policy=False,
    informs=True,
)
