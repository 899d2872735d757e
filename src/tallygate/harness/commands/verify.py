"""Compare the working tree with .harness-hash.

usage: tallygate harness verify [--json]

Exit codes: 0 it matches, 2 a pinned file is changed, missing or new, 3 there is no manifest.

example:
  tallygate harness verify --json
"""

from pathlib import Path

from tallygate.core.documents import Json
from tallygate.harness.arguments import Parser, root
from tallygate.harness.rows import hash_of, print_json, row, tell
from tallygate.producers.pins import MANIFEST
from tallygate.producers.pins.folder import mismatches, stored_manifest
from tallygate.producers.pins.manifest import read_manifest

EXIT_TAMPERED = 2
EXIT_NO_MANIFEST = 3

_NAME = "harness-hash"


def no_manifest() -> int:
    advice = "Write one with `tallygate harness init`."
    tell(f"{_NAME}: no manifest at {root() / MANIFEST}. {advice}", as_json=True)
    return EXIT_NO_MANIFEST


def main(argv: list[str]) -> int:
    as_json = Parser("verify").parse_args(argv).json
    manifest = stored_manifest(root())
    if manifest is None:
        if as_json:
            print_json(row(_NAME, "NOT_APPLICABLE", metadata={"reason": "no manifest"}))
        return no_manifest()
    result = row_of(root(), manifest, as_json=as_json)
    if as_json:
        print_json(result)
    return exit_code_of(result)


def exit_code_of(result: Json) -> int:
    return EXIT_TAMPERED if result["result"] == "FAIL" else 0


def row_of(folder: Path, manifest: bytes, *, as_json: bool) -> Json:
    """Also tells people how the folder stands to its manifest."""
    found = mismatches(folder, manifest)
    diff = [
        f"{sign} {digest}  {each.file}"
        for each in found
        for sign, digest in (("<", each.pinned), (">", each.actual))
        if digest
    ]
    if found:
        for line in ["HARNESS_TAMPERED: pinned files differ", *diff, *map(str, found)]:
            tell(line, as_json=True)
    else:
        tell(f"{_NAME}: OK", as_json=as_json)
    differences = {"diff": "\n".join(diff), "mismatches": [each.to_json() for each in found]}
    return row(
        _NAME,
        "FAIL" if found else "PASS",
        input_hash=hash_of(manifest),
        policy_hash=hash_of(manifest),
        metadata={"pinned_count": len(read_manifest(manifest)), **(differences if found else {})},
        failure_mode="HARNESS_TAMPERED" if found else None,
    )
