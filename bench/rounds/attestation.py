"""The signed statement of a round, and its replay."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from tallygate.bench.rounds import record as names
from tallygate.bench.rounds.record import Record, read_json
from tallygate.core.documents import Json, canonical
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS, EXIT_UNMEASURED
from tallygate.core.files import digest_path, write_atomically
from tallygate.evidence.envelopes import seal, signer_among, statement, unseal
from tallygate.evidence.keys import load_signer, parse_public_key, public_pem, trusted_keys

PREDICATE_TYPE = "urn:tallygate:round:v1"
_BOUND = ("round", "adjudicator", "measurement", "arm", "blindness", "seeds", "promptDigest")


def _digests(record: Record) -> dict[str, str]:
    fixed = (
        names.DESIGN,
        names.PROMPT,
        names.SECOND_PROMPT,
        names.ANSWERS,
        names.PAGE,
        *names.DERIVED,
    )
    paths = [*(record.folder / name for name in fixed), *map(record.report_path, record.tries)]
    return {p.relative_to(record.folder).as_posix(): digest_path(p) for p in paths if p.is_file()}


def sign(record: Record, key: Path | None) -> None:
    design, signer = record.design, load_signer(key) if key else None
    cases = [{"name": case["id"], "digest": {"sha256": case["digest"]}} for case in design["cases"]]
    predicate = {name: design[name] for name in _BOUND} | {
        "files": _digests(record),
        "signed": signer is not None,
        "createdAt": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    sealed = seal(canonical(statement(cases, PREDICATE_TYPE, predicate)), signer)
    if signer:
        write_atomically(record.folder / names.SIGNER, public_pem(signer.public_key))
    record.write(names.STATEMENT, sealed)


def replay(record: Record, trust: Sequence[Path] = ()) -> Json:
    """Scores the recorded reports again. With `trust`, one of those keys must have signed."""
    from tallygate.bench.rounds.loading import from_record

    try:
        signature, problems = _check_statement(record, trust)
    except (ValueError, LookupError, TypeError):
        signature, problems = "broken", [f"{names.STATEMENT} is not a statement of a round"]
    for name, data in from_record(record).derived_files().items():
        path = record.folder / name
        if not path.is_file() or path.read_bytes() != data:
            problems.append(f"{name} is not what the reports give")
    unvouched = signature == "absent" or (trust and signature != "trusted")
    return {
        "folder": str(record.folder),
        "adjudicator": record.label,
        "signature": signature,
        "problems": problems,
        "exitCode": EXIT_BLOCKED if problems else EXIT_UNMEASURED if unvouched else EXIT_PASS,
    }


def _check_statement(record: Record, trust: Sequence[Path]) -> tuple[str, list[str]]:
    if not (record.folder / names.STATEMENT).exists():
        return "absent", []
    envelope = unseal(read_json(record.folder / names.STATEMENT))
    predicate = json.loads(envelope.payload)["predicate"]
    problems = list(_altered(predicate["files"], _digests(record)))
    if not predicate["signed"] and not envelope.signatures:
        return "unsigned", problems
    if signer_among(envelope, trusted_keys(trust)):
        return "trusted", problems
    enclosed = record.folder / names.SIGNER
    key = parse_public_key(enclosed.read_bytes()) if enclosed.is_file() else None
    if key and signer_among(envelope, [key]):
        return "untrusted", problems
    return "broken", [*problems, f"the signature of {names.STATEMENT} does not match"]


def _altered(stated: Json, found: dict[str, str]) -> Iterator[str]:
    for name in sorted({*stated, *found}):
        if name not in stated or stated[name] != found.get(name):
            yield f"{name} is not as the statement has it"
