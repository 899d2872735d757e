"""What RSpec's matchers and Minitest's assertions demand."""

from tallygate.analysis import dialects as to
from tallygate.analysis.terms import NOTHING, Definition, Term

# Minitest's, by what follows `assert` or `refute`.
_ASSERTIONS = to.signatures(
    {
        "truthy 0": "_",
        "equal 1 0": "_equal _same",
        "null 0": "_nil",
        "empty 0": "_empty",
        "contains 0 1": "_includes _include",
        "matches 1 0": "_match",
        "not-matches 1 0": "_no_match",
        "type 1 0": "_instance_of _kind_of",
        "approximate 1 0 abs=2": "_in_delta",
        "approximate 1 0 rel=2": "_in_epsilon",
    }
)
# RSpec's, and Minitest's expectations by what follows `must_` or `wont_`.
_MATCHERS = to.signatures(
    {
        "equal": "eq eql equal be be_same_as",
        "null": "be_nil",
        "empty": "be_empty",
        "zero": "be_zero",
        "above": "be_positive",
        "below": "be_negative",
        "truthy": "be_truthy",
        "falsy": "be_falsey be_falsy",
        "contains": "include start_with end_with have_content have_text",
        "matches": "match",
        "same-items": "match_array",
        "partial": "have_key",
        "type": "be_a be_an be_kind_of be_a_kind_of be_instance_of be_an_instance_of",
        "between": "be_between",
    }
)
_BOUNDS = {">": "above", ">=": "at-least", "<": "below", "<=": "at-most", "==": "equal"}
_VERBS = {"to": False, "should": False, "not_to": True, "to_not": True, "should_not": True}
_COUNTS = ("once", "twice", "thrice", "exactly")


def assertion(call: Term) -> Term | None:
    """The demand that a call makes, if it is an assertion."""
    word, owner, line = call.last_name, to.receiver(call), call.line
    if word in _VERBS and call.arguments:
        return _expectation(word, owner, call)
    if word.startswith(("must_", "wont_")) and owner is not NOTHING:
        wrapped = owner.last_name in ("_", "value", "expect") and owner.arguments
        subject = owner.arguments[0] if wrapped else owner
        return _spec(word, subject, _given(call), line)
    if owner is not NOTHING:
        return None
    if word == "flunk":
        return to.demand("fail", word, line)
    if word.startswith(("assert", "refute")):
        return _minitest(word, _given(call), line)
    return None


def _given(call: Term) -> list[Term]:
    """Its arguments, with the keywords as the one hash that they are."""
    pairs = [Term("pair", "", [to.text(key), value]) for key, value in call.keywords.items()]
    plain = [each for each in call.arguments if not isinstance(each, Definition)]
    blocks = [each for each in call.arguments if isinstance(each, Definition)]
    return [*plain, *([Term("map", "", pairs)] if pairs else []), *blocks]


def _minitest(word: str, given: list[Term], line: int) -> Term | None:
    rest = word[6:]
    negated = word.startswith("refute") or rest.startswith("_not_") or rest == "_not"
    rest = (rest.removeprefix("_not") if negated else rest) or "_"
    if rest in ("_raises", "_raise", "_nothing_raised") and given:
        kinds = [each for each in given[:-1] if each.op in ("name", "attr")]
        kind = "not-raises" if rest == "_nothing_raised" else "raises"
        return to.demand(kind, word, line, given[-1], *kinds)
    if rest in ("_predicate", "_operator") and given[1:]:
        return _operation(word, negated, given[0], given[1:], line)
    if rest not in _ASSERTIONS or not given:
        return None
    made = to.by_signature(_ASSERTIONS[rest], word, line, given)
    return _plain(to.opposite(made.text, negated), made.kids[0])


def _operation(word: str, negated: bool, subject: Term, given: list[Term], line: int) -> Term:
    """`assert_operator a, :>, b` and `assert_predicate a, :valid?`."""
    sign = given[0].text
    if sign in _BOUNDS and given[1:]:
        return to.demand(to.opposite(_BOUNDS[sign], negated), word, line, subject, given[1])
    asked = to.method(subject, sign, *(given[1:2] if "operator" in word else ()))
    return to.demand(to.opposite("truthy", negated), word, line, asked)


def _spec(word: str, subject: Term, given: list[Term], line: int) -> Term:
    rest, negated = word[5:], word.startswith("wont")
    if rest == "raise":
        return to.demand("raises", word, line, subject, *(e for e in given if e.op != "str"))
    if rest == "be" and given:
        return _operation(word, negated, subject, given, line)
    if rest in ("be_close_to", "be_within_delta", "be_within_epsilon"):
        size = "rel" if rest.endswith("epsilon") else "abs"
        return to.by_signature(f"approximate 0 1 {size}=2", word, line, [subject, *given])
    kind = to.opposite(_MATCHERS.get(rest, "other"), negated)
    return _plain(kind, to.call(word, line, subject, *given[:1]))


def _plain(kind: str, call: Term) -> Term:
    """A method ending in `?` answers true or false, so comparing with those adds nothing."""
    given = call.arguments
    if kind == "equal" and given[1:] and given[0].last_name.endswith("?"):
        kind = {"true": "truthy", "false": "falsy"}.get(given[1].key, kind)
    return Term("demand", kind, [call], call.line)


