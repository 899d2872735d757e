"""The files on disk: all that git does not ignore, or in a plain folder simply all."""

import os
import posixpath
import stat
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from tallygate.core.errors import CannotMeasure
from tallygate.core.git import SUBMODULE_MODE, Repo
from tallygate.core.text import from_git, to_git
from tallygate.search.sources.content import (
    MAX_FILE_BYTES,
    SAMPLE_BYTES,
    Entry,
    Loaded,
    examine,
    require_few_enough,
)

_SECOND = 10**9


def open_repo(folder: Path) -> Repo | None:
    """The repository that a folder belongs to. One that ignores the folder does not count."""
    if not folder.is_dir():
        raise CannotMeasure(f"{folder} is not a folder", "Check --repo.")
    folder = folder.resolve()
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    if not is_bare and not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return None
    repo = Repo(folder)
    inside = repo.has_worktree and folder != repo.root and folder.is_relative_to(repo.root)
    if inside and is_ignored(repo, folder.relative_to(repo.root).as_posix()):
        repo.close()
        return None
    return repo


class DiskFiles:
    def __init__(self, root: Path, repo: Repo | None) -> None:
        if repo and not repo.has_worktree:
            raise CannotMeasure(f"{root} has no working tree", "Name a commit with --rev.")
        self.root, self.repo = root, repo
        self.on_folder: Callable[[str], None] = lambda _: None
        """Called for each folder before anything in it is looked at."""
        self.linked: set[str] = set()
        """Files with a second name, through which they can change unannounced."""
        self._prefix = os.fsencode(root) + b"/"
        self._tracked_folders: set[str] = set()
        self._folders: set[str] = set()
        self._closed: dict[str, str] = {}

    def describe(self) -> dict[str, str]:
        return {"source": "worktree" if self.repo else "folder"}

    def place(self, path: str) -> bytes:
        return self._prefix + to_git(path)

    def listing(self, *, same_folders: bool = False) -> dict[str, str]:
        if self.repo is None:
            return dict.fromkeys(self._walk(), "") | self._closed
        tracked = self._tracked(self.repo)
        folders = _folders_above(tracked)
        if not same_folders or folders != self._tracked_folders:
            self._tracked_folders = folders
            self._walk()
        others = _names(self.repo.ask("ls-files", "-z", "--others", "--exclude-standard"))
        # Git names a nested repository with a final slash.
        listed = {path: "submodule" if path.endswith("/") else "" for path in others} | tracked
        require_few_enough(len(listed))
        # A tracked file whose folder is gone, or has become a link, is gone too. But git may
        # spell a folder in another case or normal form than the file system does.
        unvisited = {path.rpartition("/")[0] for path in listed} - self._folders
        gone = {each for each in unvisited if not self._is_real_folder(each)}
        return self._closed | {
            path: reason
            for path, reason in listed.items()
            if reason or path.rpartition("/")[0] not in gone
        }

    def _is_real_folder(self, folder: str) -> bool:
        place = Path(os.fsdecode(self.place(folder)))
        return os.path.realpath(place) == str(place) and os.path.isdir(place)  # noqa: PTH112

    def _tracked(self, repo: Repo) -> dict[str, str]:
        tracked = {}
        for row in _names(repo.ask("ls-files", "-z", "-t", "--stage")):
            header, path = row.split("\t", 1)
            if header[2:].startswith(SUBMODULE_MODE):
                tracked[f"{path}/"] = "submodule"
            else:
                absent = header[0] == "S" and not os.path.lexists(self.place(path))
                tracked[path] = "not-checked-out" if absent else ""
        return tracked

    def _walk(self) -> list[str]:
        """Git says nothing of empty folders, and passes over those that it cannot read."""
        self._folders, self._closed = set(), {}
        files: list[str] = []
        level = [""]
        while level:
            below: list[str] = []
            for folder in level:
                self._enter(folder, files, below)
                require_few_enough(0 if self.repo else len(files))
            untracked = [each for each in below if each not in self._tracked_folders]
            ignored = _ignored(self.repo, untracked) if self.repo and untracked else set()
            level = [each for each in below if each not in ignored]
        return files

    def _enter(self, folder: str, files: list[str], below: list[str]) -> None:
        self.on_folder(folder)
        try:
            with os.scandir(self.place(folder)) as found:
                entries = [(from_git(e.name), e.is_dir(follow_symlinks=False)) for e in found]
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError:
            self._closed[f"{folder or '.'}/"] = "unreadable"
            return
        self._folders.add(folder)
        for name, is_folder in entries:
            if name != ".git":
                (below if is_folder else files).append(f"{folder}/{name}" if folder else name)

    def stamp(self, path: str) -> str:
        try:
            return self._stamp(path, os.lstat(self.place(path)))
        except OSError:
            return ""

    def _stamp(self, path: str, status: os.stat_result) -> str:
        (self.linked.add if status.st_nlink > 1 else self.linked.discard)(path)
        return stamp_of(status)

    def load(self, path: str) -> Loaded | None:
        try:
            mode = os.lstat(self.place(path)).st_mode
            if stat.S_ISDIR(mode):
                return None
            if not stat.S_ISREG(mode):
                return Loaded(Entry("symlink" if stat.S_ISLNK(mode) else "special"))
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(self.place(path), flags), "rb") as stream:
                status = os.fstat(stream.fileno())
                stamp = self._stamp(path, status)
                data = stream.read(SAMPLE_BYTES if status.st_size > MAX_FILE_BYTES else -1)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return Loaded(Entry("unreadable"))
        return examine(path, data, status.st_size, stamp)

    def settings(self) -> list[Path]:
        """The files, outside the tree, on which the listing depends."""
        if self.repo is None:
            return []
        home = Path.home()
        user = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git"
        named = self.repo.ask("config", "-z", "--path", "core.excludesFile", allow=1)
        return [
            *(self.repo.common_dir / name for name in ("config", "info/exclude")),
            *(self.root / name for name in _names(named)),
            *(user / "ignore", user / "config", home / ".gitconfig"),
        ]


def stamp_of(status: os.stat_result) -> str:
    """Empty while the file is so new that another write could leave its times as they are."""
    tick = _SECOND // 20 if status.st_ctime_ns % _SECOND else 2 * _SECOND
    if time.time_ns() - status.st_ctime_ns < tick:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for folder in {path.rstrip("/").rpartition("/")[0] for path in paths}:
        while folder and folder not in folders:
            folders.add(folder)
            folder = posixpath.dirname(folder)
    return folders


def is_ignored(repo: Repo, folder: str) -> bool:
    return bool(_ignored(repo, [folder]))


def _ignored(repo: Repo, folders: list[str]) -> set[str]:
    # "./" keeps a leading colon from being read as pathspec magic.
    asked = b"".join(to_git(f"./{folder}\0") for folder in folders)
    answer = repo.ask("check-ignore", "-z", "--stdin", "--no-index", stdin=asked, allow=1)
    return {name.removeprefix("./") for name in _names(answer)}


def _names(listing: bytes) -> list[str]:
    return from_git(listing).split("\0")[:-1]
