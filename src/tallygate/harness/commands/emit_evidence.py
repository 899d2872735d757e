"""Turn one gate's row into an in-toto Statement, and optionally sign it.

usage: tallygate harness emit-evidence [--input FILE] [--output FILE] [--append-to BUNDLE]
           [--runner-version V] [--commit-sha SHA]
           [--no-sign | --sign | --keyless | --key REF] [--rekor-url [URL]]

Reads stdin and writes stdout by default. A signed statement is a DSSE envelope.
  --sign       with $TALLYGATE_KEY or your own key; on a CI runner with neither, as --keyless
  --key REF    an ed25519 PEM is used directly; any other reference goes to cosign
  --keyless    through cosign, with the runner's identity
  --rekor-url  through cosign, and publishes it for good after DNSSEC and CAA checks
A row that holds a credential is refused.
Exit 0 written, 1 bad input, 2 no cosign, 3 signing or upload failed, 4 DNS check failed.

example:
  tallygate harness crap --json | tallygate harness emit-evidence --sign --output crap.dsse.json
"""

import fcntl
import json
import os
from argparse import Namespace
from pathlib import Path

from tallygate.core.documents import Json, canonical
from tallygate.core.errors import TallygateError, UsageError
from tallygate.core.files import read_input, write_atomically
from tallygate.core.output import print_evidence, print_lines
from tallygate.core.progress import say
from tallygate.core.text import decode
from tallygate.evidence.envelopes import HoldsCredential, refuse_credentials, seal
from tallygate.evidence.key_paths import signing_key_path
from tallygate.evidence.keys import load_signer
from tallygate.harness import cosign
from tallygate.harness.arguments import Parser
from tallygate.harness.project import Project, parse_json, read_given
from tallygate.harness.statements import statement_of

USAGE_EXIT = 1
NO_COMMIT = "0" * 40


def _parse(argv: list[str]) -> Namespace:
    parser = Parser("emit-evidence")
    for flag in ("--input", "--runner-version", "--commit-sha", "--key"):
        parser.add_argument(flag)
    for flag in ("--output", "--append-to"):
        parser.add_argument(flag, type=Path)
    for flag in ("--sign", "--no-sign", "--keyless"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--rekor-url", nargs="?", const=cosign.PUBLIC_LOG)
    arguments = parser.parse_args(argv)
    arguments.sign |= bool(arguments.key or arguments.keyless or arguments.rekor_url)
    if (arguments.sign and arguments.no_sign) or (arguments.key and arguments.keyless):
        parser.error("these signing flags contradict each other")
    return arguments


def main(argv: list[str]) -> int:
    arguments = _parse(argv)
    data = read_given(arguments.input)
    row = parse_json(data, arguments.input or "the input")
    try:
        refuse_credentials(canonical(row))
        named = arguments.commit_sha or (isinstance(row, dict) and row.get("commit_sha"))
        commit = str(named or Project(Path()).commit or NO_COMMIT)
        statement = statement_of(row, arguments.runner_version, commit)
        refuse_credentials(canonical(statement))
    except HoldsCredential as refusal:
        raise UsageError(refusal.problem, "Take it out of the row.") from refusal
    try:
        document = _signed(statement, arguments) if arguments.sign else statement
    except (cosign.NoCosign, cosign.SigningFailed, cosign.DomainUnsafe) as error:
        say(f"error: {error}")
        return error.exit_code
    if arguments.append_to:
        _append(arguments.append_to, document)
    if arguments.output:
        write_atomically(arguments.output, canonical(document))
    elif not arguments.append_to:
        print_evidence(document)
    if os.environ.get("AUDIT_HARNESS_OTEL") == "1":
        print_lines([f"[OTEL] {json.dumps(_event(statement['predicate']))}"], error=True)
    return 0


def _signed(statement: Json, arguments: Namespace) -> Json:
    key = None if arguments.keyless or arguments.rekor_url else _own_key(arguments.key)
    if key is None:
        return cosign.sign(statement, arguments.key, arguments.rekor_url)
    try:
        return seal(canonical(statement), load_signer(key))
    except TallygateError as error:
        raise cosign.SigningFailed(error.problem, error.remedy) from error


def _own_key(reference: str | None) -> Path | None:
    if reference is None:
        return signing_key_path(None)
    # cosign's own keys are headed ENCRYPTED SIGSTORE PRIVATE KEY.
    path = Path(reference)
    return path if path.is_file() and "BEGIN PRIVATE KEY" in decode(read_input(path)) else None


def _append(bundle: Path, document: Json) -> None:
    """The folder is locked, so that parallel jobs lose none of each other's statements."""
    bundle.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(bundle.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        data = read_given(bundle) if bundle.exists() else b""
        held = parse_json(data, bundle) if data.strip() else []
        if not isinstance(held, list):
            raise UsageError(f"{bundle} is not a JSON array", "Name another file.")
        write_atomically(bundle, canonical([*held, document]))
    finally:
        os.close(folder)


def _event(predicate: Json) -> Json:
    fields = ("gate_id", "gate_decision", "runner", "commit_sha")
    return {
        "name": "gate.decision.emitted",
        "timestamp": predicate["evaluated_at"],
        "attributes": {f"gate.{name.removeprefix('gate_')}": predicate[name] for name in fields},
    }
