"""Which paths of a working tree were touched, without looking at the others."""

import os
from pathlib import Path
from typing import Any

from tallygate.core.git import Repo
from tallygate.core.mounts import foreign_mounts
from tallygate.core.paths import matches
from tallygate.core.text import from_git, to_git
from tallygate.write.confine import installed_packages


class Watch:
    """Follows inotify events. The kernel queues one before the call that caused it returns."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._events: Any = None
        self._folders: dict[int, str] = {}

    def restart(self) -> None:
        """Call before reading the tree, so that no change falls between the two."""
        self.close()
        if foreign_mounts(self.repo.root):
            return
        try:
            from inotify_simple import INotify, flags

            self._events = INotify()
            mask = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB | flags.CREATE | flags.DELETE
            self._add_folders(mask | flags.MOVED_FROM | flags.MOVED_TO)
        except (ImportError, OSError):
            # Not Linux, or out of watches. Every edit then asks git.
            self.close()

    def close(self) -> None:
        if self._events is not None:
            self._events.close()
        self._events, self._folders = None, {}

    def touched(self) -> set[str] | None:
        """The files since the last call, or None if the watch has to be restarted."""
        if self._events is None:
            return None
        from inotify_simple import flags

        paths = set()
        while events := self._events.read(timeout=0):
            for event in events:
                lost = event.mask & (flags.Q_OVERFLOW | flags.IGNORED | flags.ISDIR)
                if lost or event.name == ".gitignore":
                    return None
                paths.add(self._folders[event.wd] + event.name)
        return paths

    def _add_folders(self, mask: int) -> None:
        ignored, pending = self._ignored_folders(), [""]
        while pending:
            folder = pending.pop()
            place = Path(self.repo.root, folder)
            self._folders[self._events.add_watch(place, mask)] = folder
            with os.scandir(place) as entries:
                inner = [each.name for each in entries if each.is_dir(follow_symlinks=False)]
            below = (f"{folder}{name}/" for name in inner if name != ".git")
            pending += [path for path in below if path not in ignored]

    def _ignored_folders(self) -> set[str]:
        """The listing also has folders that merely hold nothing but ignored files."""
        installed = installed_packages(self.repo.root)
        excluded = ["--exclude-standard", *(f"--exclude={pattern}" for pattern in installed)]
        listed = self.repo.ask("ls-files", "-z", "--others", "--ignored", "--directory", *excluded)
        names = [name[:-1] for name in from_git(listed).split("\0") if name.endswith("/")]
        packages = [name for name in names if matches(installed, f"{name}/")]
        return {f"{name}/" for name in packages + ignored_among(self.repo, names)}


def ignored_among(repo: Repo, paths: list[str]) -> list[str]:
    """By the ignore rules alone, whether tracked or not."""
    if not paths:
        return []
    given = b"".join(to_git(f"./{path}") + b"\0" for path in paths)
    asked = ("check-ignore", "--no-index", "-z", "--stdin")
    found = repo.ask(*asked, stdin=given, allow=1, env=without_index(repo))
    return [name.removeprefix("./") for name in from_git(found).split("\0")[:-1]]


def without_index(repo: Repo) -> dict[str, str]:
    """Git would load the whole index for a question about one path."""
    return {"GIT_INDEX_FILE": str(repo.scratch / "no-index")}
