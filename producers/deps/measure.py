"""Dependency facts for named packages, or for what a change did to its lockfiles."""

import posixpath
import shlex
from collections.abc import Sequence
from functools import cache

from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.facts import Evidence, Fact, FactReport, Gap
from tallygate.core.files import FileSet
from tallygate.core.git import Tree
from tallygate.producers.deps.facts import (
    CHANGED,
    LOOKED_UP,
    Absence,
    Dependency,
    Difference,
    Pinned,
)
from tallygate.producers.deps.lockfiles import KIND, Lockfile, lockfile_format, read_lockfile
from tallygate.producers.deps.manifests import Manifest, manifests_in, may_belong
from tallygate.producers.deps.model import Pin
from tallygate.producers.deps.versions import direction, in_order


def measure_packages(
    lockfiles: list[Lockfile],
    unread: list[Gap],
    names: Sequence[str] | None,
    project: FileSet | None,
) -> FactReport:
    """One fact for each lockfile that has a package, or one for its absence. No `names` means all.

    An absence is of the whole `project`, if one is given, and otherwise of these lockfiles.
    """
    manifests = cache(lambda: list(manifests_in(project, project.paths)) if project else [])
    report = FactReport(gaps=list(unread), evaluated=[_evaluated(each) for each in lockfiles])
    if not lockfiles and not unread:
        report.not_applicable.append(Gap(KIND, "no lockfile was found", "no-lockfile"))
    if names is None:
        report.facts = [
            _presence(lockfile, pins[0].name, pins)
            for lockfile in lockfiles
            for _, pins in sorted(lockfile.packages.items())
        ]
    for name in names or ():
        found = [_presence(each, name, pins) for each in lockfiles if (pins := each.find(name))]
        report.facts += found or [_absence(report, lockfiles, unread, name, manifests())]
    return report


def measure_change(change: Change) -> FactReport:
    report = FactReport(subject={"repo": ".", "base": change.base, "head": change.head})
    for file in change.files:
        sides = [_side(change.before, file.old_path), _side(change.after, file.new_path)]
        if unread := [side for side in sides if isinstance(side, Gap)]:
            report.gaps.append(unread[-1])
        before, after = (side if isinstance(side, Lockfile) else None for side in sides)
        # If only the old side is unreadable, everything in the new one is news.
        if (lockfile := after or before) and not isinstance(sides[1], Gap):
            report.evaluated.append(_evaluated(lockfile))
            old, new = (side.packages if side else {} for side in (before, after))
            for key in sorted(old.keys() | new.keys()):
                if fact := _difference(change, before, after, old.get(key, []), new.get(key, [])):
                    report.facts.append(fact)
    if not report.evaluated and not report.gaps:
        report.not_applicable.append(Gap(KIND, "the change touches no lockfile", "no-lockfile"))
    return report


def _side(tree: Tree, path: str | None) -> Lockfile | Gap | None:
    kind = lockfile_format(path) if path else None
    return read_lockfile(tree, path, kind) if path and kind else None


def _evaluated(lockfile: Lockfile) -> Json:
    count = len(lockfile.packages)
    return {"kind": KIND, "count": count, "format": lockfile.format.name, "file": lockfile.path}


def _versions(lockfile: Lockfile, pins: list[Pin]) -> list[str]:
    return in_order(lockfile.format.ecosystem, (pin.version for pin in pins))


def _pinned(pin: Pin) -> Pinned:
    pinned = Pinned(name=pin.name, version=pin.version, line=pin.line)
    if pin.is_own:
        pinned["own"] = True
    return pinned


def _detail(lockfile: Lockfile, name: str, pins: list[Pin]) -> Dependency:
    detail: Dependency = {
        "lockfileType": lockfile.format.name,
        "ecosystem": lockfile.format.ecosystem,
        "dependency": name,
        "resolvedVersions": _versions(lockfile, pins),
        "locations": [pin.location or f"{lockfile.path}:{pin.line}" for pin in pins],
        "pins": [_pinned(pin) for pin in pins],
        "verb": "pins",
    }
    if lockfile.format.name == "go":
        detail["declaredVersions"] = in_order("Go", (pin.declared for pin in pins))
    return detail


