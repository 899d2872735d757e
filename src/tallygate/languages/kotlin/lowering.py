"""What is peculiar to Kotlin when its tree becomes terms."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.conditions import negate
from tallygate.analysis.lowering import Imported, children, pick
from tallygate.analysis.terms import NOTHING, Definition, Term

_WORDS = {"break": "break", "continue": "leave"}


def _of_type(node: Node | None, *kinds: str) -> Node | None:
    return next((each for each in children(node) if each.type in kinds), None)


def _after(node: Node, sign: str) -> Node | None:
    """The first named child after a token such as `=`."""
    kinds = [each.type for each in node.children]
    rest = node.children[kinds.index(sign) :] if sign in kinds else []
    return next((each for each in rest if each.is_named and not each.is_extra), None)


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "name!": "this_expression super_expression",
        "number!": "number_literal",
        "string!": "multiline_string_literal",
        "import!": "import",
        "block!": "enum_class_body",
        "class!": "object_declaration",
        "closure!": "lambda_literal",
        "function!": "anonymous_function secondary_constructor",
        "call!": "constructor_invocation",
        "annotation!": "annotation",
        "member!": "navigation_expression",
        "infix!": "infix_expression",
        "binary!": "in_expression is_expression range_expression",
        "argument!": "value_argument",
        "assignment!": "assignment",
        "property!": "property_declaration",
        "return!": "return_expression",
        "when!": "when_expression",
        "catch!": "catch_block",
        "type!": "user_type",
        "collection!": "collection_literal multi_variable_declaration",
        "same 0": "variable_declaration delegation_specifier nullable_type type_projection",
        "same -1": """annotated_lambda companion_object anonymous_initializer finally_block
            labeled_expression spread_expression annotated_expression""",
        "loop 0 1 2": "for_statement",
        "while condition -1": "while_statement",
        "while none 0": "do_while_statement",
        "try *": "try_expression",
        "throw 0": "throw_expression",
        "nothing": "package_header file_annotation label type_alias shebang",
    }

    def lower_name(self, node: Node, line: int) -> Term:
        word = self.text(node)
        if word in ("true", "false", "null"):
            return Term("const", word, (), line)
        if word in _WORDS:
            return Term(_WORDS[word], "", (), line)
        return Term("name", word.strip("`"), (), line)

    def lower_type(self, node: Node, line: int) -> Term:
        names = [each for each in children(node) if each.type == "identifier"]
        return Term("name", self.text(names[-1] if names else node), (), line)

    def lower_member(self, node: Node, line: int) -> Term:
        """`Cart::class` and `Cart::class.java` stand for the class."""
        owner, member = self.field(node, "0"), self.text(pick(node, "-1")).strip("`")
        is_class = self.text(node).endswith(("::class", "::class.java"))
        return owner if is_class else Term("attr", member, [owner], line)

    def lower_unary(self, node: Node, line: int) -> Term:
        sign = self.text(pick(node, "operator"))
        if sign in ("++", "--"):
            return Term("update", "", [self.field(node, "argument")], line)
        return self.field(node, "argument") if sign == "!!" else super().lower_unary(node, line)

    def lower_binary(self, node: Node, line: int) -> Term:
        made = super().lower_binary(node, line)
        is_negated = made.text in ("!in", "!is")
        sign = made.text[1:] if is_negated else made.text
        made.text = {"is": "instanceof", "?:": "??"}.get(sign, sign)
        return negate(made) if is_negated else made

    def lower_infix(self, node: Node, line: int) -> Term:
        left, word, right = (self.field(node, place) for place in ("0", "1", "2"))
        if word.text == "to":
            return Term("list", "", [left, right], line)
        return Term("call", "", [Term("attr", word.text, [left], line), right], line)

    def lower_call(self, node: Node, line: int) -> Term:
        head, given = pick(node, "0"), _of_type(node, "value_arguments")
        last = _of_type(node, "annotated_lambda")
        if head and head.type == "call_expression" and last and not given:
            # The grammar takes `f(a) { b }` for a call of what `f(a)` returns.
            made = Lowering.lower_call(self, head, line)
            return Term("call", "", [*made.kids, self.term(last)], line)
        callee, types = self.term(head), self.terms(_of_type(node, "type_arguments"))
        if given and self.text(given).startswith("<"):
            # These are type arguments, which `repairs.py` gave round brackets.
            written = self.text(given)[1:-1].partition("<")[0].split(",")
            types, given = [Term("name", each.strip(" ?").split(".")[-1]) for each in written], None
        callee = Term("generic", "", [callee, Term("list", "", types)], line) if types else callee
        return Term(
            "call", "", [callee, *self.terms(given), *map(self.term, [last] if last else [])], line
        )

    def lower_argument(self, node: Node, line: int) -> Term:
        value, is_named = self.field(node, "-1"), _after(node, "=") is not None
        return Term("kw", self.text(pick(node, "0")), [value], line) if is_named else value

    def lower_annotation(self, node: Node, line: int) -> Term:
        made = self.field(node, "-1")
        return made if made.op == "call" else Term("call", "", [made], line)

    def statements(self, node: Node) -> Iterator[Term]:
        """`repairs.py` leaves the annotations of some classes as statements before them."""
        for each in children(node):
            term = self.term(each)
            if each.start_byte and self.source.data[each.start_byte - 1] == ord("@"):
                called = term if term.op == "call" else Term("call", "", [term], term.line)
                term = Term("decorator", "", [called], term.line)
            yield term

    def lower_assignment(self, node: Node, line: int) -> Term:
        op = "assign" if self.text(pick(node, "operator")) == "=" else "update"
        return Term(op, "", [self.field(node, "left"), self.field(node, "right")], line)

    def lower_property(self, node: Node, line: int) -> Term:
        target = _of_type(node, "variable_declaration", "multi_variable_declaration")
        return Term("assign", "", [self.term(target), self.term(_after(node, "="))], line)

    def lower_return(self, node: Node, line: int) -> Term:
        value = pick(node, "-1")
        return Term(
            "return", "", [self.term(None if value == pick(node, "label") else value)], line
        )

    def lower_if(self, node: Node, line: int) -> Term:
        otherwise, then = _after(node, "else"), _after(node, ")")
        parts = [pick(node, "condition"), None if then == otherwise else then, otherwise]
        return Term("if", "", [self.term(each) for each in parts], line)

    def lower_when(self, node: Node, line: int) -> Term:
        """As a chain of `if`."""
        subject, rest = _of_type(node, "when_subject"), NOTHING
        for arm in reversed([each for each in children(node) if each.type == "when_entry"]):
            at, body = arm.start_point[0] + self.first_line, self.field(arm, "-1")
            options = [self.term(each) for each in arm.children_by_field_name("condition")]
            if options and subject:
                options = [
                    Term("bin", "in", [self.field(subject, "-1"), Term("list", "", options)])
                ]
            rest = Term("if", "", [options[0], body, rest], at) if options else body
        return rest

    def caught_types(self, head: Node) -> list[str]:
        return [self.term(head).text] if head.type == "user_type" else []

    def _declaration(self, op: str, node: Node, line: int, body: Node | None) -> Definition:
        def read() -> Term:
            if body is None or body.type != "function_body":
                return self.term(body) if body else Term("block", "", [], line)
            made = self.field(body, "0")
            returned = Term("return", "", [made], made.line)
            return Term("block", "", [returned], line) if _after(body, "=") else made

        made = Definition(op, self.text(pick(node, "name")).strip("`"), line, self.text(node), read)
        for each in children(_of_type(node, "modifiers")):
            if each.type == "annotation":
                made.decorators.append(self.term(each))
            else:
                made.modifiers.append(self.text(each))
        return made

    def lower_function(self, node: Node, line: int) -> Definition:
        body = _of_type(node, "function_body", "block")
        made = self._declaration("func", node, line, body)
        made.modifiers += ["bodiless"] * (body is None)
        made.modifiers += ["extension"] * any(each.type == "." for each in node.children)
        for each in children(_of_type(node, "function_value_parameters")):
            made.modifiers += ["variadic"] * (self.text(each) == "vararg")
            if each.type == "parameter":
                made.parameters.append(Term("assign", "", [self.field(each, "0"), NOTHING], line))
            elif made.parameters and each.type != "parameter_modifiers":
                made.parameters[-1].kids = [made.parameters[-1].kids[0], self.term(each)]
        return made

    def lower_closure(self, node: Node, line: int) -> Definition:
        listed = _of_type(node, "lambda_parameters")

        def read() -> Term:
            kids = self.lower_block(node, line).kids
            return Term("block", "", kids[1:] if listed else kids, line)

        made = Definition("func", "", line, self.text(node), read)
        made.parameters = [Term("assign", "", [each, NOTHING], line) for each in self.terms(listed)]
        return made

    def lower_class(self, node: Node, line: int) -> Definition:
        body = _of_type(node, "class_body", "enum_class_body")
        made = self._declaration("class", node, line, body)
        made.bases = self.terms(_of_type(node, "delegation_specifiers"))
        return made

    def imported(self, statement: str) -> Iterator[Imported]:
        if found := re.match(r"import ([\w.]+)\.(\w+)(?: as (\w+))?", statement):
            yield Imported(found[3] or found[2], found[2], found[1])
