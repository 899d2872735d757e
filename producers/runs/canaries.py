"""Makes a passing test fail on purpose, by a wrong expected value or a failure at its start."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from tallygate.analysis.syntax import Source, parse
from tallygate.analysis.terms import Term, is_literal
from tallygate.producers.runs.places import Places, whole_test
from tallygate.producers.tests.suites.model import Assertion, Test
from tallygate.runner.results import FAILING, Result

if TYPE_CHECKING:
    from tree_sitter import Node

MOST = 20

_FAILURES = {
    "python": 'assert False, "canary"',
    "javascript": 'if (Date) throw new Error("canary");',
    "go": '{}.Fatal("canary");',
    "rust": 'assert!(false, "canary");',
    "java": 'if (true) throw new AssertionError("canary");',
    "csharp": 'if (true) throw new System.Exception("canary");',
}
_BLOCKS = ("block", "statement_block")
_STRINGS = ("string", "string_literal", "interpreted_string_literal")
_ASSERTING = ("assert_statement", "expression_statement")
_CONTAINERS = ("list", "dict", "map", "pair")
# Within these a line may not run, or may be meant to fail.
_CONDITIONAL = re.compile(
    r"if_|for_|while_|try_|switch_|match_|with_|do_|lambda|function|closure|func_|ternary|condition"
)


Way = Literal["planted", "altered", "at-assertions"]


@dataclass(frozen=True)
class Canary:
    kind: Way
    name: str
    """Of the test, as its runner reports it."""
    path: str
    line: int
    span: tuple[int, int]
    text: bytes
    was: str
    became: str

    def is_noticed(self, results: dict[str, Result]) -> bool | None:
        """None if the test did not run, as when the canary does not compile."""
        outcomes = {r.outcome for name, r in results.items() if whole_test(name) == self.name}
        return True if outcomes & set(FAILING) else False if "passed" in outcomes else None


def canaries_for(names: Sequence[str], places: Places, *, alter: bool) -> list[Canary]:
    """At most one for each test, the earlier names first."""
    found: dict[tuple[str, int], Canary] = {}
    for name in dict.fromkeys(map(whole_test, names)):
        test = places.test_of(name)
        if test and (canary := canary_in(test, name, places, alter=alter)):
            found.setdefault((test.path, test.line), canary)
        if len(found) == MOST:
            break
    return list(found.values())


def with_canaries(canaries: Sequence[Canary], places: Places) -> dict[str, bytes | None]:
    files: dict[str, bytes] = {}
    for each in sorted(canaries, key=lambda canary: canary.span, reverse=True):
        source = parse(each.path, places.tree.read(each.path))
        data = files.get(each.path) or (source.data if source else b"")
        files[each.path] = data[: each.span[0]] + each.text + data[each.span[1] :]
    return {**files}


def canary_in(test: Test, name: str, places: Places, *, alter: bool) -> Canary | None:
    source = parse(test.path, places.tree.read(test.path))
    if not source or test.hidden or any(marker.kind != "label" for marker in test.markers):
        return None
    if not (body := body_of(test, source)):
        return None

    def canary(kind: Way, start: int, end: int, text: str) -> Canary:
        data = source.data
        before, after = data[:start].rpartition(b"\n")[2], data[end:].partition(b"\n")[0]
        was, became = (
            (before + middle + after).decode().strip()
            for middle in (data[start:end], text.encode())
        )
        line = data.count(b"\n", 0, start) + 1
        shown = became if kind == "altered" else text.strip().partition("\n")[0]
        return Canary(kind, name, test.path, line, (start, end), text.encode(), was, shown)

    for node in _expected_literals(test, body, source) if alter else ():
        return canary("altered", node.start_byte, node.end_byte, _other_than(source.text(node)))
    for nodes in _expected_objects(test, body, source) if alter else ():
        others = [_shifted(source.text(node), 7 * (at + 1)) for at, node in enumerate(nodes)]
        return canary("altered", *_spliced(source, nodes, others))
    family = source.language.family
    if family not in _FAILURES:
        return None
    failure = _FAILURES[family]
    if alter and family in ("python", "javascript") and (nodes := _unsure(test, body)):
        plant = f"{failure}; " if family == "python" else failure
        return canary(
            "at-assertions", *_spliced(source, nodes, [plant + source.text(n) for n in nodes])
        )
    if family == "python":
        margin = source.data[: body.start_byte].rpartition(b"\n")[2].decode()
        ending = "; " if margin.strip() else f"\n{margin}"
        return canary("planted", body.start_byte, body.start_byte, failure + ending)
    if family == "go":
        parameters = test.function.parameters
        if not parameters or (handle := parameters[0].kids[0].text) in ("", "_"):
            return None
        failure = failure.format(handle)
    return canary("planted", body.start_byte + 1, body.start_byte + 1, failure)


def nodes_on(root: "Node", rows: range) -> "Iterator[Node]":
    """Those that touch the rows, each before what it holds."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += [
            child
            for child in reversed(node.named_children)
            if child.start_point[0] < rows.stop and child.end_point[0] >= rows.start
        ]


def body_of(test: Test, source: Source) -> "Node | None":
    first, text = test.function.line - 1, test.function.source.rstrip()
    for node in nodes_on(source.tree.root_node, range(first, test.function.end_line)):
        body = node.child_by_field_name("body")
        is_it = body and body.type in _BLOCKS and text.endswith(source.text(node).rstrip())
        if is_it and node.start_point[0] >= first:
            return body
    return None


