"""Rows of gate-result/v1, as audit-harness prints them."""

import os
from typing import Literal

from tallygate.core import output
from tallygate.core.documents import Json, sha256
from tallygate.core.errors import UsageError

Result = Literal["PASS", "FAIL", "ADVISORY", "NOT_APPLICABLE"]
Severity = Literal["info", "warn", "error"]

SIDES = ("client", "server", "ci", "sandbox", "local")
NO_HASH = "sha256:" + "0" * 64


def hash_of(data: bytes | None) -> str:
    """A hash field. Absent input is all zeros."""
    return NO_HASH if data is None else f"sha256:{sha256(data)}"


def gate_id(name: str, side: str = "") -> str:
    side = side or os.environ.get("AUDIT_HARNESS_SIDE") or "ci"
    if side not in SIDES:
        raise UsageError(f"AUDIT_HARNESS_SIDE is '{side}'", f"Choose from {', '.join(SIDES)}.")
    return f"audit-harness:{side}:{name}"


def row(
    name: str,
    result: Result,
    *,
    input_hash: str = NO_HASH,
    policy_hash: str = NO_HASH,
    metadata: Json | None = None,
    failure_mode: str | None = None,
    advisory_severity: Severity | None = None,
    side: str = "",
) -> Json:
    """`name` is the last part of the gate id, or a whole id."""
    optional = {
        "failure_mode": failure_mode,
        "advisory_severity": advisory_severity,
        "metadata": metadata,
    }
    return {
        "gate_id": name if ":" in name else gate_id(name, side),
        "result": result,
        "input_hash": input_hash,
        "policy_hash": policy_hash,
    } | {key: value for key, value in optional.items() if value is not None}


def print_json(document: Json | list[Json]) -> None:
    """A row, or an array of rows, on one line of stdout."""
    output.print_json(document, compact=True)


def tell(line: str, *, as_json: bool) -> None:
    """A line of prose. It moves to stderr when stdout holds a row."""
    output.print_lines([line], error=as_json)
