"""What an expression stands for, as far as that is known without running it."""

import operator
from collections.abc import Callable, Mapping

from tallygate.analysis.terms import Term

_LARGEST_SUBSTITUTE = 2000
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
}


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    """The term with its variables replaced by their values, and without `await`."""
    if term.op == "name":
        value = values.get(term.text, term)
        if value.op == "func" or len(value.key) > _LARGEST_SUBSTITUTE:
            return value if value.op in ("list", "map") else term
        return value
    if term.op == "await":
        return substitute(term.kids[0], values)
    if term.op == "attr" and term.kids[0].text in ("self", "this", "cls"):
        return values.get(term.key, term)
    if not term.kids:
        return term
    return Term(term.op, term.text, [substitute(kid, values) for kid in term.kids], term.line)


def number(term: Term) -> float | None:
    """The value of a number, or of arithmetic on numbers."""
    try:
        if term.op == "num":
            return float(term.text)
        if term.op == "bin" and term.text in _ARITHMETIC:
            left, right = map(number, term.kids)
            if left is not None and right is not None:
                return float(_ARITHMETIC[term.text](left, right))
    except (ValueError, ArithmeticError, TypeError):
        pass
    return None
