"""The facts of `gherkin`."""

from typing import TypedDict

from tallygate.core.facts import Kind, NoDetail


class Step(TypedDict):
    line: int
    keyword: str
    type: str
    text: str
    changed: bool


class Block(TypedDict):
    """A scenario or a background."""

    name: str
    steps: list[Step]
    hasBackground: bool
    changed: bool


SCENARIO = Kind("scenario", Block)
BACKGROUND = Kind("background", Block)
SYNTAX_ERROR = Kind("gherkin_error", NoDetail)
NO_SCENARIO = Kind("gherkin_empty", NoDetail)
