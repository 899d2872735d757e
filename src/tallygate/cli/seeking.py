"""Finds the findings that a person wants to approve."""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tallygate.cli.arguments import options_of
from tallygate.core.change import Change
from tallygate.core.documents import Json, load_schema, schema_violation
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import read_input
from tallygate.core.git import Repo
from tallygate.core.paths import matches
from tallygate.core.policy import Policy
from tallygate.core.snapshot import uncommitted_change
from tallygate.core.text import decode
from tallygate.evidence.layout import VERDICT
from tallygate.flow.approvals import GAP_RULE
from tallygate.flow.audit import Audit, load_policy
from tallygate.flow.executor import run_in_process
from tallygate.producers.runs import is_asked

_BRANCHES = ("@{upstream}", "origin/main", "origin/HEAD", "main", "master")
_EARLIER = tuple(f"HEAD~{number}" for number in (1, 2, 3, 5, 10))
# A mistyped fingerprint must not run the tests on every range that can be guessed.
_MOST_RUNS = 2
_WHERE = "Give the --base and options of the run that showed it, or its output with --bundle."


@dataclass(frozen=True)
class Found:
    findings: list[Json]
    """A gap that has a fingerprint is among them, in the shape of a finding."""
    policy: Policy


def by_fingerprint(repo: Repo, arguments: Namespace, wanted: list[str]) -> Found:
    """Every one of them, or an error."""
    found: dict[str, Json] = {}
    for verdict, policy in _verdicts(repo, arguments, is_named=True):
        present = _approvable(verdict)
        for start in (each for each in wanted if each not in found):
            fitting = [each for each in present if each["fingerprint"].startswith(start)]
            if fitting[1:]:
                raise UsageError(
                    f"several findings start with {start}", "Give the whole fingerprint."
                )
            if fitting:
                found[start] = fitting[0]
        if found.keys() >= set(wanted):
            return Found(list({f["fingerprint"]: f for f in found.values()}.values()), policy)
    missing = ", ".join(each for each in wanted if each not in found)
    raise UsageError(f"no finding has the fingerprint {missing}", _WHERE)


def blocking(repo: Repo, arguments: Namespace) -> Found:
    """What blocks and fits --file and --rule, in the nearest change that has any such thing."""
    patterns = [_pattern(repo, each) for each in arguments.file]
    for verdict, policy in _verdicts(repo, arguments, is_named=False):
        chosen = [
            each
            for each in _approvable(verdict)
            if each["level"] == "block"
            and (not arguments.rule or {each["rule"], _full_rule(each)} & {*arguments.rule})
            and (not patterns or any(_is_in(each, pattern) for pattern in patterns))
        ]
        if chosen:
            return Found(chosen, policy)
    fitting = " that fits these options" if arguments.file or arguments.rule else ""
    raise UsageError(f"there is no blocking finding{fitting}", _WHERE)


def _full_rule(finding: Json) -> str:
    return f"{finding['gate']}/{finding['rule']}"


def _pattern(repo: Repo, given: str) -> str:
    """A path that exists is read from the working folder, and any other as a report shows it."""
    path = Path(given).absolute()
    place = path.parent.resolve() / path.name
    if path.exists() and place.is_relative_to(repo.root):
        return place.relative_to(repo.root).as_posix()
    return given.removeprefix("./")


def _is_in(finding: Json, pattern: str) -> bool:
    files = {finding["file"], finding.get("headLocation", finding)["file"]}
    if any(Path(file).is_relative_to(pattern) for file in files):
        return True
    return "*" in pattern and any(matches([pattern], file) for file in files)


def _approvable(verdict: Json) -> list[Json]:
    """Each fingerprint once. A gap can stand in several gates, and blocks if it does in one."""
    found: dict[str, Json] = {}
    for result in verdict["gates"]:
        found |= {each["fingerprint"]: each for each in result["findings"]}
        for gap in (each for each in result["notEvaluated"] if "fingerprint" in each):
            if gap.get("blocking") or gap["fingerprint"] not in found:
                found[gap["fingerprint"]] = _as_finding(gap, result["gate"])
    return list(found.values())


def _as_finding(gap: Json, gate: str) -> Json:
    return {
        "fingerprint": gap["fingerprint"],
        "gate": gate,
        "rule": GAP_RULE,
        "level": "block" if gap.get("blocking") else "note",
        "file": gap["file"],
        "message": gap["reason"],
        "summary": "A file could not be read",
        "why": "Something that blocks could be hiding in it.",
        "remedy": "Read the change to this file yourself.",
    }


def _verdicts(repo: Repo, arguments: Namespace, *, is_named: bool) -> Iterator[tuple[Json, Policy]]:
    if arguments.bundle:
        change = uncommitted_change(repo, worktree=False, base=arguments.base)
        yield (
            _read_verdict(arguments.bundle / VERDICT),
            load_policy(change, arguments.policy, arguments.extension),
        )
        return
    options = options_of(arguments)
    # Most findings need no run of the tests, so a run that only the policy asks for comes last.
    is_open = is_named and options["run_tests"] is None and not options["test"]
    postponed = []
    for change in _distinct(_changes(repo, arguments, is_named)):
        audit = Audit.of(
            change,
            options=options,
            gates=arguments.gate,
            policy_file=arguments.policy,
            extensions=arguments.extension,
        )
        if is_open and is_asked(audit.context("runs")):
            postponed.append(audit)
            audit = replace(audit, options={**audit.options, "run_tests": False})
        yield run_in_process(audit).verdict, audit.policy
    for audit in postponed[:_MOST_RUNS]:
        yield run_in_process(audit).verdict, audit.policy


def _distinct(changes: Iterator[Change]) -> Iterator[Change]:
    """Each once, and none that has neither a commit nor an edit."""
    seen = set()
    for change in changes:
        head = change.repo.commit(change.head)
        identity = (change.base, change.trusted, head.tree)
        is_idle = head.is_scratch and head.parents == (change.base,) and not change.files
        if identity in seen or change.base == change.head or (is_idle and not change.submodules):
            continue
        seen.add(identity)
        yield change


def _read_verdict(path: Path) -> Json:
    with suppress(ValueError):
        verdict: Json = json.loads(decode(read_input(path)))
        if not schema_violation(verdict, load_schema("verdict")):
            return verdict
    raise UsageError(f"{path} is not a verdict", "Name the folder that an audit wrote.")


def _changes(repo: Repo, arguments: Namespace, is_named: bool) -> Iterator[Change]:
    """The likeliest first.

    Findings that nobody has named are never guessed at in earlier commits. They are sought with
    the working tree, which holds the approvals that were written a moment ago.
    """
    bases = (*_BRANCHES, *_EARLIER) if is_named else _BRANCHES
    if arguments.staged or arguments.worktree:
        yield uncommitted_change(repo, worktree=arguments.worktree, base=arguments.base)
        return
    for base in [arguments.base] if arguments.base else [None, *bases]:
        if base and not arguments.base and not repo.find(base):
            continue
        # A base that was only guessed may share no history with the work.
        with suppress(*([] if arguments.base else [CannotMeasure])):
            if base and (is_named or arguments.head):
                yield Change.since_fork(repo, base, arguments.head or "HEAD")
            if is_named and not arguments.head:
                yield uncommitted_change(repo, worktree=False, base=base)
            if not arguments.head:
                yield uncommitted_change(repo, worktree=True, base=base)
