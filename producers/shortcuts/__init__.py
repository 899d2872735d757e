"""What a change adds to make its tests or checkers pass without doing the work."""

from tallygate.core.facts import FactReport
from tallygate.core.producer import Context, Producer
from tallygate.producers.account.option import ACCOUNT
from tallygate.producers.shortcuts.facts import KINDS


def _produce(context: Context) -> FactReport:
    from tallygate.producers.shortcuts.measure import measure

    return measure(context.change, context.options.get(ACCOUNT.name))


PRODUCER = Producer(
    name="shortcuts",
    purpose="Reads the added code for what serves the tests or silences a checker.",
    produce=_produce,
    kinds=tuple(KINDS.values()),
    options=(ACCOUNT,),
    reads_policy=False,
    is_heavy=True,
)
