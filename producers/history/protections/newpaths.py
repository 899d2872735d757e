"""New code that reaches an operation without the check that every older way to it has."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from tallygate.analysis.logic import atoms_of, literals_of
from tallygate.analysis.symbolic import has_input
from tallygate.analysis.terms import SCALARS, Term
from tallygate.producers.history.protections.atoms import families_of
from tallygate.producers.history.protections.outcomes import COMMON, Outcome, Ruling
from tallygate.producers.history.protections.scenes import Protection, Scene, protections_of
from tallygate.producers.history.protections.trace import Operation
from tallygate.producers.history.protections.values import cleanings, source_of, uses_in
from tallygate.producers.history.protections.vocabulary import plain, says

_GATEKEEPERS = frozenset({"signature", "access"})


def shape(term: Term) -> str:
    """A value without the names of its inputs. A member of `self` is no input here."""
    if (source := source_of(term)) and source[0] != "self":
        return "_"
    if term.op == "call" and term.kids[0].op == "attr":
        given = ",".join(shape(kid) for kid in term.arguments)
        return f"{shape(term.kids[0].kids[0])}.{term.last_name}({given})"
    return f"{term.op}:{term.text}({','.join(map(shape, term.kids))})"


def target_of(operation: Operation) -> str:
    """What an operation acts on, or nothing if that is too general to mean the same thing."""
    term = operation.term
    if term.op != "call" or not (operation.sink or (operation.has_effect and term.arguments)):
        return ""
    owner = shape(term.kids[0].kids[0]) if term.kids[0].op == "attr" else ""
    first = shape(term.arguments[0]) if term.arguments else "_"
    if operation.sink == "query" and term.arguments and term.arguments[0].op == "join":
        first = _slots(term.arguments[0])
    if not any(each[0] != "self" for each in operation.sources) or (owner == first == "_"):
        return ""
    return f"{owner} {operation.kind} {first}"


def _slots(query: Term) -> str:
    """The words before each input in a query's text. Its other clauses make no difference."""
    pairs = pairwise(query.kids)
    leads = (text.text.split()[-2:] for text, part in pairs if text.op == "str" and has_input(part))
    return ",".join(" ".join(each).lower() for each in leads) or shape(query)


def new_routes(scene: Scene, older: Sequence[Scene]) -> Iterator[Outcome]:
    """A new route to a handler that every older route puts a check of the caller before."""
    if not (handler := scene.trace.handlers.get(scene.route)) or not scene.operations:
        return
    ways = [each for each in older if each.trace.handlers.get(each.route) == handler]
    ours, *theirs = (
        [p for o in each.operations for p in _checks(o) if p.families & _GATEKEEPERS]
        for each in (scene, *ways)
    )
    if theirs and all(theirs) and not ours:
        ruling = Ruling("lost", "a new route gets there without it, and every older one has it")
        yield theirs[0][0].outcome(ruling, scene.operations[0], is_new_path=True)


def is_endpoint(scene: Scene) -> bool:
    decorators = scene.trace.unit.function.decorators
    parameters = [each.kids[0].text for each in scene.trace.unit.function.parameters]
    return bool(scene.route) or any(
        says("endpoint", name) for name in [*(each.last_name for each in decorators), *parameters]
    )


def new_paths(scene: Scene, older: Sequence[Scene]) -> Iterator[Outcome]:
    for operation in (variant for each in scene.operations for variant in each.variants):
        if not (target := target_of(operation)):
            continue
        ways = [
            (other, _checks(variant))
            for other in older
            for each in other.operations
            if each.kind == operation.kind
            for variant in each.variants
            if target_of(variant) == target
        ]
        for protection in ways[0][1] if ways else ():
            is_everywhere = all(_has(checks, protection) for _, checks in ways)
            if is_everywhere and not _is_covered(operation, protection, ways[0][1]):
                is_exposed = is_endpoint(scene) and is_endpoint(ways[0][0])
                is_sure = is_exposed or operation.sink or not protection.families & _GATEKEEPERS
                reason = "new code gets there without it, and every older way has it"
                ruling = Ruling("lost" if is_sure else "changed", reason)
                yield protection.outcome(ruling, operation, is_new_path=True)


def _checks(operation: Operation) -> list[Protection]:
    found = (
        each for guard in operation.guards for each in protections_of(guard, set(guard.helpers))
    )
    return [each for each in found if each.families]


def _has(checks: list[Protection], wanted: Protection) -> bool:
    kinds = wanted.families - COMMON or wanted.families
    return any(each.families & kinds for each in checks)


def _is_covered(operation: Operation, wanted: Protection, older: list[Protection]) -> bool:
    """A check that the older ways have as well cannot stand in for the wanted one."""
    beside = {_asked(each.clause) for each in older} - {_asked(wanted.clause)}
    checks = [each for each in _checks(operation) if _asked(each.clause) not in beside]
    if wanted.families - COMMON and _has(checks, wanted):
        return True
    if any(_form(each.clause) & _form(wanted.clause) for each in checks):
        return True
    asked = {
        _asked(each) for guard in operation.guards for each in atoms_of(guard.formula).values()
    }
    if asked >= set(map(_asked, atoms_of(wanted.clause).values())):
        return True
    if wanted.families & _GATEKEEPERS:
        return False
    others = (a for each in checks for a in atoms_of(each.clause).values())
    return any(families_of(each) - {"bound"} for each in others) or any(
        cleanings(use) for use in uses_in(operation.term)
    )


def _form(clause: Term) -> set[tuple[str, bool]]:
    """The questions that compare with a literal, and the answers that let a value through."""
    literals = literals_of(clause)
    return {(each.text, sign) for each, sign in literals if each.kids[-1].op in SCALARS}


def _asked(atom: Term) -> str:
    return plain(shape(atom))
