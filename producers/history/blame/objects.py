"""Commits, trees and diffs read in their raw form, and remembered by object id."""

import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import NamedTuple

from tallygate.analysis.roles import Role, Roles
from tallygate.core.change import ChangedFile, Hunk, diff_lines
from tallygate.core.errors import MissingObjects
from tallygate.core.git import Repo
from tallygate.core.text import from_git, to_git

FOLDER = b"40000"
_SUBMODULE = b"160000"
_ENTRY = re.compile(rb"(?s)0*(\d+) ([^\0]+)\0(.{20})")
_WHOLE_ENTRY = re.compile(rb"(?s)[^\0]+\0.{20}")
_COMMIT = re.compile(rb"(?s)tree (\w{40})\n((?:parent \w{40}\n)*)(?:author [^\n]*> (\d+)[^\n]*\n)?")
_COMMITTED = re.compile(rb"committer [^\n]*> (\d+)")
_TAIL_BLOCK = 1024


class Header(NamedTuple):
    tree: str
    parents: list[str]
    time: int


class Version(NamedTuple):
    """A file as one commit has it."""

    commit: str
    path: str
    blob: str


class Objects:
    def __init__(self, repo: Repo, roles: Roles) -> None:
        self.repo, self.roles = repo, roles
        self._read = repo.objects.odb.read
        # A walk meets each object as a parent's and soon again as a child's.
        self.header = lru_cache(4096)(self._header)
        self.entries = lru_cache(512)(self._entries)
        self.blob = lru_cache(64)(self.read)
        self.route = lru_cache(256)(self._route)
        self.hunks = cache(self._hunks)
        self.changes = lru_cache(1024)(self._changes)
        self._parents: dict[str, list[str]] = {}
        self._listed: list[str] = []

    def ancestry(self, tips: Sequence[str]) -> dict[str, list[str]]:
        """The parents of at least every commit that the tips reach."""
        if new := [tip for tip in tips if tip not in self._parents]:
            request = "\n".join([*new, *(f"^{tip}" for tip in self._listed)]).encode()
            listing = self.repo.git("rev-list", "--parents", "--stdin", stdin=request)
            rows = (row.split() for row in listing.decode().splitlines())
            self._parents |= {row[0]: row[1:] for row in rows}
            self._listed += new
        return self._parents

    def read(self, object_id: str) -> bytes:
        try:
            return self._read(object_id)[1]
        except KeyError as error:
            raise MissingObjects from error

    def role(self, file: ChangedFile) -> Role:
        blob = file.new_id or file.old_id
        return self.roles.of(file.path, lambda: self.blob(blob) if blob else b"")

    def _header(self, commit: str) -> Header:
        raw = self.read(commit)
        if not (found := _COMMIT.match(raw)):
            raise MissingObjects
        parents = [] if commit in self.repo.shallow else found[2].decode().split()[1::2]
        committed = _COMMITTED.match(raw, found.end())
        return Header(found[1].decode(), parents, int(committed[1]) if committed else 0)

    def _entries(self, tree: str) -> dict[bytes, tuple[bytes, bytes]]:
        return {name: (mode, raw_id) for mode, name, raw_id in _ENTRY.findall(self.read(tree))}

    def _route(self, commit: str, path: str) -> list[bytes] | None:
        """The raw tree entries that lead to a file, or None if the commit lacks it."""
        route = []
        mode, current = FOLDER, self.header(commit).tree
        for name in to_git(path).split(b"/"):
            if mode != FOLDER or not (entry := self.entries(current).get(name)):
                return None
            mode, current = entry[0], entry[1].hex()
            route.append(b"%b %b\0%b" % (mode, name, entry[1]))
        return None if mode in (FOLDER, _SUBMODULE) else route

    def version(self, commit: str, path: str) -> Version | None:
        route = self.route(commit, path)
        return Version(commit, path, route[-1][-20:].hex()) if route else None

    def _hunks(self, old: str | None, new: str | None) -> list[Hunk]:
        before, after = (self.blob(blob) if blob else b"" for blob in (old, new))
        return diff_lines(*_without_common_tail(before, after))

    def _changes(self, parent: str | None, commit: str) -> list[ChangedFile]:
        """By path. A renamed file is one deleted and one added."""
        return sorted(self.each_change(parent, commit), key=lambda file: file.path)

    def each_change(self, parent: str | None, commit: str) -> Iterator[ChangedFile]:
        """In no order, and read only as far as asked for."""
        old = self.header(parent).tree if parent else None
        return self._compare(old, self.header(commit).tree, "")

    def _compare(self, old: str | None, new: str | None, folder: str) -> Iterator[ChangedFile]:
        before, after = (set(_WHOLE_ENTRY.findall(self.read(t)) if t else ()) for t in (old, new))
        sides: dict[tuple[bytes, bool], list[str | None]] = {}
        for side, entries in enumerate((before - after, after - before)):
            for mode, name, raw_id in _ENTRY.findall(b"".join(entries)):
                if mode != _SUBMODULE:
                    sides.setdefault((name, mode == FOLDER), [None, None])[side] = raw_id.hex()
        for (name, is_folder), (was, now) in sides.items():
            path = folder + from_git(name)
            if is_folder:
                yield from self._compare(was, now, path + "/")
            elif was != now:
                yield ChangedFile(path if was else None, path if now else None, was, now)


@contextmanager
def without_hash_checks() -> Iterator[None]:
    """Without hashing each object that is read, which `git blame` does not do either, and
    without the collector going over millions of short-lived values."""
    from tallygate.core.libgit2 import pygit2

    verifying = pygit2.enums.Option.ENABLE_STRICT_HASH_VERIFICATION
    collects = gc.isenabled()
    gc.disable()
    pygit2.option(verifying, False)
    try:
        yield
    finally:
        pygit2.option(verifying, True)
        if collects:
            gc.enable()


def _without_common_tail(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Git cuts this off before it diffs for blame, which can change where a hunk is placed."""
    cut, limit = 0, min(len(old), len(new)) - _TAIL_BLOCK
    while cut <= limit and old.endswith(
        new[len(new) - cut - _TAIL_BLOCK : len(new) - cut], 0, len(old) - cut
    ):
        cut += _TAIL_BLOCK
    end = old.find(b"\n", len(old) - cut) + 1
    return (old[:end], new[: end + len(new) - len(old)]) if end else (old, new)
