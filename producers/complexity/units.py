"""The functions of a file as lizard counts them, named and bounded by the syntax tree."""

from collections import defaultdict
from dataclasses import dataclass, field
from textwrap import dedent
from typing import Any

import lizard

from tallygate.analysis.functions import Function, functions_in
from tallygate.analysis.syntax import Source
from tallygate.core.text import split_lines

ANONYMOUS = "(anonymous)"


@dataclass
class Unit:
    name: str
    line: int
    end_line: int
    complexity: int
    function: Function | None = None
    """None for a callback or closure."""
    lines: set[int] = field(default_factory=set)
    """Its own: without the header, which runs when it is defined, or the functions inside it."""


def units_in(source: Source) -> list[Unit]:
    text = source.data.decode()
    by_header: dict[int, list[Function]] = defaultdict(list)
    unmatched = {id(function): function for function in functions_in(source)}
    for function in unmatched.values():
        for line in range(function.line - 1, function.body.start_point[0] + 2):
            by_header[line].append(function)
    units = []
    for counted in _counted(source, text):
        name = counted.name.replace("::", ".").replace(" ", ".").rpartition(".")[2]
        near = [each for each in by_header[counted.start_line] if id(each) in unmatched]
        fitting = [each for each in near if each.name == name] or [
            each for each in near if each.end_line == counted.end_line > counted.start_line
        ]
        if fitting:
            units.append(_named(unmatched.pop(id(fitting[0])), counted.cyclomatic_complexity))
        else:
            shown = ANONYMOUS if "anonymous" in name else name
            units.append(
                Unit(shown, counted.start_line, counted.end_line, counted.cyclomatic_complexity)
            )
    units += [_named(function, _alone(source, function)) for function in unmatched.values()]
    units.sort(key=lambda unit: (unit.line, -unit.end_line))
    _share_lines(units, split_lines(text))
    return units


def _counted(source: Source, text: str) -> list[Any]:
    found: list[Any] = lizard.analyze_file.analyze_source_code(
        f"file{source.language.suffixes[0]}",
        # With these in a comment, a function could take itself out of the count.
        text.replace("\r\n", "\n").replace("lizard forgive", "").replace("GENERATED CODE", ""),
    ).function_list
    return found


def _named(function: Function, complexity: int) -> Unit:
    return Unit(function.qualified_name, function.line, function.end_line, complexity, function)


def _alone(source: Source, function: Function) -> int:
    """Lizard has no grammar, and can lose its place. A function by itself it reads well."""
    body = source.text(function.body)
    if wrapper := source.language.lone_function:
        text = wrapper.format(indent=" " * function.body.start_point[1], body=body)
    else:
        text = dedent(source.text(function.node))
    counts = [each.cyclomatic_complexity for each in _counted(source, text)]
    return int(counts[-1]) if counts else 1


def _first_own_line(unit: Unit) -> int:
    if unit.function is None:
        return min(unit.line + 1, unit.end_line)
    body = unit.function.body
    is_block = "block" in body.type and body.named_child_count
    first = (body.named_children[0] if is_block else body).start_point[0] + 1
    return min(max(first, unit.line + 1), unit.end_line)


def _share_lines(units: list[Unit], lines: list[str]) -> None:
    """Outer functions come first, so the innermost has the last word."""
    owners: dict[int, Unit] = {}
    for unit in units:
        for number in range(_first_own_line(unit), unit.end_line + 1):
            if unit.line == unit.end_line:
                unit.lines.add(number)
            else:
                owners[number] = unit
    for number, unit in owners.items():
        text = lines[number - 1].strip() if number <= len(lines) else ""
        # c8 counts blank lines, comments and closing brackets as covered.
        if any(map(str.isalnum, text)) and not text.startswith(("//", "/*", "* ")):
            unit.lines.add(number)
