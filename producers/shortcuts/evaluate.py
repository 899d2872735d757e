"""Works out a small expression on known values, to tell whether a test's input meets a condition.

Nothing of the project runs: only the operations that are listed here are carried out.
"""

import json
import operator
from collections.abc import Callable, Mapping
from typing import Any

from tallygate.analysis.terms import Term

_CONSTANTS = {"true": True, "false": False, "null": None}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "/": operator.truediv,
    "//": operator.floordiv,
    "*": lambda left, right: float(left) * float(right),
    "%": lambda left, right: float(left) % float(right),
    "in": lambda left, right: left in right,
    "and": lambda left, right: left and right,
    "or": lambda left, right: left or right,
}
_SPELLINGS: dict[str, Callable[..., Any]] = {
    "len length size count": len,
    "sum": sum,
    "min": min,
    "max": max,
    "abs": abs,
    "sorted": sorted,
    "list tuple": list,
    "str string tostring": str,
    "stringify": lambda value: json.dumps(value, separators=(",", ":"), ensure_ascii=False),
    "lower tolowercase tolower": str.lower,
    "upper touppercase toupper": str.upper,
    "strip trim trimspace": str.strip,
    "split": str.split,
    "startswith hasprefix": str.startswith,
    "endswith hassuffix": str.endswith,
    "includes contains": operator.contains,
    "equals": operator.eq,
}
_FUNCTIONS = {name: done for names, done in _SPELLINGS.items() for name in names.split()}
_LIBRARIES = ("JSON", "Math", "math", "strings")


def holds(condition: Term, values: Mapping[str, Term]) -> bool | None:
    """None if that cannot be worked out."""
    try:
        return bool(_value(condition, values))
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        return None


def amount(term: Term, values: Mapping[str, Term]) -> float | None:
    """None if it is no number that can be worked out."""
    try:
        return float(_value(term, values))
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        return None


def _value(term: Term, values: Mapping[str, Term]) -> Any:
    if term.op == "name":
        return _value(values[term.text], {})
    if term.op == "num":
        return int(term.text) if term.text.lstrip("-").isdigit() else float(term.text)
    if term.op in ("str", "const"):
        return term.text if term.op == "str" else _CONSTANTS[term.text]
    if term.op == "call":
        return _called(term, values)
    kids = [_value(kid, values) for kid in term.kids]
    if term.op == "attr":
        return len(kids[0]) if term.text.lower() == "length" else kids[0][term.text]
    if term.op == "bin":
        return _OPERATORS[term.text](*kids)
    made: dict[str, Callable[[], Any]] = {
        "list": lambda: kids,
        "pair": lambda: kids,
        "map": lambda: dict(kids),
        "index": lambda: kids[0][kids[1]],
        "not": lambda: not kids[0],
    }
    return made[term.op]()


def _called(call: Term, values: Mapping[str, Term]) -> Any:
    callee, given = call.kids[0], list(call.kids[1:])
    if callee.op == "attr" and callee.kids[0].key not in _LIBRARIES:
        given.insert(0, callee.kids[0])
    function = _FUNCTIONS[call.last_name.lower().replace("_", "")]
    return function(*(_value(each, values) for each in given))
