"""`harness escape-scan --staged` beside audit-harness, on generated changes.

Every change skips one existing test. Each side is a whole process, and they take turns. A ratio is
tallygate's processor time over the peer's, as the median over the rounds.

example:
  python -m tallygate.bench.escape_speed peer/bin/audit-harness
"""

import shutil
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from statistics import median

from tallygate.bench.script import plain_parser, run
from tallygate.bench.timing import TALLYGATE, timed
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.core.git import isolated_environment, run_git
from tallygate.core.progress import say

Files = dict[str, str]

_TEST = """def test_price_{n}():
    basket = Basket([{n}, 2])
    assert basket.total() == {total}


"""
_CODE = """def price_{n}(basket):
    total = sum(basket) + {n}
    return total * {total}


"""
_SKIPPED = "tests/test_small.py"
_FILES, _PER_FILE = 80, 100
"""With five lines each, 40,000 lines."""


def _text(template: str, first: int, count: int) -> str:
    return "".join(template.format(n=n, total=n + 2) for n in range(first, first + count))


def _files(name: str, template: str, count: int = _FILES) -> Files:
    return {name.format(at): _text(template, at * _PER_FILE, _PER_FILE) for at in range(count)}


def _tests(template: str = _TEST, count: int = _FILES) -> Files:
    return _files("tests/test_{}.py", template, count)


def _code(template: str = _CODE, count: int = _FILES) -> Files:
    return _files("shop/part_{}.py", template, count)


CHANGES: dict[str, Callable[[], tuple[Files, Files]]] = {
    "A small change": lambda: (
        {"shop/a.py": _text(_CODE, 0, 10)},
        {"shop/a.py": _text(_CODE, 0, 11)},
    ),
    "40,000 new lines of code": lambda: ({}, _code()),
    "40,000 new lines of tests": lambda: ({}, _tests()),
    "40,000 new lines, half of them tests": lambda: ({}, _code(count=40) | _tests(count=40)),
    "40,000 lines of tests, each test edited": lambda: (
        _tests(),
        _tests(_TEST.replace("basket", "cart")),
    ),
}
"""The files before and after."""


def stage(folder: Path, before: Files, after: Files) -> None:
    def git(*arguments: str) -> None:
        identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
        run_git(*identity, *arguments, cwd=folder, env=isolated_environment())

    def add(files: Files) -> None:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        git("add", "-A")

    small = _text(_TEST, -10, 10).replace("_-", "_minus_")
    git("init", "-q", "--template=")
    add(before | {_SKIPPED: small})
    git("commit", "-qm", "Before")
    add(after | {_SKIPPED: f"@pytest.mark.skip\n{small}"})


def _race(peer: str, rounds: int) -> Json:
    commands = [(*each, "escape-scan", "--staged") for each in ((*TALLYGATE, "harness"), (peer,))]
    timed(commands[0])
    ours, theirs = zip(*([timed(each) for each in commands] for _ in range(rounds)), strict=True)
    if any(each.exit_code != 1 for each in ours):
        raise CannotMeasure("tallygate did not challenge the skipped test", "Report this.")
    ratios = sorted(a.cpu_seconds / b.cpu_seconds for a, b in zip(ours, theirs, strict=True))
    return {
        "tallygate": f"{median(each.cpu_seconds for each in ours):.2f} s",
        "The peer": f"{median(each.cpu_seconds for each in theirs):.2f} s",
        "Ours over the peer's": f"{median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})",
        "The peer caught the skip": f"{sum(each.exit_code == 1 for each in theirs)} of {rounds}",
    }


def measure(arguments: Namespace) -> Json:
    if not (peer := shutil.which(arguments.peer)):
        raise CannotMeasure(f"{arguments.peer} is not a program", "Install intent-audit-harness.")
    peer, figures = str(Path(peer).absolute()), {}
    for name, files in CHANGES.items():
        if arguments.only in name:
            say(name)
            with tempfile.TemporaryDirectory(prefix="tallygate-") as folder, chdir(folder):
                stage(Path(folder), *files())
                figures[name] = _race(peer, max(1, arguments.rounds))
    return figures


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("peer", help="the audit-harness program")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", metavar="TEXT", help="changes with this in the name")
    raise SystemExit(run(parser, measure))
