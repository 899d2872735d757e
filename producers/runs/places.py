"""Where in a tree the test is that a runner names."""

import posixpath
import re
from collections import defaultdict
from functools import cache, cached_property, lru_cache

from tallygate.analysis.roles import is_code
from tallygate.core.git import Tree
from tallygate.producers.tests.suites import read_suite
from tallygate.producers.tests.suites.model import Test
from tallygate.runner.results import family


@lru_cache(1 << 17)
def whole_test(name: str) -> str:
    """Without the label of a case, or the name of one of Go's subtests."""
    return re.sub(r"(::(?:Test|Fuzz)\w*)/.*", r"\1", family(name))


def leaf(name: str) -> str:
    return whole_test(name).rpartition("::")[2]


class Places:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.tests_in = cache(self._tests_in)
        self._file_of = cache(self._find_file)

    def file_of(self, name: str) -> str:
        """Empty if the name does not tell."""
        return self._file_of(whole_test(name))

    def test_of(self, name: str) -> Test | None:
        """None also where two tests of the file could be meant."""
        path, own = self.file_of(name), leaf(name).partition("(")[0].strip()
        named = [each for each in self.tests_in(path) if each.name in (own, leaf(name))]
        if named[1:]:
            named = [each for each in named if each.id.is_reported_as(name)]
        return named[0] if len(named) == 1 else None

    def id_of(self, name: str) -> str:
        """As the probes name a test: `file::group::test`. Empty if that is not known."""
        path, (owner, _, rest) = self.file_of(name), whole_test(name).partition("::")
        if not path or not rest:
            return ""
        if path.endswith(".py"):
            parts = owner.split(".")
            stem = posixpath.basename(path).removesuffix(".py")
            classes = parts[len(parts) - parts[::-1].index(stem) :] if stem in parts else []
            return "::".join([path, *classes, rest])
        return f"{path}::{rest}"

    def line_of(self, name: str) -> int | None:
        return test.line if (test := self.test_of(name)) else None

    def _tests_in(self, path: str) -> list[Test]:
        try:
            suite = read_suite(path, self.tree.read(path)) if path in self.tree.paths else None
        except RecursionError:
            return []
        return suite.tests if suite else []

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        """Files by each ending of their dotted name, as Python and Java would write it."""
        found = defaultdict(list)
        for path in filter(is_code, self.tree.paths):
            parts = posixpath.splitext(path)[0].split("/")
            for start in range(len(parts)):
                found[".".join(parts[start:])].append(path)
        return found

    @cached_property
    def _functions(self) -> dict[str, list[str]]:
        """Go's and Rust's runners name no file, so their functions are looked for."""
        found = defaultdict(list)
        for path in self.tree.paths:
            if path.endswith(("_test.go", ".rs")):
                for name in re.findall(rb"\b(?:func|fn) +(\w+)\s*\(", self.tree.read(path)):
                    found[name.decode()].append(path)
        return found

    def _find_file(self, name: str) -> str:
        owner = name.partition("::")[0]
        for path in (owner, owner.partition(" - ")[0]):
            if path in self.tree.paths:
                return path
        if declaring := self._functions.get(leaf(name)):
            words = set(re.split(r"[/:]+", name))
            return max(declaring, key=lambda path: _likeness(path, words))
        parts = re.split(r"[.$]", owner)
        for end in range(len(parts), 0, -1):
            if paths := self._modules.get(".".join(parts[:end])):
                return min(paths, key=len)
        return ""


def _likeness(path: str, words: set[str]) -> tuple[int, int]:
    parts = set(posixpath.splitext(path)[0].split("/"))
    return len(parts & words), -len(parts - words)
