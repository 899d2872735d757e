"""What is peculiar to C when its tree becomes terms."""

from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.conditions import negate
from tallygate.analysis.lowering import children, pick
from tallygate.analysis.syntax import parse_as
from tallygate.analysis.terms import NOTHING, Definition, Term


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "number!": "number_literal",
        "block!": "translation_unit compound_statement labeled_statement enumerator_list",
        "declaration!": "declaration",
        "assignment!": "assignment_expression",
        "directive!": "preproc_if preproc_ifdef preproc_elif",
        "define!": "preproc_def",
        "macro!": "preproc_function_def",
        "sizeof!": "sizeof_expression",
        "case!": "case_statement",
        "collection!": "initializer_list",
        "same argument": "pointer_expression",
        "same body": "enum_specifier",
        "attr @field argument": "field_expression",
        "assign name value": "enumerator",
        "repeat!": "do_statement",
        "goto @label": "goto_statement",
        "nothing": "statement_identifier preproc_include type_definition",
    }

    def lower_number(self, node: Node, line: int) -> Term:
        text = self.text(node).lower().rstrip("ul")
        try:
            return Term("num", str(int(text, 0)), (), line)
        except ValueError:
            return super().lower_number(node, line)

    def declared(self, node: Node | None) -> Term:
        """The name inside `*name[4]` or `name(void)`."""
        while node and (inner := pick(node, "declarator")):
            node = inner
        return Term("name", self.text(node))

    def lower_function(self, node: Node, line: int) -> Definition:
        made = self.definition("func", node, line)
        made.text, heading = self.declared(node).text, pick(node, "declarator")
        while heading and heading.type != "function_declarator":
            heading = pick(heading, "declarator")
        for each in children(heading and pick(heading, "parameters")):
            if pick(each, "declarator"):
                made.parameters.append(Term("assign", "", [self.declared(each), NOTHING], line))
        return made

    def lower_declaration(self, node: Node, line: int) -> Term:
        declared = [
            Term("assign", "", [self.declared(each), self.field(each, "value")], line)
            for each in node.children_by_field_name("declarator")
        ]
        return Term("block", "", declared, line)

    def lower_assignment(self, node: Node, line: int) -> Term:
        plain = self.text(pick(node, "operator")) == "="
        return Term("assign" if plain else "update", "", self.terms(node), line)

    def lower_directive(self, node: Node, line: int) -> Term:
        test, other = self.field(node, "condition|name"), pick(node, "alternative")
        if node.type == "preproc_ifdef":
            test = Term("preproc_defined", "", [test], line)
            test = negate(test) if node.children[0].type == "#ifndef" else test
        inside = [self.term(each) for each in children(node)[1:] if each != other]
        return Term("if", "", [test, Term("block", "", inside, line), self.term(other)], line)

    def lower_define(self, node: Node, line: int) -> Term:
        """A macro's value is left as text, so it is parsed again as an expression."""
        text = f"int x = {self.text(pick(node, 'value'))}\n;"
        again = parse_as(self.source.language, text.encode())
        if again.tree.root_node.has_error:
            return NOTHING
        value = type(self)(again, line).term(again.tree.root_node).kids[0].kids[1]
        return Term("assign", "", [self.field(node, "name"), value], line)

    def lower_macro(self, node: Node, line: int) -> Term:
        """As a function, if its text is a statement or an expression."""
        text = self.text(pick(node, "value")).replace("\\\n", "\n").replace("\\\r\n", "\n")
        again = parse_as(self.source.language, f"void f() {{ {text}\n; }}".encode())
        if again.tree.root_node.has_error:
            return NOTHING
        body = type(self)(again, line).field(again.tree.root_node.children[0], "body")
        inner = Term("block", "", [kid for kid in body.kids if kid.kids], line)
        made = Definition(
            "func", self.text(pick(node, "name")), line, self.text(node), lambda: inner
        )
        listed = self.terms(pick(node, "parameters"))
        made.parameters = [Term("assign", "", [each, NOTHING], line) for each in listed]
        made.modifiers = ["macro"]
        return made

    def lower_repeat(self, node: Node, line: int) -> Term:
        """The body runs at least once."""
        return Term("while", "", [NOTHING, self.field(node, "body")], line)

    def lower_sizeof(self, node: Node, line: int) -> Term:
        measured = "".join(self.code(children(node)[0]).split()).strip("()")
        return Term("name", f"sizeof({measured})", (), line)

    def lower_case(self, node: Node, line: int) -> Term:
        op = "switch_case" if pick(node, "value") else "switch_default"
        return Term(op, "", self.terms(node), line)
