"""The gates of `audit`, run on a write or a commit."""

import os
import shlex
from collections.abc import Sequence

from tallygate.core.change import Change
from tallygate.core.documents import Json, canonical, digest_of
from tallygate.core.facts import FactReport
from tallygate.core.files import write_atomically
from tallygate.core.gate import Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.core.text import clip, counted
from tallygate.evidence.layout import VERDICT
from tallygate.flow import registry
from tallygate.flow.approvals import Approvals
from tallygate.flow.audit import Audit
from tallygate.flow.executor import Outcome, facts_bytes, run_in_process
from tallygate.flow.judging import blocking_result
from tallygate.flow.verdict import conclude, findings_of
from tallygate.producers.rules.measure import RunCommand, measure
from tallygate.producers.rules.rows import ProjectRule
from tallygate.producers.tests.facts import KINDS
from tallygate.report.wording import place
from tallygate.runner.identity import TestId
from tallygate.write.refusal import Refusal, Undecided
from tallygate.write.workspace import Workspace

GATES = ("credentials", "escapes", "pins", "regressions", "rules", "shortcuts")
_FINDINGS_SHOWN = 20
VANISHED = Rule(
    id="tests-vanished",
    summary="Tests stop running",
    why="A test that does not run guards nothing.",
    remedy="Keep them running under their names.",
)
TRIAL = Gate(
    name="write",
    purpose="Holds the tests' run after an edit against their run before it.",
    needs=(),
    rules=(VANISHED,),
    judge=lambda _facts, _policy: (),
)
"""It is not among an audit's gates, since only the write gate has the two runs."""
_REASONS = {
    "credentials": "credential_found",
    "escapes": "tests_weakened",
    "pins": "pinned_file_changed",
    "regressions": "security_regression",
    "rules": "rule_violation",
    "shortcuts": "shortcut_taken",
}


def run_gates(
    change: Change,
    policy: Policy,
    rules: Sequence[ProjectRule],
    run: RunCommand | None,
    gates: Sequence[str] = GATES,
) -> Outcome:
    """`rules` stand in for the committed ledger, and `run` for a checkout of the change."""
    outside = registry.gates(tuple(sorted(policy.extensions))).keys() - registry.gates().keys()
    audit = Audit.of(change, options={"run_tests": False}, gates=[*gates, *outside], policy=policy)
    if "rules" not in audit.producers:
        return run_in_process(audit)
    return run_in_process(
        audit, {"rules": facts_bytes(audit.producer("rules"), measure(change, rules, run))}
    )


def require_pass(workspace: Workspace, verdict: Json) -> None:
    if verdict["verdict"] == "pass":
        return
    appeal = _keep_for_approval(workspace, verdict)
    if blocking := [each for each in findings_of(verdict) if each["level"] == "block"]:
        first = blocking[0]
        raise Refusal(
            _REASONS.get(first["gate"], "gate_blocked"),
            f"{first['rule']} at {place(first)}: {first['message']}"
            + (f" (and {len(blocking) - 1} more)" if blocking[1:] else ""),
            first["remedy"],
            approval=appeal,
            findings=[_brief(each) for each in blocking[:_FINDINGS_SHOWN]],
        )
    unseen = [gap for gap in verdict["notEvaluated"] if gap["blocking"]]
    raise Undecided(
        "gate_incomplete",
        f"a gate could not measure {unseen[0].get('file', 'the edit')}: {unseen[0]['reason']}",
        "Mend that, or ask a person.",
        approval=appeal if "fingerprint" in unseen[0] else None,
        notEvaluated=unseen[:_FINDINGS_SHOWN],
    )


def require_tests_kept(
    workspace: Workspace, outcome: Outcome, policy: Policy, vanished: list[str], file: str
) -> None:
    """A test may stop running only if a person approved that, or the edit that stops it."""
    released = _approved_tests(outcome)
    gone = [name for name in vanished if not any(test.is_reported_as(name) for test in released)]
    if not gone:
        return
    fingerprint = digest_of([VANISHED.id, *sorted(gone)])[:24]
    facts = {name: canonical(report) for name, report in outcome.facts.items()}
    if Approvals(facts, policy).of(fingerprint):
        return
    message = f"{counted(len(gone), 'test')} that ran before the edit would not run after it"
    found = Finding(VANISHED.id, clip(f"{message}: {', '.join(gone)}", 1000), file, ())
    result = blocking_result(TRIAL, found, fingerprint)
    appeal = _keep_for_approval(
        workspace, conclude(outcome.verdict["subject"], policy, {}, [result])
    )
    approval = appeal.replace("FINGERPRINT", fingerprint)
    raise Refusal("tests_vanished", message, VANISHED.remedy, tests=gone[:40], approval=approval)


def _approved_tests(outcome: Outcome) -> list[TestId]:
    """The tests that an approved finding of `escapes` is about."""
    approved = {
        fact
        for finding in findings_of(outcome.verdict)
        if finding["gate"] == "escapes" and "approval" in finding
        for fact in finding.get("facts", [])
    }
    report = FactReport.from_json(outcome.facts["tests"]) if approved else FactReport()
    return [
        TestId.parse(side["file"], name)
        for fact in report.of(*KINDS.values())
        if fact.id in approved
        for side in filter(None, (fact.detail.get("before"), fact.detail.get("after")))
        for name in fact.detail.get("tests", [])
    ]


def _keep_for_approval(workspace: Workspace, verdict: Json) -> str:
    """A refused change is nowhere on disk, so `tallygate approve` needs its verdict."""
    kept = workspace.state / "refused"
    write_atomically(kept / VERDICT, canonical(verdict))
    bundle = shlex.quote(os.path.relpath(kept, workspace.root))
    return (
        "If it is meant, ask a person to run "
        f"`tallygate approve FINGERPRINT --bundle {bundle} --reason TEXT`, then try again."
    )


def warnings_of(verdict: Json) -> list[str]:
    """What did not block: advice, approved findings, and what was not looked at."""
    found = [
        f"{each['level']}[{each['rule']}] {place(each)}: {clip(each['message'])}"
        for each in findings_of(verdict)
    ]
    unseen = [f"not evaluated: {gap['reason']}" for gap in verdict["notEvaluated"]]
    return list(dict.fromkeys(found + unseen))[:_FINDINGS_SHOWN]


def _brief(finding: Json) -> Json:
    excerpt = [line | {"text": clip(line["text"])} for line in finding.get("excerpt", [])[:12]]
    return finding | ({"excerpt": excerpt} if excerpt else {})
