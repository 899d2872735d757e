"""coverage.py's data file and JSON."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.producers.coverage.formats.values import NotAReport
from tallygate.producers.coverage.model import Counter, Coverage


def read_data_file(pieces: Iterable[bytes]) -> Coverage:
    from coverage import CoverageData, CoverageException

    coverage = Coverage("coverage.py-data")
    # A copy, because the library may write to a file that it opens.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "data")
        with copy.open("wb") as stream:
            stream.writelines(pieces)
        measured = CoverageData(str(copy))
        try:
            measured.read()
            for path in sorted(measured.measured_files()):
                file = coverage.file(path)
                file.hits = {line: 1 for line in measured.lines(path) or () if line > 0}
                file.lists_misses = False
        except CoverageException as error:
            raise NotAReport("this database is not coverage.py's, or is damaged") from error
    return coverage


def read_coveragepy(files: Iterable[tuple[str, Json]]) -> Coverage:
    coverage = Coverage("coverage.py")
    for path, entry in files:
        file = coverage.file(path)
        executed = {int(line) for line in entry["executed_lines"] if line > 0}
        file.hits = dict.fromkeys(map(int, entry["missing_lines"]), 0) | dict.fromkeys(executed, 1)
        file.excluded = set(map(int, entry.get("excluded_lines", ())))
        regions = entry.get("functions", {})
        # Older releases keep one region per name, which leaves the lines of the others unclaimed.
        overwritten = executed - {
            n for region in regions.values() for n in region["executed_lines"]
        }
        for name, region in regions.items():
            ran, missed = region["executed_lines"], region["missing_lines"]
            if name and (ran or (missed and not overwritten)):
                line = int(region.get("start_line") or min(ran + missed))
                file.counters.append(Counter(name.partition("@")[0], int(bool(ran)), line))
    return coverage
