"""The tests of GoogleTest, Catch2, doctest, Boost.Test, Unity, Check, cmocka and Criterion."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import dialects as to
from tallygate.analysis.conditions import negate
from tallygate.analysis.lowering import children, pick
from tallygate.analysis.syntax import parse_as
from tallygate.analysis.terms import NOTHING, Definition, Term, names
from tallygate.languages.c import lowering, repairs
from tallygate.languages.c.matchers import assertion

_HOOKS = ("SetUp", "TearDown", "SetUpTestSuite", "SetUpTestCase")
_SKIPS = ("GTEST_SKIP", "SKIP", "TEST_IGNORE", "TEST_IGNORE_MESSAGE", "cr_skip_test", "g_test_skip")
_TAGS = {"!hide": "skip", "!mayfail": "xfail", "!shouldfail": "xfail"}
_DECORATORS = {"skip": "skipif", "may_fail": "xfail", "should_fail": "xfail"}
_GENERATORS = ("GENERATE", "GENERATE_COPY", "GENERATE_REF")
_RUNNERS = {"RUN_ALL_TESTS", "Session", "Context", "UNITY_BEGIN", "UnityBegin"}
_PLACEHOLDERS = ("0", "-1", "false", "null", '""', "[]", "[0]")
_FAILURES = re.compile("(?i)fail|err")


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "file!": "translation_unit",
        "pointer!": "pointer_expression",
        "space!": "namespace_definition",
        "return!": "return_statement",
        "counted!": "update_expression",
        "tokens!": "ERROR",
        "pair 0 -1": "initializer_pair",
        "same 0": "field_designator",
    }

    def lower_tokens(self, node: Node, line: int) -> Term:
        """What the grammar could not place may still hold whole functions."""
        return to.block([e for e in self.terms(node) if e.op in ("func", "class", "demand")], line)

    def _written(self, node: Node) -> tuple[str, list[Term]]:
        """The name and the arguments of a macro that `repairs.py` replaced."""
        text = self.text(node)
        start, line = text.find("("), node.start_point[0] + self.first_line
        return text[:start].strip(), [
            self._fragment(text[first:last], line + text.count("\n", 0, first))
            for first, last in repairs.arguments_at(text, max(start, 0))
        ]

    def _fragment(self, text: str, line: int) -> Term:
        if re.fullmatch(r"\s*[A-Za-z_]\w*\s*", text):
            return to.name(text.strip(), line)
        for before, after in (("f(", ")"), ("", "")):
            again = parse_as(
                self.source.language, f"void f() {{ {before}{text}\n{after}; }}".encode()
            )
            if not again.tree.root_node.has_error:
                inner = type(self)(again, line)
                body = inner.field(again.tree.root_node.children[0], "body")
                return to.first(body.kids[0].arguments) if before else body
        return to.name(" ".join(text.split()), line)

    def lower_function(self, node: Node, line: int) -> Definition:
        made, kind = super().lower_function(node, line), pick(node, "type")
        if kind and kind.text in (b"A", b"B") and self.text(node)[1] != " ":
            return self._macro_test(node, made, is_in_suite=kind.text == b"B")
        is_plain = all("state" in each.key for each in made.parameters)
        is_named = re.match(r"(?i)test(?!_?(set_?up|tear_?down|init|main))|\w+_test$", made.text)
        if made.text in _HOOKS:
            made.decorators.append(to.call("BeforeEach", line))
        elif is_named and is_plain and not made.bases and self._is_free(node):
            made.decorators.append(to.call("Test", line))
            made.modifiers += ["static"] * made.source.startswith("static")
        return made

    def _is_free(self, function: Node) -> bool:
        """Whether it is no method, and returns nothing or a status."""
        is_member = function.parent is not None and function.parent.type == "field_declaration_list"
        is_pointer = getattr(pick(function, "declarator"), "type", "") != "function_declarator"
        return (
            not is_member
            and not is_pointer
            and self.text(pick(function, "type")) in ("void", "int", "bool")
        )

    def _macro_test(self, node: Node, plain: Definition, *, is_in_suite: bool) -> Definition:
        macro, given = self._written(node)
        line, suite = plain.line, given.pop(0).key if is_in_suite else ""
        title, marks = to.first(given), [to.call("Test", line)]
        while title.op == "bin":
            title, decorator = title.kids
            marks += _decorated(decorator, line)
        name = to.title_of(title)
        if "DISABLED_" in (name[:9], suite[:9]) or macro.startswith("IGNORE_"):
            marks.append(to.call("skip", line))
        for each in given[1:]:
            marks += _tags(each.text, line) if each.op == "str" else _decorated(each, line)
        if macro.startswith("TEMPLATE_"):
            marks.append(to.for_each(Term("list", "", given[2:], line), line))
        name, suite = name.removeprefix("DISABLED_"), suite.removeprefix("DISABLED_")
        made = to.titled("func", name, line, plain.source, lambda: plain.body, marks)
        made.bases = [to.name(suite)] if suite else []
        if macro == "TEST_P":
            made.modifiers.append("parameterised")
        elif macro in ("TEST", "START_TEST", "TEST_BEGIN") and not suite:
            # It is an ordinary function, which the file has to hand to a runner.
            made.modifiers = ["static"]
        return made

    def lower_space(self, node: Node, line: int) -> Term:
        body = self.field(node, "body")
        if not self.text(node).startswith("TEST_SUITE"):
            return body
        title, marks = to.first(self._written(node)[1]), list[Term]()
        while title.op == "bin":
            title, decorator = title.kids
            marks += _decorated(decorator, line)
        return to.titled("class", to.title_of(title), line, self.text(node), lambda: body, marks)

    def lower_if(self, node: Node, line: int) -> Term:
        """A section runs by itself, so what it declares and where it returns stay inside."""
        if self.text(node.children[0]) == "if":
            return super().lower_if(node, line)
        body = pick(node, "consequence")
        return Definition("func", "", line, self.text(node), lambda: self.term(body))

    def lower_pointer(self, node: Node, line: int) -> Term:
        """A call may fill in a variable whose address it is given."""
        value = self.field(node, "argument")
        return to.call("&", line, value) if node.children[0].type == "&" else value

    def lower_declaration(self, node: Node, line: int) -> Term:
        made = super().lower_declaration(node, line)
        is_local = node.parent is not None and node.parent.type == "compound_statement"
        for each in made.kids if "const" not in self.text(node).partition("=")[0] else ():
            if each.op == "assign" and (each.kids[1].key in _PLACEHOLDERS or not is_local):
                value = each.kids[1]
                is_scalar = value.op in ("num", "const", "str") or value.key in _PLACEHOLDERS
                each.kids = [each.kids[0], Term("var", "", [value]) if is_scalar else value]
        return made

    def lower_counted(self, node: Node, line: int) -> Term:
        """A test with no framework counts its failures."""
        counter = self.field(node, "argument")
        if _FAILURES.search(counter.key) and self._enclosing(node).type == "if_statement":
            return to.demand("fail", counter.key, line)
        return Term("update", "", [counter], line)

    def lower_return(self, node: Node, line: int) -> Term:
        """Or it returns a status."""
        value, function = self.field(node, "0"), node
        made = Term("return", "", [value], line)
        is_status = value.key in ("1", "-1", "EXIT_FAILURE")
        while function.parent and function.type not in ("function_definition", "lambda_expression"):
            function = function.parent
        is_test = is_status and re.match(r"(?i)test|main$", self.declared(function).last_name)
        if is_test and self._enclosing(node).type == "if_statement":
            return to.block([to.demand("fail", "return", line), made], line)
        return made

    def _enclosing(self, node: Node) -> Node:
        while node.parent:
            node = node.parent
            if node.type not in ("compound_statement", "expression_statement", "else_clause"):
                break
        return node

    def lower_block(self, node: Node, line: int) -> Term:
        """What follows `auto n = GENERATE(1, 2)` runs once for each value."""
        kids = list(super().lower_block(node, line).kids)
        for at, each in reversed(list(enumerate(kids))):
            if each.op == "assign" and each.kids[1].last_name in _GENERATORS:
                parts = [each.kids[0], _values(each.kids[1]), to.block(kids[at + 1 :])]
                kids[at:] = [Term("loop", "", parts, each.line)]
        return to.block(kids, line)

    def lower_for(self, node: Node, line: int) -> Term:
        """A loop with an index goes through the array that the index is used on."""
        counter, body = names(self.field(node, "update")), self.field(node, "body")
        items = (
            each for each in body.walk() if each.op == "index" and each.kids[-1].key in counter
        )
        if (item := next(items, None)) is None:
            return super().lower_for(node, line)
        return Term("loop", "", [item.kids[-1], item.kids[0], body], line)

    def lower_binary(self, node: Node, line: int) -> Term:
        """`<< "why"` only adds to an assertion's message."""
        made = super().lower_binary(node, line)
        is_message = made.text == "<<" and made.kids[0].op in ("demand", "mark", "block")
        return made.kids[0] if is_message else made

    def lower_call(self, node: Node, line: int) -> Term:
        word = self.text(pick(node, "function"))
        if word in _GENERATORS or re.fullmatch(repairs.UNUSUAL_ARGUMENTS, word):
            made = to.call(word, line, *self._written(node)[1])
        else:
            made = super().lower_call(node, line)
        if word in _SKIPS or (word == "skip" and not made.arguments):
            return to.mark("skip", line)
        if word in ("TEST_PASS", "TEST_PASS_MESSAGE"):
            return Term("return", "", [NOTHING], line)
        is_inner = node.parent is not None and node.parent.type == "field_expression"
        if made.op != "call" or is_inner or word in self._emptied:
            return made
        return assertion(made) or made

    @cached_property
    def _emptied(self) -> set[str]:
        """The macros that the file defines so that they examine nothing."""
        found, pending = set(), [self.source.tree.root_node]
        while pending:
            if (node := pending.pop()).type == "preproc_function_def":
                called = set(re.findall(r"(\w+)\s*\(|\?", self.text(pick(node, "value"))))
                found |= set() if called - {"while", "sizeof"} else {self.text(pick(node, "name"))}
            elif node.type.startswith(("translation_unit", "preproc_")):
                pending += children(node)
        return found

    def lower_file(self, node: Node, line: int) -> Term:
        module = self.lower_block(node, line)
        functions = list(_functions(module))
        tests = [each for each in functions if any(d.last_name == "Test" for d in each.decorators)]
        _instantiate(module, [each for each in tests if "parameterised" in each.modifiers])
        plain = [each for each in tests if to.TITLED not in each.modifiers]
        if plain != tests:
            # Beside a framework's own tests, a function that is named like one is a helper.
            for each in plain:
                each.decorators = []
        elif plain:
            _enlist(module, plain)
        for each in functions:
            is_program = each.text == "main" and not _RUNNERS & names(each.body)
            if is_program and any(e.op == "demand" for e in each.body.walk()):
                each.decorators = [to.call("Test", each.line)]
        return module


