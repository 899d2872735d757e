"""Blame, origins and earlier removals of many lines, from one walk."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from tallygate.core.change import Hunk
from tallygate.core.errors import MissingObjects
from tallygate.producers.history.blame.carried import Carried
from tallygate.producers.history.blame.objects import Objects, Version
from tallygate.producers.history.blame.walk import Stop, Walk


class Place(NamedTuple):
    commit: str
    path: str
    line: int


@dataclass(eq=False, slots=True)
class Trail:
    """A line to blame."""

    path: str
    number: int
    deep: bool = False
    """Whether to go on past commits that only carried the line along."""
    places: list[Place] = field(default_factory=list)
    """The first is git's blame, and the last is where the line was written."""
    cut: str = ""
    """The code of the gap that ended the trail early."""
    latest: str = ""
    """The last commit that changed its file."""


@dataclass(eq=False)
class Search:
    """Squeezed lines to look for in all of one file's history, as `git log -S` does."""

    path: str
    texts: frozenset[bytes]
    added: dict[bytes, list[Place]] = field(default_factory=lambda: defaultdict(list))
    removed: dict[bytes, list[Place]] = field(default_factory=lambda: defaultdict(list))
    """Newest first. A removal's path and line are those in the commit's parent."""
    cut: str = ""
    latest: str = ""


_Item = tuple[int, Trail] | Search
_NUMBER = itemgetter(0)


class Tracer:
    """Fills in the trails and searches that it was given, when it is run."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.walk: Walk[_Item] = Walk(objects)
        self.carried = Carried(objects)
        self._searched: set[tuple[Search, Version]] = set()
        self._counts: dict[tuple[Search, str], Counter[bytes]] = {}

    def add(self, revision: str, trails: Iterable[Trail], searches: Iterable[Search] = ()) -> None:
        """Their paths and line numbers are those at `revision`."""
        by_path: dict[str, list[_Item]] = defaultdict(list)
        for trail in trails:
            by_path[trail.path].append((trail.number, trail))
        for search in searches:
            by_path[search.path].append(search)
        for path, items in by_path.items():
            self.walk.send(revision, path, items)

    def run(self) -> None:
        for stop in self.walk:
            if stop.version.commit in self.objects.repo.shallow:
                _cut(stop.items, "shallow-clone")
                continue
            for item in stop.items:
                sought = item if isinstance(item, Search) else item[1]
                sought.latest = sought.latest or stop.version.commit
            try:
                self._blame(stop, [item for item in stop.items if isinstance(item, tuple)])
                for item in stop.items:
                    if isinstance(item, Search):
                        self._search(stop, item)
            except MissingObjects:
                _cut(stop.items, "partial-clone")
        _cut(self.walk.stranded, "partial-clone")

    def _blame(self, stop: Stop[_Item], lines: list[tuple[int, Trail]]) -> None:
        """Each parent in turn takes the lines that it has. The rest are this commit's."""
        version = stop.version
        holders: dict[int, Hunk] = {}
        lines.sort(key=_NUMBER)
        for source in stop.sources:
            if not lines:
                return
            hunks = self.objects.hunks(source.blob, version.blob)
            passed: list[_Item] = []
            kept: list[tuple[int, Trail]] = []
            done = shift = 0
            for hunk in hunks:
                start = bisect_left(lines, hunk.added.start, done, key=_NUMBER)
                stop_at = bisect_left(lines, hunk.added.stop, start, key=_NUMBER)
                passed += _shifted(lines[done:start], shift)
                for number, trail in lines[start:stop_at]:
                    kept.append((number, trail))
                    holders.setdefault(number, hunk)
                done, shift = stop_at, hunk.deleted.stop - hunk.added.stop
            passed += _shifted(lines[done:], shift)
            self.walk.send(source.commit, source.path, passed)
            lines = kept
        first = next(iter(stop.sources), None)
        onward: dict[Version, list[_Item]] = defaultdict(list)
        for number, trail in lines:
            trail.places.append(Place(version.commit, version.path, number))
            if trail.deep and (
                before := self.carried.earlier(version, first, holders.get(number), number)
            ):
                onward[before[0]].append((before[1], trail))
        for earlier, items in onward.items():
            self.walk.send(earlier.commit, earlier.path, items)

    def _search(self, stop: Stop[_Item], search: Search) -> None:
        version = stop.version
        if (search, version) in self._searched:
            return
        self._searched.add((search, version))
        for source in stop.sources:
            self.walk.send(source.commit, source.path, [search])
        if len(self.objects.header(version.commit).parents) > 1:
            return
        now = self._count(search, version.blob)
        del self._counts[search, version.blob]
        was = self._count(search, stop.sources[0].blob) if stop.sources else Counter()
        if now.items() == was.items():
            return
        for text in now - was:
            number = self.carried.lines(version.blob).index(text) + 1
            search.added[text].append(Place(version.commit, version.path, number))
        for text in was - now:
            number = self.carried.lines(stop.sources[0].blob).index(text) + 1
            search.removed[text].append(Place(version.commit, stop.sources[0].path, number))

    def _count(self, search: Search, blob: str) -> Counter[bytes]:
        if (search, blob) not in self._counts:
            lines = self.carried.lines(blob)
            self._counts[search, blob] = Counter(filter(search.texts.__contains__, lines))
        return self._counts[search, blob]


def _shifted(lines: list[tuple[int, Trail]], shift: int) -> list[tuple[int, Trail]]:
    return [(number + shift, trail) for number, trail in lines] if shift else lines


def _cut(items: list[_Item], code: str) -> None:
    for item in items:
        (item if isinstance(item, Search) else item[1]).cut = code
