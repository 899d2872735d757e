"""What the tests are before and after a change, and how they are configured and run."""

from tallygate.core.facts import FactReport
from tallygate.core.producer import Context, Producer
from tallygate.producers.tests.facts import KINDS


def _produce(context: Context) -> FactReport:
    from tallygate.producers.tests.measure import measure

    return measure(context.change)


PRODUCER = Producer(
    name="tests",
    purpose="Compares tests, their assertions and their configuration before and after.",
    produce=_produce,
    kinds=tuple(KINDS.values()),
    reads_policy=False,
    is_heavy=True,
)
