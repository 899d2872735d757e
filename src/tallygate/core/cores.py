"""How many processes can work at once."""

import os
import sys


def spare_cores() -> int:
    """Those beside this process's own. A worker leaves one for the worker beside it."""
    from multiprocessing import parent_process

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(0, cores - 1 - bool(parent_process()))
