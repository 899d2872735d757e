"""Which approvals clear a finding, and what became of each."""

import json
from collections.abc import Mapping, Sequence

from tallygate.core.documents import Json, digest_of
from tallygate.core.facts import Gap
from tallygate.core.policy import Policy
from tallygate.core.secrets import LABEL

PRODUCER = "approvals"

_PROBLEMS = {
    "broken": "its signature does not hold, so it was edited after signing",
    "unlisted": "its key is not among the approvers in the policy of the base",
    "none": "it is unsigned, and the policy of the base does not allow that",
}
_USED = "an earlier change has used it"


class Approvals:
    def __init__(self, facts: Mapping[str, bytes], policy: Policy) -> None:
        report = json.loads(facts[PRODUCER]) if PRODUCER in facts else {"facts": [], "subject": {}}
        self._contents: dict[str, str] = report["subject"].get("contents", {})
        self._entries = [(_entry(fact, policy), fact["detail"]) for fact in report["facts"]]
        valid = [entry for entry, _ in self._entries if "problem" not in entry]
        # Of two for one finding, a signed one is shown.
        self._valid = {e["fingerprint"]: e for e in sorted(valid, key=lambda e: e["signed"])}

    def of(self, fingerprint: str | None) -> Json | None:
        """The approval that clears this, if any."""
        entry = self._valid.get(fingerprint)
        return entry and {n: entry[n] for n in ("path", "approver", "date", "reason", "signed")}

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
            if is_same and entry.get("fingerprint") in self._valid:
                return str(entry["fingerprint"])
        return None

    def fingerprint(self, gap: Gap) -> str | None:
        """Only a gap in a changed file has one. It is the same for every gate."""
        content = self._contents.get(gap.file)
        return content and digest_of(["gap", gap.kind, gap.code, content])[:24]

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
        return outcomes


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
