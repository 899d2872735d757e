"""The JSON of `llvm-cov export`, which clang, rustc and swiftc share."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec import Raw

from tallygate.producers.coverage.formats.outline import elements, members, parsed_elements
from tallygate.producers.coverage.formats.values import NotAReport, count_of, symbol_counter
from tallygate.producers.coverage.model import Coverage

_MOST_LINES = 2_000_000


def read_export(data: Raw) -> Coverage:
    coverage = Coverage("llvm-cov")
    for export in map(members, elements(data)):
        listed = set()
        for entry in parsed_elements(export["files"]):
            if "segments" not in entry:
                raise NotAReport("it is only a summary")
            listed.add(entry["filename"])
            coverage.file(entry["filename"]).hits.update(_lines(entry["segments"]))
        for function in parsed_elements(export["functions"]) if "functions" in export else ():
            line, _, _, _, _, file_number, *_ = function["regions"][0]
            # The functions of a file that was filtered out are exported all the same.
            if (path := function["filenames"][file_number]) in listed:
                counter = symbol_counter(function["name"], count_of(function["count"]), int(line))
                coverage.file(path).counters.append(counter)
    return coverage


def _lines(segments: list[list[Any]]) -> Iterator[tuple[int, int]]:
    """A line has the highest count of the regions that start on it, or that run into it.

    A segment is a line, a column, a count, and whether it is counted, starts a region and is a gap.
    """
    carried: list[int] = []
    previous = 0
    for line, group in groupby(segments, key=lambda segment: int(segment[0])):
        if not previous < line <= _MOST_LINES:
            raise NotAReport(f"its segment on line {line} is out of order")
        if carried:
            yield from ((between, carried[0]) for between in range(previous + 1, line))
        here = list(group)
        starting = [
            count_of(each[2]) for each in here if each[3] and each[4] and not any(each[5:6])
        ]
        is_skipped = here[0][4] and not here[0][3]
        if starting or (carried and not is_skipped):
            yield line, max(starting + carried)
        previous, carried = line, [count_of(here[-1][2])] if here[-1][3] else []
