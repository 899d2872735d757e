"""The operations of one function or route, and the protections that stand before each."""

from dataclasses import dataclass
from functools import cached_property

from tallygate.analysis.logic import atoms_of, clauses
from tallygate.analysis.symbolic import Site, remembered, site_of, sites_in
from tallygate.analysis.terms import SCALARS, Term
from tallygate.producers.history.protections.atoms import families_of, shown
from tallygate.producers.history.protections.outcomes import COMMON, Outcome, Ruling
from tallygate.producers.history.protections.trace import Guard, Operation, Trace
from tallygate.producers.history.protections.values import (
    NORMALISERS,
    kind_of,
    meet,
    sources_in,
)
from tallygate.producers.history.protections.vocabulary import (
    families_named,
    says,
)

_MOST_CLAUSES = 40


@dataclass(frozen=True, eq=False)
class Scene:
    """The part of a trace that one caller or one route sets off."""

    trace: Trace
    route: str

    @property
    def operations(self) -> list[Operation]:
        return self.trace.routes.get(self.route, [])

    @cached_property
    def atoms(self) -> dict[str, Term]:
        guards = {id(guard): guard for each in self.operations for guard in each.guards}
        return atoms_of(*(guard.formula for guard in guards.values()))

    @cached_property
    def helpers(self) -> set[str]:
        return {each.name for each in self.trace.entered}


@dataclass(frozen=True)
class Protection:
    guard: Guard
    clause: Term
    families: frozenset[str]

    @property
    def is_check(self) -> bool:
        return bool(self.guard.refuses or self.families)

    def outcome(
        self, ruling: Ruling, operation: Operation, *, is_new_path: bool = False
    ) -> Outcome:
        """A call that leads to an unnamed check is no part of it, and only happens to reach it."""
        guard = self.guard
        is_named = self.families - COMMON or any(says("step", each) for each in guard.helpers)
        inner = _deciding_sites(self.clause) if self.families else []
        own = guard.sites if is_named or not guard.helpers else guard.sites[:1]
        return Outcome(
            ruling,
            shown(self.clause),
            tuple(dict.fromkeys([*own, *inner])),
            frozenset({*guard.sites, *sites_in([self.clause])}),
            self.families,
            name_of(operation),
            operation.sites,
            self.is_check,
            is_new_path,
            operation.sink if meet(sources_in(self.clause), operation.sources) else "",
            refuses=guard.refuses,
        )


@remembered
def _deciding_sites(clause: Term) -> list[Site]:
    """Those of its limits, lists and patterns, and of the calls that normalise what it tests."""
    operands = [kid for each in atoms_of(clause).values() for kid in each.kids]
    parts = [each for each in operands if each.op in SCALARS]
    parts += [each for kid in operands for each in kid.walk() if kind_of(each) in NORMALISERS]
    return [site for each in parts if (site := site_of(each))]


def name_of(operation: Operation) -> str:
    return "the result" if operation.name == "return" else f"`{shown(operation.term, 60)}`"


def protections_of(guard: Guard, dropped: set[str]) -> list[Protection]:
    """`dropped` are the helpers that are no longer called, whose names speak for their checks."""
    parts = clauses(guard.formula)[:_MOST_CLAUSES]
    told = families_named([*guard.words, *(each for each in guard.helpers if each in dropped)])
    own = [frozenset().union(*map(families_of, atoms_of(part).values())) for part in parts]
    found = []
    for part, families in zip(parts, own, strict=True):
        # In `if not note or not allowed(note)`, the words are not about the first half.
        is_aside = len(parts) > 1 and all(map(_asks_presence, atoms_of(part).values()))
        inherited = frozenset() if is_aside or not (guard.refuses or guard.exit) else told
        is_ordinary = not (guard.refuses or guard.exit) and families <= COMMON and guard.words
        found.append(Protection(guard, part, frozenset() if is_ordinary else families | inherited))
    return found


def _asks_presence(atom: Term) -> bool:
    return atom.text == "raised" or (atom.text == "holds" and atom.kids[0].op != "call")


def likeness(one: Operation, other: Operation) -> float:
    if one.term.key == other.term.key:
        return 2.0
    ours, theirs = ({*each.parts, *map(str, each.sources)} for each in (one, other))
    return len(ours & theirs) / (len(ours | theirs) or 1)
