"""Blocks a change that undoes a security fix, or opens a way round a protection."""

from collections.abc import Iterator

from tallygate.core.facts import FactReport
from tallygate.core.gate import Facts, Finding, Gate
from tallygate.core.policy import Policy
from tallygate.gates.regressions import rules
from tallygate.gates.regressions.lines import line_findings
from tallygate.gates.regressions.protections import with_protections
from tallygate.producers.history.facts import SUBMODULE

_SUBMODULE_RULES = {"moved backwards": rules.ROLLED_BACK, "moved sideways": rules.SWITCHED}
_COMMITS = {"type": "array", "items": {"type": "string", "pattern": "^[0-9a-fA-F]{7,40}$"}}


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    history = facts["history"]
    yield from with_protections(history, list(line_findings(history)))
    yield from _submodules(history)


def _submodules(history: FactReport) -> Iterator[Finding]:
    for fact in history.of(SUBMODULE):
        if rule := _SUBMODULE_RULES.get(fact.detail["direction"]):
            yield Finding(
                rule=rule.id,
                message=fact.statement,
                file=fact.evidence.file,
                identity=(fact.detail["from"] or "", fact.detail["to"] or ""),
                command=fact.command,
                facts=(fact.id,),
            )


GATE = Gate(
    name="regressions",
    purpose="Blocks a change that undoes a security fix, or opens a way round a protection.",
    needs=("history",),
    rules=(
        rules.REMOVED,
        rules.REWRITTEN,
        rules.DISABLED,
        rules.REINTRODUCED,
        rules.REVERTED,
        rules.TOUCHED,
        rules.LOST,
        rules.SWITCHED_OFF,
        rules.CHANGED,
        rules.ROLLED_BACK,
        rules.SWITCHED,
    ),
    judge=judge,
    settings={"fixes": _COMMITS, "not_fixes": _COMMITS, "advisories": {"type": "string"}},
)
