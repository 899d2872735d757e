"""A fleet's sheet, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tallygate.core.errors import UsageError
from tallygate.core.files import MEGABYTE, read_input
from tallygate.core.text import decode

MAX_BYTES = 16 * MEGABYTE
MAX_ROWS = 10_000

_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 50
_SYNONYMS = {"repository": "repo", "branch": "head"}
_ENDS = {"base": "base", "target": "base", "from": "base", "head": "head", "source": "head"}
# Words that say what kind of value a column holds, as in "Base branch" or "Path to repo".
_OF_REVISIONS = {"branch", "ref", "rev", "revision", "commit", "sha", "hash", "id", "tag", "name"}
_OF_PATHS = {"path", "folder", "dir", "directory", "file", "report", "local", "git", "to"}


@dataclass(frozen=True)
class SheetRow:
    number: int
    """As the spreadsheet shows it."""
    cells: dict[str, str]
    """By column, without the empty ones."""
    problem: str = ""


def read_sheet(path: Path, columns: Collection[str]) -> list[SheetRow]:
    """Other columns are the user's own notes."""
    data = read_input(path, MAX_BYTES)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is a workbook", "Save it as CSV UTF-8.")
    try:
        table, at = _table_and_header(path, decode(data))
    except csv.Error as error:
        raise UsageError(f"{path} is not valid CSV: {error}", "Check its quotes.") from error
    header = _header(table[at], columns)
    for name in columns:
        if header.count(name) > 1:
            raise UsageError(f"{path} has two columns named {name}", "Remove or rename one.")
    for name in {"base", "head"} - set(header):
        for cell in table[at]:
            if name in _words(cell):
                raise UsageError(
                    f"{path} has a column '{cell.strip()}', which may or may not be the {name}",
                    f"Name it {name}, or add a column of that name.",
                )
    rows = []
    for number, row in enumerate(table[at + 1 :], at + 2):
        cells = {
            name: cell.strip()
            for name, cell in zip(header, row, strict=False)
            if name in columns and cell.strip()
        }
        if cells and _header(row, columns) != header:
            rows.append(SheetRow(number, cells, _problem(cells, row[len(header) :])))
    if not rows:
        raise UsageError(f"{path} has no rows below its header", "Add one row for each audit.")
    if len(rows) > MAX_ROWS:
        raise UsageError(f"{path} has more than {MAX_ROWS} rows", "Split it.")
    return rows


def _words(cell: str) -> list[str]:
    """In lower case, without a remark in brackets. `baseBranch` is two words."""
    cell = re.sub(r"\([^()]*\)", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell))
    return re.findall(r"[^\W_]+", cell.lower())


def _column(cell: str) -> str:
    """The column that a heading may mean: "Base branch" and "Target ref" are `base`."""
    words = _words(cell)
    end = "_".join(word for word in words if word not in _OF_REVISIONS)
    if end in _ENDS and words[1:]:
        return _ENDS[end]
    name = "_".join([word for word in words if word not in _OF_PATHS] or words)
    return _SYNONYMS.get(name, name)


def _header(row: list[str], columns: Collection[str]) -> list[str]:
    """A column's own name wins, so that "Branch" beside "Head" stays the user's note."""
    exact = ["_".join(_words(cell)) for cell in row]
    return [
        name if name in columns or _column(cell) in exact else _column(cell)
        for name, cell in zip(exact, row, strict=True)
    ]


def _table_and_header(path: Path, text: str) -> tuple[list[list[str]], int]:
    """The separator is the one that gives the widest header. Titles may stand above that."""

    def rows(separator: str, strict: bool) -> Iterator[list[str]]:
        stream = io.StringIO(text, newline=None)
        return csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)

    headers = [
        (len({"name", "base", "head"} & names), len(row), -at, separator)
        for separator in _SEPARATORS
        for at, row in enumerate(islice(rows(separator, strict=False), _HEADER_WITHIN))
        if "repo" in (names := {_column(cell) for cell in row})
    ]
    if not headers:
        raise UsageError(
            f"{path} has no header with a column named repo",
            "Start it with the line name,repo,base,head.",
        )
    *_, at, separator = max(headers, key=lambda header: header[:3])
    # An unclosed quote would otherwise swallow the rows below it.
    return list(rows(separator, strict=True)), -at


def _problem(cells: dict[str, str], beyond: list[str]) -> str:
    if any("\ufffd" in cell for cell in cells.values()):
        return "a cell is not in UTF-8. Save the sheet as CSV UTF-8."
    if any(cell.strip() for cell in beyond):
        return "it has more cells than the header. Quote a cell that holds the separator."
    if "repo" not in cells:
        return "it names no repo. Give the folder of a clone."
    for name in ("base", "head"):
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", cells.get(name, "")):
            return f"the spreadsheet made a number of its {name}. Format that column as text."
    return ""
