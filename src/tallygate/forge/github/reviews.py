"""Records a pull request's reviews. The producer `approvals` decides how each of them stands."""

from dataclasses import replace

import msgspec

from tallygate.core.documents import Json
from tallygate.core.output import shown_text
from tallygate.core.store import Store, default_cache
from tallygate.flow.executor import run_in_process
from tallygate.forge import run
from tallygate.forge.clone import Clone
from tallygate.forge.github.api import Api, Refused
from tallygate.producers.approvals.review_text import asked_in
from tallygate.producers.approvals.reviews import Merged, Review, Reviews
from tallygate.workflow.request import Request

# Only GraphQL tells who edited a review. The text comes with it, so that the two belong together.
_EDITS = """
query($id: ID!) {
  node(id: $id) { ... on PullRequestReview { body lastEditedAt editor { login } } }
}
"""
_STATES = ("APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED")
# The account under which GitHub itself commits.
_GITHUB = "web-flow"


def recorded_reviews(
    api: Api, pull: Json, request: Request, clone: Clone, *, is_merge: bool
) -> Json:
    """With `is_merge` the audited head is not the pull request's, but was made of it."""
    head = pull["head"]["sha"] if is_merge else request.head
    with run.planned(request) as audit:
        listed = {login.lower() for login in audit.policy.reviewers}
    given = [each for each in api.pages(f"pulls/{pull['number']}/reviews") if _is_submitted(each)]
    given.sort(key=lambda each: (each["submitted_at"], each["id"]))
    reviews = [_review(api, each, listed) for each in given]
    asked = [
        line for each in reviews if each.login.lower() in listed for line in asked_in(each.body)
    ]
    record = Reviews(
        schema_version="1",
        head=head,
        author=pull["user"]["login"],
        contributors=_contributors(api, request.base or "", head) if asked else [],
        reviews=[each for each in reviews if each.body or each.state != "COMMENTED"],
    )
    if is_merge and asked:
        wants_all = any(line.everything for line in asked)
        record.merged = _merged(request, clone, head, with_findings=wants_all)
    document: Json = msgspec.to_builtins(record)
    return document


def _is_submitted(review: Json) -> bool:
    """A review by an account that was deleted has no user."""
    return review["state"] in _STATES and review["user"] is not None


def _review(api: Api, review: Json, listed: set[str]) -> Review:
    login = editor = review["user"]["login"]
    body = review["body"] or ""
    if login.lower() in listed and review["state"] == "APPROVED" and asked_in(body):
        node = api.query(_EDITS, id=review["node_id"])["node"]
        body = node["body"]
        editor = (node["editor"] or {}).get("login", "") if node["lastEditedAt"] else login
    return Review(
        url=review["html_url"],
        login=login,
        is_person=review["user"]["type"] == "User",
        state=review["state"],
        commit=review["commit_id"] or "",
        submitted_at=review["submitted_at"],
        body=shown_text(body) if asked_in(body) else "",
        last_editor=editor,
    )


def _contributors(api: Api, base: str, head: str) -> list[str]:
    """The pull request's own list stops at 250 commits, and a comparison does not."""
    logins = set()
    for commit in api.pages(f"compare/{base}...{head}", "commits"):
        author, committer = ((commit[role] or {}).get("login") for role in ("author", "committer"))
        is_by_github = committer == _GITHUB and commit["commit"]["verification"]["verified"]
        # Whoever presses "Update branch" becomes the author of that merge.
        if not (is_by_github and commit["parents"][1:]):
            logins |= {author, committer}
    return sorted(filter(None, logins))


def _merged(request: Request, clone: Clone, head: str, *, with_findings: bool) -> Merged:
    """Audits the pull request by itself, to learn which findings its reviewer had before them."""
    if not clone.commit(head):
        raise Refused(f"the pull request's head {head} could not be fetched")
    own = run.with_options(replace(request, head=head), coverage=None, coverage_at=None)
    with run.planned(own) as audit:
        store = Store((request.cache or default_cache()).absolute())
        results = run_in_process(audit, store=store).verdict["gates"] if with_findings else []
        base = audit.change.base
    findings = {
        each["fingerprint"]
        for result in results
        for each in (*result["findings"], *result["notEvaluated"])
        if "fingerprint" in each and (each.get("blocking") or each.get("level") == "block")
    }
    return Merged(request.head, base, sorted(findings))
