"""What became of settings, exemptions and registered middleware."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tallygate.analysis.logic import every
from tallygate.analysis.symbolic import has_input, sites_in
from tallygate.analysis.terms import NOTHING, Term, literals
from tallygate.producers.history.protections.atoms import shown
from tallygate.producers.history.protections.drift import exempted, parts_of
from tallygate.producers.history.protections.outcomes import KEPT, Outcome, Ruling
from tallygate.producers.history.protections.trace import Measure, Trace
from tallygate.producers.history.protections.values import amount, is_from_environment
from tallygate.producers.history.protections.vocabulary import plain

# Libraries leave these on, so a setting that goes away switches nothing off.
_ON_BY_DEFAULT = frozenset({"certificate", "signature"})
_FAR = 50
_ACTIONS = frozenset({"index", "show", "new", "edit", "create", "update", "destroy"})


class Measures:
    def __init__(self, pairs: Sequence[tuple[Trace | None, Trace | None]]) -> None:
        before, after = (
            _distinct(filter(None, side)) for side in zip(*pairs, (None, None), strict=True)
        )
        counts = Counter(map(_label, before))
        counts.subtract(map(_label, after))
        self._gained = {label for old, new in pairs for label in _labels(new) - _labels(old)}
        """What some function has now and did not have. It may have moved there."""
        self._fresh = [each for each in after if counts[_label(each)] < 0]

    def compare(self, old: Trace, new: Trace) -> Iterator[Outcome]:
        # A helper that is called many times gives the same measure each time.
        safe = {
            (each.name, each.sites[0], each.route): each for each in old.measures if each.is_safe
        }
        for measure in safe.values():
            same = [each for each in new.measures if each.name == measure.name]
            same = [each for each in same if each.route in (measure.route, "")] or same * (
                not measure.route
            )
            if same:
                known = {each.term.key for each in old.measures if each.name == measure.name}
                others = [each for each in same if not each.is_safe and each.term.key not in known]
                ruled = [(_still(measure, each, new), each) for each in others or same]
                ruling, now = min(ruled, key=lambda pair: pair[0].rank)
                if measure.kind == "setting" and _is_left_behind(measure.name, old, new):
                    ruling = Ruling("lost", "it is set on something that is no longer used")
            else:
                ruling, now = self._absent(measure, old, new), None
            yield _outcome(measure, ruling, now, new)

    def _absent(self, measure: Measure, old: Trace, new: Trace) -> Ruling:
        others = (each for each in self._fresh if each.is_safe and each.kind == measure.kind)
        is_replaced = any(
            each.families == measure.families or each.families & measure.families
            for each in others
            if measure.kind == "registration" or "cookie" not in measure.families
        )
        if _label(measure) in self._gained:
            return KEPT
        if is_replaced:
            return Ruling("replaced")
        if measure.kind == "registration":
            guards = (guard for each in new.operations for guard in each.guards)
            is_local = any(measure.name in map(plain, guard.words) for guard in guards)
            return (
                Ruling("replaced") if is_local else Ruling("lost", "it is no longer put in the way")
            )
        holders = _holders(old, measure.name)
        if measure.families & _ON_BY_DEFAULT:
            return Ruling("replaced")
        if measure.term.op in ("name", "attr") and "parser" in measure.families:
            is_unsafe = any(each.sink == "parse" for each in new.operations)
            return Ruling("lost", "the parser no longer uses it") if is_unsafe else Ruling("gone")
        if holders and holders.isdisjoint(each.kind for each in new.operations):
            return Ruling("gone")
        return Ruling("lost", "it is no longer set")

    def switched_off(self, old: Trace | None, new: Trace) -> Iterator[Outcome]:
        """Unsafe settings that are new. They have no lines at the base."""
        earlier = {each.name for each in old.measures if each.is_safe} if old else set()
        for measure in (each for each in new.measures if each.is_safe is False):
            is_fresh = any(each.sites[0] == measure.sites[0] for each in self._fresh)
            was_there = old and any(_label(each) == _label(measure) for each in old.measures)
            if is_fresh and not was_there and measure.name not in earlier:
                # Nobody asks for what happens after an error.
                asked = [
                    e.formula for e in measure.guards if not e.exit and e.formula.text != "raised"
                ]
                if asked and old and is_from_environment(every(asked)):
                    ruling = Ruling("lost", f"it is off when `{shown(every(asked))}`")
                elif asked:
                    ruling = Ruling("optional", f"it is off when `{shown(every(asked))}`")
                elif measure.kind == "exemption" and not old:
                    ruling = Ruling("optional", "new code is exempt from it")
                else:
                    ruling = Ruling("lost", "it is switched off")
                name = f"`{measure.name}`"
                yield Outcome(
                    ruling, measure.name, (), frozenset(), measure.families, name, measure.sites
                )


def _distinct(traces: Iterable[Trace]) -> list[Measure]:
    found = {(m.sites[0], _label(m)): m for trace in traces for m in trace.measures}
    return list(found.values())


def _label(measure: Measure) -> tuple[str, bool | None]:
    return measure.name, measure.is_safe


def _labels(trace: Trace | None) -> set[tuple[str, bool | None]]:
    return set(map(_label, trace.measures)) if trace else set()


def _is_left_behind(name: str, old: Trace, new: Trace) -> bool:
    remaining = _holders(old, name) & {each.kind for each in new.operations}
    return bool(remaining) and not _holders(new, name)


def _holders(trace: Trace, name: str) -> set[str]:
    """The kinds of operation that a setting is passed to, apart from those that set it."""
    held = {each.term for each in trace.measures if each.name == name}
    return {
        operation.kind
        for operation in trace.operations
        if operation.name not in ("store", "return")
        if not any(each in held for each in operation.term.kids)
        if any(each in held for each in operation.term.walk())
    }


def _still(was: Measure, now: Measure, trace: Trace) -> Ruling:
    if now.is_safe is False:
        return Ruling("lost", "it is switched off")
    if now.is_safe is None:
        is_switch = is_from_environment(now.term) and "cookie" not in now.families
        return Ruling("lost" if is_switch else "changed", f"it is now `{shown(now.term)}`")
    if exempt := exempted(was.term, now.term):
        return Ruling("lost", exempt)
    covered = [literals(each.term.keywords.get("routes", NOTHING)) for each in (was, now)]
    if left := sorted((covered[0] - covered[1]) & trace.routes.keys()):
        return Ruling("lost", f"`{left[0]}` is now added after it")
    if "limit" in was.families and (raised := _raised_limit(was.term, now.term)):
        return Ruling("lost", raised)
    if "except" in was.term.keywords and "only" in now.term.keywords:
        named = parts_of(was.term.keywords["except"]) | parts_of(now.term.keywords["only"])
        left = sorted(_ACTIONS.intersection(trace.unit.module.by_name) - named)
        return Ruling("lost", f"`only` leaves out `{left[0]}`") if left else Ruling("replaced")
    before = [each for each in was.guards if not each.refuses]
    after = [each for each in now.guards if not each.refuses]
    known = {each.formula.key for each in before}
    if len(after) > len(before):
        added = every(each.formula for each in after if each.formula.key not in known)
        asks = any(each.op == "call" for each in added.walk())
        if asks and not is_from_environment(added) and not has_input(added):
            return Ruling("optional", f"it now depends on `{shown(added)}`")
        is_switch = is_from_environment(added) or not has_input(added)
        return Ruling("lost" if is_switch else "changed", f"it now depends on `{shown(added)}`")
    return KEPT


def _raised_limit(was: Term, now: Term) -> str:
    """Tuning moves a limit by a few times. Far more than that takes it away."""
    for old, new in zip(was.arguments, now.arguments, strict=False):
        low, high = amount(old), amount(new)
        if low and high and high >= _FAR * low > 0:
            return f"the limit moves from {shown(old)} to {shown(new)}"
    return ""


def _outcome(measure: Measure, ruling: Ruling, now: Measure | None, new: Trace) -> Outcome:
    return Outcome(
        ruling,
        measure.name,
        measure.sites,
        frozenset({*measure.sites, *sites_in([measure.term])}),
        measure.families,
        f"`{new.unit.qualified or new.unit.module.path}`",
        now.sites if now else (),
    )
