"""lcov and Go's profiles, which are read some lines at a time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from tallygate.producers.coverage.formats.values import NotAReport, count_of, symbol_counter
from tallygate.producers.coverage.model import Counter, Coverage, FileCoverage

_GO_BLOCK = re.compile(r"(.+):(\d+)\.(\d+),\d+\.\d+ \d+ (\d+)")


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """The same text, cut only at line ends. Each block starts with a line feed."""
    pending = ["\n"]
    for piece in pieces:
        lines, feed, rest = piece.rpartition("\n")
        if feed:
            yield "".join([*pending, lines])
            pending = [feed]
        pending.append(rest)
    yield "".join(pending)


def read_lcov(pieces: Iterable[str]) -> Coverage:
    coverage = Coverage("lcov")
    pending: list[str] = []
    for block in _whole_lines(pieces):
        *ended, rest = re.split(r"\n[ \t]*end_of_record", block)
        for record in ended:
            _read_lcov_record(coverage, "".join([*pending, record]))
            pending = []
        pending.append(rest)
    if any("SF:" in block for block in pending):
        raise NotAReport("it stops in the middle of a record")
    return coverage


def _read_lcov_record(coverage: Coverage, record: str) -> None:
    def rows(pattern: str) -> list[Any]:
        return re.findall(rf"\n[ \t]*{pattern}", record)

    paths = rows(r"SF:(.*\S)")
    if len(paths) != 1:
        raise NotAReport("a record does not name one file")
    file = coverage.file(paths[0])
    for line, count in rows(r"DA:([^,\n]*),?([^,\n]*)"):
        file.hit(int(line), count_of(count))
    lines: dict[str, list[int]] = defaultdict(list)
    counts: dict[str, list[int]] = defaultdict(list)
    for line, name in rows(r"FN:(\d+),(?:\d+,)?(.*\S)"):
        lines[name].append(int(line))
    for count, name in rows(r"FNDA:([^,\n]*),(.*\S)"):
        counts[name].append(count_of(count))
    indexed = dict(rows(r"FNL:(\d+),(\d+)"))
    for index, count, name in rows(r"FNA:(\d+),([^,\n]*),(.*\S)"):
        lines[name].append(int(indexed[index]))
        counts[name].append(count_of(count))
    file.counters += _lcov_counters(lines, counts)


def _lcov_counters(lines: dict[str, list[int]], counts: dict[str, list[int]]) -> list[Counter]:
    counters = []
    for name, calls in counts.items():
        places: list[int | None] = [*lines[name]] or [None]
        # Namesakes pair up in order. If they cannot, none of them is known to be uncalled.
        paired = calls if len(calls) == len(places) else [sum(calls)] * len(places)
        counters += [
            symbol_counter(name, count, line) for line, count in zip(places, paired, strict=True)
        ]
    return counters


def read_go(pieces: Iterable[str]) -> Coverage:
    coverage = Coverage("go")
    path, file = "", FileCoverage()
    rows = (row for block in _whole_lines(pieces) for row in block.split("\n")[1:])
    for number, row in enumerate(rows, 1):
        if row.strip() and not row.startswith("mode:"):
            if not (block := _GO_BLOCK.fullmatch(row.strip())):
                raise NotAReport(f"line {number} is not a block of a Go profile")
            if block[1] != path:
                path, file = block[1], coverage.file(block[1])
            start = int(block[2]), int(block[3])
            file.blocks[start] = file.blocks.get(start, 0) + count_of(block[4])
    return coverage
