"""Proves the labels of a real pair by the regression test that its fix brought."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from tallygate.analysis.roles import presumed_role
from tallygate.core.git import Repo
from tallygate.core.sandbox import Limits
from tallygate.core.store import Store
from tallygate.core.text import clip, decode
from tallygate.runner import npm
from tallygate.runner.bed import Bed, Trial
from tallygate.runner.setup import Setup

_LIMITS = Limits(seconds=120, output_bytes=32 << 20)


class Proof(NamedTuple):
    proved: bool
    how: str
    """The test that shows it, or why none does."""


def prove_by_test(clone: Repo, before: str, after: str, command: str | None) -> Proof:
    """A test must pass on the fix, and fail on the code before it, each of two times.

    The tests run in the sandbox, with the packages that are installed in the clone.
    """
    old, new = clone.tree(before), clone.tree(after)
    tests = {
        path: new.read(path)
        for path, entry in new.entries.items()
        if presumed_role(path) == "test"
        and entry.mode.startswith("10")
        and entry != old.entries.get(path)
    }
    if not tests:
        return Proof(False, "the fix brought no test")
    if not (command := command or npm.command_of(decode(new.get("package.json") or b""))):
        return Proof(False, "the project has no test script")
    with (
        tempfile.TemporaryDirectory(prefix="tallygate-") as cache,
        Bed(clone, Setup(clone.root, limits=_LIMITS), command, Store(Path(cache)), "") as bed,
    ):
        telling: set[str] | None = None
        for attempt in range(2):
            fixed = bed.run(after, attempt=attempt)
            if fixed.exit_code and not any(r.outcome == "passed" for r in fixed.tests.values()):
                return Proof(False, f"its tests do not run here: {_last_error(fixed)}")
            found = _telling(bed, before, fixed, bed.run(before, tests, attempt=attempt))
            if not (telling := found if telling is None else telling & found):
                return Proof(False, "no test that passes on the fix fails before it")
    return Proof(True, f"{clip(min(telling or ()), 160)} fails before the fix and passes after it")


def _telling(bed: Bed, before: str, fixed: Trial, vulnerable: Trial) -> set[str]:
    """A test that cannot even be loaded without the fix shows nothing."""
    if vulnerable.tests and not vulnerable.exceeded:
        failed = (name for name, result in vulnerable.tests.items() if result.outcome == "failed")
        return {f"the test '{name}'" for name in failed if fixed.outcome(name) == "passed"}
    # With no result for each test, the suite counts as one, if it was the new tests that broke it.
    has_no_results = not fixed.tests or vulnerable.exceeded == "time"
    is_loaded = "Cannot find module" not in vulnerable.output
    is_broken = has_no_results and is_loaded and not fixed.exit_code and vulnerable.exit_code
    return {"the suite"} if is_broken and not bed.run(before).exit_code else set()


def _last_error(trial: Trial) -> str:
    lines = [line.strip() for line in trial.output.splitlines() if line.strip()] or ["no output"]
    telling = (line for line in lines if "rror" in line or "not found" in line)
    return clip(next(telling, lines[-1]), 120)
