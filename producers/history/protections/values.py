"""Which inputs a value is made from, and what is done to each on the way."""

import operator
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tallygate.analysis.symbolic import Input, has_input, remembered
from tallygate.analysis.terms import SCALARS, Term
from tallygate.core.regexes import lazy_regex
from tallygate.producers.history.protections.vocabulary import meaning, names_in, plain, says

Source = tuple[str, ...]
"""An input and the members that are read from it, such as `request`, `args`, `"name"`."""

ESCAPES = frozenset({"html", "shell", "sql", "url", "regex", "cleaner"})
CLEANERS = ESCAPES | {"basename", "number", "bound"}
NORMALISERS = frozenset({"resolve", "fold", "decode", "basename"})

_MOST_USES = 16
# A longer pattern looks for some text, and does not take a character out wherever it stands.
_ONE_CLASS = lazy_regex(r"[/#~(]*\[(?:[^]\\]|\\.)+\][+*)/#~]*[a-z]{0,3}")
_SLOT = lazy_regex(r"%[-+ #.\d]*(.)")
_DANGEROUS = frozenset("<>\"'&\n\r\\/;`\0")
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": lambda base, power: float(base**power),
    "<<": lambda base, power: float(base * 2**power),
}
_LARGEST_NAMES = {"max", "maxvalue", "intmax", "uintmax", "sizemax", "phpintmax", "maxsafeinteger"}
_LARGEST_NAMES |= {"infinity", "inf", "maxsize", "maxint", "maxint32", "maxint64", "uint32max"}


class Use(NamedTuple):
    """One occurrence of an input in a value."""

    source: Source
    wrappers: tuple[Term, ...]
    """The calls and operations around it, outermost first."""

    @property
    def kinds(self) -> set[str]:
        return {kind for each in self.wrappers if (kind := kind_of(each))}


@remembered
def source_of(term: Term) -> Source | None:
    if isinstance(term, Input):
        return (term.text,)
    step = None
    if term.op == "attr":
        step = term.text
    elif term.op == "each":
        step = "*"
    elif term.op == "index" and not any(map(has_input, term.kids[1:])):
        step = ",".join(kid.key for kid in term.kids[1:])
    elif _is_getter(term):
        base = source_of(term.kids[0].kids[0])
        return base and (*base, term.kids[1].key if term.kids[1:] else term.last_name)
    base = source_of(term.kids[0]) if step is not None else None
    return (*base, step) if base and step is not None else None


def _is_getter(term: Term) -> bool:
    if term.op != "call" or term.kids[0].op != "attr" or kind_of(term):
        return False
    return all(kid.op in SCALARS for kid in term.kids[1:])


@remembered
def uses_in(term: Term) -> list[Use]:
    if source := source_of(term):
        return [Use(source, ())]
    kids = term.kids[1:] if term.op == "choice" else term.kids
    if term.op == "call" and term.kids[0].op == "attr":
        kids = [term.kids[0].kids[0], *kids[1:]]
    inner = [use for kid in kids if has_input(kid) for use in uses_in(kid)]
    return [Use(use.source, (term, *use.wrappers)) for use in inner[:_MOST_USES]]


def sources_in(*terms: Term) -> set[Source]:
    return {use.source for term in terms for use in uses_in(term)}


def overlaps(one: Source, other: Source) -> bool:
    """Whether one is a part of the other. An object's members are taken one by one."""
    shared = min(len(one), len(other))
    is_whole_object = shared == 1 and len(one) != len(other) and one[0] in ("self", "this")
    return one[:shared] == other[:shared] and not is_whole_object


def meet(ours: Iterable[Source], theirs: Iterable[Source]) -> bool:
    others = list(theirs)
    return any(overlaps(one, other) for one in ours for other in others)


@remembered
def kind_of(term: Term) -> str:
    """What an operation does to a value, as a key of `[transforms]` or a few more."""
    if term.op == "bin":
        return {"%": "bound", "&": "bound", "or": ""}.get(term.text, "arithmetic")
    if term.op != "call":
        return ""
    name, dotted = plain(term.last_name), plain(term.kids[0].dotted)
    # Node's `path.join` and Go's `filepath.Join` tidy the result. Python's `os.path.join` does not.
    if dotted in ("path.join", "filepath.join"):
        return "resolve"
    # Java's `resolve` only joins, and Python's takes no argument.
    if name == "resolve" and term.arguments and dotted != "path.resolve":
        return ""
    if name == "decode" and not any(part in dotted for part in ("url", "uri", "64", "html")):
        return "view"
    if name == "encode" and says("entities", dotted):
        return "html"
    # Rails has `params.expect(user: [:name])`.
    if name == "expect" and term.keywords:
        return "cleaner"
    if name in ("min", "clamp", "take"):
        return "bound"
    if name == "escape" and dotted.startswith(("re.", "regex", "shell")):
        return "shell" if dotted.startswith("shell") else "regex"
    return meaning("transforms", name) or ("cleaner" if says("cleaner", term.last_name) else "")


def sink_of(name: str, term: Term) -> str:
    """The kind of an operation that input can abuse, as a key of `[sinks]`."""
    owner = (
        term.kids[0].kids[0].last_name if term.op == "call" and term.kids[0].op == "attr" else ""
    )
    if plain(name) == "fetch" and owner not in ("", "window", "globalThis"):
        return ""
    # Servers, tasks and tests are run too.
    if plain(name) == "run" and owner and not says("runners", owner):
        return ""
    is_client = plain(owner) in ("http", "https") or says("clients", owner)
    is_request = is_client and plain(name) in ("get", "post", "put", "head", "request")
    return (
        "request"
        if is_request and plain(owner) not in ("session", "cache")
        else meaning("sinks", name)
    )


