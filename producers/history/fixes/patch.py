"""What one commit did to source files, notes and tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tallygate.analysis.lexer import code_lines, squeeze
from tallygate.core.change import ChangedFile, Hunk, is_binary
from tallygate.core.text import as_git_numbers_it
from tallygate.producers.history.blame.objects import Objects
from tallygate.producers.history.guards.shapes import is_substantive, shapes_of

_CHANGELOG = re.compile(r"(?i)change|news|history|release|readme|topfiles|whatsnew|\.security")
_FOCUSED_LINES, _FOCUSED_FILES = 60, 6
SWEEPING = 200


class FilePatch:
    def __init__(self, objects: Objects, file: ChangedFile) -> None:
        self.path = file.path
        self.is_new = not file.old_id
        self._objects, self._file = objects, file

    def _text(self, blob: str | None) -> str:
        data = self._objects.blob(blob) if blob else b""
        return "" if is_binary(data) else as_git_numbers_it(data)

    @cached_property
    def hunks(self) -> list[Hunk]:
        return self._objects.hunks(self._file.old_id, self._file.new_id)

    @cached_property
    def written(self) -> dict[int, str]:
        """Added lines as they are, comments too."""
        last = self.hunks[-1].added.stop if self.hunks else 0
        lines = self._text(self._file.new_id).split("\n", last)
        return {n: lines[n - 1] for hunk in self.hunks for n in hunk.added if n <= len(lines)}

    @cached_property
    def code(self) -> list[str]:
        return code_lines(self.path, self._text(self._file.new_id))

    @cached_property
    def _sides(self) -> tuple[dict[int, str], dict[int, str]]:
        deletes = any(hunk.deleted for hunk in self.hunks)
        before = code_lines(self.path, self._text(self._file.old_id)) if deletes else []
        old = {n: before[n - 1] for hunk in self.hunks for n in hunk.deleted if n <= len(before)}
        new = {n: self.code[n - 1] for n in self.written}
        removed, added = _only_in(old, new), _only_in(new, old)
        # With nothing else changed, the new order or indentation is the point.
        return (removed, added) if removed or added else (_only_in(old, {}), _only_in(new, {}))

    @property
    def removed(self) -> dict[int, str]:
        """Code by its number in the parent, without what was only reindented or moved."""
        return self._sides[0]

    @property
    def added(self) -> dict[int, str]:
        return self._sides[1]

    @cached_property
    def shapes(self) -> dict[int, set[str]]:
        return shapes_of(self.code, self.added)


def _only_in(ours: dict[int, str], theirs: dict[int, str]) -> dict[int, str]:
    known = set(map(squeeze, theirs.values()))
    return {
        n: code for n, code in ours.items() if is_substantive(code) and squeeze(code) not in known
    }


@dataclass
class Patch:
    """Against the first parent, so a merge's patch is what it brought in."""

    objects: Objects
    commit: str

    @property
    def parent(self) -> str | None:
        return next(iter(self.objects.header(self.commit).parents), None)

    @cached_property
    def _unless_sweeping(self) -> list[ChangedFile] | None:
        files, sources = [], 0
        for file in self.objects.each_change(self.parent, self.commit):
            files.append(file)
            if (sources := sources + (self.objects.role(file) == "source")) > SWEEPING:
                return None
        return sorted(files, key=lambda file: file.path)

    @property
    def is_sweeping(self) -> bool:
        """An import or a reformatting, say. Most questions about it need no list of its files."""
        return self._unless_sweeping is None

    @property
    def has_source(self) -> bool:
        return self.is_sweeping or bool(self.sources)

    @property
    def files(self) -> list[ChangedFile]:
        return self._unless_sweeping or self.objects.changes(self.parent, self.commit)

    def of_role(self, wanted: str) -> Iterator[FilePatch]:
        objects = self.objects
        return (FilePatch(objects, file) for file in self.files if objects.role(file) == wanted)

    @cached_property
    def sources(self) -> dict[str, FilePatch]:
        return {file.path: file for file in self.of_role("source")}

    @property
    def changelogs(self) -> list[FilePatch]:
        """Those of a sweeping commit speak for a sliver of it."""
        docs = () if self.is_sweeping else self.of_role("docs")
        return [file for file in docs if _CHANGELOG.search(file.path)]

    @cached_property
    def is_focused(self) -> bool:
        """Small enough that all its lines can be taken to serve one purpose."""
        return self.adds_at_most(_FOCUSED_LINES, _FOCUSED_FILES)

    def adds_at_most(self, lines: int, files: int) -> bool:
        """Of source code. A large commit is told from its list of files alone."""
        if self.is_sweeping:
            return False
        sources = self.sources.values()
        return (
            len(sources) <= files
            and sum(len(hunk.added) for file in sources for hunk in file.hunks) <= lines * 4
            and sum(len(file.added) for file in sources) <= lines
        )
