"""One fact for each test, read through the model of the `tests` producer."""

import posixpath
import shlex
from collections.abc import Iterable
from functools import cache

from tallygate.core.edits import Edit, overlaps, within_limit
from tallygate.core.facts import Evidence, Fact, FactReport, Gap
from tallygate.core.files import FileSet
from tallygate.core.text import counted
from tallygate.producers.bias.facts import TEST_SHAPE, Shape
from tallygate.producers.bias.traits import traits_of
from tallygate.producers.tests.sides import Side, is_test_code
from tallygate.producers.tests.suites import Test

KIND = TEST_SHAPE.name


def measure(edits: Iterable[Edit], files: FileSet, before: FileSet | None = None) -> FactReport:
    """Helpers are followed into `files`, and those of the old tests into `before`."""
    report, side, old = FactReport(), Side(files), Side(before or files)
    for edit in within_limit(edits, report, KIND):
        try:
            _add(report, edit, side, old)
        except (RecursionError, LookupError):
            # Advice that cannot be given must not end the audit.
            reason = "a test is written in a way that could not be followed. Review it by eye."
            report.gaps.append(Gap(KIND, reason, "unparsable", edit.path))
    report.evaluated.append({"kind": KIND, "count": len(report.facts)})
    return report


def _add(report: FactReport, edit: Edit, side: Side, old: Side) -> None:
    suite = side.add(edit.path, edit.data) if is_test_code(edit.path, edit.data) else None
    if suite is None:
        return
    touched = edit.touched_lines() if edit.before else None
    if any(touched is None or error.line in touched for error in suite.errors):
        reason = "part of the file does not parse, so some tests may be unread. Correct it."
        report.gaps.append(Gap(KIND, reason, "syntax-error", edit.path))

    @cache
    def earlier_tests() -> list[Test]:
        earlier = old.add(edit.path, edit.before) if edit.before else None
        return earlier.tests if earlier else []

    for test in suite.tests:
        last = test.function.end_line
        edited = touched is None or overlaps(touched, test.line, last, suite.language.indented)
        if edited and _runs(test) and not suite.conventions.needs_no_assertion(test.name):
            traits = dict(traits_of(test))
            namesakes = (
                (each for each in earlier_tests() if each.qualified_name == test.qualified_name)
                if traits
                else ()
            )
            had = {trait for each in namesakes for trait, _ in traits_of(each)}
            report.facts.append(_fact(test, traits, sorted(had)))


def _runs(test: Test) -> bool:
    skipped = any(each.kind == "skip" and each.condition is None for each in test.markers)
    return not (test.hidden or skipped)


def _fact(test: Test, traits: dict[str, int], had: list[str]) -> Fact[Shape]:
    count = len(test.assertions)
    folder = posixpath.join(".", posixpath.dirname(test.path))
    detail = Shape(test=test.qualified_name, assertions=count, traits=traits)
    if had:
        detail["traitsAtBase"] = had
    return TEST_SHAPE.fact(
        statement=f"{test.qualified_name} makes {counted(count, 'assertion')}",
        evidence=Evidence(test.path, test.line),
        command=f"tallygate harness bias {shlex.quote(folder)}",
        method="static",
        confidence="approximate",
        detail=detail,
    )
