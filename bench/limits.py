"""Time and memory at ten times the size: `python -m tallygate.bench.limits [SCALE [WORD]]`.

Scale 1 measures a 50 MB lockfile, a 500 MB coverage report and a diff of 100,000 lines, each
beside one a tenth as large. WORD chooses the rows that have it in their label, such as "500 MB".
"""

import json
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from tallygate.bench.script import plain_parser, run
from tallygate.bench.timing import TALLYGATE, timed
from tallygate.core.documents import Json
from tallygate.core.files import MEGABYTE
from tallygate.workflow.fabricate import build_repository

Maker = Callable[[Path, int], list[object]]
"""Writes an input of a size into a folder, and returns the arguments that read it."""

_HASH = "x" * 88


def _fill(path: Path, size: int, opening: str, entries: Iterator[str], closing: str = "") -> None:
    with path.open("w") as stream:
        written = stream.write(opening)
        while written < size:
            written += stream.write(next(entries))
        stream.write(closing)


def lockfile(name: str, opening: str, entry: str, closing: str = "") -> Maker:
    def make(folder: Path, size: int) -> list[object]:
        entries = (entry.replace("NAME", f"p{n}").replace("HASH", _HASH) for n in count())
        _fill(folder / name, size, opening, entries, closing)
        return ["deps", "--repo", folder, "--dep", "p7"]

    return make


def coverage(opening: str, entry: str, closing: str = "") -> Maker:
    def make(folder: Path, size: int) -> list[object]:
        entries = (entry.replace("FILE", f"src/m{n}.js") for n in count())
        _fill(folder / "report", size, opening, entries, closing)
        return ["coverage", "--coverage", folder / "report", "--source", folder, "--symbol=f7"]

    return make


def diff(folder: Path, lines: int) -> list[object]:
    """Half of the lines are deleted and half added, in sources and their tests."""

    def files(version: int) -> dict[str, str]:
        made = {}
        for file in range(max(1, lines // 1000)):
            numbers = range(file * 1000, file * 1000 + 125)
            made[f"app/m{file}.py"] = "".join(
                f"def f{n}(a{version}):\n    return a{version} + {n}\n" for n in numbers
            )
            made[f"tests/test_m{file}.py"] = "".join(
                f"def test_f{n}(v{version}):\n    assert f{n}(v{version}) == {n}\n" for n in numbers
            )
        return made

    build_repository(folder, [{"message": "Work", "files": files(version)} for version in (1, 2)])
    return ["check", "--repo", folder, "--base", "HEAD~1"]


def _istanbul_entry() -> str:
    spans = {str(n): {"start": {"line": n + 1, "column": 2}} for n in range(300)}
    functions = {str(n): {"name": f"f{n}", "decl": spans[str(n)]} for n in range(40)}
    entry = {"statementMap": spans, "s": dict.fromkeys(spans, 1), "fnMap": functions}
    return f'"FILE": {json.dumps(entry | {"f": dict.fromkeys(functions, 0)})},'


def _jacoco_entry() -> str:
    counter = '<counter type="METHOD" missed="1" covered="0"/>'
    methods = "".join(f'<method name="f{n}" line="{n + 1}">{counter}</method>' for n in range(40))
    lines = "".join(f'<line nr="{n}" mi="0" ci="2" mb="0" cb="0"/>' for n in _LINES)
    return (
        f'<class name="A" sourcefilename="FILE">{methods}</class>'
        f'<sourcefile name="FILE">{lines}</sourcefile>'
    )


_LCOV = "".join(f"FN:{n + 1},f{n}\nFNDA:0,f{n}\n" for n in range(40))
_LINES = range(1, 300)
INPUTS: dict[str, tuple[int, Maker]] = {
    "package-lock.json": (
        50 * MEGABYTE,
        lockfile(
            "package-lock.json",
            '{"lockfileVersion": 3, "packages": {\n',
            '"node_modules/NAME": {\n"version": "1.0.0",\n"integrity": "HASH"\n},\n',
            '"": {}}}',
        ),
    ),
    "pnpm-lock.yaml": (
        50 * MEGABYTE,
        lockfile(
            "pnpm-lock.yaml",
            "lockfileVersion: '9.0'\npackages:\n",
            "  NAME@1.0.0:\n    resolution: {integrity: HASH}\n",
        ),
    ),
    "uv.lock": (
        50 * MEGABYTE,
        lockfile(
            "uv.lock",
            "version = 1\n",
            '[[package]]\nname = "NAME"\nversion = "1.0"\nwheels = [{ hash = "HASH" }]\n',
        ),
    ),
    "istanbul": (
        500 * MEGABYTE,
        coverage("{", _istanbul_entry(), '"end.js": {"fnMap": {}, "f": {}}}'),
    ),
    "lcov": (
        500 * MEGABYTE,
        coverage(
            "", f"SF:FILE\n{_LCOV}" + "".join(f"DA:{n},1\n" for n in _LINES) + "end_of_record\n"
        ),
    ),
    "Cobertura": (
        500 * MEGABYTE,
        coverage(
            "<coverage>",
            '<class filename="FILE"><lines>'
            + "".join(f'<line number="{n}" hits="1" branch="false"/>\n' for n in _LINES)
            + "</lines></class>",
            "</coverage>",
        ),
    ),
    "JaCoCo": (
        500 * MEGABYTE,
        coverage('<report><package name="">', _jacoco_entry(), "</package></report>"),
    ),
    "check": (100_000, diff),
}


def measure(arguments: Namespace) -> Json:
    figures = {}
    for name, (whole, make) in INPUTS.items():
        size = whole * arguments.scale
        label = f"{name}, {size:,.0f} lines" if make is diff else f"{name}, {size / MEGABYTE:g} MB"
        if arguments.word not in label:
            continue
        runs = []
        for share in (0.1, 1):
            with tempfile.TemporaryDirectory() as folder:
                command = make(Path(folder), int(size * share))
                runs.append(timed([*TALLYGATE, *command]))
            if runs[-1].exit_code not in (0, 10):
                raise SystemExit(f"{label} was not measured: exit {runs[-1].exit_code}")
        small, large = runs
        figures[label] = {
            "CPU time": f"{large.cpu_seconds:.0f} s",
            "Peak memory": f"{large.peak_megabytes:.0f} MB",
            "Time, against a tenth": round(large.cpu_seconds / small.cpu_seconds, 1),
            "Memory, against a tenth": round(large.peak_megabytes / small.peak_megabytes, 1),
        }
    return figures


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("scale", type=float, nargs="?", default=1)
    parser.add_argument("word", nargs="?", default="")
    raise SystemExit(run(parser, measure))