def _functions(term: Term) -> Iterator[Definition]:
    if isinstance(term, Definition) and term.op == "func":
        yield term
    elif term.op in ("block", "if", "class"):
        for kid in term.kids:
            yield from _functions(kid)


def _values(generator: Term) -> Term:
    """The rows of `GENERATE(...)`, `Values(...)` and their like."""
    given = [each for each in generator.arguments if each.last_name != "as"]
    if generator.last_name in ("Range", "range") and all(e.text.isdigit() for e in given[:2]):
        rows = range(*(int(each.text) for each in given[:2]))[:2000] if given else ()
        return Term("list", "", [Term("num", str(each)) for each in rows], generator.line)
    if len(given) == 1 and given[0].last_name in ("values", "table", "range", "from_range"):
        return _values(given[0])
    if generator.last_name in ("ValuesIn", "values", "table", "from_range") and given:
        return given[0]
    is_listed = generator.last_name in ("Values", *_GENERATORS)
    return Term("list", "", given, generator.line) if is_listed else generator


def _instantiate(module: Term, tests: list[Definition]) -> None:
    """GoogleTest runs a `TEST_P` for the values with which its suite is instantiated."""
    found: dict[str, list[Term]] = defaultdict(list)
    for each in module.walk() if tests else ():
        given = each.arguments
        if each.last_name.startswith("INSTANTIATE_TEST_") and given[2:]:
            found[given[1].key] += [] if given[0].key.startswith("DISABLED_") else [each]
    for test in tests:
        made = found[test.bases[0].text if test.bases else ""]
        test.decorators += [to.for_each(_values(each.arguments[2]), each.line) for each in made]
        test.modifiers += [] if made else [to.UNLISTED]


