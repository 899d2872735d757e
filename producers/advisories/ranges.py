"""Whether a version lies in an OSV record's ranges. `univers` orders the versions."""

import re
from typing import Any

from univers import versions

from tallygate.producers.advisories.records import Affected, Range
from tallygate.producers.deps.versions import version_key

_SCHEMES = {
    "pypi": versions.PypiVersion,
    "npm": versions.SemverVersion,
    "crates.io": versions.SemverVersion,
    "go": versions.SemverVersion,
    "rubygems": versions.RubygemsVersion,
    "nuget": versions.NugetVersion,
    "maven": versions.MavenVersion,
}


class Unordered(Exception):
    """A version that has no place in its ecosystem's order."""


def package_key(ecosystem: str, name: str) -> tuple[str, str]:
    ecosystem = ecosystem.partition(":")[0].lower()
    return ecosystem, re.sub(r"[-_.]+", "-", name.lower()) if ecosystem == "pypi" else name.lower()


def _parsed(ecosystem: str, version: str) -> Any:
    name = package_key(ecosystem, "")[0]
    # The library knows neither Composer's four parts nor its patch releases.
    if name == "packagist" and (key := version_key("Packagist", version)) is not None:
        return key
    scheme = _SCHEMES.get(name)
    if not scheme or not re.match(r"[vV]?\d", version):
        raise Unordered(version)
    try:
        # Build metadata and local labels do not make another release.
        return scheme(version.partition("+")[0])
    except Exception as error:  # Each scheme raises its own kind.
        raise Unordered(version) from error


def covers(affected: Affected, version: str) -> bool:
    """Raises `Unordered` if only a comparison that cannot be made could tell."""
    if version.removeprefix("v") in (each.removeprefix("v") for each in affected.versions):
        return True
    ranges = [each for each in affected.ranges if each.type != "GIT"]
    if not ranges and not affected.versions:
        raise Unordered("a range of commits")
    doubt = None
    for each in ranges or [
        Range("", (("introduced", v), ("last_affected", v))) for v in affected.versions
    ]:
        try:
            if _in_range(affected.ecosystem, each, version):
                return True
        except Unordered as error:
            doubt = error if ranges or error.args == (version,) else doubt
    if doubt:
        raise doubt
    return False


def _in_range(ecosystem: str, span: Range, version: str) -> bool:
    """The evaluation that the OSV schema describes: replay the events in order of version."""
    inside = ("introduced", "0") in span.events
    bounds = [event for event in span.events if event not in (("introduced", "0"), ("limit", "*"))]
    if not bounds:
        return inside
    ours = _parsed(ecosystem, version)
    # At one version, a range ends before the next begins, and includes its last affected version.
    rank = {"limit": 0, "fixed": 0, "introduced": 1, "last_affected": 2}
    events = sorted(
        ((_parsed(ecosystem, at), kind) for kind, at in bounds), key=lambda e: rank[e[1]]
    )
    events.sort(key=lambda event: event[0])
    limits = [at for at, kind in events if kind == "limit"]
    if limits and ("limit", "*") not in span.events and not ours < limits[-1]:
        return False
    for at, kind in events:
        if kind != "limit" and (at < ours if kind == "last_affected" else not ours < at):
            inside = kind == "introduced"
    return inside
