"""How often the regressions gate blocks the revert of a fix, and an ordinary commit.

A revert goes from the fix to its first parent's tree. An ordinary commit is audited against its
parent. Both run with origins and pickaxe, and with weights fitted without that repository.
For the run with advisories, each fix gets a record that names it, as its label says.

example:
  python -m tallygate.bench.history_blocking clones/ security-fixes.jsonl
"""

import random
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tallygate.analysis.roles import Roles
from tallygate.bench.history_fit import examples_in, held_out_models
from tallygate.bench.labelled_fixes import Labelled, each_clone, parser_for, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import MissingObjects
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.flow.executor import facts_bytes
from tallygate.flow.judging import judge
from tallygate.gates.regressions import GATE
from tallygate.producers.advisories.records import Advisory
from tallygate.producers.history import PRODUCER
from tallygate.producers.history.blame.objects import Objects, without_hash_checks
from tallygate.producers.history.blame.trace import Tracer
from tallygate.producers.history.fixes.classify import Classifier
from tallygate.producers.history.fixes.weights import Model
from tallygate.producers.history.measure import Measurement


class Trial(NamedTuple):
    commit: str
    name: str
    change: Change
    advisories: tuple[Advisory, ...] = ()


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


def judged(repo: Repo, trials: list[Trial], model: Model) -> Iterator[Json]:
    """The gate's result for each. They share one walk, which changes no answer."""
    objects = Objects(repo, Roles(repo.tree(repo.resolve("HEAD"))))
    tracer = Tracer(objects)
    measurements: list[Measurement | None] = []
    with without_hash_checks():
        for trial in trials:
            classifier = Classifier(objects, [trial.change.base], trial.advisories, model)
            measurements.append(None)
            with suppress(MissingObjects):
                planned = Measurement(trial.change, classifier, origins=True, pickaxe=True)
                planned.plan(tracer)
                measurements[-1] = planned
        tracer.run()
    measurements.reverse()
    while measurements:
        result: Json = {"status": "incomplete"}
        with suppress(MissingObjects):
            if measurement := measurements.pop():
                facts = facts_bytes(PRODUCER, measurement.finish(follow=True))
                result = judge(GATE, {"history": facts}, Policy())
        yield result


def measure(arguments: Namespace) -> Json:
    models = held_out_models(examples_in(arguments.clones, arguments.labels))
    results = []
    for repo, rows in each_clone(arguments.clones, arguments.labels):
        planned = [trial for row in rows for trial in _trials(repo, row)]
        planned += _recent(repo, {row.commit for row in rows if row.is_fix}, arguments.recent)
        name = rows[0].repo
        results += [
            {"repo": name, "commit": trial.commit, "trial": trial.name, "status": result["status"]}
            for trial, result in zip(planned, judged(repo, planned, models[name]), strict=True)
        ]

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
