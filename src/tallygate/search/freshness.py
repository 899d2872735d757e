"""Keeps an index equal to the files on disk."""

import os

from tallygate.search.indexing.index import Index
from tallygate.search.sources.disk import DiskFiles
from tallygate.search.sources.events import Changes, NoEvents, Watcher


class Follower:
    def __init__(self, files: DiskFiles, index: Index, *, watch: bool) -> None:
        self.files, self.index = files, index
        self.no_events = ""
        """Why it fell back to comparing each file's size and times."""
        self._watch = watch
        self._watcher: Watcher | None = None
        self._listing: dict[str, str] = {}

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher, self.files.on_folder = None, lambda _: None

    def refresh(self) -> str:
        """Returns what vouches for freshness: `events` or `stat`."""
        try:
            changes = self._watcher.changes() if self._watcher else Changes(everything=True)
            intact = self.index.is_intact()
            if changes.everything or not intact:
                self._compare_everything(changes)
                return "stat"
            self._apply(changes)
        except NoEvents as cause:
            self.close()
            self._watch, self.no_events = False, str(cause)
            return self.refresh()
        except BaseException:
            # The events are taken and not applied, so the next query must not go by events.
            self.close()
            raise
        return "events"

    def _compare_everything(self, changes: Changes) -> None:
        self.close()
        if self._watch:
            self._watcher = Watcher(self.files)
            self.files.on_folder = self._watcher.watch
        self._listing = self.files.listing()
        paths = (*self._listing, *self.index.entries)
        self.index.follow(self.files, self._listing, paths, changes.touched)

    def _apply(self, changes: Changes) -> None:
        linked = set(self.files.linked)
        check = set(linked)
        if changes.tracking or any(map(self._alters_listing, changes.renamed)):
            before, self._listing = self._listing, self.files.listing(same_folders=True)
            check |= {path for path, _ in before.items() ^ self._listing.items()}
        self.index.follow(self.files, self._listing, check, changes.touched)
        if self.files.linked - linked:
            # A file got a second name, and nothing says which.
            self.index.follow(self.files, self._listing, self._listing, ())

    def _alters_listing(self, path: str) -> bool:
        """Not so for an editor's save, which renames a short-lived file over a listed one."""
        return (self._listing.get(path) == "") != os.path.lexists(self.files.place(path))
