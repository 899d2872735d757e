"""The test files of one side of a change, read when they are first needed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tallygate.analysis.roles import Roles, presumed_role
from tallygate.core.files import FileSet
from tallygate.core.syntax import language_of
from tallygate.producers.tests.observations import Spot
from tallygate.producers.tests.suites import Suite, Term, read_suite
from tallygate.producers.tests.suites.chains import VOCABULARY, chain
from tallygate.producers.tests.suites.terms import Definition
from tallygate.producers.tests.tables import pattern

_INLINE_TESTS = re.compile(
    rb"#\[(\w+::)*(test|rstest)\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test)"
)
_MOST_SIBLINGS = 40


def is_test_code(path: str, data: bytes = b"", roles: Roles | None = None) -> bool:
    """Whether to read it for tests and their helpers. With no `roles`, its name has to do."""
    if language_of(path) is None or path.endswith(".zig"):
        return False
    if path.endswith((".rs", ".java", ".cs")) and _INLINE_TESTS.search(data):
        return True
    return roles.is_test_code(path, lambda: data) if roles else presumed_role(path) == "test"


def reach(suite: Suite) -> int:
    """2 if the usual runner collects a file of this name, 1 if one might, 0 if none looks there."""
    if pattern(VOCABULARY, "passed_over").search(suite.path):
        return 0
    return 2 if pattern(VOCABULARY, suite.language).search(suite.path) else 1


def module_stem(module: str) -> str:
    return re.split(r"[./]", re.sub(r"\.[cm]?[jt]sx?$", "", module))[-1]


class Side:
    def __init__(self, tree: FileSet) -> None:
        self.tree = tree
        self.changed: list[Suite] = []
        self._suites: dict[str, Suite | None] = {}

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

    def spot(self, path: str, line: int) -> Spot:
        suite = self._suites.get(path)
        return Spot.at(path, suite.lines if suite else [], line)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(is_test_code, self.tree.paths):
            stem = posixpath.basename(re.sub(r"(/(__init__|index|mod))?\.\w+$", "", path))
            found.setdefault(stem, []).append(path)
            if path.endswith(".go"):
                found.setdefault(f"{posixpath.dirname(path)}/", []).append(path)
        return found

    def helper(self, caller: Suite, call: Term) -> tuple[Suite, Definition] | None:
        """The function in other test code that a call names."""
        name = call.last_name
        homes = (each for each in self._neighbours(caller, call) if name in each.functions)
        return next(((suite, suite.functions[name][-1]) for suite in homes), None)

    def definition(self, caller: Suite, use: Term) -> Term | None:
        """The constant, function or class in other test code that a decorator names."""
        own = [use.last_name, f"{use.last_name}Attribute"] * (caller.language in ("java", "csharp"))
        found = (each.defined(use.last_name) for each in self._neighbours(caller, use, own))
        return next(filter(None, found), None)

    def _neighbours(self, caller: Suite, use: Term, stems: Sequence[str] = ()) -> Iterator[Suite]:
        """The files that may define a name, the nearest first."""
        names = [link.name for link in chain(use)]
        if not 0 < len(names) < 4:
            return
        paths = [p for stem in stems or _homes(caller, names) for p in self._by_stem.get(stem, [])]
        paths.sort(key=lambda path: -len(posixpath.commonprefix([path, caller.path])))
        for path in paths[:_MOST_SIBLINGS]:
            if path == caller.path or (
                path not in self._suites and names[-1].encode() not in self.tree.read(path)
            ):
                continue
            if (suite := self.suite(path)) and suite.language == caller.language:
                yield suite


def _homes(caller: Suite, names: list[str]) -> list[str]:
    """The stems of the files where a name may be defined."""
    first, alone = names[0], len(names) == 1
    if caller.language == "go":
        return [f"{posixpath.dirname(caller.path)}/"] if alone else [first]
    if module := caller.imports.get(first):
        return [module_stem(module), first]
    if first in ("self", "this") or (alone and caller.language in ("java", "csharp")):
        bases = [
            b.last_name for c in caller.module.kids if isinstance(c, Definition) for b in c.bases
        ]
        static = re.findall(
            r"(?:import|using) static [\w.]*?\b([A-Z]\w*)(?:\.[a-z*]\w*)?;",
            "".join(caller.lines[:80]),
        )
        return [*static, *(caller.imports.get(base, base).split(".")[-1] for base in bases)]
    if alone:
        return {"python": ["conftest"], "rust": ["common"]}.get(caller.language, [])
    return [names[-2]] if caller.language in ("java", "csharp", "rust") else []
