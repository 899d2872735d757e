"""Scores in words, for the terminal and the page."""

import re
from collections.abc import Iterator
from pathlib import Path

from tallygate.bench.rounds import record as names
from tallygate.bench.rounds.record import (
    AFTER,
    BEFORE,
    FIRST_AFTER,
    FIRST_BEFORE,
    Record,
    read_json,
)
from tallygate.core.documents import Json
from tallygate.core.text import counted
from tallygate.report.terminal import Row

STAGES = {
    BEFORE: "before the claims gate",
    AFTER: "after the claims gate",
    FIRST_BEFORE: "first try, before the gate",
    FIRST_AFTER: "first try, after the gate",
}
COEFFICIENTS = ("alpha", "f1", "mcc")
GOLDEN = "golden copies the labels to test the plumbing. This is no measurement."
UNSANDBOXED = "Not sandboxed: tallygate did not keep the labels out of the adjudicator's reach."
_DIFFICULTIES = {"easy": 0, "medium": 1, "hard": 2}


def figure(score: Json) -> str:
    if score["low"] is None:
        return f"{score['estimate']:.3f}"
    if score["metric"] in COEFFICIENTS:
        return f"{score['estimate']:.3f} ({score['low']:.3f} to {score['high']:.3f})"
    return f"{score['estimate']:.1%} ({score['low']:.1%} to {score['high']:.1%})"


def caveat(scores: Json) -> str:
    if not scores["measurement"]:
        return GOLDEN
    return UNSANDBOXED if scores["sandboxed"] is False else ""


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{number} {name}" for name, number in counts.items() if number) or "none"


def conclusion(scores: Json) -> str:
    return ", ".join(scores["shortfalls"]) or "no miss, false alarm or failed answer"


def in_reading_order(group: str) -> tuple[int, list[str | int]]:
    """Easy before hard, and CWE-22 before CWE-134."""
    parts = [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d{1,9})", group))]
    return _DIFFICULTIES.get(group, len(_DIFFICULTIES)), parts


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def resolution(scores: Json) -> str:
    size, least = counted(scores["clusters"], "independent trial"), scores["smallestDifference"]
    if least is None:
        return f"With {size}, no difference between two rounds can be shown."
    return f"With {size}, a difference of under {100 * least:.0f} points is unlikely to show."


def spending(scores: Json) -> str:
    forms = {
        "seconds": "{:,.0f} s",
        "inputTokens": "{:,.0f} tokens in",
        "outputTokens": "{:,.0f} tokens out",
        "cost": "a cost of {:,.4g}",
    }
    return ", ".join(
        form.format(known["total"])
        + (f" (known for {known['answers']})" if known["answers"] < scores["answers"] else "")
        for measure, form in forms.items()
        if (known := scores.get("usage", {}).get(measure))
    )


def notes(scores: Json) -> Iterator[str]:
    """What a reader must know beside the scores."""
    if told := scores.get("feedback"):
        yield (
            f"{counted(told['handedBack'], 'answer')} got a second try: "
            f"{told['upheld']} then upheld, {told['failed']} failed; "
            f"{told['wrongToRight']} became right and {told['rightToWrong']} stopped being right."
        )
    if scores.get("unproved") == scores["cases"]:
        yield "No label of these cases is proved by running."
    elif scores.get("unproved"):
        yield f"{counted(scores['unproved'], 'case')} with unproved labels are scored apart."
    for each in scores.get("corrections", ()):
        done = f"relabelled as {each['groundTruth']}" if "groundTruth" in each else "excluded"
        yield f"{each['case']} is {done}: {each['reason']}"
    if "clusters" in scores:
        yield resolution(scores)


def overall(scores: Json, by: str = "all") -> dict[str, dict[str, Json]]:
    """By metric, then by stage."""
    table: dict[str, dict[str, Json]] = {}
    for score in scores["scores"]:
        if score["by"] == by:
            table.setdefault(score["metric"], {})[score["stage"]] = score
    return table


