"""The facts of `mutants`."""

from typing import Literal, TypedDict

from tallygate.core.facts import Kind


class Mutant(TypedDict):
    """One small breakage of a changed line, and what the tests that reach the line made of it."""

    function: str
    was: str
    became: str
    # A mutant that does not compile, or whose tests did not run, is `undecided`.
    outcome: Literal["noticed", "unnoticed", "undecided"]
    # How many tests passed in spite of it.
    passed: int


class StillChecked(TypedDict):
    """A removed test that passes on the head's code, and whose work other tests now do."""

    tests: list[str]
    # The id of the fact of `tests` that reports its removal.
    removal: str
    # How many breakages of the code the old test notices. The head's tests notice each.
    breakages: int


class GuardChecked(TypedDict):
    """A guard of a security fix that the change rewrites, and that the base's tests still hold."""

    # Those that fail when it is taken out, on either side.
    tests: list[str]
    # The ids of the facts of `history` that left it in doubt.
    doubts: list[str]
    # How many breakages were made of the old guard and of the new. The tests notice each.
    old: int
    new: int
    # How many variants of those tests pass on the base. Each passes on the head too.
    variants: int


GUARD_CHECKED = Kind("guard_still_checked", GuardChecked)
MUTANT = Kind("mutant", Mutant)
STILL_CHECKED = Kind("still_checked", StillChecked)
