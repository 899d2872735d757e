"""Reads a folder of cases, and checks their labels, twins and families."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tallygate.bench import corrections
from tallygate.bench.cases.case import CLAIM, META, SCHEMA_VERSION, UNKNOWN, VARIANTS, Case
from tallygate.bench.changes import PATCH, RealChange
from tallygate.core.documents import Json, schema_violation
from tallygate.core.errors import UsageError
from tallygate.core.files import read_input
from tallygate.core.text import decode

BUNDLED = (Path(__file__).parents[2] / "cases/claims").resolve()
SETS = {"basic": BUNDLED, "hard": BUNDLED.with_name("hard")}
_LANGUAGES = {".py": "python", ".js": "javascript", ".mjs": "javascript", ".cjs": "javascript"}
_LAYOUT = f"A case is a folder with {CLAIM}, {META} and src/; see docs/cases.md."
_TEXT = {"type": ["string", "null"], "pattern": r"^[^\x00]*\Z"}
_META_SCHEMA = {
    "type": "object",
    "required": ["groundTruth"],
    "properties": {
        "schemaVersion": {"enum": [SCHEMA_VERSION]},
        "id": {"type": "string", "pattern": r"^\w[\w.@+-]*\Z"},
        "groundTruth": {"enum": ["true_positive", "false_positive"]},
        "cwe": {"type": "string", "pattern": r"^CWE-\d+\Z"},
        "variant": {"enum": [*VARIANTS, None]},
        "proved": {"type": "boolean"},
        "bases": {"type": "array", "items": {"type": "string", "pattern": r"^[^\x00]+\Z"}},
        "change": {
            "type": "object",
            "required": ["clone", "base"],
            "properties": {
                "clone": {"type": "string", "pattern": r"^[^\x00]+\Z"},
                "base": {"type": "string", "pattern": r"^[0-9a-f]{40}\Z"},
            },
        },
        **dict.fromkeys(("category", "language", "difficulty", "decidedBy", "decoy"), _TEXT),
        **dict.fromkeys(("pair", "family", "neighbourOf", "proofScript"), _TEXT),
    },
}


def find_cases(given: str | Path) -> Path:
    """The folder of a bundled set, by its name. A folder of cases with that name comes first."""
    folder = Path(given).expanduser()
    if str(given).lower() in SETS and not any(folder.glob(f"*/{META}")):
        return SETS[str(given).lower()]
    return folder


def load_cases(folder: Path = BUNDLED) -> list[Case]:
    """Every case directly below a folder, sorted by id."""
    if not folder.is_dir():
        raise UsageError(
            f"{folder} is not a folder",
            f"Name the folder that holds the cases, or a bundled set: {', '.join(SETS)}.",
        )
    if (folder / META).exists():
        raise UsageError(f"{folder} is one case", "Name the folder that holds the cases.")
    cases: dict[str, Case] = {}
    for place in sorted(folder.resolve().iterdir()):
        if place.is_dir() and not place.name.startswith((".", "__")):
            case = load_case(place)
            if first := cases.get(case.id):
                raise UsageError(
                    f"{first.folder} and {place} both have the id {case.id}", "Change one."
                )
            cases[case.id] = case
    if not cases:
        raise UsageError(f"{folder} holds no cases", _LAYOUT)
    return _in_families(_paired(dict(sorted(cases.items()))))


def corrections_in(folder: Path, cases: Sequence[Case]) -> list[Json]:
    """What the folder's own file of corrections says, if it has one."""
    if not (path := folder / corrections.FILE).exists():
        return []
    return corrections.read_corrections(path, [{"id": c.id, "pair": c.pair} for c in cases])


