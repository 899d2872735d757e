"""Valid TypeScript that the grammar misreads."""

import re

# The type arguments of a tagged template, as in sql<Row>`select 1`, and `export type *`.
_LEFT_OUT = rb"(?<=\w)<(?:[^<>`]|=>|<[^<>`]{0,200}>){1,500}>(?=`)|(?<=export )type(?= \*)"
# A module that stands for its types, as in `typeof import("fs")`.
_TYPE_IMPORT = rb"""(?:(?<=typeof )|(?<= as )|(?<=<))import\((["'])[^"'\n]*\1\)"""


def repaired(data: bytes) -> bytes:
    """Text that runs the same, in which every token keeps its offset and its line."""
    data = re.sub(_TYPE_IMPORT, lambda found: b"T" * len(found[0]), data)
    return re.sub(_LEFT_OUT, lambda found: re.sub(rb"[^\n]", b" ", found[0]), data)
