"""Facts about the pins of one change."""

import posixpath
import shlex
from collections.abc import Iterator

from tallygate.core.change import Change
from tallygate.core.documents import sha256
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import AnyFact, Detail, Evidence, FactReport, Gap, Kind
from tallygate.core.git import EMPTY_TREE, SYMLINK_MODE, Tree
from tallygate.core.text import counted, from_git
from tallygate.producers.pins import EXTRA_PATTERNS, MANIFEST
from tallygate.producers.pins.facts import (
    DRIFT,
    MANIFEST_EDIT,
    PATTERNS,
    PIN,
    DroppedPatterns,
    ManifestEdit,
    PinnedEdit,
    RewrittenPin,
)
from tallygate.producers.pins.keys import describe
from tallygate.producers.pins.manifest import (
    DEFAULT_PATTERNS,
    Pins,
    extra_patterns,
    read_manifest,
    select,
)

_LINKS_FOLLOWED = 8


def measure(change: Change) -> FactReport:
    report = FactReport()
    trusted = change.repo.tree(change.trusted)
    unreadable: dict[Tree, Gap] = {}

    def pins_of(tree: Tree) -> Pins:
        try:
            return read_manifest(content(tree, MANIFEST) or b"")
        except CannotMeasure as error:
            unreadable[tree] = Gap("pin", str(error), "manifest-unreadable", MANIFEST)
            return {}

    ruling, before, after = map(pins_of, (trusted, change.before, change.after))
    report.gaps += dict.fromkeys(unreadable[t] for t in (trusted, change.after) if t in unreadable)
    patterns = [*DEFAULT_PATTERNS, *extra_patterns(content(trusted, EXTRA_PATTERNS))]
    paths = {*ruling, *after} | select(patterns, {*change.before.paths, *change.after.paths})
    enforced = MANIFEST in trusted.paths and change.base != EMPTY_TREE
    edits = {}
    for path in sorted(paths - {MANIFEST}):
        old, new = content(change.before, path), content(change.after, path)
        agrees = _agrees(after.get(path), new)
        is_pinned = enforced and (path in ruling or bool(select(patterns, [path])))
        if is_pinned and old != new and not (new is not None and _agrees(ruling.get(path), new)):
            repinned = agrees and before.get(path) != after.get(path)
            edits[path] = _edit(path, old, new) | {"repinned": repinned}
            report.facts.append(_edit_fact(change, path, edits[path]))
        elif not agrees and MANIFEST in change.after.paths and change.after not in unreadable:
            report.facts.append(_drift_fact(change, path, listed=path in after, exists=bool(new)))
    report.facts += _manifest_facts(change, ruling if enforced else None, before, after, edits)
    report.evaluated.append({"kind": "pin", "count": len(paths)})
    return report


def content(tree: Tree, path: str) -> bytes | None:
    """What reading the path in a checkout gives. A link out of the tree gives its own text."""
    data = None
    for _ in range(_LINKS_FOLLOWED):
        if path not in tree.entries:
            break
        data = tree.read(path)
        if tree.entries[path].mode != SYMLINK_MODE:
            break
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), from_git(data)))
    return data


def _agrees(digest: str | None, data: bytes | None) -> bool:
    """A pin is of the bytes in a checkout, where git may have turned LF into CRLF."""
    if digest is None or data is None:
        return digest is None and data is None
    return digest in (sha256(data), sha256(data.replace(b"\n", b"\r\n")))


def _edit(path: str, old: bytes | None, new: bytes | None) -> PinnedEdit:
    if old is not None and new is not None:
        return describe(path, old, new)
    if new is None:
        return PinnedEdit(
            change="deleted", edit=sha256(path.encode(errors="replace")), repinned=False
        )
    return PinnedEdit(change="added", edit=sha256(new), repinned=False)


def _diff(change: Change, path: str) -> str:
    """The commit that stands for uncommitted work is gone when the reader runs a command."""
    head = "" if change.is_uncommitted else f" {change.head}"
    return f"git diff {change.base}{head} -- {shlex.quote(path)}"


def _edit_fact(change: Change, path: str, detail: PinnedEdit) -> AnyFact:
    statement = f"{path} is pinned, and the change has {detail['change']} it."
    evidence = Evidence(path, next(iter(detail.get("lines", [])), None))
    return PIN.fact(statement, evidence, _diff(change, path), detail)


def _drift_fact(change: Change, path: str, *, listed: bool, exists: bool) -> AnyFact:
    state = "differs from its pin" if exists else "is pinned and missing or empty"
    state = state if listed else "matches a pattern and has no pin"
    revision = "" if change.is_uncommitted else change.head
    command = f"git show {shlex.quote(f'{revision}:{path}')} | sha256sum"
    return DRIFT.fact(f"{path} {state}.", Evidence(path), command, {"state": state})


def _manifest_facts(
    change: Change, ruling: Pins | None, before: Pins, after: Pins, edits: dict[str, PinnedEdit]
) -> Iterator[AnyFact]:
    def fact(kind: Kind[Detail], path: str, statement: str, detail: Detail) -> AnyFact:
        return kind.fact(statement, Evidence(path), _diff(change, path), detail)

    old, new = (content(tree, MANIFEST) for tree in (change.before, change.after))
    if ruling is None:
        statement = f"The change pins {counted(len(after), 'file')} for the first time."
        yield fact(
            MANIFEST_EDIT, MANIFEST, statement, ManifestEdit(change="created", count=len(after))
        )
        return
    if old is not None and new is None:
        statement = f"The change deletes {MANIFEST}, which pinned {counted(len(before), 'file')}."
        yield fact(
            MANIFEST_EDIT, MANIFEST, statement, ManifestEdit(change="deleted", count=len(before))
        )
    elif after not in (before, ruling):
        entries: list[RewrittenPin] = [
            {
                "file": path,
                "pin": "removed" if path not in after else "changed" if path in before else "added",
                "edit": edits[path]["edit"]
                if path in edits and edits[path]["repinned"]
                else after.get(path, ""),
            }
            for path in sorted({*before, *after})
            if before.get(path) != after.get(path)
        ]
        statement = f"The change rewrites {counted(len(entries), 'pin')}."
        yield fact(
            MANIFEST_EDIT, MANIFEST, statement, ManifestEdit(change="rewritten", entries=entries)
        )
    was, now = (extra_patterns(content(t, EXTRA_PATTERNS)) for t in (change.before, change.after))
    if dropped := sorted({*was} - {*now}):
        statement = f"The change drops {counted(len(dropped), 'pattern')} of pinned files."
        yield fact(PATTERNS, EXTRA_PATTERNS, statement, DroppedPatterns(dropped=dropped))
