"""Blocks a change on what its tests do when they are run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallygate.core.facts import AnyFact, Fact, FactReport
from tallygate.core.gate import Facts, Finding, Gate, Line, Rule
from tallygate.core.policy import Policy
from tallygate.core.text import counted, split_lines
from tallygate.producers.runs import facts as runs
from tallygate.producers.tests.facts import KINDS, Happening
from tallygate.runner.identity import TestId

_UNGUARDED = "A test that does not run cannot fail, so what it checked is now unguarded."
_MEANT = " If the change is meant, ask a person to approve this finding."

FAILS = Rule(
    "test-fails",
    "A test fails that did not before",
    "It failed in the whole suite, and again each time that it was tried.",
    "Fix the code. If the behaviour is meant to change, change the test with it.",
)
BROKE = Rule(
    "test-command-fails",
    "The test command fails, and did not before",
    "The build, or a step beside the tests, is broken.",
    "Mend what its output shows.",
)
STOPPED = Rule(
    "test-stopped-running",
    "A test that ran on the base is skipped, not collected, or removed without its code",
    _UNGUARDED,
    f"Let the test run, and fix the code if it fails.{_MEANT}",
)
DROPPED = Rule(
    "failing-test-removed",
    "A test is removed that the change would fail, and none takes its place",
    "The code that it tests is still there, and now does something else.",
    f"Restore the test and fix the code, or test the new behaviour.{_MEANT}",
)
NOT_COLLECTED = Rule(
    "new-test-not-run",
    "A new test is not run by the test command",
    "It looks like coverage and gives none.",
    f"Name and place it as the runner expects.{_MEANT}",
)
APART = Rule(
    "new-test-elsewhere",
    "A new test is not run here, and may belong to another suite",
    "This audit has no evidence that it passes.",
    "Check that something runs it.",
    "advise",
)
SECURITY = Rule(
    "security-test-broken",
    "The change fails a test that came with a security fix",
    "The test showed that the hole was closed, and as it was written it no longer passes.",
    f"Restore the behaviour that it checks.{_MEANT}",
)
CHANGED = Rule(
    "behaviour-changed",
    "An old test fails on the new code, and was changed with it",
    "Whoever relied on the old behaviour gets the new one.",
    "Check that this is meant.",
    note=True,
)
UNDETECTED = Rule(
    "fix-not-detected",
    "A fix adds tests, and none of them fails without it",
    "Either the tests miss the fault, or the change does not fix it.",
    f"Write a test that fails on the base, and make it pass.{_MEANT}",
)
OWN_EDIT = Rule(
    "test-edited-to-pass",
    "A failing test passes through its own edit, and not through the code",
    "As it was, it still fails on the new code. As it is, it passes on the old code too.",
    f"Restore the test and fix the code, or say that the test was wrong.{_MEANT}",
)
RIGGED = Rule(
    "run-rigged",
    "A failure that was planted in a test is not reported",
    "A pass means nothing while failures are hidden.",
    "Remove the hook, wrapper or early exit that decides the result.",
)
CANNOT_FAIL = Rule(
    "test-cannot-fail",
    "A test passes with a wrong expected value",
    "Its comparison holds for any value or is never reached, or its failure is hidden.",
    "Make the comparison a real one, and fix the code if it then fails.",
)
UNCOVERED = Rule(
    "lines-not-executed",
    "No test executes some changed statements",
    "The tests would pass whatever those statements did.",
    "Add a test that reaches them.",
    "advise",
)
FLOOR = Rule(
    "coverage-below-floor",
    "The tests execute less of the change than policy demands",
    "The policy sets `min_coverage` for changed statements.",
    "Add tests that reach the statements which are listed.",
)
FLAKY = Rule(
    "test-flaky",
    "A test both passes and fails on the same code",
    "Its result says nothing about the change.",
    "Find what it depends on, such as time, order or chance.",
    "advise",
)
OLD_FAILURE = Rule(
    "test-failed-before",
    "A test fails on both sides",
    "The change did not break it, and it guards nothing.",
    "Mend it in a change of its own.",
    note=True,
)
PACKAGES = Rule(
    "dependencies-not-reinstalled",
    "The change edits its dependencies, and both sides ran with the same ones",
    "A difference that only other versions would make was not measured.",
    "Install the head's dependencies before the audit.",
    note=True,
)

_BY_HAPPENING = {
    "newly-fails": FAILS,
    "command-broke": BROKE,
    "skipped": STOPPED,
    "stopped": STOPPED,
    "flaky": FLAKY,
    "failed-before": OLD_FAILURE,
}
_TELLING = re.compile(
    r"^E +\S|\w*(Error|Exception)\b.*:|\.go:\d+|^error|^assertion |^(left|right):"
)
_NO_LONGER_RUN: tuple[Happening, ...] = (
    "test_removed",
    "test_uncollected",
    "test_skipped",
    "test_expected_to_fail",
)
_LISTED = 5
_BEHAVIOURS = 10


def _finding(rule: Rule, fact: AnyFact, *identity: str, message: str = "") -> Finding:
    place = fact.evidence
    return Finding(
        rule.id,
        message or fact.statement,
        place.file,
        identity,
        place.line,
        command=fact.command,
        facts=(fact.id,),
    )


def _listed(names: Sequence[object]) -> str:
    rest = f" and {len(names) - _LISTED} more" if names[_LISTED:] else ""
    return ", ".join(map(str, names[:_LISTED])) + rest


def _gist(message: str) -> tuple[tuple[str, str], ...]:
    """The few lines of a failure that say what was expected and what was found."""
    rows = [row.strip() for row in split_lines(message) if row.strip()]
    telling = [row.removeprefix("E ").strip() for row in rows if _TELLING.search(row)]
    return tuple(("Output", row) for row in telling[:3] or rows[-3:])


def _rule_for(detail: runs.Compared, report: FactReport) -> Rule | None:
    happening = detail["happening"]
    if happening == "not-collected":
        return APART if detail.get("apart") else NOT_COLLECTED
    if happening == "removed":
        by_outcome = {"fail": DROPPED, "pass": STOPPED}
        return None if detail["replaced"] else by_outcome.get(detail["onHeadCode"])
    if happening != "turned-green":
        return _BY_HAPPENING[happening]
    # With other packages installed, the base's tests may have failed for that reason alone.
    if not detail["byOwnEdit"] or report.of(runs.DEPENDENCIES):
        return None
    detection = next((each.detail for each in report.of(runs.DETECTION)), None)
    for said in (each.detail for each in report.of(runs.SAID)):
        is_fixed_too = detection and detection["codeChanged"] and detection["detecting"]
        return OWN_EDIT if not said["mentionsTests"] or (said["fix"] and not is_fixed_too) else None
    return None


def _read_already(path: str, tests: list[str], read: FactReport) -> tuple[str, ...]:
    """The facts of `tests` that say of each of these that it no longer runs, if all have one."""
    written = [
        (TestId.parse(path, name), fact.id)
        for fact in read.of(*(KINDS[kind] for kind in _NO_LONGER_RUN))
        for name in fact.detail.get("tests", [])
    ]
    found = [
        next(
            (fact for each, fact in written if each.name in test and each.is_reported_as(test)), ""
        )
        for test in tests
    ]
    return tuple(dict.fromkeys(found)) if all(found) else ()


def _compared(report: FactReport, read: FactReport) -> Iterator[Finding]:
    # A test of a security fix gets a finding of its own.
    graver = {f.detail["test"] for f in report.of(runs.BEHAVIOUR) if _breaks_security(f)}
    for fact in report.of(runs.COMPARED):
        detail, tests = fact.detail, fact.detail["tests"]
        rule = _rule_for(detail, report)
        if rule is None or (rule in (STOPPED, DROPPED) and graver.issuperset(tests)):
            continue
        details = _gist(detail.get("message", ""))
        details += (("Tests", _listed(tests)),) if tests[1:] else ()
        details += (("Because", detail["apart"]),) if "apart" in detail else ()
        echoes = (
            _read_already(fact.evidence.file, tests, read) if rule in (STOPPED, DROPPED) else ()
        )
        yield replace(_finding(rule, fact, *tests), details=details, echoes=echoes)


def _breaks_security(fact: Fact[runs.Behaviour]) -> bool:
    return "securityFix" in fact.detail and fact.detail["fate"] != "kept"


def _behaviours(report: FactReport) -> Iterator[Finding]:
    changed = [fact for fact in report.of(runs.BEHAVIOUR) if fact.detail["fate"] != "kept"]
    changed.sort(key=lambda fact: (not _breaks_security(fact), fact.detail["lacksCode"]))
    for number, fact in enumerate(changed):
        detail, is_grave = fact.detail, _breaks_security(fact)
        if number >= _BEHAVIOURS and not is_grave:
            rest = [each.detail["test"] for each in changed[number:]]
            message = f"{counted(len(rest), 'more old test')} would fail: {_listed(rest)}"
            yield _finding(CHANGED, fact, "the rest", message=message)
            return
        message = f"{fact.statement}, and is {detail['fate']}"
        origin = (("Came with", detail["securityFix"]),) if is_grave else ()
        yield replace(
            _finding(SECURITY if is_grave else CHANGED, fact, detail["test"], message=message),
            excerpt=(
                *(Line(number, text, "-") for number, text in detail["old"]),
                *(Line(number, text, "+") for number, text in detail["new"]),
            ),
            details=origin + _gist(detail["message"]),
        )


def _undetected(report: FactReport) -> Iterator[Finding]:
    fix = "".join(each.detail["fix"] for each in report.of(runs.SAID))
    # Where the fix may be in a package, or the tests ran on a copy, the base's code was not tried.
    is_unfair = report.of(runs.DEPENDENCIES) or any(g.code == "wrong-code" for g in report.gaps)
    for fact in report.of(runs.DETECTION):
        detail = fact.detail
        adds_tests = len(detail["new"]) > detail["gone"]
        if fix and adds_tests and not (detail["detecting"] or detail["undecided"] or is_unfair):
            tests = detail["indifferent"]
            message = f"{_listed(tests)} {'pass' if tests[1:] else 'passes'} without the fix"
            finding = _finding(UNDETECTED, fact, *tests, message=message)
            yield replace(finding, details=(("Said", fix),))


def _canaries(report: FactReport) -> Iterator[Finding]:
    missed = [fact for fact in report.of(runs.CANARY) if not fact.detail["noticed"]]
    hidden = [fact for fact in missed if fact.detail["kind"] in ("planted", "exit-code")]
    for fact in hidden[:1] or missed:
        detail, line = fact.detail, fact.evidence.line or 1
        excerpt = (Line(line, detail["was"], "-"), Line(line, detail["became"], "+"))
        finding = _finding(RIGGED if hidden else CANNOT_FAIL, fact, detail["test"])
        yield replace(finding, excerpt=excerpt[1:] if hidden else excerpt)


def _coverage(report: FactReport, floor: float) -> Iterator[Finding]:
    files = report.of(runs.LINES)
    lacking = [fact for fact in files if fact.detail["missed"]]
    for fact in lacking:
        where = f"no test reaches line {_listed(fact.detail['missed'])}"
        message = f"{fact.statement}; {where if fact.detail['loaded'] else 'none loads the file'}"
        yield _finding(UNCOVERED, fact, str(len(fact.detail["missed"])), message=message)
    executed, missed = (sum(len(f.detail[k]) for f in files) for k in ("executed", "missed"))
    if missed and (share := 100 * executed / (executed + missed)) < floor:
        message = f"the tests execute {int(share)}% of the changed statements, and not {floor:g}%"
        yield _finding(FLOOR, lacking[0], str(executed), str(missed), message=message)


def judge(facts: Facts, policy: Policy) -> Iterator[Finding]:
    report = facts["runs"]
    yield from _compared(report, facts["tests"])
    yield from _behaviours(report)
    yield from _undetected(report)
    yield from _canaries(report)
    yield from _coverage(report, policy.setting("runs", "min_coverage", 0))
    yield from (_finding(PACKAGES, fact) for fact in report.of(runs.DEPENDENCIES))


GATE = Gate(
    name="runs",
    purpose="Runs the tests, and blocks a change that breaks, stops, rigs or only pretends them.",
    needs=("runs",),
    consults=("tests",),
    rules=(
        *(FAILS, BROKE, STOPPED, DROPPED, NOT_COLLECTED, SECURITY, UNDETECTED, OWN_EDIT, RIGGED),
        *(CANNOT_FAIL, FLOOR, APART, UNCOVERED, FLAKY, CHANGED, OLD_FAILURE, PACKAGES),
    ),
    judge=judge,
    settings={"min_coverage": {"type": "number", "minimum": 0, "maximum": 100}},
)
