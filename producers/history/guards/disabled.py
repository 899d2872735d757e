"""Lines that a change leaves as they are and yet keeps from taking effect."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from tallygate.analysis.functions import Function
from tallygate.analysis.lexer import STRING, indent_of, squeeze
from tallygate.core.change import Hunk
from tallygate.producers.history.code import Code
from tallygate.producers.history.edits import Edit, EditedLine, with_shapes
from tallygate.producers.history.facts import Fate
from tallygate.producers.history.guards.exits import EXIT, skipped_by, unreachable
from tallygate.producers.history.guards.shapes import shapes_of
from tallygate.producers.history.guards.weakened import (
    call_moved_before_check,
    guards_with_new_operand,
    uses_of_rebound_names,
)

_BLOCK_QUOTE = re.compile(r"/\*|\*/|<!--|\{#|'{3}|\"{3}|^=begin")
_BRANCH = re.compile(r"\b(?:if|elif|unless|else|while|for|try|with)\b")
_OPEN_BRANCH = re.compile(r"\s*(?:#\s*)?(?:if|ifdef|unless|while)\b(?!.*[;}]\s*$)")
_CONSTANT = re.compile(r"(?i)\b(?:false|true|0|1|none|null)\b|\[\]")
_CLOSING = re.compile(r"\s*(?:\}|end\b|fi\b|#\s*endif)")
_DEFINITION = re.compile(r"\b(?:def|function)\s+(\w+)")
_ARGUMENT = re.compile(r"[(,]\s*([a-z_]\w*)(?=\s*[,)])")
_CONTEXTS = {"self", "cls", "this", "request", "req", "res", "ctx", "context", "true", "false"}
_FARTHEST_MOVE = 40
_VALUE = re.compile(r"\s*(?:(?:const|let|var)\s+)?[\w.\[\]]+\s*=(?!=)")
_VALIDATING = re.compile(r"(?i)valid|verif|check|ensure|assert|require|auth|safe|decode|parse")
_REFUSING = re.compile(r"(?i)err|fail|reject|den(?:y|ied)|forbid|found|invalid|redirect")

# For a line of the new file: its fate, and the cause.
_Found = Iterator[tuple[int, Fate, str]]


def disabled_in(edit: Edit) -> list[EditedLine]:
    if not (edit.old.role == edit.new.role == "source" and edit.old.data and edit.new.data):
        return []
    added = [number for hunk in edit.hunks for number in hunk.added]
    kept = _untouched(edit)
    found: dict[int, EditedLine] = {}
    searches = (_commented_out, _wrapped, _redefined, _set_aside, _undermined, _passed, _after_exit)
    for search in searches:
        for number, fate, cause in search(edit, added, kept):
            if number in kept and (number not in found or found[number].fate == "bypassed"):
                before, hunk = kept[number]
                tokens = squeeze(edit.old.bare(before))
                line = EditedLine(edit, hunk, edit.old, before, tokens, fate, cause=cause)
                line.counterpart = EditedLine(edit, hunk, edit.new, number)
                found[number] = line
    lines = with_shapes([found[number] for number in sorted(found)])
    # Most new returns are ordinary, so they count only before a line that guards something.
    return [
        line
        for line in lines
        if (line.fate == "disabled" or line.shapes - {"early-return"}) and line.tokens
    ]


_Kept = dict[int, tuple[int, Hunk]]


def _untouched(edit: Edit) -> _Kept:
    """By new number: the old one, and the nearest hunk."""
    if not edit.hunks:
        return {}
    kept = {number: (number, edit.hunks[0]) for number in range(1, edit.hunks[0].added.start)}
    for hunk, following in zip_longest(edit.hunks, edit.hunks[1:]):
        stop = following.added.start if following else len(edit.new.lines) + 1
        shift = hunk.deleted.stop - hunk.added.stop
        kept |= {number: (number + shift, hunk) for number in range(hunk.added.stop, stop)}
    return kept


def _commented_out(edit: Edit, added: list[int], kept: _Kept) -> _Found:
    edited = [*map(edit.new.text, added)]
    edited += [edit.old.text(number) for hunk in edit.hunks for number in hunk.deleted]
    if any(map(_BLOCK_QUOTE.search, edited)):
        for number, (before, _) in kept.items():
            if edit.new.bare(number) != edit.old.bare(before) and not edit.new.exact_tokens(number):
                yield number, "disabled", "a comment or string now encloses it"


def _wrapped(edit: Edit, added: list[int], kept: _Kept) -> _Found:
    if not any(_may_wrap(edit, hunk) for hunk in edit.hunks):
        return
    for number, (before, _) in kept.items():
        was, now = edit.old.conditions(before), edit.new.conditions(number)
        if was != now and (cause := new_condition(was, now, edit.new, number)):
            yield number, "disabled", cause
    if edit.new.source:
        return
    # With no tree and no new indentation, a branch that a hunk leaves open shows the wrapping.
    for hunk, following in zip_longest(edit.hunks, edit.hunks[1:]):
        head = edit.new.bare(hunk.added[-1]) if hunk.added and not hunk.deleted else ""
        if _OPEN_BRANCH.match(head):
            closes = (
                following and following.added and _CLOSING.match(edit.new.bare(following.added[0]))
            )
            stop = following.added.start if closes else hunk.added.stop + 1
            for number in range(hunk.added.stop, stop):
                yield number, "disabled", f"it now depends on `{head.strip()}`"


def _may_wrap(edit: Edit, hunk: Hunk) -> bool:
    """Whether a branch that the hunk adds could reach beyond it. Most cannot, and need no tree."""
    new = [line for number in hunk.added if (line := edit.new.bare(number)).strip()]
    if not (branches := [line for line in new if _BRANCH.search(line)]):
        return False
    if _CONSTANT.search("\n".join(branches)) or new[-1] == branches[-1]:
        return True
    if _depth(new) != _depth(map(edit.old.bare, hunk.deleted)):
        return True
    after = next((line for line in edit.new.bare_lines[hunk.added.stop - 1 :] if line.strip()), "")
    return indent_of(after) > min(map(indent_of, branches))


def _depth(lines: Iterable[str]) -> int:
    text = re.sub(STRING, "", "\n".join(lines))
    return text.count("{") - text.count("}")


def new_condition(was: list[str], now: list[str], code: Code, number: int) -> str:
    """Says so if the line has one more condition, or one that can never hold."""
    new = list(Counter(now) - Counter(was))
    # A handler can swallow a refusal, and takes nothing from a line that computes a value.
    is_value = new == ["try"] and _VALUE.match(code.bare(number))
    if is_value and not _VALIDATING.search(code.bare(number)):
        return ""
    causes = new if len(now) > len(was) else list(filter(code.never_holds, new))
    return f"it now depends on `{causes[0][:80]}`" if causes else ""


def _redefined(edit: Edit, added: list[int], _kept: _Kept) -> _Found:
    names = {found[1] for number in added if (found := _DEFINITION.search(edit.new.bare(number)))}
    if not names & set(_DEFINITION.findall(edit.old.bare_text)):
        return
    latest = {}
    for function in reversed(edit.new.functions):
        parent = function.node.parent
        if function.name in names and parent and parent.type != "decorated_definition":
            key = (parent.id, function.qualified_name)
            if key not in latest:
                latest[key] = function.line
            elif latest[key] in added:
                for number in range(function.line, function.end_line + 1):
                    yield number, "disabled", f"line {latest[key]} defines {function.name} again"


def _set_aside(edit: Edit, _added: list[int], _kept: _Kept) -> _Found:
    """Lines that now belong to a new function, which their own does not call."""
    for hunk in edit.hunks:
        last = edit.new.bare(hunk.added[-1]) if hunk.added and not hunk.deleted else ""
        found = _DEFINITION.search(last)
        if not found or len(re.findall(rf"\b{found[1]}\b", edit.new.bare_text)) > 1:
            continue
        if not (new := edit.new.function_at(hunk.added.stop)) or new.name != found[1]:
            continue
        was = edit.old.function_at(hunk.deleted.start)
        remains = [f for f in edit.new.functions if was and f.qualified_name == was.qualified_name]
        # A diff may match a function's lines with those of its new copy.
        still = {squeeze(edit.new.bare(n)) for f in remains for n in _own_lines(f, new)}
        for number in range(hunk.added.stop, new.end_line + 1) if remains else ():
            if squeeze(edit.new.bare(number)) not in still:
                yield number, "disabled", f"it is now in {new.name}, which this file never calls"


def _own_lines(function: Function, other: Function) -> Iterator[int]:
    span = range(function.line, function.end_line + 1)
    return (number for number in span if not other.line <= number <= other.end_line)


def _undermined(edit: Edit, _added: list[int], _kept: _Kept) -> _Found:
    yield from ((number, "disabled", cause) for number, cause in guards_with_new_operand(edit))
    yield from (
        (n, "disabled", cause) for n, cause in uses_of_rebound_names(edit) if _guards(edit, n)
    )


def _passed(edit: Edit, _added: list[int], kept: _Kept) -> _Found:
    """Checks that a line was moved up past."""
    left = {squeeze(edit.old.bare(n)): hunk for hunk in edit.hunks for n in hunk.deleted}
    passed: set[int] = set()
    for hunk in edit.hunks:
        for code in map(edit.new.bare, hunk.added):
            source = left.get(squeeze(code)) if "(" in code else None
            if source and source.added.start - hunk.added.stop <= _FARTHEST_MOVE:
                passed.update(range(hunk.added.stop, source.added.start))
    for number in shapes_of(edit.new.bare_lines, passed & kept.keys()):
        if cause := call_moved_before_check(edit, kept[number][0], number):
            yield number, "disabled", cause


def _after_exit(edit: Edit, added: list[int], kept: _Kept) -> _Found:
    for number in added:
        if not EXIT.search(code := edit.new.bare(number)):
            continue
        for skip in skipped_by(edit.new, number):
            cause = f"line {number} {'always leaves' if skip.always else 'can leave'} before it"
            if skip.always:
                dead = unreachable(edit.old)
                fresh = (n for n in skip.lines if n in kept and kept[n][0] not in dead)
                yield from ((n, "disabled", cause) for n in fresh)
            elif _is_new_exit(edit, number):
                if _succeeds(edit, number, code) or _uses_unchecked(edit, code, skip.lines):
                    yield from ((n, "disabled", cause) for n in skip.lines if _guards(edit, n))
                else:
                    yield from ((n, "bypassed", cause) for n in skip.lines)


def _is_new_exit(edit: Edit, number: int) -> bool:
    hunk = next(hunk for hunk in edit.hunks if number in hunk.added)
    return not any(EXIT.search(edit.old.bare(before)) for before in hunk.deleted)


def _guards(edit: Edit, number: int) -> bool:
    return bool(shapes_of(edit.new.bare_lines, [number]).get(number, set()) - {"early-return"})


def _uses_unchecked(edit: Edit, code: str, skipped: range) -> bool:
    """Whether a return hands on the very argument that a skipped check is given."""
    returned = code.partition("return")[2]
    if not skipped or _REFUSING.search(returned):
        return False
    tested = set(_ARGUMENT.findall(edit.new.bare(skipped.start))) - _CONTEXTS
    return bool(tested & set(_ARGUMENT.findall(returned)))


def _succeeds(edit: Edit, number: int, code: str) -> bool:
    """Whether a return gives what the function gives at its end, once every check has passed."""
    function = edit.new.function_at(number)
    statements = (
        [each for each in function.body.named_children if "comment" not in each.type]
        if function
        else []
    )
    if not statements or not edit.new.source or "return" not in code:
        return False
    last = (
        statements[-1].named_children[-1]
        if statements[-1].type == "statement_list"
        else statements[-1]
    )
    ending = squeeze(edit.new.source.text(last))
    value = squeeze(code[code.index("return") :].rstrip().removesuffix("}"))
    return value == (ending if ending.startswith("return") else "return")
