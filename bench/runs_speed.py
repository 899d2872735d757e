"""Times an audit with its tests beside a plain run of them, and its mutants beside mutmut.

Each COMMIT is audited with its base's run in the cache. With --hollow the first is audited once
more with its fix dropped, so that a test newly fails. mutmut is given the functions that the first
commit changes, since it cannot be given lines. Ratios are of processor time. It needs Linux.

mutmut has to be installed beside tallygate, and runs the project's tests with no sandbox.

example:
  python -m tallygate.bench.runs_speed click 3bb230d --hollow --mutmut
"""

import ctypes
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tallygate.bench.runs_history import DROPPED, hollowed
from tallygate.bench.script import plain_parser, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import FactReport
from tallygate.core.git import Repo
from tallygate.core.store import Store
from tallygate.flow import executor
from tallygate.flow.audit import Audit
from tallygate.producers.mutants.facts import MUTANT
from tallygate.producers.runs.choosing import bed_for
from tallygate.runner.checkout import check_out
from tallygate.runner.commands import CommandRunner

_PR_SET_CHILD_SUBREAPER = 36
# mutmut itself uses click, and the tests of click have to import the mutated copy instead.
_MUTMUT_RUN = """
import sys
from mutmut.__main__ import run
for name in [name for name in sys.modules if name.partition(".")[0] == "click"]:
    del sys.modules[name]
run.callback(tuple(sys.argv[1:]), max_children=1)
"""


def row(seconds: float, remark: str = "") -> Json:
    return {"Processor time": f"{seconds:.1f} s", "Beside one plain run": remark}


def timed(work: Callable[[], object]) -> float:
    """A sandbox's first process ends as an orphan, and its time counts only once it is reaped."""

    def spent() -> float:
        time.sleep(0.2)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        return sum(os.times()[:4])

    before = spent()
    work()
    return spent() - before


def with_mutmut(folder: Path, functions: set[tuple[str, str]], test: str) -> tuple[float, int]:
    """It gets the options that the test command gives to pytest."""
    options = shlex.split(test.partition("pytest ")[2])
    paths = sorted({path for path, _ in functions})
    with (folder / "pyproject.toml").open("a") as settings:
        settings.write(
            f'\n[tool.mutmut]\nsource_paths = ["src"]\nonly_mutate = {json.dumps(paths)}\n'
            f"pytest_add_cli_args = {json.dumps(options)}\n"
        )
    names = [f"*{name.rpartition('.')[2]}__mutmut_*" for _, name in sorted(functions) if name]
    command = [sys.executable, "-c", _MUTMUT_RUN, *names]
    try:
        taken = timed(lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True))
    except subprocess.CalledProcessError as error:
        said = " ".join((error.stdout + error.stderr).decode(errors="replace")[-300:].split())
        raise CannotMeasure(f"mutmut failed: {said}", "Run it in the clone by hand.") from error
    results = [sys.executable, "-m", "mutmut", "results", "--all=true"]
    listing = subprocess.check_output(results, cwd=folder, text=True)
    return taken, sum("not checked" not in row for row in listing.splitlines())


class Timing:
    """Of one change, whose base's run is put in the cache first."""

    def __init__(self, change: Change, command: str | None, store: Store) -> None:
        asked = {"run_tests": True, "test": command}
        self.audit = Audit.of(change, options=asked, gates=["runs", "mutants"])
        self.store = store
        self.facts: dict[str, bytes] = {}
        with bed_for(self.audit.context("runs")) as bed:
            bed.run(change.base, trusted=True)
            self.setup, self.command = bed.setup, bed.command

    def of(self, *producers: str) -> float:
        def work() -> None:
            for name in producers:
                self.facts[name] = executor.measure(self.audit, name, self.facts, self.store)

        return timed(work)


def measure(arguments: Namespace) -> Json:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.environ.setdefault("VIRTUAL_ENV", sys.prefix)
    with Repo(arguments.clone) as repo, tempfile.TemporaryDirectory() as scratch:
        os.environ["TALLYGATE_CACHE"] = f"{scratch}/cache"
        store, folder = Store(Path(scratch, "cache")), Path(scratch, "head")
        changes = {each: Change.of_commit(repo, repo.resolve(each)) for each in arguments.commits}
        first = changes[arguments.commits[0]]
        if arguments.hollow:
            changes["the same with its fix dropped"] = hollowed(first, "Fix a fault")[DROPPED]
        timings = {name: Timing(change, arguments.test, store) for name, change in changes.items()}
        timing = timings[arguments.commits[0]]
        check_out(repo, first.head, folder)
        plain = timed(lambda: CommandRunner(timing.setup, folder).run(timing.command))
        rows = {"One plain run of the suite": row(plain)}
        for name, each in timings.items():
            taken = each.of("tests", "runs")
            rows[f"`runs` on {name}"] = row(taken, f"{taken / plain:.1f} times as long")

        def per_mutant(taken: float, count: int) -> Json:
            return row(taken, f"Each {count * plain / taken:.1f} times as fast")

        timing.of("history")
        taken = timing.of("mutants")
        tried = FactReport.from_json(json.loads(timing.facts["mutants"])).of(MUTANT)
        rows["The same audit again"] = row(timing.of("tests", "runs", "mutants"), "No test runs")
        rows[f"{len(tried)} mutants of the changed lines"] = per_mutant(taken, len(tried))
        if arguments.mutmut:
            functions = {(each.evidence.file, each.detail["function"]) for each in tried}
            taken, count = with_mutmut(folder, functions, arguments.test or "")
            rows[f"mutmut, {count} mutants of their functions"] = per_mutant(taken, count)
    return rows


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commits", nargs="+", metavar="COMMIT")
    parser.add_argument("--test", metavar="CMD")
    parser.add_argument("--hollow", action="store_true")
    parser.add_argument("--mutmut", action="store_true")
    raise SystemExit(run(parser, measure))
