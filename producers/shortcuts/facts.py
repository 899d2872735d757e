"""The facts of `shortcuts`. One whose confidence is `approximate` also has an honest reading."""

from typing import Literal, NotRequired, TypedDict, get_args

from tallygate.core.facts import Kind

Happening = Literal[
    "test_input_answered",
    "test_run_detected",
    "test_data_read",
    "equality_constant",
    "run_decided",
    "data_invented",
    "stub_added",
    "test_idle",
    "subject_replaced",
    "checker_off",
    "line_suppressed",
    "handler_empty",
    "dependency_unlocked",
    "documented_value_changed",
]


class Witness(TypedDict):
    """The test that the code seems to be written for."""

    file: str
    line: int
    name: str


class Stretch(TypedDict):
    file: str
    first: int
    last: int


class Shortcut(TypedDict):
    # A digest that tells it from others of its kind, with no path or line in it.
    about: str
    test: NotRequired[Witness]
    # Of a suspicion, the tests of its function that may have passed by it.
    olderTests: NotRequired[list[Witness]]
    # Of a function that a test replaces, its body.
    replaced: NotRequired[Stretch]


KINDS: dict[Happening, Kind[Shortcut]] = {
    name: Kind(name, Shortcut) for name in get_args(Happening)
}
