"""The facts of `deps`."""

from typing import NotRequired, TypedDict

from tallygate.core.facts import Kind


class Pinned(TypedDict):
    name: str
    version: str | None
    line: int
    # Present if it is the project's own code, and not the registry's package of that name.
    own: NotRequired[bool]


class Dependency(TypedDict):
    """A package in one lockfile."""

    lockfileType: str
    ecosystem: str
    dependency: str
    resolvedVersions: list[str]
    locations: list[str]
    pins: list[Pinned]
    verb: str
    declaredVersions: NotRequired[list[str]]
    reason: NotRequired[str]


class Absence(TypedDict):
    """A package that no lockfile lists. The reason says whether that settles it."""

    dependency: str
    resolvedVersions: list[str]
    reason: str
    lockfileType: NotRequired[str]


class Difference(Dependency):
    """A package whose versions a change alters."""

    change: str
    previousVersions: list[str]


LOOKED_UP: Kind[Dependency | Absence] = Kind("dependency", Dependency, Absence)
"""The answer to a question about one package."""
CHANGED = Kind("dependency", Difference)
"""What an audit has."""
