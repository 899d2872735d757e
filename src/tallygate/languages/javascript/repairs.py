"""Valid TypeScript that the grammar misreads."""

import re

# The type arguments of a tagged template, as in sql<Row>`select 1`, and `export type *`.
_UNKNOWN = re.compile(
    rb"(?<=\w)<(?:[^<>`]|=>|<[^<>`]{0,200}>){1,500}>(?=`)|(?<=export )type(?= \*)"
)


def repaired(data: bytes) -> bytes:
    """Text that runs the same, in which every token keeps its offset and its line."""
    return _UNKNOWN.sub(lambda found: re.sub(rb"[^\n]", b" ", found[0]), data)
