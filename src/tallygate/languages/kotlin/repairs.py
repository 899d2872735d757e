"""Valid Kotlin that the grammar misreads."""

import re

_PASSED_OVER = (
    rb'"""(?s:.*?)(?:"""|\Z)|"(?:[^"\\\n]|\\.)*+"?|`[^`\n]*+`?'
    rb"|//.*|/\*(?s:.*?)(?:\*/|\Z)|\bfun \w+"
)
# In `assertThrows<Error> { ... }` it sees two comparisons.
_TYPED_CALL = rb"(?<!\w)([a-z]\w*+)<([A-Za-z][\w.?*, ]*+(?:<[\w.?*, <>]{0,200}>)?\??)>(?= *\{)"
# It wants a line to end before the brace that closes a class.
_ONE_LINE = rb"(\b(?:class|object|interface)\b[^\n{}\"]{0,200}+\{.{0,300}[^\s{;]) \}(?=\r?\n|\Z)"
# It may take an annotated class at the top of a file for an annotated expression.
_ANNOTATED = (
    rb"(?m)^(?:@[\w.]++(?:\((?:[^()]|\([^()]*+\)){0,2000}+\))?"
    rb"[ \t\r]*+(?://.*)?\n(?:\s|//.*)*+){1,30}+(?=[a-z ]*class )"
)


def repaired(data: bytes) -> bytes:
    """Text in which every token keeps its offset and its line."""

    def as_argument(found: re.Match[bytes]) -> bytes:
        return found[0] if found[1] is None else b"%s(%s)" % (found[1], b"T" * len(found[2]))

    data = re.sub(_PASSED_OVER + b"|" + _TYPED_CALL, as_argument, data)
    data = re.sub(_ANNOTATED, lambda found: re.sub(rb"(?m)^@", b" ", found[0]), data)
    return re.sub(_ONE_LINE, rb"\1;}", data)
