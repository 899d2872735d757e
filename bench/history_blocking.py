"""How often the regressions gate blocks the revert of a fix, and an ordinary commit.

A revert goes from the fix to its first parent's tree. An ordinary commit is audited against its
parent. Both run with origins and pickaxe, and with weights fitted without that repository.
For the run with advisories, each fix gets a record that names it, as its label says.

example:
  python -m tallygate.bench.history_blocking clones/ security-fixes.jsonl
"""

import json
import random
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tallygate.bench.history_fit import HELD_OUT_FILE
from tallygate.bench.labelled_fixes import Labelled, each_clone, parser_for, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.flow.executor import facts_bytes
from tallygate.flow.judging import judge
from tallygate.gates.regressions import GATE
from tallygate.producers.advisories.records import Advisory
from tallygate.producers.history import PRODUCER
from tallygate.producers.history.fixes.weights import Model, fitted
from tallygate.producers.history.index import Index
from tallygate.producers.history.measure import measure as measure_history


class Trial(NamedTuple):
    commit: str
    name: str
    change: Change
    advisories: tuple[Advisory, ...] = ()


@cache
def held_out(name: str) -> Model:
    """Weights that have not seen the repository OWNER/NAME. `history_fit --write` stores them."""
    stored = json.loads(HELD_OUT_FILE.read_bytes())
    return Model.from_json(stored[name]) if name in stored else fitted()


def outcome(repo: Repo, row: Labelled, index: Index | None = None) -> Json:
    """The gate's `status` and `findings` for the revert of a fix, or for any other commit itself.

    One `Index(repo)` for all the rows of a repository saves time, and changes no answer.
    """
    commit = repo.resolve(row.commit)
    change = revert_of(repo, commit) if row.is_fix else Change.of_commit(repo, commit)
    return judged(change, held_out(row.repo), index)


def judged(
    change: Change, model: Model, index: Index | None, advisories: Sequence[Advisory] = ()
) -> Json:
    report = measure_history(change, pickaxe=True, advisories=advisories, model=model, index=index)
    return judge(GATE, {"history": facts_bytes(PRODUCER, report)}, Policy())


def revert_of(repo: Repo, commit: str) -> Change:
    before = repo.commit(repo.commit(commit).parents[0]).tree
    return Change(repo, commit, repo.scratch_commit(before, commit), commit)


def _trials(repo: Repo, row: Labelled) -> Iterator[Trial]:
    commit = repo.resolve(row.commit)
    if row.is_fix:
        revert = revert_of(repo, commit)
        yield Trial(commit, "reverts without advisories", revert)
        if records := tuple(Advisory(name, (), "", (), (commit,)) for name in row.advisories):
            yield Trial(commit, "reverts with advisories", revert, records)
    else:
        yield Trial(commit, "ordinary commits", Change.of_commit(repo, commit))
        if repo.commit(commit).parents:
            yield Trial(commit, "reverts of ordinary commits", revert_of(repo, commit))


def _recent(repo: Repo, fixes: set[str], count: int) -> Iterator[Trial]:
    """A seeded sample of the last thousand commits, which nobody labelled."""
    commits = repo.git("rev-list", "--no-merges", "-1000", repo.resolve("HEAD")).decode().split()
    random.Random(0).shuffle(commits)
    for commit in [each for each in commits if each not in fixes][:count]:
        yield Trial(commit, "recent commits", Change.of_commit(repo, commit))


def measure(arguments: Namespace) -> Json:
    results = []
    for repo, rows in each_clone(arguments.clones, arguments.labels):
        planned = [trial for row in rows for trial in _trials(repo, row)]
        planned += _recent(repo, {row.commit for row in rows if row.is_fix}, arguments.recent)
        name, index = rows[0].repo, Index(repo)
        for commit, trial, change, advisories in planned:
            status = judged(change, held_out(name), index, advisories)["status"]
            results.append({"repo": name, "commit": commit, "trial": trial, "status": status})

    def share(trial: str, status: str) -> Json:
        return rate((r["repo"], r["status"] == status) for r in results if r["trial"] == trial)

    trials = sorted({result["trial"] for result in results})
    return {f"{trial} blocked": share(trial, "block") for trial in trials} | {
        "ordinary commits warned": share("ordinary commits", "advise"),
        "audits that could not measure": sum(r["status"] == "incomplete" for r in results),
        "results": results,
    }


if __name__ == "__main__":
    parser = parser_for("history_blocking", __doc__)
    parser.add_argument(
        "--recent", type=int, default=0, metavar="N", help="also N recent commits of each clone"
    )
    raise SystemExit(run(parser, measure))
