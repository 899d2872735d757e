"""The runs that a change calls for, each made when something first asks for it."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

from tallygate.core.change import Change
from tallygate.core.facts import Evidence
from tallygate.producers.runs.choosing import Chosen
from tallygate.producers.runs.crossing import Crossing, Layer
from tallygate.producers.runs.lines import Watch, watches
from tallygate.producers.runs.places import Places, whole_test
from tallygate.runner.adapting import Choice
from tallygate.runner.bed import Bed, Trial
from tallygate.runner.results import FAILING
from tallygate.runner.statements import REWRITTEN

RAN = ("passed", "failed")
WHOLE_PROJECT = "."
_BUILD_FAILURES = tuple(
    f"the run: {start}"
    for start in ("could not compile", "COMPILATION", "Bail out", "INTERNALERROR")
)


class Study:
    def __init__(self, change: Change, bed: Bed, command: Chosen) -> None:
        self.change, self.bed, self.command = change, bed, command
        self.crossing = Crossing(change)
        self.before, self.after = Places(change.before), Places(change.after)
        self.flaky: set[str] = set()
        """Complete once `head` is known."""
        self._crossed: Trial | None = None

    @cached_property
    def again(self) -> str:
        """The command that derives these facts again."""
        change = self.change
        span = ["--worktree"] if change.is_uncommitted else ["--head", change.head]
        how = ["--test", self.command.text] if self.command.source == "caller" else ["--run-tests"]
        return shlex.join(["tallygate", "check", "--base", change.base, *span, *how])

    @cached_property
    def watches(self) -> dict[str, Watch]:
        return watches(self.crossing)

    @cached_property
    def base(self) -> Trial:
        """A failure here excuses one on the head, so it has to repeat."""
        first = self.bed.run(self.change.base, trusted=True)
        failed = {name for name in first.failing if first.outcome(name) == "failed"}
        lucky = self._pass_after_all(self.change.base, failed, self.before, attempt=1)
        if not lucky:
            return first
        tests = first.tests | {n: first.tests[n]._replace(outcome="passed") for n in lucky}
        return replace(
            first, results=tests, exit_code=first.exit_code if first.failing - lucky else 0
        )

    def _pass_after_all(
        self, commit: str, names: set[str], places: Places, attempt: int
    ) -> set[str]:
        """Tried in their own files first. Only a pass among all the others counts."""
        for choice in (self.choice(map(places.file_of, names)), Choice()):
            if names:
                trial = self.bed.run(commit, choice=choice, attempt=attempt)
                names = {name for name in names if trial.outcome(name) == "passed"}
        return names

    @cached_property
    def probed(self) -> Trial:
        return self.bed.run(self.change.head, watched=self.watched)

    @cached_property
    def watched(self) -> dict[str, list[int]]:
        return {path: each.changed + each.others for path, each in self.watches.items()}

    def run_side_by_side(self) -> None:
        """Where a crossed run is a whole one, it does not wait for the head's."""
        if self.bed.lanes < 2 or self.base.results is None or self._crossing() != Choice():
            return
        # Only the bed may read the repository from two threads.
        layer, _ = self.crossing.base_tests, self.watched
        with ThreadPoolExecutor(1) as pool:
            crossed = pool.submit(self.bed.run, self.change.head, layer)
            _ = self.probed
            self._crossed = crossed.result()

    @cached_property
    def head(self) -> Trial:
        """A new failure counts if it shows three times, and the base still does not show it."""
        first = self.probed
        if first.exceeded or not self._is_worse(first) or self._fails_by_itself(first):
            return first
        second = self.bed.run(self.change.head, attempt=1)
        if second.exceeded:
            return first
        if self._is_worse(second) and second.failing - first.failing:
            # These have failed only once so far.
            first = self.bed.run(self.change.head, attempt=2)
        steady = first.failing & second.failing
        if not any(each.family in REWRITTEN for each in self.watches.values()):
            self.flaky |= first.failing - steady
        self.flaky |= second.failing - steady
        fresh = {name for name in steady - self.base.failing if second.outcome(name) == "failed"}
        lucky = self._pass_after_all(self.change.head, fresh, self.after, attempt=3)
        self.flaky |= lucky
        tests = dict(second.tests)
        for name in second.failing - steady:
            tests[name] = tests[name]._replace(outcome="passed")
            if first.outcome(name) != "passed":
                del tests[name]
        exit_code = second.exit_code if steady or not second.failing else first.exit_code
        self.flaky |= self._fail_on_base_too(
            {n for n in steady if self.base.outcome(n) == "passed"} - lucky
        )
        return replace(second, exit_code=exit_code, results=second.results and tests)

    def _fails_by_itself(self, first: Trial) -> bool:
        """Whether each new failure repeats in its own file, which saves a second whole run."""
        names = first.failing - self.base.failing
        choice = self.choice(map(self.after.file_of, names))
        if not choice.files or len(first.failed_steps) > 1:
            return False
        tries = (self.bed.run(self.change.head, choice=choice, attempt=each) for each in (3, 4))
        if not all(names <= trial.failing for trial in tries):
            return False
        old = {name for name in names if name in self.base.tests}
        choice = self.choice(map(self.before.file_of, old))
        return not (old and old & self.bed.run(self.change.base, choice=choice, attempt=1).failing)

    def _is_worse(self, trial: Trial) -> bool:
        return bool(trial.failing - self.base.failing or self.has_broken(trial))

    def has_broken(self, trial: Trial) -> bool:
        """Whether the command fails in a way that the base's did not, and no test explains."""
        base = self.base
        if trial.failing - base.failing - self.flaky or not trial.exit_code:
            return False
        steps = Counter(trial.failed_steps.keys()) - Counter(base.failed_steps.keys())
        if trial.failing:
            return bool(steps) and len(trial.failed_steps) > 1
        return not base.exit_code or bool(steps) or bool(base.failing)

    def _fail_on_base_too(self, names: set[str]) -> set[str]:
        """The base's record may be old, and the clock or chance may be what changed."""
        if not names:
            return set()
        choice = self.choice(map(self.before.file_of, names))
        if not names & self.bed.run(self.change.base, choice=choice, attempt=1).failing:
            return set()
        # Apart from the rest, a test may fail for that very reason.
        return names & self.bed.run(self.change.base, attempt=1).failing

    def choice(self, paths: Iterable[str]) -> Choice:
        files = tuple(sorted(set(paths)))
        return Choice() if "" in files or len(files) > 200 else Choice(files)

    def _narrowed(self, layer: Layer, trial: Trial, places: Places) -> Choice:
        """To the files of tests in the layer, unless it also has what any test might use."""
        with_results = {places.file_of(name) for name in trial.tests}
        laid = [path for path, data in layer.items() if data is not None]
        removed = [path for path, data in layer.items() if data is None]
        other = self.after if places is self.before else self.before
        is_local = with_results.issuperset(laid) and all(map(other.tests_in, removed))
        return self.choice(laid) if is_local else Choice()

    def _crossing(self) -> Choice | None:
        """Which of the base's tests to run on the head's code. None if another run tells."""
        layer = self.crossing.base_tests
        only_adds = all(data is None and self.after.tests_in(path) for path, data in layer.items())
        if only_adds or not self.crossing.others:
            return None
        return self._narrowed(layer, self.base, self.before)

    @property
    def crossed(self) -> Trial:
        """The base's tests on the head's code."""
        if self._crossed is None:
            if (choice := self._crossing()) is None:
                self._crossed = self.head if self.crossing.others else self.base
            else:
                self._crossed = self.bed.run(self.change.head, self.crossing.base_tests, choice)
        return self._crossed

    def fails_crossed_again(self, name: str) -> bool:
        choice = self._narrowed(self.crossing.base_tests, self.base, self.before)
        again = self.bed.run(self.change.head, self.crossing.base_tests, choice, attempt=1)
        return is_failing(again, name)

    @cached_property
    def reversed(self) -> Trial:
        """The head's tests on the base's code."""
        layer = self.crossing.head_tests
        if not self.crossing.others:
            return self.head
        if not any(data is not None for data in layer.values()):
            return self.base
        choice = self._narrowed(layer, self.head, self.after)
        if not choice.files:
            # With a shared helper, the tests that are known to differ mostly settle the question.
            known = {*self.new, *self.turned_green, *self.crossed.failing} & self.head.tests.keys()
            paths = {*map(self.after.file_of, known), *filter(self.after.tests_in, layer)}
            part = self.choice(paths)
            trial = part.files and self.bed.run(
                self.change.base, layer, part, seconds=self.patience
            )
            if trial and any(self.head.outcome(name) == "passed" for name in trial.failing):
                return trial
        return self.bed.run(self.change.base, layer, choice, seconds=self.patience)

    @property
    def patience(self) -> float:
        """For a run that may well never end, such as a test of a fix for an endless loop."""
        return min(self.bed.setup.limits.seconds, 30 + 5 * self.probed.seconds)

    @cached_property
    def _kin(self) -> tuple[list[str], list[str]]:
        """The tests that only the head runs, and those that only the base does.

        A case whose label differs, or a test whose file has moved, is still the same test.
        """
        moved = {f.old_path: f.new_path for f in self.change.files if f.old_path and f.new_path}

        def keyed(trial: Trial, places: Places, other: Trial) -> dict[tuple[str, str], list[str]]:
            found: dict[tuple[str, str], list[str]] = {}
            for name, result in trial.tests.items():
                if name not in other.tests and result.outcome in (*RAN, "skipped"):
                    path = places.file_of(name)
                    path = moved.get(path, path) if places is self.before else path
                    found.setdefault((path, _within_file(name)), []).append(name)
            return found

        old, new = keyed(self.base, self.before, self.head), keyed(self.head, self.after, self.base)
        cases = Counter(map(whole_test, self.head.tests))
        lost = Counter(map(whole_test, self.base.tests)) - cases
        added = [name for key, names in new.items() for name in names[len(old.get(key, ())) :]]
        gone = [
            name
            for key, names in old.items()
            for name in names
            if key not in new and whole_test(name) in lost
            # The rows of a table in an edited file are for the reader of source to compare.
            if not cases[whole_test(name)] or (key[0] not in moved and not _is_subtest(name))
        ]
        return sorted(added), sorted(name for name in gone if self.base.outcome(name) in RAN)

    @property
    def new(self) -> list[str]:
        return self._kin[0]

    @property
    def gone(self) -> list[str]:
        return self._kin[1]

    @cached_property
    def turned_green(self) -> list[str]:
        return sorted(
            name
            for name in self.base.failing
            if self.head.outcome(name) == "passed" and name not in self.flaky
        )

    def place(self, name: str) -> Evidence:
        places = self.after if self.after.file_of(name) else self.before
        if places is self.after and name not in self.head.tests and not places.test_of(name):
            places = self.before if self.before.test_of(name) else places
        return Evidence(places.file_of(name) or WHOLE_PROJECT, places.line_of(name))


def _is_subtest(name: str) -> bool:
    """Python's have a name only while they fail."""
    return name.endswith(")]") and "[(" in name


def _within_file(name: str) -> str:
    owner, _, rest = whole_test(name).partition("::")
    group = re.search(r"\.([A-Z]\w*)$", owner)
    return f"{group[1]}::{rest}" if group else rest or owner


def could_not_load(name: str, trial: Trial, places: Places) -> str | None:
    """What kept a test that has no result from running: its file's, or the build's, failure."""
    if name in trial.tests:
        return None
    path = places.file_of(name)
    for other in sorted(trial.failing):
        result = trial.tests[other]
        is_around = name.startswith((f"{other}::", f"{other}.")) or (
            path and places.file_of(other) == path
        )
        if result.outcome != "failed" and (is_around or other.startswith(_BUILD_FAILURES)):
            return result.message or other
        # In Go a panic ends the tests of its package.
        if path.endswith(".go") and other.partition("::")[0] == name.partition("::")[0]:
            return result.message or other
    return trial.output if trial.exit_code and not trial.tests else None


def is_failing(trial: Trial, name: str) -> bool:
    return trial.outcome(name) in FAILING
