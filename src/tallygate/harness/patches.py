"""A unified diff as a change, so that gates see whole files and not only the hunks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tallygate.core.change import Change
from tallygate.core.errors import CannotMeasure
from tallygate.core.git import EMPTY_TREE, Repo
from tallygate.core.snapshot import commit_files
from tallygate.core.text import decode, from_git, split_lines, to_git

LARGEST_PATCH = 256 * 2**20
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ESCAPE = re.compile(rb'\\(?:[0-3][0-7]{2}|[abfnrtv"\\])')
_HUNK = re.compile(r"@@ -(\d{1,18})(?:,(\d{1,18}))? \+(\d{1,18})(?:,(\d{1,18}))? @@|@@")


@dataclass
class PatchHunk:
    starts: tuple[int, int]
    sides: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))
    """The lines before, and after."""


@dataclass
class FilePatch:
    old_path: str | None
    new_path: str | None
    blob: str = ""
    hunks: list[PatchHunk] = field(default_factory=list)
    binary: bool = False


def patched_change(repo: Repo, patch: bytes) -> tuple[Change, list[str]]:
    """The change, and the files of which only the patch's own lines could be found."""
    if len(patch) > LARGEST_PATCH:
        raise CannotMeasure(f"the patch is over {LARGEST_PATCH >> 20} MiB", "Use --range.")
    files = parse_patch(decode(patch))
    if not files and patch.strip():
        raise CannotMeasure("this is not a unified diff", "Give the output of `git diff`.")
    head = repo.find("HEAD")
    before: dict[str, bytes | None] = {}
    after: dict[str, bytes | None] = {}
    partial = []
    for file in files:
        # A series of patches may edit one file several times.
        earlier = after.get(file.old_path or "")
        sides = _both_sides(
            file, [earlier] if earlier is not None else list(_versions(repo, head, file))
        )
        if sides is None:
            partial.append(file.new_path or file.old_path or "")
            sides = _joined(file, 0), _joined(file, 1)
        if file.old_path:
            before.setdefault(file.old_path, sides[0])
            after[file.old_path] = None
        if file.new_path:
            before.setdefault(file.new_path, None)
            after[file.new_path] = sides[1]
    base = commit_files(repo, head, before) if before else head or EMPTY_TREE
    return Change(
        repo, base, commit_files(repo, None if base == EMPTY_TREE else base, after), base
    ), partial


def _versions(repo: Repo, head: str | None, file: FilePatch) -> Iterator[bytes]:
    if file.blob.strip("0") and (found := repo.find(file.blob, "blob")):
        yield repo.blob(found)
    for path in dict.fromkeys(filter(None, (file.old_path, file.new_path))):
        if head and (data := repo.tree(head).get(path)) is not None:
            yield data
        if (repo.root / path).is_file() and (repo.root / path).resolve().is_relative_to(repo.root):
            yield (repo.root / path).read_bytes()


def _both_sides(file: FilePatch, versions: list[bytes]) -> tuple[bytes, bytes] | None:
    """The patch may be still to apply, or applied already."""
    if file.binary:
        return None
    if file.hunks and not (file.old_path and file.new_path):
        return _joined(file, 0), _joined(file, 1)
    for side in (0, 1):
        for data in versions if file.old_path else [b""]:
            if (other := _apply(file.hunks, split_lines(decode(data)), side)) is not None:
                result = _text(other) if file.hunks else data
                return (result, data) if side else (data, result)
    return None


def _apply(hunks: list[PatchHunk], lines: list[str], side: int) -> list[str] | None:
    result: list[str] = []
    done = 0
    for hunk in hunks:
        old, new = hunk.sides[side], hunk.sides[1 - side]
        stated = max(done, hunk.starts[side] - bool(old))
        places = (at for group in ([stated], range(done, len(lines))) for at in group)
        fits = (at for at in places if lines[at : at + 1] == old[:1] or not old)
        at = next((at for at in fits if lines[at : at + len(old)] == old), None)
        if at is None:
            return None
        result += lines[done:at] + new
        done = at + len(old)
    return result + lines[done:]


def _text(lines: list[str]) -> bytes:
    return to_git("".join(f"{line}\n" for line in lines))


def _joined(file: FilePatch, side: int) -> bytes:
    return _text([line for hunk in file.hunks for line in hunk.sides[side]])


def parse_patch(text: str) -> list[FilePatch]:
    lines = split_lines(_COLOUR.sub("", text) if text.startswith("\x1b") else text)
    files: list[FilePatch] = []
    hunk, left, in_header = None, [0, 0], False
    for at, line in enumerate(lines):
        starts_file = line.startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")
        counted = hunk is not None and max(left) > 0
        if line.startswith("diff --git "):
            names = line.removeprefix("diff --git ")
            name = _path(names[len(names) // 2 + 1 :], checked=False)
            files.append(FilePatch(name, name))
            hunk, in_header = None, True
        elif starts_file and (not counted or "".join(lines[at + 2 : at + 3]).startswith("@@")):
            files += [] if in_header else [FilePatch(None, None)]
            files[-1].old_path, files[-1].new_path = _paths(line[4:], lines[at + 1][4:])
            hunk, in_header = None, False
        elif files and (header := _HUNK.match(line)):
            hunk = PatchHunk((int(header[1] or 1), int(header[3] or 1)))
            left, in_header = [int(header[2] or 1), int(header[4] or 1)], False
            files[-1].hunks.append(hunk)
        elif hunk and line[:1] in " +-" and (counted or (line.strip() not in ("", "--", "---"))):
            for side, other in enumerate("+-"):
                if line[:1] != other:
                    hunk.sides[side].append(line[1:])
                    left[side] -= 1
        elif in_header:
            _read_header(files[-1], line)
        elif not line.startswith("\\"):
            hunk = None
    return files


def _read_header(file: FilePatch, line: str) -> None:
    if line.startswith(("new file", "copy from")):
        file.old_path = None
    elif line.startswith("deleted file"):
        file.new_path = None
    elif line.startswith("rename from "):
        file.old_path = _path(line.removeprefix("rename from "), prefixed=False)
    elif line.startswith(("rename to ", "copy to ")):
        file.new_path = _path(line.partition(" to ")[2], prefixed=False)
    elif line.startswith("index "):
        file.blob = line[6:].partition("..")[0]
    elif line.startswith(("Binary files", "GIT binary")):
        file.binary = True


def _paths(old: str, new: str) -> tuple[str | None, str | None]:
    first, second = _path(old), _path(new)
    if first and second and not re.match(r'"?[abciow12]/', new):
        # `diff -u x.orig x` and `diff -ru old new` name one file twice.
        tails = first.partition("/")[2], second.partition("/")[2]
        first = second = tails[1] if first != second and tails[0] == tails[1] != "" else second
    return first, second


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return escape[0].decode("unicode_escape").encode("latin-1")


def _path(text: str, *, prefixed: bool = True, checked: bool = True) -> str | None:
    name = text.partition("\t")[0].rstrip()
    if name == "/dev/null":
        return None
    if name.startswith('"'):
        name = from_git(_ESCAPE.sub(_unescaped, to_git(name[1:].removesuffix('"'))))
    name = re.sub(r"^[abciow12]/", "", name) if prefixed else name
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if checked and (not parts or "\0" in name or {"..", ".git"} & set(parts)):
        raise CannotMeasure(
            f"the patch names '{name}', outside the project", "Make it with `git diff`."
        )
    return "/".join(parts)
