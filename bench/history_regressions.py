"""How often the regressions gate blocks a real commit that reopened a hole.

Each commit is audited against its parent, with no advisories. Whether a block is on the lost
protection takes a reader to say, so the JSON lists the blocking findings.

example:
  python -m tallygate.bench.history_regressions clones/ real-regressions.jsonl --json
"""

from argparse import Namespace

from tallygate.bench.history_blocking import outcome
from tallygate.bench.labelled_fixes import each_clone, parser_for, rate, run
from tallygate.core.documents import Json


def measure(arguments: Namespace) -> Json:
    results = []
    for repo, rows in each_clone(arguments.clones, arguments.labels):
        for row in rows:
            blocks = [each for each in outcome(repo, row)["findings"] if each["level"] == "block"]
            results.append({"repo": row.repo, "commit": row.commit, "blocks": blocks})
    blocked = rate((str(each["repo"]), bool(each["blocks"])) for each in results)
    return {"regressions blocked": blocked, "results": results}


if __name__ == "__main__":
    raise SystemExit(run(parser_for("history_regressions", __doc__), measure))
