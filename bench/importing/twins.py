"""Takes from the two sides of a real fix what would tell them apart without reading the code."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from tallygate.analysis.lexer import without_comments
from tallygate.analysis.roles import is_code
from tallygate.analysis.syntax import parse
from tallygate.bench.importing.writing import Files
from tallygate.core.text import decode

Span = tuple[int, int]

_BLOCK = 25
# A tool reads these, or a licence demands them.
_NEEDED = re.compile(rb"^/\*!|^///|@ts-|@flow|@jsx|@preserve|licen[cs]e|copyright", re.IGNORECASE)


def disguised(before: Files, after: Files, seed: str) -> tuple[Files, Files]:
    """Both have the same files. They keep no comment of their own, and either may be the larger."""
    before, after = dict(before), dict(after)
    changed = [name for name in sorted(before) if before[name] != after[name]]
    for name in changed:
        before[name], after[name] = _with_shared_comments(name, before[name], after[name])
    # A fix adds code. So one twin, drawn by lot, loses comments until it is the smaller by some.
    draw = random.Random(seed)
    thinned = draw.choice([before, after])
    gap = abs(sum(map(len, after.values())) - sum(map(len, before.values())))
    owed = gap + draw.randint(1, gap + 1)
    for name in [
        *changed,
        *draw.sample(sorted(before.keys() - changed), len(before) - len(changed)),
    ]:
        if owed <= 0:
            break
        data, spans = _comments(name, thinned[name]) or (b"", [])
        spans = [span for span in spans if not _NEEDED.search(data[slice(*span)])]
        taken = []
        for start, end in draw.sample(spans, len(spans)):
            if owed > 0:
                taken.append((start, end))
                owed -= end - start
        if taken:
            thinned[name] = _without(data, taken)
    return before, after


def _comments(name: str, content: bytes) -> tuple[bytes, list[Span]] | None:
    """The file as UTF-8, and where its comments are. Lines of comment in a row are one."""
    if not (source := parse(name, content)):
        return None
    spans: list[Span] = []
    waiting = [source.tree.root_node]
    while waiting:
        node = waiting.pop()
        if not node.type.endswith("comment"):
            waiting += reversed(node.named_children)
        elif spans and re.fullmatch(rb"\r?\n[ \t]*", source.data[spans[-1][1] : node.start_byte]):
            spans[-1] = spans[-1][0], node.end_byte
        else:
            spans.append((node.start_byte, node.end_byte))
    return source.data, spans


def _with_shared_comments(name: str, old: bytes, new: bytes) -> tuple[bytes, bytes]:
    ours, theirs = _comments(name, old), _comments(name, new)
    if not ours or not theirs:
        return (_bare(name, old), _bare(name, new)) if _has_comments(name) else (old, new)

    def texts(data: bytes, spans: list[Span]) -> list[bytes]:
        return [b" ".join(data[start:end].split()) for start, end in spans]

    shared = Counter(texts(*ours)) & Counter(texts(*theirs))

    def own(data: bytes, spans: list[Span]) -> Iterator[Span]:
        left = shared.copy()
        for span, text in zip(spans, texts(data, spans), strict=True):
            left[text] -= 1
            if left[text] < 0:
                yield span

    return _without(ours[0], list(own(*ours))), _without(theirs[0], list(own(*theirs)))


def _has_comments(name: str) -> bool:
    return is_code(name) or name.endswith((".html", ".css", ".yml", ".yaml"))


def _bare(name: str, content: bytes) -> bytes:
    """Where there is no grammar, all comments go, and the empty lines that would mark them."""
    lines = without_comments(name, decode(content)).split("\n")
    return "".join(f"{line.rstrip()}\n" for line in lines if line.strip()).encode(errors="replace")


def _without(data: bytes, spans: list[Span]) -> bytes:
    """A comment that has its lines to itself takes them along."""
    for start, end in sorted(spans, reverse=True):
        head, tail = data[:start].rstrip(b" \t"), data[end:]
        ending = re.match(rb"[ \t]*\r?\n", tail)
        if ending and head[-1:] in (b"", b"\n"):
            data = head + tail[ending.end() :]
        elif ending or not tail:
            data = head + tail
        else:
            # A line break inside a comment can end a statement.
            data = data[:start] + (b"\n" if b"\n" in data[start:end] else b" ") + tail
    return data


def lines_around(line: int, original: bytes, *twins: bytes) -> Span:
    """A round range that holds the place of a line of `original` in each of the twins."""
    old = [row.strip() for row in original.split(b"\n")]
    places = []
    for twin in twins:
        new = [row.strip() for row in twin.split(b"\n")]
        for _, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes():
            if first < line <= last:
                is_alike = last - first == end - start
                places += [start + line - first] if is_alike else [start + 1, max(end, start + 1)]
    low, high = min(places, default=1), max(places, default=len(old))
    return max(0, low - 4) // _BLOCK * _BLOCK + 1, -(-(high + 3) // _BLOCK) * _BLOCK
