"""Lands a batch whole or not at all, even if the process dies.

The journal, with every old file in it, is made durable first. Then the files are swapped. Writing
the receipt is the point of no return: recovery undoes a batch that has a journal and no receipt.
"""

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tallygate.core.documents import Json, canonical, sha256
from tallygate.core.errors import CannotMeasure
from tallygate.write.proposal import FileEdit
from tallygate.write.refusal import Refusal
from tallygate.write.swap import aside, exchange

JOURNAL_VERSION = 1


@dataclass(frozen=True)
class Journal:
    root: Path
    state: Path

    @property
    def file(self) -> Path:
        return self.state / "journal.json"

    def land(self, files: Sequence[FileEdit], receipt: Path, content: bytes) -> None:
        for file in files:
            self._require_untouched(file)
        folders = {up for file in files for up in Path(file.path).parents}
        intent: Json = {
            "version": JOURNAL_VERSION,
            "token": os.urandom(6).hex(),
            "receipt": receipt.relative_to(self.state).as_posix(),
            "folders": sorted(str(up) for up in folders if not (self.root / up).exists()),
            "files": [
                {
                    "path": file.path,
                    "mode": file.mode,
                    "old": None if file.old is None else b64encode(file.old).decode(),
                    "newSha256": None if file.new is None else sha256(file.new),
                }
                for file in files
            ],
        }
        write_durably(self.file, canonical(intent))
        try:
            for folder in intent["folders"]:
                (self.root / folder).mkdir(exist_ok=True)
            for number, file in enumerate(files):
                if not self._swap(file, f"{intent['token']}-{number}"):
                    raise _conflict(file.path)
            changed = [*intent["folders"], *(file.path for file in files)]
            _flush((self.root / path).parent for path in changed)
            write_durably(receipt, content)
        except BaseException:
            self.recover()
            raise
        self._close(intent)

    def recover(self) -> list[str]:
        """Ends an interrupted batch, and says what it did. Safe to interrupt and repeat."""
        if not self.file.exists():
            return []
        intent, saved = self._read(), []
        for number, entry in enumerate(intent["files"]):
            saved += self._rescue(entry, f"{intent['token']}-{number}")
        if (self.state / intent["receipt"]).exists():
            self._close(intent)
            return ["an interrupted write had landed in full", *saved]
        told = ["an interrupted write was undone", *saved]
        for number, entry in enumerate(intent["files"]):
            path, now = entry["path"], _content(self.root / entry["path"])
            old = None if entry["old"] is None else b64decode(entry["old"])
            if now == old:
                continue
            ours = entry["newSha256"] == (None if now is None else sha256(now))
            undo = FileEdit(path, now, old, entry["mode"])
            if not ours or not self._swap(undo, f"{intent['token']}-{number}"):
                kept = self.state / "kept" / intent["token"] / path
                write_durably(kept, old or b"")
                told.append(f"{path} was edited since and is left alone; it was {kept} before")
        for folder in reversed(intent["folders"]):
            with suppress(OSError):
                (self.root / folder).rmdir()
        _flush((self.root / entry["path"]).parent for entry in intent["files"])
        self.file.unlink()
        _flush([self.state])
        return told

    def _read(self) -> Json:
        try:
            intent: Json = json.loads(self.file.read_bytes())
            if intent["version"] == JOURNAL_VERSION:
                return intent
        except (ValueError, LookupError, TypeError):
            pass
        raise CannotMeasure(
            f"{self.file} is damaged or from a later tallygate",
            "Check `git status` for a half-written batch, then delete the journal.",
        )

    def _close(self, intent: Json) -> None:
        """As git does, a deletion takes the folders that it empties."""
        for entry in intent["files"]:
            if entry["newSha256"] is None:
                with suppress(OSError):
                    for folder in Path(entry["path"]).parents[:-1]:
                        (self.root / folder).rmdir()
        self.file.unlink()

    def _swap(self, file: FileEdit, token: str) -> bool:
        """False, with nothing done, if the file is no longer `file.old`."""
        target, pending = self.root / file.path, self._pending(file.path, token)
        if target.parent.resolve() != target.parent:
            return False
        if file.new is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            _write(pending, file.new)
            _inherit(pending, target, file.mode)
        # The comparison that counts is of what the exchange took out, since a save can fall
        # between any earlier one and the exchange.
        swapped = False
        with suppress(FileExistsError, FileNotFoundError):
            if _content(target) == file.old:
                exchange(pending, target)
                swapped = _content(pending) == file.old
                if not swapped:
                    exchange(pending, target)
        if _content(pending) not in (None, file.old, file.new):
            # A second save came while the first was being put back, and is the later one.
            self._keep(target, file.path, token)
            pending.replace(target)
        pending.unlink(missing_ok=True)
        return swapped

    def _rescue(self, entry: Json, token: str) -> list[str]:
        """Clears away a swap's spare file. A crash may have left a user's save in it."""
        target, pending = self.root / entry["path"], self._pending(entry["path"], token)
        if os.path.lexists(aside(pending)):
            aside(pending).replace(pending if os.path.lexists(target) else target)
        spare, now = _content(pending), _content(target)
        old = None if entry["old"] is None else b64decode(entry["old"])
        # While the target is as it was, the spare file is at most a part of the new content.
        if spare in (None, old) or now == old or sha256(spare or b"") == entry["newSha256"]:
            pending.unlink(missing_ok=True)
            return []
        if entry["newSha256"] == (None if now is None else sha256(now)):
            pending.replace(target)
            return []
        kept = self._keep(pending, entry["path"], token)
        pending.unlink()
        return [f"another version of {entry['path']} is kept as {kept}"]

    def _keep(self, file: Path, path: str, token: str) -> Path:
        kept = self.state / "kept" / token / path
        write_durably(kept, _content(file) or b"")
        return kept

    def _require_untouched(self, file: FileEdit) -> None:
        if _content(self.root / file.path) != file.old:
            raise _conflict(file.path)

    def _pending(self, path: str, token: str) -> Path:
        return (self.root / path).with_name(f".tallygate-{token}.tmp")


def _content(file: Path) -> bytes | None:
    """A link or folder in a file's place reads as something that no edit wrote."""
    if file.is_symlink() or file.is_dir():
        return b"\0not a file"
    return file.read_bytes() if file.exists() else None


def _inherit(new: Path, old: Path, mode: int | None) -> None:
    with suppress(FileNotFoundError, PermissionError):
        status = old.stat()
        os.chown(new, status.st_uid, status.st_gid)
    if mode is not None:
        new.chmod(mode)


def write_durably(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pending = path.with_name(f".{path.name}.tmp")
    _write(pending, data)
    pending.replace(path)
    _flush([path.parent])


def _write(path: Path, data: bytes) -> None:
    with path.open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def _flush(folders: Iterable[Path]) -> None:
    for folder in sorted(set(folders)):
        with suppress(FileNotFoundError, NotADirectoryError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _conflict(path: str) -> Refusal:
    return Refusal(
        "conflict",
        f"{path} was changed by someone else while the edit was being checked",
        "Read it again, and redo the edit.",
        file=path,
    )
