"""SimpleCov's result set and JSON reports, which have an entry for every line of a file."""

from collections.abc import Iterable
from typing import Any

from tallygate.producers.coverage.formats.values import NotAReport, count_of
from tallygate.producers.coverage.model import Coverage

Run = Iterable[tuple[str, Any]]


def read_runs(runs: Iterable[Run]) -> Coverage:
    coverage = Coverage("simplecov")
    lengths: dict[str, int] = {}
    unloaded: dict[str, list[Any]] = {}
    for run in runs:
        for path, entry in run:
            # Before SimpleCov 0.18 an entry is its lines.
            lines = entry if isinstance(entry, list) else entry.get("lines")
            if not isinstance(lines, list):
                raise NotAReport("it has no counts of lines")
            if not any(isinstance(count, int) and count for count in lines):
                unloaded[path] = lines
                continue
            # A result set keeps earlier runs. If they measured another text, no source fits.
            lengths[path] = len(lines) if lengths.get(path, len(lines)) == len(lines) else -1
            _add(coverage, path, lines, lengths[path])
    # For a file that a run did not load, SimpleCov only guesses which lines are code.
    for path, lines in unloaded.items():
        if path not in lengths:
            _add(coverage, path, lines, len(lines))
    return coverage


def _add(coverage: Coverage, path: str, lines: list[Any], length: int) -> None:
    file = coverage.file(path)
    file.line_count = length
    for number, count in enumerate(lines, 1):
        if count == "ignored":
            file.excluded.add(number)
        elif count is not None:
            file.hit(number, count_of(count))
