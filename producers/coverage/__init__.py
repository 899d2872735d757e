"""Which functions a test run never invoked."""

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Option, Producer
from tallygate.producers.coverage.facts import TEST_COVERAGE
from tallygate.producers.runs.report import coverage_report, measured_tree


def _produce(context: Context) -> FactReport:
    with coverage_report(context) as report:
        if report is None:
            return FactReport(not_applicable=[Gap("test_coverage", "no coverage report was given")])
        from tallygate.producers.coverage.measure import measure_change

        measured = measure_change(context.change, report, measured_tree(context))
    if not context.options["coverage"]:
        # The runs watch only changed production code, and have their own gaps for what they miss.
        measured.facts = [f for f in measured.of(TEST_COVERAGE) if f.detail["state"] != "unknown"]
        measured.gaps = []
    return measured


PRODUCER = Producer(
    name="coverage",
    purpose="Says which functions the tests never invoked.",
    produce=_produce,
    kinds=(TEST_COVERAGE,),
    needs=("runs",),
    options=(
        Option("coverage", "path", "a coverage report of the head"),
        Option("coverage_at", "text", "the id of the merge commit that it was measured on instead"),
    ),
    reads_policy=False,
    informs=True,
)
