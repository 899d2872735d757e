"""Chooses the mutants of a change, and says what the tests made of each."""

from dataclasses import dataclass

from tallygate.analysis.syntax import parse
from tallygate.core.change import Change
from tallygate.core.facts import NOT_ENTERED, Evidence, Fact, FactReport, Gap
from tallygate.core.producer import Context
from tallygate.core.text import counted
from tallygate.producers.mutants.edits import Edit, edits_in, spread
from tallygate.producers.mutants.facts import MUTANT, Mutant
from tallygate.producers.mutants.guards import guards_checked
from tallygate.producers.mutants.successors import still_checked
from tallygate.producers.mutants.trying import Bench, Verdict, choice_of, passed
from tallygate.producers.runs.choosing import bed_for, command_for
from tallygate.producers.runs.facts import LINES, RUN, Lines
from tallygate.producers.runs.study import Study

PER_FUNCTION, MOST, SECONDS = 3, 30, 60
_MANY_FILES = 2


@dataclass(frozen=True)
class _Planned:
    edit: Edit
    data: bytes
    """Of the file, unbroken."""
    tests: list[str]
    """Those that reach it. Empty if that is not known."""


def measure(context: Context) -> FactReport:
    runs, change, policy = context.facts["runs"], context.change, context.policy
    head = next((f for f in runs.of(RUN) if f.detail["side"] == "head"), None)
    if head is None or (head.detail["exitCode"] and not head.detail["passed"]):
        reason = "no test ran and passed, so no mutant was tried. See the gate `runs`."
        return FactReport(gaps=[Gap(MUTANT.name, reason, "tests-not-measured")])
    planned = _plan(change, runs.of(LINES), policy.setting("mutants", "per_function", PER_FUNCTION))
    most, seconds = (
        policy.setting("mutants", *each) for each in (("most", MOST), ("seconds", SECONDS))
    )
    report = FactReport()
    with bed_for(context) as bed:
        study = Study(change, bed, command_for(context))
        bench = Bench(bed, change.head, head.detail.get("tests", {}), seconds)
        report.facts += still_checked(study, bench, context.facts)
        report.facts += guards_checked(study, bench, context.facts["history"])
        changed = {file.path for file in change.files}
        # The head's run is in the cache, and says how long a run should take.
        patience = 5 + 3 * study.probed.seconds if planned else 0
        found = bench.each(lambda each: _try(each, bench, changed, patience), planned[:most])
    tried = [(each, result) for each, result in zip(planned, found, strict=False) if result]
    report.facts += [_fact(each, *result, head.command) for each, result in tried]
    if left := len(planned) - len(tried):
        reason = (
            f"{left} of {counted(len(planned), 'mutant')} did not fit the budget of {most} mutants "
            f"and {seconds} s. Raise `most` or `seconds` under [gates.mutants]."
        )
        is_demanded = policy.gate_mode("mutants", "advise") == "block"
        report.gaps.append(Gap(MUTANT.name, reason, "budget" if is_demanded else NOT_ENTERED))
    if tried:
        report.evaluated.append({"kind": MUTANT.name, "count": len(tried)})
    elif not planned:
        reason = "the tests execute no changed line that can be mutated"
        report.not_applicable.append(Gap(MUTANT.name, reason))
    return report


def _plan(change: Change, files: list[Fact[Lines]], each: int) -> list[_Planned]:
    """A statement that no test executes is reported as that, and needs no mutant."""
    by_path = {file.path: file for file in change.files}
    planned = {}
    for fact in files:
        path, lines = fact.evidence.file, fact.detail
        if not (source := parse(path, change.after.read(path))):
            continue
        added = {line for hunk in change.hunks(by_path[path]) for line in hunk.added}
        for edit in edits_in(path, source, lines["executed"], added):
            reaching = lines["reachedBy"].get(str(edit.statement), [])
            planned[edit] = _Planned(edit, source.data, [lines["tests"][at] for at in reaching])
    return [planned[edit] for edit in spread(list(planned), each)]


def _try(
    planned: _Planned, bench: Bench, changed: set[str], patience: float
) -> tuple[Verdict, int]:
    """The tests that the change touches go first, since they most often notice."""
    edit, tests = planned.edit, planned.tests
    files = {edit.path: edit.applied_to(planned.data)}
    stages = [tests]
    holders = [test.partition("::")[0] for test in tests]
    if len(set(holders)) > _MANY_FILES:
        first = changed.intersection(holders) or {max(sorted(set(holders)), key=holders.count)}
        stages = [
            [t for t in tests if (t.partition("::")[0] in first) is is_first]
            for is_first in (True, False)
        ]
    total = 0
    for stage in filter(None, stages) if tests else stages:
        trial = bench.run(files, choice_of(stage, first_failure=True), patience)
        if trial.failing and bench.verdict(trial) != "noticed" and bench.unsound:
            # It stopped at a failure that was there before.
            trial = bench.run(files, choice_of(stage), patience)
        total += passed(trial)
        if (verdict := bench.verdict(trial)) != "unnoticed":
            return verdict, 0
    return "unnoticed", total


def _fact(planned: _Planned, outcome: Verdict, number: int, command: str) -> Fact[Mutant]:
    edit = planned.edit
    was, became = edit.shown_in(planned.data)
    detail: Mutant = {
        "function": edit.function,
        "was": was,
        "became": became,
        "outcome": outcome,
        "passed": number,
    }
    where = edit.function or "the top of the file"
    said = {
        "noticed": f"a test notices this breakage of {where}",
        "unnoticed": f"no test notices this breakage of {where}",
        "undecided": f"this breakage of {where} could not be built or run",
    }[outcome]
    return MUTANT.fact(said, Evidence(edit.path, edit.line), command, detail)
