"""Whether a test can reach any code that a change alters.

The answer errs towards yes. One file may lead to another if it has that file's name as a word, and
anything that starts a program or loads code by a computed name may lead anywhere.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from tallygate.analysis.lexer import without_comments
from tallygate.analysis.remarks import differs_only_in_remarks
from tallygate.analysis.roles import presumed_role
from tallygate.analysis.syntax import language_of
from tallygate.core.change import Change, ChangedFile
from tallygate.core.git import Tree
from tallygate.core.regexes import lazy_regex
from tallygate.core.text import decode

_BY_FILE_NAME = ("python", "javascript", "go")
_MOST_FILES = 400
_WORD = lazy_regex(r"[\w-]+")
_INDIRECT = frozenset(
    """subprocess child_process execa exec spawn importlib __import__ runpy pkgutil entry_points
    glob readdirSync fetch requests httpx supertest playwright cypress django pexpect system
    testdir pytester""".split()  # noqa: SIM905
)
_OWN_VERSION = lazy_regex(rb"""(?m)^\s*"?version"?\s*[=:]\s*["']?([\w.+-]+)""")
_MANIFESTS = ("package.json", "pyproject.toml", "go.mod")


def may_alter_results(change: Change, file: ChangedFile) -> bool:
    """A docstring does not, nor does a project's version number unless a test now has it."""
    old, new = change.old_bytes(file), change.new_bytes(file)
    if presumed_role(file.path) != "upkeep":
        # Help texts are made from docstrings, and are then recorded.
        is_shown = re.search(rb"__doc__|click|typer|argparse|clap|>>>|(?i:tool|schema)", new)
        is_moved = file.old_path != file.new_path
        return bool(is_shown) or is_moved or not differs_only_in_remarks(file.path, old, new)
    was, now = (_OWN_VERSION.search(each) for each in (old, new))
    if not (was and now) or _OWN_VERSION.sub(b"", old, 1) != _OWN_VERSION.sub(b"", new, 1):
        return True
    others = (each for each in change.files if presumed_role(each.path) == "test")
    return any(now[1] in change.new_bytes(each) for each in others)


class Reach:
    def __init__(self, tree: Tree, altered: Iterable[str]) -> None:
        self.tree, self._altered = tree, altered
        self._known: dict[str, bool] = {}
        self.readers_of = cache(self._readers_of)

    @cached_property
    def altered(self) -> list[str]:
        """Listed only when asked for, since each file has to be compared with what it was."""
        return list(self._altered)

    def from_test(self, path: str) -> bool:
        if path not in self._known:
            self._known[path] = bool(self.altered) and self._search(path)
        return self._known[path]

    def from_data(self, path: str) -> bool:
        """From the tests that name a file of data, or its folder."""
        if not self.altered or any(_family(each) not in _BY_FILE_NAME for each in self.altered):
            return bool(self.altered)
        readers = self.readers_of(path)
        return not readers or any(map(self.from_test, readers))

    def _readers_of(self, path: str) -> list[str]:
        folder, name = posixpath.split(path)
        if name.endswith(".snap") and (beside := self._by_name.get(name.partition(".")[0])):
            return [each for each in beside if presumed_role(each) == "test"]
        for word in (name, name.partition(".")[0]):
            wanted = word.encode(errors="replace")
            if word and (tests := [p for p, data in self._tests.items() if wanted in data]):
                return tests
        # Many folders are called `fixtures`, so a test far from this one has to name the way there.
        parts = folder.encode(errors="replace").split(b"/")
        top = path.partition("/")[0]
        return [
            test
            for test, data in self._tests.items()
            if folder and parts[-1] in data
            if test.startswith(f"{top}/") or all(part in data for part in parts)
        ]

    def _search(self, start: str) -> bool:
        family = _family(start)
        if family not in _BY_FILE_NAME or not all(self._is_plain(p, start) for p in self.altered):
            return True
        seen = [start, *self._beside(start)]
        for path in seen:
            words = set(_WORD.findall(without_comments(path, decode(self.tree.read(path)))))
            if path in self.altered or words & _INDIRECT or len(seen) > _MOST_FILES:
                return True
            named = {p for word in words for p in self._by_name.get(word, ())} - set(seen)
            seen += sorted(named.union(*map(self._beside, named)) - set(seen))
        return False

    def _is_plain(self, altered: str, test: str) -> bool:
        """Whether only an import by its name could lead from the test to this file."""
        is_code = _family(altered) == _family(test) and presumed_role(altered) == "source"
        is_near = self._package(altered) == self._package(test) and ".config." not in altered
        is_set_up = re.search("(?i)setup|sitecustomize", altered)
        return is_code and is_near and altered in self.tree.paths and not is_set_up

    def _package(self, path: str) -> str:
        folder = posixpath.dirname(path)
        while folder and not any(f"{folder}/{name}" in self.tree.paths for name in _MANIFESTS):
            folder = posixpath.dirname(folder)
        return folder

    def _beside(self, path: str) -> list[str]:
        """What is loaded with a file although it does not name it."""
        folder = posixpath.dirname(path)
        if path.endswith(".go"):
            same = self._by_name.get(posixpath.basename(folder), ())
            return [each for each in same if posixpath.dirname(each) == folder]
        parts = folder.split("/")
        folders = ["/".join(parts[:at]) for at in range(len(parts) + 1)]
        names = ("conftest.py", "__init__.py") if path.endswith(".py") else ()
        found = (posixpath.join(each, name) for each in folders for name in names)
        # `require("..")` names no file.
        entries = self._by_name.get("index", []) if _family(path) == "javascript" else []
        return [each for each in found if each in self.tree.paths] + entries

    @cached_property
    def _tests(self) -> dict[str, bytes]:
        paths = (p for p in self.tree.paths if language_of(p) and presumed_role(p) == "test")
        return {path: self.tree.read(path) for path in paths}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in filter(language_of, self.tree.paths):
            folder, name = posixpath.split(path)
            found[name.partition(".")[0]].append(path)
            if name.startswith(("__init__.", "index.")) or name.endswith(".go"):
                found[posixpath.basename(folder)].append(path)
        return found


def _family(path: str) -> str:
    language = language_of(path)
    return language.family if language else ""
