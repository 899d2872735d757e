"""Holds a change against the rules."""

import shlex
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from tallygate.analysis.roles import is_code
from tallygate.core.change import Change, ChangedFile, diff_lines, is_binary
from tallygate.core.documents import Json, digest_of
from tallygate.core.errors import TallygateError
from tallygate.core.facts import SWITCHED_OFF, AnyFact, Evidence, FactReport, Gap
from tallygate.core.git import MESSAGE, Commit
from tallygate.core.producer import Context
from tallygate.core.sandbox import Run
from tallygate.core.text import clip, decode
from tallygate.producers.rules import LEDGER_FILE, NO_RULES
from tallygate.producers.rules.checks import Document, Span, spans_in
from tallygate.producers.rules.facts import LEDGER_REWRITTEN, MATCH, RULE_RETIRED, Particulars
from tallygate.producers.rules.rows import ProjectRule, active_rules, read_rows
from tallygate.producers.rules.spec import Check, message_fault, parse_check

_MATCHES_SHOWN = 100
_NOT_RUN = (126, 127)

RunCommand = Callable[[str, bytes], Run]
"""Runs a shell command on the changed tree, with that input."""


def measure_committed(context: Context, ledger: bytes) -> FactReport:
    """By the ledger at the tip of the base."""
    change = context.change
    try:
        rules = active_rules(read_rows(ledger))
    except TallygateError as error:
        return FactReport(gaps=[Gap("rules", str(error), "ledger-damaged", LEDGER_FILE)])
    run = _in_checkout(context) if context.options["rule_commands"] else None
    skip = context.policy.setting("rules", "skip_commands", False)
    report = measure(change, rules, run, not_run_code=SWITCHED_OFF if skip else "command-not-run")
    report.facts += _ledger_changes(change)
    return report


def measure(
    change: Change,
    rules: Sequence[ProjectRule],
    run: RunCommand | None,
    not_run_code: str = "command-not-run",
) -> FactReport:
    checked = [rule for rule in rules if rule.check]
    if not checked:
        return FactReport(not_applicable=[NO_RULES])
    measurement = _Measurement(change, run, not_run_code)
    for rule in checked:
        try:
            measurement.hold(rule, parse_check(rule.check))
        except TallygateError as error:
            measurement.could_not(rule, str(error), "check-failed")
    measurement.report.evaluated.append({"kind": "rules", "count": len(checked)})
    return measurement.report


@dataclass
class _Sides:
    change: Change
    file: ChangedFile

    @cached_property
    def old(self) -> Document:
        return Document(self.file.old_path or self.file.path, self.change.old_bytes(self.file))

    @cached_property
    def new(self) -> Document:
        return Document(self.file.path, self.change.new_bytes(self.file))

    @cached_property
    def line_ends(self) -> list[int]:
        ends, data = [], self.new.data
        at = data.find(b"\n")
        while at >= 0:
            ends.append(at)
            at = data.find(b"\n", at + 1)
        return ends

    def line_at(self, offset: int) -> int:
        return bisect_left(self.line_ends, offset) + 1

    @cached_property
    def added(self) -> list[range]:
        return [hunk.added for hunk in diff_lines(self.old.data, self.new.data) if hunk.added]

    def touches(self, span: Span) -> bool:
        first, last = self.line_at(span.start), self.line_at(max(span.start, span.end - 1))
        index = bisect_left(self.added, first, key=lambda lines: lines[-1])
        return index < len(self.added) and self.added[index].start <= last


