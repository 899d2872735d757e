"""One walk back through history that carries any number of files at once.

The files waiting at a commit form a tree keyed by their raw git entries. Stepping to a parent
looks for those bytes in the parent's tree, so a folder that did not change costs one search
however many files are in it.
"""

import heapq
from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from tallygate.core.errors import MissingObjects
from tallygate.core.text import from_git
from tallygate.producers.history.blame.objects import FOLDER, Objects, Version
from tallygate.producers.history.blame.renames import Renames

Item = TypeVar("Item")

# A folder's entry leads to another such mapping, and a file's to its items.
_Waiting = dict[bytes, Any]


class Stop(NamedTuple, Generic[Item]):
    """A commit in which a file differs from that of every parent."""

    version: Version
    sources: list[Version]
    """The file in each parent that has it, perhaps under another name."""
    items: list[Item]


class Walk(Generic[Item]):
    """Iterate for the stops. Items end there unless they are sent on."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.stranded: list[Item] = []
        """Items whose way leads through objects that this clone lacks."""
        self._renames = Renames(objects)
        self._waiting: dict[str, _Waiting] = {}
        self._queue: list[tuple[int, str]] = []

    def send(self, commit: str, path: str, items: list[Item]) -> None:
        if items and (route := self.objects.route(commit, path)):
            branch: Any = items
            for entry in reversed(route):
                branch = {entry: branch}
            self._join(commit, branch)

    def _join(self, commit: str, files: _Waiting) -> None:
        if commit in self._waiting:
            _merge(self._waiting[commit], files)
        else:
            self._waiting[commit] = files
            # Newest first lets branches meet again. A wrong clock costs time, never an answer.
            heapq.heappush(self._queue, (-self.objects.header(commit).time, commit))

    def __iter__(self) -> Iterator[Stop[Item]]:
        header, read = self.objects.header, self.objects.read
        while self._queue:
            commit = heapq.heappop(self._queue)[1]
            files, parents = self._waiting.pop(commit), header(commit).parents
            changed: list[tuple[bytes, str, list[Item]]] = []
            self._step(files, read(header(parents[0]).tree) if parents else b"", b"", changed)
            if files:
                self._join(parents[0], files)
            for path, blob, items in changed:
                version = Version(commit, from_git(path), blob)
                try:
                    sources = self._sources(version, parents)
                except MissingObjects:
                    self.stranded += items
                    continue
                if sources and sources[0].blob == blob:
                    self.send(sources[0].commit, sources[0].path, items)
                else:
                    yield Stop(version, sources, items)

    def _step(
        self, files: _Waiting, tree: bytes, folder: bytes, changed: list[tuple[bytes, str, Any]]
    ) -> None:
        """Takes out the files that `tree` lacks or has in another version."""
        for entry in [entry for entry in files if entry not in tree]:
            below, label = files.pop(entry), entry[:-20]
            mode, _, name = label[:-1].partition(b" ")
            if mode != FOLDER:
                changed.append((folder + name, entry[-20:].hex(), below))
                continue
            at = tree.find(label)
            earlier = tree[at + len(label) : at + len(entry)] if at >= 0 else b""
            subtree = earlier and self.objects.read(earlier.hex())
            self._step(below, subtree, folder + name + b"/", changed)
            if below:
                files[label + earlier] = below

    def _sources(self, version: Version, parents: list[str]) -> list[Version]:
        """In git's order of preference. A parent with the same content is the only source."""
        found = [self.objects.version(parent, version.path) for parent in parents]
        if not any(each and each.blob == version.blob for each in found):
            found = [
                each or self._renames.source(version, parent)
                for each, parent in zip(found, parents, strict=True)
            ]
        sources: dict[str, Version] = {}
        for each in filter(None, found):
            sources.setdefault(each.blob, each)
        return [sources[version.blob]] if version.blob in sources else list(sources.values())


def _merge(ours: _Waiting, theirs: _Waiting) -> None:
    for entry, below in theirs.items():
        if entry not in ours:
            ours[entry] = below
        elif isinstance(below, dict):
            _merge(ours[entry], below)
        else:
            ours[entry] += below
