"""Do the parsers hold? `python -m tallygate.bench.fuzz [--growth] FOLDER [PARSER...]`.

Fuzzes each parser in tests/support/parsers.py with atheris, which has to be installed. With
--growth it instead repeats pieces of valid input, and looks for time that grows faster than the
size. FOLDER gets one input for each place that failed.
"""

import json
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import FrameType

from tallygate.bench.script import plain_parser, run
from tallygate.core.documents import Json
from tallygate.core.errors import TallygateError, UsageError

_TABLE = "support.parsers"
_VALUES = (
    *("null", "true", "[]", "{}", '""', "-1", "1.5", "1e999", "NaN", "nan", "[[1]]", '{"a": 1}'),
    *('"\\ud800"', '"\\u0000"', '"\\n"', '"x"', "9" * 5000, "²", "2026-01-01"),
)
_MARKS = (*"\"'`\\/#*@:=,;|&$!?<>()[]{}.-+ \t\r\n\0", "é", "\u2028", "/*", "${", "<<", "!!int ")
_TOKEN = re.compile(r'"[^"\n]*"|[\w.]+|\[[^][]*\]|\{[^{}]*\}')
_COUNTS = "counts.json"
_STALL_SECONDS = 3
_GROWTH_BYTES = 40_000


def damaged(text: str, chance: random.Random) -> str:
    """With a value of another type, a stray mark, or a piece lost or doubled."""
    for _ in range(chance.choice((1, 1, 2, 4))):
        at = chance.randint(0, len(text))
        end = at + chance.choice((0, 1, 3, 20, len(text)))
        if (token := _TOKEN.search(text, at)) and chance.random() < 0.5:
            at, end, new = *token.span(), chance.choice(_VALUES)
        else:
            new = chance.choice(("", text[at:end] * 2, chance.choice(_MARKS)))
        text = text[:at] + new + text[end:]
    return text


def _stretches(text: str, chance: random.Random) -> Iterator[tuple[str, str, str]]:
    """What stands before a piece that is to be repeated, the piece, and what follows."""
    while True:
        at = chance.randrange(len(text))
        start = text.rfind("\n", 0, at) + 1
        at, piece = chance.choice(
            (
                (at, text[at : at + chance.choice((1, 1, 2, 3, 5, 12))]),
                (at, chance.choice(_MARKS) + chance.choice(("", "", "a", " "))),
                (at, chance.choice(" \n")),
                (start, text[start:].partition("\n")[0] + "\n"),
            )
        )
        yield text[:at], piece, chance.choice((text[at:], text[at:], "", "!"))


def _stall(_signal: int, _frame: FrameType | None) -> None:
    raise TimeoutError


class Trial:
    """Runs one parser on many inputs, and keeps the first input of each kind of failure."""

    def __init__(self, parser: str, findings: Path, scratch: Path) -> None:
        table = import_module(_TABLE)
        self.parser, self.findings, self.scratch = parser, findings, scratch
        self.parse, self.samples = table.parse, table.samples()[parser]
        self.counts: Counter[str] = Counter()
        signal.signal(signal.SIGVTALRM, _stall)

    def run(self, name: str, data: bytes) -> float:
        """Returns the CPU time."""
        self.counts["inputs"] += 1
        started = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, _STALL_SECONDS)
        try:
            self.parse(self.parser, name, data, self.scratch)
        except TallygateError:
            self.counts["refused"] += 1
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [f for f in frames if "/tallygate/" in f.filename and f.name != "_stall"][-1]
            self.keep(
                f"{type(error).__name__}-{Path(ours.filename).stem}-{ours.lineno}", name, data
            )
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return time.process_time() - started

    def keep(self, kind: str, name: str, data: bytes) -> None:
        file = self.findings / self.parser / kind / name
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            self.counts["failures"] += 1

    def report(self) -> None:
        (self.scratch / _COUNTS).write_text(json.dumps(self.counts))


