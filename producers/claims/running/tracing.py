"""Copies of cited files that note which of the cited statements run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tallygate.analysis.functions import functions_in
from tallygate.analysis.syntax import Source, parse
from tallygate.core.text import decode
from tallygate.producers.claims.checks.places import Place
from tallygate.runner.statements import probed_source, statements_on

if TYPE_CHECKING:
    from tree_sitter import Node

LOADED = 0
"""Stands for a line, and is noted once the file has been loaded."""

_TRACED = ("python", "javascript")
_FUNCTIONS = ("function", "method", "lambda")


@dataclass(frozen=True)
class Watched:
    """A cited place in a language that can be traced."""

    place: Place
    source: Source
    statements: frozenset[int]
    """The place is executed if one of these is. Empty for a comment or a blank line."""


def watch(place: Place) -> Watched | None:
    source = parse(place.file, place.files.read(place.file))
    if not place.line or not source or source.language.family not in _TRACED:
        return None
    cited = range(place.line, (place.end_line or place.line) + 1)
    own = statements_on(source, cited)
    bodies = [
        line
        for function in functions_in(source)
        if function.line in cited
        for line in range(function.line, function.end_line + 1)
    ]
    # An import runs a file's outermost statements, which says nothing of its functions.
    for statements in (own, statements_on(source, bodies)):
        if inner := {line for line, node in statements.items() if _is_in_function(node)}:
            return Watched(place, source, frozenset(inner))
    declares = [LOADED] if any(_has_code(source, line) for line in cited) else []
    return Watched(place, source, frozenset(own or declares))


def _is_in_function(node: "Node") -> bool:
    outer = node.parent
    while outer and not any(word in outer.type for word in _FUNCTIONS):
        outer = outer.parent
    return outer is not None


def _has_code(source: Source, line: int) -> bool:
    row = b"".join(source.data.split(b"\n")[line - 1 : line])
    column = len(row) - len(row.lstrip())
    node = source.tree.root_node.descendant_for_point_range(
        (line - 1, column), (line - 1, column + 1)
    )
    return bool(row.strip() and node and not node.type.startswith(("comment", "string")))


def probed_files(watched: Sequence[Watched], out: Path) -> dict[str, bytes]:
    """They write to the folder `out`, which the run must also have as $TALLYGATE_OUT."""
    files = {}
    for path, source in {each.place.file: each.source for each in watched}.items():
        lines = {line for each in watched if each.place.file == path for line in each.statements}
        if source.language.family == "python":
            files[path] = _probed_module(path, source, lines, out)
        else:
            files[path] = probed_source(path, source, lines)
    return files


def _probed_module(path: str, source: Source, lines: Iterable[int], out: Path) -> bytes:
    """The notes stand in the source, so that they work however Python is started."""

    def note(line: int) -> bytes:
        row = f"{path}\t{line}\n".encode()
        first = f"__tallygate_{line}__"
        write = f"__import__('io').FileIO({str(out / 'hits')!r}, 'a').write({row!r})"
        return f"{first!r} in globals() or globals().update({first}={write})".encode()

    data = source.data
    statements = statements_on(source, lines).items()
    for line, node in sorted(statements, key=lambda each: -each[1].start_byte):
        before = data[node.start_byte - node.start_point[1] : node.start_byte]
        joint = b"; " if before.strip() else b"\n" + before
        data = data[: node.start_byte] + note(line) + joint + data[node.start_byte :]
    return data + b"\n" + note(LOADED) + b"\n"


def hits_in(out: Path) -> set[tuple[str, str]]:
    """Files and lines. Foreign code could write there, so a link or a pipe is passed over."""
    hits = out / "hits"
    if hits.is_symlink() or not hits.is_file():
        return set()
    with hits.open("rb") as stream:
        rows = [row.split("\t") for row in decode(stream.read(1 << 24)).split("\n")]
    return {(row[0], row[1]) for row in rows if row[1:]}
