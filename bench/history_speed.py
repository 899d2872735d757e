"""The history producer beside the git commands that give the same answers.

For every clone in the folder that has enough history: agreement with `git blame` and speed on a
change of 100 or more files, origins for 200 or more lines, and small changes in a long history.
Each side is a whole process, and they take turns. A ratio is the median over the rounds.

example:
  python -m tallygate.bench.history_speed clones/ --only axe-core --rounds 5
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from tallygate.bench.intervals import cluster_bootstrap
from tallygate.bench.labelled_fixes import parser_for, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import EXIT_BLOCKED, CannotMeasure
from tallygate.core.git import Repo
from tallygate.core.progress import say
from tallygate.core.text import to_git
from tallygate.producers.history.statements import runs_of

_BLAMED = re.compile(rb"(?m)^([0-9a-f]{40}) \d+ (\d+) (\d+)$")
_MANY_FILES, _MANY_LINES, _LONG_HISTORY = 100, 200, 20_000
_PROBES_TIMED = 20
_SMALL_CHANGES = 5

Lines = dict[str, dict[int, Json]]


def _history(change: Change, *flags: str) -> tuple[Json, float]:
    """The report of a new process, and the megabytes that it or any of its children needed."""
    command = [sys.executable, "-m", "tallygate", "history", "--json", *flags]
    command += [f"--repo={change.repo.root}", f"--base={change.base}", f"--head={change.head}"]
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, EXIT_BLOCKED):
            raise CannotMeasure(f"`{' '.join(command)}` failed", "Use complete clones.")
        output.seek(0)
        return json.load(output), usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _deleted(change: Change) -> Lines:
    lines: Lines = defaultdict(dict)
    for fact in _history(change, "--no-origins")[0]["facts"]:
        if fact["kind"] != "history":
            continue
        for file in fact["detail"]["byFile"]:
            numbers = (n for span in file["ranges"] for n in range(span["start"], span["end"] + 1))
            unlisted = {"blameCommit": fact["evidence"]["commit"], "role": "other"}
            lines[file["file"]] |= dict.fromkeys(numbers, unlisted)
        for line in fact["detail"]["lines"]:
            lines[line["file"]][line["line"]] = line
    return lines


def _git_blame(change: Change, lines: Lines) -> dict[tuple[str, int], str]:
    blamed: dict[tuple[str, int], str] = {}
    for path, numbers in lines.items():
        ranges = [f"-L{first},{last}" for first, last in runs_of(numbers)]
        output = change.repo.git("blame", "--incremental", *ranges, change.base, "--", path)
        for commit, first, length in _BLAMED.findall(output):
            blamed |= {(path, int(first) + n): commit.decode() for n in range(int(length))}
    return blamed


def _probes(lines: Lines) -> list[tuple[str, str]]:
    each = ((path, line) for path in lines for line in lines[path].values())
    texts = {(path, line["text"].strip()) for path, line in each if line["role"] == "source"}
    return sorted(pair for pair in texts if len(pair[1]) >= 12 and b"\0" not in to_git(pair[1]))


def _git_pickaxe(change: Change, probes: list[tuple[str, str]]) -> None:
    for path, text in probes:
        change.repo.git("log", "--format=%H", f"-S{text}", change.base, "--", path)


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _summary(values: list[float], unit: str) -> str:
    low, high = cluster_bootstrap([[value] for value in values], median) or (0, 0)
    return f"{median(values):.2f} {unit}, 95% interval {low:.2f} to {high:.2f}"


def _large_change(repo: Repo) -> tuple[Change, Lines] | None:
    """The shortest of a series of ranges up to HEAD that deletes from enough files."""
    for back in (10, 15, 20, 30, 45, 70, 100, 150, 220, 330, 500, 750):
        if not repo.find(f"HEAD~{back}"):
            break
        change = Change.between(repo, f"HEAD~{back}")
        if len(change.files) >= _MANY_FILES:
            lines = _deleted(change)
            if len(lines) >= _MANY_FILES and len(_probes(lines)) >= _MANY_LINES:
                return change, lines
    return None


def _race(change: Change, lines: Lines, rounds: int) -> Iterator[tuple[str, str]]:
    probes, chance = _probes(lines), random.Random(0)
    blame, origins = [], []
    for _ in range(rounds):
        theirs = _seconds(partial(_git_blame, change, lines))
        blame.append(theirs / _seconds(partial(_history, change, "--no-origins")))
        sample = chance.sample(probes, _PROBES_TIMED)
        theirs = _seconds(partial(_git_pickaxe, change, sample)) * len(probes) / len(sample)
        origins.append(theirs / _seconds(partial(_history, change, "--origins")))
    yield f"blame of {len(lines)} files", _summary(blame, "times as fast as git")
    yield f"origins of {len(probes)} lines", _summary(origins, "times as fast as git")


def _small_changes(repo: Repo) -> Iterator[tuple[Change, Lines]]:
    for commit in (
        repo.git("rev-list", "--no-merges", "-300", repo.resolve("HEAD")).decode().split()
    ):
        change = Change.of_commit(repo, commit)
        if len(change.files) <= 5 and 1 <= len(_probes(lines := _deleted(change))) <= 10:
            yield change, lines


def _overhead(repo: Repo, rounds: int) -> Iterator[tuple[str, str]]:
    plain, traced, peak = [], [], 0.0
    for _, (change, lines) in zip(range(_SMALL_CHANGES), _small_changes(repo), strict=False):
        peak = max(peak, _history(change, "--origins", "--pickaxe")[1])
        for _ in range(rounds):
            blame = _seconds(partial(_git_blame, change, lines))
            both = blame + _seconds(partial(_git_pickaxe, change, _probes(lines)))
            plain.append(_seconds(partial(_history, change, "--no-origins")) - blame)
            traced.append(_seconds(partial(_history, change, "--origins", "--pickaxe")) - both)
    if plain:
        yield "small change, blame", _summary(plain, "s more than git")
        yield "small change, origins and pickaxe", _summary(traced, "s more than git")
        yield "small change, peak memory", f"{peak:.0f} MB"


def measure(arguments: Namespace) -> Json:
    figures: Json = {}
    agreement: list[tuple[str, bool]] = []
    differing: Counter[str] = Counter()
    folders: list[Path] = sorted(each for each in arguments.clones.iterdir() if each.is_dir())
    for folder in (each for each in folders if each.name in (arguments.only or [each.name])):
        say(folder.name)
        with Repo(folder) as repo:
            results: list[tuple[str, str]] = []
            if large := _large_change(repo):
                for (path, number), commit in _git_blame(*large).items():
                    agrees = large[1][path][number]["blameCommit"] == commit
                    agreement.append((folder.name, agrees))
                    differing[f"{folder.name}: {path}"] += not agrees
                results += _race(*large, arguments.rounds) if arguments.rounds else ()
            length = int(repo.git("rev-list", "--count", repo.resolve("HEAD")))
            if length >= _LONG_HISTORY and arguments.rounds:
                results += _overhead(repo, arguments.rounds)
        figures |= {f"{folder.name}, {name}": figure for name, figure in results}
    return figures | {
        "lines agreeing with git blame": rate(agreement),
        "differing": [*(+differing).items()],
    }


if __name__ == "__main__":
    parser = parser_for("history_speed", __doc__, labels=False)
    parser.add_argument("--only", action="append", metavar="NAME", help="this clone; repeatable")
    parser.add_argument("--rounds", type=int, default=5, help="0 checks agreement alone")
    raise SystemExit(run(parser, measure))
