"""Which change an event is about."""

import os
import re
from dataclasses import dataclass, replace

from tallygate.core.documents import Json, canonical
from tallygate.core.errors import CannotMeasure
from tallygate.evidence.layout import REVIEWS
from tallygate.forge import run
from tallygate.forge.clone import Clone, Login
from tallygate.forge.github.reviews import recorded_reviews
from tallygate.forge.github.runner import Runner, variable
from tallygate.workflow.request import Request

READ = "pull-requests: read"

_QUEUED = re.compile(r"/pr-(\d+)-[0-9a-f]{40}$")
# These get the repository's secrets and a token that can write, whoever's code they are about.
_PRIVILEGED = ("pull_request_target", "workflow_run", "issue_comment")


@dataclass
class EventChange:
    runner: Runner
    pull: Json | None = None
    """The pull request that is audited, or that the audited commit was made of."""

    def complete(self, request: Request) -> Request:
        runner, event = self.runner, self.runner.event
        login = Login(runner.server, "x-access-token", runner.api.token) if runner.api else None
        clone = Clone(request.repo, login)
        clone.deepen()
        own = event.get("pull_request", {}).get("head", {}).get("sha")
        queued = event.get("merge_group", {}).get("head_sha")
        head = request.head or own or queued or variable("SHA") or "HEAD"
        head = clone.commit(head) or head
        self._find_pull()
        request = replace(request, head=head, base=self._base(clone, request.base, head))
        request = run.with_merged_coverage(request, clone)
        if self.pull:
            request = run.with_account(request, self.pull["title"], self.pull["body"] or "")
        with run.planned(request) as audit:
            is_hosted = os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted"
            run.ready_for_foreign_code(audit, is_disposable=is_hosted, refusal=self._refusal())
            has_reviewers = bool(audit.policy.reviewers)
        return self._with_reviews(request, clone) if has_reviewers else request

    @property
    def is_from_fork(self) -> bool:
        pull = self.runner.event.get("pull_request")
        # A fork that has been deleted has no repository.
        return bool(pull and (pull["head"]["repo"] or {}).get("id") != pull["base"]["repo"]["id"])

    def _find_pull(self) -> None:
        """A job that is run again has its old event, so the text and the base are asked anew."""
        runner = self.runner
        self.pull = runner.event.get("pull_request")
        queued = _QUEUED.search(runner.event.get("merge_group", {}).get("head_ref", ""))
        if number := self.pull["number"] if self.pull else queued and queued[1]:
            with runner.trying("The pull request's present text was not read", READ):
                self.pull = runner.require_api().get(f"pulls/{number}")

    def _base(self, clone: Clone, given: str | None, head: str) -> str:
        event = self.runner.event
        if given and given.strip("0"):
            return clone.commit(given) or given
        if group := event.get("merge_group"):
            return clone.commit(group["base_sha"]) or str(group["base_sha"])
        if self.pull:
            return _base_of_pull(clone, self.pull["base"], event["pull_request"]["base"], head)
        before = event.get("before")
        default = event.get("repository", {}).get("default_branch", "")
        return (before and clone.commit(before)) or run.default_branch_base(clone, default, head)

    def _refusal(self) -> str:
        name = self.runner.event_name
        if name in _PRIVILEGED and (self.is_from_fork or not self.pull):
            return f"a fork's code could run beside the token and secrets of the event {name}"
        return ""

    def _with_reviews(self, request: Request, clone: Clone) -> Request:
        """Reviews that cannot be read approve nothing."""
        with self.runner.trying("The reviews were not read, so none of them counts", READ):
            api, pull = self.runner.require_api(), self.pull
            if self.runner.event_name == "push":
                merged = api.pages(f"commits/{request.head}/pulls")
                pull = next((p for p in merged if _was_merged_as(p, request.head)), None)
            if pull:
                is_merge = "pull_request" not in self.runner.event
                record = recorded_reviews(api, pull, request, clone, is_merge=is_merge)
                return run.with_input(request, "reviews", REVIEWS, canonical(record))
        return request


def _was_merged_as(pull: Json, commit: str) -> bool:
    return bool(pull["merged_at"]) and pull["merge_commit_sha"] == commit


def _base_of_pull(clone: Clone, now: Json, then: Json, head: str) -> str:
    """The branch's tip, since policy and approvals that reached it after the event count too."""
    tip = clone.tip(now["ref"]) or clone.find(f"refs/remotes/origin/{now['ref']}")
    # Once the pull request is merged, only the event says where it started.
    if tip and not clone.holds(tip, clone.find(head) or tip):
        return tip
    if found := clone.commit(then["sha"]):
        return found
    raise CannotMeasure(
        f"the base branch {now['ref']} could not be fetched", "Check out with fetch-depth: 0."
    )
