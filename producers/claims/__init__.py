"""What a report claims, and whether the repository bears it out."""

from dataclasses import replace

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import NO_SANDBOX, Context, Option, Options, Producer
from tallygate.producers import coverage, scan
from tallygate.producers.claims.facts import CHECK, CLAIM, UNANSWERED
from tallygate.producers.runs.report import coverage_report

VERIFY = Option("verify", "switch", "run the claims' git and tallygate queries", False)
ALLOW_EXEC = Option("allow_exec", "switch", "run their other commands too, in the sandbox", False)
STRICT = Option(
    "strict", "switch", "demand a control, and a counterfactual or a fact for a dismissal", False
)


def _produce(context: Context) -> FactReport:
    if not context.options["claims"]:
        return FactReport(not_applicable=[Gap("claim", "no claims were given")])
    from tallygate.producers.claims.measure import measure_change

    # Without the caller's report the coverage is that of the runs, which are of the head.
    options = {**context.options, **({} if context.options["coverage"] else {"coverage_at": None})}
    with coverage_report(context) as report:
        return measure_change(replace(context, options={**options, "coverage": report}))


def _runs_commands(options: Options) -> bool:
    """Foreign code may not repeat itself, and a query may name a branch that moves."""
    return bool(options["claims"] and (options["verify"] or options["allow_exec"]))


PRODUCER = Producer(
    name="claims",
    purpose="Holds a report's security claims against the repository.",
    produce=_produce,
    kinds=(CLAIM, CHECK, UNANSWERED),
    needs=("runs",),
    options=(
        Option("claims", "path", "a report of security claims, in Markdown or JSON"),
        *(VERIFY, ALLOW_EXEC, STRICT, NO_SANDBOX),
        *coverage.PRODUCER.options,
        *(option for option in scan.PRODUCER.options if option.name == "sarif"),
    ),
    recorded=_runs_commands,
)
