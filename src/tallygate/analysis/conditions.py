"""Conditions: their parts, their opposites, and whether they are constant."""

import operator
from collections.abc import Callable
from typing import Any

from tallygate.analysis.terms import SCALARS, Term
from tallygate.analysis.values import number

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def negate(term: Term) -> Term:
    return term.kids[0] if term.op == "not" else Term("not", "", [term], term.line)


def operands(term: Term, joiner: str) -> list[Term]:
    """The parts of `a and b and c`."""
    if term.op == "bin" and term.text == joiner:
        return [part for kid in term.kids for part in operands(kid, joiner)]
    return [term]


def truth(term: Term) -> bool | None:
    """The value of a condition, if it does not depend on the run."""
    if term.op == "const":
        return term.text == "true"
    if term.op in ("str", "list", "map"):
        return bool(term.text or term.kids)
    if term.op == "func":
        return True
    if (value := number(term)) is not None:
        return value != 0
    if term.op == "not":
        return None if (inner := truth(term.kids[0])) is None else not inner
    if term.op == "choice" and (chosen := truth(term.kids[0])) is not None:
        return truth(term.kids[1 if chosen else 2])
    return _truth_of_pair(term.text, *term.kids) if term.op == "bin" else None


def _truth_of_pair(sign: str, left: Term, right: Term) -> bool | None:
    if sign in ("and", "or"):
        sides, decisive = (truth(left), truth(right)), sign == "or"
        if decisive in sides or left.key == negate(right).key:
            return decisive
        return None if None in sides else not decisive
    if compare := _COMPARISONS.get(sign):
        numbers = number(left), number(right)
        if None not in numbers:
            return compare(*numbers)
        if left.op in SCALARS and right.op in SCALARS:
            return compare(left.key, right.key)
    return None
