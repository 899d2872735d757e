"""A large JSON document, parsed one entry at a time. A `Raw` is a view of its bytes."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw, json

members = json.Decoder(dict[str, Raw]).decode
elements = json.Decoder(list[Raw]).decode


def is_object(raw: Raw) -> bool:
    return memoryview(raw)[0] == ord("{")


def is_array(raw: Raw) -> bool:
    return memoryview(raw)[0] == ord("[")


def parsed_members(raw: Raw) -> Iterator[tuple[str, Any]]:
    return ((name, json.decode(value)) for name, value in members(raw).items())


def parsed_elements(raw: Raw) -> Iterator[Any]:
    return map(json.decode, elements(raw))
