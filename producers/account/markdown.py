"""An account as the passages that its author asserts: no quotation, plan or unticked box."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tallygate.core.regexes import lazy_regex
from tallygate.producers.account.phrases import phrase

if TYPE_CHECKING:
    from markdown_it.token import Token

_UNTICKED = lazy_regex(r"(\[\s?\]|[☐⬜❌✗✘⏳🔲❓]|:x:)")
_ALERT = lazy_regex(r"^\[![A-Za-z]+][ .]*")
_TICKED = lazy_regex(r"\s*\[[xX]\]\s*")
# Anything but paragraphs, one level of `- ` items and code spans within a line.
_MARKUP = lazy_regex(
    r"(?m)^[ \t]*([*+>#|=]|-(?! \S)|- [-*+>#\d]|\d+[.)]\s)|^( {3}|\t| +-)|[|<\[\\&*~]|``|:[ \t]*$"
    r"|\n\s*\n[ \t]+\S|^[^`\n]*(`[^`\n]*`[^`\n]*)*`[^`\n]*$"
)


class Passage(NamedTuple):
    text: str
    """Code spans keep their backticks."""
    line: int
    lead: str = ""
    """The heading, or the line that ends with a colon, that introduces it."""
    fence: str | None = None
    """The language of a block of code, which may be empty."""


def passages_in(text: str) -> Iterator[Passage]:
    """Most commit messages are so plain that they are not worth loading the parser for."""
    blocks = list(re.finditer(r"(?m)^.*\S.*(?:\n(?!- ).*\S.*)*", text))
    has_a_lead = any(len(each[0].split()) < 4 and each[0][:2] != "- " for each in blocks[1:-1])
    if has_a_lead or _MARKUP.search(text) or _UNTICKED.search(text):
        return parsed_passages(text)
    return (
        Passage(_joined(each[0].removeprefix("- ")), text.count("\n", 0, each.start()) + 1)
        for each in blocks
    )


def parsed_passages(text: str) -> Iterator[Passage]:
    from markdown_it import MarkdownIt

    # With emphasis on, `__init__.py` would lose its underscores.
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("emphasis")
    yield from _Reader().read(parser.parse(text))


class _Reader:
    def __init__(self) -> None:
        self.headings: dict[str, str] = {}
        self.leads: dict[int, str] = {}
        """For each depth of list, what introduces the items."""
        self.depth = 0
        self.quotes: list[bool] = []
        self.cells: list[str] = []
        self.columns: list[str] = []

    def read(self, tokens: Sequence["Token"]) -> Iterator[Passage]:
        line = 1
        for at, (before, token) in enumerate(zip([None, *tokens], tokens, strict=False)):
            line = token.map[0] + 1 if token.map else line
            if token.tag == "blockquote":
                # GitHub's `> [!NOTE]` quotes nobody.
                is_alert = token.nesting > 0 and _ALERT.match(
                    "".join(t.content for t in tokens[at + 2 : at + 3])
                )
                self.quotes = (
                    [*self.quotes, not is_alert] if token.nesting > 0 else self.quotes[:-1]
                )
            self.depth += token.nesting if token.tag in ("ul", "ol", "table") else 0
            self.columns = [] if token.type == "table_open" else self.columns
            if any(self.quotes):
                continue
            if token.type in ("fence", "code_block"):
                fence = token.info.strip().lower()
                if fence == "account" or not self._is_aside(self.depth + 1):
                    yield Passage(token.content, line, self._lead(self.depth + 1), fence)
                self.leads.pop(self.depth + 1, None)
            elif token.type == "inline" and before:
                yield from self._inline(_ALERT.sub("", _plain(token)), before.tag, line)
            elif token.type == "tr_close":
                row, self.cells = ": ".join(filter(None, self.cells)), []
                if not self._is_aside(self.depth) and "❌" not in row:
                    yield Passage(row, line, "|")

    def _inline(self, text: str, tag: str, line: int) -> Iterator[Passage]:
        if tag in ("td", "th"):
            if tag == "th":
                self.columns.append(text.lower())
            else:
                self.cells.append(_labelled(text, "".join(self.columns[len(self.cells) :][:1])))
            return
        self.leads = {depth: lead for depth, lead in self.leads.items() if depth <= self.depth}
        if tag.startswith("h"):
            self.headings = {k: v for k, v in self.headings.items() if k < tag}
            # A title may well have such a word as "problem" in it.
            self.headings[tag] = text if len(text.split()) < 6 else ""
        elif _UNTICKED.match(text):
            self.leads[self.depth + 1] = "todo"
            return
        if not self._is_aside(self.depth):
            yield Passage(_TICKED.sub("", text, count=1), line, self._lead(self.depth))
        # A commit's subject, such as "Fix the plan", introduces nothing.
        if text.endswith(":") or (len(text.split()) < 4 and (line > 1 or tag != "p" or self.depth)):
            self.leads[self.depth + 1] = re.split(r"[.!] ", text)[-1]

    def _lead(self, depth: int) -> str:
        return self.leads.get(depth) or next(reversed(self.headings.values()), "")

    def _is_aside(self, depth: int) -> bool:
        leads = (lead for at, lead in self.leads.items() if at <= depth)
        around = " ".join([*self.headings.values(), *leads])
        return bool(around and phrase("set_aside").search(re.sub("`[^`]*`", "", around.lower())))


def _labelled(cell: str, column: str) -> str:
    """A bare figure in a table means what the head of its column says."""
    if re.search(r"before|old|base|was", column) and re.fullmatch(r"[\d. %/]+", cell):
        return ""
    if re.fullmatch(r"[\d.]+ ?%", cell) and re.search("cover|lines|stmts|statements", column):
        return f"coverage {cell}"
    counts = re.search(r"(pass|fail|skipp)(ed|ing)", column) if cell.isdecimal() else None
    return f"{cell} tests {counts[0]}" if counts else cell


def _plain(inline: "Token") -> str:
    parts, struck = [], 0
    for token in inline.children or ():
        struck += token.nesting if token.tag == "s" else 0
        if struck:
            continue
        if token.type == "code_inline":
            parts.append(f"`{token.content.replace('`', '')}`")
        elif token.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif token.type == "text":
            parts.append(
                re.sub(r"\*+|(?<![\w/])_(?=[A-Z])|(?<=[a-z.])_(?![\w.])", "", token.content)
            )
    return _joined("".join(parts))


def _joined(lines: str) -> str:
    """A line that ends no sentence stands by itself if a symbol or a label begins the next."""
    text = re.sub(r"(?<=[^\s.,:;]) *\n *(?=[^\w\s`(\[\"']|[A-Z][a-z]+:)", ". ", lines)
    return " ".join(text.split())
