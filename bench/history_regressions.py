"""How often the regressions gate blocks a real commit that reopened a hole.

Each commit is audited against its parent, with no advisories. Whether a block is on the lost
protection takes a reader to say, so the JSON lists the blocking findings.

example:
  python -m tallygate.bench.history_regressions clones/ real-regressions.jsonl --json
"""

from argparse import Namespace

from tallygate.bench.history_blocking import Trial, judged
from tallygate.bench.labelled_fixes import each_clone, parser_for, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.producers.history.fixes.weights import fitted


def measure(arguments: Namespace) -> Json:
    results = []
    for repo, rows in each_clone(arguments.clones, arguments.labels):
        commits = [repo.resolve(row.commit) for row in rows]
        trials = [Trial(each, "regressions", Change.of_commit(repo, each)) for each in commits]
        for commit, result in zip(commits, judged(repo, trials, fitted()), strict=True):
            blocks = [each for each in result.get("findings", ()) if each["level"] == "block"]
            results.append({"repo": rows[0].repo, "commit": commit, "blocks": blocks})
    blocked = rate((str(each["repo"]), bool(each["blocks"])) for each in results)
    return {"regressions blocked": blocked, "results": results}


if __name__ == "__main__":
    raise SystemExit(run(parser_for("history_regressions", __doc__), measure))
