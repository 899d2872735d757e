"""A round's HTML report."""

from dataclasses import replace
from pathlib import Path

from tallygate.bench.cases import UNKNOWN
from tallygate.bench.rounds import record as names
from tallygate.bench.rounds import wording
from tallygate.bench.rounds.loading import from_record
from tallygate.bench.rounds.record import Record, Task
from tallygate.bench.rounds.scoring import GROUPINGS, Round, records
from tallygate.bench.rounds.usage import total
from tallygate.core.documents import Json
from tallygate.core.files import read_input, write_atomically
from tallygate.core.text import clip, decode
from tallygate.report.pages import templates

_BY_GROUP = ("recall", "specificity", "pairs-separated", "families-separated")
_SHOWN_CHARACTERS = 20_000


def write_page(record: Record) -> None:
    write_atomically(record.folder / names.PAGE, page_of(from_record(record), record))


def page_of(scored: Round, record: Record | None) -> bytes:
    """A file of verdicts has no record, and so no notes and no word on how it was run."""
    scores = scored.to_json()
    grid: dict[str, list[Json]] = {}
    for answer in records(scored.answers):
        grid.setdefault(answer["case"], []).append(answer | _details(answer, record))
    template = templates(html=True).from_string(
        Path(__file__).with_name("round.html").read_text("utf-8")
    )
    page = template.render(
        words=wording,
        design=record and record.design,
        scores=scores,
        stages=[stage for stage in scored.stages if stage in (names.BEFORE, names.AFTER)],
        first_stages=[stage for stage in scored.stages if stage not in (names.BEFORE, names.AFTER)],
        groups={by: _grouped(scores["scores"], by) for by in GROUPINGS},
        by_group=[metric for metric in _BY_GROUP if metric in wording.overall(scores)],
        grid=grid,
        runs=max(map(len, grid.values())),
        prompt=record and decode(read_input(record.folder / names.PROMPT)).splitlines(),
    )
    return page.encode("utf-8", "replace")


def _grouped(scores: list[Json], by: str) -> Json:
    """By group, metric and stage. Empty where the cases do not say."""
    groups: Json = {}
    for score in scores:
        if score["by"] == by and score["metric"] in _BY_GROUP:
            metrics = groups.setdefault(score["group"], {})
            metrics.setdefault(score["metric"], {})[score["stage"]] = score
    if list(groups) == [UNKNOWN]:
        return {}
    return {name: groups[name] for name in sorted(groups, key=wording.in_reading_order)}


def _details(answer: Json, record: Record | None) -> Json:
    if not record:
        return {"notes": [], "tries": []}
    first = Task(answer["run"], answer["blind_id"], answer["case"], answer["context"])
    tasks = [each for each in (first, replace(first, again=True)) if each.name in record.answers]
    tries = [_one_try(record, task) for task in tasks]
    last = tries[-1] if tries else {"gate": {}, "failure": None}
    notes = [*last["gate"].get("reasons", []), last["failure"]]
    return {"notes": list(filter(None, notes)), "tries": tries}


def _one_try(record: Record, task: Task) -> Json:
    entry = record.answers[task.name]
    spent = {
        name: {"total": value, "answers": 1} for name, value in total(entry["attempts"]).items()
    }
    return {
        "file": f"{names.REPORTS}/{task.name}.md",
        "lines": clip(record.report(task), _SHOWN_CHARACTERS).splitlines(),
        "gate": entry.get("gate", {}),
        "failure": entry["attempts"][-1].get("detail"),
        "spent": wording.spending({"usage": spent, "answers": 1}),
    }
