"""The ledger in the working tree, which people append to and agents only read."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

from tallygate.core.documents import Json, digest_of, without_empty
from tallygate.core.errors import UsageError
from tallygate.core.files import read_input
from tallygate.core.git import Repo
from tallygate.core.snapshot import entry_at
from tallygate.core.text import decode
from tallygate.producers.rules import LEDGER_FILE
from tallygate.producers.rules.rows import LEDGER_VERSION, ProjectRule, active_rules, read_rows
from tallygate.producers.rules.spec import parse_check
from tallygate.write.confine import readable
from tallygate.write.journal import write_durably
from tallygate.write.refusal import Refusal
from tallygate.write.workspace import Workspace

_MAX_TEXT = 4096


def rows_in_force(repo: Repo, head: str | None) -> list[Json]:
    """A new row counts at once. A committed row counts even if it is gone from the disk."""
    entry = entry_at(repo, head, LEDGER_FILE) if head else None
    committed = read_rows(repo.blob(entry.id)) if entry else []
    known = {row["id"] for row in committed}
    return committed + [row for row in read_rows(_on_disk(repo.root)) if row["id"] not in known]


def rules_in_force(repo: Repo, head: str | None) -> list[ProjectRule]:
    return active_rules(rows_in_force(repo, head))


def find_rule(rules: list[ProjectRule], prefix: str) -> ProjectRule:
    found = [rule for rule in rules if prefix and rule.id.startswith(prefix.lower())]
    if len(found) != 1:
        count = "several rules" if found else "no rule in force"
        raise UsageError(f"'{prefix}' names {count}", "See `tallygate rule list`.")
    return found[0]


def append(workspace: Workspace, rule: ProjectRule | None, supersedes: str = "") -> Json:
    """With no rule, the row withdraws the one that it supersedes."""
    row = without_empty(supersedes=supersedes) | (_fields(workspace.root, rule) if rule else {})
    row |= {"version": LEDGER_VERSION, "at": datetime.now(UTC).isoformat(timespec="seconds")}
    row["id"] = digest_of([row, os.urandom(8).hex()])[:10]
    text = decode(_on_disk(workspace.root))
    whole, _, last = text.rpartition("\n")
    if last.strip() and not read_rows(last.encode()):
        write_durably(workspace.state / "kept" / f"torn-row-{row['id']}", last.encode())
        text = whole
    text += "\n" if text and not text.endswith("\n") else ""
    line = json.dumps(row, sort_keys=True, ensure_ascii=False)
    write_durably(workspace.root / LEDGER_FILE, f"{text}{line}\n".encode())
    return row


def _on_disk(root: Path) -> bytes:
    file = root / LEDGER_FILE
    return read_input(file) if file.exists() else b""


def _fields(root: Path, rule: ProjectRule) -> Json:
    if not rule.text.strip() or max(len(rule.text), len(rule.check)) > _MAX_TEXT + len("added:q:"):
        raise UsageError(
            f"a rule needs a text, and it and its check hold at most {_MAX_TEXT} characters",
            "Say the rule in a sentence.",
        )
    if rule.enforce and not rule.check:
        raise UsageError("a rule without a check cannot be enforced", "Add --check.")
    if rule.check:
        parse_check(rule.check)
    return dict(rule.to_json()) | ({"in": _scope(root, rule)} if rule.scope else {})


def _scope(root: Path, rule: ProjectRule) -> str:
    place, mark, symbol = rule.scope.partition("#")
    try:
        path = readable(root, place)
    except Refusal as refusal:
        raise UsageError(refusal.problem, "Give a file, FOLDER/, a glob or FILE#SYMBOL.") from None
    if path == ".":
        return "**"
    is_folder = place.endswith(("/", "\\")) or (root / path).is_dir()
    return f"{path}{'/' if is_folder else ''}{mark}{symbol}"
