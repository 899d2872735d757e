"""The level that each claim earned, from the facts about it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tallygate.core.documents import Json
from tallygate.core.facts import Fact, FactReport
from tallygate.gates.claims.form import faults_of_form
from tallygate.gates.claims.reasons import Reason
from tallygate.producers.claims.facts import CHECK, CLAIM, Checked, Stated
from tallygate.producers.claims.model import FALSE_POSITIVE, GATES, PASS, TRUE_POSITIVE, Claim

OBSERVATION = "observation"


@dataclass(frozen=True)
class Assessment:
    claim: Claim
    fact: Fact[Stated]
    checks: list[Fact[Checked]]
    strict: bool

    def _of(self, topic: str, status: str = "established") -> list[Fact[Checked]]:
        return [f for f in self.checks if f.detail["topic"] == topic and f.status == status]

    @property
    def location(self) -> Fact[Checked] | None:
        """The first cited line that exists."""
        return next((fact for fact in self._of("location") if fact.evidence.line), None)

    @cached_property
    def reasons(self) -> list[Reason]:
        """Every reason for a downgrade."""
        refuted = [_reason(fact) for fact in self.checks if fact.status == "refuted"]
        demanded = self._strict_faults() if self.strict else ()
        return list(dict.fromkeys([*faults_of_form(self.claim), *refuted, *demanded]))

    def _strict_faults(self) -> Iterator[Reason]:
        claim = self.claim
        if claim.conclusion == TRUE_POSITIVE and not claim.control:
            yield Reason("control-missing", "--strict demands a Control for a TRUE POSITIVE")
        # A location that is cited and missing has a reason of its own.
        cites = any(map(_has_text, self._of("location"))) or any(
            self._of(each, "refuted") for each in ("location", "commit")
        )
        if claim.conclusion == FALSE_POSITIVE and not cites and not self._of("commit", "unknown"):
            demand = "--strict demands a cited location for a dismissal"
            blank = ", and the cited lines are blank" if self.location else ""
            yield Reason("location-missing", demand + blank)
        elif claim.conclusion == FALSE_POSITIVE and not self._is_tested:
            demand = "--strict demands a counterfactual or a checked fact for a dismissal"
            waiting = ", and its Guard is tried only with --allow-exec" * claim.is_counterfactual
            yield Reason("dismissal-unproved", demand + waiting)
        yield from map(_reason, self._of("dependence", "unknown") + self._of("quote", "unknown"))
        yield from map(_reason, self._unexecuted)

    @property
    def _is_tested(self) -> bool:
        """Whether a dismissal was put to a test. One that failed has a reason of its own."""
        if any(fact.status == "refuted" for fact in self.checks):
            return True
        tried = self.claim.is_counterfactual and self.verification != "not-run"
        return tried or any(fact.detail.get("ground") for fact in self._of("statement"))

    @property
    def _unexecuted(self) -> list[Fact[Checked]]:
        doubts = self._of("execution", "unknown")
        return [fact for fact in doubts if fact.detail["code"] != "lines-not-traced"]

    @property
    def _is_demonstrated(self) -> bool:
        shown = self._of("counterfactual" if self.claim.conclusion == FALSE_POSITIVE else "control")
        return bool(shown) and not (self._unexecuted and not self._of("execution"))

    @property
    def unchecked(self) -> list[Reason]:
        """What could be neither confirmed nor refuted."""
        unknown = (_reason(fact) for fact in self.checks if fact.status == "unknown")
        return [reason for reason in unknown if reason not in self.reasons]

    @property
    def level(self) -> str:
        if self.reasons:
            return OBSERVATION
        steps = {
            "grounded": (self.location or self._of("statement"))
            and not self._of("commit", "unknown"),
            "reproduced": self._of("reproduce"),
            "demonstrated": self._is_demonstrated,
        }
        level = "well-formed"
        for name, earned in steps.items():
            if not earned:
                break
            level = name
        return level

    @property
    def verification(self) -> str:
        """What came of the Reproduce command."""
        if not self.claim.reproduce:
            return "no-command"
        ran = [fact for fact in self.checks if fact.detail["topic"] == "reproduce"]
        code = ran[0].detail.get("code", "verified") if ran else "not-run"
        return code.removeprefix("reproduce-")

    @property
    def unconfined(self) -> bool:
        return any(f.detail.get("confinement", {}).get("sandbox") == "none" for f in self.checks)

    def six_gates(self) -> Iterator[tuple[str, str]]:
        """Each gate's label, and what the report says of it."""
        for number, name in GATES.items():
            stated = [each for each in self.claim.gates if each.number == number and each.status]
            said = "; ".join(": ".join(filter(None, (g.status, g.reason))) for g in stated)
            yield (
                f"Gate {number} ({name})",
                said or (PASS if self.claim.all_passed else "not stated"),
            )

    def to_json(self) -> Json:
        claim = self.claim
        outcome: Json = {
            "level": self.level,
            "downgraded": bool(self.reasons),
            "violations": [reason.message for reason in self.reasons],
            "reasons": [reason.to_json() for reason in self.reasons],
        }
        if not claim.conclusion:
            return outcome | {"unparseable": claim.header}
        first = claim.evidence[0] if claim.evidence else None
        return outcome | {
            "number": claim.number,
            "verdict": claim.conclusion,
            "claim": claim.claim,
            "evidence": first
            and {
                "file": first.file,
                "line": first.line,
                "endLine": first.end_line,
                "commit": first.commit,
                "raw": first.raw or str(first),
            },
            "reproduce": claim.reproduce or None,
            "expect": claim.expect,
            "control": claim.control or None,
            "guards": [
                {"at": guard.at and str(guard.at), "unguarded": guard.instead or None}
                for guard in claim.guards
            ],
            "impact": claim.impact or None,
            "exploitability": claim.exploitability or None,
            "allGatesPassed": claim.all_passed,
            "gates": [vars(gate) for gate in claim.gates],
            "verification": self.verification,
            "unchecked": [reason.to_json() for reason in self.unchecked],
            "checks": [_check_json(fact) for fact in self.checks],
        }


def _has_text(location: Fact[Checked]) -> bool:
    return any(line.strip() for line in location.detail["text"])


def _reason(fact: Fact[Checked]) -> Reason:
    return Reason(fact.detail["code"], fact.statement)


def _check_json(fact: Fact[Checked]) -> Json:
    detail = {name: value for name, value in fact.detail.items() if name != "position"}
    return detail | {"status": fact.status, "statement": fact.statement, "command": fact.command}


def assess(report: FactReport) -> list[Assessment]:
    checks = defaultdict(list)
    for fact in report.of(CHECK):
        checks[fact.detail["position"]].append(fact)
    return [
        Assessment(
            Claim.from_json(fact.detail["stated"]),
            fact,
            checks[fact.detail["position"]],
            report.subject["strict"],
        )
        for fact in report.of(CLAIM)
    ]
