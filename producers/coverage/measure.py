"""Coverage facts for named symbols, or for the functions that a change touched."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from tallygate.analysis.functions import Function, functions_in
from tallygate.analysis.syntax import Source, language_of, parse
from tallygate.core.change import Change, ChangedFile
from tallygate.core.facts import Evidence, FactReport, Gap
from tallygate.core.files import FileSet, digest_path
from tallygate.core.text import decode
from tallygate.producers.coverage.answers import (
    MISFIT,
    UNMEASURED,
    Reading,
    answers_without_source,
)
from tallygate.producers.coverage.facts import TEST_COVERAGE, Invocation
from tallygate.producers.coverage.locate import locate
from tallygate.producers.coverage.mangling import is_mangling_of
from tallygate.producers.coverage.model import INCONCLUSIVE, Answer, Coverage
from tallygate.producers.coverage.readers import read_coverage

T = TypeVar("T")

KIND = TEST_COVERAGE.name
ABSENT = "file_absent_from_coverage"
NOT_LOCATED = "symbol_not_located_in_fnmap"

_SAYS = {
    "invocation_count_zero": "was never invoked in the measured run",
    "nonzero_count_cannot_prove_call_site_execution": (
        "was entered, which proves nothing about any one call site"
    ),
    UNMEASURED: "has no counter or line of its own in the report",
    INCONCLUSIVE: "has a count of zero, but the tool that measured it can miss its calls",
    MISFIT: "is in a file that does not fit the report",
    ABSENT: "is in a file that the report does not list",
    NOT_LOCATED: "was not located in the report",
}
_GAPS = {
    MISFIT: "the report does not fit this file. Measure coverage again on these sources.",
    ABSENT: "the report does not list this file. Check the path, and what the run measures.",
}


class CoveredSources:
    """A report and the sources it is about."""

    def __init__(
        self, coverage: Coverage, sources: FileSet, measured: FileSet | None = None
    ) -> None:
        """`measured` holds the files that ran, if those are a merge with other people's work."""
        self.coverage, self.sources, self.measured = coverage, sources, measured
        self.located = locate(coverage, sources.paths)

    def as_measured(self, path: str) -> Source | None:
        """The file that ran, if it differs from the source."""
        if self.measured is None or path not in self.measured.paths:
            return None
        data = self.measured.read(path)
        return None if data == self.sources.read(path) else parse(path, data)

    def functions(self, path: str) -> list[tuple[Function, Answer]]:
        """Every function of one source file."""
        source = parse(path, self.sources.read(path))
        if source is None:
            return []
        if path in self.located and (ran := self.as_measured(path)):
            answers = Reading(self.coverage.files[self.located[path]], ran).answers()
            return _carried_over(answers, list(functions_in(source)))
        if path in self.located:
            return Reading(self.coverage.files[self.located[path]], source).answers()
        return [
            (function, Answer(function.qualified_name, function.line, "unknown", ABSENT))
            for function in functions_in(source)
        ]

    def files(self, only: str | None = None) -> list[tuple[str, str]]:
        """Each measured file as it is shown, and as the report spells it."""
        shown = {reported: path for path, reported in self.located.items()}
        files = sorted((shown.get(path, path), path) for path in self.coverage.files)
        if only is None:
            return files
        wanted = only.replace("\\", "/").removeprefix("./")
        exact = [pair for pair in files if wanted in pair]
        return exact or [pair for pair in files if pair[1].endswith(f"/{wanted}")]

    def find(self, symbol: str, only: str | None = None) -> Iterator[tuple[str, Answer]]:
        """Every function of that name, with its file."""
        for path, reported in self.files(only):
            answers = answers_without_source(self.coverage.files[reported], _parts(symbol)[-1])
            answers = _instances_joined([each for each in answers if _is_named(each, symbol)])
            if self.located.get(path) == reported and language_of(path):
                if not answers and _parts(symbol)[-1] not in decode(self.sources.read(path)):
                    continue
                read = [answer for _, answer in self.functions(path)]
                misfit = any(answer.reason == MISFIT for answer in read)
                answers = [answer for answer in read if _is_named(answer, symbol)] or [
                    Answer(each.name, None, "unknown", MISFIT) if misfit else each
                    for each in answers
                ]
            yield from ((path, answer) for answer in answers)


def namesakes(names: list[str], measured: list[tuple[str, T]]) -> list[T | None]:
    """What was measured of each name. Equal names pair up in order, if their number is equal."""
    by_name: dict[str, list[T]] = defaultdict(list)
    for name, value in measured:
        by_name[name].append(value)
    paired = {
        n: iter(by_name[n]) for n, count in Counter(names).items() if len(by_name[n]) == count
    }
    return [next(paired[name]) if name in paired else None for name in names]


def _carried_over(
    answers: list[tuple[Function, Answer]], functions: list[Function]
) -> list[tuple[Function, Answer]]:
    names = [function.qualified_name for function in functions]
    found = namesakes(names, [(function.qualified_name, answer) for function, answer in answers])
    return [
        (each, replace(answer or Answer(name, None, "unknown", UNMEASURED), line=each.line))
        for each, name, answer in zip(functions, names, found, strict=True)
    ]


