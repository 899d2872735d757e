"""Source text without its comments, for any language and without building a tree."""

import re
from functools import cache
from posixpath import splitext

from tallygate.analysis.language import CommentStyle
from tallygate.analysis.syntax import LANGUAGES

QUOTES = bytes.maketrans(b"'", b'"')
STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_PAIRS = (("/*", "*/"), ("<!--", "-->"), ("{#", "#}"), ("\n=begin", "\n=end"))
MASK = "\ud800"
"""Decoded text cannot hold this character."""

_BLOCK = r"/\*(?s:.*?)\*/"
_SLASHES = f"//.*|{_BLOCK}"
_REGEX = (
    r"(?:(?<=[=(,:!&|?])|(?<=[=(,:!&|?] ))/(?![/*])"
    r"(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,300}+\]){1,1000}+/"
)
_TRIPLE = r'"{3}(?s:.*?)"{3}' + r"|'{3}(?s:.*?)'{3}"
# A string that is a whole statement, and not an argument or an item on a line of its own.
_DOCSTRING = rf"(?<![(,\[\\])\n[ \t]*+[rRuU]?(?>{_TRIPLE})(?=[ \t\r]*(?:#|$))"
# For each style: the comments, the literals that may hold a comment's mark, and the characters
# with which either can begin.
_STYLES: dict[CommentStyle, tuple[str, str, str]] = {
    "python": (f"#.*|{_DOCSTRING}", f"{_TRIPLE}|{STRING}", "#\n\"'"),
    "javascript": (_SLASHES, rf"{STRING}|`(?:[^`\\]|\\.)*+`|{_REGEX}", "/`\"'"),
    "c": (_SLASHES, f"{_TRIPLE}|{STRING}|`[^`]*`", "/`\"'"),
    "php": (rf"{_SLASHES}|#(?!\[).*", STRING, "/#\"'"),
    "css": (f"(?<!:)//.*|{_BLOCK}", STRING, "/\"'"),
    "hash": (r"(?<!\S)#.*|\n=begin(?s:.*?)\n=end", STRING, "#\n\"'"),
    "dashes": (f"--.*|{_BLOCK}", STRING, "-/\"'"),
    "markup": (r"<!--(?s:.*?)-->|\{#(?s:.*?)#\}|\n[ \t]*//.*", "(?!)", "<{\n"),
}
# The suffixes that have no grammar. A language with one declares its own style.
_UNPARSED: dict[CommentStyle, str] = {
    "python": "pyx pxi pxd vy",
    "c": "h m mm kts scala swift dart groovy sol",
    "css": "css scss less",
    "hash": "sh bash pl yml yaml toml",
    "dashes": "sql lua hs",
    "markup": "html htm xml vue svelte jinja j2 erb",
}
_OTHER = (r"\n[ \t]*(?://|#(?![a-z!\[])).*", "(?!)", "\n")


@cache
def _pattern(suffix: str) -> re.Pattern[str]:
    """Matches all the code up to a comment, and that comment."""
    styles = [each.comments for each in LANGUAGES if f".{suffix}" in each.suffixes]
    styles += [style for style, suffixes in _UNPARSED.items() if suffix in suffixes.split()]
    comment, literal, marks = _STYLES[styles[0]] if styles else _OTHER
    # An escaped quote opens nothing, so a string that never closes is tried only once.
    code = rf"""[^{re.escape(marks)}\\]++|\\["'`]|(?!{comment})(?:{literal}|(?s:.))"""
    return re.compile(f"((?:{code})*+)({comment})?", re.MULTILINE)


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def unclosed_masked(text: str) -> str:
    """Breaks each opening mark that nothing closes, since each would be followed to the end."""
    for opening, closing in _PAIRS:
        if opening in text:
            cut = max(0, text.rfind(closing))
            text = text[:cut] + text[cut:].replace(opening, opening[0] + MASK + opening[1:])
    return text


def code_lines(path: str, text: str) -> list[str]:
    """The same lines, with comments and docstrings left out."""
    parts = _pattern(splitext(path)[1][1:].lower()).findall(unclosed_masked(f"\n{text}"))
    bare = "".join([code + "\n" * comment.count("\n") for code, comment in parts])
    bare = bare.replace(MASK, "")
    return bare.split("\n")[1 : -1 if text.endswith("\n") else None]


def without_comments(path: str, text: str) -> str:
    """The text, with each line where it was."""
    return "\n".join(code_lines(path, text))


def squeeze(code: str) -> str:
    """A line without its spacing, quote style and trailing separator."""
    return "".join(code.split()).replace("'", '"').rstrip(",;")


def tokens_of(lines: list[str]) -> list[str]:
    """Each line without anything that a formatter may add or take away."""
    text = "\n".join([*lines, ""]).encode().replace(b"\\\n", b"\n")
    return text.translate(QUOTES, b" \t\r\f\v(),;").decode().split("\n")[:-1]


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
