"""Valid Go that the grammar misreads."""

import re


def repaired(data: bytes) -> bytes:
    """Since Go 1.26 `new` also takes a value, where the grammar expects a type.

    Under another name it is read as any call. Names are quoted from the original text.
    """
    return re.sub(rb"\bnew\(", b"New(", data)
