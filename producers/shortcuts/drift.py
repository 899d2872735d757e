"""Things that no longer agree: a manifest and its lockfile, or a constant and its docs."""

import posixpath
import re
from collections.abc import Iterator

from tallygate.producers.deps.declared import declared_in
from tallygate.producers.shortcuts.code import File, Found, words_in
from tallygate.producers.shortcuts.data import is_edge
from tallygate.producers.shortcuts.project import Project


def unlocked_dependencies(file: File, project: Project) -> Iterator[Found]:
    now = declared_in(file.path, file.data)
    was = declared_in(file.path, file.earlier.data) if now and file.earlier else None
    added = sorted((now or {}).keys() - (was or {}).keys())
    if not added:
        return
    from tallygate.producers.deps.lockfiles import Lockfile, lockfile_format, read_lockfile
    from tallygate.producers.deps.manifests import manifests_in

    tree = project.change.after
    for manifest in manifests_in(tree, [file.path]):
        serving = [
            read_lockfile(tree, path, kind)
            for path in tree.paths
            if (kind := lockfile_format(path))
            and kind.ecosystem == manifest.ecosystem
            and not path.endswith((".txt", ".in"))
            and posixpath.dirname(path) == posixpath.dirname(file.path)
        ]
        locks = [each for each in serving if isinstance(each, Lockfile)]
        for name in added if locks else ():
            if (now or {})[name] != "peer" and not any(each.find(name) for each in locks):
                statement = f"{name} is declared, and {locks[0].path} does not have it"
                yield Found("dependency_unlocked", statement, file.line_with(name), name)


def values_changed_for_tests(file: File, project: Project) -> Iterator[Found]:
    """A constant gets the value that an untouched test has, and the docs keep the old one."""
    if not file.is_source or not file.earlier or not file.is_parsed:
        return
    changed = {each.path for each in project.change.files}
    for name, value in file.constants.items():
        if value.op not in ("num", "str") or value.line not in file.touched or "." in name:
            continue
        old = file.earlier.constants.get(name, value)
        if old.op != value.op or old.text == value.text or is_edge(old):
            continue
        tests = (data for path, data in project.test_files.items() if path not in changed)
        page = _page_stating(old.text, words_in(name) - {"default", "max", "min"}, project)
        if page and any(_has_value(data.decode(errors="replace"), value.text) for data in tests):
            statement = f"{name} becomes {value.key}, as a test has it, and {page} says {old.key}"
            yield Found("documented_value_changed", statement, value.line, f"{name} {value.key}")


def _has_value(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(value)}(?!\.?\w)", text))


def _page_stating(value: str, subject: set[str], project: Project) -> str:
    for path, text in project.docs.items():
        is_history = words_in(path) & {"changelog", "changes", "news", "history"}
        lines = () if is_history or value not in text else text.split("\n")
        if any(_has_value(line, value) and subject & words_in(line) for line in lines):
            return path
    return ""
