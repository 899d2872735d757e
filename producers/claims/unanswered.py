"""The findings of a scanner that a report does not answer."""

import re
from collections.abc import Sequence
from pathlib import Path

from tallygate.core.facts import Fact, FactReport
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.facts import UNANSWERED, Unanswered
from tallygate.producers.claims.model import AWAITING
from tallygate.producers.claims.subject import Subject
from tallygate.producers.scan.facts import FINDING, ToolReport
from tallygate.producers.scan.measure import import_sarif

Alert = Fact[ToolReport]


def add_unanswered(
    report: FactReport, sarif: Path, subject: Subject, findings: Sequence[Grounding]
) -> None:
    """The scanner's findings are numbered as `tallygate sarif` numbers its claims."""
    imported = FactReport()
    import_sarif(imported, sarif, subject.files.files)
    alerts = dict(enumerate(imported.of(FINDING), 1))
    answered = {number for each in findings for number in _answered_by(each, alerts)}
    report.gaps += imported.gaps
    report.evaluated.append({"kind": FINDING.name, "count": len(alerts)})
    for number, alert in alerts.items():
        if number not in answered:
            detail = Unanswered(number=number, tool=alert.detail["tool"], rule=alert.detail["rule"])
            report.facts.append(
                UNANSWERED.fact(
                    alert.statement, alert.evidence, alert.command, detail, method="tool"
                )
            )


def _answered_by(finding: Grounding, alerts: dict[int, Alert]) -> set[int]:
    claim = finding.claim
    if claim.gates and all(gate.reason == AWAITING for gate in claim.gates):
        return set()
    said = "\n".join(claim.statements())
    named = {number for number, alert in alerts.items() if _names(said, alert.detail["rule"])}
    cited = {number for number, alert in alerts.items() if _cites(finding, alert)}
    # A dismissal may cite only the guard, far from the scanner's line.
    if claim.number in named and not named & cited:
        return {claim.number}
    if named:
        return named & cited
    return cited if len({alerts[number].detail["rule"] for number in cited}) == 1 else set()


def _names(text: str, rule: str) -> bool:
    """Semgrep's ids are long paths, of which people write the last part."""
    short = re.escape(re.split(r"[./]", rule)[-1] or rule)
    return bool(re.search(rf"(?<![\w-]){short}(?![\w-])", text, re.IGNORECASE))


def _cites(finding: Grounding, alert: Alert) -> bool:
    file, line = alert.evidence.file, alert.evidence.line
    return any(
        place.file == file
        and (not line or (place.line and place.line <= line <= (place.end_line or place.line)))
        for place in finding.places
    )
