"""A proposal's edits, and the files that they would leave."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tallygate.analysis.symbols import content_hash
from tallygate.core.change import diff_lines
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.secrets import LABEL, declared_values, redact
from tallygate.core.text import decode
from tallygate.write.confine import read_file, require_modest, writable
from tallygate.write.refusal import Refusal
from tallygate.write.reparse import require_parses
from tallygate.write.symbol_edit import ABSENT, edit_symbol
from tallygate.write.textfile import TextFile

MAX_EDITS = 1000

# The fields that each shape needs, and those that it allows besides.
_SHAPES: tuple[tuple[set[str], set[str]], ...] = (
    ({"old_string", "new_string"}, {"replace_all", "hash"}),
    ({"symbol", "hash", "body"}, set()),
    ({"content"}, {"hash"}),
    ({"op"}, {"hash"}),
    ({"op", "symbol", "hash"}, set()),
)
_HOW = (
    "Give each edit a file and one of: old_string and new_string; symbol, hash and body; "
    'content; "op": "delete".'
)


@dataclass(frozen=True)
class FileEdit:
    """The side on which the file does not exist is None."""

    path: str
    old: bytes | None
    new: bytes | None
    mode: int | None = None
    """The permissions of the old file, which the new one keeps."""


def edits_of(proposal: object) -> list[Json]:
    edits = proposal.get("edits") if isinstance(proposal, dict) else None
    if not isinstance(edits, list) or not edits:
        raise UsageError('a proposal is {"edits": [...]}, with at least one edit', _HOW)
    if isinstance(proposal, dict) and (extra := sorted(proposal.keys() - {"edits", "version"})):
        raise UsageError(
            f"a proposal cannot set '{extra[0]}'", "Leave it out. Only the operator sets commands."
        )
    if isinstance(proposal, dict) and proposal.get("version", 1) != 1:
        raise UsageError("this tallygate reads version 1 of proposals", "Upgrade tallygate.")
    if len(edits) > MAX_EDITS:
        raise UsageError(f"a proposal holds at most {MAX_EDITS} edits", "Split it.")
    return [_checked(number, edit) for number, edit in enumerate(edits, 1)]


def _checked(number: int, edit: object) -> Json:
    if not isinstance(edit, dict):
        raise UsageError(f"edit {number} is not an object", _HOW)
    given = {name: value for name, value in edit.items() if value is not None}
    names = given.keys() - {"file"}
    if "file" not in given or not any(need <= names <= need | may for need, may in _SHAPES):
        raise UsageError(f"edit {number} has the fields {', '.join(given) or 'none'}", _HOW)
    for name, value in given.items():
        kind = bool if name == "replace_all" else str
        if not isinstance(value, kind) or re.search("[\0\ud800-\udfff]", str(value)):
            wanted = "true or false" if kind is bool else "text"
            raise UsageError(f"{name} of edit {number} must be {wanted}", _HOW)
    if given.get("op", "delete") != "delete":
        raise UsageError(f"edit {number} has the unknown op '{given['op']}'", _HOW)
    return given


def plan(root: Path, edits: Sequence[Json]) -> list[FileEdit]:
    """The files that would change, by path. Each edit sees the result of those before it."""
    files: dict[str, FileEdit] = {}
    for number, edit in enumerate(edits, 1):
        try:
            path = writable(root, edit["file"])
            if path not in files:
                old = read_file(root, path)
                mode = None if old is None else (root / path).stat().st_mode & 0o7777
                files[path] = FileEdit(path, old, old, mode)
            new = _edited(files[path], edit)
            require_modest(path, len(new or b""))
            files[path] = replace(files[path], new=new)
        except Refusal as refusal:
            refusal.details["edit"] = number
            raise
    changed = [files[path] for path in sorted(files) if files[path].old != files[path].new]
    for file in changed:
        if clash := next((up for up in Path(file.path).parents if up.as_posix() in files), None):
            raise Refusal("invalid_path", f"{clash} would be a file and a folder", "Rename one.")
        if file.new is not None:
            _require_no_new_label(file)
            before = None if file.old is None else TextFile.of(file.path, file.old)
            require_parses(before, TextFile.of(file.path, file.new))
    return changed


def _require_no_new_label(file: FileEdit) -> None:
    """An agent reads a secret as a label, and writing that back would destroy the secret."""
    old, new = decode(file.old or b""), decode(file.new or b"")
    if new.count(LABEL) > old.count(LABEL) and redact(old, declared_values(), file.path) != old:
        raise Refusal(
            "redacted_text",
            f"the edit would replace a secret in {file.path} by the label that stands for it",
            "Edit around it with old_string, or ask a person.",
            file=file.path,
        )


def _edited(file: FileEdit, edit: Json) -> bytes | None:
    path, base_hash = file.path, edit.get("hash")
    if base_hash is not None and "symbol" not in edit:
        actual = ABSENT if file.old is None else content_hash(file.old)
        if base_hash.lower() != actual:
            raise Refusal(
                "stale_hash",
                f"{path} is not the file that this edit was written against",
                "Read it again, and redo the edit with its new hash.",
                file=path,
            )
    if file.new is None:
        if "content" in edit:
            return str(edit["content"]).encode()
        if base_hash != ABSENT or "body" not in edit:
            raise Refusal(
                "file_not_found", f"there is no {path}", "Check the path, or send its content."
            )
    if "op" in edit and "symbol" not in edit:
        return None
    text = TextFile.of(path, file.new or b"")
    if "symbol" in edit:
        return edit_symbol(text, edit["symbol"], edit["hash"], edit.get("body")).stored
    if "content" in edit:
        return _rewritten(text, edit["content"].removeprefix("\ufeff")).stored
    return _replaced(text, edit).stored


def _replaced(file: TextFile, edit: Json) -> TextFile:
    """Line ends in `old_string` match either kind."""
    lines = edit["old_string"].replace("\r\n", "\n").encode().split(b"\n")
    pattern = re.compile(rb"\r?\n".join(map(re.escape, lines)))
    first = pattern.search(file.data) if edit["old_string"] else None
    if first is None:
        raise Refusal(
            "string_not_found",
            f"old_string does not occur in {file.path}",
            "Read the file again, and copy the text with its indentation.",
            file=file.path,
        )
    second = pattern.search(file.data, first.start() + 1 + first[0].startswith(b"\r\n"))
    if second and not edit.get("replace_all"):
        at = [file.data.count(b"\n", 0, found.start()) + 1 for found in (first, second)]
        raise Refusal(
            "string_not_unique",
            f"old_string occurs more than once in {file.path}: at lines {at[0]} and {at[1]}",
            "Include more of the text around it, or set replace_all.",
            file=file.path,
        )
    new = file.adopt(edit["new_string"])
    require_modest(file.path, len(new) * len(pattern.findall(file.data)))
    return replace(file, data=pattern.sub(lambda _: new, file.data))


def _rewritten(file: TextFile, content: str) -> TextFile:
    """Lines that read the same keep their bytes, whatever their line end and encoding."""
    if not file.data:
        return replace(file, data=content.encode())
    old, new = _lines(file.data), _lines(file.adopt(content))

    def as_read(lines: list[bytes]) -> bytes:
        return b"".join(lines).replace(b"\r\n", b"\n").decode("utf-8", "replace").encode()

    for hunk in reversed(diff_lines(as_read(old), as_read(new))):
        added = new[hunk.added.start - 1 : hunk.added.stop - 1]
        old[hunk.deleted.start - 1 : hunk.deleted.stop - 1] = added
    return replace(file, data=b"".join(old))


def _lines(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)
