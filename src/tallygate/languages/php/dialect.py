"""The tests, annotations and data sets of PHPUnit and Pest."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import dialects as to
from tallygate.analysis.lowering import children, pick
from tallygate.analysis.terms import NOTHING, Definition, Term
from tallygate.languages.php import lowering
from tallygate.languages.php.matchers import assertion, with_expected_error

_HOOKS = ("beforeEach", "beforeAll", "afterEach", "afterAll", "setUpBeforeClass")
_SKIPS = ("markTestSkipped", "markTestIncomplete")
_PEST_MARKS = {"todo": "skip", "only": "only", "fails": "xfail", "flaky": "retry"}
_DOCUMENTED = re.compile(r"(?m)^[\s/*]*@(\w+)[ \t]*(.*?)[\s*/]*$")


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "yield 0": "yield_expression",
        "same value": "nowdoc",
        "lines!": "nowdoc_body",
    }

    def lower_lines(self, node: Node, line: int) -> Term:
        return to.text("\n".join(each.strip() for each in self.text(node).splitlines()), line)

    def lower_member(self, node: Node, line: int) -> Term:
        """`Cart::class` stands for the class."""
        made = super().lower_member(node, line)
        return made.kids[0] if made.text == "class" else made

    def lower_block(self, node: Node, line: int) -> Term:
        made = super().lower_block(node, line)
        return to.block(with_expected_error(list(made.kids)), line)

    def lower_class(self, node: Node, line: int) -> Term:
        made = super().lower_class(node, line)
        assert isinstance(made, Definition)
        extended = [each for each in node.children if each.type == "base_clause"]
        made.bases = [base for each in extended for base in self.terms(each)]
        made.modifiers = self._modifiers(node)
        made.modifiers += ["baseless"] * (node.type == "class_declaration" and not extended)
        made.decorators = [each for each in self._annotations(node) if each.last_name != "Test"]
        return made

    def lower_function(self, node: Node, line: int) -> Definition:
        made = super().lower_function(node, line)
        made.modifiers += self._modifiers(node)
        made.decorators = list(self._annotations(node))
        if "bodiless" in made.modifiers:
            return made
        owner = self.text(node.parent and node.parent.parent and pick(node.parent.parent, "name"))
        # Codeception runs every public method of a `Cest`.
        is_step = owner.endswith("Cest") and "public" in made.modifiers and made.text[:1] != "_"
        if is_step or (made.text.startswith("test") and not self._provides(made.text)):
            made.decorators = [each for each in made.decorators if each.last_name != "Test"]
            made.decorators.append(to.call("Test", line))
        elif made.text in _HOOKS:
            made.decorators.append(to.call("BeforeEach", line))
        # An annotation and the attribute that replaces it may stand in another order.
        made.decorators.sort(key=lambda each: each.last_name)
        return made

    def _provides(self, name: str) -> bool:
        used = rf"""[dD]ataProvider[ ("']+{re.escape(name)}\b""".encode()
        return b"ataProvider" in self.source.data and bool(re.search(used, self.source.data))

    def _modifiers(self, node: Node) -> list[str]:
        return [self.text(each) for each in node.children if each.type.endswith("_modifier")]

    def _annotations(self, node: Node) -> Iterator[Term]:
        """Those of its attributes, and those of the comment that documents it."""
        for group in children(pick(node, "attributes")):
            for each in self.terms(group):
                yield from _annotation(each.last_name, each.arguments, each.line)
        comment = node.prev_named_sibling
        while comment and comment.type == "comment" and not self.text(comment).startswith("/**"):
            comment = comment.prev_named_sibling
        if comment and comment.type == "comment":
            text = self.text(comment)
            for found in _DOCUMENTED.finditer(text):
                line = comment.start_point[0] + self.first_line + text.count("\n", 0, found.end(1))
                if found[1] == "testWith":
                    rows = re.findall(r"\[.*\]", text[found.end(1) :].partition("@")[0])
                    yield from (to.call("InlineData", line, *_cells(row)) for row in rows)
                else:
                    said = found[2].split() if found[1] == "requires" else found[2].split()[:1]
                    yield from _annotation(found[1], [to.text(e.strip("()")) for e in said], line)

    def lower_call(self, node: Node, line: int) -> Term:
        made = super().lower_call(node, line)
        if node.type in ("attribute", "object_creation_expression"):
            return made
        if made.last_name in _SKIPS:
            return to.mark("skip", line)
        if node.parent and node.parent.type.endswith(
            ("member_call_expression", "access_expression")
        ):
            # Only the whole of a chain says what it means.
            is_inner = pick(node.parent, "object") == node
            if is_inner:
                return made
        return self._pest(made, self.text(node)) or assertion(made) or made

    def _pest(self, whole: Term, source: str) -> Term | None:
        head, *rest = to.links(whole)
        word, given, line = head.last_name, head.arguments, whole.line
        body = next((each for each in given if isinstance(each, Definition)), None)
        if head.op != "call" or not (body or to.first(given).op in ("str", "format")):
            return None
        if word == "dataset" and given[1:]:
            rows = body.body if body else given[1]
            rows = rows.kids[-1].kids[0] if rows.kids and rows.kids[-1].op == "return" else rows
            return Term("assign", "", [_data_set(given[0]), rows], line)
        if word not in ("it", "test", "todo", "arch", "describe", *_HOOKS):
            return None
        marks = [each for link in rest for each in _modifier(link)]

        def read() -> Term:
            statements = [] if body is None else _statements(body)
            expected = [_thrown(link) for link in rest if link.last_name == "throws"]
            chained = [assertion(whole)] if "expect" in whole.dotted.split(".") else []
            return to.block(with_expected_error([*expected, *statements, *filter(None, chained)]))

        if word in _HOOKS:
            skips = [Term("mark", "", [each], line) for each in marks]
            hook = [to.call("BeforeEach", line)]
            return to.titled("func", word, line, source, lambda: to.block([*skips, read()]), hook)
        title = to.title_of(given[0])
        if word == "describe":
            return to.titled("class", title, line, source, read, marks)
        marks += [to.call("Test", line)] + [to.call("skip", line)] * (not body and not rest)
        test = to.titled("func", title, line, source, read, marks)
        test.parameters = body.parameters if body else []
        return test


def _statements(function: Definition) -> list[Term]:
    return list(function.body.kids) if function.body.op == "block" else [function.body]


def _cells(row: str) -> list[Term]:
    cells = re.findall(r'"((?:\\.|[^"\\])*)"|([\w.-]+)', row)
    return [Term("num", bare) if bare else to.text(quoted) for quoted, bare in cells]


def _data_set(title: Term) -> Term:
    """The name of a constant that stands for one of Pest's data sets."""
    return to.name("cases_" + re.sub(r"\W", "_", title.text))


def _annotation(word: str, given: list[Term], line: int) -> Iterator[Term]:
    word = word[:1].upper() + word[1:]
    if word == "Test":
        yield to.call("Test", line)
    elif word in ("Before", "BeforeClass", "After"):
        yield to.call("BeforeEach", line)
    elif word.startswith("DataProvider") and given:
        yield to.for_each(to.name(given[-1].text.rpartition(":")[2]), line)
    elif word == "TestWith" and given:
        yield to.call("InlineData", line, *given[0].kids)
    elif word == "Group" and given:
        yield to.label(given[0].text, line)
    elif word.startswith("Requires"):
        # `@requires PHP 8.1` and `#[RequiresPhp("8.1")]` come to the same.
        needed = to.text(given[-1].text.lstrip("<>=^~ ") if given else word)
        yield to.call("skipUnless", line, to.call("platform_has", line, needed))
    elif word == "ExpectedException" and given:
        yield to.call(word, line, to.name(given[0].text.rpartition("\\")[2]))


def _modifier(link: Term) -> Iterator[Term]:
    """The annotations that a link of `it(...)->skip()->with(...)` stands for."""
    word, given, line = link.last_name, link.arguments, link.line
    if word == "skip":
        condition = to.first(given)
        condition = (
            to.first(_statements(condition)) if isinstance(condition, Definition) else condition
        )
        is_plain = condition is NOTHING or condition.op in ("str", "format")
        yield to.call("skip", line) if is_plain else to.call("skipif", line, condition)
    elif word.startswith(("skipOn", "onlyOn", "skipLocally")):
        yield to.call("skipif", line, to.call(word, line, *given))
    elif word in _PEST_MARKS:
        yield to.call(_PEST_MARKS[word], line)
    elif word == "group":
        yield from (to.label(each.text, line) for each in given)
    elif word == "repeat" and given:
        yield to.call("Repeat", line, given[0])
    elif word == "with":
        for each in given:
            rows = each.body if isinstance(each, Definition) else each
            yield to.for_each(_data_set(each) if each.op == "str" else rows, line)


def _thrown(link: Term) -> Term:
    kinds = [each for each in link.arguments if each.op in ("name", "attr")]
    said = to.first([each for each in link.arguments if each.op == "str"])
    return to.call("expectException", link.line, *kinds, match=said)
