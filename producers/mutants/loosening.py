"""The ways to make a guard do less, and other inputs for the tests that it has to refuse."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from tallygate.analysis.syntax import Source, parse
from tallygate.core.git import Tree
from tallygate.producers.mutants.edits import CALLS, IFS, Edit, edits_in, own_nodes
from tallygate.producers.runs.canaries import body_of, nodes_on
from tallygate.producers.tests.suites.model import Test
from tallygate.runner.statements import line_of, statements_on

if TYPE_CHECKING:
    from tree_sitter import Node

TAKEN_OUT = -1
"""The rank of an edit that takes a whole check out."""

_JOINERS = ("and", "or", "&&", "||")
_COLLECTIONS = ("list", "tuple", "set", "array", "literal_value")
_STRINGS = ("string", "template_string", "interpreted_string_literal", "raw_string_literal")
_NUMBERS = ("integer", "number", "int_literal", "float", "float_literal")
_ASSIGNMENTS = ("assignment", "assignment_expression", "variable_declarator")
_REFUSALS = ("raise_statement", "throw_statement")
_NOTHING = {"python": "pass", "javascript": ";", "go": ""}
# What slips past a check that looks only at the start, the end, one case or one alphabet.
_TEXTS = ("a{}", "a/{}", "/{}", " {}", "{}a", "{}\\n", "{}/a", "{0}{0}")
_LITERALS_OF_A_TEST = 3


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
        if node.type in (*_STRINGS, *_NUMBERS, "regex")
    }


def varied(tests: Collection[Test], tree: Tree) -> Iterator[dict[str, bytes | None]]:
    """Copies of the tests' files. In each copy, one literal of every test is a little different."""
    sources = {path: parse(path, tree.read(path)) for path in sorted({t.path for t in tests})}
    inputs = [
        (test.path, source, _inputs_of(test, source))
        for test in tests
        if (source := sources[test.path])
    ]
    for position in range(_LITERALS_OF_A_TEST):
        chosen = [(path, source, own[position]) for path, source, own in inputs if own[position:]]
        chosen.sort(key=lambda each: -each[2].start_byte)
        for way in range(len(_TEXTS) + 1):
            files: dict[str, bytes] = {}
            for path, source, node in chosen:
                if others := _others_like(source.text(node))[way : way + 1]:
                    data = files.get(path, source.data)
                    files[path] = (
                        data[: node.start_byte] + others[0].encode() + data[node.end_byte :]
                    )
            if files:
                yield {**files}


def _inputs_of(test: Test, source: Source) -> "list[Node]":
    """Its literals, and those of its table. What a guard refuses is seldom a plain word."""
    if not (body := body_of(test, source)):
        return []
    first = min([test.function.line, *(each.line for each in test.function.decorators)])
    found = [
        node
        for node in nodes_on(source.tree.root_node, range(first - 1, test.function.end_line))
        if node.type in (*_STRINGS, *_NUMBERS) and _others_like(source.text(node))
        if node.parent and node.parent.type != "expression_statement"
        if node.start_byte >= body.start_byte or line_of(node) < test.function.line
    ]
    return sorted(found, key=lambda node: bool(re.fullmatch(r".[A-Za-z_ ,]*.", source.text(node))))


def _others_like(literal: str) -> list[str]:
    if re.fullmatch(r"\d{1,9}", literal):
        return [str(int(literal) + 1), f"{literal}0", f"{literal}000", "0"]
    if not (quoted := re.fullmatch(r"""([rb]?(["']))(?!\2\2)(.*)\2""", literal)):
        return []
    opening, closing, text = quoted.groups()
    texts = [each.format(text) for each in _TEXTS]
    texts += [text.swapcase()] if "\\" not in text else []
    return [f"{opening}{each}{closing}" for each in texts]
