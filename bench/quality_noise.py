"""How often the quality gates speak up on a healthy project's own commits, with no policy.

The last commits on the first-parent line are audited by all of them. Then `credentials` audits
every commit, in the whole history, that writes a file which holds something like a secret.

example:
  python -m tallygate.bench.quality_noise clones/
"""

from argparse import Namespace
from collections.abc import Iterable

from tallygate.bench.script import clones_parser, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.core.progress import say
from tallygate.core.secrets import find_secrets
from tallygate.core.text import decode
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.flow.verdict import findings_of

_GATES = ["credentials", "crap", "bias", "gherkin", "conform", "depth", "arch", "scan"]


def _verdicts(repo: Repo, commits: Iterable[str], gates: list[str]) -> dict[str, Json]:
    return {
        commit: run_in_process(
            Audit.of(Change.of_commit(repo, commit), gates=gates, policy=Policy())
        ).verdict
        for commit in commits
    }


def _near_secrets(repo: Repo, head: str) -> tuple[int, list[str]]:
    """How many versions of files there are, and the commits that write one with a secret."""
    writers: dict[str, set[str]] = {}
    for commit, file in repo.written(head):
        writers.setdefault(file.id, set()).add(commit)
    held = (blob for blob in writers if find_secrets(decode(repo.blob(blob))))
    return len(writers), sorted({commit for blob in held for commit in writers[blob]})


def measure(arguments: Namespace) -> Json:
    figures: Json = {"findings": []}
    if not (clones := sorted(arguments.clones.glob("*/"))):
        raise CannotMeasure(f"{arguments.clones} holds no clones", "Clone a project into it.")
    for clone in clones:
        say(name := clone.name)
        with Repo(clone) as repo:
            head = repo.resolve("HEAD")
            latest = repo.git("rev-list", "--first-parent", f"-{arguments.commits}", head)
            recent = _verdicts(repo, latest.decode().split(), _GATES)
            versions, commits = _near_secrets(repo, head)
            with_secrets = _verdicts(repo, commits, ["credentials"])
        figures[f"{name}, stopped"] = rate((name, v["verdict"] != "pass") for v in recent.values())
        figures[f"{name}, any finding or gap"] = rate(
            (name, bool(v["notEvaluated"]) or any(findings_of(v))) for v in recent.values()
        )
        stopped = sum(each["verdict"] != "pass" for each in with_secrets.values())
        figures[f"{name}, whole history"] = (
            f"{versions} file versions; {len(commits)} commits write one that holds something "
            f"like a secret; {stopped} stopped"
        )
        figures["findings"] += [
            {"repo": name, "commit": commit} | {key: each[key] for key in ("rule", "file", "level")}
            for commit, verdict in (with_secrets | recent).items()
            for each in findings_of(verdict)
        ]
    return figures


if __name__ == "__main__":
    parser = clones_parser(__doc__)
    parser.add_argument("--commits", type=int, default=300)
    raise SystemExit(run(parser, measure))
