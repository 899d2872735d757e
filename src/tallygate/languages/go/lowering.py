"""What is peculiar to Go when its tree becomes terms."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.lowering import Imported, children, pick
from tallygate.analysis.terms import NOTHING, Definition, Term


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "assignment!": "assignment_statement",
        "field *": "field_declaration",
        "switch!": "expression_switch_statement",
    }

    def lower_function(self, node: Node, line: int) -> Definition:
        """A method has the type of its receiver as its one base."""
        made = super().lower_function(node, line)
        if receiver := node.child_by_field_name("receiver"):
            declared = pick(receiver, "0")
            owner = declared and pick(declared, "type")
            made.bases = [Term("name", self.text(owner).lstrip("* "))]
        return made

    def lower_assignment(self, node: Node, line: int) -> Term:
        plain = self.text(node.child_by_field_name("operator")) == "="
        return Term("assign" if plain else "update", "", self.terms(node), line)

    def lower_switch(self, node: Node, line: int) -> Term:
        """As a chain of `if`."""
        value, rest = self.field(node, "value"), NOTHING
        cases = [child for child in children(node) if child.type.endswith("_case")]
        for case in sorted(cases, key=lambda each: each.type == "default_case")[::-1]:
            given = case.child_by_field_name("value")
            body = Term("block", "", [self.term(c) for c in children(case) if c != given], line)
            test = self.term(given)
            if value is not NOTHING:
                test = Term("bin", "in" if test.op == "list" else "==", [value, test], line)
            rest = Term("if", "", [test, body, rest], line) if given else body
        return Term("block", "", [self.field(node, "initializer"), rest], line)

    def lower_for(self, node: Node, line: int) -> Term:
        body, header = self.field(node, "body"), children(node)[0]
        if header.type == "range_clause":
            over = [self.field(header, "left"), self.field(header, "right")]
            return Term("loop", "", [*over, body], line)
        condition = self.field(header if header.type == "for_clause" else node, "condition")
        return Term("while", "", [condition, body], line)

    def imported(self, statement: str) -> Iterator[Imported]:
        if found := re.match(r'(\w+) "(?:.*/)?(\w+)"', statement):
            yield Imported(found[1], found[2])
