"""Which advisories cover the dependency versions that a change brings in."""

from pathlib import Path

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Option, Producer
from tallygate.producers.advisories.facts import ADVISORY

ADVISORIES = Option(
    "advisories", "path", "OSV records: a folder, a JSON or YAML file, or a zip export"
)


def _produce(context: Context) -> FactReport:
    if not (source := context.options["advisories"]):
        reason = "no advisories were given. Pass --advisories."
        return FactReport(not_applicable=[Gap("advisory", reason, "no-advisories")])
    from tallygate.producers.advisories.measure import measure

    return measure(context.change, context.facts["deps"], Path(source))


PRODUCER = Producer(
    name="advisories",
    purpose="Matches the dependency versions that the change touches against OSV records.",
    produce=_produce,
    kinds=(ADVISORY,),
    needs=("deps",),
    options=(ADVISORIES,),
    reads_policy=False,
)
