"""Copies of the code with a dismissal's guards taken out."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, product
from typing import TYPE_CHECKING, NamedTuple

from tallygate.analysis.syntax import Source, parse
from tallygate.core.text import decode
from tallygate.producers.claims.checks.places import Place
from tallygate.producers.claims.running.commands import NotRun

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_LINES = 60
MOST_TRIES = 9

_CONSTANTS = {"python": (b"False", b"True"), "c": (b"0", b"1")}


class _Edit(NamedTuple):
    start: int
    end: int
    text: bytes


def unguarded(guards: Sequence[tuple[Place, str]]) -> Iterator[dict[str, bytes]]:
    """Each way to take all the guards out, as the files that differ.

    A guard comes with the text that stands in its place, or with none.
    """
    spans = sorted((place.file, *_lines(place)) for place, _ in guards)
    if sum(last - first + 1 for _, first, last in spans) > MOST_LINES:
        raise NotRun("refused", f"has more than {MOST_LINES} lines")
    if any(one[0] == other[0] and other[1] <= one[2] for one, other in pairwise(spans)):
        raise NotRun("refused", "names a line twice")
    originals = {place.file: decode(place.files.read(place.file)).encode() for place, _ in guards}
    ways = [list(_ways(place, originals[place.file], instead)) for place, instead in guards]
    for chosen in islice(product(*ways), MOST_TRIES):
        files = dict(originals)
        edits = [
            (edit, place.file)
            for (place, _), way in zip(guards, chosen, strict=True)
            for edit in way
        ]
        for edit, path in sorted(edits, reverse=True):
            files[path] = _applied(edit, files[path])
        yield files


def _lines(place: Place) -> tuple[int, int]:
    return place.line or 1, place.end_line or place.line or 1


def _applied(edit: _Edit, data: bytes) -> bytes:
    return data[: edit.start] + edit.text + data[edit.end :]


def _ways(place: Place, data: bytes, instead: str) -> Iterator[list[_Edit]]:
    """Its stated replacement; or else its deletion, and its conditions made false and true."""
    (first, last), rows = _lines(place), data.split(b"\n")
    start = sum(len(row) + 1 for row in rows[: first - 1])
    text = b"\n".join(rows[first - 1 : last])
    opening = next((row for row in text.split(b"\n") if row.strip()), b"")
    indent = opening[: len(opening) - len(opening.lstrip())].decode()
    source = parse(place.file, data)
    nothing = "pass" if source and source.language.family == "python" else ""
    replacement = textwrap.indent(instead or nothing, indent).encode(errors="replace")
    whole = _Edit(start, start + len(text), replacement)
    conditions = list(_conditions(source, first, last)) if source and not instead else []
    if not conditions or _parses(place.file, _applied(whole, data)):
        yield [whole]
    if source and conditions:
        for constant in _CONSTANTS.get(source.language.family, (b"false", b"true")):
            yield [_replaced(each, data, constant) for each in conditions]


def _replaced(condition: "Node", data: bytes, constant: bytes) -> _Edit:
    bracketed = data[condition.start_byte :].startswith(b"(")
    return _Edit(
        condition.start_byte, condition.end_byte, b"(%s)" % constant if bracketed else constant
    )


def _parses(path: str, data: bytes) -> bool:
    source = parse(path, data)
    return source is not None and not source.tree.root_node.has_error


def _conditions(source: Source, first: int, last: int) -> "Iterator[Node]":
    """Those that choose a branch and start on these lines. A loop's would never end."""
    waiting = [source.tree.root_node]
    while waiting:
        node = waiting.pop()
        if node.end_point[0] + 1 < first or node.start_point[0] + 1 > last:
            continue
        is_loop = node.type.startswith(("while", "for", "do", "until"))
        condition = None if is_loop else node.child_by_field_name("condition")
        if condition and first <= condition.start_point[0] + 1 <= last:
            yield condition
        waiting += [child for child in node.named_children if child != condition]
