"""Hands findings back to an agent that says it is done."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tallygate.agent.account import audit_with
from tallygate.agent.hooks import session as sessions
from tallygate.agent.hooks.ranges import session_change
from tallygate.core.change import Change
from tallygate.core.deadline import TimedOut, deadline
from tallygate.core.documents import Json, digest_of
from tallygate.core.errors import explain
from tallygate.core.git import Repo
from tallygate.core.text import counted, printable
from tallygate.flow.audit import Audit
from tallygate.flow.executor import Outcome, run_in_process
from tallygate.flow.verdict import findings_of
from tallygate.producers.account.facts import IN_THE_ACCOUNT
from tallygate.report.terminal import finding_rows, plain

# The host's own limit is 300 seconds, after which it would let the agent stop unchecked.
SECONDS = 270.0
# Codex cuts a longer message in the middle.
_REASON_LIMIT = 9000
_REPORT_NAME = re.compile(r"_(TALLYGATE|EUTHYNA)_AUDIT_[^/]*\.(md|json)$", re.IGNORECASE)
_CLAIM = re.compile(
    r"^\W{0,12}bug\W{0,4}\d+.{0,200}?((true|false).positive|inconclusive)", re.I | re.M
)
_UPHELD = "vulnerability-upheld"
_OPENING = "tallygate checked your work, and it is not done:\n\n"
_CLOSING = (
    "Fix these in the code, the tests or what you said. Do not change the policy, pins, hooks or "
    "approvals. If one is intended, ask a person to review and approve it, and give them its "
    "fingerprint."
)


def stop(event: Json, host: str, retries: int) -> tuple[str | None, str | None]:
    """A reason to send the agent back with, or else perhaps a warning for the person."""
    roots = sessions.working_trees(event, host)
    if not roots:
        return None, None
    file = sessions.session_file(event, roots[0])
    session = sessions.load(file)
    try:
        with deadline(SECONDS):
            problems = [each for root in roots for each in _problems(root, event, session)]
    except TimedOut:
        problems = [f"could not measure within {SECONDS:g} s: run `tallygate check --worktree`\n\n"]
    except Exception as error:
        problems = [f"could not measure: {printable(str(explain(error)))}\n\n"]
    # Line numbers and commits move while the problem stays the same.
    digest = digest_of([re.findall("fingerprint: .*", each) or each for each in problems])
    again = bool(problems) and digest != session.reported and session.retries < retries
    session.retries = session.retries + 1 if again else 0
    session.reported = digest if problems and not again else ""
    try:
        sessions.save(file, session)
    except OSError:
        # Only the host can cap the retries now, and one that never reports them would loop.
        again = again and "last_assistant_message" in event and not event.get("stop_hook_active")
    if again:
        return _OPENING + _as_many_as_fit(problems) + _CLOSING, None
    left = f"tallygate: {counted(len(problems), 'problem')} left unresolved.\n\n"
    return None, left + _as_many_as_fit(problems).rstrip() if problems else None


def _problems(root: Path, event: Json, session: sessions.Session) -> list[str]:
    with Repo(root) as repo:
        change = session_change(repo, session.start)
        message = str(event.get("last_assistant_message") or "")
        outcome = audit_with(change, message)
        files = {file.path: file.new_id or "" for file in change.files}
        _drop_earlier_turns(outcome, {p for p in files if session.finished.get(p) == files[p]})
        problems = [*_blocking(outcome.verdict), *_downgraded(change, event, session.began)]
        session.finished |= {} if problems else files
        return [
            each.replace(f"] {IN_THE_ACCOUNT}:", "] your last message:", 1) for each in problems
        ]


def _drop_earlier_turns(outcome: Outcome, settled: set[str]) -> None:
    """A last message tells of one turn, so "docs only" holds even if an earlier one wrote code."""
    earlier = {
        fact["id"]
        for fact in outcome.facts.get("account", {}).get("facts", ())
        if fact["evidence"]["file"] == IN_THE_ACCOUNT
        and settled.issuperset(fact["detail"].get("files") or [""])
    }
    for result in outcome.verdict["gates"]:
        if result["gate"] == "account":
            result["findings"] = [e for e in result["findings"] if earlier.isdisjoint(e["facts"])]


def _blocking(verdict: Json) -> Iterator[str]:
    for finding in findings_of(verdict):
        if finding["level"] == "block":
            yield plain(finding_rows(finding))
    for gap in verdict["notEvaluated"]:
        if gap["blocking"]:
            lines = [f"could not measure {gap.get('file', gap['source'])}: {gap['reason']}"]
            lines += [f"  fingerprint: {gap['fingerprint']}"] if "fingerprint" in gap else []
            yield plain((line, "") for line in [*lines, ""])


def _downgraded(change: Change, event: Json, began: float) -> Iterator[str]:
    """In the reports that the session wrote, and in its last message."""
    root = change.repo.root
    reports = {root / file.new_path for file in change.files if file.new_path}
    # One that git ignores is not in the change.
    reports |= {file for file in root.glob("*_AUDIT_*") if file.lstat().st_mtime >= began}
    for report in sorted(each for each in reports if _REPORT_NAME.search(each.name)):
        yield from _claims(change, report, report.relative_to(root).as_posix())
    message = str(event.get("last_assistant_message") or "")
    # A summary that points to a report is not a report itself.
    if _CLAIM.search(message) and not any(_REPORT_NAME.search(each.name) for each in reports):
        with tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
            report = Path(folder, "message.md")
            report.write_text(message, "utf-8", "replace")
            yield from _claims(change, report, "your last message")


def _claims(change: Change, report: Path, name: str) -> Iterator[str]:
    audit = Audit.of(change, options={"claims": report}, gates=["claims"])
    verdict = run_in_process(audit).verdict
    # An upheld vulnerability blocks a merge, but it is a finished audit.
    for result in verdict["gates"]:
        result["findings"] = [each for each in result["findings"] if each["rule"] != _UPHELD]
    return (f"in {printable(name)}: {problem}" for problem in _blocking(verdict))


def _as_many_as_fit(problems: list[str]) -> str:
    text = problems[0][:_REASON_LIMIT]
    for shown, problem in enumerate(problems[1:], 1):
        if len(text) + len(problem) > _REASON_LIMIT:
            return f"{text}And {len(problems) - shown} more; see `tallygate check --worktree`.\n\n"
        text += problem
    return text
