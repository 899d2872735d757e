"""GitLab's Code Quality report, which a merge request shows beside the lines."""

from tallygate.core.documents import Json, digest_of
from tallygate.core.text import printable
from tallygate.flow.approvals import GAP_RULE
from tallygate.flow.verdict import findings_of

_SEVERITIES = {"block": "blocker", "advise": "minor", "note": "info"}


def code_quality_report(verdict: Json) -> list[Json]:
    """The format cannot mark a finding as approved, so those are left out, and GitLab ends them."""
    entries = [
        _entry(
            each["rule"],
            each["message"],
            each["fingerprint"],
            each["level"],
            each.get("headLocation", each),
        )
        for each in findings_of(verdict)
        if "approval" not in each
    ]
    return entries + [
        _entry(GAP_RULE, f"Not evaluated: {gap['reason']}", _identity(gap), "block", gap)
        for gap in verdict["notEvaluated"]
        if gap["blocking"]
    ]


def _identity(gap: Json) -> str:
    return str(gap.get("fingerprint") or digest_of([gap["kind"], gap["reason"]])[:24])


def _entry(rule: str, message: str, fingerprint: str, level: str, place: Json) -> Json:
    return {
        "description": printable(f"{message} ({rule}, {fingerprint})"),
        "check_name": rule,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[level],
        "location": {"path": place.get("file") or ".", "lines": {"begin": place.get("line", 1)}},
    }
