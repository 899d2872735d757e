"""The test files of one side of a change, read when they are first needed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache

from tallygate.analysis.conventions import Conventions, conventions_of
from tallygate.analysis.language import Language
from tallygate.analysis.roles import Roles, presumed_role
from tallygate.analysis.syntax import LANGUAGES, language_of_tests
from tallygate.analysis.terms import Definition
from tallygate.core.files import FileSet
from tallygate.producers.tests.observations import Spot
from tallygate.producers.tests.suites import Suite, Term, read_suite
from tallygate.producers.tests.suites.chains import VOCABULARY, chain
from tallygate.producers.tests.tables import pattern

_MOST_SIBLINGS = 40


def is_test_code(path: str, data: bytes = b"", roles: Roles | None = None) -> bool:
    """Whether to read it for tests and their helpers. With no `roles`, its name has to do."""
    if (language := language_of_tests(path)) is None:
        return False
    if language.inline_tests and re.search(language.inline_tests, data):
        return True
    if presumed_role(path) != "test":
        return False
    if (conventions := conventions_of(language)) is None or not conventions.reads(path):
        return False
    return roles is None or roles.is_test_code(path, lambda: data)


def reach(suite: Suite) -> int:
    """2 if the usual runner collects a file of this name, 1 if one might, 0 if none looks there."""
    if pattern(VOCABULARY, "passed_over").search(suite.path):
        return 0
    return 2 if suite.conventions.collected_files.search(suite.path) else 1


@cache
def _kindred(language: Language) -> tuple[str, ...]:
    """The suffixes of the files in which its tests may have helpers."""
    family = (each for each in LANGUAGES if each.family == language.family)
    return tuple(e for each in family for e in (*each.suffixes, *each.test_suffixes, *each.headers))


class Side:
    def __init__(self, tree: FileSet) -> None:
        self.tree = tree
        self.changed: list[Suite] = []
        self._suites: dict[str, Suite | None] = {}
        self._helpers: dict[tuple[Suite, str], tuple[Suite, Definition] | None] = {}
        self._by_stem, self._read = cache(self._files_by_stem), cache(tree.read)

    def add(self, path: str, data: bytes) -> Suite | None:
        self._suites[path] = None
        suite = self._suites[path] = read_suite(path, data, self)
        self.changed += [suite] if suite else []
        return suite

    def suite(self, path: str) -> Suite | None:
        if path not in self._suites:
            # Two files may import from each other.
            self._suites[path] = None
            self._suites[path] = read_suite(path, self.tree.read(path), self)
        return self._suites[path]

    def beside(self, folder: str, word: str) -> list[str]:
        """The files of a folder that have a word."""
        paths = (path for path in self.tree.paths if posixpath.dirname(path) == folder)
        wanted = word.encode(errors="replace")
        return [path for path in paths if is_test_code(path) and wanted in self._read(path)]

    def spot(self, path: str, line: int) -> Spot:
        suite = self._suites.get(path)
        return Spot.at(path, suite.lines if suite else [], line)

    def _files_by_stem(
        self, conventions: Conventions, suffixes: tuple[str, ...]
    ) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.tree.paths:
            if path.endswith(suffixes) and is_test_code(path):
                for stem in conventions.stems_of(path):
                    found.setdefault(stem, []).append(path)
        return found

    def helper(self, caller: Suite, call: Term) -> tuple[Suite, Definition] | None:
        """The function in other test code that a call names."""
        if (key := (caller, call.dotted)) not in self._helpers:
            name = call.last_name
            homes = (each for each in self._neighbours(caller, call) if name in each.functions)
            self._helpers[key] = next(((each, each.functions[name][-1]) for each in homes), None)
        return self._helpers[key]

    def definition(self, caller: Suite, use: Term) -> Term | None:
        """The constant, function or class in other test code that a decorator names."""
        own = caller.conventions.stems_defining(use.last_name)
        found = (each.defined(use.last_name) for each in self._neighbours(caller, use, own))
        return next(filter(None, found), None)

    def _neighbours(self, caller: Suite, use: Term, stems: Sequence[str] = ()) -> Iterator[Suite]:
        """The files that may define a name, the nearest first."""
        names = [link.name for link in chain(use)]
        if not 0 < len(names) < 4:
            return
        stems = stems or caller.conventions.stems_near(
            caller.path, caller.module, caller.imports, names
        )
        by_stem = self._by_stem(caller.conventions, _kindred(caller.language)) if stems else {}
        paths = [path for stem in stems for path in by_stem.get(stem, [])]
        paths.sort(key=lambda path: -len(posixpath.commonprefix([path, caller.path])))
        for path in paths[:_MOST_SIBLINGS]:
            if path == caller.path or (
                path not in self._suites and names[-1].encode() not in self._read(path)
            ):
                continue
            if (suite := self.suite(path)) and suite.conventions is caller.conventions:
                yield suite
