"""The facts of `advisories`."""

from typing import NotRequired, TypedDict

from tallygate.core.facts import Kind


class Exposure(TypedDict):
    """An advisory that covers a version which the change pins."""

    advisory: str
    aliases: list[str]
    summary: str
    ecosystem: str
    dependency: str
    affectedVersions: list[str]
    previouslyAffectedVersions: list[str]
    fixedIn: list[str]
    # What the record says, such as "unmaintained", if it reports no vulnerability.
    notice: NotRequired[str]


ADVISORY = Kind("advisory", Exposure)
