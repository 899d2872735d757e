"""Which watched statements a run executed, and in which tests, from the probes' notes."""

from collections.abc import Mapping, Sequence

from tallygate.core.text import decode
from tallygate.runner.commands import CommandRun

Hits = dict[str, dict[str, list[str]]]
"""By file and line, the tests that reached it, with "" for one that is not known.

A family of languages stands in for a file to say that its probe worked.
"""

LOADED = "0"
COPY_LOADED = "-1"
"""An installed copy of the file was loaded."""


def read_hits(done: CommandRun, watched: Mapping[str, Sequence[int]]) -> Hits:
    found: dict[str, dict[str, set[str]]] = {}
    for row in decode(done.hits).split("\n"):
        path, line, test = (*row.split("\t", 2), "", "")[:3]
        if path in watched or path in ("python", "javascript"):
            test = test.removeprefix(f"{done.folder}/")
            # A test outside the project cannot be chosen by its file.
            is_outside = test.startswith(("/", "../"))
            found.setdefault(path, {}).setdefault(line, set()).add("" if is_outside else test)
    return {
        path: {line: sorted(tests) for line, tests in lines.items()}
        for path, lines in found.items()
    }
