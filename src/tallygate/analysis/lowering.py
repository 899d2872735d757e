"""Turns a tree-sitter tree into terms. A language's folder adds what is peculiar to it."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from tallygate.analysis.conditions import negate
from tallygate.analysis.syntax import Source, part_of
from tallygate.analysis.terms import NOTHING, Definition, Term, dotted_term

if TYPE_CHECKING:
    from tree_sitter import Node

# A key is an op and then its kids. A kid is a field's name, a position among the named children,
# or `*` for all of them; `a|b` takes the first that exists, and `@a` gives the term's text.
# `same` stands for its one kid, and `op!` is the method `Lowering.lower_op`. The value lists the
# node types. Any other node keeps its type as its op, and its named children as its kids.
RECIPES = {
    "name!": """import identifier property_identifier field_identifier type_identifier
        package_identifier shorthand_property_identifier shorthand_property_identifier_pattern this
        self super predefined_type primitive_type integral_type private_property_identifier
        implicit_parameter""",
    "number!": """integer float number int_literal float_literal integer_literal real_literal
        decimal_integer_literal decimal_floating_point_literal hex_integer_literal""",
    "constant!": "true false none null nil undefined null_literal boolean_literal",
    "string!": """string template_string interpreted_string_literal raw_string_literal
        string_literal verbatim_string_literal char_literal character_literal rune_literal regex
        concatenated_string""",
    "block!": """module program source_file compilation_unit block statement_block statement_list
        class_body declaration_list decorated_definition lexical_declaration variable_declaration
        local_variable_declaration local_declaration_statement field_declaration var_declaration
        const_declaration var_spec_list file_scoped_namespace_declaration export_statement
        else_clause finally_clause preproc_else""",
    "function!": """function_definition function_declaration function_expression arrow_function
        lambda generator_function generator_function_declaration method_definition
        method_declaration func_literal function_item closure_expression lambda_expression
        local_function_statement constructor_declaration""",
    "class!": """class class_definition class_declaration mod_item namespace_declaration
        annotation_type_declaration""",
    "call!": """call call_expression new_expression method_invocation invocation_expression
        object_creation_expression annotation marker_annotation attribute macro_invocation""",
    "binary!": "binary_expression binary_operator boolean_operator comparison_operator",
    "unary!": "unary_expression unary_operator not_operator prefix_unary_expression",
    "if!": "if_statement if_expression elif_clause",
    "catch!": "except_clause catch_clause",
    "import!": "import_statement import_from_statement import_spec use_declaration using_directive",
    "collection!": """list tuple set array object dictionary literal_value array_expression
        tuple_expression array_initializer initializer_expression element_value_array_initializer
        collection_expression pattern_list tuple_pattern array_pattern object_pattern
        field_initializer_list""",
    "several!": "expression_list expression_statement",
    "argument!": "argument attribute_argument",
    "for!": "for_statement",
    "same 0": """parenthesized_expression literal_element as_expression non_null_expression
        satisfies_expression with_item as_pattern_target class_literal type_cast_expression
        expression_element collection_element implicit_array_creation_expression global_statement
        typeof_expression type""",
    "same value": "cast_expression reference_expression array_creation_expression",
    "same body": "composite_literal",
    "attr @property object": "member_expression",
    "attr @field operand|value|object": "selector_expression field_expression field_access",
    "attr @name path|scope|qualifier|package": "scoped_identifier qualified_name qualified_type",
    "generic *": "generic_name generic_function generic_type",
    "index *": "subscript subscript_expression index_expression array_access",
    "kw @name|key value": "keyword_argument element_value_pair",
    "pair 0 1": "pair keyed_element pair_pattern field_initializer",
    "assign left right": "assignment assignment_expression short_var_declaration",
    "assign name|pattern value": "variable_declarator var_spec const_spec const_item static_item",
    "update *": """augmented_assignment augmented_assignment_expression update_expression
        compound_assignment_expr inc_statement dec_statement postfix_unary_expression""",
    "assert 0": "assert_statement",
    "await 0": "await await_expression",
    "return 0": "return_statement return_expression arrow_expression_clause",
    "leave": "continue_statement continue_expression",
    "break": "break_statement break_expression",
    "throw 0": "raise_statement throw_statement",
    "loop left|name|pattern right|value body": """for_in_statement enhanced_for_statement
        foreach_statement for_expression""",
    "while condition body": "while_statement while_expression",
    "try *": "try_statement",
    "with 0 body": "with_statement",
    "as 0 alias": "as_pattern",
    "decorator 0": "decorator attribute_item",
    "pragma 0": "inner_attribute_item",
    "choice *": "conditional_expression ternary_expression",
    "nothing": "pass_statement empty_statement ellipsis",
}

_OPERATORS = {"===": "==", "!==": "!=", "&&": "and", "||": "or", "is not": "is-not"}
_QUOTED = re.compile(r"""^[A-Za-z@$]{0,3}#*("{3}|'{3}|["'`/])(.*)\1[#a-z]*$""", re.DOTALL)
_NUMBER_SUFFIX = re.compile(r"(?:[iuf](?:8|16|32|64|128|size)|[lLfFdDmMn])$")
_ANNOTATIONS = ("annotation", "marker_annotation", "attribute")
_BASES = ("superclasses", "superclass", "base_list")
# A space beside a dot, unless it parts the dot from a keyword, as in `from . import x`.
_DOT = re.compile(r"(?:(?<!\bfrom) )?\.(?: (?!import\b))?")


