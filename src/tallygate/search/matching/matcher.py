r"""Matching with RE2, whose \w, \d, \s and \b are made to follow Unicode as ripgrep's do."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

import re2

from tallygate.core.errors import UsageError
from tallygate.core.files import MEGABYTE
from tallygate.search.matching.tokens import (
    Needs,
    Token,
    literal_tokens,
    needs_of,
    regex_tokens,
)
from tallygate.search.query import Query

_SHORTEST_CLUE = 4
_CLUES_FOLLOWED = 32
_WORD = r"\pL\pM\p{Nd}\p{Nl}\p{Pc}\x{200c}\x{200d}"
_ASCII_SETS = {r"\s": "[:space:]", r"\S": "[:^space:]"}
_UNICODE_SETS = {
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"[:space:]\x{85}\pZ",
    r"\S": r"\x00-\x08\x0e-\x1f\x21-\x84\x86-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}"
    r"\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}\p{Nd}",
    r"\w": _WORD + r"\d",
    r"\W": r"\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pS\pZ\p{Cc}\p{Co}"
    r"\xad\x{200b}\x{200e}-\x{202f}\x{2060}-\x{206f}\x{feff}\p{Cs}",
}
"""The insides of a bracket. Each ends in a class, so that a following hyphen starts no range."""


class Line(NamedTuple):
    number: int
    start: int
    text: bytes


class Matcher:
    """Texts are UTF-8, and each of their lines ends in a line feed."""

    def __init__(self, query: Query, *, hurry: bool = False) -> None:
        """To `hurry` is to trust `needs`, as the index does and a verifier must not."""
        if query.regex:
            _compile(query.pattern)
        self.tokens = list((regex_tokens if query.regex else literal_tokens)(query.pattern))
        self.needs = needs_of(self.tokens)
        self._flags = "(?mi)" if query.ignore_case else "(?m)"
        self._literal = None if query.regex or query.ignore_case else query.pattern.encode()
        self._has_boundary = any(token.role == "boundary" for token in self.tokens)
        hurry &= query.regex and not query.ignore_case
        self._clue = _clue_of(self.tokens, self.needs) if hurry else b""

    def lines(self, text: bytes) -> Iterator[Line]:
        number, counted = 1, 0
        for start, line in self._matching(text):
            number += text.count(b"\n", counted, start)
            counted = start
            yield Line(number, start, line)

    def _matching(self, text: bytes) -> Iterator[tuple[int, bytes]]:
        position = 0
        # A rare literal is found sooner than RE2 reads the text. A common one is left to RE2.
        for _ in range(_CLUES_FOLLOWED if self._clue else 0):
            if (found := text.find(self._clue, position)) < 0:
                return
            start, position = _line_around(text, found)
            if self.first(line := text[start : position - 1]) >= 0:
                yield start, line
        plain = self._literal is not None or text.isascii()
        while 0 <= (found := self._find(text, position, plain)) < len(text):
            start, position = _line_around(text, found)
            line = text[start : position - 1]
            if plain or not self._has_boundary or self.first(line) >= 0:
                yield start, line

    def first(self, line: bytes, position: int = 0) -> int:
        """Where the first match at or after a position starts, or -1."""
        plain = line.isascii()
        if plain or not self._has_boundary:
            return self._find(line, position, plain)
        characters = line.decode()
        marked = "".join(map(_marked, characters))
        found = self._marked.match(marked, 3 * len(line[:position].decode()))
        return len(characters[: found.start(1) // 3].encode()) if found else -1

    def _find(self, text: bytes, position: int, plain: bool) -> int:
        if self._literal is not None:
            return text.find(self._literal, position)
        found = (self._ascii if plain else self._unbounded).search(text, position)
        return found.start() if found else -1

    @cached_property
    def _ascii(self) -> Any:
        """Exact on ASCII, and far quicker to compile."""
        return _compile(self._flags + "".join(_spelled(each, _ASCII_SETS) for each in self.tokens))

    @cached_property
    def _unbounded(self) -> Any:
        """Exact but for word boundaries, which it leaves out."""
        parts = (
            "(?:)" if each.role == "boundary" else _spelled(each, _UNICODE_SETS)
            for each in self.tokens
        )
        return _compile(self._flags + "".join(parts))

    @cached_property
    def _marked(self) -> Any:
        r"""For text in which each character stands between two marks that ASCII \b can see."""
        parts = (
            f"(?:.{_spelled(each, _UNICODE_SETS)}.)"
            if each.role in ("literal", "set")
            else each.text
            for each in self.tokens
        )
        return _compile(f"{self._flags}(?:...)*?({''.join(parts)})")


def _line_around(text: bytes, offset: int) -> tuple[int, int]:
    return text.rfind(b"\n", 0, offset) + 1, text.index(b"\n", offset) + 1


def _clue_of(tokens: list[Token], needs: Needs) -> bytes:
    """The longest text that every match holds as it is written, if it is long enough to be rare."""
    (alternatives,) = needs
    if alternatives[1:] or any(role in ("open", "flags") and "i" in text for role, text in tokens):
        return b""
    clue = max((each for each in alternatives[0] if isinstance(each, str)), key=len, default="")
    return clue.encode(errors="replace") if len(clue) >= _SHORTEST_CLUE else b""


@cache
def _marked(character: str) -> str:
    mark = "_" if _compile(f"[{_WORD}]").match(character) else "-"
    return mark + character + mark


def _spelled(token: Token, sets: dict[str, str]) -> str:
    if token.role == "literal":
        return rf"\x{{{ord(token.text):x}}}"
    if token.role != "set":
        return token.text
    if token.text.startswith("["):
        return re.sub(r"\\.", lambda escape: sets.get(escape[0], escape[0]), token.text)
    if token.text == r"\W" and token.text in sets:
        return f"[^{_WORD}]"
    return f"[{sets[token.text]}]" if token.text in sets else token.text


def _compile(source: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_nl, options.max_mem = False, True, 64 * MEGABYTE
    try:
        return re2.compile(source, options)
    except re2.error as error:
        said = error.args[0]
        reason = said.decode(errors="replace") if isinstance(said, bytes) else said
        raise UsageError(
            f"the regular expression cannot be used: {reason}",
            "Use RE2 syntax, which has no look-around or back-references, or search for a literal.",
        ) from error
