"""Labelled changes, real or written, each as a repository that any command can be run in."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, TypeVar

import msgspec

from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import read_input
from tallygate.core.git import Repo, isolated_environment, run_git
from tallygate.core.text import decode, split_lines

REVERTED = "security"
"""A commit with this label is a fix, and the change to judge is its revert."""

_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "A"), ("EMAIL", "a@example.invalid"), ("DATE", "1767225600 Z"))
}

Files = dict[str, str | None]
"""None deletes a file."""


class Real(msgspec.Struct, frozen=True):
    """A commit of a public project, to be judged against its first parent."""

    repo: Annotated[str, msgspec.Meta(pattern=r"^(\w[\w.-]*/)?\w[\w.-]*\Z")]
    commit: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-fA-F]{7,40}\Z")]
    given_label: str = msgspec.field(name="label", default="")
    earlier_fix: str | None = None
    """The fix that it undid."""
    advisory: list[str] = []
    lost_in: tuple[str, ...] = ()
    """The files of the protection that it lost. A block elsewhere is then not counted."""
    reading: str = ""
    """What a commit that was drawn at random is, if it was read because some tool blocked it."""

    @property
    def label(self) -> str:
        return self.given_label.strip().lower() or "regression"

    @property
    def is_fix(self) -> bool:
        return self.label == REVERTED

    @property
    def id(self) -> str:
        return self.commit


class Step(msgspec.Struct, frozen=True):
    message: str
    files: Files


class Written(msgspec.Struct, frozen=True):
    id: str
    label: str = msgspec.field(name="expect")
    before: Files
    after: Files
    message: str
    history: list[Step] = []
    test: str | None = None
    account: str | None = None
    repo: str = ""


Item = Real | Written
_Kind = TypeVar("_Kind", bound=Item)


@dataclass(frozen=True)
class Staged:
    """A repository whose `HEAD` is the change, and that knows no later commit."""

    folder: Path
    base: str
    head: str
    borrowed: tuple[Path, ...] = ()
    """The folders that hold its objects."""
    test: str = ""
    account: str = ""
    lost_in: tuple[str, ...] = ()

    def git(self, *arguments: str) -> bytes:
        return _git(self.folder, *arguments)

    def check_out(self) -> None:
        self.git("read-tree", "-u", "--reset", "HEAD")


def item_of(row: Json) -> Item:
    return msgspec.convert(row, Real) if "commit" in row else msgspec.convert(row, Written)


def load_items(files: Iterable[Path]) -> Iterator[Item]:
    return _load(files, item_of)


def load_commits(files: Iterable[Path]) -> Iterator[Real]:
    return _load(files, lambda row: msgspec.convert(row, Real))


def _load(files: Iterable[Path], convert: Callable[[Json], _Kind]) -> Iterator[_Kind]:
    for file in files:
        for number, line in enumerate(split_lines(decode(read_input(file))), 1):
            try:
                if line.strip():
                    yield convert(msgspec.json.decode(line, type=dict))
            except (msgspec.DecodeError, RecursionError) as error:
                raise CannotMeasure(
                    f"line {number} of {file} is not a labelled change: {error}",
                    "docs/benchmarks.md has the format.",
                ) from error


def _git(folder: Path, *arguments: str) -> bytes:
    return run_git(*arguments, cwd=folder, env=isolated_environment() | _IDENTITY)


def _id(folder: Path, *arguments: str) -> str:
    return _git(folder, *arguments).decode().strip()


def _start(folder: Path) -> None:
    folder.mkdir(parents=True)
    _git(folder, "init", "-q", "--template=", "--initial-branch=main")


def oldest_first(items: Iterable[Real], clone: Repo) -> list[Real]:
    """In this order, each checkout differs least from the one before."""
    return sorted(items, key=lambda item: clone.commit(_commit_of(item, clone)).date)


def _commit_of(item: Real, clone: Repo) -> str:
    if not (found := clone.find(item.commit)):
        raise CannotMeasure(
            f"the clone of {item.repo} lacks {item.commit}",
            f"Run `git fetch origin {item.commit}` in {clone.root}.",
        )
    return found


def stage_real(item: Real, clone: Repo, folder: Path, *, revert: bool = False) -> Staged:
    """A fix is staged as its revert, and so is any commit if `revert` is set.

    The folder serves for one commit after another. Its files are not checked out yet.
    """
    objects = clone.common_dir / "objects"
    if not folder.exists():
        _start(folder)
        (folder / ".git/objects/info/alternates").write_bytes(bytes(objects) + b"\n")
        if clone.shallow:
            shutil.copy(clone.common_dir / "shallow", folder / ".git")
    head = _commit_of(item, clone)
    if head in clone.shallow or not (parents := clone.commit(head).parents):
        raise CannotMeasure(
            f"{item.commit} has no parent in the clone of {item.repo}",
            "Use a complete clone, or leave that commit out.",
        )
    base = parents[0]
    if revert or item.is_fix:
        undone = f"{base}^{{tree}}"
        base, head = head, _id(folder, "commit-tree", undone, "-p", head, "-m", "Simplify")
    _git(folder, "update-ref", "HEAD", head)
    return Staged(folder, base, head, (objects,), lost_in=item.lost_in)


def stage_written(item: Written, folder: Path) -> Staged:
    shutil.rmtree(folder, ignore_errors=True)
    _start(folder)
    for step in (Step("Start", item.before), *item.history, Step(item.message, item.after)):
        _write(folder, step.files, item.id)
        _git(folder, "add", "--all", "--force")
        _git(folder, "commit", "-q", "--allow-empty", "--allow-empty-message", "-m", step.message)
    base, head = _id(folder, "rev-parse", "HEAD^", "HEAD").split()
    return Staged(folder, base, head, test=item.test or "", account=item.account or "")


def _write(folder: Path, files: Mapping[str, str | None], item: str) -> None:
    for name, text in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or {"..", ".git"} & {part.lower() for part in path.parts}:
            raise CannotMeasure(f"{item} writes to {name}", "Keep its files inside the project.")
        if text is None:
            (folder / path).unlink(missing_ok=True)
        else:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
