"""Gates one report against a folder, outside any audit.

gated = gate_report(text, Path("case"), Settings(verify=True))
gated.exit_code, [each.level for each in gated.findings], gated.to_json()
"""

from dataclasses import dataclass
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS, EXIT_UNMEASURED
from tallygate.core.facts import Fact, FactReport
from tallygate.gates.claims.assessment import Assessment, assess
from tallygate.producers.claims.facts import UNANSWERED, Unanswered
from tallygate.producers.claims.measure import Settings, measure_folder

__all__ = ["Gated", "Settings", "gate_report"]

GATED_VERSION = "1"


@dataclass(frozen=True)
class Gated:
    findings: list[Assessment]
    """Each has its `claim`, its `level`, and the `reasons` for which it is downgraded."""
    facts: FactReport

    @property
    def downgraded(self) -> int:
        return sum(bool(each.reasons) for each in self.findings)

    @property
    def unanswered(self) -> list[Fact[Unanswered]]:
        """The findings of `Settings.sarif` that the report passes over."""
        return self.facts.of(UNANSWERED)

    @property
    def exit_code(self) -> int:
        if self.downgraded or self.unanswered:
            return EXIT_BLOCKED
        return EXIT_UNMEASURED if self.facts.gaps else EXIT_PASS

    def to_json(self) -> Json:
        return {
            "schemaVersion": GATED_VERSION,
            "command": "gate",
            "subject": self.facts.subject,
            "findings": [each.to_json() for each in self.findings],
            "downgraded": self.downgraded,
            "unanswered": [
                {**each.detail, "message": each.statement}
                | {"file": each.evidence.file, "line": each.evidence.line}
                for each in self.unanswered
            ],
            "notEvaluated": [gap.to_json() for gap in self.facts.gaps],
            "exitCode": self.exit_code,
        }


def gate_report(text: str, folder: Path, settings: Settings | None = None) -> Gated:
    """The folder need not be under git. Raises `CannotMeasure` if no finding is readable."""
    facts = measure_folder(text, folder, settings or Settings())
    return Gated(assess(facts), facts)
