"""What the pre-commit and pre-push hooks check."""

import os
import re
import sys
from contextlib import suppress
from itertools import pairwise

from tallygate.agent.hooks.ranges import (
    Update,
    amended_changes,
    committed_changes,
    is_to_default_branch,
    pushed_changes,
    read_updates,
)
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.git import Repo
from tallygate.core.policy import POLICY_FILE, Policy
from tallygate.core.progress import say
from tallygate.core.text import decode
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process

_TAKES_TEXT = re.compile(r"-[a-z]*m|--message|--")


def verdict_of(change: Change) -> Json:
    return run_in_process(Audit.of(change, options={"run_tests": False}, informing=False)).verdict


def pre_commit(repo: Repo) -> list[Json]:
    if given := _given_range(repo):
        return [verdict_of(given)]
    changes = committed_changes(repo)
    if "PRE_COMMIT" in os.environ and not changes[0].files:
        say("no file is staged. To check a range, give pre-commit --from-ref and --to-ref.")
    if _is_enrolment(changes[0]):
        return []
    # A merge answers for what it adds to both sides, and not for what it takes from one.
    verdicts = [verdict_of(change) for change in changes]
    if verdicts[0]["verdict"] != "pass" and _is_amending():
        verdicts += map(verdict_of, amended_changes(repo, changes[0]))
    return [next((each for each in verdicts if each["verdict"] == "pass"), verdicts[0])]


def pre_push(repo: Repo, remote: str | None) -> list[Json]:
    environment = os.environ
    if remote is None and "PRE_COMMIT_REMOTE_NAME" in environment:
        # The pre-commit framework has consumed git's input.
        remote = environment["PRE_COMMIT_REMOTE_NAME"]
        local = environment.get("PRE_COMMIT_TO_REF") or environment["PRE_COMMIT_LOCAL_BRANCH"]
        ref = environment.get("PRE_COMMIT_REMOTE_BRANCH", local)
        updates = [Update(ref, local, environment.get("PRE_COMMIT_FROM_REF", ""))]
    elif remote is None and (given := _given_range(repo)):
        return [verdict_of(given)]
    else:
        updates = read_updates(decode(sys.stdin.buffer.read()))
    remote = remote or "origin"
    changes = (
        change
        for update in updates
        for change in pushed_changes(repo, remote, update)
        if is_to_default_branch(repo, remote, update) or not _is_enrolment(change)
    )
    return [verdict_of(change) for change in dict.fromkeys(changes)]


def _is_enrolment(change: Change) -> bool:
    """Whether it does nothing but alter who can approve, which it then tells the user.

    The newcomer cannot approve that, and has to commit and push it before anybody else can.
    """
    if change.submodules or [(f.old_path, f.new_path) for f in change.files] != [
        (POLICY_FILE,) * 2
    ]:
        return False
    sides = (change.old_bytes(change.files[0]), change.new_bytes(change.files[0]))
    try:
        old, new = (Policy.parse(data, "base", POLICY_FILE) for data in sides)
    except UsageError:
        return False
    newcomers = {*new.approvers, *new.reviewers} - {*old.approvers, *old.reviewers}
    if not newcomers or _apart_from_people(old) != _apart_from_people(new):
        return False
    say(
        "this only enrols an approver, so the hook lets it through. The audit of its pull request "
        "will block until somebody who is already listed approves it."
    )
    return True


def _apart_from_people(policy: Policy) -> Json:
    return policy.document | {"approvals": policy.allows_unsigned}


def _given_range(repo: Repo) -> Change | None:
    """That of `pre-commit run --from-ref A --to-ref B`, as CI runs it."""
    base, head = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return Change.between(repo, base, head) if base and head else None


def _is_amending() -> bool:
    """Git does not tell its hooks, so this reads the arguments of the git that runs this one."""
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            words = process.cmdline()
            if process.name() == "git" and "commit" in words:
                flags = [
                    word for before, word in pairwise(words) if not _TAKES_TEXT.fullmatch(before)
                ]
                return any(len(word) > 3 and "--amend".startswith(word) for word in flags)
    return False
