"""Commits what went through the gate, and nothing else, with its receipts."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tallygate.core.change import Change
from tallygate.core.documents import Json, canonical, sha256, without_empty
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.git import EMPTY_TREE, Entry, GitFailed, Repo
from tallygate.core.snapshot import entry_at
from tallygate.core.text import counted, from_git, to_git
from tallygate.write import notes
from tallygate.write.confine import read_file
from tallygate.write.gating import require_pass, run_gates, warnings_of
from tallygate.write.journal import write_durably
from tallygate.write.ledger import rules_in_force
from tallygate.write.receipts import Pending, Receipt, trace
from tallygate.write.refusal import REPLY_VERSION, Refusal
from tallygate.write.staging import Step, new_approvals, steps_between
from tallygate.write.trial.commands import runner_for
from tallygate.write.workspace import Workspace

MAX_MESSAGE = 2**16
_NO_COMMIT = "0" * 40
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_BY_HAND = "A person can commit with git and run `tallygate receipts attach`."


@dataclass(frozen=True)
class _Selection:
    steps: dict[str, Step]
    receipts: list[Receipt]


def commit(workspace: Workspace, message: str) -> Json:
    message = message.replace("\r\n", "\n").strip()
    if not message or len(message) > MAX_MESSAGE or "\0" in message:
        raise UsageError(
            f"a commit message is text of 1 to {MAX_MESSAGE} characters",
            "Say what changed and why.",
        )
    repo, pending = workspace.repo, Pending(workspace.state)
    with workspace.locked():
        finish_commit(workspace)
        branch, head, tree = _branch(repo), workspace.head(), workspace.tree()
        chosen = _select(workspace, head, tree, [pending.read(file) for file in pending.files])
        steps = chosen.steps | new_approvals(repo, head, tree)
        made = _commit_object(repo, head, steps, message)
        verdict = _judge(workspace, head, made)
        notes.attach(repo, made, chosen.receipts)
        record = {"version": 1, "commit": made, "receipts": [file.name for file in pending.files]}
        write_durably(_record(workspace), canonical(record))
        try:
            reason = f"tallygate commit: {message.splitlines()[0]}"
            repo.ask("update-ref", "-m", reason, branch, made, head or _NO_COMMIT)
        except GitFailed as error:
            _record(workspace).unlink()
            raise Refusal(
                "branch_moved", f"{branch} moved or is locked: {error.said}", "Commit again."
            ) from error
        warnings = warnings_of(verdict)
        try:
            finish_commit(workspace)
        except CannotMeasure as error:
            warnings.append(str(error))
    return {
        "schemaVersion": REPLY_VERSION,
        "status": "committed",
        "exitCode": 0,
        "commit": made,
        "branch": branch.removeprefix("refs/heads/"),
        "files": sorted(steps),
        "receipts": len(chosen.receipts),
    } | without_empty(warnings=warnings)


def finish_commit(workspace: Workspace) -> None:
    """Once the branch has moved, brings the index up to it and clears its receipts."""
    if not _record(workspace).exists():
        return
    repo, record = workspace.repo, json.loads(_record(workspace).read_bytes())
    head, made = workspace.head(), record["commit"]
    if head == made:
        _update_index(repo, steps_between(repo, _parent(repo, made), made))
    if head and repo.find(made) and not repo.git("rev-list", "-1", made, f"^{head}"):
        for name in record["receipts"]:
            (Pending(workspace.state).folder / name).unlink(missing_ok=True)
    _record(workspace).unlink()


def attach_to(workspace: Workspace, revision: str) -> Json:
    """Gives a commit that was made with git the receipts that lead to its files."""
    repo, pending = workspace.repo, Pending(workspace.state)
    with workspace.locked():
        target = repo.resolve(revision)
        waiting = {file: pending.read(file) for file in pending.files}
        receipts, used = list(waiting.values()), set()
        steps = steps_between(repo, _parent(repo, target), target)
        for path, (before, after) in steps.items():
            ends = [
                n for n, each in enumerate(receipts) if each.steps.get(path, (0, 0))[1] == after
            ]
            run, _ = trace(receipts[: ends[-1] + 1] if ends else [], path, before)
            used |= {each.signed.id for each in run}
        chosen = {file: each for file, each in waiting.items() if each.signed.id in used}
        if not chosen:
            raise Refusal(
                "nothing_to_attach",
                f"no pending receipt leads to a file of {target[:12]}",
                "See `tallygate receipts list`.",
            )
        if target in notes.notes_by_commit(repo):
            raise Refusal("receipts_present", f"{target[:12]} has receipts", "Name another commit.")
        notes.attach(repo, target, list(chosen.values()))
        for file, receipt in chosen.items():
            if receipt.steps.keys() <= steps.keys():
                file.unlink()
    reply = {"schemaVersion": REPLY_VERSION, "status": "attached", "exitCode": 0}
    return reply | {"commit": target, "receipts": len(chosen)}


def _record(workspace: Workspace) -> Path:
    return workspace.state / "committing.json"


def _parent(repo: Repo, commit_id: str) -> str:
    return Change.of_commit(repo, commit_id).base


def _branch(repo: Repo) -> str:
    if any((repo.git_dir / name).exists() for name in _IN_PROGRESS):
        raise Refusal(
            "operation_in_progress", "git is in a merge, rebase or pick", "Have it finished first."
        )
    branch = from_git(repo.ask("symbolic-ref", "--quiet", "HEAD", allow=1)).strip()
    if not branch:
        raise Refusal("detached_head", "HEAD is on no branch", "Have a person run `git switch -c`.")
    return branch


def _select(
    workspace: Workspace, head: str | None, tree: str, receipts: list[Receipt]
) -> _Selection:
    """Writes that the user has since committed or undone are passed over."""
    repo, steps, used = workspace.repo, {}, set()
    for path in sorted({path for receipt in receipts for path in receipt.steps}):
        committed, on_disk = entry_at(repo, head or EMPTY_TREE, path), entry_at(repo, tree, path)
        run, from_head = trace(receipts, path, committed)
        written = run[-1].steps[path][1]
        if on_disk == committed and not _is_as_written(workspace, path, run[-1]):
            continue
        if written == committed and on_disk == committed:
            continue
        if not from_head or not (on_disk == written or _is_as_written(workspace, path, run[-1])):
            raise Refusal(
                "hand_edited",
                f"{path} also has uncommitted changes that did not go through the gate",
                _BY_HAND,
                file=path,
            )
        steps[path] = committed, written
        used |= {receipt.signed.id for receipt in run}
    if not steps:
        raise Refusal("nothing_to_commit", "no write is waiting", "Make a change through the gate.")
    if owed := receipts[-1].owed:
        raise Refusal(
            "tests_owed",
            f"{counted(len(owed), 'test')} written first and not passing yet",
            "Write the code that makes them pass, then commit.",
            tests=owed[:40],
        )
    # The last tells how the whole was tested, even if it only undid something.
    last = receipts[-1]
    if all(entry_at(repo, tree, path) == after for path, (_, after) in last.steps.items()):
        used.add(last.signed.id)
    return _Selection(steps, [receipt for receipt in receipts if receipt.signed.id in used])


def _is_as_written(workspace: Workspace, path: str, receipt: Receipt) -> bool:
    """Git does not look at a file that is marked as unchanged, and may ignore one by now."""
    after = next(each for each in receipt.signed.predicate["files"] if each["path"] == path)[
        "after"
    ]
    content = read_file(workspace.root, path)
    return bool((after and after["sha256"]) == (None if content is None else sha256(content)))


def identity_environment() -> dict[str, str]:
    names = ("GIT_AUTHOR_", "GIT_COMMITTER_")
    return {name: value for name, value in os.environ.items() if name.startswith(names)}


def _commit_object(repo: Repo, head: str | None, steps: Mapping[str, Step], message: str) -> str:
    env = identity_environment() | {"GIT_INDEX_FILE": str(repo.scratch / "commit-index")}

    def git(*arguments: str, stdin: bytes = b"") -> str:
        settings = {"core.splitIndex": "false", "core.sparseCheckout": "false"}
        return from_git(repo.ask(*arguments, stdin=stdin, env=env, settings=settings)).strip()

    for path, (_, after) in steps.items():
        if after:
            _store(repo, path, after)
    git("read-tree", head or "--empty")
    git("update-index", "-z", "--index-info", stdin=_index_info(steps))
    signed = repo.ask("config", "--type=bool", "commit.gpgSign", allow=1).strip() == b"true"
    options = [*(["-p", head] if head else []), *(["-S"] if signed else [])]
    try:
        return git("commit-tree", *options, git("write-tree"), stdin=to_git(message + "\n"))
    except GitFailed as error:
        raise CannotMeasure(
            f"git cannot make the commit: {error.said}",
            "Set user.name and user.email with `git config`, and check commit signing.",
        ) from error


def _store(repo: Repo, path: str, entry: Entry) -> None:
    """From the disk, with git's line-end rules if the receipt was made with them."""
    for conversion in ("--no-filters", f"--path={path}"):
        content = (repo.root / path).read_bytes()
        arguments = ("hash-object", "-w", "--stdin", conversion)
        stored = repo.ask(*arguments, stdin=content, settings={"core.safecrlf": "false"})
        if stored.decode().strip() == entry.id:
            return
    raise Refusal("hand_edited", f"{path} is not as it was written", _BY_HAND, file=path)


