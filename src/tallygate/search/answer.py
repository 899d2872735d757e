"""The matches in a snapshot, and the certificate that says what they cover."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.core.text import to_git
from tallygate.search.matching.kinds import regions_of
from tallygate.search.matching.matcher import Matcher
from tallygate.search.merkle import MerkleTree
from tallygate.search.query import Query, Scope
from tallygate.search.sources.content import TEXT, TEXT_WITH_NUL, Entry

CERTIFICATE_VERSION = 1
MAX_MATCHES = 2_000_000

NOT_TEXT = ("binary", "symlink", "special")
"""Reasons for a skip that leave a search complete. Any other makes it partial."""


class Match(NamedTuple):
    file: str
    line: int
    text: str


@dataclass
class Snapshot:
    """The files in scope at one moment."""

    origin: dict[str, str]
    leaves: list[bytes]
    tree: MerkleTree
    skipped: dict[str, str]

    @classmethod
    def of(cls, origin: dict[str, str], scope: Scope, entries: Mapping[str, Entry]) -> "Snapshot":
        # A mistyped folder must not read as one in which nothing matches.
        empty = [each for each in scope.dirs if not any(map(Scope((each,)).holds, entries))]
        if empty or not entries:
            raise CannotMeasure(
                f"no file{f' in {empty[0]}' if empty else ''} is in scope, so nothing was searched",
                "Folders and file patterns start at the root, and ignored files are left out.",
            )
        # No path holds a NUL, so this is also the order of the paths.
        leaves = sorted(_leaf(path, entry) for path, entry in entries.items())
        skipped = {
            path: "binary" if entry.form == TEXT_WITH_NUL else entry.form
            for path, entry in entries.items()
            if entry.form != TEXT
        }
        return cls(origin, leaves, MerkleTree(leaves), skipped)

    def edit(self, path: str, entry: Entry) -> None:
        """For a file that was in scope, and has kept its form."""
        number = bisect_left(self.leaves, to_git(f"{path}\0"))
        self.leaves[number] = _leaf(path, entry)
        self.tree.replace(number, self.leaves[number])


def _leaf(path: str, entry: Entry) -> bytes:
    return to_git(f"{path}\0{entry.digest or entry.form}")


@dataclass
class Findings:
    """Gathers what the files of one search hold."""

    query: Query
    matcher: Matcher
    matches: dict[str, list[Match]] = field(default_factory=dict)
    undecided: dict[str, str] = field(default_factory=dict)
    """Files that hold the pattern and yield no lines, with the reason."""
    count: int = 0

    def scan(self, text: bytes, files: Iterable[tuple[str, str]]) -> None:
        """`files` are the paths, with their forms, that share the text."""
        if not (lines := list(self.matcher.lines(text))):
            return
        for path, form in files:
            kept = lines
            if form == TEXT_WITH_NUL:
                self.undecided[path] = "binary-match"
                continue
            if kinds := self.query.kinds:
                if (regions := regions_of(path, text)) is None:
                    self.undecided[path] = "unclassified"
                    continue
                kept = [line for line in lines if regions.has_match(line, kinds, self.matcher)]
            if kept:
                self.matches[path] = [Match(path, e.number, e.text.decode()) for e in kept]
            self.count += len(kept)
            if self.count > MAX_MATCHES:
                raise CannotMeasure(
                    f"more lines match than the limit of {MAX_MATCHES:,}",
                    "Narrow the pattern or the folders.",
                )


@dataclass(frozen=True)
class Answer:
    query: Query
    matches: list[Match]
    certificate: Json
    """Depends on the files and the query alone."""
    how: Json = field(default_factory=dict)
    """How it was come by, which can differ from one time to the next."""

    @property
    def complete(self) -> bool:
        return bool(self.certificate["status"] == "complete")

    @property
    def gaps(self) -> list[Json]:
        return [each for each in self.certificate["skipped"] if each["reason"] not in NOT_TEXT]


def certify(findings: Findings, snapshot: Snapshot, texts: int, how: Json) -> Answer:
    """`texts` is the number of text files that were scanned or ruled out, counted by the caller."""
    size, skipped = len(snapshot.leaves), snapshot.skipped | findings.undecided
    searched = texts - list(findings.undecided.values()).count("unclassified")
    if searched + len(skipped) != size:
        raise CannotMeasure(
            f"the counts do not add up: of {size} files, {searched} were searched and "
            f"{len(skipped)} skipped",
            "Search again with --no-index, and report this.",
        )
    matches = [
        each for path in sorted(findings.matches, key=to_git) for each in findings.matches[path]
    ]
    certificate = {
        "schemaVersion": CERTIFICATE_VERSION,
        "status": "partial" if set(skipped.values()) - set(NOT_TEXT) else "complete",
        "snapshot": snapshot.origin | {"root": snapshot.tree.root},
        "scope": findings.query.scope.to_json(),
        "semantics": findings.query.semantics(),
        "counts": {
            "inScope": size,
            "searched": searched,
            "skipped": len(skipped),
            "matchingFiles": len(findings.matches),
            "matches": len(matches),
        },
        "skipped": [{"file": path, "reason": skipped[path]} for path in sorted(skipped)],
        "matchesSha256": _digest(matches),
    }
    return Answer(findings.query, matches, certificate, how)


def _digest(matches: list[Match]) -> str:
    digest = hashlib.sha256()
    for file, line, text in matches:
        digest.update(to_git(f"{file}\0{line}\0{text}\n"))
    return digest.hexdigest()
