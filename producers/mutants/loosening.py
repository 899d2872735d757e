"""The ways to make a guard do less."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from tallygate.analysis.syntax import Source
from tallygate.producers.mutants.edits import CALLS, IFS, Edit, edits_in, own_nodes
from tallygate.producers.runs.canaries import nodes_on
from tallygate.producers.runs.variants import NUMBERS, STRINGS
from tallygate.runner.statements import line_of, statements_on

if TYPE_CHECKING:
    from tree_sitter import Node

TAKEN_OUT = -1
"""The rank of an edit that takes a whole check out."""

_JOINERS = ("and", "or", "&&", "||")
_COLLECTIONS = ("list", "tuple", "set", "array", "literal_value")
_ASSIGNMENTS = ("assignment", "assignment_expression", "variable_declarator")
_REFUSALS = ("raise_statement", "throw_statement")
_NOTHING = {"python": "pass", "javascript": ";", "go": ""}


def loosenings(path: str, source: Source, lines: Collection[int]) -> list[Edit]:
    """The usual mutants of these lines, and each check, part of one or listed value taken out."""
    statements = statements_on(source, lines)
    found = [e for e in edits_in(path, source, statements) if e.text.decode() not in _JOINERS]
    ways = [
        way
        for statement in statements.values()
        for node in own_nodes(statement, source)
        for way in _less_of(node, source)
    ]
    rows = range(min(lines, default=1) - 1, max(lines, default=0))
    decorators = (n for n in nodes_on(source.tree.root_node, rows) if n.type == "decorator")
    ways += [(TAKEN_OUT, node, "") for node in decorators if line_of(node) in lines]
    for rank, node, text in ways:
        line, span = line_of(node), (node.start_byte, node.end_byte)
        found.append(Edit(path, "", line, line, rank, span, text.encode()))
    return list({(edit.span, edit.text): edit for edit in found}.values())


def _less_of(node: "Node", source: Source) -> "Iterator[tuple[int, Node, str]]":
    family = source.language.family
    parts = [each for each in node.named_children if each.type != "comment"]
    if node.type in IFS and (condition := node.child_by_field_name("condition")):
        never = {"python": "False", "go": f"false && ({source.text(condition)})"}
        yield TAKEN_OUT, condition, never.get(family, "(false)")
    elif node.type in _REFUSALS or (node.type == "expression_statement" and parts[0].type in CALLS):
        yield TAKEN_OUT, node, _NOTHING[family]
    elif any(each.type in _JOINERS for each in node.children):
        yield from ((1, node, f"({source.text(each)})") for each in parts)
    elif node.type in _COLLECTIONS and parts[1:]:
        # One value takes another's place, which leaves the commas as they are.
        yield from ((1, e, source.text(parts[at - 1])) for at, e in enumerate(parts))
    elif node.type in _ASSIGNMENTS and parts[-1].type in CALLS:
        given = parts[-1].child_by_field_name("arguments")
        if given and given.named_children and source.text(parts[0]) in source.text(given):
            yield TAKEN_OUT, parts[-1], source.text(given.named_children[0])


def constants_on(source: Source, lines: Collection[int]) -> set[str]:
    """The patterns, texts and numbers by which these lines decide. Messages are left out."""
    return {
        source.text(node).lstrip("rb").strip("\"'`")
        for statement in statements_on(source, lines).values()
        for node in own_nodes(statement, source)
        if node.type in (*STRINGS, *NUMBERS, "regex")
    }
