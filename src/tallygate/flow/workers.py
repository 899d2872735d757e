"""Runs long pieces of work side by side, each in a process of its own.

A process gives all its memory back when it ends, and need not take its objects apart first.
"""

import multiprocessing
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import cast

from tallygate.core.cores import spare_cores

# Each more adds its memory to the peak, and the longest producer takes half of the time anyway.
_MOST_AT_ONCE = 2


def side_by_side(names: Iterable[str], work: Callable[[str], bytes]) -> dict[str, bytes]:
    """What failed is left out. The caller does that work again, and so meets the error itself."""
    context, waiting = multiprocessing.get_context("fork"), list(names)
    running: dict[Connection, tuple[str, BaseProcess]] = {}
    done: dict[str, bytes] = {}
    try:
        while waiting or running:
            while waiting and len(running) < min(1 + spare_cores(), _MOST_AT_ONCE):
                name, (ours, theirs) = waiting.pop(0), context.Pipe(duplex=False)
                process = context.Process(target=_answer, args=(work, name, ours, theirs))
                with theirs, suppress(OSError):
                    process.start()
                    running[ours] = name, process
            for ready in cast("list[Connection]", wait(running) if running else []):
                with ready, suppress(EOFError, OSError):
                    done[running[ready][0]] = ready.recv_bytes()
                running.pop(ready)[1].join()
    finally:
        for _, left in running.values():
            left.kill()
            left.join()
    return done


def _answer(work: Callable[[str], bytes], name: str, ours: Connection, theirs: Connection) -> None:
    try:
        # With the reading end left open here, this would wait for ever if the caller had died.
        ours.close()
        theirs.send_bytes(work(name))
    finally:
        os._exit(0)
