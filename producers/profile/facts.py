"""The facts of `profile`."""

from typing import NotRequired, TypedDict

from tallygate.core.facts import Kind


class ProjectKind(TypedDict):
    kind: str
    signs: list[str]


class Layer(TypedDict):
    """A layer of testing, and the evidence that the project has it."""

    layer: str
    level: int
    signs: list[str]
    # Given only if the change removes the last of them.
    signsAtBase: NotRequired[list[str]]
    applicability: NotRequired[str]


CLASSIFICATION = Kind("classification", ProjectKind)
LAYER = Kind("testing_layer", Layer)
