"""A recorded round, or a file of verdicts, as a table of answers."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tallygate.bench.corrections import corrected
from tallygate.bench.rounds import record as names
from tallygate.bench.rounds import usage
from tallygate.bench.rounds.record import (
    ANSWERED,
    UNGATED,
    UPHELD,
    Record,
    Task,
    read_json,
)
from tallygate.bench.rounds.reports import FALSE, INCONCLUSIVE, TRUE, read_report, verdict_in
from tallygate.bench.rounds.scoring import USAGE_COLUMNS, Round
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.text import counted

_OUTCOME = {
    (True, TRUE): "caught",
    (True, FALSE): "missed",
    (False, FALSE): "cleared",
    (False, TRUE): "false-alarm",
    (True, INCONCLUSIVE): "abstained",
    (False, INCONCLUSIVE): "abstained",
}
_OF_A_TRY = ("verdict", "outcome", "gate", "gated_verdict", "gated_outcome")
_VERDICTS_SCHEMA = {
    "type": "object",
    "patternProperties": {"^//": True},
    "additionalProperties": {
        "type": ["array", "string", "null"],
        "items": {"type": ["string", "null"]},
        "maxItems": 100,
    },
}


def _answer(label: str, case: Json, run: int, verdict: str | None, status: str, gate: str) -> Json:
    vulnerable = case["groundTruth"] == "true_positive"
    # Leaving the finding out must not be a way round the gate.
    gated = verdict and (verdict if gate == UPHELD else INCONCLUSIVE)
    return {
        "adjudicator": label,
        "case": case["id"],
        "run": run,
        "vulnerable": vulnerable,
        "pair": case["pair"],
        "cluster": case["cluster"],
        "cwe": case["cwe"],
        "language": case["language"],
        "difficulty": case["difficulty"],
        "decided_by": case["decidedBy"],
        **({"variant": case["variant"]} if "variant" in case else {}),
        "status": status,
        "attempts": 1,
        "verdict": verdict,
        "outcome": _OUTCOME[vulnerable, verdict] if verdict else "failed",
        "gate": gate if verdict else None,
        "gated_verdict": gated,
        "gated_outcome": _OUTCOME[vulnerable, gated] if gated else "failed",
    }


def from_record(record: Record, corrections: Sequence[Json] = ()) -> Round:
    """Verdicts are read from the reports again. Labels and the gate's word are as recorded."""
    design = record.design
    cases = {case["id"]: case for case in corrected(design["cases"], corrections)}
    rows = [
        _recorded(record, task, cases[task.case])
        for task in sorted(record.tasks, key=lambda task: (task.case, task.run))
        if task.case in cases
    ]
    made = [*design.get("corrections", ()), *corrections]
    return Round(
        record.label, design["measurement"], pd.DataFrame(rows), design, [*cases.values()], made
    )


def _recorded(record: Record, task: Task, case: Json) -> Json:
    row = first = _one_try(record, task, case)
    tries = [record.answers.get(task.name, {})]
    if record.has_feedback:
        again = replace(task, again=True)
        second = _one_try(record, again, case) if again.name in record.answers else None
        tries.append(record.answers.get(again.name, {}))
        # Where the second try fails, the first answer stands.
        row = (second if second and second["verdict"] else first) | {
            "second_try": second and second["status"],
            **{f"first_{name}": first[name] for name in _OF_A_TRY},
        }
    if "scoring" not in record.design:
        return {name: value for name, value in row.items() if name != "level"}
    spent = usage.total(attempt for entry in tries for attempt in entry.get("attempts", ()))
    return row | {column: spent.get(measure, math.nan) for measure, column in USAGE_COLUMNS.items()}


def _one_try(record: Record, task: Task, case: Json) -> Json:
    entry = record.answers.get(task.name, {"attempts": [{"ending": "missing"}]})
    status, verdict = entry["attempts"][-1]["ending"], None
    if status == ANSWERED and not (verdict := read_report(record.report(task)).verdict):
        status = "invalid"
    gate = entry.get("gate", {})
    return _answer(record.label, case, task.run, verdict, status, gate.get("status", UNGATED)) | {
        "attempts": len(entry["attempts"]),
        "blind_id": task.blind_id,
        "context": task.context,
        "level": gate.get("level"),
    }


def from_verdicts(
    path: Path, cases: Sequence[Json], beside: Record | None, corrections: Sequence[Json] = ()
) -> Round:
    """A file of `{case: [verdict, ...]}`. A case that it leaves out has failed."""
    document = read_json(path, _VERDICTS_SCHEMA)
    given = {name: value for name, value in document.items() if not name.startswith("//")}
    known = {case["id"]: case for case in corrected(cases, corrections)}
    if unknown := sorted(given.keys() - {case["id"] for case in cases}):
        raise UsageError(
            f"{path} names {counted(len(unknown), 'unknown case')}, such as '{unknown[0]}'",
            "Name their folder with --cases.",
        )
    copied = names.NO_MEASUREMENT in str(document.get("//"))
    measurement = not copied and (not beside or beside.design["measurement"])
    label = path.stem if measurement else f"golden ({names.NO_MEASUREMENT})"
    label = beside.label if beside else label
    asked = Counter(task.case for task in beside.tasks) if beside else Counter[str]()
    rows = []
    for name, case in known.items():
        slots = given[name] if isinstance(given.get(name), list) else [given.get(name)]
        slots += [None] * ((asked[name] or 1) - len(slots))
        for run, slot in enumerate(slots, 1):
            verdict = slot and verdict_in(slot)
            status = ANSWERED if verdict else "invalid" if slot else "missing"
            rows.append(_answer(label, case, run, verdict or None, status, UNGATED))
    design = beside.design if beside else {}
    return Round(label, measurement, pd.DataFrame(rows), design, [*known.values()], corrections)
