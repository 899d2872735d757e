"""Whether one regular expression accepts a text that another refuses.

Texts are made from both patterns and then spoiled with the characters that attacks use. RE2 does
the matching, so an audited pattern cannot stall the audit. Finding no such text is no proof.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib import import_module
from typing import Any

_SPOILERS = [*"aZ0_-./\\;|&$`'\"<>%:@ \n\0(*é", "..", "../", "//", "aaaa" * 80]
_ALPHABET = "a0Z_-./ \\;|&$`'\"<>%:@\n(*=,+#?!~"
_MOST_TEXTS, _LONGEST_PATTERN, _MOST_REPEATS = 24, 600, 300


class Unreadable(Exception):
    """The pattern uses something that RE2 lacks, such as looking ahead."""


@lru_cache(512)
def only_in(first: str, second: str) -> str | None:
    """A text in which `first` is found and `second` is not."""
    finds, also = _searcher(first), _searcher(second)
    seeds = dict.fromkeys([*_examples(first), *_examples(second)])
    texts = (text for seed in seeds for text in _spoiled(seed))
    return next((text for text in texts if finds(text) and not also(text)), None)


def _searcher(pattern: str) -> Callable[[str], object]:
    import re2

    options = re2.Options()
    options.log_errors = False
    if len(pattern) > _LONGEST_PATTERN:
        raise Unreadable
    try:
        search: Callable[[str], object] = re2.compile(pattern, options).search
    except (re2.error, UnicodeError) as error:
        raise Unreadable from error
    return search


def _spoiled(seed: str) -> Iterator[str]:
    yield seed
    for at in dict.fromkeys((len(seed), 0, len(seed) // 2, 1)):
        for spoiler in _SPOILERS:
            yield seed[:at] + spoiler + seed[at:]
    yield from (seed.swapcase(), seed[1:], seed[:-1], f"{seed}\n;", f";\n{seed}")


def _examples(pattern: str) -> list[str]:
    plain = pattern.replace(r"\z", r"\Z").replace("(?<", "(?P<")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _sequence(import_module("re._parser").parse(plain))
    except (re.error, OverflowError, RecursionError) as error:
        raise Unreadable from error


def _sequence(items: Any) -> list[str]:
    """One plain text, and others that each differ from it in one item."""
    options = [_item(str(kind), argument) or [""] for kind, argument in items]
    plain = [each[0] for each in options]
    varied = (
        "".join([*plain[:at], each[rank], *plain[at + 1 :]])
        for rank in range(1, _MOST_TEXTS)
        for at, each in enumerate(options)
        if rank < len(each)
    )
    return [text[:2000] for text in ["".join(plain), *varied][: 3 * _MOST_TEXTS]]


def _item(kind: str, argument: Any) -> list[str]:
    if kind == "LITERAL":
        return [chr(argument)]
    if kind == "SUBPATTERN":
        return _sequence(argument[-1])
    if kind == "BRANCH":
        branches = [_sequence(each) for each in argument[1]]
        return [each[0] for each in branches] + [text for each in branches for text in each[1:]]
    if kind.endswith("_REPEAT"):
        least, most, inner = argument
        texts, times = _sequence(inner), min(max(least, 1), _MOST_REPEATS)
        ends = [texts[0] * min(count, _MOST_REPEATS) for count in (least, most)]
        return [texts[0] * times, *ends, *(text * times for text in texts[1:])]
    if kind == "IN":
        return [each for each in _ALPHABET + _edges(argument) if _is_in(each, argument)]
    return list(_ALPHABET) if kind in ("ANY", "NOT_LITERAL") else []


def _edges(members: Any) -> str:
    codes = [each for kind, each in members if str(kind) == "LITERAL"]
    codes += [end for kind, each in members if str(kind) == "RANGE" for end in each]
    return "".join(chr(code) for code in codes if not 0xD800 <= code <= 0xDFFF)


def _is_in(character: str, members: Any) -> bool:
    kinds = [str(kind) for kind, _ in members]
    is_listed = any(
        ord(character) == each if kind == "LITERAL" else each[0] <= ord(character) <= each[1]
        for kind, (_, each) in zip(kinds, members, strict=True)
        if kind in ("LITERAL", "RANGE")
    )
    if "NEGATE" in kinds:
        return not is_listed
    classes = [str(each) for kind, each in members if str(kind) == "CATEGORY"]
    tests: dict[str, Callable[[str], bool]] = {
        "DIGIT": str.isdigit,
        "SPACE": str.isspace,
        "WORD": lambda c: c.isalnum() or c == "_",
    }
    return is_listed or any(
        test(character) != ("NOT" in name)
        for name in classes
        for ending, test in tests.items()
        if name.endswith(ending)
    )
