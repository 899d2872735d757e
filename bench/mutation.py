"""Do the tests notice? `python -m tallygate.bench.mutation FOLDER`, from a checkout.

Needs mutmut, which works in a copy under FOLDER; `mutmut browse` there shows the survivors.
A survivor faces all the tests of its part, so a whole run takes hours. `--sample` bounds that.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tallygate.bench.script import plain_parser, run
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure


class Part(NamedTuple):
    code: tuple[str, ...]
    tests: tuple[str, ...]
    """Every check runs every gate, so a mutant would otherwise face the whole suite."""


_GATE_TESTS = (
    *("gates", "claims/test_assessment.py", "escapes/test_escape_gate.py", "pins/test_pin_gate.py"),
    *("history/test_regression_gate.py", "honesty/test_corpus.py", "runs/test_runs.py"),
)
_CORPORA = ("escapes/test_corpus.py", "history/test_corpus.py", "honesty/test_corpus.py")
PARTS = {
    "gates": Part(("gates",), _GATE_TESTS),
    "evidence": Part(("evidence",), ("evidence/test_keys.py", "evidence/test_verify.py")),
    "analysis": Part(("analysis",), ("analysis", *_CORPORA)),
    "protections": Part(
        ("producers/history/protections",),
        ("history/test_corpus.py", "history/test_protections.py"),
    ),
    "shortcuts": Part(
        ("producers/shortcuts",), ("honesty/test_corpus.py", "honesty/test_shortcuts.py")
    ),
    "account": Part(
        ("producers/account",),
        ("honesty/test_reading.py", "honesty/test_corpus.py", "honesty/test_account.py"),
    ),
    "runs": Part(("producers/runs", "producers/mutants"), ("runs",)),
}


def _config(part: Part) -> str:
    return f"""
[tool.mutmut]
source_paths = ["src"]
only_mutate = {json.dumps([f"src/tallygate/{each}/*" for each in part.code])}
pytest_add_cli_args_test_selection = {json.dumps([f"tests/{each}" for each in part.tests])}
pytest_add_cli_args = ["-m", "not slow"]
disable_mutation_types = ["string", "argument"]
use_git_change_detection = false
# On a busy machine, a slow survivor must not count as a timeout.
timeout_constant = 10.0
timeout_multiplier = 3.0
"""


def mutate(folder: Path, part: Part, sample: int | None, jobs: int) -> Counter[str]:
    """How the part's mutants ended."""
    shutil.rmtree(folder / "mutants", ignore_errors=True)
    for name in ("src", "tests"):
        shutil.rmtree(folder / name, ignore_errors=True)
        shutil.copytree(name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "pyproject.toml").write_text(Path("pyproject.toml").read_text() + _config(part))
    mutmut = (sys.executable, "-m", "mutmut")

    def attempt(*names: str) -> int:
        with (folder / "mutmut.log").open("w") as log:
            command = [*mutmut, "run", f"--max-children={jobs}", *names]
            return subprocess.run(command, cwd=folder, stdout=log, stderr=log).returncode

    def ends() -> dict[str, str]:
        listing = subprocess.check_output([*mutmut, "results", "--all=true"], cwd=folder, text=True)
        return dict(line.strip().rsplit(": ", 1) for line in listing.splitlines())

    chosen = []
    if sample:
        # mutmut lists its mutants only after a run, and this one stops before the first.
        attempt("no mutant has this name")
        names = sorted(ends())
        chosen = random.Random(0).sample(names, min(sample, len(names)))
    if attempt(*chosen):
        raise CannotMeasure("mutmut failed", f"See {folder / 'mutmut.log'}.")
    return Counter(ends().values())


def measure(arguments: Namespace) -> Json:
    figures = {}
    for name in arguments.part or PARTS:
        ends = mutate(arguments.folder / name, PARTS[name], arguments.sample, arguments.jobs)
        tried = ends.total() - ends["not checked"]
        killed = ends["killed"] + ends["timeout"] + ends["segfault"]
        figures[f"`{name}`"] = {
            "Mutants": ends.total(),
            "Tried": tried,
            "Killed": {"hits": killed, "total": tried},
        }
    return figures


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", action="append", choices=PARTS, help="only this; repeatable")
    parser.add_argument("--sample", type=int, metavar="N", help="a seeded N mutants of each part")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    raise SystemExit(run(parser, measure))
