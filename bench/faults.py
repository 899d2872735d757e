"""Kills, a full disk and concurrency: `python -m tallygate.bench.faults`.

After each fault the same command runs again with nothing cleaned up, and must give the bytes of
an undisturbed run. The example blocks and the round fails, so a pass after a fault would be false.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tallygate.bench.cases import BUNDLED
from tallygate.bench.script import plain_parser, run
from tallygate.bench.timing import TALLYGATE, timed
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.flow.keys import PACKAGE
from tallygate.workflow.example import EXAMPLE_BASE, build_example
from tallygate.workflow.fabricate import build_repository


@dataclass(frozen=True)
class Job:
    name: str
    command: Callable[[Path, Path], list[object]]
    """From its output folder and its cache."""
    exit_code: int
    results: tuple[str, ...]

    def read(self, out: Path) -> dict[str, bytes]:
        files = (file for pattern in self.results for file in out.glob(pattern))
        return {str(file.relative_to(out)): file.read_bytes() for file in files}


class Trial:
    """One job, with what it gives when nothing disturbs it."""

    def __init__(self, job: Job, folder: Path) -> None:
        self.job = job
        clean = timed(job.command(folder / "out", folder / "cache"))
        self.seconds, self.expected = clean.seconds, job.read(folder / "out")
        if clean.exit_code != job.exit_code or not self.expected:
            raise SystemExit(f"{job.name} fails with no fault: exit {clean.exit_code}")

    def recovers(self, out: Path, cache: Path) -> bool:
        """Whether all that the fault left is right, and the next run completes it."""
        honest = self.job.read(out).items() <= self.expected.items()
        again = timed(self.job.command(out, cache)).exit_code
        return honest and again == self.job.exit_code and self.job.read(out) == self.expected

    def killed(self, folder: Path, share: float) -> bool:
        command = [str(word) for word in self.job.command(folder / "out", folder / "cache")]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdout=quiet, stderr=quiet, start_new_session=True) as job:
            time.sleep(self.seconds * share)
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
        if job.returncode != -signal.SIGKILL:
            # It had already ended, which tries nothing.
            shutil.rmtree(folder)
            return self.killed(folder, share * 0.9)
        return self.recovers(folder / "out", folder / "cache")

    def starved(self, disk: Path, free: int) -> bool:
        """`disk` is filled until only `free` bytes are left for the output and the cache."""
        with tempfile.TemporaryDirectory(dir=disk) as name:
            folder = Path(name)
            (folder / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free))
            exit_code = timed(self.job.command(folder / "out", folder / "cache")).exit_code
            whole = (
                exit_code == self.job.exit_code and self.job.read(folder / "out") == self.expected
            )
            (folder / "filler").unlink()
            return (whole or exit_code in (1, 2)) and self.recovers(
                folder / "out", folder / "cache"
            )

    def crowded(self, folder: Path) -> list[bool]:
        def one(out: Path) -> bool:
            exit_code = timed(self.job.command(out, folder / "cache")).exit_code
            return exit_code == self.job.exit_code and self.job.read(out) == self.expected

        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(one, [folder / f"out{number}" for number in range(4)]))


def jobs(folder: Path) -> Iterator[Job]:
    build_example(repo := folder / "example")
    cases = folder / "cases"
    for case in (*BUNDLED.glob("order-search-?"), *BUNDLED.glob("account-update-?")):
        shutil.copytree(case, cases / case.name)
    results = ("verdict.json", "facts/*.json", "gates/*.json", "report.*", "audit.sarif")

    def audit(out: Path, cache: Path) -> list[object]:
        places = ("--out", out, "--cache", cache)
        return [*TALLYGATE, "audit", "--repo", repo, "--base", EXAMPLE_BASE, *places]

    def snakemake(out: Path, cache: Path) -> list[object]:
        config = {"repo": repo, "base": EXAMPLE_BASE, "out": out, "cache": cache}
        return [
            *(sys.executable, "-m", "snakemake", "--snakefile", PACKAGE / "Snakefile"),
            *("--cores", "all", "--directory", out.parent / "work", "--config"),
            *(f"{key}={value}" for key, value in config.items()),
        ]

    def bandit_round(out: Path, _cache: Path) -> list[object]:
        design = ("--cases", cases, "--runs", 2, "--seed", 1)
        return [*TALLYGATE, "bench", "round", "--adjudicator", "bandit", *design, "--out", out]

    # `scores.json` also has the time that the answers took.
    yield Job("bench round", bandit_round, 10, ("scores.csv", "verdicts.json", "reports/*"))
    yield Job("tallygate audit", audit, 10, results)
    yield Job("snakemake", snakemake, 0, results)

    def with_runs(out: Path, cache: Path) -> list[object]:
        return [*audit(out, cache), "--run-tests"]

    # What a test prints when it fails differs from one run to the next, and the findings do not.
    yield Job("tallygate audit --run-tests", with_runs, 10, ("audit.sarif", "gates/mutants.json"))

    long = folder / "long"
    build_repository(long, _long_history())

    def indexed(out: Path, cache: Path) -> list[object]:
        places = ("--out", out, "--cache", cache, "--gate", "regressions")
        return [*TALLYGATE, "audit", "--repo", long, "--base", "HEAD~1", *places]

    yield Job("tallygate audit, writing the history index", indexed, 10, results)


def _long_history() -> Iterator[Json]:
    """Enough commits that the index is worth saving, and a last one that undoes a fix."""
    guard = (
        "def read(name):\n    if '..' in name:\n        raise ValueError\n    return open(name)\n"
    )
    yield {"message": "Stop path traversal (CVE-2099-0001)", "files": {"app.py": guard}}
    for number in range(1, 150):
        values = "".join(f"value_{n} = compute({n})\n" for n in range(number))
        yield {"message": f"Add value {number}", "files": {"app.py": values + guard}}
    yield {"message": "Tidy", "files": {"app.py": "def read(name):\n    return open(name)\n"}}


def _counted(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def _with_own_disk(arguments: Namespace) -> Json:
    """Measures in a process for which bubblewrap has mounted 16 MB of memory as the disk."""
    if not shutil.which("bwrap"):
        raise CannotMeasure("--own-disk needs bubblewrap", "Install it, or use --small-disk.")
    with tempfile.TemporaryDirectory() as disk:
        command = ["bwrap", "--dev-bind", "/", "/", "--size", str(2**24), "--tmpfs", disk]
        command += [sys.executable, "-P", "-m", "tallygate.bench.faults", f"--small-disk={disk}"]
        command += [f"--kills={arguments.kills}", f"--seed={arguments.seed}", "--json"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise CannotMeasure("the trials failed under bubblewrap", "Try --small-disk.")
    return dict(json.loads(done.stdout))


def measure(arguments: Namespace) -> Json:
    if arguments.own_disk:
        return _with_own_disk(arguments)
    disk, chance = arguments.small_disk, random.Random(arguments.seed)
    if disk and shutil.disk_usage(disk).total > 2**26:
        raise UsageError("--small-disk is filled up", "Name a mount of under 64 MB.")
    figures = {}
    with tempfile.TemporaryDirectory() as name:
        chosen = list(jobs(Path(name)))
        for number, job in enumerate(chosen):
            folder = Path(name, str(number))
            trial = Trial(job, folder / "clean")
            kills = range(number, arguments.kills, len(chosen))
            row = figures[job.name] = {
                "Killed": _counted([trial.killed(folder / str(n), chance.random()) for n in kills]),
                "Four at once": _counted(trial.crowded(folder / "crowd")),
            }
            if disk:
                spaces = (0, 20_000, 80_000, 150_000, 250_000)
                row["Full disk"] = _counted([trial.starved(disk, free) for free in spaces])
    return figures


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("--kills", type=int, default=50, help="in all")
    parser.add_argument("--seed", type=int, default=1)
    disk = parser.add_mutually_exclusive_group().add_argument
    disk("--small-disk", type=Path, help="a mount of a few MB that may be filled")
    disk("--own-disk", action="store_true", help="make such a mount, with bubblewrap")
    raise SystemExit(run(parser, measure))
