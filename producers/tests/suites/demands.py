"""One spelling for each thing that an assertion can demand."""

import re
from dataclasses import replace

from tallygate.analysis.conditions import negate, operands, truth
from tallygate.analysis.conventions import Conventions
from tallygate.analysis.terms import NOTHING, Term, entries, is_literal, names
from tallygate.analysis.values import number
from tallygate.producers.tests.suites.chains import VOCABULARY, chain, meaning, size_of
from tallygate.producers.tests.suites.model import Assertion
from tallygate.producers.tests.tables import pattern, words

_SIGNS = {"==": "equal", "is": "equal", "in": "member", "instanceof": "type"} | {
    ">": "above",
    ">=": "at-least",
    "<": "below",
    "<=": "at-most",
}
_NEGATED_SIGNS = {"!=": "==", "is-not": "is", "not in": "in"}
_OPPOSITES = {"above": "at-most", "at-least": "below", "truthy": "falsy", "true": "false"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_MIRRORED = {"above": "below", "below": "above", "at-least": "at-most", "at-most": "at-least"}
_PREDICATES = ("equal", "contains", "approximate", "type", "empty", "matches", "raises")
UNARY = (
    "zero",
    "single",
    "empty",
    "true",
    "false",
    "truthy",
    "falsy",
    "null",
    "present",
    "called",
    "fail",
)
_OPPOSITE_OF = {"present": "null", "unequal": "equal"}
_ONE_EXPECTED = ("contains", "matches", "type", "same-items")
_ZERO = Term("num", "0")


class Conditions:
    def __init__(self, style: Conventions) -> None:
        self.style = style

    def condition(self, term: Term, negated: bool = False) -> list[Assertion]:
        """The assertions that make a condition hold."""
        value = truth(term)
        is_pair = term.op == "list" and len(term.kids) > 1
        if is_pair or (value is not None and term.op not in ("list", "map")):
            return [Assertion("fail" if value == negated else "trivial", term)]
        if term.op == "not":
            return self.condition(term.kids[0], not negated)
        if term.op == "generator_expression" and not negated:
            return [Assertion("trivial", term)]
        made = (
            self._of_operator(term, negated) if term.op == "bin" else self._of_call(term, negated)
        )
        return [Assertion("falsy" if negated else "truthy", term)] if made is None else made

    def _of_operator(self, term: Term, negated: bool) -> list[Assertion] | None:
        if term.text in ("and", "or"):
            parts = [part for part in operands(term, term.text) if truth(part) is None]
            if (term.text == "and") != negated or len(parts) == 1:
                return [each for part in parts for each in self.condition(part, negated)]
            return [Assertion("either", negate(term) if negated else term)]
        sign = _NEGATED_SIGNS.get(term.text, term.text)
        if kind := _SIGNS.get(sign):
            return self.make(
                kind, negated != (sign != term.text), list(term.kids), strict=sign == "is"
            )
        return None

    def _of_call(self, term: Term, negated: bool) -> list[Assertion] | None:
        """For `all(...)`, and for predicates such as `a.equals(b)` and `re.match(p, s)`."""
        if term.op != "call" or not (links := chain(term)):
            return None
        last, given = links[-1], term.arguments
        if last.name in words(VOCABULARY, "some" if negated else "every") and (
            each := _about_each(term)
        ):
            return [replace(one, guards=each[1]) for one in self.condition(each[0], negated)]
        kind, opposite = meaning(last.name)
        if len(given) < 2 and last.owner is not NOTHING:
            given = [last.owner, *given]
        if kind not in _PREDICATES or len(given) < (1 if kind == "empty" else 2):
            return None
        return self.make(
            kind, negated != opposite, given[::-1] if last.owner.key == "re" else given, term
        )

    def make(
        self,
        kind: str,
        negated: bool,
        given: list[Term],
        call: Term = NOTHING,
        strict: bool = False,
    ) -> list[Assertion]:
        """One spelling for each meaning."""
        subject, *expected = given or [NOTHING]
        if kind in ("true", "false") and self.style.exact_booleans:
            kind, expected = "equal", [Term("const", kind)]
        if kind in ("true", "false", "truthy", "falsy"):
            return self.condition(subject, negated != (kind in ("false", "falsy")))
        if kind == "raises":
            return [_raising(subject, expected, call, negated)]
        if kind in _OPPOSITE_OF:
            kind, negated = _OPPOSITE_OF[kind], not negated
        kind, subject, expected = _in_plain_terms(kind, subject, expected)
        if kind in _MIRRORED:
            return [_bound(_OPPOSITES[kind] if negated else kind, subject, (*expected, _ZERO)[0])]
        if kind in ("equal", "approximate") and expected:
            return self._equality(kind, negated, subject, expected, call, strict)
        if kind in UNARY:
            expected = []
        elif kind in _ONE_EXPECTED and not self.style.several_expected:
            expected = expected[:1]
        return [_other(kind, negated, subject, expected)]

    def _equality(
        self, kind: str, negated: bool, subject: Term, rest: list[Term], call: Term, strict: bool
    ) -> list[Assertion]:
        expected, *extra = rest
        if subject.last_name == "approx" or (is_literal(subject) and not is_literal(expected)):
            subject, expected = expected, subject
        if expected.dotted == "snapshot" and len(expected.arguments) == 1:
            # With inline-snapshot, the argument is the value to compare with.
            expected = expected.arguments[0]
        if expected.last_name == "approx" and expected.arguments:
            kind, call = "approximate", expected
            expected, *extra = expected.arguments
        elif self.style.third_is_tolerance and _tolerance(call, extra, self.style):
            kind = "approximate"
        # If it could never hold, a variable no longer has the value that it began with.
        is_fixed = is_literal(subject) and is_literal(expected)
        if is_fixed and truth(Term("bin", "==", [subject, expected])) is not negated:
            return [Assertion("trivial", subject, (expected,))]
        if not negated and _falls_back_on(subject, expected):
            return [Assertion("either", subject, (expected,))]
        if subject.dotted == "cmp.Diff" and expected.key == '""' and subject.arguments[1:]:
            return self.make("equal", negated, subject.arguments[1::-1])
        if kind == "approximate":
            size = _tolerance(call, extra, self.style) or _default_tolerance(call)
            made = Assertion(_named(kind, negated), subject, (expected,), tolerance=size)
            return [replace(made, spelling=call.last_name)]
        if not negated and (parts := _side_by_side(subject, expected)):
            return [each for part in parts for each in self.make(kind, False, list(part), call)]
        if self._only_restates(subject, expected, strict):
            return self.condition(subject, negated != (expected.text == "false"))
        return [_exact(negated, subject, expected, call)]

    def _only_restates(self, subject: Term, expected: Term, strict: bool) -> bool:
        """Whether comparing with true or false says no more than the subject does by itself."""
        if expected.op != "const" or expected.text == "null":
            return False
        is_predicate = subject.op == "call" and meaning(subject.last_name)[0] in _PREDICATES
        is_exact = self.style.exact_booleans or strict
        return not is_exact or is_predicate or subject.op in ("bin", "not")


def _named(kind: str, negated: bool) -> str:
    return f"not-{kind}" if negated else kind


def _in_plain_terms(kind: str, subject: Term, expected: list[Term]) -> tuple[str, Term, list[Term]]:
    """Writes `is zero` as `== 0`, `has length` as `len() ==`, and `x in xs` as `xs contains x`."""
    if kind == "zero":
        return "equal", subject, [_ZERO]
    if kind in ("single", "length"):
        return "equal", _size(subject), expected if kind == "length" else [Term("num", "1")]
    if kind == "member" and expected and not (expected[0].op == "list" and expected[0].kids):
        return "contains", expected[0], [subject]
    return kind, subject, expected


def _exact(negated: bool, subject: Term, expected: Term, call: Term) -> Assertion:
    if (sized := size_of(subject)) is not None:
        subject = _size(sized)
    if expected.key == "null":
        return Assertion(_named("null", negated), subject)
    if expected.key in ("[]", "{}", '""') or (sized is not None and expected.key == "0"):
        return Assertion(_named("empty", negated), sized or subject)
    kind = "equal"
    if subject.key == expected.key and not negated:
        kind = "mirror"
    elif _has_wildcard(expected):
        kind = "partial" if expected.op != "call" or expected.last_name != "any" else "type"
    return Assertion(_named(kind, negated), subject, (expected,), spelling=call.last_name)


def _other(kind: str, negated: bool, subject: Term, expected: list[Term]) -> Assertion:
    """An assertion that is neither an equality nor a bound. Some of them hold for everything."""
    first = expected[0] if expected else NOTHING
    fits_anything = first.op == "str" and first.text in ("", ".*", "^")
    if kind != "fail" and is_literal(subject) and all(map(is_literal, expected)):
        kind, negated = "trivial", False
    elif kind in ("contains", "matches") and fits_anything and not negated:
        kind = "trivial"
    elif kind == "type" and first.key in ("object", "Object"):
        kind = "not-null"
    return Assertion(_named(kind, negated), subject, tuple(expected))


def with_leniencies(made: list[Assertion], whole: Term) -> list[Assertion]:
    """Notes the options, such as `ignoringFields`, that stand beside the operands."""
    lenient = pattern(VOCABULARY, "lenient")
    found = frozenset(filter(lenient.search, names(whole)))
    if not found:
        return made
    return [replace(each, leniencies=found - names(*each.operands)) for each in made]


def _about_each(call: Term) -> tuple[Term, tuple[Term, ...]] | None:
    """What `all(...)` or `.every(...)` asks of an item, and the filters on the items."""
    given = (*call.arguments, NOTHING)[0]
    if given.op in ("generator_expression", "list_comprehension"):
        return given.kids[0], filters_of(given)
    if given.op != "func":
        return None
    body = given.kids[0]
    while body.op in ("block", "return") and len(body.kids) == 1:
        body = body.kids[0]
    return None if body.op == "block" else (body, filters_of(call.kids[0]))


def filters_of(items: Term) -> tuple[Term, ...]:
    """The conditions in `[x for x in xs if ...]` and `xs.filter(...)`."""
    found = [kid.kids[0] for kid in items.kids if kid.op == "if_clause"]
    filters = (link for link in chain(items) if link.name in ("filter", "Where"))
    return (*found, *(each for link in filters for each in link.arguments[:1] if each.op == "func"))


def _falls_back_on(subject: Term, expected: Term) -> bool:
    """Whether a missing result is replaced by the expected one."""
    if subject.op == "bin" and subject.text in ("or", "??"):
        return subject.kids[1].key == expected.key
    given = subject.arguments
    defaulted = subject.last_name in words(VOCABULARY, "fallbacks") and len(given) > (
        subject.last_name.islower() and "_" not in subject.last_name
    )
    return defaulted and given[-1].key == expected.key


def _side_by_side(subject: Term, expected: Term) -> list[tuple[Term, Term]]:
    """The comparisons that `(a, b) == (1, 2)` and `[1, 2].map(f) == [3, 4]` stand for."""
    items = list(subject.kids) if subject.op == "list" else []
    if subject.last_name == "map" and len(subject.arguments) == 1:
        owner, function = chain(subject)[-1].owner, subject.arguments[0]
        if owner.op == "list" and function.op == "name":
            items = [Term("call", "", [function, each]) for each in owner.kids]
    if expected.op != "list" or len(items) != len(expected.kids):
        return []
    return list(zip(items, expected.kids, strict=True))


def _size(term: Term) -> Term:
    return Term("call", "", [Term("name", "len"), term])


def _has_wildcard(term: Term) -> bool:
    wild = words(VOCABULARY, "wildcards")
    return any(
        each.text in wild and (each.text == "ANY" or bool(names(each) & {"expect", "mock"}))
        for each in term.walk()
        if each.op in ("name", "attr")
    )


def type_arguments(call: Term) -> list[Term]:
    generic = call.kids[0] if call.op == "call" else call
    return list(generic.kids[1].kids) if generic.op == "generic" else []


def _raising(subject: Term, expected: list[Term], call: Term, negated: bool) -> Assertion:
    message = call.keywords.get("match", NOTHING)
    kinds = type_arguments(call)
    for each in expected:
        if each.op in ("str", "format"):
            message = each if message is NOTHING else message
        elif each.op == "map":
            message = entries(each).get("message", message)
            kinds += [value for key, value in entries(each).items() if key != "message"]
        else:
            kinds += each.kids if each.op == "list" else [each]
    if call.last_name == "RaisesGroup":
        # It demands an ExceptionGroup, and says more about it, as a message does of an error.
        message = Term("list", "", [*kinds, message])
        kinds = [Term("name", "ExceptionGroup")]
    return Assertion(
        _named("raises", negated), subject, tuple(kinds), message=message, spelling=call.last_name
    )


def _bound(kind: str, subject: Term, limit: Term) -> Assertion:
    if is_literal(subject):
        kind, subject, limit = _MIRRORED[kind], limit, subject
    size, sized = number(limit), size_of(subject)
    if is_literal(subject):
        return Assertion("trivial", subject, (limit,))
    if sized is not None and size is not None and kind in ("above", "at-least"):
        least = size + (kind == "above")
        if least <= 1:
            return Assertion("not-empty" if least > 0 else "trivial", sized)
    if kind in ("below", "at-most") and subject.last_name.lower() == "abs" and size is not None:
        gap = (subject.arguments or [chain(subject)[-1].owner])[0]
        if gap.op == "bin" and gap.text == "-":
            return Assertion("approximate", gap.kids[0], (gap.kids[1],), tolerance=(("abs", size),))
    return Assertion(kind, subject if sized is None else _size(sized), (limit,))


def _tolerance(call: Term, extra: list[Term], style: Conventions) -> tuple[tuple[str, float], ...]:
    """The absolute and relative error that a call allows, where it says."""
    given = dict(call.keywords)
    if extra:
        first = extra[0].arguments[0] if extra[0].arguments else extra[0]
        whole = (
            first.text.isdigit() and style.whole_tolerance_is_digits and call.last_name == "Equal"
        )
        counts_digits = whole or call.last_name in ("toBeCloseTo", "assertAlmostEqual")
        relative = call.last_name in ("approx", "InEpsilon", "allclose", "assert_allclose")
        given["places" if counts_digits else "rel" if relative else "abs"] = first
    sizes = {}
    for name, value in given.items():
        if (size := number(value)) is None:
            continue
        if name in words(VOCABULARY, "digits"):
            sizes["abs"] = 0.5 * 10 ** -max(-300, min(size, 300))
        elif name in words(VOCABULARY, "tolerances"):
            sizes["rel" if re.search("rel|rtol", name) else "abs"] = size
    return tuple(sorted((name, size) for name, size in sizes.items() if size))


def _default_tolerance(call: Term) -> tuple[tuple[str, float], ...]:
    defaults = {"toBeCloseTo": ("abs", 0.005), "assertAlmostEqual": ("abs", 5e-8)}
    return (defaults.get(call.last_name, ("rel", 1e-6)),)
