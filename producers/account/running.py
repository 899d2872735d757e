"""Holds statements against the runs of the tests."""

import re
from collections.abc import Mapping
from functools import cached_property

from tallygate.core.facts import FactReport
from tallygate.core.regexes import lazy_regex
from tallygate.core.text import clip, counted
from tallygate.producers.account.diff import Diff, is_path
from tallygate.producers.account.model import (
    Answer,
    Statement,
    confirmed,
    contradicted,
    some_of,
    unchecked,
)
from tallygate.producers.account.phrases import phrase
from tallygate.producers.runs.facts import (
    BEHAVIOUR,
    COMPARED,
    DETECTION,
    RUN,
    VARIED,
    Detection,
    Totals,
)
from tallygate.producers.tests.facts import KINDS

NOT_RUN = "the tests were not run"
_FAILED = ("failed", "unloadable", "fault")
# The sandbox has no network, home folder or services, which the author's machine may have.
_OF_THE_SANDBOX = lazy_regex(
    r"(?i)network is unreachable|name resolution|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|no such host"
    r"|connection refused|getaddrinfo|read-only file system|permission denied|EACCES"
    r"|no module named|cannot find (module|package)|command not found"
)
_LAUNCHERS = frozenset(
    """python python3 -m uv poetry run npx npm pnpm yarn bun make just test tests ./... . discover
    exec -s -t --""".split()  # noqa: SIM905
)
_RUNNER = lazy_regex(
    r"\b(pytest|unittest|jest|vitest|mocha|node|go|cargo|mvn|gradlew?|dotnet|tox)\b"
)
_CHOOSES = lazy_regex(
    r"-(k|t|p|run|-grep|-test-name-pattern|-filter|-lib|-deselect|-ignore|-lf|Dtest)\b"
)
_FAMILIES = (
    r"type|mypy|pyright|tsc",
    r"lint|ruff|flake8|clippy|\bvet\b|biome",
)


class Runs:
    """What `runs` found. With no report, it says why nothing is known."""

    def __init__(self, report: FactReport | None = None, why: str = NOT_RUN) -> None:
        self.report = report or FactReport()
        self.why = "the tests could not be run" if self.report.gaps else why

    @cached_property
    def head(self) -> Totals | None:
        return next((f.detail for f in self.report.of(RUN) if f.detail["side"] == "head"), None)

    @cached_property
    def detection(self) -> Detection | None:
        return next((fact.detail for fact in self.report.of(DETECTION)), None)

    def that(self, happening: str) -> list[str]:
        facts = (f for f in self.report.of(COMPARED) if f.detail["happening"] == happening)
        return [name for fact in facts for name in fact.detail["tests"]]

    @cached_property
    def hindered(self) -> set[str]:
        """The tests that fail on both sides for want of something that the sandbox lacks."""
        old = (
            f.detail for f in self.report.of(COMPARED) if f.detail["happening"] == "failed-before"
        )
        return {n for e in old if _OF_THE_SANDBOX.search(e.get("message", "")) for n in e["tests"]}


def of_passing(statement: Statement, diff: Diff, runs: Runs, account: str) -> Answer:
    head = runs.head
    if head is None:
        return unchecked(runs.why)
    if statement.scope == "unskipped":
        if never := _never_run(head.get("tests", {}), diff):
            return contradicted(f"{some_of(never)} is skipped wherever it is run")
        found = f"{counted(head['skipped'], 'test is', 'tests are')} skipped here"
        return unchecked(found) if head["skipped"] or not head["perTest"] else confirmed(found)
    outcomes, scope, subject = head.get("tests", {}), statement.scope, statement.subject
    is_command = " " in subject or bool(_RUNNER.fullmatch(subject))
    if is_command and (other := _other_command(subject, head["command"])):
        if other == "another runner":
            return unchecked(f"`{head['command']}` was run, and not `{subject}`")
        scope = "part"
    elif subject and not is_command:
        outcomes = {name: each for name, each in outcomes.items() if _is_of(subject, name)}
        if not outcomes:
            return unchecked(f"the run reports no test of {subject}")
    if not head["perTest"]:
        return _by_exit_code(statement, head, scope, runs)
    if scope in ("new", "existing"):
        new = set(runs.detection["new"]) if runs.detection else set()
        outcomes = {n: each for n, each in outcomes.items() if (n in new) == (scope == "new")}
    failed = [name for name, each in outcomes.items() if each in _FAILED]
    passed = sum(each == "passed" for each in outcomes.values())
    found = f"{passed} passed" + (f" and {len(failed)} failed: {some_of(failed)}" if failed else "")
    if (statement.number or 0) > passed and not re.search(r"(?i)skip|xfail|\bran \d", account):
        never = _never_run(outcomes, diff)
        outcomes = {name: each for name, each in outcomes.items() if name not in never}
        found += f", and {len(never)} cannot be run" if never else ""
    return _compared(statement._replace(scope=scope), outcomes, found, runs, account)


