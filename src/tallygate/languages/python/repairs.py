"""Valid Python that the grammar misreads, because it takes an outdented line for a block's end."""

import io
import tokenize
from contextlib import suppress

_MOST_ESCAPES = 1000


def repaired(data: bytes) -> bytes:
    """Text with the same meaning, in which every token keeps its offset and its line."""
    return _continued(_without_outdented_comments(data))


def _without_outdented_comments(data: bytes) -> bytes:
    """Blanks each comment that is indented less than the code after it."""
    lines, depth = data.split(b"\n"), 0
    for at in reversed(range(len(lines))):
        bare = lines[at].lstrip()
        if bare and not bare.startswith(b"#"):
            depth = len(lines[at]) - len(bare)
        elif len(lines[at]) - len(bare) < depth:
            lines[at] = b" " * len(lines[at])
    return b"\n".join(lines)


def _continued(data: bytes) -> bytes:
    """Ends each line inside brackets with a backslash, in place of a space from the next line."""
    lines, depth = data.split(b"\n"), 0
    # The tokenizer tries each quote of an unclosed string again, to the end of its line.
    if any(line.count(b"\\") > _MOST_ESCAPES for line in lines):
        return data
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(data.decode(), newline="\n").readline):
            depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}"))
            at = token.start[0] - 1
            if token.type == tokenize.COMMENT and depth:
                line, size = lines[at].removesuffix(b"\r"), len(token.string.rstrip("\r").encode())
                lines[at] = line[:-size].ljust(len(lines[at]))
            elif (
                token.type == tokenize.NL and depth and b"".join(lines[at + 1 : at + 2])[:1] == b" "
            ):
                lines[at] = lines[at].replace(b"\r", b" ") + b"\\"
                lines[at + 1] = lines[at + 1][1:]
    return b"\n".join(lines)
