"""The verdict over all gates."""

import json
from collections.abc import Iterator, Mapping, Sequence

from tallygate import __version__
from tallygate.core.documents import Json, sha256, without_empty
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS, EXIT_UNMEASURED
from tallygate.core.policy import Policy
from tallygate.flow.approvals import Approvals
from tallygate.flow.reconciling import reconciled
from tallygate.producers.account.facts import OUTCOMES

VERDICT_VERSION = "1"
_LEVELS = ("block", "advise", "note")
EXIT_CODES = {"pass": EXIT_PASS, "block": EXIT_BLOCKED, "incomplete": EXIT_UNMEASURED}


def conclude(
    subject: Json, policy: Policy, facts: Mapping[str, bytes], results: Sequence[Json]
) -> Json:
    results = reconciled(results)
    statuses = {result["status"] for result in results}
    verdict = next((status for status in ("block", "incomplete") if status in statuses), "pass")
    reports = {name: json.loads(facts[name]) for name in sorted(facts)}
    return {
        "schemaVersion": VERDICT_VERSION,
        "tool": {"name": "tallygate", "version": __version__},
        "verdict": verdict,
        "exitCode": EXIT_CODES[verdict],
        "subject": subject,
        "policy": {"source": policy.source, "sha256": policy.digest},
        "gates": sorted(results, key=lambda result: result["gate"]),
        "facts": {
            name: {"count": len(report["facts"]), "sha256": sha256(facts[name])}
            for name, report in reports.items()
        },
        "approvals": Approvals(facts, policy).outcomes(results),
        "notEvaluated": _not_evaluated(reports, results),
        "notApplicable": [
            gap | {"source": name}
            for name, report in reports.items()
            for gap in report["coverage"]["notApplicable"]
        ],
    } | without_empty(
        account=_statements(reports.get("account", {}).get("facts", [])),
        reviewers=policy.reviewers,
    )


def _statements(facts: list[Json]) -> list[Json]:
    """What the author said beside what was found, with the contradictions first."""
    rows = [
        {"outcome": OUTCOMES[fact["status"]], "fact": fact["id"]}
        | {key: fact["detail"][key] for key in ("topic", "said", "found")}
        | without_empty(commit=fact["evidence"].get("commit"))
        for fact in facts
    ]
    order = ("contradicted", "unchecked", "confirmed")
    return sorted(rows, key=lambda row: order.index(row["outcome"]))


def findings_of(verdict: Json) -> Iterator[Json]:
    """Those that block come first."""
    findings = (finding for result in verdict["gates"] for finding in result["findings"])
    return iter(sorted(findings, key=lambda finding: _LEVELS.index(finding["level"])))


def _not_evaluated(reports: dict[str, Json], results: Sequence[Json]) -> list[Json]:
    """Each gap once. It is blocking if it is so for any gate."""
    sources = [(name, report["coverage"]) for name, report in reports.items()]
    sources += [(result["gate"], result) for result in results]
    gaps: dict[tuple[str, ...], Json] = {}
    for name, holder in sources:
        for gap in holder["notEvaluated"]:
            key = gap["kind"], gap["reason"], gap.get("file", "")
            entry = gaps.setdefault(key, gap | {"source": name, "blocking": False})
            entry["blocking"] |= gap.get("blocking", False)
            entry |= {field: gap[field] for field in ("fingerprint", "approval") if field in gap}
    return sorted(gaps.values(), key=lambda gap: not gap["blocking"])
