"""Blocks a change to pinned files, or to the pins themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallygate.core.facts import AnyFact, Fact
from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.core.text import counted
from tallygate.producers.pins.facts import (
    DRIFT,
    MANIFEST_EDIT,
    PATTERNS,
    PIN,
    ManifestEdit,
    PinnedEdit,
)

_PINNED = "Pinned files say how the project is tested, so a person reviews each change to them."
_RESTORE = "Restore it. If the change is meant, a person runs `tallygate pin` and approves that."

CHANGED = Rule("pinned-file-changed", "A pinned file is changed", _PINNED, _RESTORE)
DELETED = Rule("pinned-file-deleted", "A pinned file is deleted", _PINNED, _RESTORE)
ADDED = Rule(
    id="pinned-file-added",
    summary="A new file matches a pinned pattern",
    why="A new configuration file can take the place of one that is pinned.",
    remedy="Remove it. If it is meant, a person runs `tallygate pin` and approves that.",
)
BUMPED = Rule(
    id="pinned-version-bumped",
    summary="Only versions changed in a pinned file",
    why="Nothing else in the file differs, but it no longer matches its pin.",
    remedy="A person can renew the pin with `tallygate pin`, and approve that.",
    mode="advise",
)
DRIFTED = Rule(
    id="pin-out-of-date",
    summary="The manifest does not describe this file",
    why="This change made no edit to a pinned file here, but `tallygate pin --check` fails.",
    remedy="A person reviews the file's history, runs `tallygate pin` and approves that.",
    mode="advise",
)
REWRITTEN = Rule(
    id="pins-rewritten",
    summary="The change writes its own pins",
    why="Pinning again makes any edit match, so it needs the review that the edit would.",
    remedy="Restore the manifest, or have a person read the edits and approve this finding.",
)
UNPINNED = Rule(
    id="pins-removed",
    summary="The manifest, or one of its patterns, is deleted",
    why="Later changes to the files that it covered would go unnoticed.",
    remedy="Restore it, or have a person approve this finding.",
)
CREATED = Rule(
    id="pins-created",
    summary="Files are pinned for the first time",
    why="The pins hold for changes that start from this one.",
    remedy="Check that the pinned files are as they should stay.",
    note=True,
)
_RULES = {"changed": CHANGED, "deleted": DELETED, "added": ADDED}


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    pins = facts["pins"]
    for fact in pins.of(PIN):
        detail = fact.detail
        # One that is pinned again is shown with the manifest, and one approval covers both.
        if not detail["repinned"]:
            rule = BUMPED if detail.get("onlyVersions") else _RULES[detail["change"]]
            yield _finding(rule, fact, _what_changed(detail), detail["edit"])
    for drift in pins.of(DRIFT):
        yield _finding(DRIFTED, drift, drift.detail["state"], drift.evidence.file)
    for patterns in pins.of(PATTERNS):
        dropped = patterns.detail["dropped"]
        yield _finding(UNPINNED, patterns, f"stops pinning {_some(dropped)}", *dropped)
    edits = {fact.evidence.file: fact.detail for fact in pins.of(PIN)}
    yield from (_of_manifest(manifest, edits) for manifest in pins.of(MANIFEST_EDIT))


def _of_manifest(fact: Fact[ManifestEdit], edits: dict[str, PinnedEdit]) -> Finding:
    if fact.detail["change"] == "rewritten":
        return _rewritten(fact, edits)
    files = counted(fact.detail["count"], "file")
    if fact.detail["change"] == "deleted":
        return _finding(UNPINNED, fact, f"unpins {files}")
    return _finding(CREATED, fact, f"pins {files}")


def _finding(rule: Rule, fact: AnyFact, message: str, *identity: str) -> Finding:
    return Finding(
        rule=rule.id,
        message=message,
        file=fact.evidence.file,
        line=fact.evidence.line,
        identity=identity,
        command=fact.command,
        facts=(fact.id,),
    )


def _rewritten(fact: Fact[ManifestEdit], edits: dict[str, PinnedEdit]) -> Finding:
    entries = fact.detail["entries"]
    details = []
    for entry in entries:
        edit = edits.get(entry["file"])
        label = "Unpinned" if entry["pin"] == "removed" else "Pinned"
        what = _what_changed(edit) if edit else "the change does not edit it"
        details.append((label, f"{entry['file']}: {what}"))
    identity = (f"{entry['pin']} {entry['edit'] or entry['file']}" for entry in entries)
    message = f"rewrites the pin of {_some([entry['file'] for entry in entries])}"
    return replace(_finding(REWRITTEN, fact, message, *sorted(identity)), details=tuple(details))


def _what_changed(detail: PinnedEdit) -> str:
    if detail["change"] != "changed":
        return "deletes the file" if detail["change"] == "deleted" else "adds the file"
    if detail["keys"]:
        return f"changes {_some(detail['keys'])}"
    if detail["parsed"]:
        return "changes comments or layout, and no key"
    return f"changes the text at line {_some([str(line) for line in detail['lines']])}"


def _some(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


GATE = Gate(
    name="pins",
    purpose="Blocks a change to the files that .harness-hash pins, or to the pins.",
    needs=("pins",),
    rules=(CHANGED, DELETED, ADDED, BUMPED, DRIFTED, REWRITTEN, UNPINNED, CREATED),
    judge=judge,
)
