"""Whether a stranger's Markdown can be posted under the repository's own name."""

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

# GitHub refuses a longer comment in any case.
_LONGEST = 65_536
_PLAIN_TAG = re.compile(r"</?(?:details(?: open)?|summary|b|i|code|sub|sup|kbd|br ?/?)>")
# What GitHub turns into a notification or a link by itself.
_ACTIVE = re.compile(r"@\w|#\d|\bGH-\d|://|\bwww\.\w", re.IGNORECASE)
# Other bots obey a line such as /deploy, even in a code block.
_COMMAND = re.compile(r"^\s*/\w", re.MULTILINE)


def is_inert(text: str, home: str) -> bool:
    """It may mention nobody, show no image, hide nothing, and link only to pages below `home`."""
    if len(text) > _LONGEST or _COMMAND.search(text.replace("\r", "\n")):
        return False
    return all(_is_inert(token, home) for token in _tokens(text))


def _tokens(text: str) -> Iterator[Token]:
    for token in MarkdownIt().enable("table").parse(text):
        yield token
        yield from token.children or ()


def _is_inert(token: Token, home: str) -> bool:
    if token.type == "link_open":
        address = unquote(str(token.attrs["href"]))
        stays_inside = not {"..", "."} & set(re.split(r"[/\\?#]", address))
        return address.startswith("#") or (address.startswith(f"{home}/") and stays_inside)
    if token.type in ("html_block", "html_inline"):
        # GitHub leaves the text of a code element alone, as it does that of a code span.
        rest = _PLAIN_TAG.sub("", re.sub("<code>[^<\n]*</code>", " ", token.content))
        return "<" not in rest and not _ACTIVE.search(html.unescape(rest))
    if token.type == "text":
        return not _ACTIVE.search(token.content)
    return token.type != "image"
