"""Scores in words, for the terminal and the page."""

import re
from collections.abc import Iterator

from tallygate.bench.rounds import record as names
from tallygate.bench.rounds.record import AFTER, BEFORE, Record, read_json
from tallygate.core.documents import Json
from tallygate.core.text import counted
from tallygate.report.terminal import Row

STAGES = {BEFORE: "before the claims gate", AFTER: "after the claims gate"}
GOLDEN = "golden copies the labels to test the plumbing. This is no measurement."
UNSANDBOXED = "Not sandboxed: tallygate did not keep the labels out of the adjudicator's reach."
_DIFFICULTIES = {"easy": 0, "medium": 1, "hard": 2}


def figure(score: Json) -> str:
    if score["low"] is None:
        return f"{score['estimate']:.3f}"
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


def overall(scores: Json) -> dict[str, dict[str, Json]]:
    """By metric, then by stage."""
    table: dict[str, dict[str, Json]] = {}
    for score in scores["scores"]:
        if score["by"] == "all":
            table.setdefault(score["metric"], {})[score["stage"]] = score
    return table


def score_rows(scores: Json) -> Iterator[Row]:
    size = f"{counted(scores['cases'], 'case')}, {counted(scores['answers'], 'answer')}"
    yield f"{scores['adjudicator']}: {size}", "bold"
    if warning := caveat(scores):
        yield warning, "yellow"
    stages = [stage for stage in STAGES if stage in scores["counts"]]
    yield f"  {'(95% intervals)':<20}{''.join(f'{STAGES[s]:<29}' for s in stages)}".rstrip(), "dim"
    for metric, staged in overall(scores).items():
        cells = (figure(staged[stage]) if stage in staged else "-" for stage in stages)
        yield f"  {metric:<20}{''.join(f'{cell:<29}' for cell in cells)}".rstrip(), ""
    yield f"answers: {tally(scores['counts'][BEFORE])}", ""
    if any(scores["failures"].values()) or scores["retries"]:
        retried = counted(scores["retries"], "retry", "retries")
        yield f"failures: {tally(scores['failures'])}; {retried}", "yellow"
    yield f"claims gate: {tally(scores['gate'])}", ""
    word, style = ("Fails", "bold red") if scores["shortfalls"] else ("Passes", "bold green")
    yield f"{word}: {conclusion(scores)}", style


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
            yield f"{title:<24}first  second  difference, points (95%)  exact p", "dim"
        for row in rows:
            gap, low, high = (f"{100 * row[name]:+.1f}" for name in ("difference", "low", "high"))
            rates = f"{row['first']:>8.1%}{row['second']:>8.1%}"
            yield (
                f"  {row['metric']:<19}{rates}  {f'{gap} ({low} to {high})':<26}{row['p']:.3g}",
                "",
            )
