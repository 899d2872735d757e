"""The part of a dismissal that gives its grounds. A fact mentioned in passing dismisses nothing."""

import re
from contextlib import suppress
from copy import copy
from dataclasses import replace

from tallygate.core.errors import TallygateError
from tallygate.producers.claims.checks.absence import read_absent
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.model import FAIL
from tallygate.producers.claims.running.commands import NotRun


def grounds_of(grounding: Grounding) -> Grounding:
    """The failed gates, and the `Absent:` and `Dependency:` fields that they speak of."""
    claim = grounding.claim
    failed = [gate for gate in claim.gates if gate.status == FAIL]
    cited = [line for place in grounding.places if place.line for line in place.text]
    said = _words("\n".join([claim.claim, *(gate.reason for gate in failed), *cited]))
    narrowed = copy(grounding)
    narrowed.claim = replace(
        claim,
        claim="",
        impact="",
        prose=[],
        gates=failed,
        absent=[text for text in claim.absent if _sought(text) & said],
        dependencies=[
            text for text in claim.dependencies if _words(text.strip().partition(" ")[0]) & said
        ],
    )
    return narrowed


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w+", text.lower(), re.ASCII))


def _sought(absent: str) -> set[str]:
    with suppress(NotRun, TallygateError):
        query, _ = read_absent(absent)
        return _words(re.sub(r"\\.", " ", query.pattern) if query.regex else query.pattern)
    return set()
