"""What every coverage format is read into."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec

State = Literal["never-invoked", "entered", "unknown"]
INCONCLUSIVE = "zero_count_inconclusive"


class Counter(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The calls of one function. The name is empty where the report has none."""

    name: str
    count: int
    line: int | None = None
    column: int | None = None
    offset: int | None = None
    """In UTF-16 units, where the report has no lines."""
    mangled: bool = False
    compiled: bool = False
    """Whether it is of a method in bytecode, which the source need not have."""
    misses_calls: bool = False
    """Whether some calls leave no count, so that only the source can make a zero sure."""


class FileCoverage(msgspec.Struct, array_like=True):
    counters: list[Counter] = []
    hits: dict[int, int] = {}
    """By line, for the lines that were measured."""
    excluded: set[int] = set()
    blocks: dict[tuple[int, int], int] = {}
    """By the line and column at which each starts."""
    lists_misses: bool = True
    """False where lines that did not run are simply left out."""
    length: int | None = None
    """Of the script that ran, in UTF-16 units."""
    line_count: int | None = None
    """Of the file that ran, where the report has an entry for every line."""

    def hit(self, line: int, count: int) -> None:
        self.hits[line] = self.hits.get(line, 0) + count

    def add(self, other: "FileCoverage") -> None:
        """Takes in another run, or another part, of the same file."""
        self.counters += other.counters
        self.excluded |= other.excluded
        for line, count in other.hits.items():
            self.hit(line, count)
        for start, count in other.blocks.items():
            self.blocks[start] = self.blocks.get(start, 0) + count
        self.lists_misses &= other.lists_misses
        self.length = self.length if other.length is None else other.length
        self.line_count = self.line_count if other.line_count is None else other.line_count


_unpack = msgspec.msgpack.Decoder(FileCoverage).decode


class PackedFiles(Mapping[str, FileCoverage]):
    """Each file's coverage, kept as bytes until it is asked for.

    As Python objects, a large report would need several times its own size.
    """

    def __init__(self) -> None:
        self._parts: dict[str, list[bytes]] = {}
        self._open: tuple[str, FileCoverage] | None = None

    def begin(self, path: str) -> FileCoverage:
        self.pack()
        self._parts.setdefault(path, [])
        self._open = path, FileCoverage()
        return self._open[1]

    def pack(self) -> None:
        if self._open:
            self._parts[self._open[0]].append(msgspec.msgpack.encode(self._open[1]))
            self._open = None

    def __getitem__(self, path: str) -> FileCoverage:
        self.pack()
        parts = map(_unpack, self._parts[path])
        whole = next(parts)
        for part in parts:
            whole.add(part)
        return whole

    def __contains__(self, path: object) -> bool:
        return path in self._parts

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)


@dataclass
class Coverage:
    format: str
    files: PackedFiles = field(default_factory=PackedFiles)
    roots: list[str] = field(default_factory=list)
    """Folders that the report's paths are relative to."""

    def file(self, path: str) -> FileCoverage:
        """An empty part of that file's coverage, to be filled before the next is asked for."""
        return self.files.begin(path.replace("\\", "/"))


@dataclass(frozen=True)
class Answer:
    """What report and source establish about one function."""

    name: str
    line: int | None
    state: State
    reason: str
    count: int | None = None
    mangled: bool = False

    @classmethod
    def counted(cls, name: str, line: int | None, count: int, mangled: bool = False) -> "Answer":
        if count:
            reason = "nonzero_count_cannot_prove_call_site_execution"
            return cls(name, line, "entered", reason, count, mangled)
        return cls(name, line, "never-invoked", "invocation_count_zero", 0, mangled)
