"""A fact for each approval that may concern a change."""

import shlex
from collections.abc import Iterator

from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.facts import AnyFact, Evidence
from tallygate.core.git import EMPTY_TREE
from tallygate.core.policy import Policy
from tallygate.core.text import from_git
from tallygate.producers.approvals import FOLDER
from tallygate.producers.approvals.facts import APPROVAL, Approval, NoApproval, Signer
from tallygate.producers.approvals.record import read_approval, signature_holds


def approval_facts(change: Change, policy: Policy, listing: bytes) -> Iterator[AnyFact]:
    """`listing` is what `git ls-tree -rz` says of the folder."""
    touched = {path for file in change.files for path in (file.old_path, file.new_path)}
    touched |= {each.path for each in change.submodules}
    for row in from_git(listing).split("\0")[:-1]:
        header, path = row.split("\t", 1)
        _, kind, object_id = header.split()
        if kind != "blob" or not path.endswith(".json"):
            continue
        command = f"git show {shlex.quote(f'{change.head}:{path}')}"
        try:
            record = read_approval(change.repo.blob(object_id))
        except ValueError as error:
            if path in touched:
                statement = f"{path} is not an approval: {error}."
                problem = NoApproval(problem=str(error))
                yield APPROVAL.fact(statement, Evidence(path), command, problem, status="refuted")
            continue
        if path in touched or record["file"] in touched:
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
                inChange=path in touched,
                used=_used(change, record),
            )
            statement = f"{path} approves {record['fingerprint']}; signer: {signer}."
            yield APPROVAL.fact(statement, Evidence(path), command, detail)


def _signer(record: Json, policy: Policy) -> Signer:
    if "signature" not in record:
        return "none"
    if not signature_holds(record):
        return "broken"
    return "listed" if record["key"] in policy.approvers else "unlisted"


def _used(change: Change, record: Json) -> bool:
    """Whether the base has had this approval, and an edit to its file with it or since.

    Otherwise one approval of a skip would let every later skip of that test through.
    """
    if change.base == EMPTY_TREE:
        return False
    git = change.repo.git
    commits = git("log", "--format=%H", "--text", f"-S{record['nonce']}", change.base, "--", FOLDER)
    if not commits:
        return False
    parents = change.repo.commit(commits.split()[-1].decode()).parents
    since = [f"^{parent}" for parent in parents if change.repo.objects.get(parent)]
    # A path that git would refuse stands for every file.
    path = record["file"]
    is_plain = path.isprintable() and not {"", ".", ".."} & set(path.split("/"))
    return bool(git("rev-list", "-1", change.base, *since, "--", *([path] if is_plain else [])))
