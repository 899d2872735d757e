"""Write a policy, enrol yourself as approver, and preview what would have blocked.

An existing tallygate.toml is kept, and only gains your key. The preview checks each of the
latest commits against its first parent. The commits that count as security fixes are listed, for
you to review. The policy takes effect once it is in the base.

With no terminal it may be an agent that runs this, so nobody is enrolled unless you give --key or
--no-passphrase.
"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tallygate.cli.arguments import add_repo, emit
from tallygate.cli.person import person
from tallygate.core.change import Change
from tallygate.core.documents import Json, canonical
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import read_input, write_atomically
from tallygate.core.git import Repo
from tallygate.core.policy import POLICY_FILE, Policy
from tallygate.core.progress import say, working
from tallygate.core.text import clip, counted, decode, printable
from tallygate.evidence.approver import (
    KEY_VARIABLE,
    approver_key_path,
    create_approver_key,
    load_approver_key,
)
from tallygate.flow import registry
from tallygate.flow.audit import Audit, check_names
from tallygate.flow.executor import run_in_process
from tallygate.flow.verdict import findings_of
from tallygate.flow.workers import side_by_side
from tallygate.producers.approvals.record import public_line
from tallygate.producers.history.fixes.listing import fixes_at
from tallygate.report.terminal import Row
from tallygate.runner.detect import Detection

EXAMPLE = "tallygate init --mode advise"
_BATCH = 10

_POLICY = """\
# tallygate reads this file from the base of a change, so no change sets its own rules.
version = 1

# A gate can "block", "advise" or be "off".
{gates}
# These advise unless you add a table for them:
# {advisory}.

# A gate or one rule can have another mode for some paths:
# [[overrides]]
# paths = ["vendor/"]
# gate = "regressions"
# mode = "off"

# Running the tests on both sides of a change catches what reading cannot. It needs bubblewrap.
[tests]
run = {run}
# command = "make test"  # The default is detected from the base.

# A finding is cleared by `tallygate approve` with one of the keys below.
[approvals]
allow_unsigned = false
# reviewers = ["octocat"]  # These people can also clear findings in a review on GitHub.
"""
_COMMITS_LISTED = 15


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)
    add = parser.add_argument
    add("--mode", choices=("block", "advise"), help="of the gates in a new policy (default: block)")
    add("--commits", type=int, default=100, metavar="N", help="to preview (default: 100)")
    add("--key", type=Path, metavar="FILE", help="your ed25519 key (default: one is made)")
    add("--run-tests", action="store_true", help="have a new policy run the tests in every audit")
    add("--no-passphrase", action="store_true", help="make a key that whatever runs as you can use")


def run(arguments: Namespace) -> int:
    if arguments.commits < 0:
        raise UsageError("--commits is negative", "Give 0 to leave out the preview.")
    with Repo(arguments.repo) as repo:
        if not repo.has_worktree:
            raise UsageError(f"{repo.root} has no working tree", "Run this in a clone.")
        file = repo.root / POLICY_FILE
        existed = file.exists()
        if existed and arguments.mode:
            raise UsageError(f"{POLICY_FILE} exists", "Set the modes there, and leave out --mode.")
        if existed and arguments.run_tests:
            raise UsageError(f"{POLICY_FILE} exists", "Set run = true under [tests] there.")
        text = (
            decode(read_input(file))
            if existed
            else _new_policy(arguments.mode, arguments.run_tests)
        )
        policy = _parse(text)
        approver = _approver(arguments, repo, policy)
        if approver and approver["key"] not in policy.approvers:
            write_atomically(
                file.resolve(), _enrol(text, approver["name"], approver["key"]).encode()
            )
        elif not existed:
            write_atomically(file.resolve(), text.encode())
        # A new policy in advise mode would preview nothing.
        preview = _preview(repo, arguments.commits, policy if existed else Policy())
        head = repo.find("HEAD")
        detected = list(Detection(repo, [head]).tests(plain=True)) if head else []
        with working("looking for security fixes"):
            fixes = fixes_at(repo, head, policy, arguments.commits) if head else []
    tests = policy.document.get("tests", {})
    document = {
        "tests": {"run": tests.get("run", False), "detected": detected},
        "policy": {"path": POLICY_FILE, "created": not existed},
        "approver": approver,
        "preview": preview,
        "fixes": fixes,
    }
    emit(arguments, document, _rows(document, arguments.mode))
    return 0


def _approver(arguments: Namespace, repo: Repo, policy: Policy) -> Json | None:
    path = approver_key_path(arguments.key)
    is_present = sys.stdin.isatty() or arguments.no_passphrase
    if arguments.key or (path.exists() and (is_present or KEY_VARIABLE in os.environ)):
        key = public_line(load_approver_key(path))
    elif is_present:
        key = public_line(create_approver_key(path, ask=not arguments.no_passphrase))
    else:
        return None
    name = policy.approvers.get(key) or printable(person(repo))
    return {"name": name, "key": key, "keyFile": str(path)}


def _parse(text: str) -> Policy:
    return check_names(Policy.parse(text.encode(), "caller", POLICY_FILE), POLICY_FILE)


def _new_policy(mode: str | None, run_tests: bool) -> str:
    """An advisory gate gets no table, since one would start the project's own checker."""
    gates = registry.gates()
    blocking = [name for name, gate in gates.items() if gate.mode == "block"]
    return _POLICY.format(
        run=json.dumps(run_tests),
        gates="\n".join(f'[gates.{name}]\nmode = "{mode or "block"}"\n' for name in blocking),
        advisory=", ".join(name for name in gates if name not in blocking),
    )


