"""On whose behalf the code is running."""

from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Caller(NamedTuple):
    account: str | None
    operator: bool = False


CONSOLE = Caller("console", operator=True)
_caller = ContextVar("caller", default=CONSOLE)
current = _caller.get


@contextmanager
def acting_as(caller):
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)
