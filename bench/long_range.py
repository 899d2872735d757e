"""Times one `check` of a project's last commits, beside another installation of tallygate.

Each is a whole process with all default gates and an empty cache, and they take turns. Memory is
the most that the process and its children held at one time, with shared pages counted once.

example:
  python -m tallygate.bench.long_range clones/sympy/sympy --peer OLD_VENV/bin/tallygate
"""

import os
import subprocess
import tempfile
import time
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from tallygate.bench.script import run
from tallygate.bench.timing import TALLYGATE, Timed
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.git import Repo
from tallygate.core.progress import say

_SECONDS_BETWEEN_LOOKS = 0.1


def _held(process: psutil.Process) -> int:
    """In bytes. Where the system cannot share out the pages, each process counts all of its own."""
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            memory = each.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total


def _check(program: Sequence[str], change: Change) -> Timed:
    command = [*program, "check", "--json", f"--repo={change.repo.root}"]
    command += [f"--base={change.base}", f"--head={change.head}"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as empty:
        env, start, most = os.environ | {"TALLYGATE_CACHE": empty}, time.perf_counter(), 0
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=env)
        process = psutil.Process(child.pid)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            most = max(most, _held(process))
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        seconds, (_, status, usage) = time.perf_counter() - start, ended
        child.returncode = os.waitstatus_to_exitcode(status)
        # A verdict counts even if it has gaps, which give the same exit code as a failure does.
        output.seek(0)
        if b'"gates"' not in output.read():
            raise CannotMeasure(f"`{' '.join(command)}` gave no verdict", "Run it by hand.")
    return Timed(child.returncode, seconds, usage.ru_utime + usage.ru_stime, most / 2**20)


def measure(arguments: Namespace) -> Json:
    if min(arguments.rounds, arguments.commits) < 1:
        raise UsageError("--rounds or --commits is less than 1", "Give 1 or more.")
    programs: dict[str, Sequence[str]] = {"tallygate": TALLYGATE}
    if peer := arguments.peer:
        if not (peer.is_file() and os.access(peer, os.X_OK)):
            raise UsageError(f"{peer} is not a program", "Name another tallygate's executable.")
        programs["Peer"] = [str(peer.absolute())]
    runs: dict[str, list[Timed]] = {name: [] for name in programs}
    with Repo(arguments.clone) as repo:
        change = Change.between(repo, f"HEAD~{arguments.commits}")
        for name in [*programs] * arguments.rounds:
            say(f"{name} checks {len(change.files):,} files")
            runs[name].append(_check(programs[name], change))
    medians = {
        name: {
            "Wall time": median(each.seconds for each in timings),
            "CPU time": median(each.cpu_seconds for each in timings),
            "Memory": median(each.peak_megabytes for each in timings),
        }
        for name, timings in runs.items()
    }
    table = {
        name: {t: f"{n:,.0f} MB" if t == "Memory" else f"{n:.1f} s" for t, n in row.items()}
        for name, row in medians.items()
    }
    if theirs := medians.get("Peer"):
        table["Ratio"] = {t: f"{n / theirs[t]:.2f}" for t, n in medians["tallygate"].items()}
    return table


if __name__ == "__main__":
    parser = ArgumentParser(
        "python -m tallygate.bench.long_range",
        description=__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("clone", type=Path, help="a clone with its whole history")
    parser.add_argument("--peer", type=Path, metavar="PROGRAM", help="another tallygate")
    parser.add_argument("--commits", type=int, default=500, help="by first parents; default: 500")
    parser.add_argument("--rounds", type=int, default=1, help="default: 1")
    parser.add_argument("--json", action="store_true", help="print JSON")
    raise SystemExit(run(parser, measure))
