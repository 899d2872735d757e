"""How a change stands to the files that `.harness-hash` pins."""

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import Context, Producer
from tallygate.producers.pins.facts import DRIFT, MANIFEST_EDIT, PATTERNS, PIN

MANIFEST = ".harness-hash"
EXTRA_PATTERNS = ".harness-hash-extra-patterns"


def _produce(context: Context) -> FactReport:
    change = context.change
    if not change.repo.git("ls-tree", change.trusted, "--", MANIFEST) and not any(
        file.new_path == MANIFEST for file in change.files
    ):
        return FactReport(not_applicable=[Gap("pin", "no file is pinned", "no-manifest")])
    from tallygate.producers.pins.measure import measure

    return measure(change)


PRODUCER = Producer(
    name="pins",
    purpose="Compares pinned files with their digests, and the pins with those of the base.",
    produce=_produce,
    kinds=(PIN, DRIFT, MANIFEST_EDIT, PATTERNS),
)
