"""Times an audit that has nothing new to do, and a small `check`, each beside a peer.

The peer of an audit is an up-to-date Snakemake workflow with one trivial rule. That of `check` is
another installation of tallygate, if one is named. Commands take turns, and each ratio is of the
median wall times.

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


def _medians(commands: Mapping[str, Sequence[object]], rounds: int) -> dict[str, float]:
    """The first round fills the caches, and is not counted."""
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            if (took := timed(command)).exit_code not in _FINISHED:
                raise CannotMeasure(f"{name} exited with {took.exit_code}", "Run it by hand.")
            seconds[name].append(took.seconds)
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
            "trivial": (*_SNAKEMAKE, "Trivial"),
            "snakemake": (*_SNAKEMAKE, PACKAGE / "Snakefile", *config),
            "audit": (*TALLYGATE, "audit", *change, "--out", "bundle"),
            "check": (*TALLYGATE, "check", *change),
        }
        commands |= {"peer": (peer, "check", *change)} if peer else {}
        took = _medians(commands, arguments.rounds)
    ratios = {
        f"{name} over trivial": took[name] / took["trivial"] for name in ("snakemake", "audit")
    }
    ratios |= {"check over peer": took["check"] / took["peer"]} if peer else {}
    figures = {f"{name}, seconds": each for name, each in took.items()} | ratios
    return {name: round(value, 3) for name, value in figures.items()}


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("--peer", type=Path, metavar="PROGRAM", help="another tallygate")
    parser.add_argument("--rounds", type=int, default=9)
    raise SystemExit(run(parser, measure))
