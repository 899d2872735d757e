"""Who is asked what: seeded ids, the subset that is repeated, and the cases of each context."""

import math
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tallygate import __version__
from tallygate.bench.cases import BUNDLED, Case
from tallygate.bench.rounds.record import SCHEMA_VERSION, Task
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
    blind_ids = {case.id: f"case-{number:0{width}}" for number, case in enumerate(order, 1)}
    clusters: dict[str, list[Case]] = {}
    for case in order:
        clusters.setdefault(case.cluster, []).append(case)
    # Cards dealt in turn: a family's cases follow each other, so they reach different hands.
    hands = max(math.ceil(len(order) / per_context), *map(len, clusters.values()))
    seats = shuffled(range(1, hands + 1), draw)
    dealt = (case for twins in clusters.values() for case in shuffled(twins, draw))
    tasks = (
        Task(run, blind_ids[case.id], case.id, f"run{run}-batch{seats[turn % hands]:0{width}}")
        for turn, case in enumerate(dealt)
    )
    return sorted(tasks, key=lambda task: task.blind_id)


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
    } | without_empty(variant=case.variant)


def design_of(layout: Layout, cases: Sequence[Case], seeds: list[int], per_context: int) -> Json:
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
        "round": layout.round,
        "seeds": seeds,
        "repeated": [case.id for case in again] if layout.runs > 1 else [],
        "casesPerContext": per_context,
        "arm": {"skill": layout.skill, "facts": layout.facts},
        "cases": [describe(case) | {"digest": case.digest()} for case in cases],
        "tasks": tasks,
    }
