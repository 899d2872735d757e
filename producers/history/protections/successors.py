"""What is new where a check is gone, and may do its work in a way that the analysis cannot prove.

A loss is shown only if nothing new rests on the value that the check looked at. So each function
here gives the new thing, and the ruling is then `unproven`, which advises.
"""

from collections.abc import Iterable, Iterator, Sequence

from tallygate.analysis.logic import FORMULAS, atoms_of
from tallygate.analysis.symbolic import has_input
from tallygate.analysis.terms import SCALARS, Term, callees
from tallygate.producers.history.protections.outcomes import COMMON
from tallygate.producers.history.protections.scenes import Protection, Scene
from tallygate.producers.history.protections.trace import Operation
from tallygate.producers.history.protections.values import (
    Source,
    Use,
    is_joined,
    meet,
    sources_in,
    uses_in,
)
from tallygate.producers.history.protections.vocabulary import may_protect, meaning, plain, says

# They refuse nothing by themselves, but a question about their parts may.
_PARSERS = ("URL", "URI", "Uri")
_TO_TEXT = ("str", "string", "tos", "strval")
_PLAIN = {*SCALARS, *FORMULAS, "name", "attr", "choice", "bin", "join", "list", "kw"}


def successor(
    protection: Protection, scenes: tuple[Scene, Scene], old: Operation, new: Operation
) -> Term | None:
    """Something other than a condition that stands in for a check before the new operation."""
    was, now = scenes
    clause, sources = protection.clause, sources_in(protection.clause)
    # A helper that is still called, and can no longer be followed, may still make its check.
    unfollowed = (set(protection.guard.helpers) - now.helpers) - was.names
    if call := next((e.term for e in now.operations if e.name in unfollowed), None):
        return call
    before, after = (
        [e for e in uses_in(op.term) if meet([e.source], sources)] for op in (old, new)
    )
    is_passed_apart = any(map(is_joined, before)) and after and not any(map(is_joined, after))
    if is_passed_apart and new.sink in ("query", "command"):
        return new.term
    if any(says("types", each) for each in callees(clause)) and after:
        texts = [
            next((e for e in use.wrappers if plain(e.last_name) in _TO_TEXT), None) for use in after
        ]
        if all(texts):
            return texts[0]
    vetted = [next((w for w in use.wrappers if _vets(w, use, was)), None) for use in after]
    if vetted and all(vetted):
        return vetted[0]
    earlier = now.operations[: now.place_of(new)]
    steps = [each.term for each in earlier if each.term.key not in was.keys]
    is_tried = any(
        each.text == "raised" and key not in was.atoms for key, each in now.atoms.items()
    )
    checks = (each for each in steps if _may_refuse(each, sources, was, is_tried))
    return next(checks, None) or next(_scoped(clause, [*steps, new.term], was), None)


def is_unread(protection: Protection, scenes: tuple[Scene, Scene], new: Operation) -> bool:
    """Whether it checked data that was read for further work, and is no longer read at all."""
    was, now = scenes
    reads = {e.key: kind for e in protection.clause.walk() if (kind := _read_by(e))}
    work = [each.term.key for each in was.operations if each.sink and each.term.key not in reads]
    gone = {
        kind for key, kind in reads.items() if key not in now.keys and any(key in e for e in work)
    }
    is_read_anew = any(_read_by(each) in gone for kid in new.term.kids for each in kid.walk())
    return bool(gone) and not is_read_anew and protection.families <= COMMON


def _read_by(term: Term) -> str:
    kind = meaning("sinks", term.last_name) if term.op == "call" else ""
    return kind if kind in ("file", "query", "request") else ""


def _vets(wrapper: Term, use: Use, was: Scene) -> bool:
    """Whether it is a new table, type or call that can refuse the value that goes through it."""
    if wrapper.key in was.keys or wrapper.op not in ("call", "index"):
        return False
    if wrapper.op == "index":
        return not has_input(wrapper.kids[0])
    name, owner = wrapper.last_name, wrapper.kids[0].kids[:1]
    if owner and owner[0].op == "map" and not has_input(owner[0]):
        return not any(map(has_input, wrapper.arguments[1:]))
    options = [
        kid.kids[0].text for e in wrapper.arguments if e.op == "map" for kid in e.kids if kid.kids
    ]
    named = [*wrapper.dotted.split("."), *wrapper.keywords, *options]
    named += [each.text for each in wrapper.keywords.values() if each.op == "str"]
    if any(says("vetting", each) for each in named if each not in was.names):
        return True
    return wrapper is not use.wrappers[0] and name not in was.names and may_protect(name)


def _may_refuse(step: Term, sources: set[Source], was: Scene, is_tried: bool) -> bool:
    """A question whose answer is thrown away refuses nothing."""
    name = step.last_name
    if step.op != "call" or name in was.names or says("question", name) or says("trivial", name):
        return False
    is_work = meaning("sinks", name) or meaning("calls", name)
    return meet(sources, sources_in(step)) and (
        says("vetting", step.dotted) or (is_tried and not is_work)
    )


def _scoped(clause: Term, steps: Sequence[Term], was: Scene) -> Iterator[Term]:
    """The look-ups that are now given the owner with whom their result used to be compared."""
    pairs = (each.kids for each in atoms_of(clause).values() if each.text == "equal")
    for found, owner in (sides for pair in pairs for sides in (pair, pair[::-1])):
        lookups = [each for each in found.walk() if each.op == "call" and each.arguments]
        whose = _roots(owner)
        if not lookups or not says("owners", owner.dotted):
            continue
        for call in (each for step in steps for each in step.walk() if each.op == "call"):
            is_alike = call.key not in was.keys and meet(sources_in(call), sources_in(lookups[0]))
            if is_alike and whose & _keys(call.walk()) and lookups[0].key not in call.key:
                yield call


def _roots(owner: Term) -> set[str]:
    """`request.user.id` and `request.user`."""
    holder = owner.kids[0] if owner.op == "call" else owner
    return _keys([owner, *holder.kids[:1]])


def _keys(terms: Iterable[Term]) -> set[str]:
    return {each.key for each in terms}


def is_unfamiliar(new: Term, old: Sequence[Term]) -> bool:
    """Whether a question rests on a call or a form whose meaning the logic does not know."""
    known = {plain(each.last_name) or each.op for term in old for each in term.walk()}
    steps = (
        e for e in new.walk() if e.op not in _PLAIN and (plain(e.last_name) or e.op) not in known
    )
    return any(e.op != "call" or may_protect(e.last_name) or e.last_name in _PARSERS for e in steps)
