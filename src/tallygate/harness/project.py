"""A working folder as the quality commands see it, and their input from a file or stdin."""

import json
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from tallygate.core.documents import canonical, sha256
from tallygate.core.errors import UsageError
from tallygate.core.facts import Gap
from tallygate.core.gate import Finding
from tallygate.core.policy import POLICY_FILE, Policy
from tallygate.core.progress import say
from tallygate.core.text import decode
from tallygate.core.worktree import WorkingFolder
from tallygate.flow.audit import check_names
from tallygate.harness.rows import hash_of

LARGEST_INPUT = 256 * 2**20


class Project(WorkingFolder):
    @cached_property
    def policy(self) -> Policy:
        file = self.root / POLICY_FILE
        if not file.is_file():
            return Policy()
        return check_names(Policy.named(file), str(file))

    def hash_of(self, paths: Iterable[str]) -> str:
        """Binds the names and the content of these files."""
        return hash_of(canonical({path: sha256(self.read(path)) for path in paths}))


def place_of(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.line else finding.file


def tell_gaps(gaps: Iterable[Gap]) -> None:
    for gap in gaps:
        say(f"not evaluated: {gap.file or gap.kind}: {gap.reason}")


def read_given(name: str | Path | None) -> bytes:
    """A file, or stdin for `-` or None."""
    if name is None or str(name) == "-":
        if sys.stdin.isatty():
            raise UsageError("there is no input", "Pipe it in, or name a file.")
        data = sys.stdin.buffer.read(LARGEST_INPUT + 1)
    else:
        try:
            with Path(name).open("rb") as stream:
                data = stream.read(LARGEST_INPUT + 1)
        except OSError as error:
            raise UsageError(f"cannot read {name}: {error.strerror}", "Check the path.") from error
    if len(data) > LARGEST_INPUT:
        raise UsageError("the input is larger than 256 MiB", "Give it in parts.")
    return data


def parse_json(data: bytes, name: object) -> Any:
    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not a number")

    try:
        return json.loads(decode(data), parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not JSON: {error}", "Correct it.") from error
