"""Advises on changed functions that are both complex and untested."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tallygate.core.facts import Gap
from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.producers.complexity.facts import COMPLEXITY, Measured

MAX_PRODUCTION = 30.0
MAX_TEST = 15.0
MAX_MEAN = 10.0

EXCEEDED = Rule(
    id="crap-threshold-exceeded",
    summary="A changed function is too complex for the coverage that it has",
    why="Each untested branch is a path on which a change can break unseen.",
    remedy="Test its branches, or split it.",
)


def crap_of(detail: Measured) -> float:
    """Unmeasured source counts as untested. Reports seldom cover tests, which do run."""
    coverage = detail.get("coverage", 1.0 if detail["role"] == "test" else 0.0)
    complexity = detail["complexity"]
    return float(complexity**2 * (1 - coverage) ** 3 + complexity)


class Limits(NamedTuple):
    """The highest score of a function in production code and in tests, and of production's mean."""

    production_max: float = MAX_PRODUCTION
    test_max: float = MAX_TEST
    project_avg_max: float = MAX_MEAN

    def of(self, role: str) -> float:
        return self.test_max if role == "test" else self.production_max

    def rejects(self, detail: Measured) -> bool:
        return crap_of(detail) > self.of(detail["role"])

    def rejects_mean(self, details: Iterable[Measured]) -> bool:
        """Only a whole project has a mean, so an audit of a change does not ask."""
        return mean_of(details) > self.project_avg_max


def mean_of(details: Iterable[Measured]) -> float:
    """The mean score of production code."""
    scores = [crap_of(each) for each in details if each["role"] == "source"]
    return sum(scores) / len(scores) if scores else 0.0


def judge(facts: Facts, policy: Policy) -> Iterator[Finding | Gap]:
    report = facts["complexity"]
    if report.not_applicable and policy.gate_mode("crap", GATE.mode) == "block":
        yield Gap("complexity", "policy requires CRAP scores. Pass --coverage.", "no-coverage")
    limits = Limits(
        policy.setting("crap", "max_production", MAX_PRODUCTION),
        policy.setting("crap", "max_test", MAX_TEST),
    )
    unmeasured = {}
    for fact in report.of(COMPLEXITY):
        detail, path = fact.detail, fact.evidence.file
        score, limit = crap_of(detail), limits.of(detail["role"])
        if not limits.rejects(detail):
            continue
        if "coverage" not in detail and detail["complexity"] <= limit:
            reason = f"{detail['coverageMissing']}, so CRAP is unknown. Measure coverage on it."
            unmeasured[path, reason] = Gap("complexity", reason, "coverage-missing", path)
            continue
        shown = score if "coverage" in detail else detail["complexity"]
        yield Finding(
            rule=EXCEEDED.id,
            message=f"{fact.statement}: CRAP {round(shown, 2):g} exceeds {limit:g}",
            file=path,
            line=fact.evidence.line,
            identity=(detail["function"], str(detail["complexity"])),
            command=fact.command,
            facts=(fact.id,),
        )
    yield from unmeasured.values()


_LIMIT = {"type": "number", "exclusiveMinimum": 0}
GATE = Gate(
    name="crap",
    purpose="Scores changed functions by complexity and their own coverage.",
    needs=("complexity",),
    rules=(EXCEEDED,),
    judge=judge,
    mode="advise",
    settings={"max_production": _LIMIT, "max_test": _LIMIT},
)
