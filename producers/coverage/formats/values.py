"""The counts and names that every format has."""

import re
from functools import lru_cache
from typing import Any

from tallygate.producers.coverage.model import Counter

_ANONYMOUS = re.compile(r"\(anonymous_\d+\)|\(empty-report\)|<.*>")
_FILE_PREFIX = re.compile(r"^[^\s\[]*\.\w+[:;](?=[\w$]+$)")
_LARGEST_COUNT = 2**53


class NotAReport(ValueError):
    pass


# A large report has a few small counts many million times.
@lru_cache(maxsize=4096)
def count_of(value: Any) -> int:
    count = int(float(value))
    if count < 0:
        raise NotAReport(f"it has the negative count {count}")
    # A counter that has wrapped around is still one that ran.
    return count if count < _LARGEST_COUNT else _LARGEST_COUNT


def name_of(name: str) -> str:
    return "" if _ANONYMOUS.fullmatch(name) else name.removeprefix("get ").removeprefix("set ")


def symbol_counter(symbol: str, count: int, line: int | None) -> Counter:
    """Of a function under its linker's name. LLVM puts the file before that of a static one."""
    name = _FILE_PREFIX.sub("", symbol) if "." in symbol else symbol
    return Counter(name_of(name), count, line, mangled=name.startswith(("_Z", "_R", "__Z", "__R")))
