"""How fleets scale: `python -m tallygate.bench.fleet CLONE [ROWS...]`.

Each row audits one of the clone's last commits against its parent, from an empty cache. Then one
row is changed and the fleet runs again.
"""

import csv
import tempfile
from argparse import Namespace
from pathlib import Path

from tallygate.bench.script import plain_parser, run
from tallygate.bench.timing import TALLYGATE, Timed, timed
from tallygate.core.documents import Json
from tallygate.core.git import Repo


def run_fleet(folder: Path, clone: Path, commits: list[str]) -> Timed:
    with (folder / "sheet.csv").open("w", newline="") as sheet:
        rows = ([f"row{n}", clone, f"{commit}~1", commit] for n, commit in enumerate(commits))
        csv.writer(sheet).writerows([["name", "repo", "base", "head"], *rows])
    places = ("--out", folder / "out", "--cache", folder / "cache")
    result = timed([*TALLYGATE, "fleet", folder / "sheet.csv", *places])
    if (done := len(list(folder.glob("out/*/verdict.json")))) != len(commits):
        raise SystemExit(f"only {done} of {len(commits)} audits finished")
    return result


def measure(arguments: Namespace) -> Json:
    figures = {}
    with Repo(arguments.clone) as repo:
        count = f"--max-count={max(arguments.rows) + 1}"
        spare, *commits = repo.git("rev-list", count, repo.resolve("HEAD")).decode().split()
    for rows in arguments.rows:
        # Spread over the same commits, so that the sizes are comparable.
        chosen = commits[:: len(commits) // rows][:rows]
        with tempfile.TemporaryDirectory() as folder:
            first = run_fleet(Path(folder), repo.root, chosen).seconds
            again = run_fleet(Path(folder), repo.root, [spare, *chosen[1:]]).seconds
        figures[f"{rows} rows"] = {
            "First run": f"{first:.1f} s",
            "For each audit": f"{first / rows:.2f} s",
            "One row changed": f"{again:.1f} s",
            "Of the first run": f"{again / first:.0%}",
        }
    return figures


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("rows", type=int, nargs="*", default=[20, 200])
    raise SystemExit(run(parser, measure))
