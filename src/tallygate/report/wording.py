"""The phrases and groupings that all reports share."""

from collections import defaultdict
from collections.abc import Iterable

from tallygate.core.documents import Json
from tallygate.core.text import counted
from tallygate.flow.verdict import findings_of

TITLES = {"pass": "Passed", "block": "Blocked", "incomplete": "Could not measure"}
LABELS = {"block": "error", "advise": "warning", "note": "note"}
SAID = "What was said, and what was found"
NOTHING = "nothing to look at"
# Agents read every report, so none of them tells its reader to approve.
ASK_A_PERSON = "If this is intended, ask a person to review and approve it:"
IN_A_REVIEW = "can paste a finding's command into an approving review, or this one for them all:"


def headline(verdict: Json) -> str:
    levels = [finding["level"] for finding in findings_of(verdict)]
    blocking, advisory = levels.count("block"), levels.count("advise")
    parts = [counted(blocking, "blocking finding") if blocking else "no blocking finding"]
    parts += [counted(advisory, "warning")] if advisory else []
    approvals = verdict["approvals"]
    accepted = [each for each in approvals if each["status"] == "accepted"]
    if accepted:
        unsigned = sum(not is_vouched(each) for each in accepted)
        parts.append(f"{len(accepted)} approved" + (f" ({unsigned} unsigned)" if unsigned else ""))
    for status in ("rejected", "stale"):
        if number := sum(each["status"] == status for each in approvals):
            parts.append(counted(number, f"{status} approval"))
    if gaps := verdict["notEvaluated"]:
        parts.append(f"{counted(len(gaps), 'thing')} not evaluated")
    if suppressed := sum(result["suppressed"] for result in verdict["gates"]):
        parts.append(f"{suppressed} switched off by policy")
    return ", ".join(parts)


def statements(verdict: Json) -> list[Json]:
    """One row for each sentence and outcome, since a sentence may state several things."""
    rows: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in verdict.get("account", ()):
        found = rows[each["outcome"], each["said"]]
        found += [each["found"]] if each["found"] not in found else []
    return [
        {"outcome": outcome, "said": said, "found": "; ".join(found)}
        for (outcome, said), found in rows.items()
    ]


def label(finding: Json) -> str:
    return "approved" if "approval" in finding else LABELS[finding["level"]]


def is_vouched(approval: Json) -> bool:
    """Whether a signature or the forge shows who gave it."""
    return bool(approval["signed"] or approval.get("review"))


def approved_by(approval: Json) -> str:
    signature = "signed" if approval["signed"] else "UNSIGNED"
    signature = "in a review" if approval.get("review") else signature
    return f"{approval['approver']}, {approval['date']}, {signature}: {approval['reason']}"


def approval_outcome(approval: Json) -> str:
    """What became of an entry of the verdict's `approvals`."""
    if approval["status"] == "rejected":
        return f"It clears nothing: {approval['problem']}."
    subject = f"{approval['rule']} in {approval['file']}"
    if approval["status"] == "stale":
        return f"Its finding ({subject}) is not in this change. Delete it if that is gone for good."
    return f"{subject}, by {approved_by(approval)}"


def approvable_gaps(verdict: Json) -> list[Json]:
    return [gap for gap in verdict["notEvaluated"] if gap["blocking"] and "fingerprint" in gap]


def span(verdict: Json) -> str:
    return "{base:.12}..{head:.12}".format(**verdict["subject"])


def place(located: Json) -> str:
    return f"{located['file']}:{located['line']}" if "line" in located else str(located["file"])


def grouped(gaps: Iterable[Json], most: int | None = 5) -> list[tuple[str, str, str]]:
    """Source, reason and files, with the files that share a reason together."""
    files: dict[tuple[str, str], list[str]] = defaultdict(list)
    for gap in gaps:
        source = gap.get("source") or gap["kind"]
        files[source, gap["reason"]] += [gap["file"]] if "file" in gap else []
    rows = []
    for (source, reason), names in files.items():
        rest = f" and {len(names) - most} more" if most and len(names) > most else ""
        rows.append((source, reason, ", ".join(names[:most]) + rest))
    return rows
