"""Source text without its comments, for any language and without building a tree."""

import re
from functools import cache
from posixpath import splitext

QUOTES = bytes.maketrans(b"'", b'"')
STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""

_BLOCK = r"/\*(?s:.*?)\*/"
_SLASHES = f"//.*|{_BLOCK}"
_REGEX = (
    r"(?:(?<=[=(,:!&|?])|(?<=[=(,:!&|?] ))/(?![/*])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/"
)
_TRIPLE = r'"{3}(?s:.*?)"{3}' + r"|'{3}(?s:.*?)'{3}"
# A string that is a whole statement, and not an argument or an item on a line of its own.
_DOCSTRING = rf"(?<![(,\[\\])\n[ \t]*+[rRuU]?(?>{_TRIPLE})(?=[ \t\r]*$)"
# For some suffixes: the comments, the literals that may hold a comment's mark, and the
# characters with which either can begin.
_FAMILIES = {
    "py pyi pyx pxi pxd vy": (f"#.*|{_DOCSTRING}", f"{_TRIPLE}|{STRING}", "#\n\"'"),
    "js jsx mjs cjs ts tsx mts cts": (_SLASHES, rf"{STRING}|`(?:[^`\\]|\\.)*+`|{_REGEX}", "/`\"'"),
    "c h cc cpp cxx hpp m mm java cs go rs zig kt kts scala swift dart groovy sol": (
        _SLASHES,
        f"{_TRIPLE}|{STRING}|`[^`]*`",
        "/`\"'",
    ),
    "php": (rf"{_SLASHES}|#(?!\[).*", STRING, "/#\"'"),
    "css scss less": (f"(?<!:)//.*|{_BLOCK}", STRING, "/\"'"),
    "rb sh bash pl yml yaml toml": (r"(?<!\S)#.*|\n=begin(?s:.*?)\n=end", STRING, "#\n\"'"),
    "sql lua hs": (f"--.*|{_BLOCK}", STRING, "-/\"'"),
    "html htm xml vue svelte jinja j2 erb": (
        r"<!--(?s:.*?)-->|\{#(?s:.*?)#\}|\n[ \t]*//.*",
        "(?!)",
        "<{\n",
    ),
}
_OTHER = (r"\n[ \t]*(?://|#(?![a-z!\[])).*", "(?!)", "\n")


@cache
def _pattern(suffix: str) -> re.Pattern[str]:
    """Matches all the code up to a comment, and that comment."""
    family = next((v for k, v in _FAMILIES.items() if suffix in k.split()), _OTHER)
    comment, literal, marks = family
    code = rf"[^{re.escape(marks)}]++|(?!{comment})(?:{literal}|(?s:.))"
    return re.compile(f"((?:{code})*+)({comment})?", re.MULTILINE)


def source_text(data: bytes) -> str:
    """Git numbers lines by their bytes, whatever the encoding."""
    return data.decode("utf-8-sig", "replace").replace("\0", "").replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def code_lines(path: str, text: str) -> list[str]:
    """The same lines, with comments and docstrings left out."""
    parts = _pattern(splitext(path)[1][1:].lower()).findall(f"\n{text}")
    bare = "".join([code + "\n" * comment.count("\n") for code, comment in parts])
    return bare.split("\n")[1 : -1 if text.endswith("\n") else None]


def squeeze(code: str) -> str:
    """A line without its spacing, quote style and trailing separator."""
    return "".join(code.split()).replace("'", '"').rstrip(",;")


def tokens_of(lines: list[str]) -> list[str]:
    """Each line without anything that a formatter may add or take away."""
    text = "\n".join([*lines, ""]).encode().replace(b"\\\n", b"\n")
    return text.translate(QUOTES, b" \t\r\f\v(),;").decode().split("\n")[:-1]


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
