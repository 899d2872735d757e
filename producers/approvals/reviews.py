"""A pull request's reviews as the forge gave them, and a fact for each that asks to approve."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from tallygate.core.change import Change
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import Evidence, Fact
from tallygate.core.files import MEGABYTE, read_input
from tallygate.core.policy import Policy
from tallygate.core.text import decode
from tallygate.producers.approvals.facts import REVIEW, Reviewed, Standing
from tallygate.producers.approvals.review_text import Asked, asked_in

_SIZE_LIMIT = 64 * MEGABYTE


class Review(msgspec.Struct, rename="camel"):
    url: str
    login: str
    is_person: bool
    state: Literal["APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED"]
    commit: str
    submitted_at: str
    body: str
    last_editor: str
    """The reviewer, unless somebody else has edited the text since."""


class Merged(msgspec.Struct):
    """The commit that a merge queue or a merge made of the pull request."""

    commit: str
    base: str
    """The merge base of the pull request itself."""
    findings: list[str]
    """Those of the pull request itself. A finding that only the merge has was not reviewed."""


class Reviews(msgspec.Struct, rename="camel", omit_defaults=True):
    schema_version: Literal["1"]
    head: str
    author: str
    contributors: list[str]
    """The authors and committers of its commits."""
    reviews: list[Review]
    """The oldest first."""
    merged: Merged | None = None


def read_reviews(path: Path) -> Reviews:
    try:
        return msgspec.json.decode(decode(read_input(path, _SIZE_LIMIT)), type=Reviews)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CannotMeasure(
            f"{path} is not a record of reviews: {error}",
            "Give the file inputs/reviews.json that `tallygate ci` wrote.",
        ) from error


def review_facts(change: Change, policy: Policy, pull: Reviews) -> Iterator[Fact[Reviewed]]:
    """A review that no longer stands is left out once its reviewer has asked again."""
    asking = [(at, each, asked_in(each.body)) for at, each in enumerate(pull.reviews)]
    latest = {review.login.lower(): at for at, review, lines in asking if lines}
    merged = pull.merged if pull.merged and pull.merged.commit == change.head else None
    for at, review, lines in asking:
        for asked in lines:
            standing = (
                _of_the_reviewer(review, pull, policy)
                or _of_the_review(review, pull.reviews[at + 1 :])
                or _of_the_text(asked, review, change, pull.head, merged)
            )
            if standing == "current" or at == latest[review.login.lower()]:
                yield _fact(review, asked, standing, merged)
            if standing == "unlisted":
                break


def _of_the_reviewer(review: Review, pull: Reviews, policy: Policy) -> Standing | None:
    """A login is the same in any case."""
    login = review.login.lower()
    if not review.is_person:
        return "bot"
    if login == pull.author.lower():
        return "author"
    if login not in map(str.lower, policy.reviewers):
        return "unlisted"
    return "contributor" if login in map(str.lower, pull.contributors) else None


def _of_the_review(review: Review, later: list[Review]) -> Standing | None:
    login = review.login.lower()
    if review.state != "APPROVED":
        return "dismissed" if review.state == "DISMISSED" else "not-approving"
    # A dismissed review may have asked for changes, and its dismissal is not the reviewer's word.
    states = {each.state for each in later if each.login.lower() == login}
    if states & {"CHANGES_REQUESTED", "DISMISSED"}:
        return "withdrawn"
    # Whoever can push to a repository can also edit other people's reviews in it.
    return "edited" if review.last_editor.lower() != login else None


def _of_the_text(
    asked: Asked, review: Review, change: Change, head: str, merged: Merged | None
) -> Standing:
    if asked.problem:
        return "unclear"
    # The text has to name the head, as GitHub can move a review to the commit of a forced push.
    if {asked.head, review.commit, head if merged else change.head} != {head}:
        return "other-head"
    # The same head has other findings once its author points it at another branch.
    if asked.everything and asked.base != (merged.base if merged else change.base):
        return "other-base"
    return "current"


def _fact(
    review: Review, asked: Asked, standing: Standing, merged: Merged | None
) -> Fact[Reviewed]:
    is_current = standing == "current"
    fingerprints = merged.findings if merged and asked.everything else asked.fingerprints
    detail = Reviewed(
        reviewer=review.login,
        date=review.submitted_at[:10],
        # Anyone can write a review, and the report is no place for a stranger's words.
        reason=asked.reason if is_current else "",
        standing=standing,
        fingerprints=sorted(set(fingerprints)) if is_current else [],
        everything=asked.everything and not merged,
    )
    if standing == "unclear":
        detail["problem"] = asked.problem
    statement = f"A review by {review.login} asks to approve findings; standing: {standing}."
    return REVIEW.fact(statement, Evidence(review.url), 'cat "$REVIEWS"', detail, method="tool")
