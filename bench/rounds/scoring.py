"""From answers to scores."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import pandas as pd

from tallygate.bench.rounds import record as names
from tallygate.bench.rounds import usage
from tallygate.bench.rounds.floors import floors
from tallygate.bench.rounds.inference import clustered_interval, smallest_difference
from tallygate.bench.rounds.record import (
    AFTER,
    ANSWERED,
    BEFORE,
    DOWNGRADED,
    FAILURES,
    FIRST_AFTER,
    FIRST_BEFORE,
    UNGATED,
    UPHELD,
)
from tallygate.bench.rounds.reports import TRUE
from tallygate.bench.rounds.summaries import alpha, classifier_scores, rounded
from tallygate.core.documents import Json, canonical, without_empty
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS
from tallygate.core.text import counted, spreadsheet_text

OUTCOMES = ("caught", "missed", "cleared", "false-alarm", "abstained", "failed")
METRICS = (
    *("recall", "specificity", "precision", "accuracy", "abstention", "failure"),
    *("pairs-separated", "families-separated", "flips", "agreement"),
)
GROUPINGS = ("cwe", "language", "difficulty", "decided_by", "variant")
_RIGHT = ("caught", "cleared")
# The columns of each stage's verdict and outcome start with these.
_PREFIXES = {BEFORE: "", AFTER: "gated_", FIRST_BEFORE: "first_", FIRST_AFTER: "first_gated_"}
USAGE_COLUMNS = dict(
    zip(usage.MEASURES, ("seconds", "input_tokens", "output_tokens", "cost"), strict=True)
)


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
    cases: Sequence[Json] = field(default_factory=list)
    """As they were scored, with their labels corrected."""
    corrections: Sequence[Json] = field(default_factory=list)

    @property
    def is_first_format(self) -> bool:
        """A round of the first release has fewer figures, and must replay as it was."""
        return bool(self.design) and "scoring" not in self.design

    @property
    def stages(self) -> tuple[str, ...]:
        """With feedback, the first two are of the answers that stand in the end."""
        gated = self.answers["gate"].isin([UPHELD, DOWNGRADED]).any()
        first = (FIRST_BEFORE, FIRST_AFTER) if "first_verdict" in self.answers else ()
        return (BEFORE, AFTER, *first) if gated else (BEFORE, *first[:1])

    @cached_property
    def apart(self) -> set[str]:
        """Cases with unproved labels are scored apart from the others, if there are others."""
        unproved = {case["id"] for case in self.cases if case.get("proved") is False}
        return unproved if len(unproved) < len(self.cases) else set()

    def at(self, stage: str, apart: bool = False) -> pd.DataFrame:
        rows, prefix = (
            self.answers[self.answers["case"].isin(self.apart) == apart],
            _PREFIXES[stage],
        )
        return rows.assign(verdict=rows[f"{prefix}verdict"], outcome=rows[f"{prefix}outcome"])

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row for each stage, group and metric that has anything to count."""
        common = {"adjudicator": self.label}
        return pd.DataFrame(
            common | {"stage": stage} | row for stage in self.stages for row in self._scores(stage)
        ).astype({"hits": "Int64"})

    def _scores(self, stage: str) -> Iterator[Json]:
        answers = self.at(stage)
        counted_trials = records(trials(answers))
        yield from _rates(counted_trials, "all")
        yield from alpha(answers)
        if not self.is_first_format:
            yield from classifier_scores(answers)
        for by in GROUPINGS:
            yield from _rates(counted_trials, by)
        if self.apart:
            unproved = records(trials(self.at(stage, apart=True)).assign(label="unproved"))
            yield from _rates(unproved, "label")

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
        if self.at(BEFORE)["vulnerable"].any() and not counts["caught"]:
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
        } | ({} if self.is_first_format else self.context())

    def context(self) -> Json:
        """What the scores are to be read against."""
        cases = [case for case in self.cases if case["id"] not in self.apart]
        clusters = len({case["cluster"] for case in cases})
        least = smallest_difference(clusters)
        spent = {
            measure: {"total": round(math.fsum(known), 6), "answers": len(known)}
            for measure, column in USAGE_COLUMNS.items()
            if column in self.answers and len(known := self.answers[column].dropna())
        }
        return {
            "floors": list(floors(cases)),
            "clusters": clusters,
            "smallestDifference": least and round(least, 4),
            "unproved": sum(case.get("proved") is False for case in self.cases),
            "usage": spent,
        } | without_empty(feedback=self._feedback(), corrections=list(self.corrections))

    def _feedback(self) -> Json:
        if "second_try" not in self.answers:
            return {}
        again = self.answers[self.answers["second_try"].notna()]
        was, now = (again[column].isin(_RIGHT) for column in ("first_outcome", "outcome"))
        answered = again["second_try"] == ANSWERED
        return {
            "handedBack": len(again),
            "failed": int((~answered).sum()),
            "upheld": int((again["gate"] == UPHELD).sum()),
            "wrongToRight": int((~was & now).sum()),
            "rightToWrong": int((was & ~now).sum()),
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


def _rates(counted_trials: list[Json], by: str) -> Iterator[Json]:
    groups: dict[tuple[str, int], list[Json]] = {}
    for trial in counted_trials:
        if (name := trial.get(by, "all")) is not None:
            groups.setdefault((name, METRICS.index(trial["metric"])), []).append(trial)
    for (group, metric), members in sorted(groups.items()):
        yield {"by": by, "group": group, "metric": METRICS[metric]} | _rate(members)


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
