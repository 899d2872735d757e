"""Which approvals clear a finding, and what became of each."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from tallygate.core.documents import Json, digest_of
from tallygate.core.facts import Gap
from tallygate.core.policy import Policy
from tallygate.core.secrets import LABEL
from tallygate.producers.approvals.facts import APPROVAL, REVIEW

PRODUCER = "approvals"
GAP_RULE = "not-evaluated"
"""Stands for the rule in the approval of a file that could not be read."""

_PROBLEMS = {
    "broken": "its signature does not hold, so it was edited after signing",
    "unlisted": "its key is not among the approvers in the policy of the base",
    "none": "it is unsigned, and the policy of the base does not allow that",
}
_USED = "an earlier change has used it"
_STANDINGS = {
    "unlisted": "its reviewer is not among the reviewers in the policy of the base",
    "bot": "a bot wrote it",
    "author": "the author of the pull request wrote it",
    "contributor": "its reviewer is an author or committer of a commit in the pull request",
    "dismissed": "it was dismissed",
    "not-approving": "it was not submitted with Approve",
    "withdrawn": "its reviewer has since requested changes, or had a later review dismissed",
    "edited": "somebody other than its reviewer has edited it",
    "other-head": "it is a review of another commit, so this one needs a new review",
    "other-base": "it names another merge base, so this change needs a new review",
}
_NAMES_NOTHING = "none of its fingerprints is that of a finding in this audit"


class Approvals:
    def __init__(self, facts: Mapping[str, bytes], policy: Policy) -> None:
        report = json.loads(facts[PRODUCER]) if PRODUCER in facts else {"facts": [], "subject": {}}
        self._contents: dict[str, str] = report["subject"].get("contents", {})
        self._copies = Counter[str | None](self._contents.values())
        files = [fact for fact in report["facts"] if fact["kind"] == APPROVAL.name]
        self._reviews = [fact for fact in report["facts"] if fact["kind"] == REVIEW.name]
        self._entries = [(_entry(fact, policy), fact["detail"]) for fact in files]
        valid = [entry for entry, _ in self._entries if "problem" not in entry]
        # Of two for one finding, a signed one is shown.
        self._valid = {e["fingerprint"]: e for e in sorted(valid, key=lambda e: e["signed"])}

    def of(self, fingerprint: str | None, *, blocks: bool = False) -> Json | None:
        """The approval that clears this, if any. A review of everything clears what `blocks`."""
        if entry := self._valid.get(fingerprint):
            return {n: entry[n] for n in ("path", "approver", "date", "reason", "signed")}
        for review in reversed(self._reviews) if fingerprint else ():
            detail = review["detail"]
            is_meant = fingerprint in detail["fingerprints"] or (blocks and detail["everything"])
            if is_meant and detail["standing"] == "current":
                return _of_review(review)
        return None

    def inherited_fingerprint(self, finding: Json) -> str | None:
        """The fingerprint under which a finding was approved before its lines were blanked.

        A fingerprint is made of the quoted lines, so it changes when a release learns to blank
        one more kind of secret in them. The approval also names its rule, file and message.
        """
        if not any(LABEL in line["text"] for line in finding.get("excerpt", ())):
            return None
        named = ("gate", "rule", "file", "message")
        for entry, detail in self._entries:
            is_same = all(detail.get(name) == finding[name] for name in named)
            if is_same and "problem" not in entry:
                return str(entry["fingerprint"])
        return None

    def of_gap(self, gap: Gap, *, blocks: bool) -> Json | None:
        """Its fingerprint is of the content alone, which could be copied over another file."""
        fingerprint = self.fingerprint(gap)
        entry = self._valid.get(fingerprint)
        return None if entry and entry["file"] != gap.file else self.of(fingerprint, blocks=blocks)

    def fingerprint(self, gap: Gap) -> str | None:
        """Only a gap in a changed file has one. It is the same for every gate."""
        content = self._contents.get(gap.file)
        # Files that end up with one content each need an approval of their own.
        path = [gap.file] if self._copies[content] > 1 else []
        return content and digest_of(["gap", gap.kind, gap.code, content, *path])[:24]

    def outcomes(self, results: Sequence[Json]) -> list[Json]:
        """Each approval that bears on these results: accepted, rejected or stale."""
        ran = {result["gate"] for result in results if result["status"] != "off"}
        present = {
            each.get("fingerprint")
            for result in results
            for each in (*result["findings"], *result["notEvaluated"])
        }
        outcomes = []
        for entry, detail in self._entries:
            if "fingerprint" not in entry or entry["fingerprint"] in present:
                outcomes.append(
                    entry | {"status": "rejected" if "problem" in entry else "accepted"}
                )
            elif detail["inChange"] and entry["gate"] in ran:
                outcomes.append(entry | {"status": "stale"})
        return [*outcomes, *_cleared_by_reviews(results), *self._rejected_reviews(present)]

    def _rejected_reviews(self, present: set[str | None]) -> Iterator[Json]:
        for review in self._reviews:
            detail = review["detail"]
            problem = detail.get("problem") or _STANDINGS.get(detail["standing"])
            if detail["fingerprints"] and present.isdisjoint(detail["fingerprints"]):
                problem = _NAMES_NOTHING
            if problem:
                yield _of_review(review) | {"status": "rejected", "problem": problem}


def _of_review(fact: Json) -> Json:
    detail = fact["detail"]
    return {
        "path": fact["evidence"]["file"],
        "approver": detail["reviewer"],
        "date": detail["date"],
        "reason": detail["reason"],
        "signed": False,
        "review": True,
    }


def _cleared_by_reviews(results: Sequence[Json]) -> list[Json]:
    """One entry for each fingerprint, although a gap can stand in several gates."""
    cleared = {
        each["fingerprint"]: each["approval"]
        | {"status": "accepted", "gate": result["gate"], "rule": each.get("rule", GAP_RULE)}
        | {"fingerprint": each["fingerprint"], "file": each["file"]}
        for result in sorted(results, key=lambda result: result["gate"])
        for each in (*result["findings"], *result["notEvaluated"])
        if each.get("approval", {}).get("review")
    }
    return list(cleared.values())


def _entry(fact: Json, policy: Policy) -> Json:
    detail = fact["detail"]
    entry = {"path": fact["evidence"]["file"], "signed": detail.get("signer") == "listed"}
    if "problem" in detail:
        return entry | {"problem": detail["problem"]}
    names = ("fingerprint", "gate", "rule", "file", "approver", "date", "reason")
    entry |= {name: detail[name] for name in names}
    signer = detail["signer"]
    if signer != "listed" and (signer == "broken" or not policy.allows_unsigned):
        return entry | {"problem": _PROBLEMS[signer]}
    return entry | {"problem": _USED} if detail["used"] else entry
