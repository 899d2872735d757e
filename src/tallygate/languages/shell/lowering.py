"""Bats tests and test scripts as terms. Under `set -e`, a command that may fail is an assertion."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from tallygate.analysis import dialects as to
from tallygate.analysis.conditions import negate
from tallygate.analysis.lowering import children, pick
from tallygate.analysis.terms import NOTHING, TRUE, Definition, Term
from tallygate.languages.shell.matchers import STATUS, ZERO, assertion
from tallygate.languages.shell.words import Words

_HOOKS = ("setup", "teardown", "setup_file", "setup_suite", "setUp", "oneTimeSetUp")
_EXAMINING = ("grep", "egrep", "diff", "cmp", "jq", "rg")
_PLUMBING = """echo printf cd pushd popd mkdir rm rmdir cp mv ln touch cat chmod sleep kill wait sed
    source . load bats_load_library set trap shift read git tee bats_require_minimum_version"""
_FAILING = re.compile(r"((log|print|test)_)?(fail(ed)?|die|flunk|error|fatal)(_test)?")
_COUNTER = re.compile(r"(?i)fail|error")
_BLOCKS = ("program", "compound_statement", "do_group", "subshell", "else_clause", "ERROR")


class Lowering(Words):
    def term(self, node: Node | None) -> Term:
        if node is None:
            return NOTHING
        return self._script(node) if node.type == "program" else self._statement(node, True)

    def _line(self, node: Node) -> int:
        return node.start_point[0] + self.first_line

    @cached_property
    def _is_bats(self) -> bool:
        return b"@test" in self.source.data

    @cached_property
    def _stops_on_error(self) -> bool:
        """A file that is no program of its own is loaded by Bats, which sets this."""
        data = self.source.data
        is_set = re.search(rb"(?m)^(#!.*|\s*set( \S+)*) -(\w*e|o errexit)", data)
        return (
            self._is_bats or bool(is_set) or not data.startswith(b"#!") or b"bats" in data.lower()
        )

    def _script(self, root: Node) -> Term:
        """A script with no functions for tests is itself one test."""
        statements = self._sequence(children(root), True).kids
        functions = [each for each in statements if isinstance(each, Definition)]
        rest = to.block([each for each in statements if each not in functions], 1)
        tests = [e for e in functions if any(mark.last_name == "Test" for mark in e.decorators)]
        used = {each.text for part in (rest, *functions) for each in part.walk() if not each.kids}
        plain = [each for each in tests if to.TITLED not in each.modifiers]
        if any(each.text in used for each in plain):
            for each in plain:
                each.modifiers += [] if each.text in used else [to.UNLISTED]
        if tests or not any(_can_fail(each, functions) for each in rest.walk()):
            return to.block(statements, 1)
        marks = [to.call("Test", 1)]
        whole = to.titled("func", "the script", 1, self.text(root), lambda: rest, marks)
        return to.block([*functions, whole], 1)

    def _sequence(self, nodes: Sequence[Node], is_last: bool) -> Term:
        """Only the last command's status counts where `set -e` does not apply."""
        made, is_strict = list[Term](), self._stops_on_error
        for node in nodes:
            ends = is_last and node is nodes[-1]
            term = self._statement(node, ends)
            if switch := re.match(r"set ([+-])(\w*e\w*|o errexit)\b", self.text(node)):
                is_strict = switch[1] == "-"
            checks = term.op == "assert" or (term.op == "demand" and self._is_bats)
            is_ignored = checks and not is_strict and not ends
            made += term.kids if term.op == "block" else [to.forgiven(term) if is_ignored else term]
        return to.block(made, self._line(nodes[0]) if nodes else 0)

    def _statement(self, node: Node, is_last: bool) -> Term:
        kind, line, parts = node.type, self._line(node), children(node)
        if kind == "function_definition":
            return self._function(node, line)
        if kind in _BLOCKS and node.children[:1] and node.children[0].type != "((":
            return self._sequence(parts, is_last)
        if kind in ("variable_assignment", "variable_assignments", "declaration_command"):
            return to.block(list(self._assignments(node)), line)
        if kind in ("if_statement", "elif_clause"):
            return self._branches(node, is_last)
        if kind == "case_statement":
            return self._case(node)
        if kind in ("for_statement", "c_style_for_statement", "while_statement"):
            body = self._sequence(children(pick(node, "body")), False)
            rows = [self.word(each) for each in node.children_by_field_name("value")]
            over = rows[0] if len(rows) == 1 and rows[0].op != "str" else Term("list", "", rows)
            target = to.name(self.text(pick(node, "variable")))
            return Term("loop", "", [target, over if rows else to.name("its input"), body], line)
        if kind == "list" and len(parts) == 2:
            return self._list(node, is_last)
        if (
            kind == "redirected_statement"
            and parts
            and parts[0].type not in ("command", "pipeline")
        ):
            return self._statement(parts[0], is_last)
        if kind == "negated_command":
            # `set -e` passes over a command whose status is inverted.
            made = Term("assert", "", [self._holds(node)], line)
            return made if is_last else to.forgiven(made)
        if kind in ("command", "pipeline", "redirected_statement"):
            return self._simple(node, is_last)
        if (
            _COUNTER.search(self.text(node))
            and "+" in self.text(node)
            and self.text(node).startswith("((")
        ):
            return to.demand("fail", "count", line)
        return Term("assert", "", [self._holds(node)], line) if "unset" not in kind else NOTHING

    def _function(self, node: Node, line: int) -> Definition:
        source, body = self.text(node), pick(node, "body")
        heading = source.partition("\n")[0]
        if titled := re.match(r"""@test\s+(["']?)(.*?)\1\s+\{(\s|$)""", heading):
            marks = [to.call("Test", line), *self._tags(node)]
            return to.titled("func", titled[2], line, source, lambda: self.term(body), marks)
        made = Definition(
            "func", self.text(pick(node, "name")), line, source, lambda: self.term(body)
        )
        made.parameters = [Term("assign", "", [to.name(f"${n}"), NOTHING]) for n in range(1, 10)]
        is_named = re.match(r"test[_A-Z]", made.text) and not re.search(r"\$\{?[1@*]", source)
        if re.search(r"#\s*@test\s*$", heading) or (is_named and not self._is_bats):
            made.decorators = [to.call("Test", line)]
        elif made.text in _HOOKS:
            made.decorators = [to.call("BeforeEach", line)]
        return made

    def _tags(self, test: Node) -> Iterator[Term]:
        """Bats reads them from comments."""
        before = self.source.data[: test.start_byte]
        tags = (
            re.findall(rb"(?m)^#\s*bats file_tags=(.*)", before)[-1:] if b"_tags" in before else []
        )
        comment = test.prev_named_sibling
        while comment and comment.type == "comment":
            tags += re.findall(rb"^#\s*bats test_tags=(.*)", comment.text or b"")
            comment = comment.prev_named_sibling
        for tag in re.findall(r"[\w:-]+", b",".join(tags).decode(errors="replace")):
            line = self._line(test)
            yield to.call("only", line) if tag == "bats:focus" else to.label(tag, line)

    def _assignments(self, node: Node) -> Iterator[Term]:
        for each in [node] if node.type == "variable_assignment" else children(node):
            if each.type == "variable_assignment":
                name, given, line = (
                    self.text(pick(each, "name")),
                    pick(each, "value"),
                    self._line(each),
                )
                value = self.word(given) if given else to.text("")
                if _COUNTER.search(name):
                    # A script with no framework counts its failures.
                    is_raised = value.key in ("1", '"true"') or "+1))" in value.key
                    yield from [to.demand("fail", name, line)] * is_raised
                if value.key in ("0", '""', '"false"'):
                    value = Term("var", "", [value])
                yield Term("assign", "", [to.name(name), value], line)

    def _branches(self, node: Node, is_last: bool) -> Term:
        kinds = [each.type for each in node.children]
        then = kinds.index("then") if "then" in kinds else 0
        own = [e for e in node.children[then:] if e.is_named and not e.is_extra]
        clauses = [each for each in own if each.type in ("elif_clause", "else_clause")]
        rest = NOTHING
        for clause in reversed(clauses):
            made = self._statement(clause, is_last)
            rest = Term("if", "", [*made.kids[:2], rest], made.line) if made.op == "if" else made
        asked = [each for each in node.children[:then] if each.is_named and not each.is_extra]
        body = self._sequence([each for each in own if each not in clauses], is_last)
        return Term(
            "if", "", [self._holds(asked[-1]) if asked else TRUE, body, rest], self._line(node)
        )

    def _case(self, node: Node) -> Term:
        subject, rest = self.word(pick(node, "value") or node), NOTHING
        for item in reversed([each for each in children(node) if each.type == "case_item"]):
            patterns = item.children_by_field_name("value")
            body = self._sequence([each for each in children(item) if each not in patterns], False)
            test = to.method(subject, "matches", to.text("|".join(map(self.text, patterns))))
            is_default = test.kids[1].text == "*"
            rest = body if is_default else Term("if", "", [test, body, rest], self._line(item))
        return rest

    def _list(self, node: Node, is_last: bool) -> Term:
        left, right = children(node)
        line, then = self._line(node), self._statement(right, is_last)
        if not any(each.type == "||" for each in node.children):
            if is_last and then.op in ("assert", "demand") and then.text != "fail":
                return to.block([self._statement(left, True), then], line)
            # `set -e` passes over the left of `&&`.
            return Term("if", "", [self._holds(left), then, NOTHING], line)
        if any(each.op == "demand" and each.text == "fail" for each in then.walk()):
            # In `a && echo fine || fail`, it is `a` that has to hold.
            return self._statement(left, True)
        if then.op in ("assert", "demand") and then.text != "succeeds":
            return Term("assert", "", [self._holds(node)], line)
        if any(each.op in ("mark", "return", "leave") for each in then.walk()):
            return Term("if", "", [negate(self._holds(left)), then, NOTHING], line)
        return to.forgiven(self._statement(left, True))

    def _holds(self, node: Node) -> Term:
        """The condition that a command succeeds."""
        parts = children(node)
        if node.type == "negated_command" and parts:
            return negate(self._holds(parts[0]))
        if node.type == "list" and len(parts) == 2:
            joiner = "or" if any(each.type == "||" for each in node.children) else "and"
            return Term("bin", joiner, [self._holds(each) for each in parts])
        if node.type == "test_command" or self.text(node).startswith("(("):
            return self.condition(node.children)
        word = self.text(pick(node, "name"))
        if word == "test":
            return self.condition(node.children_by_field_name("argument"))
        if word in ("true", ":", "false"):
            return Term("const", "false" if word == "false" else "true")
        return _searched(self.command(node))

    def command(self, node: Node) -> Term:
        line, parts = self._line(node), children(node)
        if node.type == "list" and parts:
            # In `$(a || echo none)` the rest is only a fallback.
            return self.command(parts[0 if "||" in (each.type for each in node.children) else -1])
        if node.type == "pipeline" and parts:
            last = self.command(parts[-1])
            piped = [Term("attr", "output", [self.command(each)]) for each in parts[:-1]]
            if len(piped) == 1 and piped[0].kids[0].last_name in ("echo", "printf"):
                piped = piped[0].kids[0].arguments[-1:]
            return Term("call", "", [*last.kids, *piped], line)
        if node.type == "redirected_statement" and parts:
            made = self.command(parts[0])
            texts = (e for part in parts[1:] for e in children(part) if e.type == "heredoc_body")
            given = [to.text("\n".join(map(str.strip, self.text(e).splitlines()))) for e in texts]
            return Term("call", "", [*made.kids, *given], line)
        if not (name := pick(node, "name")) or node.type != "command":
            return to.call(" ".join(self.code(node).split()), line)
        given = [self.word(each) for each in node.children_by_field_name("argument")]
        given += [self.word(e.children[-1]) for e in parts if e.type == "herestring_redirect"]
        return _called([self.word(name), *given], line)

    def _simple(self, node: Node, is_last: bool) -> Term:
        call = self.command(node)
        word, given, line = call.last_name, call.arguments, call.line
        if word == "run" and given:
            return _run(given, line)
        if word in ("skip", "startSkipping"):
            return to.mark("skip", line)
        if word in ("return", "exit"):
            leaves = Term("return", "", [NOTHING], line)
            fails = given and given[0].op == "num" and given[0].text != "0"
            return to.block([to.demand("fail", word, line), leaves]) if fails else leaves
        if word in ("continue", "break"):
            return Term("leave" if word == "continue" else word, "", (), line)
        if word == "false" or _FAILING.fullmatch(word):
            return to.demand("fail", word, line)
        if word in ("assert", "refute") and given:
            words = node.children_by_field_name("argument")
            is_test = given[0].text in ("[", "test")
            holds = self.condition(words[1:]) if is_test else _searched(_called(given, line))
            return Term("assert", "", [negate(holds) if word == "refute" else holds], line)
        if word in ("test", *_EXAMINING):
            return Term("assert", "", [self._holds(node)], line)
        if made := assertion(word, given, line):
            return made
        if word.startswith(("assert", "refute")):
            return Term("demand", "helper", [call], line)
        if word in ("true", ":"):
            return NOTHING
        if word in _PLUMBING.split() or not self._is_bats:
            return call
        # A step of the set-up has to succeed, but only the last command is there for that reason.
        return to.demand("succeeds", "last command" if is_last else "step", line, call)


