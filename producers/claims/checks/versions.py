"""Whether the dependency versions that a claim states are those of the lockfiles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tallygate.core.facts import Fact, Gap
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.model import Check
from tallygate.producers.claims.subject import Subject
from tallygate.producers.deps.facts import LOOKED_UP, Absence, Dependency
from tallygate.producers.deps.lockfiles import Lockfile, read_lockfiles
from tallygate.producers.deps.measure import measure_packages

_NAME = r"(?<![\w@./-])(?P<name>@?[a-z][\w./-]{0,200}(?<![./-]))"
_VERSION = r"v?(?P<version>\d+(?:\.(?:\d+|x|\*))+(?:[-+.]?(?:a|b|rc|alpha|beta|post|dev)[.\d]*\d)?)"
_JOINT = (
    r"(?P<joint> ?(?:@|==) ?| ?\(?(?:version |版本 ?[为是]? ?|锁定[在为] ?)?"
    r"| (?:is |are )?(?:(?:pinned|locked|resolved|installed|resolves) (?:at|to|as) |at |is )"
    r"(?:version )?)(?<![a-z0-9])"
)
# Maven's names are group:artifact, and a version may follow after another colon.
_PACKAGE = r"(?P<group>(?:(?<![\w.-])[a-z][\w.-]{0,200}+:(?=[a-z]))?)" + _NAME
_COORDINATES = re.compile(r"(?<![\w.-])([\w.-]{1,200}+:[\w.-]{1,200}+):(?=\d)")
_FLAGS = re.IGNORECASE | re.ASCII
_STATED = re.compile(rf"{_PACKAGE}{_JOINT}{_VERSION}(?![\w%])", _FLAGS)
_FIELD = re.compile(rf"{_PACKAGE}(?:{_JOINT}|: ?)v?(?P<version>\d[\w.*+-]*(?<!\.))", _FLAGS)
_ABSENT = re.compile(
    rf"{_PACKAGE} (?:is )?(?:absent|not (?:a dependency|(?:present |listed )?in the lock ?file))"
    r"|(?:does not|doesn't) depend on (?P<object>(?:[\w.-]+:)?@?[\w./-]*\w)",
    _FLAGS,
)
# Advisories and advice name versions too, without saying that they are installed.
_OTHER_BEFORE = re.compile(
    r"(?:\b(?:(?:fixed|patched|introduced|added|removed|resolved|addressed) (?:in|by|with)"
    r"|(?:upgrad(?:e|ing)|updat(?:e|ing)|bump(?:ing)?|mov(?:e|ing)|prior|up)(?: \w+)? to"
    r"|before|after|since|until|from|through|below|above|than|unlike|affects?|affecting|not|was"
    r"|were|if|needs?|requires?|previously|formerly)|修复于|升级[到至]|低于|早于|影响)"
    r"(?: (?:use|using|on|only|the))? ?$",
    re.IGNORECASE,
)
_OTHER_AFTER = re.compile(
    r"\+|\)? ?(?:(?:and|or) (?:later|earlier|newer|older|above|below|up)|through|to v?\d|- ?v?\d"
    r"|->|→|fix|patche|introduce|adde|was\b|would|之前|以前|以[上下]|及以|中?修复)",
    re.IGNORECASE,
)
_INSTALLED = re.compile(
    r"(?:\b(?:pins?|pinned|locks?|locked|uses|using|ships|installs|installed|depends on)"
    r"|使用的?是?|锁定了?) ?$",
    re.IGNORECASE,
)


@dataclass
class Versions:
    subject: Subject

    @cached_property
    def _lockfiles(self) -> tuple[list[Lockfile], list[Gap]]:
        return read_lockfiles(self.subject.files.files)

    def __call__(self, grounding: Grounding) -> Iterator[Check]:
        claim = grounding.claim
        for text in (each.replace("`", "").replace("*" * 2, "") for each in claim.dependencies):
            if found := _ABSENT.match(text) or _FIELD.match(text):
                version = found.groupdict().get("version")
                name = found["group"] + found["name"] if found["name"] else found["object"]
                yield self._compare(name, version, grounding)
            else:
                problem = f"`Dependency: {text}` does not give a name and a version"
                yield Check("statement", "refuted", problem, "dependency-unreadable")
        for text in claim.statements():
            for name, version in self._stated(text.replace("`", ""), text in claim.prose):
                yield self._compare(name, version, grounding)

    def _stated(self, text: str, is_prose: bool) -> Iterator[tuple[str, str | None]]:
        text = _COORDINATES.sub(lambda at: f"{at[1]}@" if self._is_listed(at[1]) else at[0], text)
        for found in _STATED.finditer(text):
            before = text[max(0, found.start() - 40) : found.start()]
            if _OTHER_BEFORE.search(before) or _OTHER_AFTER.match(text, found.end()):
                continue
            asserted = bool(_INSTALLED.search(before) or re.search("pinned|locked", found["joint"]))
            # "uses TLS 1.2" is not about a package, but "uses left-pad@1.3.0" is.
            spelled = found["joint"].strip() in ("@", "==") or "pin" in before[-8:] + found["joint"]
            name = self._package(found)
            if (asserted and spelled) or ((asserted or not is_prose) and self._is_listed(name)):
                yield name, found["version"]
        for found in _ABSENT.finditer(text):
            if self._is_listed(name := self._package(found)):
                yield name, None

    def _package(self, found: re.Match[str]) -> str:
        """In a sentence, a word and a colon before a name may also be a label or a file."""
        if found["name"] is None:
            return found["object"]
        whole = found["group"] + found["name"]
        pins = (pin for each in self._lockfiles[0] for pin in each.find(found["name"]))
        return whole if any(":" in pin.name for pin in pins) else found["name"]

    def _is_listed(self, name: str) -> bool:
        return any(lockfile.find(name) for lockfile in self._lockfiles[0])

    def _compare(self, name: str, version: str | None, grounding: Grounding) -> Check:
        """No version says that the package is absent."""
        facts = measure_packages(*self._lockfiles, [name], self.subject.files.files).of(LOOKED_UP)
        if version:
            # In a repository of several projects, the cited lockfile is the one that is meant.
            facts = [fact for fact in facts if fact.evidence.file in grounding.paths] or facts
        agreeing = [fact for fact in facts if _agrees(fact, version)]
        fact = (agreeing or facts)[0]
        said = f"the report has {name} {f'at {version}' if version else 'absent'}"
        if agreeing:
            place = fact.evidence
            return Check(
                "statement", "established", fact.statement, "", place.file, place.line, fact.command
            )
        if any(
            each.status == "unknown" and (version or "pins" not in each.detail) for each in facts
        ):
            statement = f"{said}: {fact.statement}"
            return Check("statement", "unknown", statement, "version-unknown", command=fact.command)
        statement = f"{said}, but {fact.statement}"
        return Check(
            "statement", "refuted", statement, "version-contradicted", command=fact.command
        )


def _agrees(fact: Fact[Dependency | Absence], version: str | None) -> bool:
    pinned = fact.detail["resolvedVersions"]
    if version is None:
        return fact.status == "established" and not pinned
    # Maven's 31.1-jre is a build of 31.1.
    dots = r"\.|-(?=jre$|android$)" if fact.detail.get("ecosystem") == "Maven" else r"\."
    stated = re.split(dots, re.sub(r"(\.[x*])+$", "", version.lower()))
    for each in pinned:
        parts = re.split(dots, each.lower().removeprefix("v").partition("+")[0])
        if [*parts, "0", "0"][: len(stated)] == stated or each.removeprefix("v") == version:
            return True
    return False
