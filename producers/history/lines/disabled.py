"""Lines that a change leaves as they are and yet keeps from taking effect.

Where the code was followed, the walk says which they are. Elsewhere the text has to show it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from tallygate.analysis.lexer import indent_of, squeeze
from tallygate.analysis.syntax import language_of
from tallygate.core.change import Hunk
from tallygate.core.regexes import lazy_regex
from tallygate.producers.history.code import Code
from tallygate.producers.history.edits import Edit, EditedLine, with_shapes

_BLOCK_QUOTE = lazy_regex(r"/\*|\*/|<!--|\{#|'{3}|\"{3}|^=begin")
_OPEN_BRANCH = lazy_regex(r"\s*(?:#\s*)?(?:if|ifdef|unless|while)\b(?!.*[;}]\s*$)")
_NEVER = lazy_regex(r"(?i)\s*(?:#\s*)?if\W+(?:false|0)\W*$")
_CLOSING = lazy_regex(r"\s*(?:\}|end\b|fi\b|#\s*endif)")
_PLAIN_EXIT = lazy_regex(
    r"\s*(if\W+(?:true|1)\W+)?(return|continue|break)\b(?!.* (if|unless) )(?!.*[(\[{,\\]\s*$)"
)
_LABEL = lazy_regex(r"\s*(case\b|when\b|#|\w+:\s*$)")

Idle = tuple[Mapping[int, str], Mapping[int, str]]
"""The lines of the old file and of the new that do not always run, each with the cause."""

# By new number: the old one, and the nearest hunk.
_Kept = dict[int, tuple[int, Hunk]]
# A line of the new file, and the cause.
_Found = Iterator[tuple[int, str]]


def disabled_in(edit: Edit, idle: Idle | None) -> list[EditedLine]:
    """`idle` is what following the whole file has shown, if that was done."""
    if not (edit.old.role == edit.new.role == "source" and edit.old.data and edit.new.data):
        return []
    kept = _untouched(edit)
    causes = dict(_commented_out(edit, kept)) | dict(_in_open_branch(edit))
    if idle:
        was, now = idle
        causes |= {n: now[n] for n in now if n in kept and kept[n][0] not in was}
    else:
        causes |= dict(_wrapped(edit, kept)) | dict(_after_exit(edit))
    lines = []
    for number in sorted(causes.keys() & kept.keys()):
        before, hunk = kept[number]
        if tokens := squeeze(edit.old.bare(before)):
            line = EditedLine(
                edit, hunk, edit.old, before, tokens, "disabled", cause=causes[number]
            )
            line.counterpart = EditedLine(edit, hunk, edit.new, number)
            lines.append(line)
    return with_shapes(lines)


def _untouched(edit: Edit) -> _Kept:
    if not edit.hunks:
        return {}
    kept = {number: (number, edit.hunks[0]) for number in range(1, edit.hunks[0].added.start)}
    for hunk, following in zip_longest(edit.hunks, edit.hunks[1:]):
        stop = following.added.start if following else len(edit.new.bare_lines) + 1
        shift = hunk.deleted.stop - hunk.added.stop
        kept |= {number: (number + shift, hunk) for number in range(hunk.added.stop, stop)}
    return kept


def _commented_out(edit: Edit, kept: _Kept) -> _Found:
    edited = [edit.new.text(number) for hunk in edit.hunks for number in hunk.added]
    edited += [edit.old.text(number) for hunk in edit.hunks for number in hunk.deleted]
    if any(map(_BLOCK_QUOTE.search, edited)):
        for number, (before, _) in kept.items():
            if edit.new.bare(number) != edit.old.bare(before) and not edit.new.exact_tokens(number):
                yield number, "a comment or string now encloses it"


def _wrapped(edit: Edit, kept: _Kept) -> _Found:
    for number, (before, _) in () if language_of(edit.new.path) else kept.items():
        if cause := new_condition(edit.old.conditions(before), edit.new, number):
            yield number, cause


def _in_open_branch(edit: Edit) -> _Found:
    """With no new indentation, a branch that a hunk leaves open shows the wrapping."""
    opens = _NEVER if language_of(edit.new.path) else _OPEN_BRANCH
    for hunk, following in zip_longest(edit.hunks, edit.hunks[1:]):
        head = edit.new.bare(hunk.added[-1]) if hunk.added and not hunk.deleted else ""
        if opens.match(head):
            closes = (
                following and following.added and _CLOSING.match(edit.new.bare(following.added[0]))
            )
            stop = following.added.start if closes else hunk.added.stop + 1
            for number in range(hunk.added.stop, stop):
                yield number, f"it now depends on `{head.strip()}`"


def new_condition(was: list[str], code: Code, number: int) -> str:
    """Says so if the line has one more condition, or one that can never hold."""
    now = code.conditions(number)
    new = list(Counter(now) - Counter(was))
    # A condition that is split in two adds none.
    new = [each for each in new if not any(_is_part(each, old) for old in was)]
    causes = new if len(now) > len(was) else list(filter(code.never_holds, new))
    return f"it now depends on `{causes[0][:80]}`" if causes else ""


def _is_part(condition: str, whole: str) -> bool:
    return "||" not in whole and set(condition.split("&&")) <= set(whole.split("&&"))


def _after_exit(edit: Edit) -> _Found:
    for hunk in edit.hunks:
        is_new = not any(_PLAIN_EXIT.match(edit.old.bare(number)) for number in hunk.deleted)
        for number in hunk.added if is_new else ():
            cause = f"line {number} always leaves before it"
            yield from ((each, cause) for each in _skipped_by(edit.new, number))


def _skipped_by(code: Code, number: int) -> range:
    """The rest of the block of a plain `return`, by indentation."""
    if not _PLAIN_EXIT.match(line := code.bare(number)):
        return range(0)
    depth, last = indent_of(line), number
    for later in code.bare_lines[number:]:
        if later.strip() and (indent_of(later) < depth or _LABEL.match(later)):
            break
        last += 1
    rest = [n for n in range(number + 1, last + 1) if indent_of(code.bare(n)) == depth]
    rest = [n for n in rest if re.search(r"\w", code.bare(n))]
    return range(rest[0], last + 1) if rest else range(0)
