"""What C++ adds to C when its tree becomes terms."""

from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis.lowering import children, pick
from tallygate.analysis.terms import NOTHING, Definition, Term
from tallygate.languages.c import lowering

_CASTS = ("static_cast", "const_cast", "reinterpret_cast")


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "name!": "namespace_identifier operator_name destructor_name",
        "qualified!": "qualified_identifier",
        "block!": "field_declaration_list",
        "class!": "class_specifier struct_specifier",
        "closure!": "lambda_expression",
        "declaration!": "field_declaration",
        "literal!": "compound_literal_expression",
        "raw!": "raw_string_literal",
        "range!": "for_range_loop",
        "collection!": "structured_binding_declarator",
        "same body": "namespace_definition linkage_specification",
        "same value": "condition_clause",
        "same name": "template_function template_type template_method",
        "same type": "type_descriptor",
        "same -1": "template_declaration subscript_argument_list",
        "throw 0": "throw_statement",
        "nothing": "access_specifier using_declaration alias_declaration friend_declaration",
    }

    def lower_qualified(self, node: Node, line: int) -> Term:
        """The grammar nests `a::b::c` to the right."""
        made = NOTHING
        rest: Node | None = node
        while rest:
            is_last = rest.type != "qualified_identifier"
            part = self.term(rest if is_last else pick(rest, "scope"))
            made = part if made is NOTHING else Term("attr", part.last_name, [made], line)
            rest = None if is_last else pick(rest, "name")
        return made

    def lower_raw(self, node: Node, line: int) -> Term:
        parts = (each for each in children(node) if each.type == "raw_string_content")
        return Term("str", self.text(next(parts, None)).replace("\r\n", "\n"), (), line)

    def lower_literal(self, node: Node, line: int) -> Term:
        return self.field(node, "value")

    def lower_call(self, node: Node, line: int) -> Term:
        made = super().lower_call(node, line)
        return made.kids[-1] if made.last_name in _CASTS else made

    def declared(self, node: Node | None) -> Term:
        while node and (
            inner := pick(node, "declarator|0" if "reference" in node.type else "declarator")
        ):
            node = inner
        return self.term(node)

    def lower_declaration(self, node: Node, line: int) -> Term:
        """`Cart cart(1)` gives the variable what `Cart(1)` makes."""
        made, kind = [], self.field(node, "type")
        for each in node.children_by_field_name("declarator"):
            given = pick(each, "value|parameters") or pick(node, "default_value")
            value = self.term(given)
            if given and given.type == "parameter_list":
                # Inside a function, what looks like the declaration of one is a variable's.
                is_local = node.parent is not None and node.parent.type == "compound_statement"
                names = [self.field(one, "type") for one in children(given)]
                value = Term("call", "", [kind, *names], line) if is_local else NOTHING
            elif given and given.type == "argument_list":
                value = Term("call", "", [kind, *value.kids], line)
            made.append(Term("assign", "", [self.declared(each), value], line))
        return Term("block", "", made or ([kind] if isinstance(kind, Definition) else []), line)

    def lower_function(self, node: Node, line: int) -> Definition:
        made, name = super().lower_function(node, line), self.declared(node)
        made.text = name.last_name
        made.bases = [Term("name", name.kids[0].last_name)] if name.op == "attr" else []
        return made

    def lower_closure(self, node: Node, line: int) -> Definition:
        made = super().lower_function(node, line)
        heading = pick(node, "declarator")
        made.text, listed = "", children(heading and pick(heading, "parameters"))
        made.parameters = [Term("assign", "", [self.declared(e), NOTHING], line) for e in listed]
        return made

    def lower_class(self, node: Node, line: int) -> Term:
        if not pick(node, "body"):
            return self.field(node, "name")
        made = self.definition("class", node, line)
        clauses = (each for each in node.children if each.type == "base_class_clause")
        made.bases = [each for each in self.terms(next(clauses, None)) if each is not NOTHING]
        return made

    def lower_range(self, node: Node, line: int) -> Term:
        parts = [self.declared(node), self.field(node, "right"), self.field(node, "body")]
        return Term("loop", "", parts, line)

    def caught_types(self, head: Node) -> list[str]:
        return [self.field(each, "type").last_name for each in children(head)]
