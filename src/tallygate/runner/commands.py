"""Runs a project's shell command in the sandbox, and collects the reports that it leaves."""

import glob
import re
import shlex
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from os.path import normpath
from pathlib import Path
from tempfile import TemporaryDirectory

from tallygate.analysis.shell import commands_in, read_script
from tallygate.core.sandbox import Run, Sandbox
from tallygate.core.sandbox.layers import Files
from tallygate.core.text import decode
from tallygate.core.usual_places import COVERAGE_REPORTS
from tallygate.runner.results import Result, read_results
from tallygate.runner.setup import Setup
from tallygate.runner.steps import FAILED_STEPS, failed_steps, going_on, steps_of

_MAX_REPORT_BYTES = 256 * 2**20
# Where runners leave their reports. These would be discarded with the sandbox.
_RESULTS = (
    *("junit*.xml", "report.xml", "results.xml", "test-results.xml", "test-results/*.xml"),
    *("reports/*.xml", "target/surefire-reports/TEST-*.xml", "build/test-results/*/*.xml"),
    "*/target/surefire-reports/TEST-*.xml",
)
_SCRIPT = """\
PATH={path}:$PATH
{imports}
pwd -P > "$TALLYGATE_OUT/folder"
/bin/sh -c "$1"
code=$? number=0
keep() {{
    kind=$1; shift
    for file do
        case "$TALLYGATE_EDITED" in *":$file:"*) continue; esac
        [ -f "$file" ] && [ "$file" -nt "$TALLYGATE_OUT/../started" ] || continue
        number=$((number + 1))
        cp "$file" "$TALLYGATE_OUT/$kind-$number"
    done
}}
keep results {results}
keep coverage {coverage}
exit $code
"""


@dataclass(frozen=True)
class CommandRun:
    run: Run
    milliseconds: int
    reports: list[bytes]
    coverage: Path | None
    """Lasts as long as the context that gave it."""
    folder: str
    """Where the command found the project."""
    failed_steps: dict[str, int]
    """Of an `a && b` whose steps all ran, the exit codes of those that failed."""
    hits: bytes = b""
    """What the probes noted."""

    def results(self, command: str) -> dict[str, Result] | None:
        return read_results(self.reports, self.output, self.folder, mixed=bool(steps_of(command)))

    @property
    def output(self) -> str:
        return decode(self.run.stdout) + "\n" + decode(self.run.stderr)


