"""Runs one gate, and applies policy and approvals to what it finds."""

import json
from collections import Counter
from collections.abc import Mapping

from tallygate.core.documents import Json, digest_of, without_empty
from tallygate.core.facts import ONLY_LISTED, SWITCHED_OFF, FactReport, Gap
from tallygate.core.gate import Finding, Gate
from tallygate.core.policy import Policy
from tallygate.flow.approvals import Approvals

RESULT_VERSION = "1"


def judge(gate: Gate, facts: Mapping[str, bytes], policy: Policy) -> Json:
    """A gate's result, from the bytes of the fact reports."""
    name = gate.name
    result: Json = {
        "schemaVersion": RESULT_VERSION,
        "gate": name,
        "purpose": gate.purpose,
        "mode": policy.gate_mode(name, gate.mode),
    }
    if policy.is_off(name, gate.mode):
        return result | {"status": "off", "findings": [], "notEvaluated": [], "suppressed": 0}
    reports = {each: FactReport.from_json(json.loads(facts[each])) for each in gate.producers}
    judged = list(gate.judge(reports, policy))
    needed = [reports[producer] for producer in gate.needs]
    gaps = [gap for report in needed for gap in report.gaps]
    gaps += [each for each in judged if isinstance(each, Gap)]
    found = _findings(gate, [each for each in judged if isinstance(each, Finding)], policy)
    approvals = Approvals(facts, policy)
    findings = [_approved(finding, approvals) for finding in found if finding["level"] != "off"]
    unseen = [_unseen(gap, _gap_blocks(gate, gap, policy), approvals) for gap in gaps]

    return result | {
        "status": _status(findings, unseen, needed),
        "findings": findings,
        "notEvaluated": unseen,
        "suppressed": len(found) - len(findings),
    }


def findings_in(gate: Gate, report: FactReport) -> list[Finding]:
    """What a gate finds in its one report, by place, before any policy or approval applies."""
    judged = gate.judge({gate.needs[0]: report}, Policy())
    findings = (each for each in judged if isinstance(each, Finding))
    return sorted(findings, key=lambda finding: (finding.file, finding.line or 0))


def blocking_result(gate: Gate, finding: Finding, fingerprint: str) -> Json:
    """The result of a gate that its caller has judged by itself, and that policy cannot soften."""
    [document] = _findings(gate, [finding], Policy())
    findings = [document | {"fingerprint": fingerprint}]
    return judge(gate, {}, Policy()) | {"status": "block", "findings": findings}


def _status(findings: list[Json], unseen: list[Json], needed: list[FactReport]) -> str:
    if any(finding["level"] == "block" for finding in findings):
        return "block"
    if any(gap["blocking"] for gap in unseen):
        return "incomplete"
    if any(finding["level"] == "advise" for finding in findings):
        return "advise"
    if any(gap.get("code") != SWITCHED_OFF for gap in unseen):
        return "not-evaluated"
    if all(each.not_applicable and not each.evaluated and not each.facts for each in needed):
        return "not-applicable"
    return "pass"


def _approved(finding: Json, approvals: Approvals) -> Json:
    """An approved finding stays in every report, as a note."""
    if not approvals.of(finding["fingerprint"]):
        earlier = approvals.inherited_fingerprint(finding)
        finding = finding | {"fingerprint": earlier or finding["fingerprint"]}
    approval = approvals.of(finding["fingerprint"], blocks=finding["level"] == "block")
    return finding | {"level": "note", "approval": approval} if approval else finding


def _unseen(gap: Gap, blocks: bool, approvals: Approvals) -> Json:
    fingerprint = approvals.fingerprint(gap)
    approval = approvals.of_gap(gap, blocks=blocks)
    return gap.to_json() | without_empty(
        blocking=blocks and not approval, fingerprint=fingerprint, approval=approval
    )


def _gap_blocks(gate: Gate, gap: Gap, policy: Policy) -> bool:
    """Whether something that blocks could be hiding there."""
    if gap.code in ONLY_LISTED:
        return False
    if not gap.file and policy.blocks_some_path(gate.name):
        return True
    return policy.gate_mode(gate.name, gate.mode, gap.file) == "block" or any(
        policy.rule_mode(gate.name, gate.mode, rule.id, rule.mode, gap.file) == "block"
        for rule in gate.rules
    )


def _findings(gate: Gate, findings: list[Finding], policy: Policy) -> list[Json]:
    seen: Counter[tuple[str, ...]] = Counter()
    documents = []
    for finding in sorted(findings, key=lambda f: (f.file, f.line or 0, f.rule, f.message)):
        rule = gate.rule(finding.rule)
        identity = (gate.name, rule.id, *finding.identity)
        seen[identity] += 1
        head = finding.head_location
        mode = policy.rule_mode(gate.name, gate.mode, rule.id, rule.mode, finding.file)
        documents.append(
            {"file": finding.file}
            | without_empty(
                gate=gate.name,
                rule=rule.id,
                level="note" if rule.note and mode != "off" else mode,
                fingerprint=digest_of([*identity, seen[identity]])[:24],
                message=finding.message,
                line=finding.line,
                headLocation=head and {"file": head[0], "line": head[1]},
                excerpt=[vars(line) for line in finding.excerpt],
                details=[{"label": label, "text": text} for label, text in finding.details],
                summary=rule.summary,
                why=rule.why,
                remedy=finding.remedy or rule.remedy,
                command=finding.command,
                facts=list(finding.facts),
                clears=list(finding.clears),
                echoes=list(finding.echoes),
            )
        )
    return documents
