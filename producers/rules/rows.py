"""The ledger: one JSON object on each line, and lines are only ever added.

A row adds a rule, replaces one or withdraws one. Their order does not matter, so two branches'
ledgers merge by keeping the lines of both.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from tallygate.core.documents import Json, digest_of
from tallygate.core.errors import CannotMeasure
from tallygate.core.paths import matches
from tallygate.core.text import decode, split_lines
from tallygate.producers.rules import LEDGER_FILE
from tallygate.producers.rules.facts import StatedRule

LEDGER_VERSION = 1
MAX_LEDGER_BYTES = 16 * 2**20

_TYPES = {"id": str, "text": str, "check": str, "in": str, "enforce": bool, "supersedes": str}


@dataclass(frozen=True)
class ProjectRule:
    id: str
    text: str
    check: str = ""
    scope: str = ""
    """A file, `folder/`, a glob or `file#symbol`. Empty for everywhere."""
    enforce: bool = False

    @property
    def symbol(self) -> str:
        return self.scope.partition("#")[2]

    def covers(self, path: str | None) -> bool:
        place = self.scope.partition("#")[0]
        if path is None or not place:
            return path is not None
        inside = f"{path}/".startswith(f"{place.rstrip('/')}/")
        return inside or ("*" in place and matches([place], path))

    def to_json(self) -> StatedRule:
        stated: StatedRule = {"id": self.id, "text": self.text, "enforce": self.enforce}
        if self.check:
            stated["check"] = self.check
        if self.scope:
            stated["in"] = self.scope
        return stated

    @property
    def digest(self) -> str:
        return digest_of(self.to_json())


def read_rows(data: bytes) -> list[Json]:
    """A last line that was cut off while being written is left out."""
    if len(data) > MAX_LEDGER_BYTES:
        raise CannotMeasure(f"{LEDGER_FILE} is over 16 MiB", "Restore it from git.")
    text = decode(data)
    lines, rows = split_lines(text), []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            if number == len(lines) and not text.endswith("\n") and line.startswith("{"):
                break
            row = None
        if not _is_row(row):
            raise CannotMeasure(
                f"line {number} of {LEDGER_FILE} is not a version {LEDGER_VERSION} rule",
                "Restore it from git, or upgrade tallygate. After a merge, keep both sides' lines.",
            )
        rows.append(row)
    return rows


def _is_row(row: object) -> bool:
    return (
        isinstance(row, dict)
        and row.get("version") == LEDGER_VERSION
        and all(isinstance(row[name], kind) for name, kind in _TYPES.items() if name in row)
        and "id" in row
        and ("text" in row or "supersedes" in row)
    )


def rule_of(row: Json) -> ProjectRule:
    return ProjectRule(
        row["id"], row["text"], row.get("check", ""), row.get("in", ""), row.get("enforce", False)
    )


def active_rules(rows: Iterable[Json]) -> list[ProjectRule]:
    """Of two rows with one id the first counts, so no later row can redefine a rule."""
    first: dict[str, Json] = {}
    for row in rows:
        first.setdefault(row["id"], row)
    retired = {row.get("supersedes") for row in first.values()}
    return [rule_of(row) for row in first.values() if "text" in row and row["id"] not in retired]
