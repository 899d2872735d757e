"""Receipts: a signed in-toto Statement for each write, one on a line."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from tallygate.core.documents import Json, canonical, sha256
from tallygate.core.errors import CannotMeasure
from tallygate.core.git import Entry
from tallygate.evidence.envelopes import STATEMENT_TYPE, seal, signer_among, statement, unseal
from tallygate.evidence.key_paths import signing_key_path
from tallygate.evidence.keys import load_signer, parse_public_key, public_pem
from tallygate.write.staging import Step

RECEIPT_TYPE = "urn:tallygate:receipt:v1"
WRITTEN, UNTESTED = "written", "unverified_no_tests"


@dataclass(frozen=True)
class Signed:
    """A statement that names the key that signed it, so that damage shows without that key."""

    line: bytes
    envelope: Envelope
    predicate: Json

    @classmethod
    def issue(cls, kind: str, subjects: list[Json], predicate: Json, key: Path | None) -> "Signed":
        path = signing_key_path(key)
        signer = load_signer(path) if path else None
        predicate = predicate | {"signer": signer and public_pem(signer.public_key).decode()}
        sealed = seal(canonical(statement(subjects, kind, predicate)), signer)
        return cls(json.dumps(sealed, sort_keys=True).encode(), unseal(sealed), predicate)

    @classmethod
    def read(cls, kind: str, line: bytes) -> "Signed":
        """Raises ValueError, saying why, unless it is whole."""
        try:
            envelope = unseal(json.loads(line))
            said = json.loads(envelope.payload)
            if (said["_type"], said["predicateType"]) != (STATEMENT_TYPE, kind):
                raise LookupError
            signer = said["predicate"]["signer"]
            key = signer and parse_public_key(signer.encode())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError("is not readable") from error
        if (signer or envelope.signatures) and not (key and signer_among(envelope, [key])):
            raise ValueError("does not match its signature")
        return cls(line, envelope, said["predicate"])

    @property
    def id(self) -> str:
        return sha256(self.envelope.payload)

    def distrust(self, keys: Sequence[SSlibKey]) -> str | None:
        """Why it vouches for nothing, if so."""
        if not self.envelope.signatures:
            return "is not signed"
        if signer_among(self.envelope, keys):
            return None
        return f"is signed by the untrusted key {next(iter(self.envelope.signatures)):.16}"


@dataclass(frozen=True)
class Receipt:
    signed: Signed
    steps: dict[str, Step]

    @classmethod
    def of(cls, signed: Signed) -> "Receipt":
        def entry(side: Json | None) -> Entry | None:
            return None if side is None else Entry(side["mode"], side["gitBlob"])

        try:
            said = signed.predicate
            steps = {
                each["path"]: (entry(each["before"]), entry(each["after"]))
                for each in said["files"]
            }
            if not {"status", "previous", "testsOwed"} <= said.keys() or not said["trees"]["after"]:
                raise LookupError
        except (LookupError, TypeError) as error:
            raise ValueError("is not readable") from error
        return cls(signed, steps)

    @classmethod
    def read(cls, line: bytes) -> "Receipt":
        return cls.of(Signed.read(RECEIPT_TYPE, line))

    @property
    def owed(self) -> list[str]:
        """Tests that were written first and still fail."""
        return list(self.signed.predicate["testsOwed"])


def trace(
    receipts: Sequence[Receipt], path: str, start: Entry | None
) -> tuple[list[Receipt], bool]:
    """The last unbroken run of writes to a file, and whether it began at `start`."""
    run: list[Receipt] = []
    reached = 0
    for receipt in reversed([each for each in receipts if path in each.steps]):
        before, after = receipt.steps[path]
        if run and after != run[-1].steps[path][0]:
            break
        run.append(receipt)
        reached = len(run) if before == start else reached
    return (run[:reached] or run)[::-1], bool(reached)


class Pending:
    """Receipts of writes that are not committed yet, in order."""

    def __init__(self, state: Path) -> None:
        self.folder = state / "receipts"

    @property
    def files(self) -> list[Path]:
        found = self.folder.iterdir() if self.folder.exists() else ()
        return sorted(file for file in found if re.fullmatch(r"\d{8}\.json", file.name))

    def read(self, file: Path) -> Receipt:
        try:
            return Receipt.read(file.read_bytes().strip())
        except ValueError as error:
            raise CannotMeasure(
                f"the receipt {file} {error}", "Delete it. Its write will then not verify."
            ) from error

    def last(self) -> tuple[Receipt | None, Path]:
        """And the place for the next."""
        files = self.files
        number = int(files[-1].stem) + 1 if files else 1
        return self.read(files[-1]) if files else None, self.folder / f"{number:08}.json"
