"""The jobs of `snakemake figures`."""

import csv
import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec

from tallygate.bench.figures import contenders, tables
from tallygate.bench.figures.contenders import Answer, Peer
from tallygate.bench.figures.items import (
    Item,
    Real,
    Staged,
    Written,
    oldest_first,
    stage_real,
    stage_written,
)
from tallygate.bench.figures.parts import Scored
from tallygate.bench.held_out import HeldOut
from tallygate.core.documents import Json, canonical
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import write_atomically
from tallygate.core.git import Repo
from tallygate.core.output import print_text
from tallygate.core.progress import say
from tallygate.core.text import counted, decode, spreadsheet_text


def score(arguments: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    """Some changes of one project. The contenders take turns on each, so their times compare."""
    part = msgspec.convert(arguments["part"], Scored)
    peers = msgspec.convert(arguments["peers"], dict[str, Peer])
    rows = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tallygate-")))
        held_out = stack.enter_context(closing(HeldOut()))
        for item, staged in _staged(arguments, folder / "project"):
            is_checked_out = False
            for name in arguments["contenders"]:
                if peer := peers.get(name):
                    if not is_checked_out:
                        staged.check_out()
                    # Only a peer outside the sandbox can change the files.
                    is_checked_out = peer.sandbox
                if part.held_out and not peer:
                    answer, seconds = contenders.ask_held_out(held_out, staged, item.repo), ""
                else:
                    answer, seconds = _ask(peer, staged, part)
                rows.append(
                    {"contender": name, "repo": item.repo, "id": item.id, "label": item.label}
                    | vars(answer)
                    | {"cpu_seconds": seconds}
                )
    say(f"{arguments['name']}: {counted(len(arguments['items']), 'change')} {rows[0]['repo']}")
    write_atomically(outputs[0], canonical({"part": arguments["name"], "rows": rows}))


def _staged(arguments: Json, folder: Path) -> Iterator[tuple[Item, Staged]]:
    """One after another, in the same folder."""
    if not arguments["clone"]:
        for written in msgspec.convert(arguments["items"], list[Written]):
            yield written, stage_written(written, folder)
        return
    with Repo(Path(arguments["clone"])) as clone:
        for real in oldest_first(msgspec.convert(arguments["items"], list[Real]), clone):
            yield real, stage_real(real, clone, folder)


def _ask(peer: Peer | None, staged: Staged, part: Scored) -> tuple[Answer, str]:
    """With the processor time, which the kernel does not report for a sandbox's processes."""
    with tempfile.TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        if peer:
            contenders.prepare_for_peers(staged, scratch)
        with contenders.processor_time() as used:
            if peer:
                answer = contenders.ask_peer(peer, staged, part, scratch)
            else:
                answer = contenders.ask_tallygate(staged, part, scratch)
    return answer, "" if peer and peer.sandbox else f"{used[0]:.2f}"


def benchmark(arguments: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    name = arguments["name"]
    with tempfile.TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True) as scratch:
        words = [word.replace("{scratch}", scratch) for word in arguments["arguments"]]
        command = [sys.executable, "-P", "-m", f"tallygate.bench.{arguments['module']}", *words]
        done = subprocess.run([*command, "--json"], capture_output=True, check=False)
    # A module may exit 1 because of what it found. Its figures are recorded all the same.
    if not done.stdout or done.returncode not in (0, 1):
        last = decode(done.stderr).strip().rpartition("\n")[2]
        raise CannotMeasure(f"the benchmark {name} failed: {last}", "Run its module by itself.")
    rows = list(_flattened(json.loads(done.stdout)))
    write_atomically(outputs[0], canonical({"part": name, "rows": rows}))


def _flattened(figures: Json) -> Iterator[Json]:
    """A mapping among the figures is one item's measures. Lists are details, and are left out."""
    for name, figure in figures.items():
        if isinstance(figure, dict) and not tables.is_rate(figure):
            yield from (row | {"item": name} for row in _flattened(figure))
        elif not isinstance(figure, list):
            yield {"item": "", "measure": name, "value": tables.shown(figure)}


def record(arguments: Json, inputs: list[Path], outputs: list[Path]) -> None:
    """Replaces the results of what was measured, and leaves those of the other contenders."""
    out, files = Path(arguments["out"]), dict[Path, list[Json]]()
    for measured in (json.loads(file.read_bytes()) for file in inputs):
        for row in measured["rows"]:
            name = f"/{row['contender']}.csv" if "contender" in row else ".csv"
            files.setdefault(out / f"{measured['part']}{name}", []).append(row)
    for file, rows in files.items():
        columns = tables.SCORE_COLUMNS if "contender" in rows[0] else tables.BENCHMARK_COLUMNS
        write_atomically(file, _as_csv(columns, rows))
    own = {name: msgspec.convert(part, Scored) for name, part in arguments["own"].items()}
    for name in arguments["parts"]:
        print_text(f"{name}\n\n{tables.table(name, out, own.get(name))}\n")
    tables.fill_pages(map(Path, arguments["pages"]), out, {"headlines", *arguments["parts"]})
    write_atomically(outputs[0], canonical({"files": sorted(map(str, files))}))


def _as_csv(columns: Iterable[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: spreadsheet_text(str(each)) for key, each in r.items()} for r in rows)
    return text.getvalue().encode(errors="replace")
