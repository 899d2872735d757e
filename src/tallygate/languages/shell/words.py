"""A shell's words and conditions as terms."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from tallygate.analysis import dialects as to
from tallygate.analysis import lowering
from tallygate.analysis.conditions import negate
from tallygate.analysis.lowering import children
from tallygate.analysis.terms import NOTHING, Term

_SIGNS = {"=": "==", "==": "==", "!=": "!=", "-eq": "==", "-ne": "!=", "<": "<", ">": ">"}
_SIGNS |= {"-gt": ">", "-ge": ">=", "-lt": "<", "-le": "<=", ">=": ">=", "<=": "<="}
_NESTED = ("binary_expression", "unary_expression", "parenthesized_expression")


class Words(lowering.Lowering):
    def command(self, node: Node) -> Term:
        """The call that a command or a pipeline makes."""
        raise NotImplementedError

    def word(self, *nodes: Node) -> Term:
        """One word, which the grammar may have in several pieces."""
        parts = [part for node in nodes for part in self._parts(node)]
        line = nodes[0].start_point[0] + self.first_line
        if any(part.op != "str" for part in parts):
            shown = "".join(each.text if each.op == "str" else "{}" for each in parts)
            holes = [each for each in parts if each.op != "str"]
            return holes[0] if shown == "{}" else Term("format", shown, holes, line)
        text = "".join(part.text for part in parts)
        return Term("num" if re.fullmatch(r"-?\d+", text) else "str", text, (), line)

    def _parts(self, node: Node) -> list[Term]:
        text = self.text(node)
        if node.type in ("string", "concatenation", "command_name"):
            return [part for each in children(node) for part in self._parts(each)]
        if node.type in ("simple_expansion", "expansion", "variable_name"):
            return [_variable(text.removeprefix("$").removeprefix("{").removesuffix("}"))]
        if node.type == "command_substitution" and children(node):
            return [Term("attr", "output", [self.command(children(node)[-1])])]
        if node.type == "array":
            return [Term("list", "", [self.word(each) for each in children(node)])]
        if node.type == "arithmetic_expansion":
            return [to.name("".join(text.split()))]
        quoted = node.type in ("raw_string", "ansi_c_string")
        return [to.text(text.removeprefix("$")[1:-1] if quoted else text.replace('\\"', '"'))]

    def condition(self, nodes: Sequence[Node]) -> Term:
        """What `[ ... ]`, `[[ ... ]]`, `(( ... ))` or `test` asks.

        The grammar nests these in ways of its own, so they are read again from their words.
        """
        words: list[list[Node]] = []
        for piece in (piece for node in nodes for piece in _pieces(node)):
            is_joined = words and words[-1][-1].end_byte == piece.start_byte and piece.is_named
            if is_joined and words[-1][-1].is_named:
                words[-1].append(piece)
            else:
                words.append([piece])
        brackets = ("[", "]", "[[", "]]", "((", "))", "(", ")")
        return self._test([each for each in words if self.text(each[0]) not in brackets])

    def _test(self, words: list[list[Node]]) -> Term:
        texts = ["".join(map(self.text, each)) for each in words]
        for signs, joiner in ((("||", "-o"), "or"), (("&&", "-a"), "and")):
            if at := next((at for at, each in enumerate(texts) if at and each in signs), 0):
                return Term("bin", joiner, [self._test(words[:at]), self._test(words[at + 1 :])])
        if texts[:1] == ["!"]:
            return negate(self._test(words[1:]))
        terms = [self.word(*each) for each in words]
        if len(terms) == 2 and texts[0] in ("-z", "-n"):
            empty = to.method(terms[1], "empty")
            return empty if texts[0] == "-z" else negate(empty)
        if len(terms) == 3 and texts[1] == "=~":
            return to.method(terms[0], "matches", terms[2])
        if len(terms) == 3 and texts[1] in _SIGNS:
            if not (texts[2].startswith("*") or texts[2].endswith("*")):
                return Term("bin", _SIGNS[texts[1]], [terms[0], terms[2]])
            part = Term(terms[2].op, terms[2].text.strip("*"), terms[2].kids)
            found = to.method(terms[0], "contains", part.kids[0] if part.text == "{}" else part)
            return negate(found) if texts[1] == "!=" else found
        if len(terms) == 2:
            return to.call(f"test {texts[0]}", terms[1].line, terms[1])
        return terms[0] if len(terms) == 1 else to.call("test", 0, *terms) if terms else NOTHING


def _pieces(node: Node) -> list[Node]:
    if node.type not in _NESTED:
        return [] if node.is_extra else [node]
    return [piece for child in node.children for piece in _pieces(child)]


def _variable(text: str) -> Term:
    """`name`, `name[0]`, `name[@]` or `#name[@]`."""
    if text.startswith("#") and text[1:]:
        return to.call("len", 0, _variable(text[1:]))
    found = re.fullmatch(r"(\w+)(?:\[(-?\d+|[@*])\]|:-.*)?", text)
    if not found:
        return to.name(f"${text}")
    variable = to.name(f"${found[1]}" if found[1].isdigit() else found[1])
    is_item = found[2] and found[2] not in "@*"
    return Term("index", "", [variable, Term("num", found[2])]) if is_item else variable
