"""A pattern as tokens, and the literals that any match of it must contain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tallygate.core.errors import UsageError

MAX_NESTING = 100

Role = Literal["literal", "set", "boundary", "anchor", "open", "flags", "close", "or", "repeat"]


class Token(NamedTuple):
    role: Role
    text: str
    """The character of a literal, and RE2 syntax otherwise."""


Needs = list["str | list[Needs]"]
"""All of these: a text, or any one of several alternatives."""

_NUMBER = r"(?:0|[1-9][0-9]{0,8})"
_TOKEN = re.compile(
    rf"""
      \\Q(?P<quoted>.*?)(?:\\E|\Z)
    | \\x\{{(?P<wide>[0-9a-fA-F]+)\}} | \\x(?P<hex>[0-9a-fA-F]{{2}}) | \\(?P<octal>[0-7]{{1,3}})
    | (?P<set>\.|\\[dDsSwW]|\\[pP](?:\{{[^}}]*\}}|.)|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\])
    | (?P<boundary>\\[bB])
    | (?P<anchor>[$^]|\\[Az])
    | (?P<flags>\(\?[a-zA-Z-]*\))
    | (?P<open>\((?:\?[a-zA-Z-]*:|\?P?<[^>]*>)?)
    | (?P<close>\))
    | (?P<or>\|)
    | (?P<repeat>(?:[*+?]|\{{{_NUMBER}(?:,{_NUMBER}?)?\}})\??)
    | (?P<foreign>\\C|\{{,[0-9]+\}})
    | \\(?P<escaped>.)
    | (?P<plain>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def literal_tokens(text: str) -> list[Token]:
    if "\n" in text or "\r" in text:
        # It could never match, and "no matches" would read as absence.
        raise UsageError("the pattern holds a line break", "Search for one line at a time.")
    return [Token("literal", character) for character in text]


def regex_tokens(pattern: str) -> Iterator[Token]:
    """For a pattern that RE2 accepts."""
    for found in _TOKEN.finditer(pattern):
        match found.lastgroup, found[found.lastgroup or 0]:
            case (("quoted" | "plain"), text):
                yield from literal_tokens(text)
            case "escaped", text:
                yield from literal_tokens(_CONTROLS.get(text, text))
            case (("wide" | "hex" | "octal") as base, digits):
                yield from literal_tokens(chr(int(digits, 8 if base == "octal" else 16)))
            case "foreign", text:
                raise UsageError(
                    f"{text} is not supported in a pattern",
                    "Write . for any character, and {0,N} for up to N repeats.",
                )
            case "anchor", text:
                yield Token("anchor", "^" if text in ("^", r"\A") else "$")
            case "open", text if not text.endswith(":"):
                yield Token("open", "(?:")
            case (("open" | "flags") as role, text):
                # Anchors always mean the ends of a line.
                yield Token(role, re.sub("-(?=[:)])", "", text.replace("m", "")))
            case (("set" | "boundary" | "close" | "or" | "repeat") as role, text):
                yield Token(role, text)


@dataclass
class _Item:
    needs: "str | list[Needs]"
    repeated: bool = False


def needs_of(tokens: list[Token]) -> Needs:
    groups: list[list[list[_Item]]] = [[[]]]
    for role, text in tokens:
        items = groups[-1][-1]
        if role == "open":
            groups.append([[]])
            if len(groups) > MAX_NESTING:
                raise UsageError(f"the pattern nests over {MAX_NESTING} groups", "Simplify it.")
        elif role == "close":
            alternatives = [_joined(each) for each in groups.pop()]
            groups[-1][-1].append(_Item(alternatives))
        elif role == "or":
            groups[-1].append([])
        elif role == "repeat":
            optional = text.startswith(("*", "?", "{0"))
            items[-1] = _Item("" if optional else items[-1].needs, repeated=True)
        elif role != "flags":
            items.append(_Item(text if role == "literal" else ""))
    return [[_joined(each) for each in groups[0]]]


def _joined(items: list[_Item]) -> Needs:
    needs: Needs = []
    run = ""
    for item in items:
        if isinstance(item.needs, list):
            needs += [run, item.needs]
            run = ""
        elif item.repeated or not item.needs:
            # ab+c holds both ab and bc.
            needs.append(run + item.needs)
            run = item.needs
        else:
            run += item.needs
    return [each for each in (*needs, run) if each]
