"""From answers to scores."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import pandas as pd

from tallygate.bench.rounds import record as names
from tallygate.bench.rounds.inference import clustered_interval, krippendorff_alpha
from tallygate.bench.rounds.record import (
    AFTER,
    ANSWERED,
    BEFORE,
    DOWNGRADED,
    FAILURES,
    UNGATED,
    UPHELD,
    Record,
    read_json,
)
from tallygate.bench.rounds.reports import FALSE, INCONCLUSIVE, TRUE, read_report, verdict_in
from tallygate.core.documents import Json, canonical
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS, UsageError
from tallygate.core.text import counted, spreadsheet_text

OUTCOMES = ("caught", "missed", "cleared", "false-alarm", "abstained", "failed")
METRICS = (
    *("recall", "specificity", "precision", "accuracy", "abstention", "failure"),
    *("pairs-separated", "families-separated", "flips", "agreement", "alpha"),
)
GROUPINGS = ("cwe", "language", "difficulty", "decided_by", "variant")
_OUTCOME = {
    (True, TRUE): "caught",
    (True, FALSE): "missed",
    (False, FALSE): "cleared",
    (False, TRUE): "false-alarm",
    (True, INCONCLUSIVE): "abstained",
    (False, INCONCLUSIVE): "abstained",
}
_RIGHT = ("caught", "cleared")
_VERDICTS_SCHEMA = {
    "type": "object",
    "patternProperties": {"^//": True},
    "additionalProperties": {
        "type": ["array", "string", "null"],
        "items": {"type": ["string", "null"]},
        "maxItems": 100,
    },
}


@dataclass(frozen=True, eq=False)
class Round:
    """A round as DataFrames."""

    label: str
    measurement: bool
    """False for `golden`, which copies the labels."""
    answers: pd.DataFrame
    """One row for each case and run."""
    design: Json
    """`round.json`; empty for a bare file of verdicts."""

    @property
    def stages(self) -> tuple[str, ...]:
        gated = self.answers["gate"].isin([UPHELD, DOWNGRADED]).any()
        return (BEFORE, AFTER) if gated else (BEFORE,)

    def at(self, stage: str) -> pd.DataFrame:
        if stage == BEFORE:
            return self.answers
        gated = self.answers
        return gated.assign(verdict=gated["gated_verdict"], outcome=gated["gated_outcome"])

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row for each stage, group and metric that has anything to count."""
        common = {"adjudicator": self.label}
        return pd.DataFrame(
            common | {"stage": stage} | row
            for stage in self.stages
            for row in _scores(self.at(stage))
        ).astype({"hits": "Int64"})

    def counts(self, stage: str = BEFORE) -> dict[str, int]:
        seen = Counter(self.at(stage)["outcome"])
        return {outcome: seen[outcome] for outcome in OUTCOMES}

    @property
    def shortfalls(self) -> list[str]:
        """Why the round does not pass."""
        counts = self.counts()
        reasons = [
            counted(counts[outcome], noun, plural)
            for outcome, noun, plural in (
                ("missed", "missed vulnerability", "missed vulnerabilities"),
                ("false-alarm", "false alarm", ""),
                ("failed", "failed answer", ""),
            )
            if counts[outcome]
        ]
        if self.answers["vulnerable"].any() and not counts["caught"]:
            return [*reasons, "no recall"]
        return reasons or ([] if counts["caught"] or counts["cleared"] else ["no case decided"])

    @property
    def exit_code(self) -> int:
        return EXIT_BLOCKED if self.shortfalls else EXIT_PASS

    def to_json(self) -> Json:
        statuses, gates = Counter(self.answers["status"]), Counter(self.answers["gate"])
        return {
            "schemaVersion": names.SCHEMA_VERSION,
            "adjudicator": self.label,
            "measurement": self.measurement,
            "sandboxed": self.design.get("blindness", {}).get("sandboxed"),
            "cases": self.answers["case"].nunique(),
            "answers": len(self.answers),
            "counts": {stage: self.counts(stage) for stage in self.stages},
            "failures": {status: statuses[status] for status in FAILURES},
            "retries": int((self.answers["attempts"] - 1).sum()),
            "gate": {status: gates[status] for status in (UPHELD, DOWNGRADED, UNGATED)},
            "scores": records(self.scores.drop(columns="adjudicator")),
            "shortfalls": self.shortfalls,
            "exitCode": self.exit_code,
        }

    def derived_files(self) -> dict[str, bytes]:
        verdicts: Json = {"//": f"Verdicts of {self.label}, one for each run."}
        for row in records(self.answers):
            verdicts.setdefault(row["case"], []).append(row["verdict"])
        return {
            names.VERDICTS: canonical(verdicts),
            names.SCORES: canonical(self.to_json()),
            names.SCORES_CSV: csv_bytes(self.scores),
            names.ANSWERS_CSV: csv_bytes(self.answers),
        }


def records(frame: pd.DataFrame) -> list[Json]:
    rows: list[Json] = json.loads(frame.to_json(orient="records", double_precision=15))
    return rows


def csv_bytes(frame: pd.DataFrame) -> bytes:
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]).columns:
        safe[name] = frame[name].map(spreadsheet_text, na_action="ignore")
    return safe.to_csv(index=False, lineterminator="\n").encode("utf-8", "replace")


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


