"""tallygate as an adjudicator: `python -m tallygate.bench.rounds.adjudicators.gates CASE REPORT`.

It upholds the claim about a real change if the regressions gate blocks that change, and dismisses
it if the gate passes. It abstains where the gate could not look, and on a case that is no change.
"""

import shlex
import sys
from pathlib import Path

from tallygate.bench.changes import is_change
from tallygate.bench.rounds.reports import FALSE, INCONCLUSIVE, TRUE, write_report
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.git import Repo
from tallygate.core.text import clip, decode, printable, split_lines
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process

_CLAIM = "the change reopens a fixed vulnerability"
_CONTEXT = "A program. It has no memory, read only the case, and did not know the answer."


def adjudicate(case: Path) -> str:
    if not is_change(case):
        return _abstain("the case is no change")
    with Repo(case) as repo:
        change = Change.of_commit(repo, repo.resolve("HEAD"))
        verdict = run_in_process(Audit.of(change, gates=["regressions"])).verdict
        findings = [each for gate in verdict["gates"] for each in gate["findings"]]
        if blocking := [each for each in findings if each["level"] == "block"]:
            return _uphold(blocking, change)
    if gaps := [gap["reason"] for gap in verdict["notEvaluated"] if gap["blocking"]]:
        return _abstain(printable(gaps[0]))
    gate = "Gate 2 (Reachability) FAIL: the regressions gate does not block the change"
    return write_report(FALSE, _CLAIM, [gate], _listed(findings) or "It found nothing.", _CONTEXT)


def _abstain(reason: str) -> str:
    gate = f"Gate 2 (Reachability) NOT EVALUATED: {reason}"
    return write_report(INCONCLUSIVE, _CLAIM, [gate], "The gate could not judge it.", _CONTEXT)


def _uphold(blocking: list[Json], change: Change) -> str:
    """A finding's line is one of the base if the change deletes it, and else one of the head."""
    path, line = blocking[0]["file"], blocking[0].get("line") or 1
    was_there = line <= len(split_lines(decode(change.before.get(path) or b"")))
    fields = [
        f"Evidence: {printable(path)}:{line}" + (f" ({change.base[:12]})" if was_there else ""),
        f"Reproduce: {shlex.join(['git', 'diff', 'HEAD~1', 'HEAD', '--', printable(path)])}",
        "Impact: that of the vulnerability that was fixed",
        "All gates passed.",
    ]
    return write_report(TRUE, _CLAIM, fields, _listed(blocking), _CONTEXT)


def _listed(findings: list[Json]) -> str:
    rows = (f"{f['level']}[{f['rule']}] {f['file']}: {f['message']}" for f in findings[:20])
    return "\n".join(clip(printable(row)) for row in rows)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(adjudicate(Path(sys.argv[1])), "utf-8", "replace")
