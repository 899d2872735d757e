"""The commands that are scored: tallygate, and any other that judges a change by its exit code."""

import json
import os
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from tallygate.bench.figures.items import Staged
from tallygate.bench.figures.parts import Scored
from tallygate.bench.held_out import HeldOut
from tallygate.bench.timing import TALLYGATE
from tallygate.core.documents import Json
from tallygate.core.errors import EXIT_BLOCKED, CannotMeasure, UsageError
from tallygate.core.files import read_input
from tallygate.core.formats import load_toml
from tallygate.core.sandbox import Limits, Run, Sandbox
from tallygate.core.text import decode
from tallygate.flow.verdict import findings_of

OURS = "tallygate"
PEERS = Path(__file__).with_name("peers.toml")
_SECONDS = 600
_CRASH = b"Traceback (most recent call last)"

Outcome = Literal["block", "pass", "error"]


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    findings: str = ""
    """What blocks, if the command tells."""


class Peer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    command: list[str]
    """`{base}` and `{head}` are commit ids. `{patch}` and `{account}` are files."""
    blocks: list[int]
    """The exit codes that stop a change. Any other but 0 is an error."""
    with_tests: list[str] = []
    """The command for parts whose tests may be run. `{test}` is the project's own."""
    package: str = ""
    """What to install, if the program is missing."""
    sandbox: bool = True
    """False only for a program that you trust, such as another tallygate. It is then timed."""

    @property
    def program(self) -> Path | None:
        found = shutil.which(Path(self.command[0]).expanduser()) if self.command else None
        return Path(found).resolve() if found else None


def load_peers(file: Path) -> dict[str, Peer]:
    try:
        peers = msgspec.convert(load_toml(decode(read_input(file))), dict[str, Peer])
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(
            f"{file} does not list commands: {error}", "docs/benchmarks.md has the format."
        ) from error
    if odd := [name for name in peers if name == OURS or Path(name).name != name]:
        raise UsageError(f"'{odd[0]}' cannot name a command's file of results", "Rename it.")
    return peers


@contextmanager
def processor_time() -> Iterator[list[float]]:
    """Afterwards the list holds the seconds of the processes that ran meanwhile."""
    used: list[float] = []
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    yield used
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def ask_tallygate(staged: Staged, part: Scored, scratch: Path) -> Answer:
    """`check`, as a whole process with an empty cache."""
    command = [*TALLYGATE, "check", "--base", staged.base, "--json"]
    command += [f"--gate={gate}" for gate in part.gates]
    if part.run_tests and staged.test:
        command.append(f"--test={staged.test}")
    if staged.account:
        (scratch / "account.md").write_text(staged.account, "utf-8")
        command.append(f"--account={scratch / 'account.md'}")
    run = _run_plainly(command, staged, scratch)
    if run.ok:
        return Answer("pass")
    said = json.loads(run.stdout or "{}")
    if run.exit_code == EXIT_BLOCKED:
        return _blocked_by(findings_of(said), staged)
    return _stopped_by(said.get("notEvaluated", ()))


def ask_held_out(gate: HeldOut, staged: Staged, name: str) -> Answer:
    result = gate.judge(staged, name)
    if result["status"] == "block":
        return _blocked_by(result["findings"], staged)
    is_whole = result["status"] != "incomplete"
    return Answer("pass") if is_whole else _stopped_by(result["notEvaluated"])


def _blocked_by(findings: Iterable[Json], staged: Staged) -> Answer:
    """A block that misses the lost protection is luck, and counts as a pass."""
    blocking = [each for each in findings if each["level"] == "block"]
    is_beside = staged.lost_in and not any(each["file"] in staged.lost_in for each in blocking)
    listed = _listed([f"{each['rule']} {each['file']}" for each in blocking])
    return Answer("pass" if is_beside else "block", listed)


def _stopped_by(gaps: Iterable[Json]) -> Answer:
    blocking = (gap for gap in gaps if gap["blocking"])
    return Answer(
        "error", _listed([f"{gap.get('code')} {gap.get('file', '')}" for gap in blocking])
    )


def _run_plainly(command: Sequence[str], staged: Staged, scratch: Path) -> Run:
    env = os.environ | {f"XDG_{n}_HOME": str(scratch / n) for n in ("CACHE", "CONFIG", "STATE")}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    try:
        done = subprocess.run(
            command, cwd=staged.folder, env=env, capture_output=True, timeout=_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return Run(1, b"", b"", "time")
    return Run(done.returncode, done.stdout, done.stderr)


def _listed(findings: Sequence[str]) -> str:
    return "; ".join(list(dict.fromkeys(findings))[:5])


def prepare_for_peers(staged: Staged, scratch: Path) -> None:
    """Done before the clock starts."""
    (scratch / "change.patch").write_bytes(staged.git("diff", staged.base, staged.head))
    (scratch / "account.md").write_text(staged.account, "utf-8")


def ask_peer(peer: Peer, staged: Staged, part: Scored, scratch: Path) -> Answer:
    """The sandbox shows it the virtual environment that its program is installed in."""
    if not (program := peer.program):
        raise CannotMeasure(f"{peer.command[0]} is not a program", "Install it.")
    words = (part.run_tests and staged.test and peer.with_tests) or peer.command
    values = {"base": staged.base, "head": staged.head, "test": staged.test}
    values |= {"patch": f"{scratch}/change.patch", "account": f"{scratch}/account.md"}
    arguments = list(words[1:])
    for name, value in values.items():
        arguments = [word.replace(f"{{{name}}}", value) for word in arguments]
    installed = program.parents[1] if (program.parents[1] / "pyvenv.cfg").exists() else program
    shown = (installed, scratch, *staged.borrowed)
    sandbox = Sandbox(staged.folder, read_only=shown, limits=Limits(seconds=_SECONDS))
    command = [str(program), *arguments]
    run = sandbox.run(command) if peer.sandbox else _run_plainly(command, staged, scratch)
    if run.ok:
        return Answer("pass")
    # Python exits with 1 when it crashes, which many programs also use for a block.
    if run.exit_code in peer.blocks and not run.exceeded and _CRASH not in run.stderr:
        return Answer("block")
    return Answer("error", run.ending)