def _enrol(text: str, name: str, key: str) -> str:
    quoted = json.dumps(name, ensure_ascii=False)
    entry = f'\n[[approvals.approvers]]\nname = {quoted}\nkey = "{key}"\n'
    entry = entry if text.endswith("\n") else f"\n{entry}"
    text += entry.replace("\n", "\r\n") if "\r\n" in text else entry
    try:
        _parse(text)
    except UsageError as error:
        raise UsageError(
            f"{POLICY_FILE} lists its approvers inline, so none can be appended",
            f'Add {{ name = {quoted}, key = "{key}" }} there yourself.',
        ) from error
    return text


def _preview(repo: Repo, most: int, policy: Policy) -> Json:
    head = repo.find("HEAD")
    listing = repo.git("rev-list", "--first-parent", f"-{most}", head) if head and most else b""
    commits = listing.decode().split()

    def batch_from(first: str) -> bytes:
        if number := commits.index(first):
            say(f"previewed {number} of {len(commits)} commits; --commits N sets how many")
        return canonical({"stopped": _stopped(repo, commits[number : number + _BATCH], policy)})

    # The first batch loads the code and fills the index of history for the workers.
    firsts = commits[::_BATCH]
    done = {first: batch_from(first) for first in firsts[:1]}
    done |= side_by_side(firsts[1:], batch_from)
    batches = (json.loads(done.get(first) or batch_from(first)) for first in firsts)
    stopped = [each for batch in batches for each in batch["stopped"]]
    return {
        "commits": len(commits),
        "blocked": [each for each in stopped if each["verdict"] == "block"],
        "incomplete": [each for each in stopped if each["verdict"] == "incomplete"],
    }


def _stopped(repo: Repo, commits: list[str], policy: Policy) -> list[Json]:
    found = []
    for commit in commits:
        with working(f"previewing {commit[:12]}", first=10):
            outcome = _outcome(repo, commit, policy)
        if outcome["verdict"] != "pass":
            found.append({"commit": commit, "subject": repo.commit(commit).subject} | outcome)
    return found


def _outcome(repo: Repo, commit: str, policy: Policy) -> Json:
    try:
        change = Change.of_commit(repo, commit)
        verdict = run_in_process(
            Audit.of(change, options={"run_tests": False}, informing=False, policy=policy)
        ).verdict
    except CannotMeasure as error:
        return {"verdict": "incomplete", "rules": [], "reasons": [str(error)]}
    rules = {f"{f['gate']}/{f['rule']}" for f in findings_of(verdict) if f["level"] == "block"}
    reasons = {gap["reason"] for gap in verdict["notEvaluated"] if gap["blocking"]}
    return {"verdict": verdict["verdict"], "rules": sorted(rules), "reasons": sorted(reasons)}


def _rows(document: Json, mode: str | None) -> Iterator[Row]:
    approver, preview = document["approver"], document["preview"]
    yield f"{'Wrote' if document['policy']['created'] else 'Kept'} {POLICY_FILE}.", "bold"
    if approver:
        yield f"{approver['name']} is an approver, with the key in {approver['keyFile']}.", ""
    else:
        yield "Nobody was enrolled as an approver, since this is not a terminal.", "yellow"
        yield "A person enrols by running `tallygate init` in one.", ""
    blocked, incomplete = preview["blocked"], preview["incomplete"]
    if preview["commits"]:
        unknown = f", and {len(incomplete)} could not be measured" if incomplete else ""
        total = counted(preview["commits"], "commit")
        yield "", ""
        yield f"Of the last {total}, {len(blocked)} would have blocked{unknown}.", "bold"
    for rule, number in Counter(r for each in blocked for r in each["rules"]).most_common():
        yield f"  {number:>4}  {rule}", ""
    stopped = [*blocked, *incomplete]
    for each in stopped[:_COMMITS_LISTED]:
        cause = ", ".join(each["rules"]) or each["reasons"][0]
        yield f"  {each['commit'][:12]} {clip(each['subject'], 60)} ({cause})", "dim"
    if stopped[_COMMITS_LISTED:]:
        yield f"  and {len(stopped[_COMMITS_LISTED:])} more, with --json", "dim"
    if stopped:
        yield "See one with `tallygate check --base COMMIT~1 --head COMMIT`.", ""
        if mode != "advise":
            yield f'To start with warnings only, set mode = "advise" in {POLICY_FILE}.', ""
    yield "", ""
    yield from _fix_rows(document["fixes"])
    if not document["tests"]["run"]:
        found = " and ".join(f"`{clip(each, 60)}`" for each in document["tests"]["detected"])
        yield f"Audits only read a change. They can also run {found or 'its tests'}, sandboxed:", ""
        yield (
            f"  try --run-tests, and keep it with run = true under [tests] in {POLICY_FILE}.",
            "",
        )
    yield f"Next: commit {POLICY_FILE}, and run `tallygate install` for the hooks.", ""


def _fix_rows(fixes: list[Json]) -> Iterator[Row]:
    listed = f"under [gates.regressions] in {POLICY_FILE}"
    if not fixes:
        yield f"No commit was recognised as a security fix. Name any as `fixes` {listed}.", ""
    else:
        yield f"{counted(len(fixes), 'commit')} will be protected as security work:", "bold"
        for each in fixes[:_COMMITS_LISTED]:
            yield f"  {each['commit'][:12]} {clip(each['subject'], 60)} ({each['grounds']})", "dim"
        if fixes[_COMMITS_LISTED:]:
            yield f"  and {len(fixes[_COMMITS_LISTED:])} more, with --json", "dim"
        yield f"Correct the list with `fixes` and `not_fixes` {listed}.", ""
    yield "", ""
