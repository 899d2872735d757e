"""How often the regressions gate blocks the revert of a fix, and an ordinary commit.

A revert goes from the fix to its first parent's tree. An ordinary commit is audited against its
parent. Both run with origins and pickaxe, and with weights fitted without that repository.
For the run with advisories, each fix gets a record that names it, as its label says.

example:
  python -m tallygate.bench.history_blocking clones/ security-fixes.jsonl
"""

import random
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tallygate.bench.figures.clones import each_clone
from tallygate.bench.figures.items import Real, stage_real
from tallygate.bench.held_out import HeldOut
from tallygate.bench.script import clones_parser, rate, run
from tallygate.core.documents import Json
from tallygate.core.git import Repo
from tallygate.producers.advisories.records import Advisory


class Trial(NamedTuple):
    name: str
    row: Real
    revert: bool = False
    advisories: tuple[Advisory, ...] = ()


def _trials(repo: Repo, row: Real) -> Iterator[Trial]:
    if row.is_fix:
        yield Trial("reverts without advisories", row, revert=True)
        fixes = (repo.resolve(row.commit),)
        if records := tuple(Advisory(name, (), "", (), fixes) for name in row.advisory):
            yield Trial("reverts with advisories", row, revert=True, advisories=records)
    else:
        yield Trial("ordinary commits", row)
        yield Trial("reverts of ordinary commits", row, revert=True)


def _recent(repo: Repo, rows: list[Real], count: int) -> Iterator[Trial]:
    """A seeded sample of the last thousand commits, which nobody labelled."""
    listing = ("rev-list", "--no-merges", "--min-parents=1", "-1000", repo.resolve("HEAD"))
    commits, fixes = repo.git(*listing).decode().split(), {r.commit for r in rows if r.is_fix}
    random.Random(0).shuffle(commits)
    for commit in [each for each in commits if each not in fixes][:count]:
        yield Trial("recent commits", Real(rows[0].repo, commit, "recent"))


def measure(arguments: Namespace) -> Json:
    results = []
    for repo, rows in each_clone(arguments.clones, arguments.labels):
        planned = [trial for row in rows for trial in _trials(repo, row)]
        planned += _recent(repo, rows, arguments.recent)
        with tempfile.TemporaryDirectory(prefix="tallygate-") as folder, closing(HeldOut()) as gate:
            for trial, row, revert, advisories in planned:
                staged = stage_real(row, repo, Path(folder, "project"), revert=revert)
                status = gate.judge(staged, row.repo, advisories)["status"]
                results.append(
                    {"repo": row.repo, "commit": row.commit, "trial": trial, "status": status}
                )

    def share(trial: str, status: str) -> Json:
        return rate((r["repo"], r["status"] == status) for r in results if r["trial"] == trial)

    trials = sorted({result["trial"] for result in results})
    return {f"{trial} blocked": share(trial, "block") for trial in trials} | {
        "ordinary commits warned": share("ordinary commits", "advise"),
        "audits that could not measure": sum(r["status"] == "incomplete" for r in results),
        "results": results,
    }


if __name__ == "__main__":
    parser = clones_parser(__doc__, labels=True)
    parser.add_argument(
        "--recent", type=int, default=0, metavar="N", help="also N recent commits of each clone"
    )
    raise SystemExit(run(parser, measure))
