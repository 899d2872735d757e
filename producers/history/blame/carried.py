"""Lines that a commit only carried along: reformatted, rewrapped or moved."""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from posixpath import splitext

from tallygate.analysis.lexer import QUOTES
from tallygate.analysis.syntax import language_of
from tallygate.core.change import Hunk
from tallygate.core.regexes import lazy_regex
from tallygate.producers.history.blame.objects import Objects, Place, Version, table_of

# Shorter lines recur by chance.
MIN_TRACED_LENGTH = 10
_MIN_LENGTH_ACROSS_FILES = 16
_WORD = lazy_regex(rb"\w+")
_MOST_COMPARED, _ALIKE = 20, 0.5
_LAYOUT = b" \t\r\f\v\0,;"


def squeezed_lines(data: bytes) -> list[bytes]:
    """Each line without its spacing, quote style and separators."""
    return data.removeprefix(b"\xef\xbb\xbf").translate(QUOTES, _LAYOUT).split(b"\n")


class Carried:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.lines = lru_cache(16)(lambda blob: squeezed_lines(objects.blob(blob)))
        self._replaced = lru_cache(4)(self._join_replaced)
        self._left_file = lru_cache(4)(self._deleted_in_file)
        self._left_commit = lru_cache(4)(self._deleted_in_commit)

    def earlier(
        self, version: Version, source: Version | None, hunk: Hunk | None, number: int
    ) -> Place | None:
        """Where a line that `version` adds stood before, if it is not really new."""

        def find() -> tuple[str, str, int] | None:
            found = self._earlier(version, source, hunk, number)
            return found and (found[0].commit, found[0].path, found[1])

        key = f"carried {version.commit} {number}{self.objects.variant}"
        place = self.objects.index.recall(table_of(version.path), key, find)
        return Place(*place) if place else None

    def _earlier(
        self, version: Version, source: Version | None, hunk: Hunk | None, number: int
    ) -> tuple[Version, int] | None:
        text = self.lines(version.blob)[number - 1]
        if source and hunk and text:
            joined, starts = self._replaced(source.blob, hunk.deleted)
            if (at := joined.find(text)) >= 0:
                return source, hunk.deleted[bisect_right(starts, at + len(text) // 2) - 1]
            left = self._left_file(version.path, source.blob, version.blob)
            if len(text) >= MIN_TRACED_LENGTH and text in left:
                return source, left[text]
        parents = self.objects.header(version.commit).parents
        if len(text) < _MIN_LENGTH_ACROSS_FILES or len(parents) != 1:
            return None
        return self._left_commit(parents[0], version.commit, splitext(version.path)[1]).get(text)

    def rewritten(self, version: Version, source: Version, hunk: Hunk, number: int) -> Place | None:
        """The line that this one replaced, if they share most of their words."""
        ours = set(_WORD.findall(self._text(version.blob)[number - 1]))
        old = self._text(source.blob)
        theirs = {n: set(_WORD.findall(old[n - 1])) for n in hunk.deleted[:_MOST_COMPARED]}
        likeness = {n: len(ours & each) / (len(ours | each) or 1) for n, each in theirs.items()}
        best = max(likeness, key=likeness.__getitem__, default=0)
        is_alike = best and likeness[best] >= _ALIKE and len(ours) > 2
        return Place(source.commit, source.path, best) if is_alike else None

    def _text(self, blob: str) -> list[bytes]:
        return self.objects.blob(blob).split(b"\n")

    def _join_replaced(self, blob: str, deleted: range) -> tuple[bytes, list[int]]:
        lines = self.lines(blob)[deleted.start - 1 : deleted.stop - 1]
        return b"".join(lines), list(accumulate(map(len, lines), initial=0))

    def _deleted_in_file(self, path: str, old: str, new: str) -> dict[bytes, int]:
        lines, hunks = self.lines(old), self.objects.hunks(table_of(path), old, new)
        return {lines[n - 1]: n for hunk in hunks for n in hunk.deleted}

    def _deleted_in_commit(
        self, parent: str, commit: str, suffix: str
    ) -> dict[bytes, tuple[Version, int]]:
        left: dict[bytes, tuple[Version, int]] = {}
        language = language_of(f"file{suffix}")
        kin = (suffix, *(language.ported_from if language else ()))
        for file in self.objects.changes(parent, commit):
            if file.old_id and file.path.endswith(kin) and self.objects.role(file) == "source":
                old = Version(parent, file.path, file.old_id)
                kept = set(self.lines(file.new_id) if file.new_id else ())
                numbered = enumerate(self.lines(file.old_id), 1)
                left |= {text: (old, number) for number, text in numbered if text not in kept}
        return left
