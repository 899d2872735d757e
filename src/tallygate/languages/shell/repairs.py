"""Bats's own syntax, which Bats too turns into functions before a shell sees it."""

import re

_TEST = rb"(?m)^([ \t]*)(@test[ \t]++[^\n]*?\S)[ \t]+\{(?=\s)"


def repaired(data: bytes) -> bytes:
    """`@test "adds" {` becomes `____________(){`, so that everything keeps its offset."""

    def as_function(found: re.Match[bytes]) -> bytes:
        return found[1] + b"_" * (len(found[0]) - len(found[1]) - 3) + b"(){"

    data = data.replace(b"\\\r\n", b" \\\n").replace(b"\r\n", b" \n")
    return re.sub(_TEST, as_function, data)
