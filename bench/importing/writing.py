"""Writes an imported case."""

import shutil
import tempfile
from pathlib import Path

from tallygate.bench.cases import META
from tallygate.core.errors import UsageError

Files = dict[str, bytes]


def write_case(folder: Path, files: Files) -> None:
    """Replaces an earlier import of the case, and never leaves half of one."""
    if folder.exists() and not (folder / META).is_file():
        raise UsageError(f"{folder} exists and is not a case", "Name another folder with --out.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        pending = Path(scratch, "case")
        for name, data in files.items():
            (pending / name).parent.mkdir(parents=True, exist_ok=True)
            (pending / name).write_bytes(data)
        shutil.rmtree(folder, ignore_errors=True)
        pending.rename(folder)
