"""What the project's own architecture checker says of the head."""

from tallygate.core.documents import Json
from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import NO_SANDBOX, Context, Option, Producer
from tallygate.producers.arch.facts import VIOLATION


def _is_asked(context: Context) -> bool:
    """An option, or any entry for the gate in the policy."""
    return bool(context.options["arch"] or context.policy.table("arch"))


def _produce(context: Context) -> FactReport:
    if not _is_asked(context):
        reason = "the checker is foreign code, and runs only with --arch or [gates.arch]"
        return FactReport(not_applicable=[Gap("arch", reason)])
    from tallygate.producers.arch.measure import measure_change

    return measure_change(context)


def _versions(context: Context) -> Json:
    if context.options["arch"] or not _is_asked(context):
        return {}
    from tallygate.producers.arch.measure import versions

    return versions(context)


PRODUCER = Producer(
    name="arch",
    purpose="Runs the configured architecture checker in the sandbox.",
    produce=_produce,
    kinds=(VIOLATION,),
    options=(Option("arch", "switch", "run the project's architecture checker", False), NO_SANDBOX),
    other_inputs=_versions,
    recorded=lambda options: bool(options["arch"]),
)
