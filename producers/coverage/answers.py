"""What a report and a source file establish together about each function."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tallygate.analysis.functions import Function, functions_in
from tallygate.analysis.syntax import Source
from tallygate.producers.coverage.blind_spots import may_hide_calls
from tallygate.producers.coverage.mangling import may_spell
from tallygate.producers.coverage.model import INCONCLUSIVE, Answer, Counter, FileCoverage

if TYPE_CHECKING:
    from tree_sitter import Node

MISFIT = "report_does_not_fit_sources"
UNMEASURED = "function_not_measured"

# These leave no line event behind.
_NOT_RUN = {"comment", "global_statement", "nonlocal_statement"}


def answers_without_source(file: FileCoverage, containing: str) -> list[Answer]:
    """From the report's own names. Runs of one function are added up."""
    totals: dict[tuple[str, int | None, int | None], int] = defaultdict(int)
    first: dict[tuple[str, int | None, int | None], Counter] = {}
    for counter in file.counters:
        if counter.name and containing in counter.name:
            key = counter.name, counter.line, counter.offset
            totals[key] += counter.count
            first.setdefault(key, counter)
    return [
        Answer(counter.name, counter.line, "unknown", INCONCLUSIVE)
        if counter.misses_calls and not totals[key]
        else Answer.counted(counter.name, counter.line, totals[key], counter.mangled)
        for key, counter in first.items()
    ]


class Reading:
    """One file's coverage, held against its source."""

    def __init__(self, file: FileCoverage, source: Source) -> None:
        self.file, self.source = file, source
        self.lines = source.data.decode().split("\n")
        self.functions = functions_in(source)
        self.is_python = source.language.name == "python"
        # Python's function counts are derived from its lines, with mistakes that lines avoid.
        self.counters = [] if self.is_python and file.hits else self._with_lines(file.counters)
        self.blocks = sorted(file.blocks)
        self.by_name: dict[str, list[Function]] = defaultdict(list)
        self.by_line: dict[int, list[Function]] = defaultdict(list)
        for function in self.functions:
            self.by_name[function.name].append(function)
            for line in range(_first_line(function), _body_line(function) + 1):
                self.by_line[line].append(function)

    def answers(self) -> list[tuple[Function, Answer]]:
        if not self._fits():
            return [(function, _unknown(function, MISFIT)) for function in self.functions]
        counts = self._counts_by_function()
        # Compilers that mangle list every function that they measured, so lines add nothing.
        by_lines = not any(counter.mangled for counter in self.counters)
        answers = []
        uncalled_until = -1
        for function in self.functions:
            count = counts.get(id(function), self._count_from_body(function) if by_lines else None)
            if count == 0 and may_hide_calls(self.file, self.source, function):
                answers.append((function, _unknown(function, INCONCLUSIVE)))
                continue
            # What an uncalled function defines cannot be called, and V8 leaves it out.
            if count is None and function.node.end_byte <= uncalled_until:
                count = 0
            if count == 0:
                uncalled_until = max(uncalled_until, function.node.end_byte)
            answers.append(
                (function, _unknown(function, UNMEASURED))
                if count is None
                else (function, Answer.counted(function.qualified_name, function.line, count))
            )
        return answers

    def _with_lines(self, counters: list[Counter]) -> list[Counter]:
        starts = [0, *accumulate(_utf16_length(line) + 1 for line in self.lines)]
        placed = []
        for counter in counters:
            if counter.offset is not None:
                line = bisect_right(starts, counter.offset)
                counter = replace(counter, line=line, column=counter.offset - starts[line - 1])
            placed.append(counter)
        return placed

    def _fits(self) -> bool:
        """Whether the report can be one of this very text."""
        file = self.file
        places = [*file.hits, *(line for line, _ in self.blocks)]
        if max([0, *places, *(each.line or 0 for each in self.counters)]) > len(self.lines):
            return False
        if file.length is not None:
            # A byte order mark may or may not have been counted.
            return 0 <= file.length - _utf16_length("\n".join(self.lines)) <= 1
        if file.line_count is not None:
            # Ruby reads no further than a line that ends the program.
            ends = [n for n, text in enumerate(self.lines) if text.rstrip() == "__END__"]
            whole = len(self.lines) - (not self.lines[-1])
            return file.line_count in (whole, *ends, *(n + 1 for n in ends))
        if self.blocks:
            return all(self._block_fits(function) for function in self.functions)
        if self.is_python and file.hits:
            return self._python_lines_fit()
        words = set(re.findall(r"[\w$#]+", "\n".join(self.lines)))
        return all(self._counter_fits(counter, words) for counter in self.counters)

    def _block_fits(self, function: Function) -> bool:
        block = self._first_block(function)
        return function.name == "_" or bool(block and block[0] <= _body_line(function, first=True))

    def _python_lines_fit(self) -> bool:
        file = self.file
        texts = (self.lines[line - 1].strip() for line in file.hits)
        if any(self.source.data.strip() and (not text or text[0] == "#") for text in texts):
            return False
        known = file.hits.keys() | file.excluded
        return all(
            not known.isdisjoint(range(_first_line(function), function.line + 1))
            for function in self.functions
            if function.node.start_point[1] == 0 and not self._may_be_excluded(function)
        )

    def _may_be_excluded(self, function: Function) -> bool:
        """lcov and Cobertura leave excluded functions out without saying so."""
        span = range(_first_line(function), function.end_line + 1)
        return self.file.lists_misses and self.file.hits.keys().isdisjoint(span)

    def _counter_fits(self, counter: Counter, words: set[str]) -> bool:
        name = _bare(counter.name)
        if counter.mangled or counter.line is None or not name.isidentifier():
            return True
        if counter.compiled:
            # A constructor may start at a field, and compilers add methods of their own.
            if _is_constructor(counter) or name not in self.by_name:
                return bool(self.lines[counter.line - 1].strip())
            return bool(self._named(counter)) or name in self.lines[counter.line - 1]
        if name in self.by_name:
            return bool(self._named(counter)) or name in self.lines[counter.line - 1]
        # Compilers make up names with underscores or dollars, and suffix duplicates.
        return (
            name in words or bool(re.search(r"[_$\d]", name)) or name in ("default", "get", "set")
        )

    def _named(self, counter: Counter) -> list[Function]:
        namesakes = self.by_name.get(_bare(counter.name), [])
        if counter.line is None:
            return namesakes if len(namesakes) == 1 else []
        return [
            function
            for function in namesakes
            if _first_line(function) <= counter.line <= self._latest_start(counter, function)
        ]

    def _latest_start(self, counter: Counter, function: Function) -> int:
        """In bytecode a method starts at its first instruction, and a declaration has none."""
        line = _body_line(function, first=True)
        span = range(function.line, function.end_line + 1) if counter.compiled else ()
        return max(line, next((number for number in span if number in self.file.hits), 0))

    def _starts_in_header(self, counter: Counter, function: Function) -> bool:
        if counter.column is None or counter.line is None:
            return True
        return (
            self._place(function.node)
            <= (counter.line, counter.column)
            < self._place(function.body)
        )

    def _place(self, node: "Node") -> tuple[int, int]:
        before = self.source.data[node.start_byte - node.start_point[1] : node.start_byte]
        return node.start_point[0] + 1, _utf16_length(before.decode())

    def _counts_by_function(self) -> dict[int, int]:
        """By `id`. Counters that cannot be told apart are added up, so a zero is always sure."""
        named: dict[int, int] = defaultdict(int)
        placed: dict[int, int] = defaultdict(int)
        for counter in self.counters:
            if namesakes := self._named(counter):
                exact = [f for f in namesakes if self._starts_in_header(counter, f)]
                for function in exact or namesakes:
                    named[id(function)] += counter.count
            elif not counter.compiled and _bare(counter.name) not in self.by_name:
                for function in self.by_line.get(counter.line or 0, ()):
                    if counter.mangled and not may_spell(counter.name, _bare(function.name)):
                        continue
                    if self._starts_in_header(counter, function):
                        placed[id(function)] += counter.count
        return placed | named

    def _first_block(self, function: Function) -> tuple[int, int] | None:
        start, end = function.body.start_point, function.body.end_point
        position = bisect_left(self.blocks, (start[0] + 1, start[1] + 1))
        inside = position < len(self.blocks) and self.blocks[position] <= (end[0] + 1, end[1] + 1)
        return self.blocks[position] if inside else None

    def _count_from_body(self, function: Function) -> int | None:
        if self.blocks:
            block = self._first_block(function)
            return self.file.blocks[block] if block else None
        hits, statements = self.file.hits, _statements(function)
        if self.file.length is not None or not statements:
            return None
        if not hits:
            return None if self.file.lists_misses else 0
        first, last = statements[0].start_point[0] + 1, statements[-1].end_point[0] + 1
        # A line that the body shares with other code also counts when that code runs.
        opening = self.lines[first - 1].encode()[: statements[0].start_point[1]]
        if opening.strip():
            header = [hits[line] for line in range(function.line, first + 1) if line in hits]
            return 0 if header and not any(header) else None
        if not self.is_python and last == function.end_line:
            last -= 1
        if any(hits.get(line) for line in range(first, last + 1)):
            return 1
        measured = any(line in hits for line in range(first, statements[0].end_point[0] + 2))
        return 0 if measured or not self.file.lists_misses else None


