"""The advisories that cover a dependency after a change, and whether they did before it."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from tallygate.core.change import Change
from tallygate.core.facts import NOT_ENTERED, Evidence, Fact, FactReport, Gap
from tallygate.producers.advisories.facts import ADVISORY, Exposure
from tallygate.producers.advisories.ranges import Unordered, covers, package_key
from tallygate.producers.advisories.records import Advisory, Affected, Extent, read_advisories
from tallygate.producers.deps.facts import CHANGED, Difference, Pinned
from tallygate.producers.deps.manifests import manifests_in

KIND = ADVISORY.name

_Changed = Fact[Difference]
_Key = tuple[str, str]
_Entries = list[tuple[Advisory, Affected]]


def measure(change: Change, dependencies: FactReport, source: Path) -> FactReport:
    report = FactReport(
        subject=dependencies.subject,
        gaps=list(dependencies.gaps),
        not_applicable=dependencies.not_applicable,
    )
    changed = [fact for fact in dependencies.of(CHANGED) if _foreign_pins(fact)]
    entries: dict[_Key, _Entries] = {key: [] for fact in changed for key in _keys(fact)}
    count, extent, known = 0, Extent(), set[_Key]()
    for advisory in read_advisories(source, extent):
        count += 1
        for affected in advisory.affected:
            known.add(key := package_key(affected.ecosystem, affected.name))
            if key in entries:
                entries[key].append((advisory, affected))
    report.gaps += [*_unanswered(changed, known, extent), *_unlocked(change, known)]
    if report.gaps:
        report.not_applicable = []
    # A package that moves to another lockfile of the same folder was there before.
    earlier: dict[tuple[_Key, str], list[str]] = defaultdict(list)
    for fact in dependencies.of(CHANGED):
        earlier[_place(fact)] += fact.detail["previousVersions"]
    for fact in changed:
        relevant = [entry for key in _keys(fact) for entry in entries[key]]
        for group in _by_vulnerability(relevant):
            _match(report, fact, earlier[_place(fact)], group)
    if dependencies.evaluated:
        report.evaluated.append({"kind": KIND, "count": count})
    return report


def _foreign_pins(fact: _Changed) -> list[Pinned]:
    return [pin for pin in fact.detail["pins"] if not pin.get("own")]


def _unanswered(changed: list[_Changed], known: set[_Key], extent: Extent) -> Iterator[Gap]:
    """Where the records could not have shown a vulnerability, even if there is one."""
    covered = {ecosystem for ecosystem, _ in known}
    for path, ecosystem in sorted({(f.evidence.file, f.detail["ecosystem"]) for f in changed}):
        if ecosystem.lower() not in covered:
            reason = f"none of the advisories is about {ecosystem}. Add those of that ecosystem."
            yield Gap(KIND, reason, "ecosystem-not-covered", path)
        elif extent.unfinished:
            reason = f"{extent.unfinished[0]} is one page of a longer reply. Add the other pages."
            yield Gap(KIND, reason, "advisories-partial", path)
        elif extent.bare:
            reason = "some of the advisories are only entries of an index. Give the whole records."
            yield Gap(KIND, reason, "advisories-partial", path)


def _unlocked(change: Change, known: set[_Key]) -> Iterator[Gap]:
    """Changed manifests whose versions no lockfile pins."""
    files = {file.path: file for file in change.files if file.new_id}
    for manifest in manifests_in(change.after, files):
        if manifest.is_locked:
            continue
        ours = sorted(name for kind, name in known if kind == manifest.ecosystem.lower())
        lowered = manifest.text.lower()
        named = (n for n in ours if n.rpartition(":")[2] in lowered and manifest.names(n))
        if package := next(named, None):
            reason = f"it names {package}, which has advisories, and no lockfile pins its version."
            remedy = "Commit a lockfile, or have this approved."
            yield Gap(KIND, f"{reason} {remedy}", "manifest-not-locked", manifest.path)
        else:
            reason = "no lockfile says what it installs, so that was not compared with advisories."
            yield Gap(KIND, reason, NOT_ENTERED, manifest.path)


def _keys(fact: _Changed) -> list[_Key]:
    """An alias or a replacement installs a package of another name."""
    names = [fact.detail["dependency"], *(pin["name"] for pin in fact.detail["pins"])]
    return list(dict.fromkeys(package_key(fact.detail["ecosystem"], name) for name in names))


def _place(fact: _Changed) -> tuple[_Key, str]:
    return _keys(fact)[0], fact.evidence.file.rpartition("/")[0]


def _by_vulnerability(entries: _Entries) -> list[_Entries]:
    """Several databases describe one vulnerability, each naming the others as aliases."""
    groups: list[tuple[set[str], _Entries]] = []
    for entry in sorted(entries, key=lambda entry: entry[0].id):
        names = {entry[0].id, *entry[0].aliases}
        if group := next((each for each in groups if each[0] & names), None):
            group[0].update(names)
            group[1].append(entry)
        else:
            groups.append((names, [entry]))
    return [members for _, members in groups]


def _covered(group: _Entries, versions: Iterable[str]) -> tuple[list[str], list[str]]:
    """The versions that are affected, and those of which it cannot be said."""
    answers: dict[str, bool] = {}
    for version in versions:
        for _, affected in group:
            try:
                if covers(affected, version):
                    answers[version] = True
            except Unordered:
                answers.setdefault(version, False)
    return [v for v in answers if answers[v]], [v for v in answers if not answers[v]]


def _match(report: FactReport, fact: _Changed, before: list[str], group: _Entries) -> None:
    advisory, name, path = group[0][0], fact.detail["dependency"], fact.evidence.file
    foreign = {pin["version"] for pin in _foreign_pins(fact)}
    pinned = [version for version in fact.detail["resolvedVersions"] if version in foreign]
    notices = [affected.notice for _, affected in group]
    now, undecided = _covered(group, pinned)
    was = _covered(group, before)[0]
    new = [version for version in undecided if version not in before] if pinned else ["no pin"]
    if new and not now and not was and not all(notices):
        reason = (
            f"{name} at {', '.join(new)} cannot be compared with its advisories. "
            "Pin a released version."
        )
        if (gap := Gap(KIND, reason, "version-unordered", path)) not in report.gaps:
            report.gaps.append(gap)
    if not now:
        return
    ranges = [each for _, affected in group for each in affected.ranges if each.type != "GIT"]
    line = next((pin["line"] for pin in fact.detail["pins"] if pin["version"] in now), None)
    aliases = {each for record, _ in group for each in (record.id, *record.aliases)}
    detail = Exposure(
        advisory=advisory.id,
        aliases=sorted(aliases - {advisory.id}),
        summary=advisory.summary,
        ecosystem=fact.detail["ecosystem"],
        dependency=name,
        affectedVersions=now,
        previouslyAffectedVersions=was,
        fixedIn=sorted({at for r in ranges for kind, at in r.events if kind == "fixed"}),
    )
    if all(notices):
        detail["notice"] = notices[0]
    report.facts.append(
        ADVISORY.fact(
            statement=f"{advisory.id} covers {name} {', '.join(now)}",
            evidence=Evidence(path, line or fact.evidence.line, fact.evidence.commit),
            command=shlex.join(["tallygate", "deps", f"--lockfile={path}", f"--dep={name}"]),
            method="static",
            detail=detail,
        )
    )