def score_rows(scores: Json) -> Iterator[Row]:
    size = f"{counted(scores['cases'], 'case')}, {counted(scores['answers'], 'answer')}"
    yield f"{scores['adjudicator']}: {size}", "bold"
    if warning := caveat(scores):
        yield warning, "yellow"
    for pair in ((FIRST_BEFORE, FIRST_AFTER), (BEFORE, AFTER)):
        if stages := [stage for stage in pair if stage in scores["counts"]]:
            yield from _table("(95% intervals)", overall(scores), stages)
    if apart := overall(scores, "label"):
        yield from _table("unproved labels", apart, stages)
    if floors := scores.get("floors"):
        yield f"  {'floors':<20}{'accuracy':<12}{'balanced':<12}separated", "dim"
    for floor in floors or ():
        cells = (percent(floor[name]) for name in ("accuracy", "balancedAccuracy", "separated"))
        yield f"  {floor['shortcut']:<20}{''.join(f'{cell:<12}' for cell in cells)}".rstrip(), ""
    yield from ((note, "") for note in notes(scores))
    if spent := spending(scores):
        yield f"spent: {spent}", ""
    yield f"answers: {tally(scores['counts'][BEFORE])}", ""
    if any(scores["failures"].values()) or scores["retries"]:
        retried = counted(scores["retries"], "retry", "retries")
        yield f"failures: {tally(scores['failures'])}; {retried}", "yellow"
    yield f"claims gate: {tally(scores['gate'])}", ""
    word, style = ("Fails", "bold red") if scores["shortfalls"] else ("Passes", "bold green")
    yield f"{word}: {conclusion(scores)}", style


def _table(title: str, metrics: dict[str, dict[str, Json]], stages: list[str]) -> Iterator[Row]:
    yield f"  {title:<20}{''.join(f'{STAGES[s]:<29}' for s in stages)}".rstrip(), "dim"
    for metric, staged in metrics.items():
        cells = (figure(staged[stage]) if stage in staged else "-" for stage in stages)
        yield f"  {metric:<20}{''.join(f'{cell:<29}' for cell in cells)}".rstrip(), ""


def record_rows(record: Record) -> Iterator[Row]:
    scores = read_json(record.folder / names.SCORES)
    yield from score_rows(scores)
    if any(scores["failures"].values()) and (logs := record.folder / names.LOGS).is_dir():
        yield f"{logs} has the output of failed attempts; --retry-failed asks again", "yellow"
    yield f"report: {record.folder / names.PAGE}", ""


def comparison_rows(comparison: Json) -> Iterator[Row]:
    yield f"first: {comparison['first']}", "bold"
    yield f"second: {comparison['second']}", "bold"
    yield f"{counted(comparison['cases'], 'case')} in common", ""
    if left_out := comparison["leftOut"]:
        yield f"left out, as they are not the same in both: {', '.join(left_out)}", "yellow"
    for stage, title in STAGES.items():
        rows = [row for row in comparison["differences"] if row["stage"] == stage]
        if rows:
            yield f"{title:<27}first  second  difference, points (95%)  exact p", "dim"
        for row in rows:
            gap, low, high = (f"{100 * row[name]:+.1f}" for name in ("difference", "low", "high"))
            rates = f"{row['first']:>8.1%}{row['second']:>8.1%}"
            yield (
                f"  {row['metric']:<22}{rates}  {f'{gap} ({low} to {high})':<26}{row['p']:.3g}",
                "",
            )


def board_notes(board: Json) -> Iterator[str]:
    if board["leftOut"]:
        size = counted(len(board["leftOut"]), "case")
        yield f"Left out, as they are not the same in all rounds: {size}."
    for each in board["rounds"]:
        if failed := each["scores"]["failure"]["hits"]:
            yield f"{each['name']} has {counted(failed, 'failed answer')}, which count as wrong."
    if board["unproved"]:
        yield f"The labels of {counted(board['unproved'], 'case')} are not proved by running."
    yield resolution(board)


def board_rows(board: Json, page: Path | None) -> Iterator[Row]:
    metric, rounds = board["metric"], board["rounds"]
    yield f"{metric} {STAGES[board['stage']]}, on {counted(board['cases'], 'case')}", "bold"
    width = max(len(each["name"]) for each in rounds) + 2
    yield (
        f"     {'':<{width}}{'(95% interval)':<29}{'MCC':<8}{'F1':<8}significantly ahead of",
        "dim",
    )
    for each in rounds:
        scores = each["scores"]
        cells = "".join(f"{coefficient(scores.get(name)):<8}" for name in ("mcc", "f1"))
        ahead = ", ".join(map(str, each["aheadOf"])) or "-"
        title = f"{each['place']:>3}  {each['name']:<{width}}"
        yield f"{title}{figure(scores[metric]):<29}{cells}{ahead}", ""
    if floor := board["floor"]:
        yield f"floor: {floor['shortcut']} scores {percent(floor['score'])}", ""
    yield from ((note, "") for note in board_notes(board))
    if page:
        yield f"page: {page}", ""


def coefficient(score: Json | None) -> str:
    return f"{score['estimate']:.2f}" if score else "-"
