"""Blind adjudication rounds. docs/rounds.md describes this API.

with_skill, without = load("results/a"), load("results/b")
with_skill.answers, with_skill.scores, compare(with_skill, without)
"""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

# Every job of a round passes through this module, so pandas is imported only on a call.
if TYPE_CHECKING:
    from pandas import DataFrame

    from tallygate.bench.rounds.scoring import Round
    from tallygate.core.documents import Json

__all__ = ["compare", "load"]


def load(
    path: str | PathLike[str],
    cases: str | PathLike[str] | None = None,
    corrections: str | PathLike[str] | None = None,
) -> Round:
    """A round's folder, or a file of verdicts.

    A file is scored against `cases`, or else the round that it lies in, or else the bundled cases.
    `corrections` is a file that excludes or relabels cases.
    """
    from tallygate.bench.cases import corrections_in, find_cases, load_cases
    from tallygate.bench.corrections import read_corrections
    from tallygate.bench.rounds.design import describe
    from tallygate.bench.rounds.loading import from_record, from_verdicts
    from tallygate.bench.rounds.record import DESIGN, Record
    from tallygate.core.errors import UsageError

    def asked_for(labelled: list[Json]) -> list[Json]:
        return read_corrections(Path(corrections), labelled) if corrections else []

    place = Path(path)
    if place.is_dir():
        if cases:
            raise UsageError("a round's folder has its own labels", "Leave --cases out.")
        record = Record.open(place)
        return from_record(record, asked_for(record.design["cases"]))
    if not cases and place.with_name(DESIGN).is_file():
        record = Record.open(place.parent, finished=False)
        labelled = record.design["cases"]
        return from_verdicts(place, labelled, record, asked_for(labelled))
    found = load_cases(folder := find_cases(Path(cases or "basic")))
    labelled = list(map(describe, found))
    made = asked_for(labelled) if corrections else corrections_in(folder, found)
    return from_verdicts(place, labelled, None, made)


def compare(first: Round, second: Round) -> DataFrame:
    """One row for each stage and metric: first minus second, its interval and the exact p."""
    from tallygate.bench.rounds.comparison import differences

    return differences(first, second)
