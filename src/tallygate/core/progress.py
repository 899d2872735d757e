"""Signs of life on stderr during long work."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tallygate.core.output import print_lines

PREFIX = "tallygate: "


def say(message: str) -> None:
    print_lines([PREFIX + message], error=True)


@contextmanager
def working(
    label: str | Callable[[], str], first: float = 2.0, every: float = 10.0
) -> Iterator[None]:
    """Silent if the work is quick."""
    finished = threading.Event()
    start = time.monotonic()

    def report() -> None:
        wait = first
        while not finished.wait(wait):
            say(f"{label() if callable(label) else label} ({time.monotonic() - start:.0f} s)")
            wait = every

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
