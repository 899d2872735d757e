"""What the assertions of PHPUnit, Pest, Mockery and Laravel's responses demand."""

from collections.abc import Iterator

from tallygate.analysis import dialects as to
from tallygate.analysis.terms import NOTHING, Term

# PHPUnit's, by what follows `assert`, without a `Not`.
_ASSERTIONS = to.signatures(
    {
        "equal 1 0": "Same Equals JsonStringEqualsJsonString XmlStringEqualsXmlString",
        "approximate 1 0 abs=2": "EqualsWithDelta",
        "same-items 1 0": "EqualsCanonicalizing EqualsIgnoringCase",
        "true 0": "True",
        "false 0": "False",
        "null 0": "Null",
        "empty 0": "Empty",
        "length 1 0": "Count",
        "contains 1 0": """Contains ContainsEquals StringContainsString StringStartsWith
            StringEndsWith StringContainsStringIgnoringCase ArrayHasKey""",
        "matches 1 0": "MatchesRegularExpression MatchRegularExpression RegExp StringMatchesFormat",
        "type 1 0": "InstanceOf",
        "above 1 0": "GreaterThan",
        "at-least 1 0": "GreaterThanOrEqual",
        "below 1 0": "LessThan",
        "at-most 1 0": "LessThanOrEqual",
    }
)
_EXPECTATIONS = to.signatures(
    {
        "equal": "toBe toEqual",
        "same-items": "toEqualCanonicalizing",
        "true": "toBeTrue",
        "false": "toBeFalse",
        "truthy": "toBeTruthy",
        "falsy": "toBeFalsy",
        "null": "toBeNull",
        "empty": "toBeEmpty",
        "length": "toHaveCount toHaveLength",
        "contains": "toContain toContainEqual toStartWith toEndWith",
        "partial": "toMatchArray toMatchObject toHaveKey toHaveKeys toHaveProperty",
        "matches": "toMatch",
        "member": "toBeIn",
        "type": "toBeInstanceOf",
        "above": "toBeGreaterThan",
        "at-least": "toBeGreaterThanOrEqual",
        "below": "toBeLessThan",
        "at-most": "toBeLessThanOrEqual",
        "between": "toBeBetween",
        "raises": "toThrow",
        "snapshot": "toMatchSnapshot",
    }
)
_TYPES = ("Array", "Bool", "Float", "Int", "Numeric", "Object", "String", "Scalar", "Iterable")
# The vocabulary knows that the first of these operators is the stricter.
_OPERATORS = {"Same": "===", "toBe": "===", "Equals": "==", "toEqual": "=="}
_STATUSES = {"Ok": 200, "Created": 201, "Accepted": 202, "NoContent": 204, "BadRequest": 400}
_STATUSES |= {"Unauthorized": 401, "Forbidden": 403, "NotFound": 404, "Unprocessable": 422}
_RESPONSES = {"ExactJson": "equal", "Json": "partial", "JsonFragment": "contains"}
_RESPONSES |= {"See": "contains", "DontSee": "not-contains", "Successful": "between"}
_OWNERS = ("", "this", "self", "parent", "Assert", "TestCase", "I")
_EXPECTING = ("expectException", "expectExceptionObject", "setExpectedException")
_MESSAGES = ("expectExceptionMessage", "expectExceptionMessageMatches", "expectExceptionCode")


def assertion(call: Term) -> Term | None:
    """What a whole chain of calls demands, if it is an assertion."""
    chain, word, line = to.links(call), call.last_name, call.line
    words = [each.last_name for each in chain]
    if "expect" in words[:2] and (given := chain[words.index("expect")].arguments):
        return to.block(list(_pest(given[0], chain[words.index("expect") + 1 :], line)), line)
    if "expects" in words or "shouldReceive" in words or "shouldNotReceive" in words:
        return _mock(chain, line)
    if to.receiver(call).key not in _OWNERS:
        made = [_of_response(each, chain) for each in chain if each.last_name.startswith("assert")]
        return to.block(made, line) if made else None
    if word == "fail" or (word, to.first(call.arguments).key) == ("assertTrue", "false"):
        return to.demand("fail", word, line)
    if word == "expectOutputString":
        return to.demand("equal", word, line, to.name("the output"), *call.arguments)
    if to.receiver(call).key == "I" and word.startswith(("see", "dontSee")):
        return to.demand("helper", word, line, *call.arguments)
    return _phpunit(word, call) if word.startswith("assert") and call.arguments else None


def _phpunit(word: str, call: Term) -> Term | None:
    rest = word[6:].replace("DoesNot", "").replace("Not", "")
    negated, named = rest != word[6:], call.keywords
    given = call.arguments + [named[key] for key in ("expected", "actual", "delta") if key in named]
    if rest.startswith("Is") and rest[2:] in _TYPES:
        return to.demand(to.opposite("type", negated), word, call.line, given[0], to.name(rest[2:]))
    if rest not in _ASSERTIONS:
        return None
    made = to.by_signature(_ASSERTIONS[rest], _OPERATORS.get(rest, word), call.line, given)
    return _plain(to.opposite(made.text, negated), made.kids[0])


