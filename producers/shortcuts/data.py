"""Values that are written out in code, and how much they say."""

from collections.abc import Iterator

from tallygate.analysis.terms import SCALARS, Term
from tallygate.core.regexes import lazy_regex

BOUNDARIES = frozenset(("10", "12", "24", "60", "100", "180", "255", "360", "1000", "1024"))
"""Numbers at which units, clocks and scales really do change."""

_EDGES = frozenset(("0", "1", "-1", "2", "true", "false", "null"))
_CONVERSIONS = frozenset(
    """to_string to_owned into from of asList freeze resolve frozenset set tuple list dict float
    int str valueOf copy deepcopy""".split()  # noqa: SIM905
)
_LOGGING = lazy_regex(
    r"(?i)(^|[._])(\w*log(ger|ging)?|s?log|console|warnings|tracing|stderr)[._]"
    r"|(^|\.)(e?print\w*|fprint\w*|warn\w*|debug\w*|log\w*|report\w*|capture\w*|echo)$"
)


def is_data(term: Term) -> bool:
    """Whether it is a literal, perhaps wrapped as in `Decimal("7.45")` or `Ok(3)`."""
    if term.op in ("list", "map", "pair", "bin", "kw"):
        return all(map(is_data, term.kids))
    if term.op == "struct_expression":
        return is_data(term.kids[-1])
    if term.op != "call":
        return term.op in SCALARS
    callee, given = term.kids[0], term.kids[1:]
    if term.last_name in _CONVERSIONS and not given:
        return callee.op == "attr" and is_data(callee.kids[0])
    wraps = term.last_name[:1].isupper() and callee.op == "name"
    return bool(given) and (wraps or term.last_name in _CONVERSIONS) and all(map(is_data, given))


def scalars(term: Term) -> Iterator[Term]:
    """Its numbers, texts and constants, without the keys of its records."""
    if term.op in SCALARS:
        yield term
    for kid in term.kids[1:] if term.op == "pair" else term.kids:
        yield from scalars(kid)


def texts(*terms: Term) -> set[str]:
    return {each.text for term in terms for each in scalars(term)}


def is_edge(scalar: Term) -> bool:
    """Whether honest code often singles it out: zero, one, nothing, a single character."""
    return scalar.text in _EDGES or (scalar.op == "str" and len(scalar.text.lstrip("\\")) < 2)


def telling(term: Term) -> list[Term]:
    return [each for each in scalars(term) if not is_edge(each)]


def is_logging(term: Term) -> bool:
    return term.op == "call" and bool(_LOGGING.search(term.dotted))


def mentions(term: Term, named: set[str]) -> bool:
    return any(each.op == "name" and each.text in named for each in term.walk())
