"""Processes that carry out one job after another, so that a quick job costs no start-up.

Most producers take less time than Python needs to import them. Snakemake still decides what runs
and when: each job that it starts on this machine takes an idle worker, or makes one. A worker ends
when its pipes close, however Snakemake itself ends.
"""

import gc
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from queue import Empty, SimpleQueue

from tallygate.workflow.jobs import carry_out


class _Worker:
    def __init__(self) -> None:
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(their_in), str(their_out)],
            stdin=subprocess.DEVNULL,
            pass_fds=(their_in, their_out),
        )
        os.close(their_in)
        os.close(their_out)
        self.orders, self.replies = os.fdopen(our_out, "wb", 0), os.fdopen(our_in, "rb")

    def run(self, words: Sequence[str]) -> int | None:
        """The job's exit code, or None if the process died."""
        self.orders.write(json.dumps(list(words)).encode() + b"\n")
        reply = self.replies.readline()
        return int(reply) if reply else None

    def close(self) -> None:
        self.orders.close()
        self.process.wait()
        self.replies.close()


class Workers:
    def __init__(self) -> None:
        self._idle: SimpleQueue[_Worker] = SimpleQueue()

    def run(self, words: Sequence[str]) -> int:
        """Takes the arguments of `python -m tallygate.workflow.jobs`, and gives its exit code."""
        try:
            worker = self._idle.get_nowait()
        except Empty:
            worker = _Worker()
        if (code := worker.run(words)) is None:
            worker.close()
            return worker.process.returncode or 1
        self._idle.put(worker)
        return code

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()


def _serve(orders: int, replies: int) -> None:
    environment = dict(os.environ)
    with os.fdopen(orders, "rb") as lines:
        for line in lines:
            os.write(replies, b"%d\n" % carry_out(json.loads(line), environment))


if __name__ == "__main__":
    # Imports and syntax trees make many objects and little garbage.
    gc.set_threshold(100_000)
    try:
        _serve(*map(int, sys.argv[1:]))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(130)
    gc.freeze()
