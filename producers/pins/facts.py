"""The facts of `pins`."""

from typing import Literal, NotRequired, TypedDict

from tallygate.core.facts import Kind


class PinnedEdit(TypedDict):
    """What a change does to a pinned file. The optional keys are for one that stays."""

    change: Literal["changed", "deleted", "added"]
    # A digest of the edit, which a shift of its lines does not alter.
    edit: str
    repinned: bool
    keys: NotRequired[list[str]]
    parsed: NotRequired[bool]
    lines: NotRequired[list[int]]
    onlyVersions: NotRequired[bool]


class Drift(TypedDict):
    state: str


class RewrittenPin(TypedDict):
    file: str
    pin: Literal["removed", "changed", "added"]
    edit: str


class ManifestEdit(TypedDict):
    """A rewritten manifest has `entries`, and another has the `count` of its pins."""

    change: Literal["created", "deleted", "rewritten"]
    count: NotRequired[int]
    entries: NotRequired[list[RewrittenPin]]


class DroppedPatterns(TypedDict):
    dropped: list[str]


PIN = Kind("pin", PinnedEdit)
DRIFT = Kind("pin_drift", Drift)
MANIFEST_EDIT = Kind("pin_manifest", ManifestEdit)
PATTERNS = Kind("pin_patterns", DroppedPatterns)
