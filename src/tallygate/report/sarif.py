"""SARIF 2.1.0, as GitHub code scanning takes it."""

import re
from urllib.parse import quote

from tallygate.core.documents import Json
from tallygate.core.text import printable, to_git
from tallygate.flow.verdict import findings_of
from tallygate.report.wording import LABELS, approval_outcome, approved_by, statements

FINGERPRINT = "tallygate/v1"

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def sarif_report(verdict: Json) -> Json:
    findings = list(findings_of(verdict))
    rules = {
        finding["rule"]: {
            "id": finding["rule"],
            "shortDescription": {"text": finding["summary"]},
            "fullDescription": {"text": finding["why"]},
            "help": _message(finding["remedy"]),
            "properties": {"tags": [finding["gate"]]},
        }
        for finding in reversed(findings)
    }
    gaps = verdict["notEvaluated"]
    invocation = {
        # GitHub discards every result of a run that says false. A gap is an error below instead.
        "executionSuccessful": True,
        "toolExecutionNotifications": [
            *map(_statement_notification, statements(verdict)),
            *(_notification(gap, "Not evaluated", "warning") for gap in gaps),
            *(_notification(gap, "Nothing to look at", "note") for gap in verdict["notApplicable"]),
            *map(_approval_notification, verdict["approvals"]),
        ],
    }
    run = {
        "tool": {"driver": verdict["tool"] | {"rules": [rules[name] for name in sorted(rules)]}},
        "invocations": [invocation],
        "results": [_result(finding) for finding in findings],
        "properties": {"verdict": verdict["verdict"], **verdict["subject"]},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _message(text: str) -> Json:
    """Square brackets would make a link, and braces a placeholder."""
    escaped = re.sub(r"([\\\[\]])", r"\\\1", printable(text))
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}


def _notification(gap: Json, label: str, level: str) -> Json:
    where = " ".join(filter(None, (gap["source"], gap.get("file"))))
    return {
        "level": "error" if gap.get("blocking") else level,
        "message": _message(f"{label}: {where}: {gap['reason']}"),
    }


def _statement_notification(statement: Json) -> Json:
    """A contradiction is also a result, so none of these is more than a note."""
    text = '{outcome}: "{said}": {found}'.format(**statement)
    return {"level": "note", "message": _message(text[0].upper() + text[1:])}


def _approval_notification(approval: Json) -> Json:
    status, outcome = approval["status"], approval_outcome(approval)
    return {
        "level": "note" if status == "accepted" else "warning",
        "message": _message(f"{status.capitalize()} approval: {approval['path']}: {outcome}"),
    }


def _result(finding: Json) -> Json:
    located = finding.get("headLocation", finding)
    line = located.get("line", 1)
    details = [f"{each['label']}: {each['text']}" for each in finding.get("details", [])]
    location = {
        "artifactLocation": {"uri": quote(to_git(located["file"] or "."))},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1},
    }
    approved: Json = {}
    if approval := finding.get("approval"):
        details.append(f"Approved by {approved_by(approval)}")
        justification = printable(approved_by(approval))
        approved["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": justification}
        ]
    return approved | {
        "ruleId": finding["rule"],
        "level": LABELS[finding["level"]],
        "message": _message(". ".join([finding["message"], *details])),
        "locations": [{"physicalLocation": location}],
        # GitHub's own upload action computes primaryLocationLineHash, and warns of another's.
        "partialFingerprints": {FINGERPRINT: finding["fingerprint"]},
    }
