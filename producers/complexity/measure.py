"""One fact for each function: its complexity, and how much of it the tests ran."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from tallygate.analysis.roles import Roles
from tallygate.analysis.syntax import Source, language_of, parse
from tallygate.core.change import Change
from tallygate.core.edits import Edit, edits_of, overlaps, within_limit
from tallygate.core.facts import Evidence, Fact, FactReport, Gap
from tallygate.core.files import FileSet
from tallygate.producers.complexity.facts import COMPLEXITY, Measured
from tallygate.producers.complexity.shares import (
    ABSENT,
    NO_REPORT,
    Share,
    shares_carried_over,
    shares_of,
)
from tallygate.producers.complexity.units import Unit, units_in
from tallygate.producers.coverage.measure import CoveredSources
from tallygate.producers.coverage.readers import read_coverage

KIND = COMPLEXITY.name


def is_code(path: str) -> bool:
    language = language_of(path)
    is_declarations = language is None or path.endswith(language.declarations_only)
    return not is_declarations and "node_modules/" not in path


def measure_change(
    change: Change, report_path: Path, measured: FileSet | None = None
) -> FactReport:
    covered = CoveredSources(read_coverage(report_path), change.after, measured)
    return measure(edits_of(change, is_code), covered, Roles.before(change))


def measure(edits: Iterable[Edit], covered: CoveredSources | None, roles: Roles) -> FactReport:
    report = FactReport()
    for edit in within_limit(edits, report, KIND):
        role = roles.of(edit.path, partial(bytes, edit.data))
        if role == "generated":
            continue
        source = parse(edit.path, edit.data)
        if source is None or _is_broken(source):
            reason = "the file has a syntax error. Correct it."
            report.gaps.append(Gap(KIND, reason, "syntax-error", edit.path))
        else:
            report.facts += _facts(edit, source, covered, role == "test")
    report.evaluated.append({"kind": KIND, "count": len(report.facts)})
    return report


def _is_broken(source: Source) -> bool:
    """Only where two parsers agree: a grammar also stumbles over dialects that lizard reads."""
    if source.language.name != "python" or not source.tree.root_node.has_error:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source.data.decode())
    except (SyntaxError, ValueError, RecursionError):
        return True
    return False


def _facts(
    edit: Edit, source: Source, covered: CoveredSources | None, is_test: bool
) -> Iterator[Fact[Measured]]:
    units = units_in(source)
    if covered and edit.path in covered.located:
        file = covered.coverage.files[covered.located[edit.path]]
        ran = covered.as_measured(edit.path)
        shares = shares_carried_over(units, file, ran) if ran else shares_of(units, file, source)
    else:
        shares = [Share(None, ABSENT if covered else NO_REPORT)] * len(units)
    touched = edit.touched_lines() if edit.before else None
    for unit, share in zip(units, shares, strict=True):
        if touched is None or overlaps(touched, unit.line, unit.end_line, source.language.indented):
            is_inline = source.language.tests_beside_code and unit.name.startswith(
                ("tests.", "test.")
            )
            yield _fact(edit.path, unit, share, is_test or is_inline)


def _fact(path: str, unit: Unit, share: Share, is_test: bool) -> Fact[Measured]:
    known = share.covered is not None
    coverage = f"{share.covered:.0%} coverage" if known else "unknown coverage"
    detail = Measured(
        function=unit.name,
        role="test" if is_test else "source",
        complexity=unit.complexity,
    )
    if share.covered is not None:
        detail["coverage"] = round(share.covered, 6)
    if share.missing_because:
        detail["coverageMissing"] = share.missing_because
    return COMPLEXITY.fact(
        statement=f"{unit.name} has complexity {unit.complexity} and {coverage}",
        evidence=Evidence(path, unit.line),
        command='tallygate harness crap --coverage "$COVERAGE" --all-folders',
        method="tool",
        detail=detail,
    )