def _called(words: list[Term], line: int) -> Term:
    program = words[0].text.rpartition("/")[2] if words[0].op in ("str", "format") else words[0].key
    return to.call(program, line, *words[1:])


def _searched(call: Term) -> Term:
    """`grep -q word file` asks whether the file contains the word."""
    flags = "".join(each.text for each in call.arguments if each.text.startswith("-"))
    given = [each for each in call.arguments if not each.text.startswith("-")]
    if call.last_name != "grep" or len(given) != 2 or set(flags) - set("-qFEx"):
        return call
    if "x" in flags:
        return Term("bin", "==", given[::-1])
    return to.method(given[1], "matches" if "E" in flags else "contains", given[0])


def _run(given: list[Term], line: int) -> Term:
    """`run` keeps a command's status and output, and fails only if it is told what to expect."""
    expected = []
    while given[1:] and given[0].text.startswith(("-", "!")):
        flag = given.pop(0)
        if flag.op == "num":
            expected.append(to.demand("equal", "run", line, STATUS, Term("num", flag.text[1:])))
        elif flag.text == "!":
            expected.append(to.demand("not-equal", "run", line, STATUS, ZERO))
    call = _called(given, line)
    parts = [
        Term("attr", each, [to.name("run")]) for each in ("status", "output", "lines", "stderr")
    ]
    kept = [Term("assign", "", [to.name(each.text), each], line) for each in parts]
    return to.block([Term("assign", "", [to.name("run"), call], line), *kept, *expected], line)


def _can_fail(term: Term, functions: list[Definition]) -> bool:
    """Whether it asserts, by itself or through a function of the script."""
    if term.op == "assert" or (term.op == "demand" and term.text != "succeeds"):
        return True
    called = (each for each in functions if term.op == "name" and each.text == term.text)
    return any(_can_fail(part, []) for each in called for part in each.walk())
