"""A statement that can be checked, and the answer to it."""

from typing import NamedTuple

from tallygate.core.facts import Status
from tallygate.producers.account.facts import Topic


class Statement(NamedTuple):
    topic: Topic
    subject: str = ""
    """A file, a function, a test, a checker or a command."""
    number: float | None = None
    scope: str = ""
    """What narrows or widens it, such as `all`, `new`, `part` or `runtime`."""
    said: str = ""
    line: int = 1


class Answer(NamedTuple):
    status: Status
    found: str
    files: tuple[str, ...] = ()


def confirmed(found: str) -> Answer:
    return Answer("established", found)


def contradicted(found: str, *files: str) -> Answer:
    return Answer("refuted", found, files)


def unchecked(found: str) -> Answer:
    return Answer("unknown", found)


def some_of(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
