"""The facts of `conform`."""

from typing import TypedDict

from tallygate.core.facts import Kind


class Departure(TypedDict):
    line: int
    message: str


class Conformance(TypedDict):
    """A file, the schema that it was held against, and where it departs from that."""

    format: str
    schema: str
    schemaSha256: str
    parses: bool
    errors: list[Departure]


CONFORMANCE = Kind("conformance", Conformance)
