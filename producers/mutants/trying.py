"""Runs the tests on mutants, side by side and within a budget of time."""

import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from tallygate.core.sandbox.layers import Files
from tallygate.producers.runs.places import whole_test
from tallygate.runner.adapting import Choice
from tallygate.runner.bed import Bed, Trial
from tallygate.runner.results import FAILING

Verdict = Literal["noticed", "unnoticed", "undecided"]
_Given = TypeVar("_Given")
_Found = TypeVar("_Found")


def choice_of(tests: Iterable[str], *, first_failure: bool = False) -> Choice:
    """From what the probes name: tests, or whole files."""
    names = tuple(sorted(tests))
    files = tuple(sorted({name.partition("::")[0] for name in names}))
    return Choice(files, names if all("::" in name for name in names) else (), first_failure)


class Bench:
    def __init__(self, bed: Bed, head: str, outcomes: Mapping[str, str], seconds: float) -> None:
        """`outcomes` are those of the head's tests, with nothing broken."""
        self.bed, self.head = bed, head
        self.unsound = {whole_test(name) for name, was in outcomes.items() if was in FAILING}
        self._seconds, self._start = seconds, time.monotonic()

    def each(
        self, work: Callable[[_Given], _Found], items: Sequence[_Given]
    ) -> list[_Found | None]:
        """None for an item whose turn came after the budget was spent."""

        def in_time(item: _Given) -> _Found | None:
            return work(item) if time.monotonic() - self._start < self._seconds else None

        with ThreadPoolExecutor(self.bed.lanes) as pool:
            return list(pool.map(in_time, items))

    def run(self, files: Files, choice: Choice, patience: float) -> Trial:
        return self.bed.run(self.head, files, choice, seconds=patience)

    def verdict(self, trial: Trial) -> Verdict:
        failing = {name for name in trial.failing if whole_test(name) not in self.unsound}
        # A few tests alone miss the project's floor on coverage, whatever the code does.
        failing -= {name for name in failing if re.match(r"the run: .*[Cc]overage", name)}
        outcomes = {trial.outcome(name) for name in failing}
        # An endless loop, or a module that no longer loads, is noticed. A failed build is not.
        if trial.exceeded or outcomes & {"failed", "unloadable"}:
            return "noticed"
        if trial.results is None:
            return "noticed" if trial.exit_code else "unnoticed"
        return "unnoticed" if passed(trial) and not failing else "undecided"


def passed(trial: Trial) -> int:
    return sum(result.outcome == "passed" for result in trial.tests.values())
