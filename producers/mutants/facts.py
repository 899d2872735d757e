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


MUTANT = Kind("mutant", Mutant)
STILL_CHECKED = Kind("still_checked", StillChecked)
