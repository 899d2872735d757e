"""What the author says of a change, beside what is so."""

from tallygate.core.facts import FactReport
from tallygate.core.producer import Context, Producer
from tallygate.producers.account.facts import STATEMENT
from tallygate.producers.account.option import ACCOUNT


def _produce(context: Context) -> FactReport:
    from tallygate.producers.account.measure import measure

    return measure(context.change, context.options.get(ACCOUNT.name), context.facts)


PRODUCER = Producer(
    name="account",
    purpose="Holds each statement of the author's against the diff and the test runs.",
    produce=_produce,
    kinds=(STATEMENT,),
    needs=("tests", "runs"),
    options=(ACCOUNT,),
    reads_policy=False,
)
