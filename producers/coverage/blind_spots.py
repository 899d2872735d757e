"""Where a function can be called and still have a count of zero."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tallygate.analysis.functions import Function
from tallygate.analysis.syntax import Source
from tallygate.producers.coverage.model import FileCoverage

if TYPE_CHECKING:
    from tree_sitter import Node

_YIELDS = {"csharp": "yield_statement", "php": "yield_expression"}
_JAVA_CALLS = {"method_invocation", "object_creation_expression", "explicit_constructor_invocation"}
_JAVA_MAY_THROW = _JAVA_CALLS | {
    *("array_access", "array_creation_expression", "cast_expression", "field_access"),
    *("enhanced_for_statement", "switch_expression", "synchronized_statement"),
    *("/", "%", "/=", "%="),
}
_RUNS_LATER = {"lambda_expression", "class_body", "local_function_statement", "anonymous_function"}


def may_hide_calls(file: FileCoverage, source: Source, function: Function) -> bool:
    language = source.language.name
    if language in _YIELDS:
        # An iterator's body does not run until someone asks for an item.
        return any(node.type == _YIELDS[language] for node in _within(function.body))
    if language == "ruby":
        # A file that was loaded before the measuring began looks like one that never was.
        return not any(file.hits.values())
    if any(counter.misses_calls for counter in file.counters):
        # Where JaCoCo's probes stand is worked out only for Java.
        return language != "java" or _may_throw_before_a_probe(file, function)
    return False


def _may_throw_before_a_probe(file: FileCoverage, function: Function) -> bool:
    """JaCoCo notices that code ran only when a probe after it is reached.

    There is one before each return and throw, and before each line with a call but the first.
    """
    span = range(function.line, function.end_line + 1)
    first = next((line for line in span if line in file.hits), function.end_line)
    for statement in function.body.named_children:
        risky = [node for node in _within(statement) if _may_throw(node)]
        probed = {_line(node) for node in risky if node.type in _JAVA_CALLS and _line(node) > first}
        if _line(statement) in probed:
            return False
        if any(_line(node) not in probed for node in risky):
            return True
    return False


def _may_throw(node: "Node") -> bool:
    is_own_field = node.type == "field_access" and node.children[0].type == "this"
    return node.type in _JAVA_MAY_THROW and not is_own_field


def _line(node: "Node") -> int:
    return node.start_point[0] + 1


def _within(node: "Node") -> "Iterator[Node]":
    pending = [node]
    while pending:
        yield (node := pending.pop())
        if node.type not in _RUNS_LATER:
            pending += node.children
