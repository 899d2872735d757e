"""An index as each recent scope sees it, kept up to date so that a query need not list it."""

from tallygate.search.answer import Snapshot
from tallygate.search.indexing.index import Index
from tallygate.search.query import Scope
from tallygate.search.sources.content import TEXT, Entry, Source

_KEPT_VIEWS = 16


class View:
    def __init__(self, index: Index, source: Source, scope: Scope) -> None:
        entries = index.entries
        if scope != Scope():
            entries = {path: entry for path, entry in entries.items() if scope.holds(path)}
        self.snapshot = Snapshot.of(source.describe(), scope, entries)
        self.files: dict[str, list[tuple[str, str]]] = {}
        """The paths and forms that have each digest."""
        self.texts = 0
        self._index, self._scope = index, scope
        for path, entry in entries.items():
            self._add(path, entry)

    def _add(self, path: str, entry: Entry) -> None:
        if entry.has_text and self._index.holds(entry.digest):
            self.files.setdefault(entry.digest, []).append((path, entry.form))
            self.texts += entry.form == TEXT

    def catch_up(self) -> bool:
        """False, and of no more use, after anything but edits to text files."""
        for path, old in self._index.changed.items():
            if not self._scope.holds(path):
                continue
            new = self._index.entries.get(path)
            if not (old and new and old.form == new.form == TEXT and old.digest in self.files):
                return False
            self.files[old.digest].remove((path, TEXT))
            if not self.files[old.digest]:
                del self.files[old.digest]
            self.texts -= 1
            self._add(path, new)
            self.snapshot.edit(path, new)
        return True


class Views:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._kept: dict[Scope, View] = {}

    def of(self, source: Source, scope: Scope) -> View:
        if self._index.changed:
            kept, self._kept = self._kept, {}
            self._kept = {key: view for key, view in kept.items() if view.catch_up()}
            self._index.changed.clear()
        view = self._kept.pop(scope, None) or View(self._index, source, scope)
        view.snapshot.origin = source.describe()
        self._kept[scope] = view
        if len(self._kept) > _KEPT_VIEWS:
            del self._kept[next(iter(self._kept))]
        return view
