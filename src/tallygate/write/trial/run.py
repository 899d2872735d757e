"""Runs the typechecks and tests for an edit, and keeps their results for the next."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tallygate.analysis.roles import declares_tests, presumed_role
from tallygate.core.change import Change, diff_lines
from tallygate.core.documents import Json, digest_of, without_empty
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import write_atomically
from tallygate.core.policy import Policy
from tallygate.core.progress import working
from tallygate.core.text import decode
from tallygate.flow.keys import code_digest
from tallygate.producers.coverage.facts import TEST_COVERAGE
from tallygate.runner.commands import CommandRun
from tallygate.runner.results import FAILING, Result, excerpt, family
from tallygate.write.proposal import FileEdit
from tallygate.write.refusal import Undecided
from tallygate.write.staging import Staged
from tallygate.write.trial import compare
from tallygate.write.trial.commands import Command, runner_for
from tallygate.write.trial.compare import Observed
from tallygate.write.workspace import Workspace

_NOT_FOUND = (126, 127)
_REMEMBERED = 16


@dataclass
class Tested:
    checks: list[Json] = field(default_factory=list)
    """One record for each command."""
    sandbox: Json | None = None
    coverage: Json | None = None
    vouches: bool = False
    """Whether a test passed, or a command that reports no single tests."""
    failing: set[str] = field(default_factory=set)
    written_first: set[str] = field(default_factory=set)
    vanished: list[str] = field(default_factory=list)


class Trials:
    def __init__(
        self, workspace: Workspace, policy: Policy, files: Sequence[FileEdit], staged: Staged
    ) -> None:
        self.workspace, self.files, self.staged = workspace, files, staged
        self.edited, self.unedited = (
            runner_for(workspace, policy, files),
            runner_for(workspace, policy),
        )
        self._policy = policy
        self._observed: dict[str, Observed] = {}

    def run(self, commands: Sequence[Command]) -> Tested:
        tested = Tested()
        for command in commands:
            with (
                working(f"running {command.text}"),
                self.edited.reporting(command.text, every_step=True) as trial,
            ):
                _require_finished(command, trial)
                check = self._typecheck if command.kind == "typecheck" else self._test
                record: Json = {
                    "kind": command.kind,
                    "command": command.text,
                    "source": command.source,
                }
                record |= {"exitCode": trial.run.exit_code, "durationMs": trial.milliseconds}
                tested.checks.append(record | check(command, trial, tested))
                tested.sandbox = trial.run.record
        return tested

    def remember(self) -> None:
        """Call only if the working tree stood still, so that results belong to their trees."""
        folder = self.workspace.state / "runs"
        for key, observed in self._observed.items():
            write_atomically(folder / key, json.dumps(vars(observed)).encode())
        if self._observed:
            by_age = sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime_ns)
            for file in by_age[:-_REMEMBERED]:
                file.unlink()

    def _typecheck(self, command: Command, trial: CommandRun, _tested: Tested) -> Json:
        after, _ = self._observe(command, trial, self.staged.after)
        if not after.exit_code:
            return {}
        compare.require_no_new_type_errors(
            command.text, self._baseline(command), after, trial.output
        )
        return {"errorsTolerated": len(after.errors)}

    def _test(self, command: Command, trial: CommandRun, tested: Tested) -> Json:
        after, results = self._observe(command, trial, self.staged.after)
        failing = {name for name, result in results.items() if result.outcome in FAILING}
        # Only a fresh run may excuse a failure, since ignored files and the clock matter too.
        before = self._baseline(command, fresh=bool(failing))
        first, gone = compare.judge_tests(
            command.text, before, after, results, trial.output, self._is_written_now
        )
        from tallygate.write.trial.canaries import require_honest_run

        tried = require_honest_run(command.text, self.edited, self.staged.change, before, after)
        summary = compare.tally(results)
        tested.failing |= failing
        tested.vanished += gone
        tested.written_first |= set(first)
        tested.vouches |= after.tests is None or bool(summary["passed"])
        if trial.coverage and not tested.coverage:
            tested.coverage = _never_invoked(self.staged.change, trial.coverage)
        if after.tests is None:
            return {}
        listed = without_empty(failedBefore=sorted(failing - set(first))[:100])
        return {"tests": summary | listed | {"sha256": digest_of(after.tests)}} | tried

    def _baseline(self, command: Command, *, fresh: bool = False) -> Observed:
        key = self._key(command, self.staged.before)
        if not fresh:
            with suppress(OSError, ValueError, TypeError):
                return Observed(**json.loads((self.workspace.state / "runs" / key).read_bytes()))
        with self.unedited.reporting(command.text, every_step=True) as trial:
            if trial.run.exceeded:
                return Observed(trial.run.exit_code)
            return self._observe(command, trial, self.staged.before)[0]

    def _observe(
        self, command: Command, trial: CommandRun, tree: str
    ) -> tuple[Observed, dict[str, Result]]:
        results = trial.results(command.text) if command.kind == "test" else None
        observed = Observed(
            trial.run.exit_code,
            None if results is None else {name: each.outcome for name, each in results.items()},
            compare.type_errors(trial.output) if command.kind == "typecheck" else [],
            trial.failed_steps,
        )
        self._observed[self._key(command, tree)] = observed
        return observed, results or {}

    def _key(self, command: Command, tree: str) -> str:
        settings = [self.workspace.operator.no_sandbox, self._policy.digest]
        # Another version may name the same tests differently.
        return digest_of(
            [
                code_digest(),
                command.kind,
                command.text,
                tree,
                self.edited.setup.environment.stamp,
                settings,
            ]
        )

    def _is_written_now(self, test: str, old: Collection[str]) -> bool:
        """Whether this batch wrote the test, and did not just rename a case by breaking it."""
        writes_tests = [presumed_role(file.path) == "test" for file in self.files]
        if all(writes_tests):
            return True
        if not any(writes_tests) and not declares_tests(self._added_text.encode()):
            # A project's own runner may read its cases from any file, under their names.
            return bool(re.search(rf"(?m)^\W*{re.escape(test)}\b", self._added_text))
        if test.endswith("]") and family(test) in old:
            # A subtest gets a name only by failing, so the batch has to have edited its table.
            label = re.findall(r"=([^,()]+)", test) or [test[len(family(test)) + 1 : -1]]
            return all(each.strip("'\"") in self._added_text for each in label)
        name = family(test).rpartition("::")[2]
        stems = {Path(file.path).stem for file in self.files if file.old is None}
        return name in self._added_text or not stems.isdisjoint(re.split(r"[./:]", test))

    @cached_property
    def _added_text(self) -> str:
        added = []
        for file in self.files:
            lines = decode(file.new or b"").split("\n")
            for hunk in diff_lines(decode(file.old or b"").encode(), "\n".join(lines).encode()):
                added += lines[hunk.added.start - 1 : hunk.added.stop - 1]
        return "\n".join(added)


def _require_finished(command: Command, trial: CommandRun) -> None:
    if trial.run.exceeded:
        remedy = "Look for an endless loop. A person can raise --timeout."
    elif trial.run.exit_code in _NOT_FOUND and not trial.reports:
        remedy = f"A person has to install it, or name another with --{command.kind}."
    else:
        return
    raise Undecided(
        "command_unfinished",
        f"`{command.text}` {trial.run.ending}",
        remedy,
        output=excerpt(trial.output),
    )


def _never_invoked(change: Change, report: Path) -> Json | None:
    from tallygate.producers.coverage.measure import measure_change

    try:
        measured = measure_change(change, report)
    except CannotMeasure:
        return None
    lists: dict[str, list[Json]] = {"entered": [], "never-invoked": [], "unknown": []}
    for fact in measured.of(TEST_COVERAGE):
        if presumed_role(fact.evidence.file) == "source":
            place = {"file": fact.evidence.file, "function": fact.detail["symbol"]}
            lists.get(fact.detail["state"], lists["unknown"]).append(place)
    return {
        "format": measured.evaluated[0]["format"],
        "invoked": lists["entered"],
        "neverInvoked": lists["never-invoked"],
        "unknown": lists["unknown"],
    }