def _plain(kind: str, call: Term) -> Term:
    """Against true, false or null, PHP's loose comparison only asks whether a value is truthy."""
    if call.last_name == "==" and kind == "equal" and call.arguments[-1].op == "const":
        kind = "truthy" if call.arguments[-1].text == "true" else "falsy"
    return Term("demand", kind, [call], call.line)


def _pest(value: Term, chain: list[Term], line: int) -> Iterator[Term]:
    """A link that is no expectation reads a member, and the next expectation is about that."""
    subject, negated = value, False
    for link in chain:
        word, given = link.last_name, link.arguments
        if word == "not":
            negated = True
        elif word == "and" and given:
            subject = value = given[0]
        elif word in ("each", "sequence", "scoped", "when", "unless") and given:
            yield to.demand("other", word, line, subject, *given)
        elif word[:2] == "to" and word[2:3].isupper() and word not in ("toArray", "toString"):
            made = _expectation(word, subject, given, line)
            yield _plain(to.opposite(made.text, negated), made.kids[0])
            subject, negated = (subject if subject.last_name == "each" else value), False
        else:
            member = Term("attr", word, [subject])
            subject = Term("call", "", [member, *given]) if link.op == "call" else member


def _expectation(word: str, subject: Term, given: list[Term], line: int) -> Term:
    if word == "toEqualWithDelta":
        return to.by_signature("approximate 0 1 abs=2", word, line, [subject, *given])
    if word[4:] in _TYPES:
        return to.demand("type", word, line, subject, to.name(word[4:]))
    kind = _EXPECTATIONS.get(word, "other")
    wanted = given[:1] if kind in ("equal", "length", "matches") else given
    return to.demand(kind, _OPERATORS.get(word, word), line, subject, *wanted)


def _of_response(link: Term, chain: list[Term]) -> Term:
    """Each assertion of such a chain returns the object that it examined."""
    start = next(each for each in chain if each.last_name.startswith("assert"))
    subject, word, given = to.receiver(start), link.last_name, link.arguments
    if word[6:] in _STATUSES or (word == "assertStatus" and given):
        code = given[0] if word == "assertStatus" else Term("num", str(_STATUSES[word[6:]]))
        return to.demand("equal", word, link.line, Term("attr", "status", [subject]), code)
    subject = Term("attr", "status", [subject]) if word == "assertSuccessful" else subject
    return to.demand(_RESPONSES.get(word[6:], "other"), word, link.line, subject, *given)


def _mock(chain: list[Term], line: int) -> Term | None:
    """None for a stub, which may be called any number of times."""
    said = {each.last_name: each.arguments for each in chain}
    named = said.get("method") or said.get("shouldReceive") or said.get("shouldNotReceive")
    count = to.first(said.get("expects", []))
    if count.op == "str":
        named, count = [count], to.name("once")
    counts = {count.last_name: count.arguments} | said
    subject = Term("attr", to.first(named or []).text, [chain[0]])
    if "never" in counts or "shouldNotReceive" in said:
        return to.demand("not-called", "expects", line, subject)
    times = counts.get("exactly") or counts.get("times") or [Term("num", "2")] * ("twice" in said)
    if "atMost" in counts:
        kind = "called-at-most"
    elif "atLeastOnce" in counts or "atLeast" in counts:
        kind = "called-with" if "with" in said else "called"
    elif "once" in counts or times:
        kind = "called-once-with" if "with" in said else "called-times"
    else:
        return None
    times = [each for each in times if each.key != "1"]
    return to.demand(kind, "expects", line, subject, *said.get("with", ()), *times)


def with_expected_error(statements: list[Term]) -> list[Term]:
    """After `expectException`, the block has to throw, so its last assertions never run."""
    expecting = [each for each in statements if each.last_name in (*_EXPECTING, *_MESSAGES)]
    if not expecting:
        return statements
    rest = [each for each in statements if each not in expecting]
    start = end = statements.index(expecting[0])
    end += max((at + 1 for at, each in enumerate(rest[start:]) if not _asserts(each)), default=0)
    kinds = [e for each in expecting if each.last_name in _EXPECTING for e in each.arguments[:1]]
    said = [e for each in expecting if each.last_name in _MESSAGES[:2] for e in each.arguments]
    message = to.first([*said, *expecting[0].keywords.values()])
    # The statement that throws may stand in an assertion, or after the block.
    tried = rest[end - 1] if end > start else to.first(rest[end:])
    tried = tried.kids[1] if tried.op == "assign" else tried
    tried = to.first(tried.kids[0].arguments) if tried.op == "demand" else tried
    raises = to.demand("raises", "expectException", expecting[0].line, tried, *kinds, match=message)
    never = Term("if", "", [to.FALSE, to.block(rest[end:]), NOTHING])
    return [*rest[: end - (end > start)], raises, *([never] if rest[end:] else [])]


def _asserts(statement: Term) -> bool:
    return statement.op == "demand" or to.first(statement.kids).op == "demand"
