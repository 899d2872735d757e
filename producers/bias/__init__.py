"""What each new or edited test really examines."""

from tallygate.analysis.roles import presumed_role
from tallygate.analysis.syntax import language_of
from tallygate.core.edits import edits_of
from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Producer
from tallygate.producers.bias.facts import TEST_SHAPE


def may_hold_tests(path: str) -> bool:
    language = language_of(path)
    return language is not None and (presumed_role(path) == "test" or language.tests_beside_code)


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
    is_heavy=True,
)