def _presence(lockfile: Lockfile, name: str, pins: list[Pin]) -> Fact[Dependency | Absence]:
    detail = _detail(lockfile, name, pins)
    versions = ", ".join(detail["resolvedVersions"])
    real = "" if lockfile.format.key(name) in lockfile.packages else f" (as {pins[0].name})"
    if not versions:
        detail["reason"] = "listed_without_version"
    return LOOKED_UP.fact(
        statement=f"{lockfile.path} pins {name}{real} at {versions}"
        if versions
        else f"{lockfile.path} lists {name} without pinning a version",
        status="established" if versions else "unknown",
        evidence=Evidence(lockfile.path, pins[0].line),
        command=shlex.join(["tallygate", "deps", f"--lockfile={lockfile.path}", f"--dep={name}"]),
        method="static",
        detail=detail,
    )


def _unlocked(manifests: list[Manifest], lockfiles: list[Lockfile], name: str) -> list[str]:
    """The manifests that may bring in a package which no lockfile has."""
    folders = {posixpath.dirname(each.path) for each in lockfiles}

    def may_leave_out(manifest: Manifest) -> bool:
        """A project below a lockfile need not be in its workspace, and Gradle may lock a part."""
        return posixpath.dirname(manifest.path) not in folders or manifest.ecosystem == "Maven"

    return [
        each.path
        for each in manifests
        if may_belong(name, each.ecosystem)
        and (not each.is_locked or (may_leave_out(each) and each.names(name)))
    ]


def _absence(
    report: FactReport,
    lockfiles: list[Lockfile],
    unread: list[Gap],
    name: str,
    manifests: list[Manifest],
) -> Fact[Dependency | Absence]:
    partial = [each for each in lockfiles if each.listing.incomplete]
    for each in partial:
        reason = f"it may not list all that gets installed: {each.listing.incomplete}."
        if (gap := Gap(KIND, reason, "lockfile-incomplete", each.path)) not in report.gaps:
            report.gaps.append(gap)
    doubts = [gap.file for gap in unread] + [each.path for each in partial]
    paths = tuple(each.path for each in lockfiles)
    if doubts:
        reason = "lockfile_not_read" if unread else "lockfile_incomplete"
        statement = f"{name} was not found, but {', '.join(doubts)} cannot rule it out"
    elif lockfiles and (doubts := _unlocked(manifests, lockfiles, name)):
        reason = "manifest_not_locked"
        statement = f"{name} was not found, but no lockfile answers for {', '.join(doubts[:5])}"
    elif any(may_belong(name, each.format.ecosystem) for each in lockfiles):
        reason, statement = "absent_from_lockfile", f"{name} is absent from {', '.join(paths)}"
    else:
        reason, statement = "no_lockfile", f"No lockfile says whether {name} is used"
    detail = Absence(dependency=name, resolvedVersions=[], reason=reason)
    if lockfiles:
        detail["lockfileType"] = lockfiles[0].format.name
    return LOOKED_UP.fact(
        statement=statement,
        status="established" if reason == "absent_from_lockfile" else "unknown",
        evidence=Evidence([*paths, *doubts, "."][0], files=paths),
        command=shlex.join(["tallygate", "deps", f"--dep={name}"]),
        method="static",
        detail=detail,
    )


def _difference(
    change: Change, before: Lockfile | None, after: Lockfile | None, old: list[Pin], new: list[Pin]
) -> Fact[Difference] | None:
    lockfile = after if new else before
    assert lockfile
    was, now = _versions(lockfile, old), _versions(lockfile, new)
    if old and new and was == now:
        return None
    pin = next((pin for pin in new if pin.version not in was), (new or old)[0])
    if old and new:
        how = direction(lockfile.format.ecosystem, was, now)
        span = f"from {', '.join(was) or 'no pin'} to {', '.join(now) or 'no pin'}"
    else:
        how, span = "added" if new else "removed", f"at {', '.join(now or was) or 'no pin'}"
    revision = change.head if new else change.base
    return CHANGED.fact(
        statement=f"{pin.name} is {how} {span}",
        evidence=Evidence(lockfile.path, pin.line, revision),
        command=shlex.join(["git", "diff", change.base, change.head, "--", lockfile.path]),
        method="static",
        detail={**_detail(lockfile, pin.name, new), "change": how, "previousVersions": was},
    )
