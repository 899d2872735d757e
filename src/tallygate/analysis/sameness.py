"""Whether two versions of a file differ only in comments and layout."""

from tallygate.analysis.lexer import code_lines, tokens_of
from tallygate.analysis.lowering import lower
from tallygate.analysis.syntax import language_of, parse_as
from tallygate.analysis.terms import same_tree
from tallygate.core.text import decode, with_line_feeds


def is_same_code(path: str, old: bytes, new: bytes) -> bool:
    """False for a language with no grammar, since its layout may mean something."""
    language = language_of(path)
    if language is None:
        return False
    texts = [with_line_feeds(decode(data)) for data in (old, new)]
    # Terms leave out types and casts, and bare text leaves out brackets, so both have to agree.
    was, now = ("".join(tokens_of(code_lines(path, text))) for text in texts)
    if was != now:
        return False
    try:
        return same_tree(*(lower(parse_as(language, text.encode())) for text in texts))
    except RecursionError:
        return False
