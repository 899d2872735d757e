"""The facts of `complexity`."""

from typing import Literal, NotRequired, TypedDict

from tallygate.core.facts import Kind


class Measured(TypedDict):
    """One function. It has either its coverage, from 0 to 1, or the reason why it has none."""

    function: str
    role: Literal["source", "test"]
    complexity: int
    coverage: NotRequired[float]
    coverageMissing: NotRequired[str]


COMPLEXITY = Kind("complexity", Measured)
