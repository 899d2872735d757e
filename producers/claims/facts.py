"""The facts of `claims`."""

from typing import Literal, TypedDict

from tallygate.core.documents import Json
from tallygate.core.facts import Kind

Topic = Literal[
    "location",
    "commit",
    "quote",
    "statement",
    "reproduce",
    "control",
    "dependence",
    "execution",
    "counterfactual",
]


class Stated(TypedDict):
    """One finding of a report, as its author wrote it."""

    position: int
    # Read it with `Claim.from_json`.
    stated: Json


class Observed(TypedDict, total=False):
    """What a check saw: the cited lines, a command's run, or a search's certificate."""

    text: list[str]
    exitCode: int
    output: str
    confinement: Json
    certificate: Json
    # It is a fact on which a dismissal rests, and not one that is mentioned in passing.
    ground: bool
    # Why it is not established.
    code: str


class Checked(Observed):
    """One part of the finding at `position`, held against the repository."""

    position: int
    topic: Topic


class Unanswered(TypedDict):
    """A scanner's finding that no finding of the report answers."""

    number: int
    tool: str
    rule: str


UNANSWERED = Kind("unanswered_claim", Unanswered)
CLAIM = Kind("claim", Stated)
CHECK = Kind("claim_check", Checked)
