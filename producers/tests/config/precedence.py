"""Tools that read only one of several files, and which of a folder's files they pass over."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from tallygate.analysis.roles import presumed_role
from tallygate.core.documents import Json
from tallygate.core.git import Tree
from tallygate.core.text import decode
from tallygate.producers.tests.config.documents import Unparsable, load, module_of
from tallygate.producers.tests.config.settings import TABLE
from tallygate.producers.tests.tables import table

_FORMS = {"toml": "toml", "cfg": "ini", "ini": "ini", "json": "json"}


def rivals(path: str) -> Iterator[tuple[Json, str]]:
    """Each tool that may read this file, with each file that it may read instead."""
    folder, name = posixpath.split(path)
    for tool in table(TABLE)["precedence"]:
        names = tool["files"].split()
        if name in names:
            # pytest looks first in the folder of the tests that it is given.
            above = [posixpath.dirname(folder)] if _shields(tool, folder) else []
            for place in (folder, *above):
                others = (posixpath.join(place, each) for each in names)
                yield from ((tool, other) for other in others if other != path)


def _shields(tool: Json, folder: str) -> bool:
    return bool(tool.get("nearest")) and presumed_role(f"{posixpath.basename(folder)}/x") == "test"


def outranked(tree: Tree, path: str, tool: Json, nearer: str = "") -> str:
    """The file that the tool reads in place of this one, if any. `nearer` is one more to try."""
    folder, name = posixpath.split(path)
    names = tool["files"].split()
    higher = [posixpath.join(folder, each) for each in names[: names.index(name)]]
    for other in ([nearer] if posixpath.dirname(nearer) != folder else []) + higher:
        if other in tree.paths and _configures(tree, other, tool):
            return "" if _includes(tree, other, name) else other
    return ""


def _sections(path: str, tool: Json) -> list[str] | None:
    """The tool's tables in a file that it shares. None if the whole file is its own."""
    sections: str | None = tool.get("shared", {}).get(posixpath.basename(path))
    return None if sections is None else sections.split()


def _configures(tree: Tree, path: str, tool: Json) -> bool:
    """A tool's own file counts even when it is empty."""
    if _sections(path, tool) is None:
        return True
    try:
        document = load(_FORMS[path.rpartition(".")[2]], path, tree.read(path))
    except Unparsable:
        return False
    return bool(without_tool(document, path, tool) != document)


def without_tool(document: Any, path: str, tool: Json) -> Any:
    """The document without what it says to the tool."""
    sections = _sections(path, tool)
    return {} if sections is None else _without(document, sections, "")


def _without(table: Any, sections: list[str], prefix: str) -> Any:
    if not isinstance(table, dict):
        return table
    return {
        key: _without(value, sections, f"{prefix}{key}.")
        for key, value in table.items()
        if not any(f"{prefix}{key}.".startswith(f"{section}.") for section in sections)
    }


def _includes(tree: Tree, path: str, name: str) -> bool:
    """Whether a file takes in the one that it outranks, as with Vitest's `mergeConfig`."""
    text = decode(tree.read(path))
    if not re.search(r"\.[cm]?[jt]s$", path):
        return bool(re.search(rf"(?m)^-?include\s+(\./)?{re.escape(name)}\s*$", text))
    try:
        module = module_of(path, text)
    except ValueError:
        return False
    stem = name.rpartition(".")[0]
    sources = (term.kids[1].text if term.op == "import" else term.text for term in module.walk())
    return any(re.fullmatch(rf"\./{re.escape(stem)}(\.\w+)?", each) for each in sources)
