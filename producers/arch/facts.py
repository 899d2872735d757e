"""The facts of `arch`."""

from typing import TypedDict

from tallygate.core.facts import Kind


class Violation(TypedDict):
    """What an architecture checker reported, in its own words."""

    tool: str
    rule: str
    message: str


VIOLATION = Kind("arch", Violation)
