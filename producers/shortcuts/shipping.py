"""Whether a file of source is part of the product, or only serves its developers.

A name such as `examples/` or `fake_clock.py` raises the question, and never settles it.
"""

import posixpath

from tallygate.analysis.roles import Roles, is_named_as_test, is_tooling
from tallygate.analysis.syntax import language_of
from tallygate.core.git import Tree
from tallygate.producers.shortcuts.code import words_in
from tallygate.producers.shortcuts.imports import imports_file

_DOUBLES = frozenset("test tests testing testutil testutils mock mocks fake fakes".split())  # noqa: SIM905
_FOLDERS = _DOUBLES | {"fixture", "fixtures", "e2e", "docs", "vendor", "conformance", "xtask"}
# In other languages a file is part of its package, whether or not anything imports it.
_IMPORTED_BY_FILE = ("python", "javascript")


def ships(path: str, tree: Tree) -> bool:
    """For a file whose role is `source`, on the evidence of the tree that holds it."""
    # Java's `com/example/` names no examples.
    place = path.partition("/main/")[0] + "/" if "/main/" in path else path
    folder, name = posixpath.split(place)
    language = language_of(path)
    stands_alone = language is not None and language.family in _IMPORTED_BY_FILE
    is_double = bool(words_in(folder) & _FOLDERS or (stands_alone and words_in(name) & _DOUBLES))
    if not is_double and not is_tooling(place) and name not in ("manage.py", "build.rs"):
        return True
    return Roles(tree, [path]).is_imported(path) or _is_tested(path, tree, is_double)


def _is_tested(path: str, tree: Tree, is_double: bool) -> bool:
    """Tests import a double in order to use it, so it counts only if one is named after it."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    for test in filter(is_named_as_test, tree.paths):
        is_its_own = words_in(posixpath.basename(test).partition(".")[0]) >= words_in(stem)
        if path.endswith(".go"):
            if is_its_own and posixpath.dirname(test) == folder:
                return True
        elif is_its_own or not is_double:
            data = tree.read(test)
            if stem.encode(errors="replace") in data and imports_file(test, data, path):
                return True
    return False
