"""Turns the config of `snakemake figures` into jobs."""

import re
import shutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import msgspec

from tallygate.bench.figures.clones import clone_of, require_clones
from tallygate.bench.figures.contenders import OURS, PEERS, Peer, load_peers
from tallygate.bench.figures.items import Item, Real, load_items
from tallygate.bench.figures.parts import CASES, Benchmark, Scored, parts
from tallygate.bench.figures.tables import RECORDED, manual
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import digest_path
from tallygate.core.progress import say
from tallygate.flow.keys import toolchain
from tallygate.workflow.config import Config
from tallygate.workflow.jobs import RUNS, Job, JobTable, nonce

_STEPS = "tallygate.bench.figures.steps"
_IN_A_JOB = 50
"""A job's changes share one checkout and one index, and are lost together if it is stopped."""
_CLONE, _PROGRAM = re.compile(r"\{([\w.-]+/[\w.-]+)\}"), re.compile(r"\{@([\w.-]+)\}")


def plan_figures(config: Config, table: JobTable) -> str:
    """Returns the last job's output. Scores are keyed by their inputs, so a run resumes."""
    own = _own_part(config.path("changes"))
    asked = config.listed("parts")
    names = [*own, *(parts().chosen(asked) if asked or not own else ())]
    scored = {name: part for name, part in (parts().scored | own).items() if name in names}
    benchmarks = {name: each for name, each in parts().benchmarks.items() if name in names}
    items = {name: _items(part) for name, part in scored.items()}
    clones = (named := config.path("clones")) and named.absolute()
    needed = [name for each in items.values() for item in each if (name := _clone_name(item))]
    require_clones(clones, needed + [n for each in benchmarks.values() for n in _clones_of(each)])

    contenders, peers = _contenders(config) if scored else ([], {})
    shared = {"contenders": contenders, "peers": msgspec.to_builtins(peers)}
    programs = [peer.program and digest_path(peer.program) for peer in peers.values()]
    outputs = []
    for name, part in scored.items():
        for share in _shares(name, part, items[name], clones):
            key = table.add(
                [share, shared, programs, toolchain()], Job(_step("score"), share | shared)
            )
            outputs.append(f"{RUNS}/figures/{key}/scores.json")
    for name, each in benchmarks.items():
        arguments = {"name": name, "module": each.module, "arguments": _arguments(each, clones)}
        key = table.add(nonce(), Job(_step("benchmark"), arguments))
        outputs.append(f"{RUNS}/figures/{key}/benchmark.json")

    # Only the project's own results belong in its manual.
    out = config.path("out")
    pages = [] if out or own else manual()
    recording = {
        "out": str(out or RECORDED),
        "parts": names,
        "own": msgspec.to_builtins(own),
        "pages": list(map(str, pages)),
    }
    key = table.add(nonce(), Job(_step("record"), recording, outputs))
    return f"{RUNS}/figures/{key}/recorded.json"


def _step(name: str) -> str:
    return f"{_STEPS}:{name}"


def _own_part(file: Path | None) -> dict[str, Scored]:
    if not file:
        return {}
    if file.stem in (*parts().scored, *parts().benchmarks) or " " in file.stem:
        raise UsageError(f"'{file.stem}' cannot name a part of your own", "Rename the file.")
    items = list(load_items([file]))
    if not items:
        raise CannotMeasure(f"{file} holds no changes", "docs/benchmarks.md has the format.")
    columns = {item.label: f"Blocked, of those labelled {item.label}" for item in items}
    has_tests = any(getattr(item, "test", None) for item in items)
    return {file.stem: Scored([str(file.absolute())], columns, run_tests=has_tests)}


def _items(part: Scored) -> list[Item]:
    items = load_items(CASES / name for name in part.data)
    return sorted((item for item in items if item.label in part.columns), key=_clone_name)


def _clone_name(item: Item) -> str:
    """A written change needs no clone, whatever project it names."""
    return item.repo if isinstance(item, Real) else ""


def _shares(name: str, part: Scored, items: list[Item], clones: Path | None) -> Iterator[Json]:
    for repo, group in groupby(items, _clone_name):
        rows = msgspec.to_builtins(list(group))
        for start in range(0, len(rows), _IN_A_JOB):
            yield {
                "name": name,
                "part": msgspec.to_builtins(part),
                "clone": repo and str(clone_of(clones, repo)),
                "items": rows[start : start + _IN_A_JOB],
            }


def _contenders(config: Config) -> tuple[list[str], dict[str, Peer]]:
    """By default, tallygate and each peer that is installed."""
    own = config.path("commands")
    peers = load_peers(PEERS) | (load_peers(own) if own else {})
    asked = config.listed("contenders")
    if unknown := [name for name in asked if name != OURS and name not in peers]:
        known = ", ".join([OURS, *peers])
        raise UsageError(f"there is no contender '{unknown[0]}'", f"They are {known}.")
    present = {}
    for name, peer in peers.items():
        if asked and name not in asked:
            continue
        # In the sandbox a program cannot store its bytecode, and would compile it for each change.
        install = f"Run `uv tool install --compile-bytecode {peer.package}`."
        remedy = install if peer.package else "Install it."
        if peer.program:
            present[name] = peer
        elif asked:
            raise CannotMeasure(f"the program of {name} is not on the PATH", remedy)
        else:
            say(f"{name} is left out, as its program is not on the PATH. {remedy}")
    return [*([OURS] if OURS in asked or not asked else ()), *present], present


def _clones_of(benchmark: Benchmark) -> Iterator[str]:
    for word in benchmark.arguments:
        yield from _CLONE.findall(word)
    for name in benchmark.clones:
        is_file = name.endswith(".jsonl")
        yield from (item.repo for item in load_items([CASES / name])) if is_file else [name]


def _arguments(benchmark: Benchmark, clones: Path | None) -> list[str]:
    def program(found: re.Match[str]) -> str:
        if not (path := shutil.which(found[1])):
            raise CannotMeasure(f"{found[1]} is not on the PATH", "See docs/benchmarks.md#parts.")
        return str(Path(path).absolute())

    def whole(word: str) -> str:
        word = _CLONE.sub(lambda found: str(clone_of(clones, found[1])), word)
        word = _PROGRAM.sub(program, word)
        return word.replace("{clones}", str(clones)).replace("{cases}", str(CASES))

    return list(map(whole, benchmark.arguments))