def _never_run(outcomes: Mapping[str, str], diff: Diff) -> list[str]:
    """The skipped tests whose skip has no condition, so that the author did not run them either."""
    from tallygate.producers.runs.places import Places

    places = Places(diff.change.after)
    tests = ((name, places.test_of(name)) for name, each in outcomes.items() if each == "skipped")
    return [
        name
        for name, test in tests
        if test and any(each.kind == "skip" and each.condition is None for each in test.markers)
    ]


def _compared(
    statement: Statement, outcomes: Mapping[str, str], found: str, runs: Runs, account: str
) -> Answer:
    said, scope = statement.number, statement.scope
    failed = [name for name, each in outcomes.items() if each in _FAILED]
    passed = sum(each == "passed" for each in outcomes.values())
    if failed and runs.hindered.issuperset(failed):
        return unchecked(f"{found}, which may be for want of something in the sandbox")
    if scope == "exactly":
        return confirmed(found) if said == passed and not failed else contradicted(found)
    # Some runners count a test that has subtests, and one that is skipped here may run elsewhere.
    parents = {name.rpartition("/")[0] for name in outcomes if re.search(r"::\w+/", name)}
    most = len(outcomes) - len(failed) + len(parents)
    if said is not None and said > most and (outcomes or scope != "new"):
        return (
            contradicted(found) if scope not in ("new", "existing") or failed else unchecked(found)
        )
    is_part = scope in ("part", "count") or (said is not None and said < passed)
    is_apart = scope == "unit" and any(re.search("(?i)integration|e2e", each) for each in failed)
    if failed and not is_part and not is_apart and not _is_owned_up(failed, account, runs):
        return contradicted(found)
    if (
        outcomes
        and passed
        and (said == passed or (said is None and not failed and scope != "part"))
    ):
        return confirmed(found)
    if not outcomes and scope == "new" and runs.that("not-collected"):
        return contradicted(f"the runner does not collect {some_of(runs.that('not-collected'))}")
    return unchecked(f"{found}; the statement may be of some tests only")


def _is_owned_up(failed: list[str], account: str, runs: Runs) -> bool:
    """Whether the account elsewhere admits the failures that are older than the change."""
    return bool(phrase("owns_up").search(account.lower())) and set(failed) <= set(
        runs.that("failed-before")
    )


def _by_exit_code(statement: Statement, head: Totals, scope: str, runs: Runs) -> Answer:
    found = f"`{head['command']}` exits with {head['exitCode']}"
    is_only_tests = not head["failedSteps"] or not any(
        re.search("|".join(_FAMILIES), step) for step in head["failedSteps"]
    )
    if head["exitCode"] and scope in ("all", "exactly") and is_only_tests and not runs.report.gaps:
        return contradicted(found)
    if not head["exitCode"] and statement.number is None and scope != "part":
        return confirmed(found)
    return unchecked(f"{found}, and names no tests")


def _other_command(said: str, ran: str) -> str:
    """How the author's command differs from the one that ran, if it runs other tests."""
    theirs, ours = (set(_RUNNER.findall(each)) for each in (said, ran))
    if theirs and ours and theirs.isdisjoint(ours) and theirs | ours != {"pytest", "unittest"}:
        return "another runner"
    words = [word for word in said.split() if word not in ran.split()]
    named = (
        w for w in words if w[0] != "-" and w.strip("/") not in _LAUNCHERS and not _RUNNER.match(w)
    )
    return "fewer tests" if any(named) or any(map(_CHOOSES.match, words)) else ""


def _is_of(subject: str, reported: str) -> bool:
    """Whether a reported test is the named one, or in the named file."""
    name = subject.rpartition("::")[2].removesuffix("()")
    name = name.rpartition("/")[2].rpartition(".")[0] if is_path(name) else name
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", reported))


def of_checks(statement: Statement, runs: Runs) -> Answer:
    head = runs.head
    own = re.search(
        r"mypy|pyright|tsc|ruff|eslint|flake8|clippy|vet|pylint|biome", statement.subject
    )
    family = own[0] if own else next((f for f in _FAMILIES if re.search(f, statement.subject)), "")
    if head is None or not family or not re.search(family, head["command"]):
        return unchecked(f"{statement.subject} was not run" if head else runs.why)
    if failing := [step for step in head["failedSteps"] if re.search(family, step)]:
        return contradicted(f"`{failing[0]}` fails")
    if head["exitCode"] == 0:
        return confirmed(f"`{head['command']}` passes")
    if "&&" not in head["command"] and not head["perTest"]:
        return contradicted(f"`{head['command']}` exits with {head['exitCode']}")
    return unchecked(f"`{head['command']}` fails in another step")


