"""Who is asked what: seeded ids, the subset that is repeated, and the cases of each context."""

import math
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from tallygate import __version__
from tallygate.bench.cases import BUNDLED, Case, corrections_in
from tallygate.bench.corrections import corrected
from tallygate.bench.rounds.floors import traits_of
from tallygate.bench.rounds.record import SCHEMA_VERSION, SCORING, Task
from tallygate.core.documents import Json, without_empty
from tallygate.core.errors import UsageError

T = TypeVar("T")
MOST_RUNS = 100
_WORD = 0xFFFFFFFF


@dataclass(frozen=True)
class Layout:
    """What a round and an export have in common."""

    cases: Path = BUNDLED
    runs: int = 3
    seed: int | None = None
    seeds: Sequence[int] = ()
    repeat: int | None = None
    """How many pairs or lone cases get every run. The rest get the first. None: all."""
    round: int = 1
    skill: bool = False
    facts: bool = False
    proofs: bool = False
    """The gate runs each answer's proof."""
    strict: bool = False
    """The gate demands one. Implies `proofs`."""
    feedback: bool = False
    """An answer that the gate does not uphold gets a second try."""

    @property
    def arm(self) -> Json:
        gate = {
            "proofs": self.proofs or self.strict,
            "strict": self.strict,
            "feedback": self.feedback,
        }
        return {"skill": self.skill, "facts": self.facts} | {
            n: True for n, on in gate.items() if on
        }

    def __post_init__(self) -> None:
        if not 1 <= self.runs <= MOST_RUNS:
            raise UsageError(f"a round has 1 to {MOST_RUNS} runs", "Correct --runs.")
        if self.seeds and (len(self.seeds) != self.runs or self.seed is not None):
            raise UsageError(
                f"--seeds needs one seed for each of {self.runs} runs, and no --seed",
                "Correct --runs, or give one --seed for all.",
            )
        if self.repeat is not None and self.repeat < 1:
            raise UsageError("--repeat is at least 1", "For no repeats, pass --runs 1.")
        if self.round < 0 or not all(0 <= seed <= _WORD for seed in (self.seed or 0, *self.seeds)):
            raise UsageError(f"a round's number and seeds lie from 0 to {_WORD}", "Correct them.")

    def run_seeds(self, earlier: Sequence[int] = ()) -> list[int]:
        """Random unless given, since whoever knows the seed and the cases knows the mapping."""
        if self.seed is not None:
            return [(self.seed + run) & _WORD for run in range(self.runs)]
        known = self.seeds or (earlier if len(earlier) == self.runs else ())
        return list(known) or [secrets.randbits(31) for _ in range(self.runs)]


def mulberry32(seed: int) -> Callable[[], float]:
    """Its numbers are the same in every version of Python, and the same as euthyna's."""
    state = seed

    def draw() -> float:
        nonlocal state
        state = (state + 0x6D2B79F5) & _WORD
        mixed = ((state ^ state >> 15) * (state | 1)) & _WORD
        mixed ^= (mixed + (mixed ^ mixed >> 7) * (mixed | 61)) & _WORD
        return (mixed ^ mixed >> 14) / (_WORD + 1)

    return draw


def shuffled(items: Iterable[T], draw: Callable[[], float]) -> list[T]:
    order = list(items)
    for last in range(len(order) - 1, 0, -1):
        other = int(draw() * (last + 1))
        order[last], order[other] = order[other], order[last]
    return order


def tasks_of(cases: Sequence[Case], run: int, seed: int, per_context: int) -> list[Task]:
    """One run. A context belongs to one run, so it cannot hold a case twice."""
    draw = mulberry32(seed)
    order = shuffled(sorted(cases, key=lambda case: case.id), draw)
    width = max(2, len(str(len(order))))
    tasks = [Task(run, f"case-{n:0{width}}", case.id, "") for n, case in enumerate(order, 1)]
    return _dealt(tasks, {c.id: c.application or c.cluster for c in cases}, per_context, draw)


def second_tries(design: Json, refused: Sequence[Task], per_context: int) -> list[Task]:
    """New contexts for the answers that are handed back. Each keeps its blind id."""
    clusters = {case["id"]: case.get("application", case["cluster"]) for case in design["cases"]}
    return [
        task
        for run, seed in enumerate(design["seeds"], 1)
        if (own := [task for task in refused if task.run == run])
        for task in _dealt(own, clusters, per_context, mulberry32(seed))
    ]


def _dealt(
    tasks: Sequence[Task], cluster_of: dict[str, str], per_context: int, draw: Callable[[], float]
) -> list[Task]:
    """Like cards, in turn. Related cases follow each other, so they reach different hands."""
    clusters: dict[str, list[Task]] = {}
    for task in tasks:
        clusters.setdefault(cluster_of[task.case], []).append(task)
    hands = max(math.ceil(len(tasks) / per_context), *map(len, clusters.values()))
    seats, width = shuffled(range(1, hands + 1), draw), max(2, len(str(len(tasks))))
    order = (task for family in clusters.values() for task in shuffled(family, draw))
    seated = (
        replace(task, context=f"run{task.run}-batch{seats[turn % hands]:0{width}}")
        for turn, task in enumerate(order)
    )
    return sorted(seated, key=lambda task: task.blind_id)


def describe(case: Case) -> Json:
    """All that scoring needs, so that a round outlives its cases."""
    return {
        "id": case.id,
        "groundTruth": case.ground_truth,
        "pair": case.pair,
        "cluster": case.cluster,
        "cwe": case.cwe,
        "language": case.language,
        "difficulty": case.difficulty,
        "decidedBy": case.decided_by,
        "traits": traits_of(case),
    } | without_empty(variant=case.variant, proved=case.proved, application=case.application)


def design_of(layout: Layout, cases: Sequence[Case], seeds: list[int], per_context: int) -> Json:
    corrections = corrections_in(layout.cases, cases)
    labelled = corrected(
        [describe(case) | {"digest": case.digest()} for case in cases], corrections
    )
    asked = {case["id"] for case in labelled}
    cases = [case for case in cases if case.id in asked]
    clusters = sorted({case.cluster for case in cases})
    repeated = set(shuffled(clusters, mulberry32(seeds[0] ^ _WORD))[: layout.repeat])
    again = [case for case in cases if case.cluster in repeated]
    tasks = [
        task.to_json()
        for run, seed in enumerate(seeds, 1)
        for task in tasks_of(cases if run == 1 else again, run, seed, per_context)
    ]
    return {
        "schemaVersion": SCHEMA_VERSION,
        "tool": {"name": "tallygate", "version": __version__},
        "scoring": SCORING,
        "round": layout.round,
        "seeds": seeds,
        "repeated": [case.id for case in again] if layout.runs > 1 else [],
        "casesPerContext": per_context,
        "arm": layout.arm,
        "cases": labelled,
        "tasks": tasks,
    } | without_empty(corrections=corrections)