def from_record(record: Record) -> Round:
    """Verdicts are read from the reports again. Labels and the gate's word are as recorded."""
    cases = {case["id"]: case for case in record.design["cases"]}
    rows = []
    for task in sorted(record.tasks, key=lambda task: (task.case, task.run)):
        entry = record.answers.get(task.name, {"attempts": [{"ending": "missing"}]})
        status, verdict = entry["attempts"][-1]["ending"], None
        if status == ANSWERED and not (verdict := read_report(record.report(task)).verdict):
            status = "invalid"
        gate = entry.get("gate", {}).get("status", UNGATED)
        rows.append(
            _answer(record.label, cases[task.case], task.run, verdict, status, gate)
            | {"attempts": len(entry["attempts"]), "blind_id": task.blind_id}
            | {"context": task.context}
        )
    return Round(record.label, record.design["measurement"], pd.DataFrame(rows), record.design)


def from_verdicts(path: Path, cases: Iterable[Json], beside: Record | None) -> Round:
    """A file of `{case: [verdict, ...]}`. A case that it leaves out has failed."""
    document = read_json(path, _VERDICTS_SCHEMA)
    given = {name: value for name, value in document.items() if not name.startswith("//")}
    known = {case["id"]: case for case in cases}
    if unknown := sorted(given.keys() - known.keys()):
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
    return Round(label, measurement, pd.DataFrame(rows), beside.design if beside else {})


def trials(answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each thing that a metric counts. A case weighs one, however often it was run."""
    by_case: dict[str, list[Json]] = {}
    for row in records(answers):
        by_case.setdefault(row["case"], []).append(row)
    pairs: dict[str, list[list[Json]]] = {}
    rows: list[Json] = []

    def add(metric: str, about: Json, unit: str, hits: list[bool], out_of: int = 0) -> None:
        common = {"metric": metric, "unit": unit, "cluster": about["cluster"]}
        common |= {name: about.get(name) for name in GROUPINGS}
        rows.extend(common | {"hit": hit, "weight": 1 / (out_of or len(hits))} for hit in hits)

    for case, runs in by_case.items():
        first, outcomes = runs[0], [run["outcome"] for run in runs]
        right = [outcome in _RIGHT for outcome in outcomes]
        add("recall" if first["vulnerable"] else "specificity", first, case, right)
        alarms = [first["vulnerable"] for run in runs if run["verdict"] == TRUE]
        add("precision", first, case, alarms, len(runs))
        add("accuracy", first, case, right)
        add("abstention", first, case, [outcome == "abstained" for outcome in outcomes])
        add("failure", first, case, [outcome == "failed" for outcome in outcomes])
        if len(verdicts := [run["verdict"] for run in runs if run["verdict"]]) > 1:
            add("flips", first, case, [len(set(verdicts)) > 1])
            add("agreement", first, case, [a == b for a, b in combinations(verdicts, 2)])
        if first["pair"]:
            pairs.setdefault(first["pair"], []).append(runs)
    for pair, twins in pairs.items():
        together = zip(*twins, strict=False)
        separated = [all(twin["outcome"] in _RIGHT for twin in run) for run in together]
        about = twins[0][0]
        metric = "families-separated" if about.get("variant") else "pairs-separated"
        add(metric, about | {"variant": None}, pair, separated)
    return pd.DataFrame(rows)


def _scores(answers: pd.DataFrame) -> Iterator[Json]:
    counted_trials = records(trials(answers))
    for by in ("all", *GROUPINGS):
        groups: dict[tuple[str, int], list[Json]] = {}
        for trial in counted_trials:
            if (name := trial.get(by, "all")) is not None:
                groups.setdefault((name, METRICS.index(trial["metric"])), []).append(trial)
        for (group, metric), members in sorted(groups.items()):
            yield {"by": by, "group": group, "metric": METRICS[metric]} | _rate(members)
        if by == "all":
            yield from _alpha(answers)


def _rate(members: list[Json]) -> Json:
    clusters: dict[str, float] = {}
    for trial in members:
        clusters[trial["cluster"]] = clusters.get(trial["cluster"], 0) + trial["weight"]
    hit = [trial["weight"] for trial in members if trial["hit"]]
    rate = math.fsum(hit) / math.fsum(trial["weight"] for trial in members)
    low, high = clustered_interval(rate, list(clusters.values()))
    return rounded({"estimate": rate, "low": low, "high": high}) | {
        "hits": len(hit),
        "total": len(members),
        "clusters": len(clusters),
    }


def _alpha(answers: pd.DataFrame) -> Iterator[Json]:
    given = answers.dropna(subset="verdict")
    repeated = given[given.duplicated("case", keep=False)]
    alpha = krippendorff_alpha(list(runs) for _, runs in repeated.groupby("case")["verdict"])
    if alpha is not None:
        size = {"total": len(repeated), "clusters": repeated["cluster"].nunique()}
        yield {"by": "all", "group": "all", "metric": "alpha"} | rounded({"estimate": alpha}) | size


def rounded(figures: Mapping[str, float]) -> Json:
    """To four places, so that the last bits of one machine's arithmetic do not show."""
    return {name: round(round(float(value), 10), 4) + 0.0 for name, value in figures.items()}
