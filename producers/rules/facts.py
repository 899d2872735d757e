"""The facts of `rules`."""

from typing import NotRequired, TypedDict

from tallygate.core.facts import Kind

StatedRule = TypedDict(
    "StatedRule",
    {"id": str, "text": str, "enforce": bool, "check": NotRequired[str], "in": NotRequired[str]},
)


class Particulars(TypedDict, total=False):
    column: int
    output: str
    sandbox: str


class Match(Particulars):
    """A place where the change meets a rule's check."""

    rule: StatedRule
    how: str
    text: str


class LostRows(TypedDict):
    rows: list[str]


class Retirement(TypedDict):
    rule: StatedRule


MATCH = Kind("rule_match", Match)
LEDGER_REWRITTEN = Kind("ledger_rewritten", LostRows)
RULE_RETIRED = Kind("rule_retired", Retirement)
