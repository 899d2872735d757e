"""Runs an outside checker in the sandbox, on a copy of the files that are being judged."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tallygate.core.change import Change
from tallygate.core.facts import Gap
from tallygate.core.git import Entry
from tallygate.core.policy import Policy
from tallygate.core.sandbox import Limits, Run, SandboxUnavailable, policy_folders
from tallygate.core.secrets import redact
from tallygate.core.text import clip, decode
from tallygate.runner.checkout import check_out
from tallygate.runner.setup import ELSEWHERE, Setup

_LIMITS = Limits(seconds=900, memory_bytes=8 << 30, output_bytes=256 << 20)
_PROJECT_PROGRAMS = ("node_modules/.bin", ".venv/bin", "venv/bin", "vendor/bin")
_COLOUR = r"\x1b\[[0-9;]*m"
# Blank lines, stack frames and fields of a report say nothing of why a program failed.
_ASIDE = r'$|at \S|#\d+ |"\w+": |[][{}](?![A-Z])'
_TAIL = 2**16


class Reported(NamedTuple):
    """One finding of another tool, in its own words."""

    rule: str
    message: str
    file: str = ""
    line: int | None = None
    level: str = ""


class ToolFailed(Exception):
    """It gave no answer that can be trusted."""

    def __init__(self, reason: str, code: str = "tool-failed") -> None:
        super().__init__(reason)
        self.code = code

    def gap(self, tool: str) -> Gap:
        return Gap(tool, str(self), self.code, transient=True)


class Idle(ValueError):
    """Its report shows that it examined nothing."""


@dataclass
class ProgramRunner:
    folder: Path
    """The copy."""
    root: Path
    """Where the project's own tools and dependencies are installed."""
    policy: Policy = field(default_factory=Policy)
    isolated: bool = True
    network: bool = False
    distrusted: Collection[str] = ()
    """Files of the change, which may not bring its own checker."""
    last: Run | None = None

    def find(self, *names: str) -> Path:
        own = [f"{folder}/{name}" for name in names for folder in _PROJECT_PROGRAMS]
        places = [str(self.root / path) for path in own if path not in self.distrusted]
        beside = [str(Path(sys.executable).with_name(name)) for name in names]
        if found := next(filter(None, map(shutil.which, (*places, *names, *beside))), None):
            return Path(found).absolute()
        raise ToolFailed(f"{names[0]} is not installed. Put it on PATH.", "missing-tool")

    def run(
        self,
        program: Path,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        read_only: Sequence[Path] = (),
        dependencies: bool = False,
        stdin: bytes = b"",
    ) -> Run:
        """With `dependencies`, the copy stands at the project's path, among its packages."""
        granted = policy_folders(self.policy, self.root)
        sandbox = Setup(self.root, granted, _LIMITS, self.isolated, self.network).sandbox(
            self.folder,
            read_only=[_installation(program.resolve()), *filter(Path.exists, read_only)],
            env={"NO_COLOR": "1", **(env or {})},
            dependencies=dependencies,
        )
        try:
            self.last = run = sandbox.run([str(_launcher(program)), *arguments], stdin)
        except SandboxUnavailable as error:
            raise ToolFailed(str(error), "no-sandbox") from error
        if run.exceeded or run.truncated:
            ending = run.ending if run.exceeded else "wrote too much"
            raise ToolFailed(f"{program.name} {ending}. Narrow what it reads.")
        return run

    def text(self, output: bytes) -> str:
        """Without colours, or the place at which the copy stood."""
        roots = "|".join(re.escape(str(each)) for each in (self.root, ELSEWHERE))
        place = rf"(?<![\w./-])(file://)?({roots}|/[^\s\"']*/tallygate-\w+/copy)/"
        return re.sub(f"{_COLOUR}|{place}", "", decode(output))

    def failure(self, tool: str, run: Run) -> ToolFailed:
        text = self.text(run.stderr + b"\n" + run.stdout[-_TAIL:])
        lines = [line for line in map(str.strip, text.splitlines()) if not re.match(_ASIDE, line)]
        told = [line for line in lines if re.search(r"(?i)error|could not|cannot|invalid", line)]
        # The first error is the cause, except in a Python traceback.
        cause = told[-1:] if "Traceback (most" in text else told[:1]
        said = clip(redact((cause or lines or ["nothing"])[-1]))
        return ToolFailed(
            f"{tool} {run.ending} and gave no usable report ({said}). Run it by hand."
        )

    @contextmanager
    def reading(self, tool: str, run: Run) -> Iterator[None]:
        """Output of another shape than expected is a failure, never a clean result."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            if isinstance(error, Idle) and run.ok:
                raise ToolFailed(f"{tool} ended well, but {error}. Run it by hand.") from error
            raise self.failure(tool, run) from error

    def version_of(self, *names: str) -> str | None:
        try:
            return self.text(self.run(self.find(*names), "--version").stdout).strip()
        except ToolFailed:
            return None


def _launcher(program: Path) -> Path:
    """Links are not mounted, but some programs go by the name that they are called with."""
    target = program.resolve()
    return program if program.is_relative_to(_installation(target)) else target


def _installation(program: Path) -> Path:
    """The least that a program needs: its environment or package folder, or only itself."""
    for folder in reversed(program.parents):
        is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
        if folder.name in ("node_modules", "vendor") or is_environment:
            return folder
    return program


@contextmanager
def program_runner(root: Path, policy: Policy, isolated: bool) -> Iterator[ProgramRunner]:
    with tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
        yield ProgramRunner(Path(folder), root.resolve(), policy, isolated)


def lay_out_change(
    programs: ProgramRunner, change: Change, is_rules: Callable[[str], bool]
) -> None:
    """The head, but with the checker's rules as the tip of the base has them."""
    trusted = change.repo.tree(change.trusted)
    rules: dict[str, Entry | None] = dict.fromkeys(filter(is_rules, change.after.paths))
    rules |= {path: entry for path, entry in trusted.entries.items() if is_rules(path)}
    # A change could otherwise have git garble a file for the checker, with an attribute.
    check_out(change.repo, change.head, programs.folder, rules, as_stored=True)
    programs.distrusted = {file.path for file in change.files}


def lay_out_folder(programs: ProgramRunner, paths: Collection[str]) -> None:
    for path in paths:
        (programs.folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(programs.root / path, programs.folder / path, follow_symlinks=False)
