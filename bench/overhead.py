"""Times an audit that has nothing new to do, and a small `check`, each beside a peer.

The peer of an audit is an up-to-date Snakemake workflow with one trivial rule. That of `check` is
another installation of tallygate, if one is named. Commands take turns, and each figure is the
median processor time.

example:
  python -m tallygate.bench.overhead --peer OLD_VENV/bin/tallygate
"""

import os
import statistics
import sys
import tempfile
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path

from tallygate.bench.script import plain_parser, run
from tallygate.bench.timing import TALLYGATE, timed
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.flow.keys import PACKAGE
from tallygate.workflow.example import EXAMPLE_BASE, build_example

_SNAKEMAKE = (sys.executable, "-m", "snakemake", "--cores", "all", "--snakefile")
_FINISHED = (0, 10)
_TRIVIAL = "Snakemake with one trivial rule, up to date"


def _medians(commands: Mapping[str, Sequence[object]], rounds: int) -> dict[str, float]:
    """The first round fills the caches, and is not counted."""
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            if (took := timed(command)).exit_code not in _FINISHED:
                raise CannotMeasure(f"{name} exited with {took.exit_code}", "Run it by hand.")
            seconds[name].append(took.cpu_seconds)
    return {name: statistics.median(each[1:]) for name, each in seconds.items()}


def measure(arguments: Namespace) -> Json:
    peer = arguments.peer and arguments.peer.absolute()
    with tempfile.TemporaryDirectory(prefix="tallygate-") as folder, chdir(folder):
        for name in ("CACHE", "CONFIG", "STATE"):
            os.environ[f"XDG_{name}_HOME"] = f"{folder}/{name.lower()}"
        build_example(Path("example").absolute())
        Path("Trivial").write_text('rule done:\n    output: touch("done")\n')
        change = ("--repo", "example", "--base", EXAMPLE_BASE)
        config = ("--config", "repo=example", f"base={EXAMPLE_BASE}")
        commands: dict[str, Sequence[object]] = {
            _TRIVIAL: (*_SNAKEMAKE, "Trivial"),
            "`snakemake`, with nothing to do": (*_SNAKEMAKE, PACKAGE / "Snakefile", *config),
            "`tallygate audit`, with nothing to do": (*TALLYGATE, "audit", *change, "--out", "out"),
            "`tallygate check`": (*TALLYGATE, "check", *change),
        }
        commands |= {"The other tallygate's `check`": (peer, "check", *change)} if peer else {}
        took = _medians(commands, arguments.rounds)
    return {
        name: {
            "Processor time": f"{seconds:.2f} s",
            "Over the trivial workflow's": f"{seconds / took[_TRIVIAL]:.2f}",
        }
        for name, seconds in took.items()
    }


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("--peer", type=Path, metavar="PROGRAM", help="another tallygate")
    parser.add_argument("--rounds", type=int, default=9)
    raise SystemExit(run(parser, measure))
