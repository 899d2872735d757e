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

Standing = Literal[
    "current",
    "unlisted",
    "bot",
    "author",
    "contributor",
    "dismissed",
    "not-approving",
    "withdrawn",
    "edited",
    "unclear",
    "other-head",
    "other-base",
]


class Reviewed(TypedDict):
    """A review that asks to approve findings, and how it stands to this change."""

    reviewer: str
    date: str
    reason: str
    standing: Standing
    fingerprints: list[str]
    # Whether it is for every finding, and not only for those that are listed.
    everything: bool
    # Why its text is unclear.
    problem: NotRequired[str]


REVIEW: Kind[Reviewed] = Kind("review", Reviewed)
