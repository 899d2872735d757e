"""The facts of `coverage`."""

from typing import Literal, NotRequired, TypedDict

from tallygate.core.facts import Kind


class Invocation(TypedDict):
    """Whether a measured run entered a function."""

    symbol: str
    state: Literal["never-invoked", "entered", "unknown", "not-located"]
    reason: str
    function: NotRequired[str]
    invocationCount: NotRequired[int]
    mangled: NotRequired[str]


TEST_COVERAGE = Kind("test_coverage", Invocation)
