"""Groups findings by their cause, so that a reviewer decides once about each."""

import posixpath
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from tallygate.core.documents import Json
from tallygate.core.text import counted
from tallygate.report.questions import Facts

_MANY = 5
"""A rule's findings are grouped by file, by folder or all together, to stay within this."""
_COMMIT = re.compile(r"[0-9a-f]{12}")


class Cause(NamedTuple):
    findings: list[Json]
    """The gravest first."""

    @property
    def level(self) -> str:
        return str(self.findings[0]["level"])

    @property
    def title(self) -> str:
        return str(self.findings[0]["summary"])

    @property
    def by_rule(self) -> list[list[Json]]:
        """Findings that share their explanation stand together."""
        groups: dict[tuple[str, ...], list[Json]] = {}
        for each in self.findings:
            key = each["gate"], each["rule"], each["level"], each["remedy"]
            groups.setdefault(key, []).append(each)
        return list(groups.values())

    @property
    def where(self) -> str:
        first, *others = dict.fromkeys(each["file"] for each in self.findings)
        return f"{first} and {counted(len(others), 'more file')}" if others else str(first)

    @property
    def blocking(self) -> list[Json]:
        return [each for each in self.findings if each["level"] == "block"]


def causes(findings: Sequence[Json], facts: Facts) -> list[Cause]:
    """`findings` come gravest first, and so do the causes."""
    fixes, places = _fixes_by_fact(facts), _places(findings)
    leader = list(range(len(findings)))

    def first_of(at: int) -> int:
        while leader[at] != at:
            leader[at] = leader[leader[at]]
            at = leader[at]
        return at

    holder: dict[Hashable, int] = {}
    for at, finding in enumerate(findings):
        for tie in _ties(finding, fixes, places[finding["rule"]][finding["file"]]):
            earlier, later = sorted((first_of(holder.setdefault(tie, at)), first_of(at)))
            leader[later] = earlier
    groups: dict[int, list[Json]] = {}
    for at, finding in enumerate(findings):
        groups.setdefault(first_of(at), []).append(finding)
    return [Cause(group) for group in groups.values()]


def _places(findings: Sequence[Json]) -> dict[str, dict[str, str]]:
    """For each rule, the file or folder under which each of its files is grouped."""
    places: dict[str, dict[str, str]] = {}
    for each in findings:
        places.setdefault(each["rule"], {})[each["file"]] = each["file"]
    for rule, files in places.items():
        folders = {file: posixpath.dirname(file) for file in files}
        if len(files) > _MANY:
            places[rule] = dict.fromkeys(files, "") if len({*folders.values()}) > _MANY else folders
    return places


def _ties(finding: Json, fixes: dict[str, str], place: str) -> Iterator[Hashable]:
    """Two findings have one cause if they share any of these."""
    file = finding["file"]
    for fact in (each for key in ("facts", "echoes", "clears") for each in finding.get(key, ())):
        yield fact
        if fact in fixes:
            yield fixes[fact]
    if "approval" not in finding:
        yield finding["rule"], finding["level"], place
    for line in finding.get("excerpt", ()):
        if line["sign"] != " " and line["text"].strip():
            yield file, line["number"], line["sign"], line["text"]


def _fixes_by_fact(facts: Facts) -> dict[str, str]:
    """The security fix that each fact of `history` or `runs` is about."""
    fixes = {}
    for fact in (f for name in ("history", "runs") for f in facts.get(name, {}).get("facts", ())):
        detail = fact["detail"]
        is_fix = detail.get("classification") == "security"
        named = fact["evidence"].get("commit") if is_fix else detail.get("securityFix")
        if commit := _COMMIT.match(named or ""):
            fixes[fact["id"]] = commit[0]
    return fixes
