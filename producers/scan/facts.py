"""The facts of `scan`."""

from typing import NotRequired, TypedDict

from tallygate.core.facts import Kind


class ToolReport(TypedDict):
    """What an outside tool reported, in its own words."""

    tool: str
    rule: str
    message: NotRequired[str]
    level: NotRequired[str]
    outsideChange: NotRequired[bool]


FINDING = Kind("tool_finding", ToolReport)
PACKAGE = Kind("package", ToolReport)