def _expectation(verb: str, target: Term, call: Term) -> Term | None:
    word, line, matcher = target.last_name, call.line, call.arguments[0]
    if word.startswith("allow") and target.arguments:
        received = to.first(to.links(matcher)[0].arguments)
        return to.call("stub", line, target.arguments[0], received, matcher)
    if word in ("expect", "expect_any_instance_of") and target.arguments:
        subject = target.arguments[0]
    elif word == "is_expected" or (target is NOTHING and verb.startswith("should")):
        subject = to.name("subject")
    elif verb.startswith("should"):
        subject = target
    else:
        return None
    made = _matched(subject, matcher, _VERBS[verb], line)
    # A block, as in `raise_error(E) { |error| ... }`, may hold more assertions.
    blocks = [each for each in call.arguments[1:] if isinstance(each, Definition)]
    return to.block([made, *blocks], line) if blocks else made


def _matched(subject: Term, matcher: Term, negated: bool, line: int) -> Term:
    def demand(kind: str, *operands: Term, **options: Term) -> Term:
        return to.demand(to.opposite(kind, negated), word, line, *operands, **options)

    chain = to.links(matcher)
    word, given = chain[0].last_name, _given(chain[0])
    said = {each.last_name: to.first(_given(each)) for each in chain[1:]}
    joiner = matcher.last_name if chain[1:] else {"&": "and", "|": "or"}.get(matcher.text, "")
    if joiner in ("and", "or") and len(matcher.kids) == 2:
        left = to.receiver(matcher) if chain[1:] else matcher.kids[0]
        parts = [_matched(subject, each, negated, line) for each in (left, matcher.kids[1])]
        either = Term("bin", "or", [to.first(part.kids) for part in parts])
        return to.block(parts, line) if joiner == "and" else demand("truthy", either)
    if matcher.op == "bin" and matcher.text in _BOUNDS:
        word = "be"
        return demand(_BOUNDS[matcher.text], subject, matcher.kids[1])
    if word in ("raise_error", "raise_exception"):
        blocks = [each for each in given if isinstance(each, Definition)]
        stated = [each for each in given if each not in blocks]
        made = demand("raises", subject, *stated, match=said.get("with_message", NOTHING))
        return to.block([made, *blocks], line)
    if word == "be_within" and given and said:
        if "percent_of" in said:
            share = Term("bin", "/", [given[0], Term("num", "100")])
            return demand("approximate", subject, said["percent_of"], rel=share)
        return demand("approximate", subject, said.get("of", NOTHING), abs=given[0])
    if word in ("receive", "have_received") and given:
        return _received(Term("attr", given[0].text, [subject]), chain, negated, line)
    if word == "have_attributes" and to.first(given).op == "map":
        pairs = (each.kids for each in given[0].kids if each.op == "pair")
        return to.block([demand("equal", to.method(subject, k.text), v) for k, v in pairs], line)
    if word == "change":
        return _changed(Term("list", "", [subject, *given]), said, negated, line)
    if word == "all" and given:
        return _matched(Term("index", "", [subject, to.name("each")]), given[0], negated, line)
    return _plainly_matched(subject, chain, negated, line)


def _plainly_matched(subject: Term, chain: list[Term], negated: bool, line: int) -> Term:
    """For a matcher that only compares its subject with its arguments."""

    def demand(kind: str, *operands: Term) -> Term:
        return to.demand(to.opposite(kind, negated), word, line, *operands)

    word, given = chain[0].last_name, _given(chain[0])
    if word == "contain_exactly":
        return demand("same-items", subject, Term("list", "", given))
    if word == "be" and not given:
        return demand("truthy", subject)
    if word == "match" and to.first(given).op in ("list", "map"):
        return demand("equal", subject, *given)
    if word == "have_http_status" and given:
        return demand("equal", Term("attr", "status", [subject]), given[0])
    if word in _MATCHERS:
        operands = given or [Term("num", "0")] * (word in ("be_positive", "be_negative"))
        return _plain(
            to.opposite(_MATCHERS[word], negated), to.call(word, line, subject, *operands)
        )
    if word.startswith("be_") and not chain[1:]:
        return demand("truthy", to.method(subject, f"{word[3:]}?", *given))
    return demand("other", subject, *given, *(e for link in chain[1:] for e in _given(link)))


def _received(subject: Term, chain: list[Term], negated: bool, line: int) -> Term:
    said = {each.last_name: _given(each) for each in chain[1:]}
    if negated or "never" in said:
        return to.demand("not-called", "receive", line, subject)
    # Without a count, RSpec expects one call.
    counts = [
        to.first(said[each]) if said[each] else to.text(each) for each in _COUNTS if each in said
    ]
    count = [each for each in counts if each.text not in ("once", "1")]
    if "at_most" in said:
        kind = "called-at-most"
    elif "with" in said:
        kind = "called-with" if "at_least" in said else "called-once-with"
    else:
        kind = "called" if "at_least" in said else "called-times"
    return to.demand(kind, "receive", line, subject, *said.get("with", ()), *count)


def _changed(subject: Term, said: dict[str, Term], negated: bool, line: int) -> Term:
    change, zero = to.call("change", line, subject), Term("num", "0")
    kinds = {"by": "equal", "by_at_least": "at-least", "by_at_most": "at-most"}
    stated = [
        to.demand(kinds[key], "change", line, change, value)
        if key in kinds
        else to.demand("equal", "change", line, Term("attr", key, [change]), value)
        for key, value in said.items()
    ]
    plain = to.demand(to.opposite("not-equal", negated), "change", line, change, zero)
    return to.block(stated, line) if stated else plain
