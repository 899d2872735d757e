"""Assessed claims as the findings of an audit."""

from collections.abc import Iterator

from tallygate.core.facts import SWITCHED_OFF, FactReport, Gap
from tallygate.core.gate import Finding, Line
from tallygate.gates.claims import DISMISSAL, DOWNGRADED, UNANSWERED, UNDECIDED, VULNERABILITY
from tallygate.gates.claims.assessment import Assessment, assess
from tallygate.producers.claims import facts
from tallygate.producers.claims.model import FALSE_POSITIVE, INCONCLUSIVE, TRUE_POSITIVE

_UPHELD = {TRUE_POSITIVE: VULNERABILITY, FALSE_POSITIVE: DISMISSAL, INCONCLUSIVE: UNDECIDED}


def findings(report: FactReport) -> Iterator[Finding | Gap]:
    assessed = assess(report)
    yield from map(_finding, assessed)
    for fact in report.of(facts.UNANSWERED):
        yield Finding(
            rule=UNANSWERED.id,
            message=f"no finding answers this: {fact.statement}",
            file=fact.evidence.file,
            line=fact.evidence.line,
            identity=(fact.statement,),
            facts=(fact.id,),
        )
    if any(each.verification == "not-run" for each in assessed):
        yield Gap("claim", "the claims' commands were not run. Pass --verify.", SWITCHED_OFF)


def title(assessed: Assessment) -> str:
    claim = assessed.claim
    stated = f"BUG #{claim.number} {claim.conclusion} — {claim.claim}"
    return stated if claim.conclusion else claim.header


def details(assessed: Assessment) -> Iterator[tuple[str, str]]:
    claim = assessed.claim
    if claim.conclusion:
        yield from assessed.six_gates()
    if claim.impact:
        yield "Impact", claim.impact
    if assessed.unconfined:
        yield "Sandbox", "none: its commands ran with --no-sandbox"
    for reason in assessed.unchecked:
        yield "Unchecked", f"{reason.message.rstrip('.')}. {reason.remedy}".strip()


def _finding(assessed: Assessment) -> Finding:
    claim, location, reasons = assessed.claim, assessed.location, assessed.reasons
    line = location.evidence.line if location else None
    text = location.detail["text"] if location else []
    return Finding(
        rule=DOWNGRADED.id if reasons else _UPHELD[claim.conclusion].id,
        message=title(assessed),
        file=location.evidence.file if location else ".",
        line=line,
        identity=(claim.conclusion, claim.claim, *(reason.code for reason in reasons)),
        excerpt=tuple(Line(number, each) for number, each in enumerate(text, line or 1)),
        details=(
            ("Level", assessed.level),
            *(("Downgraded", reason.message) for reason in reasons),
            *details(assessed),
        ),
        # Only a command that has run confined is offered to the reader.
        command=claim.reproduce if assessed.verification == "verified" else "",
        remedy=" ".join(dict.fromkeys(reason.remedy for reason in reasons)),
        facts=(assessed.fact.id, *(check.id for check in assessed.checks)),
    )