def measure_symbols(
    report_path: Path, sources: FileSet, symbols: Sequence[str], only: str | None, flags: list[str]
) -> FactReport:
    """`flags` repeat the query's other arguments in each fact's command."""
    covered = CoveredSources(read_coverage(report_path), sources)
    report = FactReport()
    missing = ABSENT if only and not covered.files(only) else NOT_LOCATED
    for symbol in symbols:
        command = shlex.join(["tallygate", "coverage", *flags, f"--symbol={symbol}"])
        nowhere = (only or str(report_path), Answer(symbol, None, "unknown", missing))
        for path, answer in list(covered.find(symbol, only)) or [nowhere]:
            _add(report, path, symbol, answer, command)
    unread = (
        path
        for path, reported in covered.files(only)
        if not (path in covered.located and language_of(path))
        and not covered.coverage.files[reported].counters
    )
    is_lost = any(fact.detail["reason"] == NOT_LOCATED for fact in report.of(TEST_COVERAGE))
    if is_lost and (path := next(unread, "")):
        if path in covered.located:
            reason = "the report names no functions, and tallygate does not parse this language."
            report.gaps.append(Gap(KIND, reason, "language-unsupported", path))
        else:
            reason = "the report names no functions, and the sources were not found. Pass --source."
            report.gaps.append(Gap(KIND, reason, "sources-missing", path))
    report.evaluated.append(
        {"kind": KIND, "count": len(symbols), "format": covered.coverage.format}
    )
    return report


def measure_change(
    change: Change, report_path: Path, measured: FileSet | None = None
) -> FactReport:
    covered = CoveredSources(read_coverage(report_path), change.after, measured)
    report = FactReport(subject={"head": change.head, "coverageSha256": digest_path(report_path)})
    for file in change.files:
        if not file.new_path:
            continue
        if not language_of(file.path):
            if file.path in covered.located:
                reason = "tallygate does not parse this language. Ask `tallygate coverage` by name."
                report.gaps.append(Gap(KIND, reason, "language-unsupported", file.path))
            continue
        for function, answer in _touched(change, file, covered.functions(file.path)):
            query = shlex.join([f"--file={file.path}", f"--symbol={function.qualified_name}"])
            command = f'tallygate coverage --coverage "$COVERAGE" --source . {query}'
            _add(report, file.path, function.qualified_name, answer, command)
    count = len(report.facts)
    report.evaluated.append({"kind": KIND, "count": count, "format": covered.coverage.format})
    return report


def _touched(
    change: Change, file: ChangedFile, functions: list[tuple[Function, Answer]]
) -> list[tuple[Function, Answer]]:
    """Those with an added line, and those that lost one."""
    hunks = change.hunks(file)
    added = {line for hunk in hunks for line in hunk.added}
    deleted = {line for hunk in hunks for line in hunk.deleted}
    before = parse(file.old_path or file.path, change.old_bytes(file)) if deleted else None

    def holds(function: Function, lines: set[int]) -> bool:
        parent = function.node.parent
        start = parent if parent and parent.type == "decorated_definition" else function.node
        return not lines.isdisjoint(range(start.start_point[0] + 1, function.end_line + 1))

    shrunk = {
        f.qualified_name for f in (functions_in(before) if before else []) if holds(f, deleted)
    }
    return [pair for pair in functions if holds(pair[0], added) or pair[0].qualified_name in shrunk]


def _parts(name: str) -> list[str]:
    return re.split(r"\.|::", re.sub(r"[(*)]", "", name))


def _is_named(answer: Answer, symbol: str) -> bool:
    wanted = _parts(symbol)
    if answer.mangled:
        return answer.name == symbol or is_mangling_of(answer.name, wanted)
    return _parts(answer.name)[-len(wanted) :] == wanted


def _instances_joined(answers: list[Answer]) -> list[Answer]:
    """A generic function has a mangled name for each instantiation, all on one line."""
    joined: dict[object, Answer] = {}
    for position, answer in enumerate(answers):
        key = ("line", answer.line) if answer.mangled and answer.line else position
        if other := joined.get(key):
            count = (other.count or 0) + (answer.count or 0)
            answer = Answer.counted(other.name, other.line, count, mangled=True)
        joined[key] = answer
    return list(joined.values())


def _add(report: FactReport, path: str, symbol: str, answer: Answer, command: str) -> None:
    located = answer.reason != NOT_LOCATED
    detail = Invocation(
        symbol=symbol, state=answer.state if located else "not-located", reason=answer.reason
    )
    if located:
        detail["function"] = answer.name
    if answer.count is not None:
        detail["invocationCount"] = answer.count
    if answer.mangled:
        detail["mangled"] = answer.name
    report.facts.append(
        TEST_COVERAGE.fact(
            statement=f"{symbol if answer.mangled else answer.name} {_SAYS[answer.reason]}",
            status="established" if answer.state == "never-invoked" else "unknown",
            evidence=Evidence(path, answer.line),
            command=command,
            method="tool",
            detail=detail,
        )
    )
    if answer.reason in _GAPS:
        gap = Gap(KIND, _GAPS[answer.reason], answer.reason.replace("_", "-"), path)
        if gap not in report.gaps[-1:]:
            report.gaps.append(gap)
