"""The facts of `approvals`."""

from typing import Literal, NotRequired, TypedDict

from tallygate.core.facts import Kind

Signer = Literal["none", "broken", "unlisted", "listed"]


class Approval(TypedDict):
    """What an approval's file says, and how its signature stands to the policy."""

    fingerprint: str
    gate: str
    rule: str
    file: str
    message: NotRequired[str]
    reason: str
    approver: str
    date: str
    signer: Signer
    inChange: bool
    # Whether an earlier change has already used it.
    used: bool


class NoApproval(TypedDict):
    """A file among the approvals that is not one."""

    problem: str


APPROVAL: Kind[Approval | NoApproval] = Kind("approval", Approval, NoApproval)