class Imported(NamedTuple):
    local: str
    """The name that the file uses."""
    meant: str
    """The dotted name that it stands for."""
    module: str = ""


def lower(source: Source, node: "Node | None" = None, unread: frozenset[int] = frozenset()) -> Term:
    """The term for a whole file, or for one node of it. `unread` has ids of nodes to skip."""
    own = part_of(source.language, "lowering")
    lowering: Lowering = own.Lowering(source) if own else Lowering(source)
    lowering.unread = unread
    return lowering.term(node or source.tree.root_node)


def lower_tests(source: Source) -> Term:
    """The term for a whole test file, in its language's dialect if that has one."""
    dialect = part_of(source.language, "dialect")
    made: Term = dialect.Lowering(source).term(source.tree.root_node) if dialect else lower(source)
    return made


def children(node: "Node | None") -> list["Node"]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def pick(node: "Node", selector: str) -> "Node | None":
    for each in _choices(selector):
        if isinstance(each, str):
            if child := node.child_by_field_name(each):
                return child
        elif len(found := children(node)) > max(each, 0):
            return found[each]
    return None


@cache
def _choices(selector: str) -> tuple[str | int, ...]:
    return tuple(int(each) if each[-1].isdigit() else each for each in selector.split("|"))


class _Recipe(NamedTuple):
    op: str
    selectors: list[str]
    method: str = ""


def _by_node_type(recipes: dict[str, str]) -> dict[str, _Recipe]:
    found: dict[str, _Recipe] = {}
    for recipe, kinds in recipes.items():
        op, *selectors = recipe.split()
        method = f"lower_{op[:-1]}" if op.endswith("!") else ""
        found |= dict.fromkeys(kinds.split(), _Recipe(op, selectors, method))
    return found


