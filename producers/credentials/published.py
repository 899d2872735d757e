"""All the text that a change publishes: its files, their earlier versions, and its commits."""

from collections.abc import Iterator
from typing import NamedTuple

from tallygate.core.change import Change
from tallygate.core.git import SUBMODULE_MODE
from tallygate.core.text import from_git


class Version(NamedTuple):
    """A file as a commit writes it. With no `commit`, as the head has it."""

    path: str
    blob: str
    earlier: tuple[str, ...]
    """The blobs that it replaces. A merge has one for each parent."""
    commit: str | None = None


def commits_of(change: Change) -> list[str]:
    """Oldest first, merges and a first commit included."""
    return change.repo.git("rev-list", "--reverse", *change.span).decode().split()


def versions_of(change: Change, commits: list[str]) -> Iterator[Version]:
    """The head's files, then each other version. It is published whatever the head holds."""
    read = set()
    for file in change.files:
        if file.new_id and file.new_id != file.old_id:
            read.add(file.new_id)
            yield Version(file.path, file.new_id, (file.old_id,) if file.old_id else ())
    for version in _written_by(change, [each for each in commits if each != change.head]):
        if version.blob not in read and version.blob not in version.earlier:
            read.add(version.blob)
            yield version


def _written_by(change: Change, commits: list[str]) -> Iterator[Version]:
    """For a merge, git lists only the files that differ from every parent."""
    if not commits:
        return
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    options = ("--stdin", "-r", "-z", "-M", "-c", "--raw", "--root", "--no-abbrev")
    fields = iter(from_git(change.repo.git("diff-tree", *options, stdin=asked)).split("\0")[:-1])
    commit = ""
    for field in fields:
        if not field.startswith(":"):
            commit = field.strip()
            continue
        # Each row has a mode for every side, then an id for every side, then a status.
        *sides, status = field.lstrip(":").split()
        modes, blobs = sides[: len(sides) // 2], sides[len(sides) // 2 :]
        path = next(fields)
        if len(modes) == 2 and status.startswith("R"):
            path = next(fields)
        files = [
            blob if mode not in ("000000", SUBMODULE_MODE) else ""
            for mode, blob in zip(modes, blobs, strict=True)
        ]
        if files[-1]:
            yield Version(path, files[-1], tuple(filter(None, files[:-1])), commit)
