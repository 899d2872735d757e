"""Verdicts and facts as a compiler would print them."""

from collections.abc import Iterable, Iterator

from tallygate.core.documents import Json
from tallygate.core.output import is_terminal, print_lines, shown_lines
from tallygate.core.text import clip, counted
from tallygate.flow.verdict import findings_of
from tallygate.report import wording
from tallygate.report.wording import TITLES, grouped, headline, place, span

Row = tuple[str, str]
"""A line and its style."""

_EXCERPT_LINES = 12
_WARNINGS = 20
_STATEMENTS = 10
_OUTCOMES = {"contradicted": "red", "unchecked": "yellow", "confirmed": "green"}
_STYLES = {"block": "bold red", "pass": "bold green", "-": "red", "+": "green", " ": ""}


def plain(rows: Iterable[Row]) -> str:
    return "".join(f"{line}\n" for line in shown_lines(text for text, _ in rows))


def show(rows: Iterable[Row]) -> None:
    if not is_terminal():
        print_lines(text for text, _ in rows)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    rows = list(rows)
    for line, (_, style) in zip(shown_lines(text for text, _ in rows), rows, strict=True):
        console.print(Text(line, style))


def statement_rows(verdict: Json) -> Iterator[Row]:
    if not (statements := wording.statements(verdict)):
        return
    yield f"{wording.SAID}:", "bold"
    for each in statements[:_STATEMENTS]:
        yield f'  {each["outcome"]:<12}  "{clip(each["said"], 120)}"', _OUTCOMES[each["outcome"]]
        yield f"{'':<16}{clip(each['found'], 160)}", "dim"
    if rest := len(statements[_STATEMENTS:]):
        yield f"  {counted(rest, 'more statement')} in the reports and with --json.", "dim"
    yield "", ""


def verdict_rows(verdict: Json) -> Iterator[Row]:
    yield from statement_rows(verdict)
    findings = list(findings_of(verdict))
    shown = sum(finding["level"] == "block" for finding in findings) + _WARNINGS
    for finding in findings[:shown]:
        yield from finding_rows(finding)
    if rest := len(findings[shown:]):
        yield f"{counted(rest, 'more warning')} in the reports and with --json.", "dim"
    yield from _gap_rows(verdict["notEvaluated"], "not evaluated", "yellow")
    yield from approval_rows(verdict)
    if said := wording.tests_not_run(verdict):
        yield said, "dim"
    for status, gates in wording.gates_by_status(verdict):
        yield f"{status}: {', '.join(gates)}", "dim"
    title = TITLES[verdict["verdict"]]
    style = _STYLES.get(verdict["verdict"], "bold yellow")
    yield f"{title}: {headline(verdict)} ({span(verdict)})", style


def approval_rows(verdict: Json) -> Iterator[Row]:
    """What became of each approval, and what else could be approved."""
    for approval in verdict["approvals"]:
        status, outcome = approval["status"], wording.approval_outcome(approval)
        style = "dim" if status == "accepted" and approval["signed"] else "yellow"
        yield f"{status} approval: {approval['path']}: {outcome}", style
    for gap in wording.approvable_gaps(verdict)[:_WARNINGS]:
        yield f"unread: {gap['file']} has the fingerprint {gap['fingerprint']}", "yellow"
    if wording.can_be_approved(verdict):
        yield f"{wording.ASK_A_PERSON} {wording.APPROVE_COMMAND}", ""


def finding_rows(finding: Json) -> Iterator[Row]:
    approval = finding.get("approval")
    style = _STYLES.get("pass" if approval else finding["level"], "bold yellow")
    yield f"{wording.label(finding)}[{finding['rule']}] {place(finding)}", style
    yield f"  {finding['message']}", "bold"
    if approval:
        yield f"  by {wording.approved_by(approval)}", ""
        yield "", ""
        return
    excerpt = finding.get("excerpt", [])
    for line in excerpt[:_EXCERPT_LINES]:
        text = f"  {line['number']:>5} {line['sign']} {clip(line['text'], 160)}"
        yield text, _STYLES[line["sign"]]
    if rest := len(excerpt[_EXCERPT_LINES:]):
        yield f"        … and {counted(rest, 'more line')}", "dim"
    for detail in finding.get("details", []):
        yield f"  {detail['label'].lower()}: {clip(detail['text'])}", ""
    yield f"  why: {finding['why']}", ""
    if "command" in finding:
        yield f"  reproduce: {finding['command']}", ""
    yield f"  next: {finding['remedy']}", ""
    yield f"  fingerprint: {finding['fingerprint']}", "dim"
    yield "", ""


def facts_rows(report: Json) -> Iterator[Row]:
    """A producer's facts by status, then what it did not evaluate."""
    for status in ("established", "refuted", "unknown"):
        if facts := [fact for fact in report["facts"] if fact["status"] == status]:
            yield f"{status.capitalize()} ({len(facts)})", "bold"
            for fact in facts:
                yield f"  {fact['id']}  {fact['statement']}", ""
                yield f"      at {place(fact['evidence'])}", "dim"
                yield f"      $ {fact['command']}", "dim"
    if not report["facts"]:
        yield "No facts.", "bold"
    yield from _gap_rows(report["coverage"]["notEvaluated"], "not evaluated", "yellow")
    yield from _gap_rows(report["coverage"]["notApplicable"], wording.NOTHING, "dim")


def _gap_rows(gaps: list[Json], label: str, style: str) -> Iterator[Row]:
    for source, reason, files in grouped(gaps):
        yield f"{label}: {source}: {f'{files}: ' if files else ''}{reason}", style
