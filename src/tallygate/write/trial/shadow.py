"""Runs a command in the sandbox on the working tree with edits laid over it."""

import glob
import re
import shlex
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os.path import normpath
from pathlib import Path
from tempfile import TemporaryDirectory

from tallygate.core.policy import Policy
from tallygate.core.sandbox import Limits, Run, Sandbox, policy_folders
from tallygate.core.text import decode
from tallygate.write.proposal import FileEdit
from tallygate.write.trial.environment import Environment
from tallygate.write.trial.results import Result, read_results
from tallygate.write.trial.steps import FAILED_STEPS, failed_steps, going_on, steps_of
from tallygate.write.workspace import Workspace

DEFAULT_SECONDS = 600
_MAX_REPORT_BYTES = 256 * 2**20
_OUTPUT_BYTES = 32 * 2**20
# Where runners leave their reports. These would be discarded with the shadow.
_RESULTS = (
    *("junit*.xml", "report.xml", "results.xml", "test-results.xml", "test-results/*.xml"),
    *("reports/*.xml", "target/surefire-reports/TEST-*.xml", "build/test-results/*/*.xml"),
    "*/target/surefire-reports/TEST-*.xml",
)
_COVERAGE = (
    *(".coverage", "coverage.json", "coverage.xml", "lcov.info", "cover.out", "coverage.out"),
    *("coverage/coverage-final.json", "coverage/lcov.info"),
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
# Offline builds read their dependencies from here.
_PACKAGE_CACHES = {"cargo": ".cargo/registry", "mvn": ".m2/repository", "dotnet": ".nuget/packages"}


@dataclass(frozen=True)
class Trial:
    run: Run
    milliseconds: int
    reports: list[bytes]
    coverage: Path | None
    """Lasts as long as the context that gave it."""
    folder: str
    """Where the command found the project."""
    failed_steps: dict[str, int]
    """Of an `a && b` whose steps all ran, the exit codes of those that failed."""

    def results(self, command: str) -> dict[str, Result] | None:
        return read_results(self.reports, self.output, self.folder, mixed=bool(steps_of(command)))

    @property
    def output(self) -> str:
        return decode(self.run.stdout) + "\n" + decode(self.run.stderr)


class Shadow:
    def __init__(self, workspace: Workspace, policy: Policy, files: Sequence[FileEdit]) -> None:
        self.root, self.operator, self.policy = workspace.root, workspace.operator, policy
        self.files = files
        self.environment = Environment(self.root)

    def run(self, command: str, stdin: bytes = b"") -> Run:
        with self.trial(command, stdin) as trial:
            return trial.run

    @contextmanager
    def trial(
        self, command: str, stdin: bytes = b"", *, every_step: bool = False
    ) -> Iterator[Trial]:
        text = going_on(command) if every_step else command
        with TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            (folder / "started").touch()
            (out := folder / "out").mkdir()
            start = time.monotonic()
            run = self._sandbox(command, folder).run(
                ["/bin/sh", "-c", self._script(command), "sh", text], stdin
            )
            reports = _regular(out, "results") or _regular(out, "results-*")
            coverage = _regular(out, "coverage*")
            scripts = _regular(out, "v8/*")
            dumps = [out / "v8"] if scripts and scripts == sorted(out.glob("v8/*")) else []
            yield Trial(
                run,
                round((time.monotonic() - start) * 1000),
                [file.read_bytes() for file in reports],
                next(iter(coverage + dumps), None),
                decode(_content(out, "folder")).removesuffix("\n"),
                failed_steps(command, _content(out, FAILED_STEPS)) if every_step else {},
            )

    def _sandbox(self, command: str, folder: Path) -> Sandbox:
        out, words = folder / "out", re.findall(r"[^\s'\";&|()=]+", command)
        caches = [Path.home() / place for tool, place in _PACKAGE_CACHES.items() if tool in words]
        # A report that the edit itself brings proves nothing.
        edited = [file.path for file in self.files if file.path.endswith((".xml", *_COVERAGE))]
        junit = shlex.quote(f"--junitxml={out}/results")
        env = {
            "TALLYGATE_OUT": str(out),
            "TALLYGATE_RESULTS": str(out / "results"),
            "TALLYGATE_COVERAGE": str(out / "coverage"),
            "TALLYGATE_EDITED": f":{':'.join(edited)}:",
            "PYTEST_ADDOPTS": f"{junit} --continue-on-collection-errors -rfEp",
            "NO_COLOR": "1",
        }
        if self.environment.venv:
            env["VIRTUAL_ENV"] = str(self.environment.venv)
        if "node" in words and "--test" in words:
            env["NODE_V8_COVERAGE"] = str(out / "v8")
        if "cargo" in words:
            env["CARGO_HOME"] = str(Path.home() / ".cargo")
        if "mvn" in words:
            env["MAVEN_OPTS"] = f"-Dmaven.repo.local={Path.home() / _PACKAGE_CACHES['mvn']}"
        timeout = self.policy.document.get("write", {}).get("timeout", DEFAULT_SECONDS)
        return Sandbox(
            self.root,
            files=self._layer(),
            read_only=[
                *policy_folders(self.policy, self.root),
                *self.environment.outside_folders(words),
                *(cache for cache in caches if cache.is_dir()),
            ],
            writable=[folder],
            env=env,
            limits=Limits(seconds=self.operator.timeout or timeout, output_bytes=_OUTPUT_BYTES),
            isolated=not self.operator.no_sandbox,
            overlay=not self.operator.copy,
        )

    def _layer(self) -> dict[str, bytes | None]:
        """Python would trust old bytecode for a file of the same size and second."""
        layer = {file.path: file.new for file in self.files}
        for path in [Path(name) for name in layer if name.endswith(".py")]:
            cache = self.root / path.parent / "__pycache__"
            for compiled in cache.glob(f"{glob.escape(path.stem)}.*.pyc"):
                layer[compiled.relative_to(self.root).as_posix()] = None
        return layer

    def _script(self, command: str) -> str:
        venv = self.environment.venv
        path = [shlex.quote(str(venv / "bin"))] if venv else []
        imports = ":".join(f'"$PWD"/{shlex.quote(each)}' for each in self._imports())
        named = [normpath(name) for name in re.findall(r"[\w./-]+\.xml\b", command)]
        return _SCRIPT.format(
            path=":".join([*path, '"$PWD"/node_modules/.bin']),
            imports=f"export PYTHONPATH={imports}" if imports else "",
            results=" ".join(_distinct(named)),
            coverage=" ".join(_COVERAGE),
        )

    def _imports(self) -> list[str]:
        return self.environment.import_folders if self.operator.no_sandbox else []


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
