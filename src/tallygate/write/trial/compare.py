"""Holds a run after an edit against the run before it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice

from tallygate.core.documents import Json
from tallygate.core.text import clip, counted, split_lines
from tallygate.runner.results import FAILING, Result, excerpt, family
from tallygate.runner.steps import runs_tests, stops_at_a_failure
from tallygate.write.refusal import Refusal

STEP_FAILED = 97
"""The exit code by which a command says that something other than a test failed."""
_SHOWN = 10
_NOTHING_COLLECTED = 5
_TYPE_ERROR = re.compile(r"\berror\b(?!s)", re.I)
_SUMMARY = re.compile(r"^(Found \d+ error|\d+ errors?\b)")
_POSITION = re.compile(r":\d+(:\d+)?|\(\d+,\d+\)|\bline \d+")


@dataclass(frozen=True)
class Observed:
    """What is kept of a run, to compare the next with."""

    exit_code: int
    tests: dict[str, str] | None = None
    errors: list[str] = field(default_factory=list)
    failed_steps: dict[str, int] = field(default_factory=dict)


def type_errors(output: str) -> list[str]:
    lines = (line.strip() for line in split_lines(output))
    return [line for line in lines if _TYPE_ERROR.search(line) and not _SUMMARY.search(line)]


def require_no_new_type_errors(
    command: str, before: Observed, after: Observed, output: str
) -> None:
    """An old error may have moved to another line."""
    known = Counter(_POSITION.sub("", line) for line in before.errors if before.exit_code)
    new = []
    for line in after.errors:
        known[bare := _POSITION.sub("", line)] -= 1
        new += [line] if known[bare] < 0 else []
    is_as_before = (after.exit_code, after.failed_steps) == (before.exit_code, before.failed_steps)
    if new or not after.errors or not is_as_before:
        raise Refusal(
            "typecheck_failed",
            f"`{command}` reports {counted(len(new), 'new error') if new else 'a failure'}",
            "Mend the types, in one batch with any callers.",
            output=excerpt("\n".join(new) or output),
        )


def judge_tests(
    command: str,
    before: Observed,
    after: Observed,
    results: dict[str, Result],
    output: str,
    is_written_now: Callable[[str, Collection[str]], bool],
) -> tuple[list[str], list[str]]:
    """Refuses a failure, or gives the tests that were written first, and those that vanished."""
    old, new = before.tests or {}, after.tests or {}
    failing = [name for name, outcome in new.items() if outcome in FAILING]
    unloaded = tuple(name for name, outcome in old.items() if outcome == "unloadable")
    fresh = [name for name in failing if old.get(name) not in FAILING]
    # Once a file loads, the tests in it were failing all along.
    first = [
        name
        for name in fresh
        if name not in old
        and new[name] != "fault"
        and (is_written_now(name, old) or name.startswith(unloaded) or _were_hidden(unloaded, name))
    ]
    gone = _vanished(old, new)
    # A test fails with its subtests, and so is written first if those that fail are.
    first += [name for name in fresh if name in old and _fails_only_in(name, first, failing)]
    broken = [name for name in fresh if name not in first or (gone and new[name] == "unloadable")]
    if broken:
        raise Refusal(
            "tests_failed",
            f"the edit makes {counted(len(broken), 'test')} fail",
            "Mend the code. If the behaviour is meant to change, edit its tests in the same batch.",
            failures=described(results[name] for name in broken),
            output=None if results[broken[0]].message else excerpt(output),
        )
    collected_nothing = after.tests == {} and after.exit_code == _NOTHING_COLLECTED
    explained = failing and _failures_explain(before, after, wrote_first=bool(first))
    if after.exit_code and not explained and not collected_nothing:
        also = before.exit_code and before.tests is None
        raise Refusal(
            "tests_failed",
            f"`{command}` exited with {after.exit_code}" + (", as it did before" if also else ""),
            "Mend what its output shows. Failures that were there before are tolerated only if "
            "the command reports each test, as JUnit XML or TAP.",
            output=excerpt(output),
        )
    if failing and stops_at_a_failure(command, output):
        raise Refusal(
            "tests_failed",
            f"`{command}` stops at a failure, so the tests after it may not have run",
            "Mend the failing test first, or have the command go on after a failure.",
            failures=described(results[name] for name in failing),
        )
    return first, gone


def _fails_only_in(test: str, subtests: list[str], failing: list[str]) -> bool:
    inner = [name for name in failing if name.startswith((f"{test}[", f"{test}/"))]
    return bool(inner) and set(inner) <= set(subtests)


def _failures_explain(before: Observed, after: Observed, *, wrote_first: bool) -> bool:
    """Whether the failing tests account for all that failed in the run."""
    steps = after.failed_steps
    if STEP_FAILED in (after.exit_code, *steps.values()):
        return False
    if len(steps) > 1 and not all(map(runs_tests, steps)):
        return False
    if wrote_first:
        return len(steps.keys() - before.failed_steps.keys()) <= 1
    # Some runners exit with the number of failures, so the code may fall as tests are mended.
    return 0 < after.exit_code <= before.exit_code and steps.keys() <= before.failed_steps.keys()


def _were_hidden(unloaded: Iterable[str], name: str) -> bool:
    """TAP names a script that failed to load, and then its tests without it."""
    return any("/" in each for each in unloaded) and "/" not in name


def _vanished(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """Cases are counted, since their labels may hold addresses, times or random values."""

    def running(tests: dict[str, str]) -> list[str]:
        ran = [name for name, outcome in tests.items() if outcome in ("passed", "failed")]
        # A subtest that is mended loses its name, and its test is still there.
        return [name for name in ran if not (name.endswith(")]") and family(name) in tests)]

    lost = Counter(map(family, running(old))) - Counter(map(family, running(new)))
    still = set(running(new))
    return [name for name in running(old) if name not in still and family(name) in lost]


def tally(results: dict[str, Result]) -> Json:
    counts = Counter(result.outcome for result in results.values())
    failed = len([each for each in results.values() if each.outcome in FAILING])
    return {"passed": counts["passed"], "failed": failed, "skipped": counts["skipped"]}


def described(failures: Iterable[Result]) -> list[Json]:
    shown = islice(failures, _SHOWN)
    return [{"test": clip(each.name), "output": excerpt(each.message, 1500)} for each in shown]
