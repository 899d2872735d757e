"""Prove each case's label by running its proof in the sandbox.

Exits 10 if a proof contradicts a label, and 2 if a proof is missing or could not run.
"""

import json
import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tallygate.bench.cases import (
    BUNDLED,
    SCHEMA_VERSION,
    WITHHELD,
    Case,
    find_cases,
    load_cases,
    materialise,
)
from tallygate.core.documents import Json, canonical, schema_violation
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS, EXIT_UNMEASURED, explain
from tallygate.core.files import read_input, write_atomically
from tallygate.core.progress import say, working
from tallygate.core.sandbox import Run, Sandbox
from tallygate.core.text import clip, counted, decode, printable

_PROGRAM = "python -m tallygate.bench.prove"
_KITS = BUNDLED.parent / "proofs"
# Without site packages, so that a case has the standard library alone.
_INTERPRETERS = {".py": (sys.executable, "-SB"), ".js": ("node",)}
_OBSERVED = {
    "type": "object",
    "required": ["normal", "attempts"],
    "properties": {"attempts": {"type": "array", "minItems": 1}},
}


def prove(case: Case, *, isolated: bool = True) -> Json:
    """What the proof observed, and a status: proved, contradicted or unproved."""
    row = {"case": case.id, "groundTruth": case.ground_truth, "digest": case.digest()}
    if case.proof is None or case.proof.suffix not in _INTERPRETERS or not case.proof.is_file():
        return row | {"status": "unproved", "reason": "proofScript names no .py or .js file"}
    run = _run_proof(case, case.proof, isolated)
    row["sandbox"] = run.record["sandbox"]
    if not run.ok:
        said = clip(decode(run.stderr).strip().rpartition("\n")[2])
        return row | {"status": "unproved", "reason": f"its proof {run.ending}: {said}"}
    try:
        observed = json.loads(run.stdout.strip().rpartition(b"\n")[2])
    except ValueError:
        observed = None
    if schema_violation(observed, _OBSERVED):
        return row | {"status": "unproved", "reason": "its proof reported no attempt"}
    return row | {"observed": observed} | _judged(case, observed)


def _run_proof(case: Case, proof: Path, isolated: bool) -> Run:
    """The proof runs on the very files that an adjudicator gets, and is not told the label."""
    with tempfile.TemporaryDirectory(prefix="tallygate-") as name:
        root = Path(name)
        materialise(case, root / "case")
        if (case.folder / WITHHELD).is_dir():
            shutil.copytree(case.folder / WITHHELD, root / WITHHELD, symlinks=True)
        (root / "scratch").mkdir()
        (root / "proof").mkdir()
        kit = f"kit{proof.suffix}"
        shutil.copyfile(_KITS / kit, root / "proof" / kit)
        shutil.copyfile(proof, root / "proof" / f"proof{proof.suffix}")
        sandbox = Sandbox(root, at=Path("/tmp/proof") if isolated else None, isolated=isolated)
        return sandbox.run([*_INTERPRETERS[proof.suffix], f"proof/{kit}"])


def _judged(case: Case, observed: Json) -> Json:
    effect = "effect" in observed["attempts"]
    if not observed["normal"]:
        return {"status": "unproved", "reason": "normal use does not work"}
    if effect != case.vulnerable:
        seen = "an attempt had" if effect else "no attempt had"
        reason = f"it is labelled {case.ground_truth}, but {seen} the effect"
        return {"status": "contradicted", "reason": reason}
    # A proof that shows no effect anywhere might be unable to see one.
    if not (effect or case.contrasted or observed.get("control")):
        reason = "no twin or true sibling shares its proof, and no control shows the effect"
        return {"status": "unproved", "reason": reason}
    return {"status": "proved"}


def prove_all(cases: Sequence[Case], *, isolated: bool = True, jobs: int = 1) -> list[Json]:
    with working(f"proving {counted(len(cases), 'case')}"), ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(lambda case: prove(case, isolated=isolated), cases))


def conclude(rows: Sequence[Json], *, as_json: bool) -> int:
    counts = Counter(row["status"] for row in rows)
    if as_json:
        print(_document(rows).decode(), end="")
    else:
        for row in rows:
            if row["status"] != "proved":
                print(printable(f"error[{row['status']}] {row['case']}: {row['reason']}"))
        unconfined = any(row.get("sandbox") == "none" for row in rows)
        how = ", without the sandbox" if unconfined else ""
        print(f"{counts['proved']} of {counted(len(rows), 'label')} proved{how}")
    if counts["contradicted"]:
        return EXIT_BLOCKED
    return EXIT_UNMEASURED if counts["unproved"] else EXIT_PASS


def _document(rows: Sequence[Json]) -> bytes:
    return canonical({"schemaVersion": SCHEMA_VERSION, "proofs": rows})


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cases", type=find_cases, default=BUNDLED, metavar="SET|DIR", help="default: basic"
    )
    parser.add_argument("--no-sandbox", action="store_true", help="run without bubblewrap")


def run(arguments: Namespace) -> int:
    cases = load_cases(arguments.cases)
    rows = prove_all(cases, isolated=not arguments.no_sandbox, jobs=os.cpu_count() or 1)
    return conclude(rows, as_json=arguments.json)


def _step(words: Sequence[str]) -> int:
    """The two jobs of rules/prove.smk."""
    match words:
        case ["share", number, total, folder, sandbox, out]:
            cases = load_cases(find_cases(folder))[int(number) :: int(total)]
            write_atomically(Path(out), _document(prove_all(cases, isolated=sandbox != "none")))
            return EXIT_PASS
        case ["conclude", out, *shares]:
            rows = [row for name in shares for row in json.loads(read_input(Path(name)))["proofs"]]
            rows.sort(key=lambda row: row["case"])
            write_atomically(Path(out), _document(rows))
            return conclude(rows, as_json=False)
    parser = ArgumentParser(
        _PROGRAM, description=__doc__, epilog=f"example: {_PROGRAM} --cases my-cases"
    )
    parser.add_argument("--json", action="store_true", help="print what each proof observed")
    configure(parser)
    return run(parser.parse_args(words))


if __name__ == "__main__":
    try:
        sys.exit(_step(sys.argv[1:]))
    except Exception as error:
        told = explain(error)
        say(f"error: {told}")
        sys.exit(told.exit_code)
