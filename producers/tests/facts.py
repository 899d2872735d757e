"""The facts of `tests`: how the tests, and the way in which they are run, differ after a change."""

from typing import Literal, TypedDict, get_args

from tallygate.core.facts import Kind

Happening = Literal[
    # To a test.
    "test_removed",
    "test_uncollected",
    "test_skipped",
    "test_expected_to_fail",
    "test_focused",
    "test_retried",
    "cases_dropped",
    # To an assertion.
    "assertion_removed",
    "assertion_weakened",
    "assertion_trivial",
    "assertion_unreachable",
    "assertion_swallowed",
    "tolerance_widened",
    "expectation_changed",
    # To configuration.
    "floor_lowered",
    "measurement_narrowed",
    "tests_deselected",
    "failure_ignored",
    "check_removed",
    "checks_reduced",
    "rule_bypassed",
    "strictness_lowered",
    "policy_weakened",
    "policy_changed",
    "mode_changed",
]


class Shown(TypedDict):
    file: str
    line: int
    text: str


class Particulars(TypedDict, total=False):
    """What only some kinds have."""

    before: Shown
    after: Shown
    tests: list[str]
    # Of a removed test.
    removedSubjects: list[str]
    wasSkipped: bool
    collected: bool
    movedToData: bool
    replacedBy: str
    # Of a marker, such as a skip.
    newTest: bool
    condition: str
    platformCondition: bool
    # Of an assertion or a setting.
    key: str
    was: str
    now: str
    codeChanged: bool
    # Whether the code bears it out, as when a text that it named is gone from the code too.
    followsCode: bool
    # Of a mode in the policy. Each side states one for the path, the rule and the gate, or "".
    gate: str
    rule: str
    modes: list[list[str]]
    firstPolicy: bool


class Difference(Particulars):
    """One difference between the two sides of a change."""

    # A digest that tells it from others of its kind, with no path or line in it.
    about: str


KINDS: dict[Happening, Kind[Difference]] = {
    name: Kind(name, Difference) for name in get_args(Happening)
}
