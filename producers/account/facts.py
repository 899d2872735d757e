"""The facts of `account`. An established one is confirmed, and a refuted one contradicted."""

from typing import Literal, NotRequired, TypedDict

from tallygate.core.facts import Kind, Status

Topic = Literal[
    "tests-pass",
    "checks-pass",
    "tests-added",
    "added",
    "changed",
    "removed",
    "docs-only",
    "source-untouched",
    "tests-untouched",
    "untouched",
    "only-these",
    "no-new-dependencies",
    "behaviour-unchanged",
    "covered",
    "coverage",
    "regression-test",
    # A line of the structured block that means nothing.
    "unreadable",
]
Outcome = Literal["confirmed", "contradicted", "unchecked"]

OUTCOMES: dict[Status, Outcome] = {
    "established": "confirmed",
    "refuted": "contradicted",
    "unknown": "unchecked",
}
IN_THE_ACCOUNT = "(account)"
"""Stands for the file that the caller gave, whose path is in no fact."""


class Held(TypedDict):
    """One statement, and what was found."""

    topic: Topic
    said: str
    # The file, function or test that it is about, or "".
    subject: str
    found: str
    # The files whose change decides it.
    files: NotRequired[list[str]]


STATEMENT = Kind("statement", Held)
