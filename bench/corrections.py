"""A user's corrections to labels: cases to leave out or to relabel, each with a reason."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from tallygate.core.documents import Json, schema_violation
from tallygate.core.errors import UsageError
from tallygate.core.files import read_input
from tallygate.core.text import decode

FILE = "corrections.toml"

_WORDS = {"type": "string", "pattern": r"\S"}
_FORM = "docs/cases.md shows its form."


def _entries(**more: Json) -> Json:
    properties = {"case": _WORDS, "reason": _WORDS, **more}
    entry = {"type": "object", "required": list(properties), "properties": properties}
    return {"type": "array", "items": entry | {"additionalProperties": False}}


_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "exclude": _entries(),
        "relabel": _entries(groundTruth={"enum": ["true_positive", "false_positive"]}),
    },
}


def label_in(text: str) -> str:
    """`True positive` and `true-positive` are `true_positive`."""
    return "_".join(text.lower().replace("-", " ").split())


def read_corrections(path: Path, cases: Sequence[Json]) -> list[Json]:
    """One for each case that is concerned, with `groundTruth` unless it is left out.

    Each of `cases` has its `id`, and the `pair` by which an exclusion may also name it.
    """
    try:
        document = tomllib.loads(decode(read_input(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not TOML: {error}", _FORM) from error
    relabelled = document.get("relabel")
    for entry in relabelled if isinstance(relabelled, list) else ():
        if isinstance(entry, dict) and isinstance(entry.get("groundTruth"), str):
            entry["groundTruth"] = label_in(entry["groundTruth"])
    if violation := schema_violation(document, _SCHEMA):
        raise UsageError(f"{path} is not valid: {violation}", _FORM)
    corrections: dict[str, Json] = {}
    for entry in (*document.get("exclude", ()), *document.get("relabel", ())):
        for name in _named(entry, cases, path):
            if name in corrections:
                raise UsageError(f"{path} corrects {name} twice", "Keep one entry.")
            corrections[name] = entry | {"case": name, "reason": " ".join(entry["reason"].split())}
    if len([each for each in corrections.values() if "groundTruth" not in each]) == len(cases):
        raise UsageError(f"{path} excludes every case", "Keep at least one.")
    return [corrections[name] for name in sorted(corrections)]


def _named(entry: Json, cases: Sequence[Json], path: Path) -> Iterator[str]:
    wanted = entry["case"].strip().casefold()
    keys = ("id",) if "groundTruth" in entry else ("id", "pair")
    found = [
        case["id"] for case in cases if wanted in {(case[key] or "").casefold() for key in keys}
    ]
    if not found:
        raise UsageError(
            f"{path} names '{entry['case']}', which is no case",
            "Give a case's id. To exclude a whole pair or family, its name will do.",
        )
    yield from found


def corrected(cases: Sequence[Json], corrections: Sequence[Json]) -> list[Json]:
    """Cases as a round describes them. A pair that lacks one of the labels is a pair no more."""
    by_case = {each["case"]: each for each in corrections}
    kept = [
        case | {"groundTruth": by_case.get(case["id"], case)["groundTruth"]}
        for case in cases
        if "groundTruth" in by_case.get(case["id"], case)
    ]
    labels = {(case["pair"], case["groundTruth"]) for case in kept}
    whole = {
        pair
        for pair, truth in labels
        if (pair, "true_positive") in labels and truth != "true_positive"
    }
    return [case if case["pair"] in whole else case | {"pair": None} for case in kept]