def stretch(trial: Trial, seconds: float, seed: int) -> None:
    chance, end = random.Random(seed), time.process_time() + seconds
    ways = {name: _stretches(text, chance) for name, text in trial.samples.items()}
    while time.process_time() < end:
        before, piece, after = next(ways[name := chance.choice(list(ways))])
        small, large = (
            (before + piece * (size // len(piece)) + after).encode()
            for size in (_GROWTH_BYTES // 4, _GROWTH_BYTES)
        )
        # Four times the size takes four times as long if linear, and sixteen if quadratic.
        if 0.1 < (taken := trial.run(name, large)) > 9 * trial.run(name, small):
            shown = json.dumps([before[-12:], piece[:12], after[:4], round(taken, 1)])
            trial.keep(f"slow-{shown.replace('/', '∕')}", name, large)
    trial.report()


def fuzz(trial: Trial, seconds: float, seed: int) -> None:
    """The first byte of an input chooses the file's name. Ends the process."""
    atheris = import_module("atheris")
    names, corpus = list(trial.samples), trial.scratch / "corpus"
    corpus.mkdir()
    for number, text in enumerate(trial.samples.values()):
        (corpus / str(number)).write_bytes(bytes([number]) + text.encode())
        trial.run(names[number], text.encode())
    end = time.process_time() + seconds

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        # Changes of single bytes seldom leave JSON that parses.
        if seed % 2:
            return bytes(atheris.Mutate(data, most))
        text = damaged(data[1:].decode(errors="replace"), random.Random(seed))
        return (data[:1] + text.encode())[:most]

    def test(data: bytes) -> None:
        if time.process_time() > end:
            trial.report()
            os._exit(0)
        trial.run(names[data[0] % len(names) if data else 0], data[1:])

    options = [f"-seed={seed}", "-max_len=8192", f"-artifact_prefix={trial.findings}/"]
    atheris.Setup([sys.argv[0], *options, str(corpus)], test, custom_mutator=mutate)
    atheris.Fuzz()


def _in_a_process(name: str, given: Namespace) -> Counter[str]:
    """libFuzzer never returns, and C code may take its process down."""
    with tempfile.TemporaryDirectory() as scratch:
        if not (child := os.fork()):
            trial = Trial(name, given.folder, Path(scratch))
            (stretch if given.growth else fuzz)(trial, given.seconds, given.seed)
            os._exit(0)
        os.waitpid(child, 0)
        counts = Path(scratch, _COUNTS)
        return Counter(json.loads(counts.read_text()) if counts.exists() else {"failures": 1})


def measure(given: Namespace) -> Json:
    if not Path("tests/support/parsers.py").is_file():
        raise UsageError("this is not the root of a checkout", "Run it there.")
    sys.path.insert(0, "tests")
    if not given.growth:
        with import_module("atheris").instrument_imports(include=["tallygate"]):
            import_module(_TABLE)
    known = import_module(_TABLE).PARSERS
    if unknown := sorted(set(given.parsers) - set(known)):
        raise UsageError(f"there is no parser {unknown[0]}", f"Choose from {', '.join(known)}.")
    if given.folder.exists() and any(given.folder.iterdir()):
        raise UsageError(f"{given.folder} is not empty", "Name a new folder.")
    given.folder.mkdir(parents=True, exist_ok=True)
    counts = {name: _in_a_process(name, given) for name in given.parsers or known}
    total = sum(counts.values(), Counter[str]())
    return {
        "Groups of parsers": len(counts),
        "Inputs": total["inputs"],
        "Refused with a message": total["refused"],
        "Crashes and stalls": total["failures"],
        "failed": [name for name, each in counts.items() if each["failures"]],
    }


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--seconds", type=float, default=30, help="of CPU time for each parser")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parsers", nargs="*", metavar="PARSER")
    raise SystemExit(run(parser, measure))
