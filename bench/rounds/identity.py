"""Digests of all that an adjudicator can read, so that no changed one inherits old answers."""

import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from tallygate.analysis.roles import is_code
from tallygate.bench.rounds.record import DESIGN
from tallygate.core.documents import Json, digest_of
from tallygate.core.files import digest_path
from tallygate.core.sandbox import mounts

# Running a program or a round alters these, and the program stays the same.
_LITTER = {"__pycache__", ".git", ".snakemake", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_LIBRARIES = (
    *("lib/python*/*-packages", "versions/*/lib/python*/*-packages"),
    *("lib/node_modules", "versions/node/*/lib/node_modules"),
)
_LARGE = 32 << 20
_CREDENTIAL = re.compile(r"KEY|TOKEN|SECRET|PASS|AUTH|LOGIN|CREDENTIAL", re.IGNORECASE)


def digests_of(
    shown: Sequence[Path], beside: Sequence[Path], hidden: Collection[Path], values: dict[str, str]
) -> Json:
    """`shown` is granted to it. Of the folders `beside` an unconfined script, the code counts.

    `values` are its variables. A credential is left out, so that a new one can resume a round.
    """
    hidden = {path.resolve() for path in hidden}
    prefixes = [Path("/usr"), Path("/usr/local"), *mounts.toolchains()]
    libraries = sorted({p for prefix in prefixes for each in _LIBRARIES for p in prefix.glob(each)})
    settings = {name: value for name, value in values.items() if not _CREDENTIAL.search(name)}
    own = [path for path in shown if path not in prefixes]
    return {
        "files": digest_of(
            [_states(path, hidden, _content) for path in own]
            + [_states(path, hidden, _content, is_code) for path in beside if _is_project(path)]
        ),
        # One digest, since a short value could be guessed from a digest of its own.
        "environment": digest_of([list(map(_installed, libraries)), settings]),
    }


@cache
def _installed(library: Path) -> str:
    """By size and time, and once for all the rounds of a sweep, as there are so many files."""
    return _states(library, (), _age)


def _is_project(folder: Path) -> bool:
    """Not a folder that holds everything else as well."""
    return not mounts.holds_a_home(folder) and folder != Path(tempfile.gettempdir())


def _states(
    root: Path,
    hidden: Collection[Path],
    state: Callable[[str], str],
    counts: Callable[[str], bool] = bool,
) -> str:
    top, rows = str(root.resolve()), []
    for path in filter(counts, _files(top, set(map(str, hidden)))):
        try:
            rows.append(ascii((path.removeprefix(top), state(path))))
        except OSError:
            # What cannot be read here cannot be read by the adjudicator.
            continue
    return digest_of(sorted(rows))


def _files(top: str, hidden: set[str]) -> Iterator[str]:
    if Path(top).is_file():
        yield top
    for folder, folders, names in os.walk(top):
        is_round = DESIGN in names and "prompt.md" in names
        is_left_out = is_round or folder in hidden
        folders[:] = [] if is_left_out else [name for name in folders if name not in _LITTER]
        yield from () if is_left_out else (f"{folder}/{name}" for name in names)


def _age(path: str) -> str:
    found = os.stat(path)  # noqa: PTH116 (there are tens of thousands)
    return f"{found.st_size} {found.st_mtime_ns}"


def _content(path: str) -> str:
    """A model's weights are known by their size and time, and so is a socket or a pipe."""
    file = Path(path)
    is_plain = file.is_file() and file.stat().st_size < _LARGE and os.access(path, os.R_OK)
    return digest_path(file.resolve()) if is_plain else _age(path)
