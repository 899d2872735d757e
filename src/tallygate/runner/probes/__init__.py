"""Files that are given to a project's own interpreter, to report on its tests from within."""

from functools import cache
from pathlib import Path

_NAMES = {
    "sitecustomize.py": "python.py",
    "node-reporter.mjs": "node-reporter.mjs",
    "mocha-reporter.cjs": "mocha-reporter.cjs",
}


@cache
def tools() -> dict[str, bytes]:
    """By the names that they have in $TALLYGATE_TOOLS."""
    return {name: Path(__file__).with_name(file).read_bytes() for name, file in _NAMES.items()}
