"""Whether changed skills, agents, plugins and the like fit their formats."""

from tallygate.core.edits import edits_of
from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Producer
from tallygate.producers.conform.facts import CONFORMANCE
from tallygate.producers.conform.kinds import kinds_of


def _produce(context: Context) -> FactReport:
    change = context.change
    artifacts = [
        (kind, edit)
        for edit in edits_of(change, kinds_of)
        for kind in kinds_of(edit.path, change.after)
    ]
    if not artifacts:
        reason = "no skill, agent, plugin, hook, MCP, Action or OpenAPI file changed"
        return FactReport(not_applicable=[Gap("conform", reason)])
    from tallygate.producers.conform.measure import measure

    return measure(artifacts)


PRODUCER = Producer(
    name="conform",
    purpose="Validates agent, Action and OpenAPI files against bundled schemas.",
    produce=_produce,
    kinds=(CONFORMANCE,),
    reads_policy=False,
)