@dataclass(frozen=True)
class CommandRunner:
    setup: Setup
    folder: Path
    """The project's own, or a checkout."""
    files: Files = field(default_factory=dict)
    """Laid over the folder. None deletes a file."""
    tools: Mapping[str, bytes] = field(default_factory=dict)
    """Files for $TALLYGATE_TOOLS, a folder that is also first on Python's path."""

    def run(self, command: str, stdin: bytes = b"") -> Run:
        with self.reporting(command, stdin) as finished:
            return finished.run

    @contextmanager
    def reporting(
        self, command: str, stdin: bytes = b"", *, every_step: bool = False
    ) -> Iterator[CommandRun]:
        """With `every_step`, a step of `a && b` runs even if the one before it fails."""
        text = going_on(command) if every_step else command
        with TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            (folder / "started").touch()
            (out := folder / "out").mkdir()
            (folder / "tools").mkdir()
            for tool, data in self.tools.items():
                (folder / "tools" / tool).write_bytes(data)
            start = time.monotonic()
            run = self._sandbox(command, folder).run(
                ["/bin/sh", "-c", self._script(command), "sh", text], stdin
            )
            asked = _regular(out, "results")
            reports = _regular(out, "results-*")
            # The files that a run leaves in the project may only repeat the one that was asked for.
            reports = asked + _regular(out, "results-own*") if asked else reports
            coverage = _regular(out, "coverage*")
            scripts = _regular(out, "v8/*")
            dumps = [out / "v8"] if scripts and scripts == sorted(out.glob("v8/*")) else []
            yield CommandRun(
                run,
                round((time.monotonic() - start) * 1000),
                [file.read_bytes() for file in reports],
                next(iter(coverage + dumps), None),
                decode(_content(out, "folder")).removesuffix("\n"),
                failed_steps(command, _content(out, FAILED_STEPS)) if every_step else {},
                _content(out, "hits"),
            )

    def _sandbox(self, command: str, folder: Path) -> Sandbox:
        out = folder / "out"
        words = list(_words_in(command))
        # A report that the edit itself brings proves nothing.
        edited = [path for path in self.files if path.endswith((".xml", *COVERAGE_REPORTS))]
        junit = shlex.quote(f"--junitxml={out}/results")
        env = {
            "TALLYGATE_OUT": str(out),
            "TALLYGATE_TOOLS": str(folder / "tools"),
            "TALLYGATE_RESULTS": str(out / "results"),
            "TALLYGATE_COVERAGE": str(out / "coverage"),
            "TALLYGATE_EDITED": f":{':'.join(edited)}:",
            "PYTEST_ADDOPTS": f"{junit} --continue-on-collection-errors --maxfail=0 -rfEp",
            "NO_COLOR": "1",
        }
        if venv := self.setup.environment.venv:
            env["VIRTUAL_ENV"] = str(venv)
        if self.tools:
            # Without this, Jest and Vitest would write the snapshots that are missing.
            env["CI"] = "true"
        elif "node" in words and "--test" in words:
            env["NODE_V8_COVERAGE"] = str(out / "v8")
        return self.setup.sandbox(
            self.folder, words, files=self._layer(), env=env, writable=[folder]
        )

    def _layer(self) -> dict[str, bytes | None]:
        """Python would trust old bytecode for a file of the same size and second."""
        layer = dict(self.files)
        for path in [Path(name) for name in layer if name.endswith(".py")]:
            cache = self.folder / path.parent / "__pycache__"
            for compiled in cache.glob(f"{glob.escape(path.stem)}.*.pyc"):
                layer[compiled.relative_to(self.folder).as_posix()] = None
        return layer

    def _script(self, command: str) -> str:
        venv = self.setup.environment.venv
        path = [shlex.quote(str(venv / "bin"))] if venv else []
        folders = [f'"$PWD"/{shlex.quote(each)}' for each in self._imports()]
        imports = ":".join(['"$TALLYGATE_TOOLS"', *folders] if self.tools else folders)
        named = [normpath(name) for name in re.findall(r"[\w./-]+\.xml\b", command)]
        return _SCRIPT.format(
            path=":".join([*path, '"$PWD"/node_modules/.bin']),
            imports=f"export PYTHONPATH={imports}" if imports else "",
            results=" ".join(_distinct(named)),
            coverage=" ".join(COVERAGE_REPORTS),
        )

    def _imports(self) -> list[str]:
        environment = self.setup.environment
        if not self.setup.isolated:
            return environment.import_folders
        return ["src"] if environment.has_copy_of(self.folder / "src") else []


def _words_in(command: str) -> Iterator[str]:
    """Including those of a variable's value and of a quoted script, as in `sh -c "cargo test"`."""
    for each in commands_in(read_script(command)):
        for word in (*each.words, *each.assigned.values()):
            yield from word.value.split()


def _distinct(named: list[str]) -> list[str]:
    """The usual places, and those in the command that they do not cover."""
    others = [name for name in named if not any(Path(name).match(each) for each in _RESULTS)]
    return [*_RESULTS, *dict.fromkeys(others)]


def _content(folder: Path, name: str) -> bytes:
    return b"".join(file.read_bytes() for file in _regular(folder, name))


def _regular(folder: Path, pattern: str) -> list[Path]:
    """Foreign code filled the folder, so links, pipes and giants are passed over."""
    return [
        file
        for file in sorted(folder.glob(pattern))
        if file.resolve() == file
        and stat.S_ISREG(file.lstat().st_mode)
        and file.lstat().st_size <= _MAX_REPORT_BYTES
    ]