def _unknown(function: Function, reason: str) -> Answer:
    return Answer(function.qualified_name, function.line, "unknown", reason)


def _bare(name: str) -> str:
    return re.split(r"\.|::", name)[-1]


def _is_constructor(counter: Counter) -> bool:
    return counter.name.split(".")[-2:] == [_bare(counter.name)] * 2


def _utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _first_line(function: Function) -> int:
    """With its decorators, or the name that it is assigned to."""
    parent = function.node.parent
    wraps = parent and parent.type in ("decorated_definition", "variable_declarator", "pair")
    return parent.start_point[0] + 1 if parent and wraps else function.line


def _body_line(function: Function, first: bool = False) -> int:
    """Where the body opens or, with `first`, where its first statement ends."""
    statements = _statements(function) if first else []
    if first:
        return statements[0].end_point[0] + 1 if statements else function.end_line
    return function.body.start_point[0] + 1


def _statements(function: Function) -> "list[Node]":
    body = function.body
    if "block" not in body.type and "body" not in body.type:
        return [body]
    children = [
        statement
        for child in body.named_children
        for statement in (child.named_children if child.type == "statement_list" else [child])
    ]
    return [child for child in children if _runs(child)]


def _runs(node: "Node") -> bool:
    if node.type == "expression_statement" and node.named_child_count == 1:
        inner = node.named_children[0]
        is_annotation = inner.type == "assignment" and not inner.child_by_field_name("right")
        return inner.type not in ("string", "concatenated_string") and not is_annotation
    return node.type not in _NOT_RUN and "comment" not in node.type
