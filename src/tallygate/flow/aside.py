"""Lets a second core do part of a `check`, for which a person or a hook is waiting."""

import json
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

Results = dict[str, bytes]


@contextmanager
def started(work: Callable[[], Results]) -> Iterator[Callable[[], Results]]:
    """Does the work in a forked process, and gives a function that waits for its results.

    There are none if the work fails, or if forking is unsafe or of no use. The caller then does the
    work itself, so that an error is reported in the usual way.
    """
    if threading.active_count() > 1 or (os.cpu_count() or 1) < 2:
        yield dict
        return
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(reading)
            with os.fdopen(writing, "w") as pipe:
                json.dump({name: data.decode() for name, data in work().items()}, pipe)
        finally:
            # The scratch folders and buffers that it inherited are the parent's to finish.
            os._exit(0)
    os.close(writing)

    def results() -> Results:
        try:
            return {name: text.encode() for name, text in json.load(answer).items()}
        except ValueError:
            return {}

    try:
        with os.fdopen(reading) as answer:
            yield results
    finally:
        # Where the caller ignores SIGCHLD, the system has cleared the child away already.
        with suppress(ProcessLookupError, ChildProcessError):
            if not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
