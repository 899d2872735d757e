"""Files on disk: reading with clear errors, writing atomically, and folders as file sets."""

import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

from tallygate.core.documents import digest_of
from tallygate.core.errors import CannotMeasure

MEGABYTE = 1024 * 1024

_NOT_THE_PROJECT = {".git", ".hg", ".tox", ".nox", ".snakemake", "node_modules", "__pycache__"}


class FileSet(Protocol):
    """A git tree or a folder. Paths are relative, with forward slashes."""

    @property
    def paths(self) -> Collection[str]: ...

    def read(self, path: str) -> bytes: ...


class Folder:
    """The project's own files below a folder: no installed packages, no virtual environments."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise CannotMeasure(f"{root} is not a folder", "Check the path.")
        self.root = root

    @cached_property
    def paths(self) -> Collection[str]:
        found: list[str] = []
        for folder, folders, names in os.walk(self.root, onerror=_refuse_unreadable):
            folders[:] = [
                name
                for name in folders
                if name not in _NOT_THE_PROJECT and not Path(folder, name, "pyvenv.cfg").exists()
            ]
            prefix = Path(folder).relative_to(self.root)
            found.extend((prefix / name).as_posix() for name in names)
        return dict.fromkeys(sorted(found))

    def read(self, path: str) -> bytes:
        return read_input(self.root / path)


def _refuse_unreadable(error: OSError) -> None:
    raise CannotMeasure(
        f"cannot read {error.filename}: {error.strerror}", "Check the path and its permissions."
    ) from error


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _refuse_unreadable(error)


def read_input(path: Path, limit: int = 2048 * MEGABYTE) -> bytes:
    with _reading(), path.open("rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        require_within(str(path), size, limit)
        # A pipe or device tells no size, and may never end.
        data = stream.read() if size else stream.read(limit + 1)
    require_within(str(path), len(data), limit)
    return data


def read_pieces(path: Path, limit: int = 2048 * MEGABYTE) -> Iterator[bytes]:
    """An input that is too large to hold, a megabyte at a time."""
    with _reading(), path.open("rb") as stream:
        require_within(str(path), os.fstat(stream.fileno()).st_size, limit)
        size = 0
        while piece := stream.read(MEGABYTE):
            size += len(piece)
            require_within(str(path), size, limit)
            yield piece


def require_within(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise CannotMeasure(
            f"{name} is larger than the limit of {limit // MEGABYTE} MiB",
            "Check that it is the right file, or split it.",
        )


def digest_path(path: Path) -> str:
    """The SHA-256 of a file, or of the names and digests of the files in a folder."""
    if path.is_dir():
        return digest_of({name: digest_path(path / name) for name in Folder(path).paths})
    with _reading(), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_atomically(path: Path, data: bytes) -> None:
    """A reader sees the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pending = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        pending.write_bytes(data)
        pending.replace(path)
    finally:
        pending.unlink(missing_ok=True)