def is_resolved(path: Term) -> bool:
    """Whether it is a normalised path, and not some other value that was found by one."""
    for use in uses_in(path):
        kinds = (kind_of(each) for each in use.wrappers if each.op == "call")
        telling = (each for each in kinds if each not in ("view", "fold", "trim", "replace"))
        if next(telling, "") == "resolve":
            return True
    return False


def is_joined(use: Use) -> bool:
    return any(w.op == "join" or plain(w.last_name) in ("format", "sprintf") for w in use.wrappers)


def cleanings(use: Use) -> dict[str, Term]:
    """How an input is made harmless, each with the call that does it.

    Replacing a character counts by itself, since each one that is left out is a hole.
    """
    found: dict[str, Term] = {}
    for wrapper in use.wrappers:
        if (kind := kind_of(wrapper)) in CLEANERS:
            found[kind] = wrapper
        elif _formats_as_number(wrapper, use.source):
            found["number"] = wrapper
        elif kind == "replace" and (sought := _first_text(wrapper)) is not None:
            is_set = len(_unescaped(sought)) <= 2 or not any(map(str.isalpha, _unescaped(sought)))
            is_set = (is_set and ".*" not in sought and ".+" not in sought) or bool(
                _ONE_CLASS.fullmatch(sought)
            )
            marks = _DANGEROUS.intersection(_unescaped(sought) if is_set else "")
            is_negated = sought.startswith("[^")
            found |= (
                {"cleaner": wrapper} if is_negated else {f"`{m}`": wrapper for m in sorted(marks)}
            )
    return found


def _formats_as_number(call: Term, source: Source) -> bool:
    """Whether `sprintf` is told to write the input with `%d` or the like, wherever it stands."""
    given = call.arguments
    if plain(call.last_name) != "sprintf" or not given or given[0].op != "str":
        return False
    slots = _SLOT.findall(given[0].text.replace("%%", ""))
    ours = [
        slot for slot, held in zip(slots, given[1:], strict=False) if source in sources_in(held)
    ]
    return len(slots) == len(given) - 1 and bool(ours) and set(ours) <= set("dfux")


def _first_text(call: Term) -> str | None:
    """What a replacement looks for."""
    for argument in [*call.arguments[:2], *call.kids[0].kids]:
        if not has_input(argument):
            texts = [each.text for each in argument.walk() if each.op == "str"]
            return "".join(texts) if texts else None
    return None


def _unescaped(text: str) -> str:
    for written, meant in (("\\\\", "\1"), ("\\n", "\n"), ("\\r", "\r"), ("\\0", "\0"), ("\\", "")):
        text = text.replace(written, meant)
    return text.replace("\1", "\\")


def amount(term: Term) -> float | None:
    """The value of a number, of arithmetic on numbers, or of a name such as `u32::MAX`."""
    try:
        if term.op == "num":
            return float(term.text)
        if term.op in ("bin", "join") and len(term.kids) == 2:
            left, right = map(amount, term.kids)
            if left is not None and right is not None:
                return float(_ARITHMETIC[term.text or "+"](left, right))
    except (ValueError, ArithmeticError, TypeError, KeyError):
        return None
    is_standard = term.op == "attr" or "_" in term.text or term.text == "Infinity"
    if term.op in ("name", "attr") and is_standard and plain(term.text) in _LARGEST_NAMES:
        return None if has_input(term) or term.text == "MAX_SIZE" else 2.0**63
    return float("inf") if term.key == 'float("inf")' else None


def is_failure(term: Term) -> bool:
    """Whether a value reports an error: `Err(...)`, `-1`, `errors.New(...)`, a status of 403."""
    if term.op == "list":
        return bool(term.kids) and (is_failure(term.kids[-1]) or _is_status(term.kids[0]))
    if term.op == "num":
        return term.text.startswith("-") or _is_status(term)
    if term.op in ("name", "attr", "call", "struct_expression"):
        head = term.kids[0] if term.op == "struct_expression" else term
        if says("failure", head.dotted) or (term.op == "call" and _has_status(term)):
            return True
        return term.op == "call" and any(map(is_failure, _wrapped(term)))
    return False


def _wrapped(call: Term) -> list[Term]:
    """The errors in `next(new Error())`, `head :forbidden` and `res.status(403).end()`."""
    inner = [each.kids[0] if each.op == "kw" else each for each in call.kids[1:]]
    named = [Term("name", each.text) for each in inner if each.op == "str" and " " not in each.text]
    calls = [each for each in [*inner, *call.kids[0].kids] if each.op in ("call", "attr")]
    return [*calls, *(named if plain(call.last_name) in ("head", "render", "halt") else ())]


def _is_status(term: Term) -> bool:
    return term.op == "num" and len(term.text) == 3 and term.text[0] in "45" and term.text[1] < "3"


def _has_status(call: Term) -> bool:
    if meaning("sinks", call.last_name) or meaning("transforms", call.last_name):
        return False
    return any(_is_status(each.kids[0] if each.op == "kw" else each) for each in call.kids[1:])


def is_from_environment(term: Term) -> bool:
    return any(says("environment", name) for name in names_in(term))
