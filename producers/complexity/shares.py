"""How much of one function a test run covered."""

from collections import defaultdict
from typing import NamedTuple

from tallygate.analysis.syntax import Source
from tallygate.producers.complexity.units import Unit, units_in
from tallygate.producers.coverage.answers import MISFIT, Reading
from tallygate.producers.coverage.measure import namesakes
from tallygate.producers.coverage.model import FileCoverage

NO_REPORT = "there is no coverage report"
ABSENT = "the report does not list this file"
_MISFIT = "the report does not fit this file"
_NO_LINES = "the report has no lines of this function"


class Share(NamedTuple):
    covered: float | None
    """From 0 to 1."""
    missing_because: str = ""


def shares_of(units: list[Unit], file: FileCoverage, source: Source) -> list[Share]:
    answers = {
        function.node.start_byte: answer for function, answer in Reading(file, source).answers()
    }
    if any(answer.reason == MISFIT for answer in answers.values()):
        return [Share(None, _MISFIT)] * len(units)
    points = _points(file, source)
    shares = []
    for unit in units:
        answer = answers.get(unit.function.node.start_byte) if unit.function else None
        lines = unit.lines | {unit.line} if file.blocks else unit.lines
        ran = [hit for line in lines for hit in points.get(line, ())]
        if answer and answer.state == "never-invoked":
            shares.append(Share(0.0))
        elif ran:
            shares.append(Share(sum(ran) / len(ran)))
        elif answer and answer.state == "entered" and unit.complexity == 1:
            shares.append(Share(1.0))
        else:
            shares.append(Share(None, _NO_LINES))
    return shares


def shares_carried_over(units: list[Unit], file: FileCoverage, ran: Source) -> list[Share]:
    """For a report of another version of the file, in which the functions have other lines."""
    theirs = units_in(ran)
    shares = zip((unit.name for unit in theirs), shares_of(theirs, file, ran), strict=True)
    found = namesakes([unit.name for unit in units], list(shares))
    return [share or Share(None, _NO_LINES) for share in found]


def _points(file: FileCoverage, source: Source) -> dict[int, list[bool]]:
    """Whether each measured statement or block ran, by line."""
    points = defaultdict(list)
    for (line, _), count in file.blocks.items():
        points[line].append(count > 0)
    hits = file.hits if file.lists_misses else _with_misses(file, source)
    for line, count in hits.items():
        points[line].append(count > 0)
    return points


def _with_misses(file: FileCoverage, source: Source) -> dict[int, int]:
    """coverage.py's data file lists only what ran, so its parser says what could have."""
    from coverage.exceptions import CoverageException
    from coverage.parser import PythonParser

    try:
        parser = PythonParser(
            text=source.data.decode() + "\n", exclude=r"#\s*pragma:?\s*no\s*cover"
        )
        parser.parse_source()
    except CoverageException:
        return {}
    ran = parser.translate_lines(file.hits)
    return {line: int(line in ran) for line in parser.statements}