def _enlist(module: Term, tests: list[Definition]) -> None:
    """A plain function is a test only while something calls it or hands it to a runner."""
    used: dict[str, list[Term]] = defaultdict(list)

    def visit(term: Term, condition: Term) -> None:
        if term.op == "name":
            used[term.text].append(condition)
        elif term.op == "if" and (term.kids[0].op != "bin" or "defined" in term.kids[0].key):
            visit(term.kids[0], condition)
            visit(term.kids[1], term.kids[0])
            visit(term.kids[2], negate(term.kids[0]))
        elif term.op != "assign" or term.kids[1] is not NOTHING:
            for kid in term.kids:
                visit(kid, condition)

    visit(module, NOTHING)
    has_list = any(each.text == "main" for each in _functions(module))
    has_list = has_list or any(name.startswith("RUN_TEST") for name in used)
    for test in tests:
        # A macro may add the prefix.
        conditions = used.get(test.text) or used.get(test.text.removeprefix("test_"))
        if not conditions and (has_list or "static" in test.modifiers):
            test.modifiers.append(to.UNLISTED)
        elif conditions and NOTHING not in conditions:
            test.decorators.append(to.call("skipUnless", conditions[0].line, conditions[0]))


def _tags(text: str, line: int) -> Iterator[Term]:
    for tag in re.findall(r"\[([^\]]*)\]", text):
        kind = "skip" if tag.startswith(".") else _TAGS.get(tag)
        yield to.call(kind, line) if kind else to.label(tag, line)


def _decorated(decorator: Term, line: int) -> list[Term]:
    """doctest's `* skip()`, Boost's `* disabled()` and Criterion's `.disabled = true`."""
    if "disabled" in decorator.key and not decorator.key.endswith("false"):
        return [to.call("skip", line)]
    kind = _DECORATORS.get(decorator.last_name)
    return [to.call(kind, line, *decorator.arguments or [Term("const", "true")])] if kind else []
