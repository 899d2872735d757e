"""What every report says, in the order in which a reviewer needs it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tallygate.core.documents import Json
from tallygate.flow.approvals import GAP_RULE
from tallygate.flow.verdict import findings_of
from tallygate.producers.runs import NOT_RUN
from tallygate.report import wording
from tallygate.report.causes import Cause, causes
from tallygate.report.marked import MarkedFile, marked_files
from tallygate.report.questions import Answer, Facts, answers

_BEHAVIOURS = ("behaviour-changed", "expectation-updated")
# A lost protection leads its cause. A false statement has been shown already, so it comes last.
_PLACES = {"regressions": -3, "shortcuts": -2, "escapes": -1, "account": 1}
_OUTCOMES = ("contradicted", "unchecked", "confirmed")
_IN_A_COMMAND = 20
"""With more findings than this, a command names their rules."""


class Said(NamedTuple):
    """One sentence of the author's, which may state several things."""

    outcome: str
    """The worst among them."""
    said: str
    found: list[tuple[str, str]]
    """For each thing, its outcome and what decides it."""


class Behaviour(NamedTuple):
    finding: Json
    old: list[Json]
    new: list[Json]


class Review:
    def __init__(self, verdict: Json, facts: Facts | None = None, web: str = "") -> None:
        """`web` is where the repository's files are on its forge, if that is known."""
        self.verdict, self.facts, self._web = verdict, facts or {}, web
        self.title = wording.TITLES[verdict["verdict"]]
        gates = sorted(verdict["gates"], key=lambda result: _PLACES.get(result["gate"], 0))
        self._findings = list(findings_of({"gates": gates}))

    @cached_property
    def answers(self) -> list[Answer]:
        return list(answers(self.verdict, self.facts))

    @cached_property
    def said(self) -> list[Said]:
        sentences: dict[str, list[tuple[str, str]]] = {}
        for each in wording.statements(self.verdict):
            sentences.setdefault(each["said"], []).append((each["outcome"], each["found"]))
        return [
            Said(min((outcome for outcome, _ in found), key=_OUTCOMES.index), said, found)
            for said, found in sentences.items()
        ]

    @cached_property
    def causes(self) -> list[Cause]:
        return causes([each for each in self._findings if not _is_behaviour(each)], self.facts)

    @cached_property
    def behaviours(self) -> list[Behaviour]:
        """Reading and running often see the same one, and then the run is shown."""
        found: dict[object, Behaviour] = {}
        for each in sorted(filter(_is_behaviour, self._findings), key=lambda f: f["rule"]):
            lines = each.get("excerpt", ())
            old, new = ([line for line in lines if line["sign"] == sign] for sign in "-+")
            shown = [(each["file"], line["number"], line["text"]) for line in old]
            if not any(line in found for line in shown):
                found |= dict.fromkeys(shown or [each["fingerprint"]], Behaviour(each, old, new))
        return list({id(each): each for each in found.values()}.values())

    @cached_property
    def files(self) -> list[MarkedFile]:
        return marked_files(self.facts)

    @property
    def idle(self) -> list[Json]:
        """What had nothing to look at. That the tests were not run is said among the answers."""
        return [gap for gap in self.verdict["notApplicable"] if gap.get("code") != NOT_RUN]

    @property
    def approvable(self) -> list[Json]:
        blocking = [each for each in self._findings if each["level"] == "block"]
        return blocking + wording.approvable_gaps(self.verdict)

    def approve_command(self, approvable: Sequence[Json], *, in_a_page: bool = True) -> str:
        """A person pastes it in a clone that has the change checked out, or into a review.

        A review counts only if it gives the fingerprints and the head in full.
        """
        is_for_review = in_a_page and "reviewers" in self.verdict
        prints = [each["fingerprint"][: None if is_for_review else 12] for each in approvable]
        rules = dict.fromkeys(f"--rule {each.get('rule', GAP_RULE)}" for each in approvable)
        named = " ".join(rules if len(prints) > _IN_A_COMMAND and not is_for_review else prints)
        needs_runs = any(each.get("gate") in ("runs", "mutants") for each in approvable)
        named += f" --head {self.verdict['subject']['head']}" if is_for_review else ""
        return f"tallygate approve {named}{' --run-tests' * needs_runs} --reason TEXT"

    @property
    def review_command(self) -> str:
        """What a listed reviewer writes to approve everything, if policy lists any."""
        if "reviewers" not in self.verdict or not self.approvable:
            return ""
        span = "--base {base} --head {head}".format(**self.verdict["subject"])
        return f"tallygate approve --all {span} --reason TEXT"

    def link(self, finding: Json) -> str:
        """To the finding's line on the forge, on the side of the change that has it."""
        lines = finding.get("excerpt", ())
        is_old = "headLocation" in finding or {line["sign"] for line in lines} == {"-"}
        return self.link_to(finding["file"], finding.get("line"), "base" if is_old else "head")

    def link_to(self, path: str, line: int | None = None, side: str = "head") -> str:
        from urllib.parse import quote

        # A name in brackets stands for something that is no file, such as a commit's message.
        if not self._web or (path.startswith("(") and path.endswith(")")):
            return ""
        commit, name = self.verdict["subject"][side], quote(path, errors="replace")
        return f"{self._web}/{commit}/{name}" + (f"#L{line}" if line else "")


def _is_behaviour(finding: Json) -> bool:
    return finding["rule"] in _BEHAVIOURS and finding["level"] == "note"