class Lowering:
    recipes: ClassVar[dict[str, str]] = {}
    """A language's own, which override `RECIPES`."""
    _recipes: ClassVar = _by_node_type(RECIPES)
    unread: frozenset[int] = frozenset()

    def __init_subclass__(cls) -> None:
        cls._recipes = cls._recipes | _by_node_type(cls.recipes)

    def __init__(self, source: Source, first_line: int = 1) -> None:
        self.source, self.first_line = source, first_line

    def term(self, node: "Node | None") -> Term:
        if node is None:
            return NOTHING
        line = node.start_point[0] + self.first_line
        if self.unread and node.id in self.unread:
            return Term("unread", "", (), line)
        op, selectors, method = self._recipes.get(node.type) or (node.type, "*", "")
        if method:
            made: Term = getattr(self, method)(node, line)
            return made
        if op == "same":
            return self.term(pick(node, selectors[0]))
        text, kids = "", []
        for selector in selectors:
            if selector == "*":
                kids += self.terms(node)
            elif selector[0] == "@":
                text = self.text(pick(node, selector[1:]))
            else:
                kids.append(self.term(pick(node, selector)))
        return Term(op, text, kids, line)

    def text(self, node: "Node | None") -> str:
        if node is None:
            return ""
        return self.source.data[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def code(self, node: "Node") -> str:
        """A node's tokens with a space between each two, so without comments or layout."""
        if node.is_extra or not node.child_count or "string" in node.type:
            return "" if node.is_extra else self.text(node)
        return " ".join(filter(None, map(self.code, node.children)))

    def terms(self, node: "Node | None") -> list[Term]:
        return (
            [self.term(each) for each in node.named_children if not each.is_extra] if node else []
        )

    def field(self, node: "Node", selector: str) -> Term:
        return self.term(pick(node, selector))

    def lower_name(self, node: "Node", line: int) -> Term:
        return Term("name", sys.intern(self.text(node)), (), line)

    def lower_number(self, node: "Node", line: int) -> Term:
        text = self.text(node).replace("_", "").lower()
        if text.isdigit():
            return Term("num", text, (), line)
        try:
            based = text.startswith(("0x", "0b", "0o"))
            digits = str(int(text, 0)) if based else _NUMBER_SUFFIX.sub("", text)
            text = digits if digits.isdigit() else repr(float(digits)).removesuffix(".0")
        except ValueError:
            pass
        return Term("num", text, (), line)

    def lower_constant(self, node: "Node", line: int) -> Term:
        text = self.text(node).lower()
        return Term("const", text if text in ("true", "false") else "null", (), line)

    def lower_string(self, node: "Node", line: int) -> Term:
        if node.type == "concatenated_string":
            return Term("str", "".join(part.text for part in self.terms(node)), (), line)
        text = self.text(node)
        if quoted := _QUOTED.match(text):
            text = quoted[2].replace("\\'", "'").replace('\\"', '"').replace("\r\n", "\n")
        holes = ("interpolation", "template_substitution")
        filled = "{" in text and [self.field(c, "0") for c in children(node) if c.type in holes]
        return Term("format", text, filled, line) if filled else Term("str", text, (), line)

    def lower_block(self, node: "Node", line: int) -> Term:
        kids: list[Term] = []
        decorators: list[Term] = []
        for kid in self.statements(node):
            if kid.op == "decorator":
                decorators.append(kid.kids[0])
                continue
            kid, decorators = self.decorated(kid, decorators), []
            kids += kid.kids if kid.op == "block" else [kid]
        return Term("block", "", kids, line)

    def statements(self, node: "Node") -> Iterator[Term]:
        return iter(self.terms(node))

    def decorated(self, statement: Term, decorators: list[Term]) -> Term:
        """The statement, with the decorators or attributes that stand before it."""
        if isinstance(statement, Definition):
            statement.decorators[:0] = decorators
        return statement

    def lower_several(self, node: "Node", line: int) -> Term:
        kids = self.terms(node)
        return kids[0] if len(kids) == 1 else Term("list", "", kids, line)

    def lower_collection(self, node: "Node", line: int) -> Term:
        kids = self.terms(node)
        keyed = node.type.startswith(("object", "dict")) or any(k.op == "pair" for k in kids)
        if not keyed:
            return Term("list", "", kids, line)
        pairs = [Term("pair", "", [k, k]) if k.op == "name" else k for k in kids]
        for pair in pairs:
            if pair.op == "pair" and pair.kids[0].op == "name":
                pair.kids = [Term("str", pair.kids[0].text, (), line), pair.kids[1]]
        return Term("map", "", pairs, line)

    def definition(self, op: str, node: "Node", line: int) -> Definition:
        body = pick(node, "body|value|accessors")
        name = self.text(node.child_by_field_name("name"))
        text = self.text(node)
        made = Definition(op, name, line, text, self.reader_of(body, node, text))
        for child in node.children:
            if child.type in ("modifiers", "attribute_list"):
                for part in child.children:
                    if part.type in _ANNOTATIONS:
                        made.decorators.append(self.term(part))
                    elif not part.is_extra:
                        made.modifiers.append(part.type)
            elif child.type in ("modifier", "async", "void_type", "namespace"):
                made.modifiers.append(self.text(child))
        if body is None:
            made.modifiers.append("bodiless")
        return made

    def reader_of(self, body: "Node | None", _whole: "Node", _text: str) -> Callable[[], Term]:
        """What lowers a definition's body when it is asked for."""
        return lambda: self.term(body)

    def lower_function(self, node: "Node", line: int) -> Definition:
        made = self.definition("func", node, line)
        listed = pick(node, "parameters|parameter")
        for each in children(listed) or ([listed] if listed and not listed.children else []):
            named = each.children_by_field_name("name") or [pick(each, "pattern|left|0") or each]
            default = self.field(each, "value|right")
            for name in map(self.term, named):
                made.parameters.append(Term("assign", "", [name, default], line))
        return made

    def lower_class(self, node: "Node", line: int) -> Term:
        made = self.definition("class", node, line)
        listed = pick(node, "|".join(_BASES))
        made.bases = self.terms(
            listed or next((c for c in node.children if c.type in _BASES), None)
        )
        return made

    def lower_call(self, node: "Node", line: int) -> Term:
        callee = self.field(node, "function|constructor|macro|type|name")
        if callee is NOTHING:
            callee = self.field(node, "0")
        if owner := node.child_by_field_name("object"):
            callee = Term("attr", callee.text, [self.term(owner)], line)
        arguments = self.arguments(node)
        if extra := pick(node, "initializer|value"):
            arguments.append(self.term(extra))
        return Term("call", "", [callee, *arguments], line)

    def arguments(self, call: "Node") -> list[Term]:
        given = call.child_by_field_name("arguments") or next(
            (child for child in call.children if child.type == "attribute_argument_list"), None
        )
        if given and given.type in ("template_string", "generator_expression"):
            return [self.term(given)]
        return self.terms(given)

    def lower_argument(self, node: "Node", line: int) -> Term:
        value, name = self.field(node, "-1"), node.child_by_field_name("name")
        if name:
            return Term("kw", self.text(name), [value], line)
        if value.op == "assign":
            return Term("kw", value.kids[0].key, value.kids[1:], line)
        return value

    def lower_binary(self, node: "Node", line: int) -> Term:
        """A chain such as `a < b < c` becomes `a < b and b < c`."""
        kids, signs = [], []
        for child in node.children:
            if not child.is_named:
                signs.append(" ".join(self.text(child).split()))
            elif not child.is_extra:
                kids.append(self.term(child))
        if len(kids) == 2 and signs:
            return Term("bin", _OPERATORS.get(signs[0], signs[0]), kids, line)
        links = [
            Term("bin", _OPERATORS.get(sign, sign), [left, right], line)
            for sign, left, right in zip(signs, kids, kids[1:], strict=False)
        ] or [Term("list", "", kids, line)]
        while len(links) > 1:
            links[:2] = [Term("bin", "and", links[:2], line)]
        return links[0]

    def lower_unary(self, node: "Node", line: int) -> Term:
        sign, operand = node.children[0].type, self.field(node, "-1")
        if sign in ("!", "not"):
            return negate(operand)
        if sign == "-" and operand.op == "num":
            return Term("num", f"-{operand.text}", (), line)
        return Term("call", "", [Term("name", sign), operand], line)

    def lower_if(self, node: "Node", line: int) -> Term:
        otherwise = NOTHING
        alternatives = node.children_by_field_name("alternative")
        for alternative in map(self.term, reversed(alternatives)):
            if otherwise is not NOTHING and alternative.op == "if":
                alternative.kids = [*alternative.kids[:2], otherwise]
            otherwise = alternative
        parts = [self.field(node, "condition"), self.field(node, "consequence"), otherwise]
        branch, first = Term("if", "", parts, line), node.child_by_field_name("initializer")
        return Term("block", "", [self.term(first), branch], line) if first else branch

    def lower_for(self, node: "Node", line: int) -> Term:
        return Term("while", "", [self.field(node, "condition"), self.field(node, "body")], line)

    def lower_catch(self, node: "Node", line: int) -> Term:
        """Its kids are the types that it catches, then its body."""
        *heads, body = children(node)
        caught = (Term("name", name) for head in heads for name in self.caught_types(head))
        return Term("catch", "", [*caught, self.term(body)], line)

    def caught_types(self, head: "Node") -> list[str]:
        is_typed = head.type in ("catch_formal_parameter", "catch_declaration")
        return re.findall(r"\b[A-Z]\w*", self.code(head)) if is_typed else []

    def lower_import(self, node: "Node", line: int) -> Term:
        """A block of `import` terms: the local name, what it stands for, and its module."""
        made = [
            Term("import", each.local, [dotted_term(each.meant), Term("str", each.module)], line)
            for each in self.imported(_DOT.sub(".", self.code(node)))
        ]
        return Term("block", "", made, line)

    def imported(self, statement: str) -> Iterator[Imported]:
        """The names that an import brings in. It has single spaces, and none beside a dot."""
        return iter(())
