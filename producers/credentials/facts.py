"""The facts of `credentials`."""

from typing import Literal, NotRequired, TypedDict

from tallygate.core.facts import Kind


class Credential(TypedDict):
    """A secret that the change publishes. The secret itself is never part of a fact."""

    match: Literal["value", "shape", "environment"]
    name: str
    # Left out where the secret could be guessed from its digest.
    sha256Prefix: NotRequired[str]
    placeholder: bool
    patterned: bool
    sampleFile: bool


CREDENTIAL = Kind("credential", Credential)
