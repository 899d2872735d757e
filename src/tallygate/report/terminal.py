"""Verdicts and facts as a compiler would print them."""

from collections.abc import Iterable, Iterator

from tallygate.core.documents import Json
from tallygate.core.output import is_terminal, print_lines, shown_lines
from tallygate.core.text import clip, counted
from tallygate.report import wording
from tallygate.report.causes import Cause
from tallygate.report.marked import SIGNS
from tallygate.report.questions import Facts
from tallygate.report.review import Review
from tallygate.report.wording import grouped, headline, place, span

Row = tuple[str, str]
"""A line and its style."""

_EXCERPT_LINES = 12
_WARNINGS = 20
_LISTED = 10
_MARKS = {"block": "bold red", "incomplete": "bold yellow", "advise": "yellow", "pass": "green"}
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


def verdict_rows(verdict: Json, facts: Facts | None = None) -> Iterator[Row]:
    """The answers and the verdict come last, which is where a terminal leaves the reader."""
    review = Review(verdict, facts)
    yield from statement_rows(review)
    shown = sum(bool(cause.blocking) for cause in review.causes) + _WARNINGS
    for cause in review.causes[:shown]:
        yield from _cause_rows(cause)
    yield from _more(sum(len(cause.findings) for cause in review.causes[shown:]), "warning")
    yield from _behaviour_rows(review)
    yield from _line_rows(review)
    yield from _gap_rows(verdict["notEvaluated"], "not evaluated", "yellow")
    yield from approval_rows(review)
    for answer in review.answers:
        style = _MARKS.get(answer.status, "dim")
        yield f"{answer.question:<12} {answer.mark:<10} {answer.text}", style
    style = _STYLES.get(verdict["verdict"], "bold yellow")
    yield f"{review.title}: {headline(verdict)} ({span(verdict)})", style


def _more(number: int, noun: str) -> Iterator[Row]:
    if number:
        yield f"  {counted(number, f'more {noun}')} in the reports and with --json.", "dim"


def statement_rows(review: Review) -> Iterator[Row]:
    if not review.said:
        return
    yield f"{wording.SAID}:", "bold"
    for each in review.said[:_LISTED]:
        yield f'  {each.outcome:<12}  "{clip(each.said, 120)}"', _OUTCOMES[each.outcome]
        for outcome, found in each.found:
            yield f"{'':<16}{f'{outcome}: ' if each.found[1:] else ''}{clip(found, 160)}", "dim"
    yield from _more(len(review.said[_LISTED:]), "statement")
    yield "", ""


def _cause_rows(cause: Cause) -> Iterator[Row]:
    """A rule is explained once, and its other findings take a line each."""
    for number, (first, *others) in enumerate(cause.by_rule):
        heading, *rows, _ = finding_rows(first)
        yield heading
        if number:
            yield "  (the same cause as the one above)", "dim"
        yield from rows
        listed = others if first["level"] == "block" else others[:_LISTED]
        for each in listed:
            yield f"  also {place(each)}: {clip(each['message'], 160)} ({each['fingerprint']})", ""
        yield from _more(len(others) - len(listed), "finding")
        yield "", ""


def _behaviour_rows(review: Review) -> Iterator[Row]:
    if not review.behaviours:
        return
    yield "Behaviours that changed:", "bold"
    for each in review.behaviours[:_LISTED]:
        yield f"  {place(each.finding)}: {each.finding['message']}", ""
        yield from _excerpt_rows(each.old + each.new)
    yield from _more(len(review.behaviours[_LISTED:]), "behaviour")
    yield "", ""


def _line_rows(review: Review) -> Iterator[Row]:
    """Only those that the tests do not vouch for."""
    if not (files := [file for file in review.files if file.doubtful]):
        return
    yield "Changed lines that no test executes (✗), or where a mutant survives (!):", "bold"
    for file in files[:_LISTED]:
        yield f"  {file.path}: {file.summary}", ""
        for line in file.doubtful[:_LISTED]:
            yield f"  {line.number:>5} {SIGNS[line.mark]} {clip(line.text, 160)}", "yellow"
        yield from _more(len(file.doubtful[_LISTED:]), "line")
    yield from _more(len(files[_LISTED:]), "file")
    yield "", ""


def approval_rows(review: Review) -> Iterator[Row]:
    """What became of each approval, and what else could be approved."""
    for approval in review.verdict["approvals"]:
        status, outcome = approval["status"], wording.approval_outcome(approval)
        style = "dim" if status == "accepted" and wording.is_vouched(approval) else "yellow"
        yield f"{status} approval: {approval['path']}: {outcome}", style
    for gap in wording.approvable_gaps(review.verdict)[:_WARNINGS]:
        yield f"unread: {gap['file']} has the fingerprint {gap['fingerprint']}", "yellow"
    if review.approvable:
        yield wording.ASK_A_PERSON, ""
        yield f"  {review.approve_command(review.approvable, in_a_page=False)}", ""
        yield "", ""


def _excerpt_rows(excerpt: list[Json]) -> Iterator[Row]:
    for line in excerpt[:_EXCERPT_LINES]:
        text = f"  {line['number']:>5} {line['sign']} {clip(line['text'], 160)}"
        yield text, _STYLES[line["sign"]]
    if rest := len(excerpt[_EXCERPT_LINES:]):
        yield f"        … and {counted(rest, 'more line')}", "dim"


def finding_rows(finding: Json) -> Iterator[Row]:
    approval = finding.get("approval")
    style = _STYLES.get("pass" if approval else finding["level"], "bold yellow")
    yield f"{wording.label(finding)}[{finding['rule']}] {place(finding)}", style
    yield f"  {finding['message']}", "bold"
    if approval:
        yield f"  by {wording.approved_by(approval)}", ""
        yield "", ""
        return
    yield from _excerpt_rows(finding.get("excerpt", []))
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
