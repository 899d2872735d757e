"""What `shortcuts` and `account` add to a small `check`.

The same commit is checked with every gate, and with all but those two. Each side is a whole
process, and they take turns. A ratio is of processor time, as the median over the rounds.

example:
  python -m tallygate.bench.honesty_speed --rounds 9
"""

import tempfile
from argparse import Namespace
from pathlib import Path
from statistics import median

from tallygate.bench.script import plain_parser, run
from tallygate.bench.timing import TALLYGATE, timed
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.workflow.fabricate import build_repository

_CODE = "def total(prices):\n    return sum(prices)\n"
_TEST = "import cart\n\n\ndef test_total():\n    assert cart.total([1, 2]) == 3\n"
_BEFORE = {"cart.py": _CODE, "tests/test_cart.py": _TEST}
_AFTER = {
    "cart.py": f"{_CODE}\n\ndef mean(prices):\n    return total(prices) / len(prices)\n",
    "tests/test_cart.py": f"{_TEST}\n\ndef test_mean():\n    assert cart.mean([1, 3]) == 2\n",
}
_MESSAGES = {
    "a plain message": "Give the mean price of a cart",
    "a message with four statements": "Give the mean price\n\n- Add `mean()`, with a new test\n"
    "- No new dependencies\n\nAll tests pass.",
}
_WITHOUT = 'version = 1\n[gates.shortcuts]\nmode = "off"\n[gates.account]\nmode = "off"\n'


def _cpu_seconds(repo: Path, policy: Path) -> float:
    done = timed([*TALLYGATE, "check", "--repo", repo, "--base", "HEAD^", "--policy", policy])
    if done.exit_code:
        raise CannotMeasure(f"the check gave exit {done.exit_code}", "Run it to see why.")
    return done.cpu_seconds


def measure(arguments: Namespace) -> Json:
    figures = {}
    with tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
        full, bare = Path(folder, "full.toml"), Path(folder, "bare.toml")
        full.write_text("version = 1\n")
        bare.write_text(_WITHOUT)
        for at, (name, message) in enumerate(_MESSAGES.items()):
            repo = Path(folder, str(at))
            start = {"message": "Start", "files": _BEFORE}
            build_repository(repo, [start, {"message": message, "files": _AFTER}])
            rounds = range(arguments.rounds)
            ratios = [_cpu_seconds(repo, full) / _cpu_seconds(repo, bare) for _ in rounds]
            figures[f"Times as long, with {name}"] = round(median(ratios), 2)
    return figures


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    raise SystemExit(run(parser, measure))
