"""How many of a project's own commits would have been blocked.

Each of the last commits on the first-parent line is audited against its parent, under the default
policy. A commit that could not be measured counts as blocked. `--json` lists every finding.

example:
  python -m tallygate.bench.escape_replay clones/ --only urllib3 --only marked --all-gates
"""

from argparse import Namespace
from collections import Counter

from tallygate.bench.escape_cases import blocks_in
from tallygate.bench.script import clones_parser, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.core.progress import say
from tallygate.flow.audit import Audit


def replay(repo: Repo, count: int, gates: list[str], start: str = "HEAD") -> dict[str, list[Json]]:
    """What blocks each commit. No `gates` means all the default ones."""
    commits = repo.git("rev-list", "--first-parent", f"-{count}", repo.resolve(start))
    return {
        commit: blocks_in(Audit.of(Change.of_commit(repo, commit), gates=gates, policy=Policy()))
        for commit in commits.decode().split()
    }


def measure(arguments: Namespace) -> Json:
    figures: Json = {"blocked": []}
    names = arguments.only or sorted(each.name for each in arguments.clones.glob("*/"))
    if not names:
        raise CannotMeasure(f"{arguments.clones} holds no clones", "Clone a project into it.")
    for name in names:
        say(name)
        with Repo(arguments.clones / name) as repo:
            gates = [] if arguments.all_gates else ["escapes"]
            found = replay(repo, arguments.commits, gates, arguments.start)
        by_gate = [{each["gate"] for each in blocks} for blocks in found.values()]
        for gate in sorted({"escapes"}.union(*by_gate)):
            figures[f"{name}, {gate}"] = rate((name, gate in gates) for gates in by_gate)
        if arguments.all_gates:
            figures[f"{name}, all gates"] = rate((name, bool(gates)) for gates in by_gate)
        rules = Counter(rule for blocks in found.values() for rule in {b["rule"] for b in blocks})
        figures[f"{name}, commits by rule"] = dict(sorted(rules.items()))
        figures["blocked"] += [
            {"repo": name, "commit": commit, "findings": blocks}
            for commit, blocks in found.items()
            if blocks
        ]
    return figures


if __name__ == "__main__":
    parser = clones_parser(__doc__)
    parser.add_argument("--only", action="append", metavar="NAME", help="this clone; repeatable")
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--start", default="HEAD", metavar="REV", help="the newest commit")
    parser.add_argument("--all-gates", action="store_true", help="not only `escapes`")
    raise SystemExit(run(parser, measure))
