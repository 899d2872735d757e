"""Declarations that can be addressed by name: functions, classes, types and constants.

They come from `functions.scm`, and from `declarations.scm` and `tests.scm`, which capture each
further `@declaration` with its `@name`. A test's name is its title.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from tallygate.analysis.functions import qualified
from tallygate.analysis.syntax import Source
from tallygate.core.documents import sha256

if TYPE_CHECKING:
    from tree_sitter import Node

_HOLDERS = {"variable_declarator", "assignment", "assignment_expression", "pair"}
_HOLDERS |= {"field_definition", "public_field_definition"}
_ALWAYS_WRAP = {"decorated_definition", "export_statement"}
_WRAP_ONE = {"lexical_declaration", "variable_declaration", "expression_statement"}
_WRAP_ONE |= {"type_declaration", "const_declaration", "var_declaration"}
_PREFIXES = {"attribute_item", "decorator"}


@dataclass(frozen=True)
class Symbol:
    ref: str
    """Unique in its file."""
    path: str
    """The dotted name, which overloads share."""
    is_function: bool
    start: int
    """A byte offset. Decorators, attributes, modifiers and `export` belong to a symbol."""
    end: int
    line: int
    end_line: int
    hash: str
    node: "Node" = field(compare=False, repr=False)
    body: "Node | None" = field(compare=False, repr=False)


def content_hash(data: bytes) -> str:
    """What an edit quotes to show which text it was written against."""
    return sha256(data)[:32]


def symbols_in(source: Source) -> list[Symbol]:
    """In source order, each before those nested in it."""
    queries = ("functions", "declarations", "tests")
    matches = [match for query in queries for match in source.matches(query)]
    symbols: list[Symbol] = []
    for node, match, path in qualified(source, matches, _extent):
        first, last = _extent(node)
        symbol = Symbol(
            ref=path,
            path=path,
            is_function="function" in match,
            start=first.start_byte,
            end=last.end_byte,
            line=first.start_point[0] + 1,
            end_line=last.end_point[0] + 1,
            hash=content_hash(source.data[first.start_byte : last.end_byte]),
            node=node,
            body=match["body"][0] if "body" in match else node.child_by_field_name("body"),
        )
        symbols.append(symbol)
    for suffix in (_role, _parameter_types):
        _tell_apart(symbols, source, suffix)
    for twins in _twins(symbols):
        for number, index in enumerate(twins, 1):
            symbols[index] = replace(symbols[index], ref=f"{symbols[index].ref}#{number}")
    return symbols


def named(symbols: list[Symbol], ref: str) -> list[Symbol]:
    """The symbol with that ref, or else all that it is a short form of."""
    wanted = "".join(ref.split())
    spellings = [("".join(each.ref.split()), each) for each in symbols]
    return [each for spelling, each in spellings if spelling == wanted] or [
        each
        for spelling, each in spellings
        if f".{spelling}".endswith(f".{wanted}") or f".{each.path}".endswith(f".{wanted}")
    ]


def _extent(node: "Node") -> "tuple[Node, Node]":
    """The first and the last node of the whole declaration."""
    if node.parent and node.parent.type in _HOLDERS:
        node = node.parent
    while (parent := node.parent) and (
        parent.type in _ALWAYS_WRAP or (parent.type in _WRAP_ONE and parent.named_child_count == 1)
    ):
        node = parent
    first = node
    while (earlier := first.prev_named_sibling) and earlier.type in _PREFIXES:
        first = earlier
    return first, node


def _twins(symbols: list[Symbol]) -> list[list[int]]:
    places = defaultdict(list)
    for index, symbol in enumerate(symbols):
        places[symbol.ref].append(index)
    return [indexes for indexes in places.values() if len(indexes) > 1]


def _tell_apart(
    symbols: list[Symbol], source: Source, suffix_of: Callable[[Symbol, Source], str]
) -> None:
    for twins in _twins(symbols):
        suffixes = [suffix_of(symbols[index], source) for index in twins]
        if len(set(suffixes)) > 1:
            for index, suffix in zip(twins, suffixes, strict=True):
                symbols[index] = replace(symbols[index], ref=symbols[index].ref + suffix)


def _role(symbol: Symbol, source: Source) -> str:
    node = symbol.node
    if node.type == "impl_item":
        trait = node.child_by_field_name("trait")
        return f"@{source.text(trait) if trait else 'impl'}"
    decorators = source.data[symbol.start : node.start_byte].decode("utf-8", "replace")
    spellings = {"property": "get", ".setter": "set", ".deleter": "del", "overload": "overload"}
    roles = [role for spelling, role in spellings.items() if spelling in decorators]
    if node.type == "method_definition":
        roles += [child.type for child in node.children if child.type in ("static", "get", "set")]
    return "".join(f"@{role}" for role in roles)


def _parameter_types(symbol: Symbol, source: Source) -> str:
    parameters = symbol.node.child_by_field_name("parameters")
    if parameters is None or not source.language.overloads:
        return ""
    types = (each.child_by_field_name("type") or each for each in parameters.named_children)
    return f"({', '.join(map(source.text, types))})"
