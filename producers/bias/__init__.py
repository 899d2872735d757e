"""What each new or edited test really examines."""

from tallygate.analysis.roles import presumed_role
from tallygate.core.edits import edits_of
from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Producer
from tallygate.core.syntax import language_of
from tallygate.producers.bias.facts import TEST_SHAPE


def may_hold_tests(path: str) -> bool:
    return bool(language_of(path)) and (presumed_role(path) == "test" or path.endswith(".rs"))


def _produce(context: Context) -> FactReport:
    if edits := list(edits_of(context.change, may_hold_tests)):
        from tallygate.producers.bias.measure import measure

        return measure(edits, context.change.after, context.change.before)
    return FactReport(not_applicable=[Gap("test_shape", "no test file changed")])


PRODUCER = Producer(
    name="bias",
    purpose="Describes the assertions of each test that a change adds or edits.",
    produce=_produce,
    kinds=(TEST_SHAPE,),
    reads_policy=False,
)
