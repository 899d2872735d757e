"""Staged work, uncommitted work and proposed edits as commits in the scratch object store."""

import os
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tallygate.core.change import Change
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import digest_path
from tallygate.core.git import EMPTY_TREE, Entry, Repo
from tallygate.core.text import from_git, to_git

_LFS_POINTER = "version https://git-lfs.github.com/spec/v1\n"


def uncommitted_change(repo: Repo, *, worktree: bool, base: str | None = None) -> Change:
    """The index, or the working tree with its untracked files, against HEAD or `base`."""
    index = _PrivateIndex(repo)
    if worktree:
        index.add_working_tree()
    parent = repo.find("HEAD")
    head = repo.scratch_commit(index.write_tree(), parent)
    if base and parent:
        return replace(Change.since_fork(repo, base), head=head)
    return Change(repo, parent or EMPTY_TREE, head, parent or EMPTY_TREE)


def working_tree(repo: Repo, left_out: Sequence[str] = ()) -> str:
    """The tree of all work on disk that neither git nor these patterns ignore."""
    index = _PrivateIndex(repo)
    try:
        index.add_working_tree(left_out)
        return index.write_tree()
    finally:
        Path(index.env["GIT_INDEX_FILE"]).unlink(missing_ok=True)


def entry_at(repo: Repo, tree: str, path: str) -> Entry | None:
    """One file of a tree, without listing the others."""
    from tallygate.core.libgit2 import pygit2

    try:
        found = repo.objects[tree].peel(pygit2.Tree)[path]
    except KeyError:
        return None
    return None if found.type_str == "tree" else Entry(f"{found.filemode:06o}", str(found.id))


def with_entries(repo: Repo, tree: str, entries: Mapping[str, Entry | None]) -> str:
    """A tree with some files replaced, or deleted by None. Only their folders are rewritten."""
    from tallygate.core.libgit2 import pygit2

    builder = repo.objects.TreeBuilder(tree)
    here: dict[str, Entry | None] = {}
    below: dict[str, dict[str, Entry | None]] = defaultdict(dict)
    for path, entry in entries.items():
        name, _, rest = path.partition("/")
        (below[name] if rest else here)[rest or name] = entry
    for name, inner in below.items():
        old = builder.get(name)
        start = str(old.id) if old is not None and old.type_str == "tree" else EMPTY_TREE
        folder = with_entries(repo, start, inner)
        here[name] = None if folder == EMPTY_TREE else Entry("040000", folder)
    for name, entry in here.items():
        if entry:
            builder.insert(name, entry.id, pygit2.enums.FileMode(int(entry.mode, 8)))
        elif builder.get(name) is not None:
            builder.remove(name)
    return str(builder.write())


def store_blob(repo: Repo, path: str, content: bytes) -> str:
    """As `git add` would store it, with the user's line-end rules. The path has no filter."""
    written = repo.ask(
        *("hash-object", "-w", "--stdin", f"--path={path}"),
        stdin=content,
        settings={"core.safecrlf": "false"},
        env={"GIT_OBJECT_DIRECTORY": str(repo.scratch / "objects")},
    )
    return written.decode().strip()


class _PrivateIndex:
    """A copy of the index, worked on with the user's line-end rules and no filter programs."""

    def __init__(self, repo: Repo) -> None:
        if not repo.has_worktree:
            raise CannotMeasure(
                f"{repo.root} has no working tree", "Name a range with --base and --head."
            )
        self.repo = repo
        copy = repo.scratch / f"index-{os.urandom(6).hex()}"
        # `git commit -a` hands its hooks an index of its own.
        given = (repo.root / os.environ.get("GIT_INDEX_FILE", "")).resolve()
        original = given if given.parent == repo.git_dir.resolve() else repo.git_dir / "index"
        if original.is_file():
            # Git compares file times with the index's own, so that is copied too.
            shutil.copy2(original, copy)
        self.env = {
            "GIT_INDEX_FILE": str(copy),
            "GIT_OBJECT_DIRECTORY": str(repo.scratch / "objects"),
        }
        self.settings = {
            "core.splitIndex": "false",
            "core.safecrlf": "false",
            # Each of these could make git take an edited file for an unchanged one.
            "core.ignoreStat": "false",
            "core.trustCtime": "true",
            "core.checkStat": "default",
        }
        keys = repo.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\.", allow=1)
        for key in _names(keys):
            self.settings[key] = "false" if key.endswith(".required") else ""

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return self.repo.ask(*arguments, stdin=stdin, settings=self.settings, env=self.env)

    def write_tree(self) -> str:
        if self._git("ls-files", "--unmerged"):
            raise CannotMeasure("the index has merge conflicts", "Resolve and stage them first.")
        return self._git("write-tree").decode().strip()

    def _clear_marks(self) -> None:
        """Makes git look at the files that are marked assume-unchanged or skip-worktree."""
        marked = [row for row in _names(self._git("ls-files", "-vz")) if row[0] in "hsS"]
        if not marked:
            return
        # What a sparse checkout leaves out is not deleted.
        sparse = self._git("config", "--type=bool", "--default=false", "core.sparseCheckout")
        paths = [
            row[2:]
            for row in marked
            if row[0] == "h"
            or sparse.strip() != b"true"
            or os.path.lexists(self.repo.root / row[2:])
        ]
        for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
            self._git("update-index", flag, "-z", "--stdin", stdin=_list(paths))

    def add_working_tree(self, left_out: Sequence[str] = ()) -> None:
        self._clear_marks()
        excluded = ["--exclude-standard", *(f"--exclude={pattern}" for pattern in left_out)]
        listed = self._git("ls-files", "-z", "--modified", "--others", *excluded)
        # A trailing slash marks a nested repository.
        paths = sorted({path for path in _names(listed) if not path.endswith("/")})
        if not paths:
            return
        attributes = _names(self._git("check-attr", "-z", "--stdin", "filter", stdin=_list(paths)))
        large = {
            path
            for path, name in zip(attributes[::3], attributes[2::3], strict=True)
            if name == "lfs" and _needs_pointer(self.repo.root / path)
        }
        ordinary = _list([path for path in paths if path not in large])
        self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=ordinary)
        for path in sorted(large):
            self._add_pointer(path)

    def _add_pointer(self, path: str) -> None:
        file = self.repo.root / path
        status = file.stat()
        pointer = f"{_LFS_POINTER}oid sha256:{digest_path(file)}\nsize {status.st_size}\n"
        blob = self.repo.git("hash-object", "-w", "--stdin", stdin=pointer.encode()).decode()
        mode = "100755" if status.st_mode & 0o100 else "100644"
        self._git("update-index", "--add", "--cacheinfo", f"{mode},{blob.strip()},{path}")


def _needs_pointer(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(_LFS_POINTER)) not in (b"", _LFS_POINTER.encode())


def _names(listing: bytes) -> list[str]:
    return from_git(listing).split("\0")[:-1]


def _list(names: list[str]) -> bytes:
    return b"".join(to_git(name) + b"\0" for name in names)


def commit_files(repo: Repo, parent: str | None, files: Mapping[str, bytes | None]) -> str:
    """A scratch commit with these files written, or deleted where there is None."""
    from tallygate.core.libgit2 import pygit2

    index = pygit2.Index()
    if parent:
        index.read_tree(repo.objects[parent].peel(pygit2.Tree))
    for path, data in files.items():
        if data is not None:
            index.add(
                pygit2.IndexEntry(path, repo.objects.create_blob(data), pygit2.enums.FileMode.BLOB)
            )
        elif path in index:
            index.remove(path)
    return repo.scratch_commit(str(index.write_tree(repo.objects)), parent)
