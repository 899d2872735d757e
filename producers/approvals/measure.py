"""A fact for each approval that may concern a change."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache

from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.facts import AnyFact, Evidence
from tallygate.core.git import EMPTY_TREE, Repo
from tallygate.core.policy import Policy
from tallygate.core.text import from_git
from tallygate.producers.approvals import FOLDER
from tallygate.producers.approvals.facts import APPROVAL, Approval, NoApproval, Signer
from tallygate.producers.approvals.record import read_approval, signature_holds


def approval_facts(
    change: Change, policy: Policy, listings: Mapping[str, bytes]
) -> Iterator[AnyFact]:
    """`listings` has what `git ls-tree -rz` says of the folder, at the head and the base's tip."""
    touched = {path for file in change.files for path in (file.old_path, file.new_path)}
    touched |= {each.path for each in change.submodules}
    arrivals = cache(lambda: _arrivals(change.repo, change.trusted))
    for (path, object_id), commit in _files(listings).items():
        is_own = commit == change.head and path in touched
        command = f"git show {shlex.quote(f'{commit}:{path}')}"
        try:
            record = read_approval(change.repo.blob(object_id))
        except ValueError as error:
            if is_own:
                statement = f"{path} is not an approval: {error}."
                problem = NoApproval(problem=str(error))
                yield APPROVAL.fact(statement, Evidence(path), command, problem, status="refuted")
            continue
        is_on_base = commit != change.head
        if is_own or record["file"] in touched or is_on_base:
            signer = _signer(record, policy)
            detail = Approval(
                fingerprint=record["fingerprint"],
                gate=record["gate"],
                rule=record["rule"],
                file=record["file"],
                message=record.get("message", ""),
                reason=record["reason"],
                # The name that counts is the policy's, not the one that the signer gave.
                approver=policy.approvers[record["key"]]
                if signer == "listed"
                else record["approver"],
                date=record["date"],
                signer=signer,
                inChange=is_own,
                used=_used(
                    change,
                    arrivals().get(record["nonce"]),
                    record["file"],
                    anywhere=is_on_base and record["file"] not in touched,
                ),
            )
            statement = f"{path} approves {record['fingerprint']}; signer: {signer}."
            yield APPROVAL.fact(statement, Evidence(path), command, detail)


def _files(listings: Mapping[str, bytes]) -> dict[tuple[str, str], str]:
    """The first commit that holds each path and content."""
    files: dict[tuple[str, str], str] = {}
    for commit, listing in listings.items():
        for row in from_git(listing).split("\0")[:-1]:
            header, path = row.split("\t", 1)
            _, kind, object_id = header.split()
            if kind == "blob" and path.endswith(".json"):
                files.setdefault((path, object_id), commit)
    return files


def _signer(record: Json, policy: Policy) -> Signer:
    if "signature" not in record:
        return "none"
    if not signature_holds(record):
        return "broken"
    return "listed" if record["key"] in policy.approvers else "unlisted"


def _arrivals(repo: Repo, base: str) -> dict[str, str]:
    """The first commit that held each nonce. Files are read, since one text has many spellings."""
    if base == EMPTY_TREE:
        return {}
    found = {}
    for commit, file in repo.written(base, FOLDER):
        with suppress(ValueError):
            found[read_approval(repo.blob(file.id))["nonce"]] = commit
    return found


def _used(change: Change, arrival: str | None, path: str, *, anywhere: bool) -> bool:
    """Whether the base has had this approval, and an edit to its file with it or since.

    Otherwise one approval of a skip would let every later skip of that test through. A finding
    about a commit's message has no file whose edit would show that, so an edit `anywhere` counts.
    """
    if not arrival:
        return False
    repo, git, base = change.repo, change.repo.git, change.trusted
    parents = repo.commit(arrival).parents
    since = [f"^{parent}" for parent in parents if repo.objects.get(parent)]
    if anywhere:
        edited = git("log", "-m", "-z", "--format=", "--name-only", base, *since)
        return any(p and not p.startswith(f"{FOLDER}/") for p in from_git(edited).split("\0"))
    # A path that git would refuse stands for every file.
    is_plain = path.isprintable() and not {"", ".", ".."} & set(path.split("/"))
    return bool(git("rev-list", "-1", base, *since, "--", *([path] if is_plain else [])))
