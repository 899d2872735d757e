"""Conditions of a script whose outcome does not depend on anything."""

import operator
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from tallygate.analysis.shell.model import Command, Statement, Word

_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    **{f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_BRACKETS = {"[": "]", "[[": "]]", "((": "))"}


def constant_status(statement: Statement, constants: Mapping[str, str]) -> bool | None:
    """True if it always succeeds, False if it always fails, and None if that cannot be told.

    `constants` are the variables that have one known value.
    """
    if isinstance(statement, Command):
        return _of_command([_value(word, constants) for word in statement.words])
    outcomes = [constant_status(part, constants) for part in statement.parts]
    if statement.kind in ("and", "or"):
        return _joined(outcomes, statement.kind == "or")
    if not outcomes or statement.kind not in ("block", "subshell", "not"):
        return None
    return _negated(outcomes[-1]) if statement.kind == "not" else outcomes[-1]


def constant_match(case: Statement, branch: Statement, constants: Mapping[str, str]) -> bool | None:
    """Whether a branch of a `case` always matches, never does, or else None."""
    subject = _value(case.words[0], constants) if case.words else None
    if subject is None or not branch.words:
        return None
    # Extended patterns such as `@(a|b)` mean more than fnmatch knows.
    known = (None if "(" in word.text else _value(word, constants) for word in branch.words)
    return _joined([None if each is None else fnmatchcase(subject, each) for each in known], True)


def _value(word: Word, constants: Mapping[str, str]) -> str | None:
    return word.value if word.is_literal else constants.get(word.value.strip("${}"))


def _negated(outcome: bool | None) -> bool | None:
    return None if outcome is None else not outcome


def _joined(outcomes: list[bool | None], decisive: bool) -> bool | None:
    """One true part decides an `or`, and one false part an `and`."""
    if decisive in outcomes:
        return decisive
    return None if None in outcomes else not decisive


def _of_command(words: list[str | None]) -> bool | None:
    program = (words[0] or "").rpartition("/")[2] if words else ""
    if program in ("true", ":", "false"):
        return program != "false"
    if program == "test":
        return _of_test(words[1:], False)
    if program in _BRACKETS and words[-1] == _BRACKETS[program]:
        return _of_test(words[1:-1], program == "((")
    return None


def _of_test(words: list[str | None], is_arithmetic: bool) -> bool | None:
    for signs, decisive in ((("||", "-o"), True), (("&&", "-a"), False)):
        at = next((at for at, word in enumerate(words) if at and word in signs), None)
        if at and "(" not in words:
            sides = (words[:at], words[at + 1 :])
            return _joined([_of_test(side, is_arithmetic) for side in sides], decisive)
    if words[:1] == ["!"]:
        return _negated(_of_test(words[1:], is_arithmetic))
    known = [word for word in words if word is not None]
    if len(known) < len(words) or (is_arithmetic and not all(map(str.isdecimal, known[::2]))):
        return None
    match known:
        case [only]:
            return bool(int(only) if is_arithmetic else only)
        case ["-z" | "-n" as sign, only]:
            return bool(only) == (sign == "-n")
        case [left, "=" | "==" | "!=" as sign, right] if not set("*?[") & set(right):
            return (left == right) == (sign != "!=")
        case [left, sign, right] if (
            sign in _NUMBERS and f"{left}{right}".isdecimal() and left and right
        ):
            return bool(_NUMBERS[sign](int(left), int(right)))
    return None
