"""Runs a tree-sitter grammar, unless the text would take it unbounded time or memory.

A few kilobytes of some operators keep a grammar busy for minutes, or make it fill the machine's
memory in one step that nothing can interrupt. So a text that could be such a one is tried first,
in a process with hard limits. Ordinary code needs about a fiftieth of what those allow.
"""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from tallygate.core.documents import sha256
from tallygate.core.errors import CannotMeasure

if TYPE_CHECKING:
    from tree_sitter import Language, Parser, Tree

# The cost of the known shapes grows with the square of the number of these marks.
_MARKS, _FEW_MARKS = (b"*", b"<!--", b"/[", b"${"), 500
_SMALL_BYTES = 256 * 1024
_SECONDS, _SECONDS_PER_BYTE = 1.0, 20e-6
_MEMORY, _MEMORY_PER_BYTE = 256 * 2**20, 1000
_AFFORDABLE: set[tuple["Language", str]] = set()
"""The texts that were tried, by their digests."""


def tree_of(grammar: "Language", data: bytes, name: str) -> "Tree":
    import tree_sitter

    parser = tree_sitter.Parser(grammar)
    is_suspect = len(data) > _SMALL_BYTES or sum(map(data.count, _MARKS)) > _FEW_MARKS
    if is_suspect and (key := (grammar, sha256(data))) not in _AFFORDABLE:
        if not _is_affordable(parser, data):
            raise CannotMeasure(
                f"parsing {name} takes more time or memory than a file of its size may",
                "Mend its syntax: it has a long stretch of operators or unclosed marks.",
            )
        _AFFORDABLE.add(key)
    return parser.parse(data)


def _is_affordable(parser: "Parser", data: bytes) -> bool:
    """The limit is on processor time, so a busy machine does not reach it sooner."""
    import faulthandler
    import resource
    import signal

    import psutil

    memory = psutil.Process().memory_info().vms + _MEMORY + _MEMORY_PER_BYTE * len(data)
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        # The grammar dies by a signal when memory is refused, which is no crash to report.
        faulthandler.disable()
        os.close(2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, _SECONDS + _SECONDS_PER_BYTE * len(data))
        parser.parse(data)
        os._exit(0)
    finally:
        os._exit(1)