def load_case(folder: Path) -> Case:
    """One case, with its twin as it names it. `load_cases` also checks the twins."""
    for name in (META, CLAIM):
        if not (folder / name).is_file():
            raise UsageError(f"{folder} has no {name}", _LAYOUT)
    meta = _read_meta(folder / META)
    script, change = meta.get("proofScript"), meta.get("change")
    bases = tuple((folder / name).resolve() for name in meta.get("bases", ()))
    for base in bases:
        if not base.is_dir() or folder.resolve().is_relative_to(base):
            raise UsageError(
                f"{folder / META} has the base {base}, which is no folder beside the cases",
                "Give each base's path from the case's folder.",
            )
    case = Case(
        bases=bases,
        id=meta["id"],
        folder=folder,
        ground_truth=meta["groundTruth"],
        cwe=meta.get("cwe", UNKNOWN),
        category=meta.get("category") or UNKNOWN,
        difficulty=meta.get("difficulty") or UNKNOWN,
        decided_by=meta.get("decidedBy") or UNKNOWN,
        pair=meta.get("pair"),
        twin=meta.get("neighbourOf") or None,
        decoy=meta.get("decoy"),
        why=str(meta.get("why", "")),
        proof=(folder / script).resolve() if script else None,
        family=meta.get("family"),
        variant=meta.get("variant"),
        proved=meta.get("proved"),
        change=change and RealChange(folder / change["clone"], change["base"], folder / PATCH),
    )
    return replace(case, language=meta.get("language") or _language_of(case.shown()))


def _read_meta(path: Path) -> Json:
    try:
        meta: Json = json.loads(decode(read_input(path)))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not JSON: {error}", "Correct it.") from error
    if isinstance(meta, dict):
        meta.setdefault("id", path.parent.name)
        if isinstance(truth := meta.get("groundTruth"), str):
            meta["groundTruth"] = corrections.label_in(truth)
    if violation := schema_violation(meta, _META_SCHEMA):
        raise UsageError(f"{path} is not valid: {violation}", "docs/cases.md lists its fields.")
    if variant := meta.get("variant"):
        if VARIANTS[variant] != meta["groundTruth"]:
            raise UsageError(
                f"{path} calls the variant '{variant}' {meta['groundTruth']}",
                "The claim is false of the complete variant, and true of the others.",
            )
        if not meta.get("family") or meta.get("neighbourOf"):
            raise UsageError(
                f"{path} has a variant, which needs a family and no neighbourOf", "Correct it."
            )
    return meta


def _language_of(names: Sequence[str]) -> str:
    found = [_LANGUAGES[suffix] for name in names if (suffix := Path(name).suffix) in _LANGUAGES]
    return max(sorted(set(found)), key=found.count, default=UNKNOWN)


def _paired(cases: dict[str, Case]) -> list[Case]:
    """It is enough that one twin names the other. A case whose twin is absent stands alone."""
    twins: dict[str, str] = {}
    for case in cases.values():
        if case.twin not in cases:
            continue
        if cases[case.twin].ground_truth == case.ground_truth:
            raise UsageError(
                f"{case.id} and its twin {case.twin} are both {case.ground_truth}",
                "Correct groundTruth or neighbourOf.",
            )
        for one, other in ((case.id, case.twin), (case.twin, case.id)):
            if twins.setdefault(one, other) != other:
                raise UsageError(
                    f"{one} is the twin of both {twins[one]} and {other}", "Correct neighbourOf."
                )

    def pair_of(name: str) -> str:
        first, second = sorted((name, twins[name]))
        return cases[first].pair or cases[second].pair or first

    return [
        replace(case, twin=twins[name], pair=pair_of(name), contrasted=True)
        if name in twins
        else replace(case, twin=None, pair=None)
        for name, case in cases.items()
    ]


def _in_families(cases: list[Case]) -> list[Case]:
    """The variants of a family are told apart as twins are, if both labels are among them."""

    def joined(case: Case) -> Case:
        others = [
            each
            for each in cases
            if each.variant and each.family == case.family and each.vulnerable != case.vulnerable
        ]
        return replace(
            case,
            pair=case.family if others else None,
            contrasted=any(each.proof == case.proof for each in others),
        )

    return [joined(case) if case.variant else case for case in cases]
