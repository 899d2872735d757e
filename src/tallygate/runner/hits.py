"""Which watched statements a run executed, from the probes' notes or Go's own profile."""

import re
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

_GO_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ (\d+) (\d+)$", re.M)
_GO_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.M)


def read_hits(done: CommandRun, watched: Mapping[str, Sequence[int]], go_mod: str) -> Hits:
    found: dict[str, dict[str, set[str]]] = {}
    for row in decode(done.hits).split("\n"):
        path, line, test = (*row.split("\t", 2), "", "")[:3]
        if path in watched or path in ("python", "javascript"):
            tests = found.setdefault(path, {}).setdefault(line, set())
            tests.add(test.removeprefix(f"{done.folder}/"))
    module = _GO_MODULE.search(go_mod)
    if module and done.coverage and done.coverage.is_file():
        profile = decode(done.coverage.read_bytes())
        for path, lines in _go_lines(profile, module[1], watched).items():
            found[path] = {str(line): {""} for line in (0, *lines)}
            found["go"] = {LOADED: {""}}
    return {
        path: {line: sorted(tests) for line, tests in lines.items()}
        for path, lines in found.items()
    }


def _go_lines(
    profile: str, module: str, watched: Mapping[str, Sequence[int]]
) -> dict[str, set[int]]:
    """A line is executed if any block with statements that touches it is."""
    executed: dict[str, set[int]] = {}
    for name, first, last, statements, count in _GO_BLOCK.findall(profile):
        if (path := name.removeprefix(f"{module}/")) in watched:
            lines = executed.setdefault(path, set())
            if int(count) and int(statements):
                lines.update(n for n in watched[path] if int(first) <= n <= int(last))
    return executed
