"""Ends work that runs past its time. It needs the main thread."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class TimedOut(BaseException):
    """Not an `Exception`, so that the work cannot mistake it for a failure of its own."""


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raises `TimedOut` inside the block once the time is up. Zero means no limit."""

    def stop(*_: object) -> None:
        raise TimedOut

    if not seconds:
        yield
        return
    previous = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
