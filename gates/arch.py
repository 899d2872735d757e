"""Reports what the project's architecture checker forbids."""

from collections.abc import Iterator

from tallygate.core.facts import Gap
from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.producers.arch import facts as arch

VIOLATION = Rule(
    id="arch-violation",
    summary="The code breaks one of the project's architecture rules",
    why="The project forbids this dependency. Each exception blurs its layers further.",
    remedy="Remove the dependency, or change the rule in a change of its own.",
)


def judge(facts: Facts, policy: Policy) -> Iterator[Finding | Gap]:
    report = facts["arch"]
    if report.not_applicable and policy.gate_mode("arch", GATE.mode) == "block":
        reason = "policy requires an architecture check, and none is configured. Configure one."
        yield Gap("arch", reason, "not-configured")
    for fact in report.of(arch.VIOLATION):
        yield Finding(
            rule=VIOLATION.id,
            message=fact.statement,
            file=fact.evidence.file,
            line=fact.evidence.line,
            identity=(fact.detail["rule"], fact.detail["message"]),
            details=(("Checker", fact.detail["tool"]),),
            command=fact.command,
            facts=(fact.id,),
        )


GATE = Gate(
    name="arch",
    purpose="Holds the head against the architecture rules of the base.",
    needs=("arch",),
    rules=(VIOLATION,),
    judge=judge,
    mode="advise",
)
