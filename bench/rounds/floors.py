"""What shortcuts score on a set of cases. An adjudicator has shown skill only above these floors.

The shortcuts are crude on purpose: they count bytes and words, and understand nothing.
"""

import math
import re
from collections.abc import Iterator, Sequence

from tallygate.analysis.roles import is_code
from tallygate.bench.cases import CLAIM, Case
from tallygate.core.documents import Json
from tallygate.core.text import decode, split_lines

SHORTCUTS = {"size": "size", "citedLine": "cited-line", "guardWords": "guard-words"}

_CITED = re.compile(
    r"([\w@./-]+\.\w+)`?(?::|,? (?:near |between )?lines? )(\d{1,9})(?:(?:-| and | to )(\d{1,9}))?"
)
_GUARD = re.compile(
    r"saniti[sz]|escap|valid|verif|check|allow|den(?:y|ied)|forbid|refus|reject|safe|quote"
    r"|normali[sz]|startswith|hasown|\b(?:raise|throw)\b",
    re.IGNORECASE,
)
_DANGER = re.compile(
    r"\b(?:eval|exec\w*|spawn\w*|system|popen|open|read\w*|write\w*|load\w*|query|send\w*|redirect"
    r"|join|replace|match|test|RegExp|Function|\w*html)\b|\]\s*=[^=]|[=(,:]\s*/[^/*].*[*+]",
    re.IGNORECASE,
)


def traits_of(case: Case) -> Json:
    """The number that each shortcut goes by. A claim that cites no line has none for that."""
    if case.change:
        lines = case.change.changed_lines()
        removed = "\n".join(line[1:] for line in lines if line.startswith("-"))
        added = "\n".join(line[1:] for line in lines if line.startswith("+"))
        lost = len(_GUARD.findall(removed)) - len(_GUARD.findall(added))
        return {"size": len(added) - len(removed), "guardWords": -lost}
    files = {name: case.read(name) for name in case.shown() if name != CLAIM}
    code = (decode(data) for name, data in files.items() if is_code(name))
    traits = {
        "size": sum(map(len, files.values())),
        "guardWords": sum(len(_GUARD.findall(text)) for text in code),
    }
    cited = [
        "".join(split_lines(decode(files[name]))[int(first) - 1 : int(last or first)])[:4000]
        for name, first, last in _CITED.findall(case.claim)
        if name in files
    ]
    return traits | ({"citedLine": int(any(map(_DANGER.search, cited)))} if cited else {})


def floors(cases: Sequence[Json]) -> Iterator[Json]:
    """Each shortcut gets the threshold and the direction that suit these very cases best."""
    if len({case["groundTruth"] for case in cases}) < 2:
        return
    for trait, name in {"": "guessing", **SHORTCUTS}.items():
        if not trait or any(trait in case.get("traits", {}) for case in cases):
            rows = [
                (case.get("traits", {}).get(trait, 0), case["groundTruth"] == "true_positive")
                for case in cases
            ]
            groups: dict[str, list[tuple[int, bool]]] = {}
            for case, row in zip(cases, rows, strict=True):
                if case["pair"]:
                    groups.setdefault(case["pair"], []).append(row)
            accuracy, balanced = _best_threshold(rows)
            ranked = [
                math.fsum(_ranked(group, sign) for group in groups.values()) / len(groups)
                for sign in (1, -1)
                if groups
            ]
            yield {
                "shortcut": name,
                "accuracy": round(accuracy, 4),
                "balancedAccuracy": round(balanced, 4),
                "separated": round(max(ranked), 4) if ranked else None,
            }


def _best_threshold(rows: list[tuple[int, bool]]) -> tuple[float, float]:
    """The best accuracy, and the best mean of recall and specificity, of one cut."""
    real = sum(vulnerable for _, vulnerable in rows)
    accuracies, balanced = [], []
    for cut in {value for value, _ in rows}:
        caught = sum(vulnerable and value >= cut for value, vulnerable in rows)
        cleared = sum(not vulnerable and value < cut for value, vulnerable in rows)
        accuracies.append((caught + cleared) / len(rows))
        balanced.append((caught / real + cleared / (len(rows) - real)) / 2)
    return max(max(a, 1 - a) for a in accuracies), max(max(b, 1 - b) for b in balanced)


def _ranked(group: list[tuple[int, bool]], sign: int) -> float:
    """The chance that ranking siblings puts the safe ones on top. Ties are drawn by lot."""
    safe = [sign * value for value, vulnerable in group if not vulnerable]
    real = [sign * value for value, vulnerable in group if vulnerable]
    if not safe or not real or min(safe) < max(real):
        return 0.0
    tied_safe, tied_real = safe.count(min(safe)), real.count(min(safe))
    return 1 / math.comb(tied_safe + tied_real, tied_safe)
