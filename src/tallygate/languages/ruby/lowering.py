"""What is peculiar to Ruby when its tree becomes terms."""

from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.conditions import negate
from tallygate.analysis.lowering import children, pick
from tallygate.analysis.terms import NOTHING, Term


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "name!": "constant global_variable class_variable",
        "member!": "instance_variable",
        "symbol!": "simple_symbol hash_key_symbol bare_string bare_symbol",
        "string!": "subshell",
        "block!": "then else do block_body",
        "body!": "body_statement begin",
        "function!": "method singleton_method block do_block",
        "class!": "class module singleton_class",
        "same body": "lambda",
        "same 0": "pattern in superclass block_argument",
        "several!": "parenthesized_statements argument_list",
        "binary!": "binary",
        "unary!": "unary",
        "branch!": "if elsif unless if_modifier unless_modifier",
        "case!": "case",
        "collection!": "string_array symbol_array left_assignment_list right_assignment_list",
        "map *": "hash",
        "attr @name scope": "scope_resolution",
        "index *": "element_reference",
        "update *": "operator_assignment",
        "choice *": "conditional",
        "return 0": "return",
        "leave": "next",
        "break": "break",
        "loop pattern value body": "for",
        "while condition body": "while until while_modifier until_modifier",
    }

    def lower_member(self, node: Node, line: int) -> Term:
        return Term("attr", self.text(node).lstrip("@"), [Term("name", "self")], line)

    def lower_symbol(self, node: Node, line: int) -> Term:
        return Term("str", self.text(node).lstrip(":"), (), line)

    def lower_string(self, node: Node, line: int) -> Term:
        made = super().lower_string(node, line)
        is_command = node.type == "subshell"
        return Term("call", "", [Term("name", "system"), made], line) if is_command else made

    def lower_body(self, node: Node, line: int) -> Term:
        """Statements, and the `rescue` clauses that follow them."""
        parts = children(node)
        plain = [self.term(each) for each in parts if each.type not in ("rescue", "ensure")]
        handlers = [self._handler(each) for each in parts if each.type == "rescue"]
        last = [term for each in parts if each.type == "ensure" for term in self.terms(each)]
        body = Term("block", "", plain, line)
        if not handlers and not last:
            return body
        return Term("try", "", [body, *handlers, Term("block", "", last, line)], line)

    def _handler(self, node: Node) -> Term:
        caught = [Term("name", each.last_name) for each in self.terms(pick(node, "exceptions"))]
        line = node.start_point[0] + self.first_line
        return Term("catch", "", [*caught, self.field(node, "body")], line)

    def lower_branch(self, node: Node, line: int) -> Term:
        test = self.field(node, "condition")
        test = negate(test) if node.type.startswith("unless") else test
        parts = [self.field(node, "consequence|body"), self.field(node, "alternative")]
        return Term("if", "", [test, *parts], line)

    def lower_case(self, node: Node, line: int) -> Term:
        """As a chain of `if`."""
        value, rest = self.field(node, "value"), NOTHING
        for arm in reversed(children(node)):
            if arm.type == "else":
                rest = self.term(arm)
            elif arm.type == "when":
                at = arm.start_point[0] + self.first_line
                options = [self.term(each) for each in arm.children_by_field_name("pattern")]
                listed = Term("bin", "in", [value, Term("list", "", options, at)], at)
                test = options[0] if value is NOTHING else listed
                rest = Term("if", "", [test, self.field(arm, "body"), rest], at)
        return rest

    def lower_call(self, node: Node, line: int) -> Term:
        name, owner = self.text(pick(node, "method")), pick(node, "receiver")
        given = [
            Term("kw", each.kids[0].text, each.kids[1:], each.line) if each.op == "pair" else each
            for each in self.terms(pick(node, "arguments"))
        ]
        if block := pick(node, "block"):
            given.append(self.term(block))
        if name in ("raise", "fail") and not owner:
            return Term("throw", "", [Term("call", "", given, line) if given else NOTHING], line)
        callee = Term("attr", name, [self.term(owner)], line) if owner else Term("name", name)
        return Term("call", "", [callee, *given], line)
