"""Facts: what producers measured, and what they could not. No judgement."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from tallygate import __version__
from tallygate.core.documents import Json, without_empty

FACTS_VERSION = "0.1"

Status = Literal["established", "unknown", "refuted"]

# Gaps with these codes are listed, and do not make a gate incomplete.
SWITCHED_OFF = "switched-off"
"""The caller asked not to look."""
NEW_FILE = "new-file"
"""A file that was not read, and that can have taken nothing away."""
NOT_ENTERED = "not-entered"
"""Something that is outside the audit, such as a submodule's content."""
ONLY_LISTED = (SWITCHED_OFF, NEW_FILE, NOT_ENTERED)

_ID_PREFIXES = {"test_coverage": "coverage"}


@dataclass(frozen=True)
class Evidence:
    file: str
    line: int | None = None
    commit: str | None = None
    files: tuple[str, ...] = ()
    snippet: str | None = None

    def to_json(self) -> Json:
        return {"file": self.file} | without_empty(
            line=self.line, commit=self.commit, files=list(self.files), snippet=self.snippet
        )


@dataclass(frozen=True)
class Fact:
    kind: str
    statement: str
    evidence: Evidence
    command: str
    """Derives the fact again when run at the root of the repository."""
    detail: Json = field(default_factory=dict)
    status: Status = "established"
    method: Literal["command", "static", "tool"] = "command"
    confidence: Literal["exact", "approximate"] = "exact"
    id: str = ""
    """Given when the report is written."""

    @classmethod
    def from_json(cls, document: Json) -> "Fact":
        evidence = document["evidence"] | {"files": tuple(document["evidence"].get("files", ()))}
        fields: Json = document | {"evidence": Evidence(**evidence)}
        return cls(**fields)


@dataclass(frozen=True)
class Gap:
    """Something that was not looked at. The reason ends with the remedy, if there is one."""

    kind: str
    reason: str
    code: str = ""
    file: str = ""
    transient: bool = field(default=False, compare=False)
    """It may close with no change to the inputs, so the report is not cached."""

    def to_json(self) -> Json:
        return without_empty(kind=self.kind, reason=self.reason, code=self.code, file=self.file)


@dataclass
class FactReport:
    facts: list[Fact] = field(default_factory=list)
    evaluated: list[Json] = field(default_factory=list)
    """What was looked at: `kind` and `count`, and optionally `format`."""
    gaps: list[Gap] = field(default_factory=list)
    """Could not look."""
    not_applicable: list[Gap] = field(default_factory=list)
    """Nothing to look at."""
    subject: Json = field(default_factory=dict)

    def of_kind(self, kind: str) -> list[Fact]:
        return [fact for fact in self.facts if fact.kind == kind]

    def to_json(self, producer: str, purpose: str) -> Json:
        name = f"tallygate-{producer}"
        numbers: Counter[str] = Counter()
        facts = []
        for fact in self.facts:
            numbers[fact.kind] += 1
            identifier = f"{_ID_PREFIXES.get(fact.kind, fact.kind)}-{numbers[fact.kind]}"
            facts.append(vars(fact) | {"id": identifier, "evidence": fact.evidence.to_json()})
        return {
            "schemaVersion": FACTS_VERSION,
            "producer": {"name": name, "version": __version__, "purpose": purpose},
            "subject": self.subject,
            "facts": facts,
            "coverage": {
                "evaluated": [{"producer": name} | entry for entry in self.evaluated],
                "notEvaluated": [gap.to_json() for gap in self.gaps],
                "notApplicable": [gap.to_json() for gap in self.not_applicable],
            },
        }

    @classmethod
    def from_json(cls, document: Json) -> "FactReport":
        coverage = document["coverage"]
        return cls(
            facts=[Fact.from_json(fact) for fact in document["facts"]],
            evaluated=coverage["evaluated"],
            gaps=[Gap(**gap) for gap in coverage["notEvaluated"]],
            not_applicable=[Gap(**gap) for gap in coverage["notApplicable"]],
            subject=document["subject"],
        )
