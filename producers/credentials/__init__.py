"""Credentials that a change adds."""

from tallygate.core.facts import FactReport
from tallygate.core.producer import Context, Option, Options, Producer
from tallygate.core.secrets import declared_names
from tallygate.producers.credentials.facts import CREDENTIAL


def _produce(context: Context) -> FactReport:
    from tallygate.producers.credentials.measure import measure_change

    return measure_change(context.change, declared_names(context.options["secret_env"]))


def _reads_environment(options: Options) -> bool:
    """A secret must stay out of the cache key, so facts that depend on one are not cached."""
    return bool(declared_names(options["secret_env"]))


PRODUCER = Producer(
    name="credentials",
    purpose="Says where a change adds a credential, without copying it.",
    produce=_produce,
    kinds=(CREDENTIAL,),
    options=(
        Option("secret_env", "text", "variables whose values are secret, with commas between"),
    ),
    reads_policy=False,
    recorded=_reads_environment,
    is_heavy=True,
)
