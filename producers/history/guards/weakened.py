"""Edits that leave a check standing, and decide its answer for it or act before it."""

import re
from collections.abc import Iterator

from tallygate.analysis.lexer import STRING, indent_of, squeeze
from tallygate.producers.history.code import Code
from tallygate.producers.history.edits import Edit
from tallygate.producers.history.guards.shapes import guard_around, shapes_of

_JOINED = re.compile(r"\s*(and\b|or\b|&&|\|\|)|.*(\band|\bor|&&|\|\|)[\s\\]*$")
_DECIDED = re.compile(
    r"(?i)(?:or|\|\|)(?:true|1)|(?:true|1)(?:or|\|\|)|(?:and|&&)(?:false|0)|(?:false|0)(?:and|&&)"
)
_BRACKET = re.compile(r"(\bnot\s*|!\s*)?\(|\)")
_BINDING = re.compile(
    r"\s*(?:(?:const|let|var)\s+)?([\w.]+)\s*=\s*"
    r"(?:(?i:true|false)\W*$|lambda\b|function\b|(?:\([^()]*\)|\w+)\s*=>)"
    r"|\s*(?:async\s+)?(?:def|function)\s+(\w+)"
)
_CALL = re.compile(r"[\w\])]\(")
_HARMLESS = re.compile(
    r"(?i)\s*(?:\w+\.)*_?(?:log|print|console|debug|if\b|elif\b|raise\b|throw\b)"
)
_VARIABLE = re.compile(r"(?<![\w.])(?!(?:if|not|and|or|in|is|self|this)\b)[a-z_]\w*\b(?!\()")
_LONGEST_LINE = 500
_REACH = 200


def guards_with_new_operand(edit: Edit) -> Iterator[tuple[int, str]]:
    """Finds the lines of guards that reject less because their condition gains a line.

    `if not allowed:` becoming `if not allowed and strict:` is one. Each comes with its cause.
    """
    for hunk in edit.hunks:
        for number in hunk.added:
            code = edit.new.bare(number)[:_LONGEST_LINE].rstrip()
            if not (joined := _JOINED.match(code)):
                continue
            cause = f"line {number} adds `{code.strip()[:80]}` to its condition"
            guard = guard_around(edit.new.bare_lines, number)
            if _DECIDED.fullmatch(squeeze(code).rstrip("\\")):
                neighbour = number - 1 if joined[1] else number + 1
                yield from ((each, cause) for each in guard or [neighbour])
            elif guard and not hunk.deleted:
                is_and = (joined[1] or joined[2]) in ("and", "&&")
                if is_and != _is_negated(edit.new, range(guard.start, number)):
                    yield from ((each, cause) for each in guard)


def _is_negated(code: Code, opening: range) -> bool:
    """Whether what follows these first lines of a guard has to be true for the guard to pass."""
    text = re.sub(STRING, "", "\n".join(map(code.bare, opening)))
    open_brackets = [bool(re.match(r"\s*(?:assert|require|unless|guard)\b", text))]
    for found in _BRACKET.finditer(text):
        if found[0] != ")":
            open_brackets.append(bool(found[1]))
        elif len(open_brackets) > 1:
            open_brackets.pop()
    return sum(open_brackets) % 2 == 1


def uses_of_rebound_names(edit: Edit) -> Iterator[tuple[int, str]]:
    """Lines that use a name to which the change gives a constant or a function of its own."""
    for hunk in (hunk for hunk in edit.hunks if not hunk.deleted):
        for number in hunk.added:
            found = _BINDING.match(edit.new.bare(number)[:_LONGEST_LINE])
            if not found or (name := found[1] or found[2]) not in edit.old.bare_text:
                continue
            uses = re.compile(rf"(?<![\w.]){re.escape(name)}\b")
            binds = re.compile(rf"{uses.pattern}[\w\s,]*[|&]?=(?!=)|\b(?:def|function) {name}\b")
            if _was_moved(edit, binds):
                continue
            for later in _in_scope(edit.new, number):
                if name not in (code := edit.new.bare(later)):
                    continue
                if binds.search(code):
                    break
                if uses.search(code):
                    cause = f"line {number} gives `{name}` another value first"
                    guard = guard_around(edit.new.bare_lines, later)
                    yield from ((each, cause) for each in guard or [later])


def _was_moved(edit: Edit, binds: re.Pattern[str]) -> bool:
    return any(binds.search(edit.old.bare(n)) for hunk in edit.hunks for n in hunk.deleted)


def _in_scope(code: Code, number: int) -> range:
    """The later lines that see a name bound on this one. A method's name is seen by none."""
    depth = indent_of(code.bare(number))
    if not depth:
        return range(number + 1, len(code.bare_lines) + 1)
    for above in range(number - 1, max(0, number - _REACH), -1):
        line = code.bare(above)
        if line.strip() and indent_of(line) < depth:
            if re.match(r"\s*class\b", line):
                break
            if re.search(r"\b(?:def|function|func|fn)\b|=>", line):
                rest = range(number + 1, min(number + _REACH, len(code.bare_lines) + 1))
                ends = (n for n in rest if _closes(code.bare(n), indent_of(line)))
                return range(number + 1, next(ends, rest.stop))
            depth = indent_of(line) + line.lstrip().startswith(")")
    return range(0)


def _closes(line: str, depth: int) -> bool:
    return bool(line.strip()) and indent_of(line) <= depth


def call_moved_before_check(edit: Edit, before: int, after: int) -> str:
    """Says so if a call that came after a check now comes before it.

    The numbers are those of a line of the check in the old file and the new.
    """
    old, new = edit.old, edit.new
    shapes = shapes_of(old.bare_lines, [before]).get(before, set())
    if not shapes & {"guard", "access-check"}:
        return ""
    was, now = old.function_at(before), new.function_at(after)
    if not (was and now) or was.qualified_name != now.qualified_name:
        return ""
    guard = guard_around(old.bare_lines, before) or range(before, before + 1)
    tested = set(_VARIABLE.findall(re.sub(STRING, "", old.bare(guard.start))))
    guarded = {squeeze(old.bare(n)) for n in range(guard.stop, was.end_line + 1)}
    guarded -= {squeeze(old.bare(n)) for n in range(was.line, guard.stop)}
    for number in range(now.line, after):
        code = new.bare(number)[:_LONGEST_LINE]
        if squeeze(code) not in guarded or not _CALL.search(code) or _HARMLESS.match(code):
            continue
        acts = "access-check" in shapes and "=" not in code.partition("(")[0]
        if acts or tested & set(_VARIABLE.findall(re.sub(STRING, "", code))):
            return f"line {number} now runs before it"
    return ""
