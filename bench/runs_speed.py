"""Times an audit with its tests beside a plain run of them, and its mutants beside mutmut.

    python -m tallygate.bench.runs_speed CLONE COMMIT [--test CMD] [--mutmut PROGRAM]

mutmut is given the functions that the commit changes, since it cannot be given lines.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from tallygate.core.change import Change
from tallygate.core.facts import FactReport
from tallygate.core.git import Repo
from tallygate.core.store import Store
from tallygate.flow import executor
from tallygate.flow.audit import Audit
from tallygate.producers.mutants.facts import MUTANT
from tallygate.producers.runs.choosing import bed_for
from tallygate.runner.checkout import check_out
from tallygate.runner.commands import CommandRunner


def timed(label: str, work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    taken = perf_counter() - started
    print(f"{label:34} {taken:7.1f} s", flush=True)
    return taken


def with_mutmut(program: Path, folder: Path, functions: set[tuple[str, str]]) -> None:
    paths = sorted({path for path, _ in functions})
    with (folder / "pyproject.toml").open("a") as settings:
        settings.write(
            f'\n[tool.mutmut]\nsource_paths = ["src"]\nonly_mutate = {json.dumps(paths)}\n'
        )
    names = [f"*{name.rpartition('.')[2]}__mutmut_*" for _, name in sorted(functions) if name]
    command = [str(program), "run", *names]
    timed("mutmut", lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True))
    listing = subprocess.check_output([program, "results", "--all=true"], cwd=folder, text=True)
    print(f"mutmut tried {sum('not checked' not in row for row in listing.splitlines())} mutants")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commit")
    parser.add_argument("--test")
    parser.add_argument("--mutmut", type=Path)
    options = parser.parse_args()
    with Repo(options.clone) as repo, tempfile.TemporaryDirectory() as scratch:
        os.environ["TALLYGATE_CACHE"] = f"{scratch}/cache"
        store, folder = Store(Path(scratch, "cache")), Path(scratch, "head")
        change = Change.of_commit(repo, repo.resolve(options.commit))
        asked = {"run_tests": True, "test": options.test}
        audit = Audit.of(change, options=asked, gates=["runs", "mutants"])
        check_out(repo, change.head, folder)
        with bed_for(audit.context("runs")) as bed:
            bed.run(change.base, trusted=True)
            plain = timed(
                "one plain run", lambda: CommandRunner(bed.setup, folder).run(bed.command)
            )
        facts: dict[str, bytes] = {}

        def measure(*names: str) -> None:
            for name in names:
                facts[name] = executor.measure(audit, name, facts, store)

        runs = timed("runs, with the base's cached", lambda: measure("tests", "runs"))
        mutants = timed("mutants", lambda: measure("mutants"))
        timed("the same audit again", lambda: measure("tests", "runs", "mutants"))
        tried = FactReport.from_json(json.loads(facts["mutants"])).of(MUTANT)
        print(f"runs take {runs / plain:.2f} plain runs")
        print(f"{len(tried)} mutants, each {len(tried) * plain / mutants:.1f} times as fast")
        for each in (fact for fact in tried if fact.detail["outcome"] != "noticed"):
            print(f"  {each.detail['outcome']}: {each.detail['became'].strip()}")
        if options.mutmut:
            with_mutmut(
                options.mutmut, folder, {(f.evidence.file, f.detail["function"]) for f in tried}
            )


if __name__ == "__main__":
    main()
