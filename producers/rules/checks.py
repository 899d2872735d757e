"""The checks that read one file. Each gives the spans that break its rule."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tallygate.analysis.symbols import Symbol, named, symbols_in
from tallygate.analysis.syntax import Source, parse
from tallygate.core.text import decode
from tallygate.producers.rules.patterns import query_matches, regex

if TYPE_CHECKING:
    from tree_sitter import Node

_TODO = r"\b(TODO|FIXME|XXX|HACK)\b"
_LITERAL = re.compile(r"(^|_)(literal|integer|float|number|string|true|false|boolean)$")


class Span(NamedTuple):
    start: int
    end: int
    text: str
    """What `added:` compares, and what is shown."""


@dataclass
class Document:
    path: str
    stored: bytes

    @cached_property
    def data(self) -> bytes:
        """UTF-8 with line feeds. Spans refer to this."""
        return decode(self.stored).replace("\r\n", "\n").encode()

    @cached_property
    def source(self) -> Source | None:
        return parse(self.path, self.data)

    @cached_property
    def symbols(self) -> list[Symbol]:
        return symbols_in(self.source) if self.source else []

    @cached_property
    def comments(self) -> "list[Node]":
        found, pending = [], [self.source.tree.root_node] if self.source else []
        while pending:
            node = pending.pop()
            if not node.type.endswith("comment"):
                pending += reversed(node.children)
            elif node.start_byte or not self.data.startswith(b"#!"):
                found.append(node)
        return found

    def regions(self, symbol: str) -> list[tuple[int, int]]:
        if not symbol:
            return [(0, len(self.data))]
        return [(each.start, each.end) for each in named(self.symbols, symbol)]

    def span(self, start: int, end: int) -> Span:
        return Span(start, end, self.data[start:end].decode("utf-8", "replace"))

    def span_of(self, node: "Node") -> Span:
        return self.span(node.start_byte, node.end_byte)

    def captures(self, name: str) -> "list[dict[str, list[Node]]]":
        matches = self.source.matches("restrictions") if self.source else []
        return [match for match in matches if name in match]

    def bare(self, node: "Node") -> str:
        return self.span_of(node).text.strip("'\"`")


def _no_comment(file: Document, _: str) -> Iterator[Span]:
    return map(file.span_of, file.comments)


def _require_comment(file: Document, _: str) -> Iterator[Span]:
    """Each function has a comment inside it or just above it, or a docstring."""
    for function in (each for each in file.symbols if each.is_function):
        above = len(file.data[: function.start].rstrip())
        commented = any(
            above <= node.end_byte and node.start_byte < function.end for node in file.comments
        )
        first = function.body.named_children[:1] if function.body else []
        opening = [child.type for each in first for child in each.named_children]
        documented = opening == ["string"] and first[0].type == "expression_statement"
        if not commented and not documented:
            yield Span(function.start, function.end, f"{function.ref} has no comment")


def _no_todo(file: Document, _: str) -> Iterator[Span]:
    """In comments, or anywhere in a file whose language is not known."""
    comments = [(node.start_byte, node.end_byte) for node in file.comments]
    for start, end in comments if file.source else file.regions(""):
        for found in regex(f"{_TODO}.*").finditer(file.data[start:end]):
            yield file.span(start + found.start(), start + found.end())


def _forbid(file: Document, text: str) -> Iterator[Span]:
    return (file.span(*found.span()) for found in re.finditer(re.escape(text.encode()), file.data))


def _forbid_regex(file: Document, pattern: str) -> Iterator[Span]:
    return (file.span(*found.span()) for found in regex(pattern).finditer(file.data))


def _no_literal(file: Document, option: str) -> Iterator[Span]:
    for match in file.captures("option"):
        name, value = match["option"][0], match["value"][0]
        signed = "unary" in value.type and value.named_child_count == 1
        kind = value.named_children[0].type if signed else value.type
        compound = kind in ("composite_literal", "func_literal", "null_literal")
        if file.bare(name) == option and _LITERAL.search(kind) and not compound:
            yield file.span(name.start_byte, value.end_byte)


def _forbid_import(file: Document, module: str) -> Iterator[Span]:
    """The module, and those below it."""
    wanted = _parts(module)
    for match in file.captures("module"):
        nodes = match["module"] + match.get("member", [])
        outer = _parts(file.bare(nodes[0]))
        whole = [part for node in nodes for part in _parts(file.bare(node))]
        if whole[: len(wanted)] == wanted:
            node = nodes[0] if len(outer) >= len(wanted) else nodes[-1]
            yield Span(node.start_byte, node.end_byte, module)


def _parts(module: str) -> list[str]:
    name = module.removeprefix("node:").partition(" as ")[0]
    return [part for part in re.split(r"[./:]", name) if part]


def _max_function_lines(file: Document, limit: str) -> Iterator[Span]:
    for each in file.symbols:
        if each.is_function and each.end_line - each.line + 1 > int(limit):
            yield Span(each.start, each.end, f"{each.ref} has over {limit} lines")


def _query(file: Document, query: str) -> Iterator[Span]:
    return map(file.span_of, query_matches(query, file.source) if file.source else ())


FILE_CHECKS: dict[str, Callable[[Document, str], Iterator[Span]]] = {
    "no_comment": _no_comment,
    "require_comment": _require_comment,
    "no_todo": _no_todo,
    "forbid": _forbid,
    "forbid_regex": _forbid_regex,
    "no_literal": _no_literal,
    "forbid_import": _forbid_import,
    "max_function_lines": _max_function_lines,
    "q": _query,
}


def spans_in(file: Document, kind: str, argument: str, symbol: str) -> list[Span]:
    """Those within the symbol, if one is named."""
    regions = file.regions(symbol)
    if kind == "require":
        return [
            Span(start, end, f"'{argument}' is missing")
            for start, end in regions
            if argument.encode() not in file.data[start:end]
        ]
    return [
        span
        for span in sorted(set(FILE_CHECKS[kind](file, argument)))
        if any(start <= span.start and span.end <= end for start, end in regions)
    ]
