"""Reports what outside scanners found in the lines that a change touches."""

from collections.abc import Iterator

from tallygate.core.facts import Gap
from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.producers.scan import TOOLS
from tallygate.producers.scan.facts import FINDING

REPORTED = Rule(
    id="scanner-finding",
    summary="A scanner reports a problem in this change",
    why="It is that tool's claim, which nobody has adjudicated yet.",
    remedy="Correct it, or adjudicate it: `tallygate sarif` and `harness scan` can write claims.",
)


def judge(facts: Facts, policy: Policy) -> Iterator[Finding | Gap]:
    report = facts["scan"]
    nothing_asked = any(gap.kind == "scan" for gap in report.not_applicable)
    if nothing_asked and policy.gate_mode("scan", GATE.mode) == "block":
        yield Gap("scan", "policy requires a scan. List its tools, or pass --sarif.", "no-scan")
    for fact in report.of(FINDING):
        detail = fact.detail
        if not detail.get("outsideChange"):
            yield Finding(
                rule=REPORTED.id,
                message=fact.statement,
                file=fact.evidence.file,
                line=fact.evidence.line,
                identity=(detail["tool"], detail["rule"], detail.get("message", "")),
                details=(("Its level", detail["level"]),) if "level" in detail else (),
                command=fact.command,
                facts=(fact.id,),
            )


GATE = Gate(
    name="scan",
    purpose="Reports outside scanners' findings on the lines that a change touches.",
    needs=("scan",),
    rules=(REPORTED,),
    judge=judge,
    mode="advise",
    settings={"tools": {"type": "array", "items": {"enum": [*TOOLS, "all"]}}},
)