def _judge(workspace: Workspace, head: str | None, made: str) -> Json:
    """The writes as a whole, which can do what none did alone, and the message."""
    policy, base = workspace.policy(head), head or EMPTY_TREE
    rules = [
        each for each in rules_in_force(workspace.repo, head) if not each.check.startswith("cmd:")
    ]
    change = Change(workspace.repo, base, made, base)
    verdict = run_gates(change, policy, rules, runner_for(workspace, policy).run).verdict
    require_pass(workspace, verdict)
    return verdict


def _update_index(repo: Repo, steps: Mapping[str, Step]) -> None:
    """Only entries in which the user has staged nothing."""
    staged = _staged(repo, list(steps))
    clean = {path: step for path, step in steps.items() if staged.get(path) == step[0]}
    try:
        repo.ask("update-index", "-z", "--index-info", stdin=_index_info(clean))
    except GitFailed as error:
        raise CannotMeasure(
            f"the commit was made, but the index could not follow: {error.said}",
            "Run `tallygate apply --recover` when git is idle.",
        ) from error


def _staged(repo: Repo, paths: Sequence[str]) -> dict[str, Entry]:
    listed = repo.ask("ls-files", "-z", "--stage", "--", *paths, env={"GIT_LITERAL_PATHSPECS": "1"})
    rows = (row.split("\t", 1) for row in from_git(listed).split("\0")[:-1])
    return {path: Entry(*header.split()[:2]) for header, path in rows}


def _index_info(steps: Mapping[str, Step]) -> bytes:
    """Deletions first, since a file may become a folder."""
    gone = Entry("0", _NO_COMMIT)
    rows = sorted((*(after or gone), path) for path, (_, after) in steps.items())
    return b"".join(to_git(f"{mode} {blob}\t{path}\0") for mode, blob, path in rows)
