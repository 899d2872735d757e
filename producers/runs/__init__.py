"""What the project's tests do before and after a change, and crossed. It runs foreign code."""

from tallygate.core.documents import Json
from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import NO_SANDBOX, Context, Option, Producer
from tallygate.producers.account.option import ACCOUNT
from tallygate.producers.advisories import ADVISORIES
from tallygate.producers.runs import facts

OPTIONS = (
    Option("run_tests", "switch", "run the project's tests on both sides, in the sandbox"),
    Option("test", "text", "the command that runs them (default: the policy's, else detected)"),
    NO_SANDBOX,
)
NOT_RUN = "tests-not-run"


def is_asked(context: Context) -> bool:
    """The caller's word, for or against, comes before the policy's. A command implies a run."""
    if (asked := context.options["run_tests"]) is not None:
        return bool(asked)
    return bool(context.options["test"] or context.policy.document.get("tests", {}).get("run"))


def installed(context: Context) -> Json:
    if not is_asked(context):
        return {}
    from tallygate.producers.runs.choosing import bed_for

    with bed_for(context) as bed:
        return {"environment": bed.identity}


def _produce(context: Context) -> FactReport:
    if not is_asked(context):
        reason = "the tests were not run. Pass --run-tests to run them."
        return FactReport(not_applicable=[Gap("test_run", reason, NOT_RUN)])
    from tallygate.producers.runs.measure import measure

    return measure(context)


PRODUCER = Producer(
    name="runs",
    purpose="Runs the tests on the base and the head, crossed, and with planted failures.",
    produce=_produce,
    kinds=(
        *(facts.RUN, facts.COMPARED, facts.BEHAVIOUR, facts.DETECTION),
        *(
            facts.SAID,
            facts.VARIED,
            facts.CANARY,
            facts.LINES,
            facts.FILE_COVERAGE,
            facts.DEPENDENCIES,
        ),
    ),
    options=(*OPTIONS, ADVISORIES, ACCOUNT),
    other_inputs=installed,
    observes=is_asked,
)
