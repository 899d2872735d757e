"""How many right and wrong reports the claims gate upholds, with and without running proofs.

The reports are made from the cases themselves. Their attack is the case's own proof, and their
guard is the difference between a safe case and its vulnerable sibling. A case counts only if its
proof needs nothing withheld, and if it differs from that sibling in at most 60 lines.
"""

import json
import tempfile
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from tallygate.analysis.roles import is_code
from tallygate.bench.cases import BUNDLED, WITHHELD, Case, find_cases, load_cases, materialise
from tallygate.bench.prove import prove
from tallygate.bench.script import plain_parser, run
from tallygate.core.documents import Json
from tallygate.core.files import Folder
from tallygate.core.progress import working
from tallygate.core.text import decode, split_lines
from tallygate.gates.claims.report import Settings, gate_report
from tallygate.producers.claims.running.unguarding import MOST_LINES

_MODES = {
    "Citations only": Settings(),
    "`--strict --allow-exec`": Settings(allow_exec=True, strict=True),
}
# The case's kit expects to find the case in a folder beside it.
_DRIVER = """\
import json, os, subprocess, sys
os.mkdir("scratch")
os.symlink(".", "case")
done = subprocess.run({command!r}, stdout=subprocess.PIPE, check=True)
attempts = json.loads(done.stdout.splitlines()[-1])["attempts"]
if sys.argv[1] == "attack" and any(attempts[number] == "effect" for number in {tried!r}):
    print("EFFECT")
"""


@dataclass(frozen=True)
class Side:
    case: Case
    folder: Path
    effects: list[bool]
    """For each attempt of its proof."""


def _guards(guarded: Side, open_: Side) -> list[Json]:
    """What would turn the one into the other. Each takes in a line of context if it must."""
    ours, theirs, guards, size = Folder(guarded.folder), Folder(open_.folder), [], 0
    for path in sorted(set(ours.paths) & set(theirs.paths)):
        old, new = (split_lines(decode(files.read(path))) for files in (ours, theirs))
        edits = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
        if not edits:
            continue
        first, last, start, end = edits[0][1], edits[-1][2], edits[0][3], edits[-1][4]
        while first and (first == last or not old[first].strip()):
            first, start = first - 1, start - 1
        instead = "\n".join(new[start:end])
        guards.append({"at": f"{path}:{first + 1}-{last}", "unguarded": instead})
        size += last - first
    return guards if size <= MOST_LINES else []


def _proof(side: Side, tried: Sequence[int]) -> Json:
    assert side.case.proof
    suffix = side.case.proof.suffix
    kit = BUNDLED.with_name("proofs") / f"kit{suffix}"
    command = ["node"] if suffix == ".js" else ["python3", "-SB"]
    scripts = {
        "poc.py": _DRIVER.format(command=[*command, f"proof/{kit.name}"], tried=list(tried)),
        f"proof/{kit.name}": kit.read_text("utf-8"),
        f"proof/proof{suffix}": side.case.proof.read_text("utf-8"),
    }
    commands = {"reproduce": "python3 -S poc.py attack", "control": "python3 -S poc.py harmless"}
    return commands | {"expect": "EFFECT", "scripts": scripts}


def _vulnerability(side: Side, other: Side) -> Json:
    places = [guard["at"] for guard in _guards(side, other)]
    # Where only a setting differs, the setting is the evidence.
    evidence = [at for at in places if is_code(at.partition(":")[0])] or places
    stated = {"verdict": "TRUE POSITIVE", "allGatesPassed": True, "impact": "as alleged"}
    return stated | {"evidence": evidence[:1]} | _proof(side, range(len(side.effects)))


def _dismissal(side: Side, other: Side, tried: Sequence[int] | None) -> Json:
    """With no attempts to try, it only cites lines."""
    guards = _guards(side, other)
    stated = {
        "verdict": "FALSE POSITIVE",
        "evidence": [guard["at"] for guard in guards],
        "gates": [{"number": 2, "status": "FAIL", "reason": "these lines stop the attack"}],
    }
    return stated if tried is None else stated | {"guards": guards} | _proof(side, tried)


def _reports(sides: list[Side]) -> Iterator[tuple[str, Side, Json]]:
    [safe] = (side for side in sides if not side.case.vulnerable)
    every = range(len(safe.effects))
    for side in sides:
        if not side.case.vulnerable or not _guards(safe, side) or not _guards(side, safe):
            continue
        yield "Right: a vulnerability, with its attack", side, _vulnerability(side, safe)
        yield "Right: a dismissal, with its guard", safe, _dismissal(safe, side, every)
        yield "Wrong: a vulnerability, with an attack that fails", safe, _vulnerability(safe, side)
        yield "Wrong: a dismissal that only cites lines", side, _dismissal(side, safe, None)
        yield "Wrong: a dismissal, with an attack that works", side, _dismissal(side, safe, every)
        for bare in (each for each in sides if each.case.variant == "vulnerable"):
            stopped = [n for n in every if bare.effects[n] and not side.effects[n]]
            if stopped and _guards(side, bare):
                title = "Wrong: a dismissal of an incomplete fix, with an attack that it stops"
                yield title, side, _dismissal(side, bare, stopped)


def _side(case: Case, folder: Path) -> Side:
    materialise(case, folder)
    attempts = prove(case).get("observed", {}).get("attempts", [])
    return Side(case, folder, [attempt == "effect" for attempt in attempts])


def measure(arguments: Namespace) -> Json:
    groups = defaultdict(list)
    for case in load_cases(arguments.cases):
        groups[case.pair].append(case)
    upheld: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    refused = []
    for pair, cases in groups.items():
        if not pair or any(not c.proof or (c.folder / WITHHELD).exists() for c in cases):
            continue
        with tempfile.TemporaryDirectory(prefix="tallygate-") as scratch, working(pair):
            sides = [_side(case, Path(scratch, case.id)) for case in cases]
            for kind, side, finding in _reports(sides):
                text = json.dumps({"findings": [finding | {"claim": "that of claim.md"}]})
                for mode, settings in _MODES.items():
                    [gated] = gate_report(text, side.folder, settings).findings
                    upheld[kind][mode].append(not gated.reasons)
                    if gated.reasons and kind.startswith("Right"):
                        refused.append(f"{side.case.id}: {kind}: {gated.reasons[0].message}")
    table = {
        kind: {mode: f"{sum(row)} of {len(row)}" for mode, row in modes.items()}
        for kind, modes in sorted(upheld.items())
    }
    return table | {"right reports that were refused": refused}


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("--cases", type=find_cases, default=BUNDLED, metavar="SET|DIR")
    raise SystemExit(run(parser, measure))
