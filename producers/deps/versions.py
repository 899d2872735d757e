"""The order of versions, to tell an upgrade from a downgrade."""

import re
from collections.abc import Iterable
from typing import Any

# Composer puts a patch release, such as 2.4.6-p3, after the release that it patches.
_COMPOSER_STAGES = {
    name: rank
    for rank, names in enumerate(("dev", "a alpha", "b beta", "rc", "stable", "p pl patch"))
    for name in names.split()
}
_NUMBERED = re.compile(r"[vV]?(\d{1,30}(?:\.\d{1,30})*)([^+]*)(\+.*)?")


def version_key(ecosystem: str, version: str) -> Any:
    """None for a version that has no order, such as a branch name."""
    if ecosystem == "PyPI":
        from packaging.version import Version

        try:
            return Version(version)
        except ValueError:
            return None
    if ecosystem == "Maven":
        from univers.versions import MavenVersion

        # Here a label such as Final or SP1 marks no prerelease.
        return MavenVersion(version) if re.fullmatch(r"\d[\w.+-]{0,100}", version) else None
    if not (found := _NUMBERED.fullmatch(version)):
        return None
    release = [int(number) for number in found[1].split(".")]
    while release and not release[-1]:
        release.pop()
    labels = re.findall(r"\d{1,30}|[a-z]+", found[2].lower())
    if ecosystem == "Packagist":
        stability = _COMPOSER_STAGES.get(labels[0] if labels else "stable")
        numbers = [int(each) for each in labels if each.isdigit()]
        # `1.0-beta2-dev` comes just before `1.0-beta2`.
        return None if stability is None else (release, stability, numbers, "dev" not in labels)
    # A prerelease comes before its release, and in it numbers come before words.
    stage = 0 if labels else 1
    return (
        release,
        stage,
        [(0, int(each), "") if each.isdigit() else (1, 0, each) for each in labels],
    )


def in_order(ecosystem: str, versions: Iterable[str | None]) -> list[str]:
    keys = {version: version_key(ecosystem, version) for version in versions if version}
    ordered = sorted((key, version) for version, key in keys.items() if key is not None)
    return [version for _, version in ordered] + sorted(v for v in keys if keys[v] is None)


def direction(ecosystem: str, before: list[str], after: list[str]) -> str:
    """How a package that is on both sides changed. Any step down is a downgrade."""
    keys = {version: version_key(ecosystem, version) for version in before + after}
    gone = [keys[version] for version in before if version not in after]
    come = [keys[version] for version in after if version not in before]
    if not gone or not come or None in gone + come:
        return "changed"
    if max(come) < max(gone) or min(come) < min(gone):
        return "downgraded"
    return "changed" if come == gone else "upgraded"
