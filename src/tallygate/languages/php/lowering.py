"""What is peculiar to PHP when its tree becomes terms."""

from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.lowering import children, pick
from tallygate.analysis.terms import NOTHING, Definition, Term

_IN_STRINGS = ("string_content", "escape_sequence")


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "name!": "name variable_name relative_scope",
        "constant!": "boolean",
        "template!": "encapsed_string heredoc_body",
        "block!": "compound_statement colon_block property_declaration",
        "function!": "anonymous_function",
        "class!": "trait_declaration enum_declaration",
        "call!": """function_call_expression member_call_expression scoped_call_expression
            nullsafe_member_call_expression""",
        "keyword!": """echo_statement print_intrinsic exit_statement include_expression
            include_once_expression require_expression require_once_expression
            shell_command_expression""",
        "unary!": "unary_op_expression",
        "cast!": "cast_expression",
        "if!": "else_if_clause",
        "foreach!": "foreach_statement",
        "match!": "match_expression",
        "choice condition body|condition alternative": "conditional_expression",
        "collection!": "array_creation_expression list_literal",
        "element!": "array_element_initializer",
        "member!": """member_access_expression nullsafe_member_access_expression
            class_constant_access_expression scoped_property_access_expression""",
        "same -1": "qualified_name error_suppression_expression named_type by_ref",
        "same value": "heredoc",
        "same body": "namespace_definition",
        "assign 0 1": "const_element property_element",
        "throw 0": "throw_expression",
        "switch_case *": "case_statement",
        "switch_default *": "default_statement",
        "nothing": "php_tag namespace_use_declaration visibility_modifier static_modifier text",
    }

    def lower_name(self, node: Node, line: int) -> Term:
        name = self.text(node).lstrip("$")
        return Term("name", "self" if name == "static" else name, (), line)

    def lower_member(self, node: Node, line: int) -> Term:
        return Term("attr", self.text(pick(node, "-1")).lstrip("$"), [self.field(node, "0")], line)

    def lower_template(self, node: Node, line: int) -> Term:
        """A string with variables in it, as the parts that it joins."""
        parts = [
            Term("str", self.text(each), (), line) if each.type in _IN_STRINGS else self.term(each)
            for each in children(node)
        ]
        if all(each.op == "str" for each in parts):
            return Term("str", "".join(each.text for each in parts), (), line)
        return Term("format", "", parts, line)

    def lower_keyword(self, node: Node, line: int) -> Term:
        name = "system" if node.type.startswith("shell") else node.type.partition("_")[0]
        return Term("call", "", [Term("name", name), *self.terms(node)], line)

    def lower_cast(self, node: Node, line: int) -> Term:
        kind = Term("name", self.text(pick(node, "type")))
        return Term("call", "", [kind, self.field(node, "value")], line)

    def lower_element(self, node: Node, line: int) -> Term:
        parts = self.terms(node)
        return Term("pair", "", parts, line) if len(parts) == 2 else parts[0]

    def lower_collection(self, node: Node, line: int) -> Term:
        kids = self.terms(node)
        return Term("map" if any(kid.op == "pair" for kid in kids) else "list", "", kids, line)

    def lower_function(self, node: Node, line: int) -> Definition:
        made = super().lower_function(node, line)
        for parameter, given in zip(
            made.parameters, children(pick(node, "parameters")), strict=False
        ):
            parameter.kids = [parameter.kids[0], self.field(given, "default_value")]
        groups = children(pick(node, "attributes"))
        made.decorators = [term for group in groups for term in self.terms(group)]
        return made

    def lower_call(self, node: Node, line: int) -> Term:
        callee = self.field(node, "function|name|0")
        if owner := pick(node, "object|scope"):
            callee = Term("attr", callee.text, [self.term(owner)], line)
        given = next((each for each in children(node) if each.type == "arguments"), None)
        return Term("call", "", [callee, *self.terms(given)], line)

    def lower_argument(self, node: Node, line: int) -> Term:
        value, name = self.field(node, "-1"), pick(node, "name")
        return Term("kw", self.text(name), [value], line) if name else value

    def lower_if(self, node: Node, line: int) -> Term:
        made = super().lower_if(node, line)
        made.kids = [made.kids[0], self.field(node, "body"), made.kids[2]]
        return made

    def lower_foreach(self, node: Node, line: int) -> Term:
        target = self.field(node, "1")
        target = Term("list", "", target.kids, line) if target.op == "pair" else target
        return Term("loop", "", [target, self.field(node, "0"), self.field(node, "body")], line)

    def lower_match(self, node: Node, line: int) -> Term:
        """As a chain of choices."""
        value, rest = self.field(node, "condition"), NOTHING
        for arm in reversed(children(pick(node, "body"))):
            result = self.field(arm, "return_expression")
            if options := self.terms(pick(arm, "conditional_expressions")):
                test = Term("bin", "in", [value, Term("list", "", options, line)], line)
                result = Term("choice", "", [test, result, rest], line)
            rest = result
        return rest

    def caught_types(self, head: Node) -> list[str]:
        return [each.last_name for each in self.terms(head)] if head.type == "type_list" else []