def _spliced(source: Source, nodes: "list[Node]", texts: list[str]) -> tuple[int, int, str]:
    """One replacement that stands for several, which are in the order of the file."""
    between = (source.data[a.end_byte : b.start_byte].decode() for a, b in pairwise(nodes))
    text = "".join(each + gap for each, gap in zip(texts, [*between, ""], strict=True))
    return nodes[0].start_byte, nodes[-1].end_byte, text


def _unsure(test: Test, body: "Node") -> "list[Node]":
    """The statements that assert, if each may be passed by, as in a loop or a callback."""
    found = {}
    for assertion in test.assertions:
        # One that only fails, as in a handler, is meant not to be reached.
        if assertion.path not in ("", test.path) or not assertion.expected or assertion.guards:
            return []
        own = [
            node
            for node in nodes_on(body, range(assertion.line - 1, assertion.line))
            if node.type in _ASSERTING and node.start_point[0] + 1 == assertion.line
        ]
        holder = own[-1].parent if own else None
        if holder is None or holder == body or holder.type not in _BLOCKS or own[1:]:
            return []
        found[own[0].start_byte] = own[0]
    nodes = [found[start] for start in sorted(found)]
    return nodes if all(a.end_byte <= b.start_byte for a, b in pairwise(nodes)) else []


def _exact_assertions(test: Test) -> Iterator[Assertion]:
    for assertion in reversed(test.assertions):
        is_exact = assertion.kind == "equal" and not (assertion.tolerance or assertion.leniencies)
        is_sure = assertion.state == "live" and not assertion.guards
        if is_exact and is_sure and assertion.path in ("", test.path):
            yield assertion


def _expected_objects(test: Test, body: "Node", source: Source) -> "Iterator[list[Node]]":
    """All the literals of an expected object, such as `Money(5, "EUR")`. Any one may not count."""
    for assertion in _exact_assertions(test):
        for term in reversed(assertion.operands):
            is_made = term.op == "call" and term.last_name[:1].isupper()
            is_call_of_go = test.path.endswith(".go")
            given = [kid.kids[0] if kid.op == "kw" else kid for kid in term.kids[1:]]
            if not is_made or is_call_of_go or not all(map(is_literal, given)):
                continue
            wanted = sorted(each.text for part in given for each in _scalars(part))
            for made in nodes_on(body, range(term.line - 1, term.line)):
                inside = made.child_by_field_name("arguments")
                rows = range(made.start_point[0], made.end_point[0] + 1)
                nodes = (
                    [n for n in nodes_on(inside, rows) if _value_of(n, source)] if inside else []
                )
                is_it = sorted(_value_of(node, source) or "" for node in nodes) == wanted
                is_named = source.text(made).removeprefix("new ").startswith(term.kids[0].key)
                if nodes and is_it and is_named and _always_runs(made, body, assertion.line):
                    yield nodes


def _shifted(literal: str, step: int) -> str:
    """A large number goes down, since it may be at a limit, and a text of digits stays one."""

    def other(number: re.Match[str]) -> str:
        return str(int(number[0]) + (step if int(number[0]) < 100 + step else -step))

    altered = re.sub(r"\d{1,9}", other, literal, count=1)
    return altered if altered != literal else _other_than(literal)


def _expected_literals(test: Test, body: "Node", source: Source) -> "Iterator[Node]":
    """Numbers and strings that a result must equal, in statements that always run."""
    for assertion in _exact_assertions(test):
        for term in (each for operand in assertion.operands for each in _scalars(operand)):
            if term.line < assertion.line:
                continue
            written = [
                node
                for node in nodes_on(body, range(term.line - 1, term.line))
                if _value_of(node, source) == term.text
            ]
            # Written twice on its line, it may be the input as well.
            if len(written) == 1 and _always_runs(written[0], body, assertion.line):
                yield written[0]


def _scalars(term: Term) -> Iterator[Term]:
    """Numbers first, since a string in a container may be only a key."""
    found, waiting = [], [term]
    while waiting:
        each = waiting.pop()
        found += [each] if each.op in ("num", "str") else []
        waiting += each.kids if each.op in _CONTAINERS else ()
    yield from sorted(found, key=lambda each: each.op)


def _value_of(node: "Node", source: Source) -> str | None:
    if node.end_byte - node.start_byte > 200:
        return None
    text = source.text(node)
    if node.type in _STRINGS and re.fullmatch(r"""(["'])[^"'\\\n]*\1""", text):
        return text[1:-1]
    is_number = not node.named_child_count and re.fullmatch(r"(0|[1-9]\d{0,8})(\.\d+)?", text)
    return text if is_number and "string" not in node.type else None


def _always_runs(node: "Node", body: "Node", line: int) -> bool:
    while node.parent and node.parent != body and node.parent.type != "statement_list":
        node = node.parent
        if _CONDITIONAL.search(node.type):
            return False
    holder = node.parent
    is_on_top = holder is not None and body in (holder, holder.parent)
    return is_on_top and node.start_point[0] + 1 <= line <= node.end_point[0] + 1


def _other_than(literal: str) -> str:
    if literal[0] in "\"'":
        return f"{literal[:-1]}canary{literal[-1]}"
    whole, point, fraction = literal.partition(".")
    return f"{int(whole) + 7}{point}{fraction}"
