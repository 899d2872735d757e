"""Files that are given to a project's own interpreter, to report on its tests from within."""

import json
import marshal
from pathlib import Path

from tallygate.runner.adapting import Choice

_NAMES = {
    "sitecustomize.py": "python.py",
    "node-reporter.mjs": "node-reporter.mjs",
    "mocha-reporter.cjs": "mocha-reporter.cjs",
}


def tools(choice: Choice, watched: dict[str, list[int]] | None = None) -> dict[str, bytes]:
    """By the names that they have in $TALLYGATE_TOOLS. `watched` are statements of Python."""
    plan = {
        "lines": watched or {},
        "files": [path for path in choice.files if path.endswith(".py")],
        "tests": [test for test in choice.tests if test.partition("::")[0].endswith(".py")],
        "firstFailure": choice.first_failure,
    }
    files = {name: Path(__file__).with_name(file).read_bytes() for name, file in _NAMES.items()}
    chosen = json.dumps({"files": choice.files, "tests": choice.tests})
    # Every Python reads the form of `marshal` with no import.
    return files | {"plan": marshal.dumps(plan, 2), "chosen.json": chosen.encode()}
