"""Formulas over atoms, and a search for a way to make one true.

A formula is a term whose op is `all`, `any`, `not`, `atom` or `const`. Two atoms with the same key
are the same question.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from tallygate.analysis.symbolic import Value, opaque, remembered
from tallygate.analysis.terms import TRUE, Term

FALSE = Term("const", "false")
FORMULAS = ("all", "any", "not", "atom")

_MOST_STEPS = 200
_LARGEST = 1200

Model = dict[str, bool]
"""The truth of some atoms, by key."""


class Undecided(Exception):
    """The formula is too large to search."""


def opposite(formula: Term) -> Term:
    """`not` only ever stands directly over an atom."""
    if formula.op == "const":
        return FALSE if formula is TRUE else TRUE
    if formula.op == "not":
        return formula.kids[0]
    if formula.op in ("all", "any"):
        return _joined("any" if formula.op == "all" else "all", map(opposite, formula.kids))
    return Value("not", "", [formula])


def every(formulas: Iterable[Term]) -> Term:
    return _joined("all", formulas)


def some(formulas: Iterable[Term]) -> Term:
    return _joined("any", formulas)


def either(test: Term, then: Term, otherwise: Term) -> Term:
    """`then if test else otherwise`."""
    if then is TRUE or otherwise is TRUE:
        return some([test, otherwise] if then is TRUE else [opposite(test), then])
    if then is FALSE or otherwise is FALSE:
        return every([opposite(test), otherwise] if then is FALSE else [test, then])
    return every([some([opposite(test), then]), some([test, otherwise])])


def _joined(op: str, formulas: Iterable[Term]) -> Term:
    neutral, decisive = (TRUE, FALSE) if op == "all" else (FALSE, TRUE)
    parts: dict[str, Term] = {}
    for formula in formulas:
        if formula is decisive:
            return decisive
        if formula is not neutral:
            parts |= {each.key: each for each in (formula.kids if formula.op == op else [formula])}
    if any(each.op == "not" and each.kids[0].key in parts for each in parts.values()):
        return decisive
    kids = list(parts.values())
    if len(kids) < 2:
        return kids[0] if kids else neutral
    made = Value(op, "", kids)
    return made if made.size <= _LARGEST else Value("atom", "holds", [opaque(made)])


@remembered
def clauses(formula: Term) -> list[Term]:
    """Parts that all have to hold. `a or (b and c)` gives `a or b` and `a or c`."""
    if formula.op == "all":
        return [part for kid in formula.kids for part in clauses(kid)]
    nested = [kid for kid in formula.kids if kid.op == "all"] if formula.op == "any" else []
    if len(nested) == 1:
        rest = [kid for kid in formula.kids if kid is not nested[0]]
        return [part for kid in nested[0].kids for part in clauses(some([*rest, kid]))]
    return [] if formula is TRUE else [formula]


def literals_of(formula: Term) -> Iterator[tuple[Term, bool]]:
    """Each atom, and whether it stands without `not`."""
    if formula.op == "atom":
        yield formula, True
    elif formula.op == "not":
        yield formula.kids[0], False
    else:
        for kid in formula.kids:
            yield from literals_of(kid)


def atoms_of(*formulas: Term) -> dict[str, Term]:
    return {key: atom for formula in formulas for key, atom in _atoms(formula).items()}


@remembered
def _atoms(formula: Term) -> dict[str, Term]:
    return {atom.key: atom for atom, _ in literals_of(formula)}


def rewritten(formula: Term, replacement: Callable[[Term], Term]) -> Term:
    """The formula with another formula in place of each atom."""
    if formula.op == "atom":
        return replacement(formula)
    if formula.op == "not":
        return opposite(replacement(formula.kids[0]))
    if formula.op == "const":
        return formula
    return _joined(formula.op, (rewritten(kid, replacement) for kid in formula.kids))


def given(formula: Term, model: Model) -> Term:
    """What is left of a formula once some atoms are known."""
    if _atoms(formula).keys().isdisjoint(model):
        return formula
    return rewritten(
        formula, lambda atom: (TRUE if model[atom.key] else FALSE) if atom.key in model else atom
    )


def satisfy(formulas: Sequence[Term]) -> Model | None:
    """A way to make them all true, or None if there is none."""
    pending: list[tuple[Sequence[Term], Model]] = [(formulas, {})]
    for _ in range(_MOST_STEPS):
        if not pending:
            return None
        rest, model = pending.pop()
        if FALSE in rest:
            continue
        parts = [k for e in rest if e is not TRUE for k in (e.kids if e.op == "all" else [e])]
        if not parts:
            return model
        units = (each for each in parts if each.op in ("atom", "not"))
        if forced := {atom.key: sign for each in units for atom, sign in literals_of(each)}:
            steps = [forced]
        else:
            atom, sign = next(literals_of(parts[-1]))
            steps = [{atom.key: not sign}, {atom.key: sign}]
        pending += [([given(each, step) for each in parts], model | step) for step in steps]
    raise Undecided


def connected(formulas: Iterable[Term], to: Term) -> list[Term]:
    """Those that can bear on a formula, since they share atoms with it or with one that does."""
    rest = [(each, atoms_of(each).keys()) for each in formulas]
    reached, found = set(atoms_of(to)), []
    while near := [each for each in rest if not reached.isdisjoint(each[1])]:
        rest = [each for each in rest if reached.isdisjoint(each[1])]
        found += [formula for formula, _ in near]
        reached.update(*(keys for _, keys in near))
    return found
