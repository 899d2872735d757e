"""What kind of project this is, and which layers of testing it shows evidence of."""

from tallygate.core.facts import FactReport
from tallygate.core.producer import Context, Producer
from tallygate.producers.profile.facts import CLASSIFICATION, LAYER


def _produce(context: Context) -> FactReport:
    from tallygate.producers.profile.measure import measure_change

    return measure_change(context.change, context.policy)


PRODUCER = Producer(
    name="profile",
    purpose="Classifies the project, and finds the evidence for each layer of testing.",
    produce=_produce,
    kinds=(CLASSIFICATION, LAYER),
)
