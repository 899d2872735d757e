"""Finds the tests of a file, as its framework would collect them."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from tallygate.analysis.conditions import negate, truth
from tallygate.analysis.conventions import conventions_of
from tallygate.analysis.dialects import TITLED
from tallygate.analysis.lowering import lower_tests
from tallygate.analysis.syntax import Source, language_of_tests, parse_as
from tallygate.analysis.terms import NOTHING, Definition, Term
from tallygate.analysis.values import substitute
from tallygate.core.regexes import lazy_regex
from tallygate.core.text import decode, split_lines
from tallygate.producers.tests.suites import collecting, marks
from tallygate.producers.tests.suites.calls import TestWalk, absorbs
from tallygate.producers.tests.suites.cases import tables_of
from tallygate.producers.tests.suites.chains import VOCABULARY
from tallygate.producers.tests.suites.model import Behaviour, Marker, Suite, Test, Unparsed
from tallygate.producers.tests.suites.recording import Finder, TestPlace
from tallygate.producers.tests.suites.registering import Registrations
from tallygate.producers.tests.suites.scopes import Scope, declare
from tallygate.producers.tests.tables import words

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCK = lazy_regex(
    r"(block|_body|(statement|declaration)_list|module|program|_file|_unit)$"
    r"|compound_statement|lambda_literal|do_group|preproc_(ifdef|else)"
)


def read_suite(path: str, data: bytes, find: Finder | None = None) -> Suite | None:
    """One file's tests, with the markers, cases and assertions of each. None for other languages.

    >>> suite = read_suite("test_a.py", b"def test_a():\\n    r = add(1, 2)\\n    assert r == 3")
    >>> [(a.kind, a.operands, a.line) for a in suite.tests[0].assertions]
    [('equal', (add(1, 2), 3), 3)]

    Helpers in the file are followed, and those in others if `find` is given. A test with a
    reason in `hidden` is not collected. Check `errors` before trusting the result.
    """
    language = language_of_tests(path)
    if language is None or (conventions := conventions_of(language)) is None:
        return None
    source = parse_as(language, decode(data).encode(), path)
    lines = split_lines(source.data.decode())
    errors = list(_errors(source, source.tree.root_node))
    suite = Suite(path, source.language, conventions, lines, lower_tests(source), errors)
    _Reader(suite, find).read()
    return suite


def _errors(source: Source, root: "Node") -> Iterator[Unparsed]:
    # Each node comes with the statement that it is in, since asking for a parent is slow.
    pending = [(root, root)]
    while pending:
        node, statement = pending.pop()
        broken = [child for child in node.children if child.has_error] if node.has_error else []
        if node.is_error or (node.has_error and not broken):
            lines = range(statement.start_point[0] + 1, statement.end_point[0] + 2)
            yield Unparsed(node.start_point[0] + 1, source.text(node) or node.type, lines)
        else:
            is_block = _BLOCK.search(node.type)
            pending += ((each, each if is_block else statement) for each in reversed(broken))


class _Reader(Registrations):
    def __init__(self, suite: Suite, find: Finder | None) -> None:
        super().__init__(suite)
        self.find, self.style = find, suite.conventions

    def read(self) -> None:
        suite = self.suite
        skips = self.style.skips_of_file(suite.path, suite.lines)
        self._block(
            suite.module, Scope(suite.values).marked([Marker("skip", *each) for each in skips])
        )
        if suite.language.redefines:
            collecting.hide_shadowed(suite)
        self._forget(self.style.shipped(suite.path, suite.module))
        for helper in suite.helpers:
            helper.is_test = False
            suite.definitions.setdefault(helper.name, []).append(
                helper.header + helper.function.source
            )
        fixtures = {each.name: each for each in suite.helpers if "fixture" in each.header}
        for test in suite.tests:
            asked = (each.kids[0].text for each in test.function.parameters)
            test.set_up = [hook for where, hook in self.hooks if test.scope[: len(where)] == where]
            test.set_up += [fixtures[name] for name in asked if name in fixtures]

    def _forget(self, shipped: list[Term]) -> None:
        suite, pending, functions = self.suite, list(shipped), set[int]()
        while pending:
            functions.add(id(term := pending.pop()))
            pending += term.body.kids if isinstance(term, Definition) and term.op == "class" else ()
        suite.helpers = [each for each in suite.helpers if id(each.function) not in functions]
        for name, namesakes in list(suite.functions.items()):
            suite.functions[name] = [each for each in namesakes if id(each) not in functions]
            if not suite.functions[name]:
                del suite.functions[name]

    def _block(self, block: Term, scope: Scope) -> None:
        statements = block.kids if block.op == "block" else [block]
        for each in statements:
            scope = declare(self.suite, each, scope)
        for each in statements:
            scope = self._statement(each, scope) or scope

    def _statement(self, term: Term, scope: Scope) -> Scope | None:
        """The scope of the statements that follow, if this changes it."""
        if isinstance(term, Definition):
            (self._class if term.op == "class" else self._function)(term, scope)
        elif term.op == "assign" and isinstance(term.kids[1], Definition):
            self._function(term.kids[1], scope)
        elif term.op == "if":
            return self._branches(term, scope)
        elif term.op == "loop":
            self._block(term.kids[2], self._repeated(term.kids[1], scope))
        elif term.op == "return":
            self._statement(term.kids[0], scope)
            return replace(scope, hidden="it follows a return")
        elif term.op in ("call", "throw"):
            return self._call(term.kids[0] if term.op == "throw" else term, scope)
        elif term.op == "mark":
            return scope.marked(marks.markers_of(term.kids[0], term.line))
        elif term.op in ("try", "with", "await", "block", "catch"):
            for kid in term.kids:
                self._block(kid, scope)
        return None

    def _branches(self, term: Term, scope: Scope) -> Scope:
        condition = substitute(term.kids[0], scope.values)
        after = scope
        for branch, unless in zip(term.kids[1:], (negate(condition), condition), strict=True):
            self._block(branch, scope.marked(marks.conditional("skip", term.line, unless)))
            last = (branch.kids[-1:] if branch.op == "block" else [branch]) or [NOTHING]
            leaving = last[0].kids[0] if last[0].op == "throw" else last[0]
            if leaving.op in ("return", "leave") or self._stops(leaving, scope):
                after = after.marked(marks.conditional("skip", term.line, negate(unless)))
        return after

    def _stops(self, call: Term, scope: Scope) -> bool:
        if call.op != "call":
            return False
        name = substitute(call.kids[0], scope.values).dotted
        exits = name in ("process.exit", "sys.exit", "os._exit") and "main" not in call.key
        return exits or name in ("pytest.skip", "this.skip") or name.endswith("SkipTest")

    def _class(self, term: Definition, scope: Scope) -> None:
        decorators = [substitute(each, scope.values) for each in term.decorators]
        markers = [
            m
            for each, written in zip(decorators, term.decorators, strict=True)
            for m in marks.markers_of(each, written.line)
        ]
        has_scope = self.suite.language.class_scopes or TITLED in term.modifiers
        inside = replace(
            scope.marked(markers),
            names=(*scope.names, term.text),
            values=ChainMap({}, scope.values) if has_scope else scope.values,
            decorators=(*scope.decorators, *decorators),
            hidden=scope.hidden
            or collecting.why_class_is_hidden(self.suite, term, inner=bool(scope.names)),
        )
        self._block(term.body, inside)

    def _function(self, term: Definition, scope: Scope) -> None:
        decorators = [substitute(each, scope.values) for each in term.decorators]
        for each, written in zip(decorators, term.decorators, strict=True):
            scope = scope.marked(marks.markers_of(each, written.line))
            if self.style.marks_by_name and TITLED not in term.modifiers:
                scope = scope.marked(self._markers_behind(each, written.line))
        annotated = {each.last_name.removesuffix("Attribute") for each in decorators}
        if (owner := self.style.owner_of(term)) is not None:
            scope = replace(scope, names=owner)
        if decorators:
            scope = replace(scope, decorators=(*scope.decorators, *decorators))
        test = self._test(term.text, term, scope)
        if collecting.is_test(self.suite, term, annotated):
            test.hidden = test.hidden or self.style.why_test_is_hidden(term)
            self.suite.tests.append(test)
            return
        self.suite.helpers.append(test)
        automatic = any(truth(each.keywords.get("autouse", NOTHING)) for each in decorators)
        is_constructor = scope.names[-1:] == (term.text,)
        named = is_constructor or term.text in words(VOCABULARY, "hook_names")
        if automatic or named or annotated & words(VOCABULARY, "hook_annotations"):
            self.hooks.append((scope.names, test))

    def _definition_of(self, use: Term) -> Term | None:
        meant = self.suite.defined(use.last_name)
        return self.find.definition(self.suite, use) if meant is None and self.find else meant

    def _table_named(self, name: str) -> Term | None:
        if (own := self.suite.lookup(name)) or not self.style.shares_tables:
            return own
        meant = self._definition_of(Term("name", name))
        return meant.body if isinstance(meant, Definition) else meant

    def _markers_behind(self, decorator: Term, line: int) -> list[Marker]:
        """Those that a decorator or annotation of the project's own applies."""
        name = decorator.last_name
        if name in words(VOCABULARY, "test_annotations") or decorator.dotted.count(".") > 1:
            return []
        if (meant := self._definition_of(decorator)) is None:
            return []
        if isinstance(meant, Definition) and meant.op == "func" and self.style.decorators_wrap:
            walk = TestWalk(self.suite, self.find, meant)
            if walk.swallows_within(meant, TestPlace({}, suite=self.suite)):
                return [Marker("expected-failure", line)]
        return marks.markers_applied_by(meant, decorator, line)

    def _call(self, term: Term, scope: Scope) -> Scope | None:
        if term.op != "call":
            return None
        if self._stops(term, scope):
            return scope.marked([Marker("skip", term.line)])
        if not self.style.marks_by_name:
            # Any block, such as that of `RSpec.configure`, may declare tests and hooks.
            self._callbacks(term, term.kids[0], scope)
            return None
        callee = substitute(term.kids[0], scope.values)
        if callee.last_name in ("importorskip", "retryTimes", "retries"):
            return scope.marked(
                marks.markers_of(Term("call", "", [callee, *term.kids[1:]]), term.line)
            )
        return self._registering_call(term, callee, scope) if self.style.registers_by_call else None

    def _test(self, name: str, function: Definition, scope: Scope, line: int = 0) -> Test:
        def examine() -> Behaviour:
            found = TestWalk(self.suite, self.find, function).behaviour(scope.values)
            found.tables += scope.tables
            found.tables += tables_of(list(scope.decorators), self._table_named)
            found.markers += [
                m for cases in found.tables for c in cases or () for m in marks.case_markers(c)
            ]
            declared = list(filter(None, map(marks.declared_failure, scope.decorators)))
            if declared and found.assertions and absorbs(declared):
                found.markers.append(Marker("expected-failure", declared[0].line))
            found.assertions += [replace(each, path=self.suite.path) for each in declared]
            return found

        cases = [case.value for cases in scope.tables for case in cases or ()]
        header = "\n".join(each.key for each in (*scope.decorators, *cases))
        place = (self.suite.path, scope.names, name, line or function.line)
        return Test(*place, function, list(scope.markers), header, examine, scope.hidden)
