"""Checks a bundle's digests and signature, and replays its audit."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from securesystemslib.signer import SSlibKey

from tallygate.core.documents import Json, canonical, load_schema, schema_violation
from tallygate.core.errors import (
    EXIT_BLOCKED,
    EXIT_PASS,
    EXIT_UNMEASURED,
    MALFORMED,
    CannotMeasure,
    MissingObjects,
)
from tallygate.core.files import digest_path, read_input
from tallygate.core.git import Repo
from tallygate.core.producer import Options
from tallygate.core.secrets import SECRET_NAMES_VARIABLE, redacted_variables
from tallygate.core.text import decode
from tallygate.evidence import layout as names
from tallygate.evidence.envelopes import signer_among, unseal
from tallygate.evidence.keys import LARGEST_KEY, parse_public_key
from tallygate.flow import registry
from tallygate.flow.executor import run_in_process
from tallygate.flow.keys import producer_key, toolchain
from tallygate.flow.plan import read_plan, require_same_inputs, rulebook_of

Status = Literal["verified", "tampered", "untrusted", "unsigned"]

_EXIT_CODES = {"verified": EXIT_PASS, "tampered": EXIT_BLOCKED}
_LARGEST_RECORD = 16 * 2**20
_LEFT_BY_FILE_MANAGERS = (".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass
class Verification:
    status: Status
    problems: list[str] = field(default_factory=list)
    verdict: str | None = None
    head: str | None = None
    keyid: str | None = None
    files: int = 0
    replayed: bool = False

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.status, EXIT_UNMEASURED)

    def to_json(self) -> Json:
        return {"schemaVersion": "1", "exitCode": self.exit_code} | vars(self)


def verify_bundle(bundle: Path, trusted: list[SSlibKey]) -> Verification:
    if not (bundle / names.ENVELOPE).is_file():
        raise CannotMeasure(
            f"{bundle} has no {names.ENVELOPE}", "Name the whole folder that an audit wrote."
        )
    data = read_input(bundle / names.ENVELOPE, _LARGEST_RECORD)
    try:
        sealed = json.loads(data)
        envelope = unseal(sealed)
        signed = json.loads(envelope.payload)
        if canonical(sealed) != data or schema_violation(signed, load_schema("statement")):
            raise ValueError("not a verdict as tallygate writes one")
    except (ValueError, RecursionError):
        return Verification("tampered", [f"{names.ENVELOPE} was altered"])

    predicate = signed["predicate"]
    problems = _altered_files(bundle, predicate["files"]) or _altered_inputs(bundle)
    # The enclosed key earns no trust. It only tells a broken signature from a stranger's.
    enclosed = bundle / names.SIGNER
    claimed = parse_public_key(read_input(enclosed, LARGEST_KEY)) if enclosed.is_file() else None
    key = signer_among(envelope, trusted)
    signer = key or signer_among(envelope, [claimed] if claimed else [])
    if (predicate["signed"] or envelope.signatures) and (
        signer is None or len(envelope.signatures) != 1
    ):
        problems.append(f"the signature in {names.ENVELOPE} does not hold")

    status: Status = "tampered" if problems else "verified"
    if not problems and signer is None:
        status, problems = "unsigned", ["nobody signed this bundle. Audit again with --key."]
    elif not problems and key is None:
        remedy = "If the signer is known to you, get their public key and pass it with --trust."
        status, problems = "untrusted", [f"the signing key is not one that you trust. {remedy}"]
    head = signed["subject"][0]["digest"]["gitCommit"]
    keyid = signer.keyid if signer else None
    return Verification(
        status, problems, predicate["verdict"], head, keyid, len(predicate["files"])
    )


def _altered_files(bundle: Path, digests: dict[str, str]) -> list[str]:
    problems = []
    for name, digest in digests.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not (bundle / path).is_file():
            problems.append(f"{name} is missing")
        elif digest_path(bundle / path) != digest:
            problems.append(f"{name} was altered")
    present = {
        file.relative_to(bundle).as_posix()
        for folder in names.FOLDERS
        for file in (bundle / folder).rglob("*")
        if not file.is_dir() and file.name not in _LEFT_BY_FILE_MANAGERS
    }
    return problems + [f"{n} was added" for n in sorted(present - {*digests, names.ENVELOPE})]


def _altered_inputs(bundle: Path) -> list[str]:
    """The statement covers the plan, and the plan has the digest of each input."""
    if not (bundle / names.INPUTS).is_dir():
        return []
    try:
        plan = json.loads(read_input(bundle / names.PLAN, _LARGEST_RECORD))
        enclosed = _enclosed_inputs(bundle, plan)
        digests = {enclosed[name]: plan["options"][name]["sha256"] for name in enclosed}
    except MALFORMED:
        return [f"{names.PLAN} was altered"]
    problems = [
        f"{names.INPUTS}/{file.name} was altered"
        for file, digest in digests.items()
        if digest_path(file) != digest
    ]
    reviews = f"{names.INPUTS}/{names.REVIEWS}"
    is_added = (bundle / reviews).exists() and bundle / reviews not in digests
    return problems + [f"{reviews} was added"] * is_added


def replay(bundle: Path, repo_path: Path | None, moved: Options) -> list[str]:
    """Measures and judges again, with no cache. Returns the files that come out differently."""
    plan = json.loads(read_input(bundle / names.PLAN, _LARGEST_RECORD))
    if violation := schema_violation(plan, load_schema("plan")):
        raise CannotMeasure(f"{names.PLAN} is not a plan: {violation}", "Audit again.")
    other_release = CannotMeasure(
        f"this bundle was made by tallygate {plan['tool']['version']} with other code or tools, "
        "and they do not give the same bytes",
        f"Replay it with the versions that {names.PLAN} lists.",
    )
    extensions = rulebook_of(plan).extensions
    known = {*registry.producers(extensions), *registry.gates(extensions)}
    if not known >= {*plan["producers"], *plan["gates"]}:
        raise other_release
    recorded_at = Path(plan["locations"]["repo"])
    with Repo(repo_path or (recorded_at if recorded_at.is_dir() else Path.cwd())) as repo:
        if not repo.find(plan["subject"]["head"]) or sorted(repo.shallow) != plan["shallow"]:
            raise CannotMeasure(
                f"{repo.root} does not hold the history that was audited",
                "Name a clone with that commit, and as deep, with --repo.",
            )
        given = {name: place for name, place in moved.items() if place}
        audit = read_plan(plan, repo, _enclosed_inputs(bundle, plan) | given)
        require_same_inputs(plan, audit, audit.options)
        # The plan's own word is not taken for which steps cannot be repeated.
        recorded = {
            name: read_input(bundle / names.facts_file(name))
            for name in audit.producers
            if audit.is_replayed_as_recorded(name)
        }
        try:
            outcome = run_in_process(replace(audit, is_replay=True), recorded)
        except KeyError as error:
            raise other_release from error
        keys = {name: producer_key(audit, name) for name in audit.producers}
    again = {names.facts_file(name): report for name, report in outcome.facts.items()}
    again |= {names.result_file(result["gate"]): result for result in outcome.verdict["gates"]}
    again[names.VERDICT] = outcome.verdict
    different = [
        name
        for name, document in again.items()
        if not (bundle / name).exists() or canonical(document) != read_input(bundle / name)
    ]
    if different and plan["tool"] != toolchain(extensions):
        raise other_release
    if different and (unset := _blanked_variables(bundle, audit.producers) - audit.secrets.keys()):
        raise CannotMeasure(
            f"the value of ${min(unset)} was blanked in this bundle",
            f"Set it, and name it in ${SECRET_NAMES_VARIABLE}, to replay.",
        )
    if different and any(
        gap.get("code") == "partial-clone" for gap in outcome.verdict["notEvaluated"]
    ):
        raise MissingObjects
    if different and (
        others := [n for n, step in plan["producers"].items() if step["key"] != keys[n]]
    ):
        raise CannotMeasure(
            f"this clone or machine gives {', '.join(others)} other inputs than the audit had",
            "Replay it with the same submodules, branches and outside programs.",
        )
    return [f"{name} differs from its replay" for name in different]


def _enclosed_inputs(bundle: Path, plan: Json) -> dict[str, Path]:
    """Those that came with the bundle. They too must have the digests that the plan records."""
    places = {name: PurePosixPath(place) for name, place in plan["locations"]["inputs"].items()}
    return {
        name: file
        for name, place in places.items()
        if place.parent.name == names.INPUTS
        and (file := bundle / names.INPUTS / place.name).is_file()
    }


def _blanked_variables(bundle: Path, producers: Sequence[str]) -> set[str]:
    texts = (decode(read_input(bundle / names.facts_file(name))) for name in producers)
    return {name for text in texts for name in redacted_variables(text)}
