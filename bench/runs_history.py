"""Audits a real project's latest commits with their tests, as they are or with fixes hollowed out.

    python -m tallygate.bench.runs_history CLONE --commits 50 [--hollow] [--install CMD]

CLONE has its dependencies installed. With --install, each commit is checked out in it, and CMD
runs whenever a lockfile differs from the last one's. Real commits are taken to be sound, so each
block is printed for a reader to judge. --hollow takes the commits that say that they fix something
and whose tests detect it, and audits each twice more: with the fix dropped, and with the fix
already in the base, so that its tests pass without it.
"""

import argparse
import subprocess
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from tallygate.core.change import Change
from tallygate.core.facts import FactReport
from tallygate.core.git import Repo
from tallygate.core.text import to_git
from tallygate.flow.audit import Audit
from tallygate.flow.executor import Outcome, run_in_process
from tallygate.flow.verdict import findings_of
from tallygate.producers.deps.formats import format_of
from tallygate.producers.runs.crossing import Crossing
from tallygate.producers.runs.facts import DETECTION, SAID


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
        "fix dropped": Change(repo, change.base, dropped, change.base),
        "passes without": Change(repo, fixed, idle, fixed),
    }


def fix_of(outcome: Outcome) -> str:
    report = FactReport.from_json(outcome.facts["runs"])
    is_shown = any(f.detail["new"] and f.detail["detecting"] for f in report.of(DETECTION))
    return "".join(fact.detail["fix"] for fact in report.of(SAID)) if is_shown else ""


def show(label: str, outcome: Outcome, started: float) -> str:
    verdict = outcome.verdict
    rules = Counter(finding["rule"] for finding in findings_of(verdict))
    print(f"{verdict['verdict']:10} {time.monotonic() - started:5.1f} s {label} {dict(rules)}")
    for finding in (each for each in findings_of(verdict) if each["level"] == "block"):
        print(f"    {finding['rule']}: {finding['message'][:200]} {finding.get('details', [])[:1]}")
    for gap in verdict["notEvaluated"]:
        print(f"    gap: {gap['reason'][:250]}")
    return str(verdict["verdict"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--head", default="HEAD")
    parser.add_argument("--test")
    parser.add_argument("--install")
    parser.add_argument("--hollow", action="store_true")
    options = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    installed: object = None
    with Repo(options.clone) as repo:
        listing = ("rev-list", "--first-parent", f"-{options.commits}", repo.resolve(options.head))
        for commit in reversed(repo.git(*listing).decode().split()):
            change = Change.of_commit(repo, commit)
            if options.install:
                subprocess.run(["git", "checkout", "-q", commit], cwd=repo.root, check=True)
                locks = {p: entry for p, entry in change.after.entries.items() if format_of(p)}
                if locks != installed:
                    shell = ["sh", "-c", options.install]
                    subprocess.run(shell, cwd=repo.root, check=True, capture_output=True)
                installed = locks
            started, label = time.monotonic(), f"{commit[:8]} {repo.commit(commit).subject[:60]}"
            outcome = audited(change, options.test)
            tally["real", show(label, outcome, started)] += 1
            if options.hollow and (subject := fix_of(outcome)):
                for kind, fake in hollowed(change, subject).items():
                    started = time.monotonic()
                    tally[kind, show(f"  [{kind}]", audited(fake, options.test), started)] += 1
    for (kind, verdict), number in sorted(tally.items()):
        print(f"{kind}: {verdict} {number}")


if __name__ == "__main__":
    main()
