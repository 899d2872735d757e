"""Where a credential stands in a text, and what is known of it."""

import re
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from tallygate.core.documents import sha256

PRIVATE_KEY = "private-key"
CONNECTION_STRING = "connection-string"
ENCODED_PASSWORD = "encoded-password"

_PLACEHOLDER = r"(?i)example|placeholder|redacted|changeme|dummy|your[_-]|x{8}|0{12}"
_STAND_IN = (
    r"(?i)^[$%@]|[{}<>]|\*\*|\.\.\.|change|replace|passw|secret|test|fake|sample|1234|qwerty"
)


class Secret(NamedTuple):
    kind: Literal["value", "shape", "environment"]
    name: str
    """The declared variable, or the shape."""
    start: int
    end: int
    digest: str
    """Twelve digits of its SHA-256, to tell secrets apart."""
    placeholder: bool = False
    """It says of itself that it is no secret, is public by design, or is a header with no key."""
    patterned: bool = False
    """It repeats itself or counts upwards, as an invented key does."""
    guessable: bool = False
    """A person may have chosen it, so its digest would let a reader test guesses."""

    def __str__(self) -> str:
        if self.kind == "environment":
            return "a dump of environment variables"
        if self.kind == "value":
            return f"the value of ${self.name}"
        return f"a credential of the shape {self.name}"


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, since most texts need few of them and hooks have to start fast."""
    return re.compile(source, re.ASCII)


def digest(text: str) -> str:
    return sha256(text.encode("utf-8", "backslashreplace"))[:12]


def says_it_is_invented(token: str) -> bool:
    return bool(pattern(_PLACEHOLDER).search(token))


def is_patterned(token: str) -> bool:
    tail = token[-16:]
    steps = [ord(after) - ord(before) for before, after in pairwise(tail)]
    return len(set(tail)) <= 4 or sum(step in (0, 1) for step in steps) >= 9


def is_likely_password(value: str) -> bool:
    """Whether it looks like one in use, and not like a default, a template or a variable."""
    if len(value) < 8 or says_it_is_invented(value) or pattern(_STAND_IN).search(value):
        return False
    changes_of_case = len(pattern(r"[a-z][A-Z]").findall(value))
    has_both = bool(pattern(r"\d").search(value) and pattern(r"[A-Za-z]").search(value))
    return (has_both or changes_of_case >= 3) and not is_patterned(value)