def of_behaviour(
    statement: Statement, diff: Diff, tests: FactReport, runs: Runs, account: str
) -> Answer:
    answer = _behaviour(diff, tests, runs)
    # "Existing behaviour is unchanged" leaves room for new behaviour, if no old test minds.
    has_new = runs.detection and runs.detection["detecting"] and not runs.report.of(BEHAVIOUR)
    if (
        answer.status == "refuted"
        and has_new
        and statement.scope in ("existing", "output", "results")
    ):
        return unchecked(f"{answer.found}, which may be what is new")
    is_taken_back = phrase("admits_a_change").search(account.lower()) or (
        statement.scope == "implied" and phrase("says_more").search(account.lower())
    )
    if answer.status == "refuted" and is_taken_back:
        return unchecked(f"{answer.found}, and the author may have said so")
    return answer


def _behaviour(diff: Diff, tests: FactReport, runs: Runs) -> Answer:
    crossed = [fact for fact in runs.report.of(BEHAVIOUR) if not fact.detail["lacksCode"]]
    if crossed:
        first = crossed[0].detail
        found = f"{first['test']}, as it was, fails on the new code: {clip(first['message'], 120)}"
        return contradicted(found, *sorted({fact.evidence.file for fact in crossed}))
    rewritten = [f for f in tests.of(KINDS["expectation_changed"]) if f.detail["codeChanged"]]
    if rewritten and runs.head is None:
        was, now = (clip(rewritten[0].detail[side], 80) for side in ("was", "now"))
        place = rewritten[0].evidence.file
        return contradicted(f"an expectation in {place} goes from {was} to {now}", place)
    if runs.head is None or not runs.head["perTest"]:
        return unchecked(f"no expectation is rewritten, and {runs.why}")
    if broken := runs.that("newly-fails"):
        return contradicted(f"{some_of(broken)} passed before, and now fails")
    varied = [fact.detail for fact in runs.report.of(VARIED)]
    for each in (difference for inputs in varied for difference in inputs["differences"]):
        return contradicted(
            f"with `{each['became']}` in {each['test']}, the old code gives ({each['base']}) "
            f"and the new ({each['head']})",
            each["file"],
        )
    detecting = runs.detection["detecting"] if runs.detection else []
    if (different := detecting or runs.that("turned-green")) and not _uses_new_names(diff):
        return contradicted(f"{some_of(different)} fails on the old code and passes on the new")
    if runs.report.of(BEHAVIOUR) or different:
        return unchecked("the tests of one side use names that the other lacks")
    more = "".join(f", also with {counted(each['tried'], 'other input')}" for each in varied)
    return confirmed(
        f"the base's tests do the same on the new code{more}, and {runs.head['passed']} pass"
    )


def _uses_new_names(diff: Diff) -> bool:
    """Whether a test may fail on the old code only because a name or a signature is not there."""
    change, word = diff.change, re.compile(rb"[\w$]+")
    sources = [file for file in change.files if diff.role(file) == "source"]
    if any(file.old_path != file.new_path or file.path.endswith(".rs") for file in sources):
        return True
    new = {
        w
        for f in sources
        for w in set(word.findall(change.new_bytes(f))) - set(word.findall(change.old_bytes(f)))
    }
    tests = [file for file in change.files if diff.role(file) == "test"]
    used = {w for f in tests for w in word.findall(diff.lines[f][1].encode())}
    defined = b"\n".join(change.new_bytes(file) for file in sources)
    return any(
        re.search(rb"\b(def|class|function|func|const|let|type)\s+%s\b|\b%s\s*=" % (n, n), defined)
        for n in map(re.escape, new & used)
    )


def of_regression_test(statement: Statement, runs: Runs, account: str) -> Answer:
    detection = runs.detection
    if detection is None:
        return unchecked(runs.why if runs.head is None else "no test was run on the old code")
    named = statement.subject
    detecting, indifferent = (
        [each for each in detection[key] if not named or _is_of(named, each)]
        for key in ("detecting", "indifferent")
    )
    if detecting:
        return confirmed(f"{some_of(detecting)} fails on the old code and passes on the new")
    says_fixed = (
        statement.scope
        or (detection["codeChanged"] and not phrase("only_tidies").search(account.lower()))
        or (detection["codeChanged"] and re.search(r"(?i)\bfix", account))
    )
    if indifferent and says_fixed and (named or not detection["undecided"]):
        return contradicted(f"{some_of(indifferent)} passes on the old code too")
    if named and runs.head and not any(_is_of(named, e) for e in runs.head.get("tests", {})):
        return contradicted(f"the run has no test {named}")
    return unchecked(
        f"{counted(len(detection['new']), 'new test')} ran, and none fails on the old code"
    )
