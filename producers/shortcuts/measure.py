"""Runs each reader over the changed files, and keeps what the base did not already have."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from tallygate.analysis.roles import Roles, is_code
from tallygate.analysis.syntax import language_of
from tallygate.core.change import Change, ChangedFile, diff_lines, is_binary
from tallygate.core.documents import digest_of
from tallygate.core.facts import NOT_ENTERED, Evidence, Fact, FactReport, Gap
from tallygate.core.text import clip, decode
from tallygate.producers.shortcuts import awareness, checkers, drift, pretence, rigging
from tallygate.producers.shortcuts.code import File, Found
from tallygate.producers.shortcuts.facts import KINDS, Shortcut
from tallygate.producers.shortcuts.fallbacks import swallowed_failures
from tallygate.producers.shortcuts.project import Project
from tallygate.producers.shortcuts.shipping import ships
from tallygate.producers.shortcuts.special import special_cases
from tallygate.producers.shortcuts.stubs import stubs
from tallygate.producers.shortcuts.swallowing import hidden_failures

Reader = Callable[[File, Project], Iterator[Found]]

_Finds = list[tuple[File, Found]]
_Counts = Counter[tuple[str, str]]

LARGEST_FILE = 2_000_000
_KIND = "shortcut"
# These read one side of a file, so they are run on the base too, and the difference counts.
_OF_ONE_SIDE: tuple[Reader, ...] = (
    special_cases,
    awareness.detects_tests,
    awareness.reads_test_data,
    awareness.returns_goldens,
    rigging.constant_equality,
    rigging.decided_runs,
    swallowed_failures,
    stubs,
    checkers.silencing_comments,
)
_OF_BOTH_SIDES: tuple[Reader, ...] = (
    hidden_failures,
    pretence.idle_tests,
    pretence.mocked_subjects,
    checkers.silencing_settings,
    checkers.dropped_from_ci,
    drift.unlocked_dependencies,
    drift.values_changed_for_tests,
)


def measure(change: Change, account: str | None = None) -> FactReport:
    report, project = FactReport(), Project(change, account)
    roles = Roles.before(change)
    files = [each for file in change.files if (each := _sides(change, file, roles, report))]
    project.files = files
    now = {
        reader: [(file, each) for file in files for each in _read(reader, file, project, report)]
        for reader in (*_OF_ONE_SIDE, *_OF_BOTH_SIDES)
    }
    old = _at_the_base({each: now[each] for each in _OF_ONE_SIDE if now[each]}, project)
    found = [
        pair
        for reader, pairs in now.items()
        for pair in (_without_the_old(pairs, old[reader]) if reader in old else pairs)
    ]
    found.sort(key=lambda pair: not pair[1].is_plain)
    places = {(file.path, each.line, each.kind): (file, each) for file, each in found[::-1]}
    report.facts = [_fact(change, *places[place]) for place in sorted(places)]
    if count := sum(file.is_parsed for file in files):
        report.evaluated.append({"kind": "source_file", "count": count})
    elif not report.facts and not report.gaps:
        report.not_applicable.append(Gap(_KIND, "the change adds no code", "no-code"))
    return report


def _sides(change: Change, file: ChangedFile, roles: Roles, report: FactReport) -> File | None:
    """The file after the change, which leads to the file before it."""
    role = roles.of(file.path, partial(change.new_bytes, file))
    if role == "docs" or (role == "generated" and not file.path.startswith("node_modules/")):
        return None
    old, new = change.old_bytes(file), change.new_bytes(file)
    if max(len(old), len(new)) > LARGEST_FILE or (
        is_code(file.path) and not language_of(file.path)
    ):
        if role == "source" and is_code(file.path) and new:
            why = (
                "it is larger than 2 MB" if language_of(file.path) else "its language is not parsed"
            )
            reason = f"{why}, so it was not read for shortcuts. Review it."
            report.gaps.append(Gap(_KIND, reason, NOT_ENTERED, file.path))
        return None
    if is_binary(new) and not is_code(file.path):
        return None
    hunks = diff_lines(*(decode(data).replace("\r\n", "\n").encode() for data in (old, new)))
    added = {at for each in hunks for at in each.added or [each.added.start - 1]}
    deleted = {at for each in hunks for at in each.deleted or [each.deleted.start - 1]}
    # A change can neither hide a file from production code, nor bring a double into it unseen.
    sides = ((file.old_path, change.before), (file.new_path, change.after))
    is_source = role == "source" and (
        not is_code(file.path) or any(path and ships(path, tree) for path, tree in sides)
    )
    earlier = File(file.old_path, old, deleted, is_source) if file.old_path else None
    return File(file.path, new, added, is_source, file.old_path != file.new_path, earlier=earlier)


def _read(
    reader: Reader, file: File, project: Project, report: FactReport, *, is_retry: bool = False
) -> list[Found]:
    try:
        return list(reader(file, project)) if file.data or reader in _OF_BOTH_SIDES else []
    except RecursionError:
        if not is_retry:
            if line := file.shorten():
                reason = f"what is nested deepest, from line {line}, was not read. Review it."
                report.gaps.append(Gap(_KIND, reason, NOT_ENTERED, file.path))
            return _read(reader, file, project, report, is_retry=True)
        reason = "it is nested too deeply to follow. Simplify it, or have it approved."
        if (gap := Gap(_KIND, reason, "unparsable", file.path)) not in report.gaps:
            report.gaps.append(gap)
        return []


def _at_the_base(now: dict[Reader, _Finds], project: Project) -> dict[Reader, _Counts]:
    """What these readers find before the change. One old file at a time is held in memory."""
    old: dict[Reader, _Counts] = {reader: Counter() for reader in now}
    holding = {(reader, file) for reader, found in now.items() for file, _ in found}
    for file in project.files:
        if not (earlier := file.earlier):
            continue
        side = partial(File, earlier.path, earlier.data, earlier.touched, earlier.is_source)
        plain = side()
        for reader, counts in old.items():
            holds = (reader, file) in holding
            read = side(also={each.name for each in file.functions}) if holds else plain
            counts.update((e.kind, e.about) for e in _read(reader, read, project, FactReport()))
    return old


def _without_the_old(found: _Finds, old: _Counts) -> Iterator[tuple[File, Found]]:
    """What was only moved, renamed or laid out anew is not the change's doing."""
    for file, each in sorted(found, key=lambda pair: pair[1].line in pair[0].touched):
        old[each.kind, each.about] -= 1
        if old[each.kind, each.about] < 0:
            yield file, each


def _fact(change: Change, file: File, found: Found) -> Fact[Shortcut]:
    detail = Shortcut(about=digest_of(found.about)[:24])
    if found.test:
        detail["test"] = found.test
    if found.older:
        detail["olderTests"] = list(found.older)
    if found.place:
        path, lines = found.place
        detail["replaced"] = {"file": path, "first": lines.start, "last": lines.stop - 1}
    line = max(found.line, 1)
    revisions = [change.base] if change.is_uncommitted else [change.base, change.head]
    return KINDS[found.kind].fact(
        statement=found.statement,
        evidence=Evidence(file.path, line, snippet=clip("".join(file.lines[line - 1 : line]))),
        command=shlex.join(["git", "diff", *revisions, "--", file.path]),
        detail=detail,
        method="static",
        confidence="exact" if found.is_plain else "approximate",
    )
