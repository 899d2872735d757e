"""What changed on disk, from inotify.

The kernel queues an event before the call that caused it returns. Reading the queue until it is
empty is therefore a barrier: it accounts for every write that had finished.
"""

import errno
import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tallygate.core.mounts import foreign_mounts
from tallygate.core.text import from_git
from tallygate.search.sources.disk import DiskFiles, stamp_of

_MAX_READS = 64


class NoEvents(Exception):
    """Why file events cannot be relied on."""


@dataclass
class Changes:
    touched: set[str] = field(default_factory=set)
    renamed: set[str] = field(default_factory=set)
    """Of those, the names that came or went."""
    tracking: bool = False
    """Git's index changed."""
    everything: bool = False


class Watcher:
    def __init__(self, files: DiskFiles) -> None:
        if sys.platform != "linux":
            raise NoEvents("this system has no inotify")
        from inotify_simple import INotify, flags

        try:
            self._queue = INotify(nonblocking=True)
        except OSError as error:
            raise NoEvents(f"inotify is unavailable ({error.strerror})") from error
        self._files = files
        self._naming = int(flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO)
        self._mask = self._naming | flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
        self._mask |= flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR | flags.DONT_FOLLOW
        self._structural = int(flags.ISDIR)
        self._folders: dict[int, list[str]] = {}
        self._foreign = foreign_mounts(files.root)
        self._settings = files.settings()
        self._settings_seen = self._stamps(self._settings)
        self._index = [files.repo.git_dir / "index"] if files.repo else []
        self._index_seen = self._stamps(self._index)
        self._root_seen = self._root()

    def close(self) -> None:
        self._queue.close()

    def watch(self, folder: str) -> None:
        if kind := self._foreign.get(folder):
            raise NoEvents(f"a {kind} file system does not announce every change")
        try:
            watch = self._queue.add_watch(self._files.place(folder), self._mask)
        except OSError as error:
            # A folder that is gone or unreadable is seen to change by the one above it.
            if folder and error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EACCES):
                return
            limit = "the inotify watch limit is reached (fs.inotify.max_user_watches)"
            cause = limit if error.errno == errno.ENOSPC else f"inotify failed ({error.strerror})"
            raise NoEvents(cause) from error
        prefixes = self._folders.setdefault(watch, [])
        if (prefix := f"{folder}/" if folder else "") not in prefixes:
            prefixes.append(prefix)

    def changes(self) -> Changes:
        """Since the last call. After `everything`, this watcher is spent."""
        changes = Changes()
        for _ in range(_MAX_READS):
            if not (events := self._queue.read(timeout=0)):
                break
            for watch, mask, _, raw in events:
                name = from_git(os.fsencode(raw))
                # An overflow, and an event of the watched folder itself, have no name.
                if mask & self._structural or name in ("", ".gitignore", ".git"):
                    changes.everything = True
                    continue
                paths = [prefix + name for prefix in self._folders.get(watch, ())]
                changes.touched.update(paths)
                if mask & self._naming:
                    changes.renamed.update(paths)
        index, self._index_seen = self._index_seen, self._stamps(self._index)
        changes.tracking = "" in index or index != self._index_seen
        changes.everything |= (
            "" in self._settings_seen
            or self._settings_seen != self._stamps(self._settings)
            or self._root_seen != self._root()
        )
        return changes

    def _root(self) -> tuple[int, int] | None:
        """A folder above the root can be moved, and another put in its place."""
        with suppress(OSError):
            status = self._files.root.stat()
            return status.st_dev, status.st_ino
        return None

    @staticmethod
    def _stamps(files: list[Path]) -> list[str]:
        stamps = []
        for file in files:
            try:
                stamps.append(stamp_of(file.stat()))
            except OSError:
                stamps.append("absent")
        return stamps
