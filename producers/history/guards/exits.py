"""The lines that a `return`, `continue` or `break` keeps from running."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from tallygate.analysis.conditions import truth
from tallygate.analysis.lexer import indent_of
from tallygate.analysis.lowering import lower
from tallygate.analysis.syntax import Source
from tallygate.producers.history.code import Code

if TYPE_CHECKING:
    from tree_sitter import Node

EXIT = re.compile(r"\b(return|continue|break)\b")

_BLOCKS = {"block", "statement_block", "statement_list", "module", "program", "switch_case"}
_FUNCTION = re.compile(r"function|lambda|method|closure|func_literal|constructor|accessor")
_LOOP = re.compile(r"(for|foreach|for_in|while|do|loop|switch)_(statement|expression)")
_PLAIN_EXIT = re.compile(r"\s*(if\W+(?:true|1)\W+)?(return|continue|break)\b(?!.* (if|unless) )")

_unreachable: WeakKeyDictionary[Code, set[int]] = WeakKeyDictionary()


class Skipped(NamedTuple):
    lines: range
    always: bool


def unreachable(code: Code) -> set[int]:
    if code not in _unreachable:
        exits = (number for number, line in enumerate(code.bare_lines, 1) if EXIT.search(line))
        skips = (skip for number in exits for skip in skipped_by(code, number))
        _unreachable[code] = {number for skip in skips if skip.always for number in skip.lines}
    return _unreachable[code]


def skipped_by(code: Code, number: int) -> Iterator[Skipped]:
    """What does not run once an exit on this line is taken."""
    if not code.source:
        yield from _by_indentation(code, number)
        return
    line = code.text(number)
    for found in EXIT.finditer(line[:500]):
        start = len(line[: found.start()].encode())
        keyword = code.source.tree.root_node.descendant_for_point_range(
            (number - 1, start), (number - 1, start + len(found[0]))
        )
        if keyword and keyword.type == found[0] and keyword.parent:
            yield from _climb(code.source, keyword.parent, found[0] == "return")


def _climb(source: Source, node: "Node", returns: bool) -> Iterator[Skipped]:
    always = True
    while (parent := node.parent) and not _FUNCTION.search(parent.type):
        if not returns and _LOOP.search(parent.type):
            return
        if parent.type in _BLOCKS:
            for later in parent.named_children[::-1] if node.next_named_sibling else ():
                if later.start_byte < node.end_byte:
                    break
                # JavaScript hoists a function that is declared after the exit.
                if later.type != "function_declaration":
                    first = max(later.start_point[0], node.end_point[0] + 1)
                    yield Skipped(range(first + 1, later.end_point[0] + 2), always)
        if parent.type == "switch_case" or not _passes_through(source, parent, node):
            always = False
        node = parent


def _passes_through(source: Source, parent: "Node", node: "Node") -> bool:
    if parent.type in _BLOCKS or parent.type == "expression_statement":
        return True
    condition = parent.child_by_field_name("condition")
    if not condition or node != parent.child_by_field_name("consequence"):
        return False
    return truth(lower(source, condition)) is True


def _by_indentation(code: Code, number: int) -> Iterator[Skipped]:
    line = code.bare(number)
    if not _PLAIN_EXIT.match(line):
        return
    depth, last = indent_of(line), number
    for later in code.bare_lines[number:]:
        is_label = re.match(r"\s*(case\b|when\b|#|\w+:\s*$)", later)
        if later.strip() and (indent_of(later) < depth or is_label):
            break
        last += 1
    rest = [n for n in range(number + 1, last + 1) if indent_of(code.bare(n)) == depth]
    if rest := [n for n in rest if re.search(r"\w", code.bare(n))]:
        yield Skipped(range(rest[0], last + 1), True)
