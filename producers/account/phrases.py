"""The patterns of `phrases.toml`. Each is compiled when it is first needed, as most never are."""

import re
import tomllib
from functools import cache
from pathlib import Path


@cache
def _table() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _spelled_out(name: str) -> str:
    text = re.sub(r"\n *", "", _table()[name])
    return re.sub(r"(?<!\?P)<(\w+)>", lambda used: f"(?:{_spelled_out(used[1])})", text)


@cache
def phrase(name: str) -> re.Pattern[str]:
    return re.compile(_spelled_out(name))
