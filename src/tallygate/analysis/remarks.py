"""Whether two versions of a file differ only in what they say to a reader."""

from tallygate.analysis.lexer import without_comments
from tallygate.analysis.sameness import is_same_code
from tallygate.core.text import decode


def differs_only_in_remarks(path: str, old: bytes, new: bytes) -> bool:
    """Like `is_same_code`, and Python's docstrings may differ too."""
    if path.endswith(".py") and (b'"""' in old + new or b"'''" in old + new):
        old, new = (without_comments(path, decode(each)).encode() for each in (old, new))
    return is_same_code(path, old, new)
