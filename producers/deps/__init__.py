"""What the lockfiles pin."""

from tallygate.core.facts import FactReport
from tallygate.core.producer import Context, Producer
from tallygate.producers.deps.facts import CHANGED


def _produce(context: Context) -> FactReport:
    from tallygate.producers.deps.measure import measure_change

    return measure_change(context.change)


PRODUCER = Producer(
    name="deps",
    purpose="Reads the versions that lockfiles pin.",
    produce=_produce,
    kinds=(CHANGED,),
    reads_policy=False,
    informs=True,
)
