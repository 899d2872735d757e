"""Finds the tests of a file, as its framework would collect them."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from tallygate.core.syntax import Source, parse
from tallygate.core.text import split_lines
from tallygate.producers.tests.suites import collecting, marks
from tallygate.producers.tests.suites.chains import VOCABULARY, chain
from tallygate.producers.tests.suites.lowering import family_of, lower
from tallygate.producers.tests.suites.model import Behaviour, Marker, Suite, Test, Unparsed
from tallygate.producers.tests.suites.running import Run, absorbs
from tallygate.producers.tests.suites.scopes import Scope, declare
from tallygate.producers.tests.suites.terms import (
    NOTHING,
    Definition,
    Term,
    entries,
    negate,
    substitute,
    truth,
)
from tallygate.producers.tests.suites.walking import Finder, Place
from tallygate.producers.tests.tables import pattern, words

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCK = re.compile(r"(block|_body|(statement|declaration)_list|module|program|_file|_unit)$")
LANGUAGES = ("python", "javascript", "go", "rust", "java", "csharp")


def read_suite(path: str, data: bytes, find: Finder | None = None) -> Suite | None:
    """One file's tests, with the markers, cases and assertions of each. None for other languages.

    >>> suite = read_suite("test_a.py", b"def test_a():\\n    r = add(1, 2)\\n    assert r == 3")
    >>> [(a.kind, a.operands, a.line) for a in suite.tests[0].assertions]
    [('equal', (add(1, 2), 3), 3)]

    Helpers in the file are followed, and those in others if `find` is given. A test with a
    reason in `hidden` is not collected. Check `errors` before trusting the result.
    """
    source = parse(path, data)
    if source is None or family_of(source) not in LANGUAGES:
        return None
    lines = split_lines(source.data.decode())
    errors = list(_errors(source, source.tree.root_node))
    suite = Suite(path, family_of(source), lines, lower(source), errors)
    _Reader(suite, find).read()
    return suite


def _errors(source: Source, root: "Node") -> Iterator[Unparsed]:
    pending = [root]
    while pending:
        node = pending.pop()
        broken = [child for child in node.children if child.has_error] if node.has_error else []
        if node.is_error or (node.has_error and not broken):
            statement = node
            while statement.parent and not _BLOCK.search(statement.parent.type):
                statement = statement.parent
            lines = range(statement.start_point[0] + 1, statement.end_point[0] + 2)
            yield Unparsed(node.start_point[0] + 1, source.text(node) or node.type, lines)
        else:
            pending += reversed(broken)


class _Reader:
    def __init__(self, suite: Suite, find: Finder | None) -> None:
        self.suite, self.find, self.language = suite, find, suite.language
        self.hooks: list[tuple[tuple[str, ...], Test]] = []

    def read(self) -> None:
        scope = Scope(self.suite.values)
        if self.language == "go":
            scope = scope.marked(list(collecting.build_constraints(self.suite)))
        self._block(self.suite.module, scope)
        if self.language == "python":
            collecting.hide_shadowed(self.suite)
        for helper in self.suite.helpers:
            texts = self.suite.definitions.setdefault(helper.name, [])
            texts.append(helper.header + helper.function.source)
        for where, hook in self.hooks:
            if pattern(VOCABULARY, "suspect").search(hook.function.source):
                for test in self.suite.tests:
                    if test.scope[: len(where)] == where:
                        test.declared = test.declared + hook.behaviour.markers
        for fixture in self.suite.helpers:
            if "fixture" in fixture.header and "skip" in fixture.function.source:
                for test in self.suite.tests:
                    if any(each.kids[0].text == fixture.name for each in test.function.parameters):
                        test.declared = test.declared + fixture.behaviour.markers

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

    def _repeated(self, over: Term, scope: Scope) -> Scope:
        cases = marks.rows(substitute(over, scope.values), self.suite.lookup)
        return replace(scope, tables=(*scope.tables, cases))

    def _class(self, term: Definition, scope: Scope) -> None:
        decorators = [substitute(each, scope.values) for each in term.decorators]
        markers = [
            m
            for each, written in zip(decorators, term.decorators, strict=True)
            for m in marks.markers_of(each, written.line)
        ]
        inside = replace(
            scope.marked(markers),
            names=(*scope.names, term.text),
            values=ChainMap({}, scope.values) if self.language == "python" else scope.values,
            decorators=(*scope.decorators, *decorators),
            hidden=scope.hidden
            or collecting.why_class_is_hidden(self.suite, term, inner=bool(scope.names)),
        )
        self._block(term.body, inside)

    def _function(self, term: Definition, scope: Scope) -> None:
        decorators = [substitute(each, scope.values) for each in term.decorators]
        for each, written in zip(decorators, term.decorators, strict=True):
            scope = scope.marked(marks.markers_of(each, written.line))
            scope = scope.marked(self._markers_behind(each, written.line))
        annotated = {each.last_name.removesuffix("Attribute") for each in decorators}
        if self.language == "go":
            scope = replace(scope, names=tuple(base.text for base in term.bases))
        if decorators:
            scope = replace(scope, decorators=(*scope.decorators, *decorators))
        test = self._test(term.text, term, scope)
        if collecting.is_test(self.suite, term, annotated):
            test.hidden = test.hidden or collecting.why_test_is_hidden(self.suite, term)
            self.suite.tests.append(test)
            return
        self.suite.helpers.append(test)
        automatic = any(truth(each.keywords.get("autouse", NOTHING)) for each in decorators)
        named = term.text in words(VOCABULARY, "hook_names") or [term.text] == list(
            scope.names[-1:]
        )
        if automatic or named or annotated & words(VOCABULARY, "hook_annotations"):
            self.hooks.append((scope.names, test))

    def _markers_behind(self, decorator: Term, line: int) -> list[Marker]:
        """Those that a decorator or annotation of the project's own applies."""
        name = decorator.last_name
        if name in words(VOCABULARY, "test_annotations") or "." in decorator.dotted[
            : -len(name)
        ].rstrip("."):
            return []
        meant = self.suite.defined(name)
        if meant is None and self.find:
            meant = self.find.definition(self.suite, decorator)
        if meant is None:
            return []
        if isinstance(meant, Definition) and meant.op == "func" and self.language == "python":
            walk = Run(self.suite, self.find, meant)
            if walk.swallows_within(meant, Place(self.suite, {})):
                return [Marker("expected-failure", line)]
        return marks.markers_applied_by(meant, decorator, line)

    def _call(self, term: Term, scope: Scope) -> Scope | None:
        if term.op != "call":
            return None
        if self._stops(term, scope):
            return scope.marked([Marker("skip", term.line)])
        callee = substitute(term.kids[0], scope.values)
        if callee.last_name in ("importorskip", "retryTimes", "retries"):
            return scope.marked(
                marks.markers_of(Term("call", "", [callee, *term.kids[1:]]), term.line)
            )
        if self.language != "javascript":
            return None
        if (
            callee.dotted in ("jest.mock", "vi.mock")
            and term.arguments
            and "Actual" not in term.key
            and "importOriginal" not in term.key
        ):
            self.suite.mocked[term.arguments[0].text] = term.line
        head = callee
        while head.op == "call":
            head = head.kids[0]
        plain = head.kids[head.op == "choice"] if head.op in ("choice", "index") else callee
        links = chain(plain)
        called = (
            {link.name for link in links[:2]}
            if links and links[0].name in ("t", "Deno", "test", "vitest")
            else {link.name for link in links[:1]}
        )
        bodies = [each for each in term.arguments if isinstance(each, Definition)]
        if callee.dotted in ("test.skip", "test.fixme") and not bodies:
            # Playwright's way to mark the rest of a group.
            return scope.marked(marks.called_markers(term, term.line))
        if links and collecting.is_hollow(self.suite, links[0].name):
            scope = replace(scope, hidden=f"the file defines its own {links[0].name}")
        if called & words(VOCABULARY, "hook_functions") and bodies:
            hook = self._test(callee.last_name, bodies[0], scope)
            self.suite.helpers.append(hook)
            self.hooks.append((scope.names, hook))
        elif called & (words(VOCABULARY, "group_functions") | words(VOCABULARY, "test_functions")):
            if term.arguments and callee.last_name not in (
                "use",
                "extend",
                "configure",
                "setTimeout",
            ):
                self._registration(
                    term, callee, scope, bool(called & words(VOCABULARY, "group_functions"))
                )
        else:
            if callee.op == "attr" and callee.text in ("forEach", "map"):
                scope = self._repeated(callee.kids[0], scope)
            for body in [
                *bodies,
                *([term.kids[0]] if isinstance(term.kids[0], Definition) else []),
            ]:
                self._block(body.kids[0], scope)
        return None

    def _registration(self, call: Term, callee: Term, scope: Scope, is_group: bool) -> None:
        """`describe(...)` or `it(...)`."""
        title, *rest = call.arguments
        name = title.text if title.op in ("str", "format") else title.key[:80]
        scope = scope.marked(marks.markers_of(callee, call.line))
        for link in chain(callee):
            if link.name in ("each", "for") and link.arguments:
                scope = self._repeated(link.arguments[0], scope)
        body = None
        for each in call.arguments:
            scope = scope.marked(
                marks.option_markers(entries(substitute(each, scope.values)), call.line)
                if each.op != "func"
                else []
            )
            named = self.suite.functions.get(each.text, [None])[-1] if each.op == "name" else None
            wrapped = next((kid for kid in each.arguments if isinstance(kid, Definition)), None)
            body = each if isinstance(each, Definition) else body or named or wrapped
        if body is None:
            body = Definition("func", "", call.line, "", lambda: Term("block", "", rest))
            scope = scope.marked([] if rest else [Marker("skip", call.line)])
        if is_group:
            inside = replace(scope, names=(*scope.names, name), values=ChainMap({}, scope.values))
            self._block(body.body, inside)
        else:
            self.suite.tests.append(self._test(name, body, scope, call.line))

    def _test(self, name: str, function: Definition, scope: Scope, line: int = 0) -> Test:
        def examine() -> Behaviour:
            found = Run(self.suite, self.find, function).behaviour(scope.values)
            found.tables += scope.tables
            found.tables += marks.tables_of(list(scope.decorators), self.suite.lookup)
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
