"""A claim as its report states it, and what came of checking it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from tallygate.core.documents import Json
from tallygate.core.facts import Status
from tallygate.producers.claims.facts import Observed, Topic

TRUE_POSITIVE, FALSE_POSITIVE, INCONCLUSIVE = "TRUE POSITIVE", "FALSE POSITIVE", "INCONCLUSIVE"
PASS, FAIL, NOT_EVALUATED = "PASS", "FAIL", "NOT EVALUATED"

AWAITING = "awaiting adjudication"
"""The reason of every gate of a claim that nobody has judged yet."""

GATES = {
    1: "Process",
    2: "Reachability",
    3: "Real Impact",
    4: "PoC Verification",
    5: "Mathematical Boundary",
    6: "Environment",
}


@dataclass(frozen=True)
class Citation:
    file: str
    line: int | None = None
    end_line: int | None = None
    commit: str | None = None
    raw: str = ""

    def __str__(self) -> str:
        lines = f":{self.line}" if self.line is not None else ""
        lines += f"-{self.end_line}" if self.end_line is not None else ""
        return self.file + lines + (f" ({self.commit})" if self.commit else "")


@dataclass
class GateEntry:
    number: int
    name: str
    status: str
    """Empty if the report gives none that can be read."""
    reason: str


@dataclass
class Quote:
    text: str
    of: list[Citation]
    """It stands at one of these. With none, at any place that the claim cites."""
    implied: bool = False
    """Code that is shown with a citation, but not labelled as a quote."""


@dataclass
class Guard:
    """Lines that are said to stop the attack."""

    at: Citation | None
    """None if the report gives no place that can be read."""
    instead: str = ""
    """What stands there once the guard is taken out. Empty if it can simply go."""


@dataclass
class Claim:
    number: int | None = None
    conclusion: str = ""
    """The author's verdict. Empty if the header could not be read."""
    claim: str = ""
    header: str = ""
    evidence: list[Citation] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)
    gates: list[GateEntry] = field(default_factory=list)
    all_passed: bool = False
    impact: str = ""
    exploitability: str = ""
    dependencies: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    reproduce: str = ""
    expect: list[str] = field(default_factory=list)
    control: str = ""
    guards: list[Guard] = field(default_factory=list)
    scripts: list[tuple[str, str]] = field(default_factory=list)
    """Paths and their content."""
    surplus: list[str] = field(default_factory=list)
    """Commands after the first of their field, which are never run."""
    prose: list[str] = field(default_factory=list)
    """The finding's other lines."""

    @property
    def is_counterfactual(self) -> bool:
        """Whether its proof is an attack that is said to fail because of its guards."""
        program = self.reproduce.removeprefix("$ ").strip().partition(" ")[0]
        runs_code = program.rpartition("/")[2] not in ("", "git", "tallygate")
        return self.conclusion == FALSE_POSITIVE and bool(self.guards) and runs_code

    def statements(self) -> Iterator[str]:
        """What the author asserts in words."""
        yield from (self.claim, *(gate.reason for gate in self.gates), self.impact, *self.prose)

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, document: Json) -> "Claim":
        nested: Json = {
            "evidence": [Citation(**each) for each in document["evidence"]],
            "quotes": [
                Quote(**q | {"of": [Citation(**c) for c in q["of"]]}) for q in document["quotes"]
            ],
            "gates": [GateEntry(**each) for each in document["gates"]],
            "guards": [
                Guard(each["at"] and Citation(**each["at"]), each["instead"])
                for each in document.get("guards", [])
            ],
        }
        return cls(**document | nested)


@dataclass(frozen=True)
class Check:
    """One part of a claim, held against the repository."""

    topic: Topic
    status: Status
    statement: str
    code: str = ""
    """Why it is not established."""
    file: str = ""
    line: int | None = None
    command: str = ""
    detail: Observed = field(default_factory=Observed)
    gap: bool = False
    """It was asked for and could not be made, so the result is incomplete."""
