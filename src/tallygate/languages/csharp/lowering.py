"""What is peculiar to C# when its tree becomes terms."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.conditions import negate
from tallygate.analysis.lowering import Imported, children
from tallygate.analysis.terms import NOTHING, Term


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "member!": "member_access_expression",
        "assign name 1": "variable_declarator",
        "function!": "property_declaration",
        "same -1": "array_creation_expression",
        "implicit_new!": "implicit_object_creation_expression",
        "anonymous!": "anonymous_object_creation_expression",
        "if_present!": "conditional_access_expression",
        "attr @name object": "member_binding_expression",
        "directive!": "preproc_if",
    }

    def statements(self, node: Node) -> Iterator[Term]:
        """The grammar may leave `#if` and `#endif` beside the lines that they enclose."""
        conditions: list[Term] = []
        for child in node.named_children:
            if child.type == "preproc_if" and not children(child)[1:]:
                conditions.append(self.field(child, "condition"))
            elif child.type in ("preproc_else", "preproc_endif") and conditions:
                conditions[-1:] = [negate(conditions[-1])] if child.type == "preproc_else" else []
            elif not child.is_extra:
                term = self.term(child)
                for condition in conditions:
                    term = Term("if", "", [condition, term, NOTHING], term.line)
                yield term

    def lower_directive(self, node: Node, line: int) -> Term:
        branch, alternatives = self.lower_if(node, line), node.children_by_field_name("alternative")
        inside = [self.term(each) for each in children(node)[1:] if each not in alternatives]
        return Term(
            "if", "", [branch.kids[0], Term("block", "", inside, line), branch.kids[2]], line
        )

    def lower_member(self, node: Node, line: int) -> Term:
        owner, name = self.field(node, "expression"), self.field(node, "name")
        member = Term("attr", name.last_name, [owner], line)
        return Term("generic", "", [member, *name.kids[1:]], line) if name.kids else member

    def lower_implicit_new(self, node: Node, line: int) -> Term:
        """`new(1)` and `new() { 1, 2 }`."""
        given, *initializer = children(node)
        if initializer:
            return self.term(initializer[0])
        return Term("call", "", [Term("name", "new"), *self.terms(given)], line)

    def lower_anonymous(self, node: Node, line: int) -> Term:
        """`new { A = 1 }`."""
        parts = [each for each in node.children if not each.is_extra]
        pairs = [
            Term(
                "pair", "", [Term("str", self.text(parts[at - 1])), self.term(parts[at + 1])], line
            )
            for at, each in enumerate(parts[:-1])
            if each.type == "="
        ]
        return Term("map", "", pairs, line)

    def lower_if_present(self, node: Node, line: int) -> Term:
        """`a?.b()`, which does nothing if `a` is null."""
        owner, rest = self.field(node, "0"), self.field(node, "-1")
        head = rest
        while head.kids and head.kids[0] is not NOTHING:
            head = head.kids[0]
        if head.op != "attr":
            return Term("index", "", [owner, rest], line)
        head.kids = [owner]
        return Term("bin", "and", [owner, rest], line) if "Should" in rest.dotted else rest

    def lower_import(self, node: Node, line: int) -> Term:
        if found := re.search(r"\bstatic .*?(\w+) ;", self.code(node)):
            return Term("static_import", found[1], (), line)
        return super().lower_import(node, line)

    def imported(self, statement: str) -> Iterator[Imported]:
        if found := re.search(r"(\w+) = ([\w.]+)", statement):
            yield Imported(found[1], found[2].split(".")[-1].removesuffix("Attribute"))
