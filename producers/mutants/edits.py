"""The small breakages that can be made to some statements. No line moves."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tallygate.analysis.functions import functions_in
from tallygate.analysis.syntax import Source
from tallygate.runner.statements import line_of, statement_around, statements_on

if TYPE_CHECKING:
    from tree_sitter import Node

# The likelier a breakage is to be a real mistake, the lower its rank.
_OPERATORS = {
    "<": ("<=", 0),
    "<=": ("<", 0),
    ">": (">=", 0),
    ">=": (">", 0),
    "and": ("or", 1),
    "or": ("and", 1),
    "&&": ("||", 1),
    "||": ("&&", 1),
    "==": ("!=", 2),
    "!=": ("==", 2),
    "===": ("!==", 2),
    "!==": ("===", 2),
    "is": ("is not", 2),
    "is not": ("is", 2),
    "in": ("not in", 2),
    "not in": ("in", 2),
    "+": ("-", 2),
    "-": ("+", 2),
    "*": ("/", 2),
    "/": ("*", 2),
    "//": ("*", 2),
    "+=": ("-=", 2),
    "-=": ("+=", 2),
}
_OPERATIONS = (
    *("comparison_operator", "boolean_operator", "binary_operator", "binary_expression"),
    *("augmented_assignment", "augmented_assignment_expression", "assignment_statement"),
)
_OPPOSITES = {"True": "False", "False": "True", "true": "false", "false": "true"}
CALLS = ("call", "call_expression", "new_expression")
IFS = ("if_statement", "elif_clause")
# What these are given is read by people, or only tunes speed. No test should pin it.
_FOR_PEOPLE = re.compile(
    r"(?i)(^|[._])(log|logs|logger|logging|slog|console|warnings?|warn\w*|debug\w*|trac(e|er|ing)"
    r"|metrics?|stats|telemetry|print\w*|fprint\w*|sleep|deprecat\w+|errorf|gettext|_)($|[._])"
    r"|^errors\.New$|(Error|Exception)$"
)
_NOT_BEHAVIOUR = ("type", "type_annotation", "type_arguments", "decorator", "assert_statement")
_TUNING = re.compile(r"(?i)timeout|stacklevel|maxsize|delay|interval|capacity|(buffer|chunk)_?size")
_ONLY_FOR_TOOLS = re.compile(r"TYPE_CHECKING|__name__\s*==|__repr__")


@dataclass(frozen=True)
class Edit:
    path: str
    function: str
    statement: int
    """The line at which its statement starts."""
    line: int
    rank: int
    span: tuple[int, int]
    text: bytes

    def applied_to(self, data: bytes) -> bytes:
        return data[: self.span[0]] + self.text + data[self.span[1] :]

    def shown_in(self, data: bytes) -> tuple[str, str]:
        """Its line, before and after."""
        was, became = (d.split(b"\n")[self.line - 1] for d in (data, self.applied_to(data)))
        return was.decode().rstrip(), became.decode().rstrip()


def edits_in(
    path: str, source: Source, statements: Collection[int], lines: Collection[int] | None = None
) -> list[Edit]:
    """Within the statements that start on these lines; with `lines`, only on those."""
    functions, found = functions_in(source), []
    for first, statement in statements_on(source, statements).items():
        holders = [each for each in functions if each.line <= first <= each.end_line]
        name = holders[-1].qualified_name if holders else ""
        if _ONLY_FOR_TOOLS.search(name) or _is_for_people(statement, source):
            continue
        for node in own_nodes(statement, source):
            for rank, target, text in _breakages(node, statement, source):
                line, span = line_of(target), (target.start_byte, target.end_byte)
                if target.end_point[0] + 1 == line and (lines is None or line in lines):
                    found.append(Edit(path, name, first, line, rank, span, text.encode()))
    return found


def _callee(node: "Node", source: Source) -> str:
    return source.text(node.named_children[0]) if node.type in CALLS and node.named_children else ""


def _is_for_people(statement: "Node", source: Source) -> bool:
    """A call of a logger, or an `if` that decides nothing else."""
    if statement.type == "expression_statement":
        return bool(_FOR_PEOPLE.search(_callee(statement.named_children[0], source)))
    body = statement.child_by_field_name("consequence")
    if body is None or statement.child_by_field_name("alternative"):
        return False
    if body.named_child_count == 1 and body.named_children[0].type == "statement_list":
        body = body.named_children[0]
    inner = body.named_children if body.type.endswith(("block", "_list")) else [body]
    is_for_tools = _ONLY_FOR_TOOLS.search(source.text(statement).partition("\n")[0])
    code = [each for each in inner if each.type != "comment"]
    return bool(is_for_tools) or all(_is_for_people(each, source) for each in code)


def own_nodes(statement: "Node", source: Source) -> "Iterator[Node]":
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        is_named = node.type in ("keyword_argument", "pair", "assignment", "variable_declarator")
        if (
            node.type in _NOT_BEHAVIOUR
            or _FOR_PEOPLE.search(_callee(node, source))
            or (is_named and _TUNING.search(source.text(node.children[0])))
        ):
            continue
        yield node
        waiting += [c for c in reversed(node.named_children) if statement_around(c) == statement]


def _breakages(
    node: "Node", statement: "Node", source: Source
) -> "Iterator[tuple[int, Node, str]]":
    family = source.language.family
    if node.type in _OPERATIONS and not any("string" in each.type for each in node.children):
        for operator in (each for each in node.children if not each.is_named):
            if swap := _OPERATORS.get(operator.type):
                yield swap[1], operator, swap[0]
    elif node.type in IFS and (condition := node.child_by_field_name("condition")):
        text = source.text(condition)
        never = {"python": "False", "go": f"false && ({text})"}.get(family, "(false)")
        if ":=" not in text:
            yield 1, condition, never
    elif node.type in ("true", "false") and source.text(node) in _OPPOSITES:
        yield 3, node, _OPPOSITES[source.text(node)]
    elif node.type in ("integer", "number", "int_literal") and source.text(node).isdecimal():
        yield 4, node, str(int(source.text(node)) + 1)
    elif node == statement and node.type == "expression_statement":
        inner = node.named_children[0]
        if inner.type in (*CALLS, "await", "await_expression"):
            yield 3, node, {"python": "pass", "javascript": ";"}.get(family, "")
    elif node.type == "return_statement" and node.named_children and family != "go":
        value, nothing = node.named_children[0], "None" if family == "python" else "undefined"
        if value.type not in ("none", "null", "undefined", "true", "false", "comment"):
            yield 5, value, nothing


def spread(edits: list[Edit], each: int) -> list[Edit]:
    """The best few of each function, on different lines first. Every function gets a turn."""
    turns: list[tuple[int, Edit]] = []
    for function in dict.fromkeys((edit.path, edit.function) for edit in edits):
        own = sorted((e for e in edits if (e.path, e.function) == function), key=lambda e: e.rank)
        firsts = list({edit.line: edit for edit in reversed(own)}.values())
        own.sort(key=lambda edit: edit not in firsts)
        turns += enumerate(own[:each])
    return [edit for _, edit in sorted(turns, key=lambda turn: turn[0])]
