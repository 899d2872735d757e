"""The time, tokens and cost of answers, and the budget that stops a round."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from tallygate.bench.rounds.record import ANSWERED, Record
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.text import decode

SUFFIX = ".usage.json"
MEASURES = ("seconds", "inputTokens", "outputTokens", "cost")

# The names that Claude Code, Codex and chat endpoints give them. Of a group, all are added up.
_SPELLINGS = {
    "seconds": [["seconds"]],
    "inputTokens": [
        ["inputTokens"],
        ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
        ["prompt_tokens"],
    ],
    "outputTokens": [["outputTokens"], ["output_tokens"], ["completion_tokens"]],
    "cost": [["cost"], ["total_cost_usd"]],
}
_LARGEST_FILE = 1 << 20
_LARGEST_NUMBER = 1e15


def usage_in(document: object) -> Json:
    """What is known. Anything but a plain, non-negative number is not."""
    if not isinstance(document, dict):
        return {}
    inner = document.get("usage")
    fields = {**document, **(inner if isinstance(inner, dict) else {})}
    usage = {}
    for measure, groups in _SPELLINGS.items():
        for names in groups:
            numbers = [
                value
                for value in map(fields.get, names)
                if type(value) in (int, float) and 0 <= value < _LARGEST_NUMBER  # type: ignore[operator]
            ]
            if numbers and measure not in usage:
                usage[measure] = sum(numbers)  # type: ignore[arg-type]
    return usage


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def read_usage(path: Path) -> Json:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST_FILE:
        return {}
    return usage_in(_parsed(decode(path.read_bytes())))


def printed_usage(output: str) -> Json:
    """From the last line of JSON that has a `usage`, as agents print it when they end."""
    lines = (line for line in reversed(output.splitlines()) if '"usage"' in line)
    return next(filter(None, (usage_in(_parsed(line)) for line in lines)), {})


def prices(text: str) -> list[float]:
    """`3,15` as numbers."""
    try:
        return [float(word.strip("$")) for word in text.replace(",", " ").split()]
    except ValueError:
        raise UsageError(f"'{text}' is no price", "Give two numbers, like 3,15.") from None


def priced(usage: Json, price: list[float] | None) -> Json:
    """`price` is for a million tokens of input and of output. A stated cost comes first."""
    if not price or not {"inputTokens", "outputTokens"} <= usage.keys():
        return usage
    cost = (usage["inputTokens"] * price[0] + usage["outputTokens"] * price[1]) / 1e6
    return {"cost": round(cost, 8)} | usage


def total(attempts: Iterable[Json]) -> Json:
    known = [attempt.get("usage", {}) for attempt in attempts]
    return {
        measure: round(math.fsum(each[measure] for each in known if measure in each), 8)
        for measure in MEASURES
        if any(measure in each for each in known)
    }


@dataclass(frozen=True)
class Budget:
    """For the whole round, with what it spent before it was resumed."""

    cost: float | None = None
    tokens: float | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if not all(0 < limit < math.inf for limit in self.to_json().values()):
            raise UsageError("a budget must be a positive number", "Correct it.")

    def to_json(self) -> Json:
        return {name: limit for name, limit in asdict(self).items() if limit is not None}

    def why_spent(self, record: Record) -> str | None:
        if not (limits := self.to_json()):
            return None
        attempts = [each for task in record.tries for each in record.attempts(task)]
        usages = [(each["ending"], each.get("usage", {})) for each in attempts]
        for name, limit in limits.items():
            parts = ("inputTokens", "outputTokens") if name == "tokens" else (name,)
            if any(
                ending == ANSWERED and usage.keys().isdisjoint(parts) for ending, usage in usages
            ):
                return f"an answer did not state its {name}, so that budget cannot be kept"
            spent = math.fsum(usage.get(part, 0) for _, usage in usages for part in parts)
            if spent >= limit:
                return f"the budget is spent ({name}: {spent:,.6g} of {limit:,.6g})"
        return None
