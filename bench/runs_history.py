"""Audits a real project's latest commits with their tests, as they are or with fixes hollowed out.

CLONE has its dependencies installed, or finds them in the virtual environment that is active or
that holds tallygate. With --install, each commit is checked out in it, and CMD runs whenever a
lockfile differs from the last one's. Real commits are taken to be sound, so each block is printed
for a reader to judge. --hollow takes the commits that say that they fix something and whose tests
detect it, and audits each twice more: with the fix dropped, and with the fix already in the base,
so that its tests pass without it. With --sample, only so many of the commits that change both code
and tests are audited, and a fix need not be called one.

example:
  python -m tallygate.bench.runs_history click --commits 50 --hollow
"""

import os
import random
import subprocess
import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from tallygate.bench.script import plain_parser, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.facts import FactReport
from tallygate.core.git import Repo
from tallygate.core.progress import say
from tallygate.core.text import to_git
from tallygate.flow.audit import Audit
from tallygate.flow.executor import Outcome, run_in_process
from tallygate.flow.verdict import findings_of
from tallygate.producers.deps.formats import format_of
from tallygate.producers.runs.crossing import Crossing
from tallygate.producers.runs.facts import DETECTION, SAID

DROPPED, _AS_IT_IS = "With the fix dropped", "As committed"


def audited(change: Change, command: str | None) -> Outcome:
    options = {"run_tests": True, "test": command}
    return run_in_process(Audit.of(change, options=options, gates=["runs"]))


def commit_on(repo: Repo, parent: str, files: Mapping[str, bytes | None], message: str) -> str:
    """Made in the scratch repository, so that the clone gains nothing."""
    rows = ""
    for path, data in files.items():
        blob = data is not None and repo.git("hash-object", "-w", "--stdin", stdin=data).decode()
        rows += f"100644 {blob.strip()}\t{path}\0" if blob else f"0 {'0' * 40}\t{path}\0"
    repo.git("read-tree", parent)
    repo.git("update-index", "-z", "--index-info", stdin=to_git(rows))
    person = "Bench <bench@example.invalid> 1700000000 +0000"
    tree = repo.git("write-tree").decode().strip()
    text = f"tree {tree}\nparent {parent}\nauthor {person}\ncommitter {person}\n\n{message}\n"
    made = repo.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())
    return made.decode().strip()


def hollowed(change: Change, subject: str) -> dict[str, Change]:
    repo, crossing = change.repo, Crossing(change)
    dropped = commit_on(repo, change.base, crossing.head_tests, subject)
    fixed = commit_on(repo, change.head, crossing.base_tests, "Start")
    idle = commit_on(repo, fixed, crossing.head_tests, subject)
    return {
        DROPPED: Change(repo, change.base, dropped, change.base),
        "With the fix already in the base": Change(repo, fixed, idle, fixed),
    }


def fix_of(outcome: Outcome, otherwise: str) -> str:
    """The subject under which a change whose new tests detect it is hollowed out, if any."""
    report = FactReport.from_json(outcome.facts["runs"])
    is_shown = any(f.detail["new"] and f.detail["detecting"] for f in report.of(DETECTION))
    return "".join(fact.detail["fix"] for fact in report.of(SAID)) or otherwise if is_shown else ""


def show(label: str, change: Change, command: str | None) -> Outcome:
    started = time.monotonic()
    outcome = audited(change, command)
    verdict = outcome.verdict
    rules = Counter(finding["rule"] for finding in findings_of(verdict))
    say(f"{verdict['verdict']:10} {time.monotonic() - started:5.1f} s {label} {dict(rules)}")
    for finding in (each for each in findings_of(verdict) if each["level"] == "block"):
        say(f"    {finding['rule']}: {finding['message'][:200]}")
    for gap in verdict["notEvaluated"]:
        say(f"    gap: {gap['reason'][:250]}")
    return outcome


def chosen(repo: Repo, arguments: Namespace) -> list[Change]:
    """From the oldest, so that each head's run serves as the next base's."""
    listing = ("rev-list", "--first-parent", f"-{arguments.commits}", repo.resolve(arguments.head))
    changes = [Change.of_commit(repo, each) for each in repo.git(*listing).decode().split()[::-1]]
    if not arguments.sample:
        return changes
    both = [c for c in changes if (sides := Crossing(c)).tests and sides.code_changed]
    drawn = random.Random(1).sample(range(len(both)), min(arguments.sample, len(both)))
    return [both[at] for at in sorted(drawn)]


def measure(arguments: Namespace) -> Json:
    os.environ.setdefault("VIRTUAL_ENV", sys.prefix)
    tally: dict[str, Counter[str]] = {}
    installed: object = None
    with Repo(arguments.clone) as repo:
        for change in chosen(repo, arguments):
            if arguments.install:
                subprocess.run(["git", "checkout", "-q", change.head], cwd=repo.root, check=True)
                locks = {p: entry for p, entry in change.after.entries.items() if format_of(p)}
                if locks != installed:
                    shell = ["sh", "-c", arguments.install]
                    subprocess.run(shell, cwd=repo.root, check=True, capture_output=True)
                installed = locks
            label = f"{change.head[:8]} {repo.commit(change.head).subject[:60]}"
            outcomes = {_AS_IT_IS: show(label, change, arguments.test)}
            subject = fix_of(outcomes[_AS_IT_IS], "Fix a fault" if arguments.sample else "")
            for kind, fake in (
                hollowed(change, subject).items() if arguments.hollow and subject else ()
            ):
                outcomes[kind] = show(f"  [{kind}]", fake, arguments.test)
            for kind, outcome in outcomes.items():
                tally.setdefault(kind, Counter())[outcome.verdict["verdict"]] += 1
    columns = {"Passed": "pass", "Blocked": "block", "Could not measure": "incomplete"}
    return {kind: {title: n[key] for title, key in columns.items()} for kind, n in tally.items()}


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--head", default="HEAD")
    parser.add_argument("--sample", type=int, metavar="N", help="a seeded sample of this size")
    parser.add_argument("--test", metavar="CMD")
    parser.add_argument("--install", metavar="CMD")
    parser.add_argument("--hollow", action="store_true")
    raise SystemExit(run(parser, measure))