class _Measurement:
    def __init__(self, change: Change, run: RunCommand | None, not_run_code: str) -> None:
        self.change, self.run, self.not_run_code = change, run, not_run_code
        self.report = FactReport()
        # Records of the rules themselves would match the text that they forbid.
        own = [file for file in change.files if not file.path.startswith(".tallygate/")]
        self.files = [_Sides(change, file) for file in own]

    def hold(self, rule: ProjectRule, check: Check) -> None:
        inside = [
            sides
            for sides in self.files
            if rule.covers(sides.file.old_path) or rule.covers(sides.file.new_path)
        ]
        if check.of_message:
            if inside or not rule.scope:
                self._messages(rule, check)
        elif check.kind == "frozen":
            for sides in inside:
                if not rule.symbol or _texts(sides.old, rule) != _texts(sides.new, rule):
                    self._add(rule, Evidence(sides.file.path), "frozen", "it is frozen")
        else:
            kept = [sides for sides in inside if self._stays_in_scope(rule, sides)]
            if check.kind == "cmd" and kept:
                self._command(rule, check, Evidence(kept[0].file.path), b"")
            elif check.kind != "cmd":
                for sides in kept:
                    self._file(rule, check, sides)

    def could_not(self, rule: ProjectRule, reason: str, code: str, file: str = "") -> None:
        """A rule that is only displayed holds nothing up."""
        code = code if rule.enforce else SWITCHED_OFF
        self.report.gaps.append(Gap("rules", f"rule {rule.id} ({rule.text}): {reason}", code, file))

    def _stays_in_scope(self, rule: ProjectRule, sides: _Sides) -> bool:
        file = sides.file
        if file.new_path is None:
            return True
        lost = rule.symbol and _texts(sides.old, rule) and not _texts(sides.new, rule)
        if rule.covers(file.new_path) and not lost:
            return True
        self._add(rule, Evidence(file.path), "left-scope", f"it leaves the scope {rule.scope}")
        return False

    def _file(self, rule: ProjectRule, check: Check, sides: _Sides) -> None:
        """A match is new if its text is, or, without `added:`, if it is on an edited line."""
        if sides.file.new_path is None:
            return
        if is_binary(sides.new.data) and not sides.new.source:
            return
        if check.needs_grammar and not sides.new.source and is_code(sides.file.path):
            reason = "this language is not parsed. Narrow the rule with --in, or have it approved."
            self.could_not(rule, reason, "language-unsupported", sides.file.path)
            return
        found = spans_in(sides.new, check.kind, check.argument, rule.symbol)
        if not found:
            return
        earlier: Counter[str] = Counter()
        if rule.covers(sides.file.old_path):
            old = spans_in(sides.old, check.kind, check.argument, rule.symbol)
            earlier.update(span.text for span in old)
        new = []
        for span in sorted(found, key=sides.touches):
            earlier[span.text] -= 1
            if earlier[span.text] < 0 or (not check.added and sides.touches(span)):
                new.append(span)
        for span in sorted(new)[:_MATCHES_SHOWN]:
            start = sides.new.data.rfind(b"\n", 0, span.start) + 1
            text = sides.new.span(start, start + 1024).text.partition("\n")[0]
            place = Evidence(sides.file.path, sides.line_at(span.start), snippet=clip(text, 256))
            self._add(rule, place, "match", clip(span.text, 256), column=span.start - start + 1)

    @cached_property
    def _commits(self) -> list[Commit]:
        change, repo = self.change, self.change.repo
        listed = repo.git("rev-list", "--reverse", "--no-merges", *change.span).decode()
        return [commit for commit in map(repo.commit, listed.split()) if not commit.is_scratch]

    def _messages(self, rule: ProjectRule, check: Check) -> None:
        for commit in self._commits:
            place = Evidence(MESSAGE, commit=commit.id, snippet=clip(commit.subject, 256))
            if check.kind == "cmd":
                self._command(rule, check, place, commit.message.encode())
            elif fault := message_fault(check, commit.message):
                self._add(rule, place, "message", f"the message {fault}")

    def _command(self, rule: ProjectRule, check: Check, place: Evidence, stdin: bytes) -> None:
        if self.run is None:
            self.could_not(
                rule, "its command was not run. Pass --rule-commands.", self.not_run_code
            )
            return
        run = self.run(check.argument, stdin)
        output = decode(run.stdout + run.stderr).strip()[-2000:]
        if run.exceeded or run.exit_code in _NOT_RUN:
            self.could_not(rule, f"its command {run.ending}: {clip(output)}", "check-failed")
        elif not run.ok:
            said = f"`{check.argument}` {run.ending}"
            seen = Particulars(output=output) if output else Particulars()
            seen["sandbox"] = run.record["sandbox"]
            self._add(rule, place, "command", said, **seen)

    def _add(
        self, rule: ProjectRule, place: Evidence, how: str, text: str, **seen: Unpack[Particulars]
    ) -> None:
        runs = ["--rule-commands"] if how == "command" else []
        command = ["tallygate", "check", "--gate", "rules", *runs]
        self.report.facts.append(
            MATCH.fact(
                statement=f"rule {rule.id} matches: {text}",
                evidence=place,
                command=shlex.join([*command, *_range(self.change)]),
                method="command" if runs else "static",
                detail={"rule": rule.to_json(), "how": how, "text": text, **seen},
            )
        )


def _range(change: Change) -> list[str]:
    if change.is_uncommitted:
        return ["--worktree"]
    return ["--base", change.trusted, "--head", change.head]


def _texts(file: Document, rule: ProjectRule) -> list[bytes]:
    regions = file.regions(rule.symbol) if rule.covers(file.path) else []
    return [file.data[start:end] for start, end in regions]


def _ledger_changes(change: Change) -> Iterator[AnyFact]:
    file = next((each for each in change.files if each.old_path == LEDGER_FILE), None)
    if file is None:
        return

    def rows(data: bytes) -> list[Json]:
        try:
            return read_rows(data)
        except TallygateError:
            return []

    old = rows(change.old_bytes(file))
    new = rows(change.new_bytes(file)) if file.new_path == LEDGER_FILE else []
    kept, still = set(map(digest_of, new)), active_rules(new)
    command = f"git diff {change.base} {change.head} -- {LEDGER_FILE}"
    if lost := [row["id"] for row in old if digest_of(row) not in kept]:
        says = f"the ledger loses or alters the rows {', '.join(lost)}"
        yield LEDGER_REWRITTEN.fact(says, Evidence(LEDGER_FILE), command, {"rows": lost})
        return
    for rule in active_rules(old):
        if rule.enforce and rule not in still:
            says = f"rule {rule.id} ({rule.text}) is withdrawn or replaced"
            yield RULE_RETIRED.fact(says, Evidence(LEDGER_FILE), command, {"rule": rule.to_json()})


def _in_checkout(context: Context) -> RunCommand:
    from tallygate.runner.checkout import check_out
    from tallygate.runner.commands import CommandRunner
    from tallygate.runner.setup import Setup

    repo = context.change.repo
    setup = Setup.by_policy(repo.root, context.policy, isolated=not context.options["no_sandbox"])

    def run(command: str, stdin: bytes) -> Run:
        with TemporaryDirectory(prefix="tallygate-") as folder:
            check_out(repo, context.change.head, Path(folder))
            return CommandRunner(setup, Path(folder)).run(command, stdin)

    return run
