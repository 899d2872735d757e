"""What an agent reads before it edits: outlines and text, each with the hash to quote."""

from pathlib import Path

from tallygate.analysis.symbols import content_hash, symbols_in
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.secrets import redact
from tallygate.core.text import clip, split_lines
from tallygate.write.confine import read_file, readable
from tallygate.write.refusal import Refusal
from tallygate.write.symbol_edit import find_symbol, source_of
from tallygate.write.textfile import TextFile

PAGE_CHARACTERS = 48_000


def outline(root: Path, name: str) -> Json:
    file, described = _open(root, name)
    source = file.parse()
    symbols = [
        {
            "ref": each.ref,
            "line": each.line,
            "endLine": each.end_line,
            "hash": each.hash,
            "signature": _signature(
                file.data[each.node.start_byte : each.body.start_byte if each.body else each.end]
            ),
        }
        for each in (symbols_in(source) if source else [])
    ]
    return described | {"symbols": symbols}


def read(
    root: Path, name: str, ref: str | None = None, first: int | None = None, last: int | None = None
) -> Json:
    """A symbol, some lines, or as much of the file as fits on a page."""
    file, described = _open(root, name)
    # The whole file is blanked, since a page may begin in the middle of a key.
    lines = split_lines(redact(file.data.decode("utf-8", "replace"), None, file.path))
    start, end = 1, len(lines)
    if ref:
        symbol = find_symbol(file.path, symbols_in(source_of(file)), ref)
        described |= {"symbol": symbol.ref, "symbolHash": symbol.hash}
        start, end = symbol.line, symbol.end_line
    start, end = max(start, first or 1), min(end, end if last is None else last)
    if lines and start > end:
        raise UsageError(f"{file.path} has no such lines", f"It has lines 1 to {len(lines)}.")
    page: list[str] = []
    room = PAGE_CHARACTERS
    for line in lines[start - 1 : end]:
        if page and len(line) > room:
            break
        page.append(clip(line, PAGE_CHARACTERS))
        room -= len(line) + 1
    shown = start + len(page) - 1
    more = {"nextLine": shown + 1} if shown < end else {}
    return described | {"line": start, "endLine": shown, "text": "\n".join(page)} | more


def _open(root: Path, name: str) -> tuple[TextFile, Json]:
    path = readable(root, name)
    stored = read_file(root, path)
    if stored is None:
        raise Refusal("file_not_found", f"there is no {path}", "Check the path.")
    file = TextFile.of(path, stored)
    lines = file.data.count(b"\n") + (file.data[-1:] not in (b"", b"\n"))
    return file, {"file": path, "hash": content_hash(stored), "lines": lines}


def _signature(head: bytes) -> str:
    return clip(" ".join(head.decode("utf-8", "replace").split()), 160)
