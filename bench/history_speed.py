"""`history --no-origins` beside one `git blame -L` for each file, on a change of 100 or more files.

It runs with an empty index, and with the one that a run on a neighbouring range left: as many
commits, five earlier. Each side is a whole process, and they take turns. A ratio says how many
times as fast as git we are, and is the median over the rounds. The interval is over the projects.

example:
  python -m tallygate.bench.history_speed clones/ --only wagtail/wagtail
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from argparse import Namespace
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tallygate.bench.figures.clones import clone_of
from tallygate.bench.intervals import cluster_bootstrap
from tallygate.bench.script import clones_parser, run
from tallygate.bench.timing import TALLYGATE
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import EXIT_BLOCKED, CannotMeasure, UsageError
from tallygate.core.git import Repo
from tallygate.core.progress import say
from tallygate.producers.history.statements import runs_of

_BLAMED = re.compile(rb"(?m)^([0-9a-f]{40}) \d+ (\d+) (\d+)$")
_MANY_FILES, _SHIFT = 100, 5
_PROJECTS = (
    "dequelabs/axe-core",
    "ipython/ipython",
    "twisted/twisted",
    "urllib3/urllib3",
    "wagtail/wagtail",
)

Lines = dict[str, dict[int, Json]]


class _Run(NamedTuple):
    document: Json
    seconds: float
    cpu_seconds: float


def _tallygate(change: Change, *words: str, cache: str | None = None) -> _Run:
    """A new process. With no cache named, it gets an empty one."""
    command = [*TALLYGATE, *words, "--json", f"--repo={change.repo.root}"]
    command += [f"--base={change.base}", f"--head={change.head}"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as empty:
        env, start = os.environ | {"TALLYGATE_CACHE": cache or empty}, time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=env)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, EXIT_BLOCKED):
            raise CannotMeasure(f"`{' '.join(command)}` failed", "Use complete clones.")
        output.seek(0)
        return _Run(json.load(output), seconds, usage.ru_utime + usage.ru_stime)


def _deleted(document: Json) -> Lines:
    lines: Lines = defaultdict(dict)
    for fact in document["facts"]:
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


def _large_change(repo: Repo) -> int | None:
    """The shortest of a series of ranges up to HEAD that deletes from enough files."""
    for back in (10, 15, 20, 30, 45, 70, 100, 150, 220, 330, 500, 750):
        if not repo.find(f"HEAD~{back + _SHIFT}"):
            break
        change = Change.between(repo, f"HEAD~{back}")
        counts = repo.git("diff-tree", "-r", "-M", "--numstat", change.base, change.head)
        if len(re.findall(rb"(?m)^\d+\t[1-9]", counts)) >= _MANY_FILES:
            return back
    return None


def _children_cpu() -> float:
    return sum(os.times()[2:4])


def _race(repo: Repo, back: int, rounds: int) -> tuple[dict[str, float], int, list[bool]]:
    """The median ratios, the number of files, and whether git agrees on each line."""
    change = Change.between(repo, f"HEAD~{back}")
    neighbour = Change.between(repo, f"HEAD~{back + _SHIFT}", f"HEAD~{_SHIFT}")
    ratios: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        _tallygate(neighbour, "history", "--no-origins", cache=f"{scratch}/earlier")
        for number in range(rounds):
            cold = _tallygate(change, "history", "--no-origins")
            lines = _deleted(cold.document)
            start, cpu = time.perf_counter(), _children_cpu()
            blamed = _git_blame(change, lines)
            seconds, cpu = time.perf_counter() - start, _children_cpu() - cpu
            # Each round gets the index as that run left it.
            cache = shutil.copytree(f"{scratch}/earlier", f"{scratch}/{number}")
            warm = _tallygate(change, "history", "--no-origins", cache=cache)
            if warm.document != cold.document:
                raise CannotMeasure(f"the index changed the facts of {repo.root}", "Report this.")
            for name, ours in (("Cold", cold), ("After a neighbour", warm)):
                ratios[name].append(seconds / ours.seconds)
                ratios[f"{name}, by CPU time"].append(cpu / ours.cpu_seconds)
    agreed = [lines[path][n]["blameCommit"] == commit for (path, n), commit in blamed.items()]
    return {name: median(each) for name, each in ratios.items()}, len(lines), agreed


def _with_interval(values: list[float]) -> str:
    low, high = cluster_bootstrap([[value] for value in values], median) or (0, 0)
    return f"{median(values):.1f} ({low:.1f} to {high:.1f})"


def _against_git(arguments: Namespace) -> Json:
    table: Json = {}
    ratios: dict[str, list[float]] = defaultdict(list)
    agreement: list[bool] = []
    for name in arguments.only or _PROJECTS:
        say(name)
        with Repo(_clone(arguments.clones, name)) as repo:
            if not (back := _large_change(repo)):
                raise CannotMeasure(f"{name} has too little history", "Name a larger project.")
            found, files, agreed = _race(repo, back, arguments.rounds)
        table[name] = {"Files": str(files), "Lines as git blames them": _share(agreed)}
        table[name] |= {title: f"{ratio:.1f}" for title, ratio in found.items()}
        agreement += agreed
        for title, ratio in found.items():
            ratios[title].append(ratio)
    overall = {title: _with_interval(each) for title, each in ratios.items()}
    return table | {
        "Median": {"Files": "", "Lines as git blames them": _share(agreement)} | overall
    }


def _share(agreed: list[bool]) -> str:
    return f"{sum(agreed):,} of {len(agreed):,}"


def _clone(clones: Path, name: str) -> Path:
    if not (found := clone_of(clones, name)):
        raise CannotMeasure(f"{clones} has no clone of {name}", f"Clone it to {clones / name}.")
    return found


def measure(arguments: Namespace) -> Json:
    if arguments.rounds < 1:
        raise UsageError("--rounds is less than 1", "Give 1 or more.")
    return _against_git(arguments)


if __name__ == "__main__":
    parser = clones_parser(__doc__)
    add = parser.add_argument
    add("--only", action="append", metavar="OWNER/NAME", help="this project; repeatable")
    add("--rounds", type=int, default=3, help="default: 3")
    raise SystemExit(run(parser, measure))
