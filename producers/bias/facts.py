"""The facts of `bias`."""

from typing import NotRequired, TypedDict

from tallygate.core.facts import Kind


class Shape(TypedDict):
    """What a new or edited test can notice."""

    test: str
    assertions: int
    # The line at which each trait shows.
    traits: dict[str, int]
    traitsAtBase: NotRequired[list[str]]


TEST_SHAPE = Kind("test_shape", Shape)
