"""The helpers and constants whose change may alter a test that is itself left alone."""

from collections import defaultdict
from functools import cached_property

from tallygate.analysis.conventions import module_stem
from tallygate.analysis.terms import same_tree
from tallygate.core.regexes import lazy_regex
from tallygate.producers.tests.sides import Side
from tallygate.producers.tests.suites import Suite, Test
from tallygate.producers.tests.suites.cases import rows

WORD = lazy_regex(r"[\w$]+")


_IMPORTED_BY_FILE = ("python", "javascript")

_Definitions = set[tuple[str, tuple[str, ...]]]


class Redefined:
    """The names of those that changed, and of those that use them."""

    def __init__(self, before: Side, after: Side) -> None:
        was, now = _helpers(before), _helpers(after)
        old, new = _definitions(before.changed), _definitions(after.changed)
        self._changed = {name for name, _ in old ^ new if _matters(was[name], now[name])}
        self.anywhere = _with_users(self._changed, new)
        self._suites = [{each.path: each for each in side.changed} for side in (before, after)]
        self._in_file: dict[str, set[str]] = {}

    def seen_by(self, old: Test, new: Test) -> set[str]:
        """What a test file keeps to itself cannot alter the tests of another."""
        if old.path != new.path:
            return self.anywhere
        if new.path not in self._in_file:
            was, now = ([each[new.path]] if new.path in each else [] for each in self._suites)
            self._in_file[new.path] = self._among(was, now, self._shared)
        return self._in_file[new.path]

    @cached_property
    def _shared(self) -> set[str]:
        """Those of the files that other files may draw on."""
        imports = [each.imports for side in self._suites for each in side.values()]
        stems = {module_stem(module) for each in imports for module in each.values()}.union(
            *imports
        )
        old, new = (
            [each for each in side.values() if not _keeps_to_itself(each, stems)]
            for side in self._suites
        )
        return self._among(old, new, set())

    def _among(self, before: list[Suite], after: list[Suite], also: set[str]) -> set[str]:
        old, new = _definitions(before), _definitions(after)
        return _with_users(({name for name, _ in old ^ new} & self._changed) | also, new)


def _keeps_to_itself(suite: Suite, imported: set[str]) -> bool:
    """Whether it is a file of tests that is reached only by an import, and none names it."""
    style = suite.conventions
    return (
        suite.language.family in _IMPORTED_BY_FILE
        and bool(style.collected_files.search(suite.path))
        and imported.isdisjoint(style.stems_of(suite.path))
    )


def _definitions(suites: list[Suite]) -> _Definitions:
    return {(name, tuple(texts)) for each in suites for name, texts in each.definitions.items()}


def _with_users(names: set[str], definitions: _Definitions) -> set[str]:
    found = set(names)
    uses = [(name, set(WORD.findall(" ".join(texts)))) for name, texts in definitions if names]
    while more := {name for name, used in uses if name not in found and used & found}:
        found |= more
    return found


def is_reformatted(old: Test, new: Test) -> bool:
    return old.header == new.header and same_tree(old.function, new.function)


def _helpers(side: Side) -> dict[str, list[tuple[Suite, Test]]]:
    found = defaultdict(list)
    for suite in side.changed:
        for helper in suite.helpers:
            found[helper.name].append((suite, helper))
    return found


def _matters(was: list[tuple[Suite, Test]], now: list[tuple[Suite, Test]]) -> bool:
    if not was and not now:
        return True
    pairs = zip(was, now, strict=False)
    if len(was) == len(now) and all(is_reformatted(old, new) for (_, old), (_, new) in pairs):
        return False
    return not all(_only_prepares(*each) for each in (*was, *now))


def _only_prepares(suite: Suite, helper: Test) -> bool:
    """Whether it decides nothing, so that the many tests which call it need not be followed.

    That can be told only in Go and Rust, where a helper cannot patch the code under test.
    """
    style = suite.conventions
    if not (style.unwrap_asserts or style.reports_to_handle) or helper.header:
        return False
    if {"recover", "catch_unwind"} & helper.function.mentions.keys():
        return False
    checks_its_steps = all(
        (each.spelling == "unwrap" or (each.kind == "null" and style.reports_to_handle))
        and each.subject.op in ("call", "index")
        for each in helper.assertions
    )
    is_table = rows(helper.function.body, suite.lookup) is not None
    return checks_its_steps and not helper.markers and not is_table
