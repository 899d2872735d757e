"""Rounds side by side, on the cases that they share, with a test for every two of them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from scipy.stats import false_discovery_control

from tallygate.bench.rounds import load, wording
from tallygate.bench.rounds import record as names
from tallygate.bench.rounds.comparison import differences, shared_cases, within
from tallygate.bench.rounds.record import AFTER, BEFORE, Record
from tallygate.bench.rounds.scoring import Round, csv_bytes, records
from tallygate.core.documents import Json, canonical
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import write_atomically
from tallygate.report.pages import templates

PAGE = "leaderboard.html"
DOCUMENT = "leaderboard.json"
LEVEL = 0.05


def leaderboard(
    folders: Sequence[Path], out: Path, metric: str | None = None, after_gate: bool = False
) -> Json:
    """One metric is tested, so that the correction covers every test that the page shows."""
    folders = list(dict.fromkeys(Record.open(each).folder.resolve() for each in folders))
    loaded = list(map(load, folders))
    shared = set.intersection(*(set(shared_cases(loaded[0], each)[0]) for each in loaded))
    if not shared:
        raise CannotMeasure("the rounds have no case in common", "Run all on the same cases.")
    # Nothing here is replayed, so a round of the first release gets all of today's figures.
    rounds = [
        replace(within(each, sorted(shared)), design=each.design | {"scoring": names.SCORING})
        for each in loaded
    ]
    stage, tested = AFTER if after_gate else BEFORE, _metric(rounds[0], metric)
    labels = [each.label for each in rounds]
    entries = []
    for folder, scored in zip(folders, rounds, strict=True):
        if stage not in scored.stages:
            raise CannotMeasure(f"{folder} has no finding for the gate", "Rank it before the gate.")
        name = scored.label + (f", from {folder.name}" if labels.count(scored.label) > 1 else "")
        entries.append(
            (_entry(scored, stage, name, os.path.relpath(folder, out.resolve())), scored)
        )
    entries.sort(key=lambda each: (-each[0]["scores"][tested]["estimate"], each[0]["name"]))
    for place, (entry, _) in enumerate(entries, 1):
        entry["place"] = place
    tests = _tests(entries, stage, tested)
    for entry, _ in entries:
        won = (test for test in tests if test["first"] == entry["place"] and test["significant"])
        entry["aheadOf"] = [test["second"] for test in won]
    context = max((each.context() for each in rounds), key=lambda each: len(each["floors"]))
    column = "accuracy" if tested == "accuracy" else "separated"
    best = max(context["floors"], key=lambda floor: floor[column], default=None)
    return {
        "schemaVersion": names.SCHEMA_VERSION,
        "metric": tested,
        "stage": stage,
        "cases": len(shared),
        "leftOut": sorted({case["id"] for each in loaded for case in each.cases} - shared),
        "rounds": [entry for entry, _ in entries],
        "tests": tests,
        "floor": best and {"shortcut": best["shortcut"], "score": best[column]},
    } | {name: context[name] for name in ("floors", "clusters", "smallestDifference", "unproved")}


def _metric(scored: Round, asked: str | None) -> str:
    """Calling every claim true is right for two of a family's three, and separates none."""
    kinds = {"families" if "variant" in c else "pairs" for c in scored.cases if c["pair"]}
    if asked == "separated" and len(kinds) != 1:
        raise UsageError("the cases are neither pairs nor families", "Rank them by accuracy.")
    is_paired = len(kinds) == 1 and all(case["pair"] for case in scored.cases)
    return (
        f"{min(kinds)}-separated"
        if asked == "separated" or (is_paired and not asked)
        else "accuracy"
    )


def _entry(scored: Round, stage: str, name: str, folder: str) -> Json:
    overall = records(scored.scores[scored.scores["by"] == "all"].drop(columns="adjudicator"))
    gated = (row for row in overall if (row["stage"], row["metric"]) == (AFTER, "accuracy"))
    return {
        "name": name,
        "folder": folder,
        "sandboxed": scored.design["blindness"]["sandboxed"],
        "measurement": scored.measurement,
        "answers": len(scored.answers),
        "scores": {row["metric"]: row for row in overall if row["stage"] == stage},
        "accuracyAfterGate": next((row["estimate"] for row in gated), None),
        "usage": scored.context()["usage"],
    }


def _tests(entries: list[tuple[Json, Round]], stage: str, metric: str) -> list[Json]:
    tests = []
    for (ours, first), (theirs, second) in combinations(entries, 2):
        rows = records(differences(first, second, stage))
        [row] = (each for each in rows if each["metric"] == metric)
        figures = {name: row[name] for name in ("difference", "low", "high", "p")}
        tests.append({"first": ours["place"], "second": theirs["place"]} | figures)
    # The tests share rounds, and Benjamini and Yekutieli's correction allows any dependence.
    adjusted = false_discovery_control([test["p"] for test in tests], method="by") if tests else []
    return [
        test | {"adjustedP": float(f"{p:.4g}"), "significant": bool(p < LEVEL)}
        for test, p in zip(tests, adjusted, strict=True)
    ]


def write_leaderboard(board: Json, out: Path) -> None:
    rounds = board["rounds"]
    table = pd.DataFrame(
        {"place": each["place"], "name": each["name"]} | score
        for each in rounds
        for score in each["scores"].values()
    )
    pairs = pd.DataFrame(
        test | {side: rounds[test[side] - 1]["name"] for side in ("first", "second")}
        for test in board["tests"]
    )
    template = Path(__file__).with_name("leaderboard.html").read_text("utf-8")
    links = [quote(os.fsencode(f"./{each['folder']}/{names.PAGE}")) for each in rounds]
    page = (
        templates(html=True).from_string(template).render(words=wording, board=board, links=links)
    )
    files = {
        DOCUMENT: canonical(board),
        "leaderboard.csv": csv_bytes(table),
        "pairs.csv": csv_bytes(pairs),
        PAGE: page.encode("utf-8", "replace"),
    }
    for name, data in files.items():
        write_atomically(out / name, data)
