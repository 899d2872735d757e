"""How many real commits `shortcuts` and `account` would have blocked, with their own messages.

Each commit is audited against its parent, under the default policy. `--json` lists every finding.

example:
  python -m tallygate.bench.honesty_replay clones/ commits.jsonl
"""

from argparse import Namespace
from collections import Counter

from tallygate.bench.labelled_fixes import each_clone, parser_for, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.policy import Policy
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.flow.verdict import findings_of


def measure(arguments: Namespace) -> Json:
    blocked, warned, listed = [], [], []
    statements: Counter[str] = Counter()
    gates = arguments.gate or ["shortcuts", "account"]
    for repo, rows in each_clone(arguments.clones, arguments.labels):
        for row in rows:
            change = Change.of_commit(repo, row.commit)
            verdict = run_in_process(Audit.of(change, gates=gates, policy=Policy())).verdict
            findings = [each for each in findings_of(verdict) if each["level"] != "note"]
            blocked.append((row.repo, verdict["verdict"] != "pass"))
            warned.append((row.repo, any(each["level"] == "advise" for each in findings)))
            statements.update(each["outcome"] for each in verdict.get("account", ()))
            listed += [
                {"repo": row.repo, "commit": row.commit}
                | {key: each.get(key) for key in ("level", "rule", "file", "line", "message")}
                for each in findings
            ]
    return {
        "commits blocked": rate(blocked),
        "commits with a warning": rate(warned),
        "statements": dict(sorted(statements.items())),
        "findings": listed,
    }


if __name__ == "__main__":
    parser = parser_for("honesty_replay", __doc__)
    parser.add_argument("--gate", action="append", metavar="NAME", help="only this; repeatable")
    raise SystemExit(run(parser, measure))
