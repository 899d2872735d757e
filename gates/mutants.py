"""Advises on breakages of new code that no test notices."""

from collections.abc import Iterator

from tallygate.core.gate import Facts, Finding, Gate, Line, Rule
from tallygate.core.policy import Policy
from tallygate.core.text import counted
from tallygate.producers.mutants.facts import GUARD_CHECKED, MUTANT, STILL_CHECKED

SURVIVED = Rule(
    id="mutant-unnoticed",
    summary="A changed line can be broken, and the tests still pass",
    why="The tests run this line, and do not check what it does.",
    remedy="Add an assertion that tells the two apart, unless they really do the same.",
)
INHERITED = Rule(
    id="still-checked",
    summary="Other tests do the work of one that is removed",
    why="Running them shows it, so the finding about its removal only advises.",
    remedy="Check that the old test had no purpose beyond these breakages.",
    note=True,
)
HELD = Rule(
    id="guard-still-checked",
    summary="A guard is rewritten, and the tests hold the new one to all that they held the old to",
    why="Reading found no way round it and running finds none, so the finding on it only advises.",
    remedy="Check that it refuses what no test tries, as the old one did.",
    note=True,
)


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    report = facts["mutants"]
    for fact in report.of(MUTANT):
        detail, line = fact.detail, fact.evidence.line or 1
        if detail["outcome"] == "unnoticed":
            passed = f" ({counted(detail['passed'], 'test')} ran)" if detail["passed"] else ""
            yield Finding(
                rule=SURVIVED.id,
                message=fact.statement + passed,
                file=fact.evidence.file,
                line=line,
                identity=(detail["function"], "".join(detail["became"].split())),
                excerpt=(Line(line, detail["was"], "-"), Line(line, detail["became"], "+")),
                command=fact.command,
                facts=(fact.id,),
            )
    for kept in report.of(STILL_CHECKED):
        yield Finding(
            rule=INHERITED.id,
            message=kept.statement,
            file=kept.evidence.file,
            line=kept.evidence.line,
            identity=tuple(kept.detail["tests"]),
            command=kept.command,
            facts=(kept.id,),
            clears=(kept.detail["removal"],),
        )
    for held in report.of(GUARD_CHECKED):
        yield Finding(
            rule=HELD.id,
            message=held.statement,
            file=held.evidence.file,
            line=held.evidence.line,
            identity=tuple(held.detail["tests"]),
            command=held.command,
            facts=(held.id,),
            clears=tuple(held.detail["doubts"]),
        )


_COUNT = {"type": "integer", "minimum": 1}
GATE = Gate(
    name="mutants",
    purpose="Breaks the changed lines in small ways, and shows what no test notices.",
    needs=("mutants",),
    rules=(SURVIVED, INHERITED, HELD),
    judge=judge,
    mode="advise",
    settings={"per_function": _COUNT, "most": _COUNT, "seconds": _COUNT},
)
