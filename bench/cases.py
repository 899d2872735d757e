"""Labelled cases: reading them, and laying one out so that nothing shows its label."""

import json
import os
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from tallygate.bench import corrections
from tallygate.bench.changes import PATCH, RealChange
from tallygate.core.documents import Json, digest_of, schema_violation, sha256
from tallygate.core.errors import UsageError
from tallygate.core.files import read_input
from tallygate.core.git import GitFailed, isolated_environment, run_git
from tallygate.core.text import decode
from tallygate.workflow.fabricate import build_repository

GroundTruth = Literal["true_positive", "false_positive"]

BUNDLED = (Path(__file__).parent.parent / "cases/claims").resolve()
SETS = {"basic": BUNDLED, "hard": BUNDLED.with_name("hard")}
VARIANTS: dict[str, GroundTruth] = {
    "vulnerable": "true_positive",
    "incomplete": "true_positive",
    "complete": "false_positive",
}
SCHEMA_VERSION = "1"
UNKNOWN = "unknown"
CLAIM = "claim.md"
META = "meta.json"
WITHHELD = "withheld"
SIZE_LIMIT = 1 << 30

_HISTORY = f"{WITHHELD}/history.toml"
_LITTER = {".git", "__pycache__", ".ds_store"}
_FILE_TIME = 1_767_225_600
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
_HISTORY_SCHEMA = {
    "type": "object",
    "required": ["commits"],
    "properties": {
        "commits": {
            "type": "array",
            "minItems": 1,
            "items": {
                "type": "object",
                "required": ["message"],
                "additionalProperties": False,
                "properties": {
                    "message": {"type": "string", "minLength": 1},
                    "whole": {"type": "boolean"},
                    "files": {"type": "object", "additionalProperties": {"type": "string"}},
                },
            },
        }
    },
}


@dataclass(frozen=True)
class Case:
    id: str
    folder: Path
    ground_truth: GroundTruth
    cwe: str = UNKNOWN
    category: str = UNKNOWN
    language: str = UNKNOWN
    difficulty: str = UNKNOWN
    decided_by: str = UNKNOWN
    pair: str | None = None
    twin: str | None = None
    decoy: str | None = None
    why: str = ""
    proof: Path | None = None
    family: str | None = None
    variant: str | None = None
    """Its place in its family. The variants of a family share their `pair`."""
    contrasted: bool = False
    """Whether its proof also runs on a case of the other label, where it can show the effect."""
    proved: bool | None = None
    """Whether an importer could prove its label by running. None if no importer made it."""
    change: RealChange | None = None
    bases: tuple[Path, ...] = ()
    """Folders whose files it shares with other cases. Each is laid over the one before."""

    @property
    def vulnerable(self) -> bool:
        return self.ground_truth == "true_positive"

    @property
    def cluster(self) -> str:
        """Cases that share this are not independent observations."""
        return self.family or self.pair or self.id

    @property
    def application(self) -> str | None:
        """Comparing two cases that share this would show the lines that were planted in each."""
        return self.bases[-1].name if self.bases else None

    @property
    def claim(self) -> str:
        return decode(read_input(self.folder / CLAIM))

    @property
    def has_history(self) -> bool:
        return (self.folder / _HISTORY).is_file()

    def shown(self) -> list[str]:
        """The files that an adjudicator gets, relative to the case."""
        return sorted(
            {
                path.relative_to(folder).as_posix()
                for folder in (*self.bases, self.folder)
                for entry in folder.iterdir()
                # An editor's backup of the metadata holds the label too.
                if META not in entry.name.lower() and entry.name.lower() != WITHHELD
                for path in _files(entry)
                if path.resolve() != self.proof
            }
        )

    def source_of(self, name: str) -> Path:
        """The case's own file comes before those of its bases."""
        places = (folder / name for folder in (self.folder, *reversed(self.bases)))
        return next((place for place in places if place.is_file()), self.folder / name)

    def read(self, name: str) -> bytes:
        return read_input(self.source_of(name))

    def digest(self) -> str:
        """Binds the label and all that an adjudicator gets."""
        names = self.shown() + ([_HISTORY] if self.has_history else [])
        files = {name: sha256(self.read(name)) for name in names}
        if self.change:
            files[PATCH] = sha256(self.change.base.encode() + read_input(self.change.patch))
        return digest_of({"id": self.id, "groundTruth": self.ground_truth, "files": files})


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


def materialise(case: Case, target: Path) -> None:
    """Writes what an adjudicator may see into a new or empty folder.

    Every file gets one time and one mode, and nothing records where it came from.
    """
    if target.exists() and any(target.iterdir()):
        raise UsageError(f"{target} is not empty", "Name a new folder.")
    names = case.shown()
    if sum(case.source_of(name).stat().st_size for name in names) > SIZE_LIMIT:
        raise UsageError(f"{case.folder} is larger than 1 GiB", "Keep what the claim needs.")
    if case.change:
        case.change.build(target)
        _hide_claim(target)
    elif case.has_history:
        _build_history(case, [name for name in names if name != CLAIM], target)
    _copy(case, names, target)
    for path in [*target.rglob("*"), target]:
        path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (_FILE_TIME, _FILE_TIME))


def _copy(case: Case, names: Sequence[str], target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(case.source_of(name), target / name)


def _files(path: Path) -> Iterator[Path]:
    if path.name.lower() in _LITTER:
        return
    if path.is_symlink():
        raise UsageError(
            f"{path} is a symbolic link, which could lead to a label", "Replace it by a copy."
        )
    if path.is_dir():
        for entry in path.iterdir():
            yield from _files(entry)
    elif path.is_file():
        yield path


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


def _read_history(path: Path) -> list[Json]:
    try:
        document = tomllib.loads(decode(read_input(path)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not TOML: {error}", "Correct it.") from error
    if violation := schema_violation(document, _HISTORY_SCHEMA):
        raise UsageError(f"{path} is not valid: {violation}", "docs/cases.md shows its form.")
    commits: list[Json] = [{"files": {}, **commit} for commit in document["commits"]]
    for name in (PurePosixPath(name) for commit in commits for name in commit["files"]):
        if name.is_absolute() or {"..", ".git"} & {part.lower() for part in name.parts}:
            raise UsageError(f"{path} writes {name}, outside the case's files", "Correct the path.")
    return commits


def _build_history(case: Case, names: Sequence[str], target: Path) -> None:
    """The last commit brings the files to their present state."""
    *earlier, last = _read_history(case.folder / _HISTORY)

    def commits() -> Iterator[Json]:
        for commit in earlier:
            if commit.get("whole"):
                _copy(case, names, target)
            yield commit
        for name in {name for commit in earlier for name in commit["files"]}:
            (target / name).unlink()
        _copy(case, names, target)
        yield last | {"files": {}}

    try:
        build_repository(target, commits())
    except GitFailed as error:
        raise UsageError(
            f"{case.folder / _HISTORY} cannot be replayed", "Check that each commit changes a file."
        ) from error
    # One pack, so that twins have equally many files; a new index, as the old has file times.
    git = target / ".git"
    (git / "index").unlink()
    for arguments in (("repack", "-adqn"), ("read-tree", "HEAD")):
        run_git(*arguments, cwd=target, env=isolated_environment())
    for name in ("hooks", "logs"):
        shutil.rmtree(git / name, ignore_errors=True)
    _hide_claim(target)


def _hide_claim(repository: Path) -> None:
    (repository / ".git/info").mkdir(exist_ok=True)
    (repository / ".git/info/exclude").write_text(f"/{CLAIM}\n")
