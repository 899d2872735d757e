"""Which parts of a file are code, comments and strings."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from tallygate.analysis.syntax import parse
from tallygate.search.matching.matcher import Line, Matcher

_PROSE = (".md", ".markdown", ".rst", ".adoc")


class Regions(NamedTuple):
    """Each region runs up to the start of the next."""

    starts: list[int]
    kinds: list[str]

    def within(self, line: Line, wanted: Collection[str]) -> Iterator[tuple[int, int]]:
        """As offsets into the line, whose line feed is counted in."""
        end = line.start + len(line.text) + 1
        number = bisect_right(self.starts, line.start) - 1
        while self.starts[number] < end:
            start, stop = max(self.starts[number], line.start), self.starts[number + 1]
            if self.kinds[number] in wanted and start < stop:
                yield start - line.start, stop - line.start
            number += 1

    def has_match(self, line: Line, wanted: Collection[str], matcher: Matcher) -> bool:
        """A match is of the kind in which it starts."""
        found = -1
        for start, stop in self.within(line, wanted):
            if found < start and (found := matcher.first(line.text, start)) < 0:
                return False
            if found < stop:
                return True
        return False


@lru_cache(maxsize=256)
def regions_of(path: str, text: bytes) -> Regions | None:
    """None for an unknown language, and for a file that does not parse."""
    if path.lower().endswith(_PROSE):
        return Regions([0, len(text)], ["comment", ""])
    source = parse(path, text)
    if source is None or source.data != text or source.tree.root_node.has_error:
        return None
    spans = [
        (node.start_byte, node.end_byte, kind)
        for captures in source.matches("regions")
        for kind, nodes in captures.items()
        for node in nodes
    ]
    regions, around = Regions([0], ["code"]), [(len(text) + 1, "code")]
    spans.sort(key=lambda span: (span[0], -span[1]))
    for start, end, kind in (*spans, (len(text), len(text), "")):
        while around[-1][0] <= start:
            regions.starts.append(around.pop()[0])
            regions.kinds.append(around[-1][1])
        regions.starts.append(start)
        regions.kinds.append(kind)
        around.append((end, kind))
    return regions
