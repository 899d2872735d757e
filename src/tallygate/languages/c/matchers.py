"""What the assertion macros of C and C++ demand."""

import re

from tallygate.analysis import dialects as to
from tallygate.analysis.terms import NOTHING, Term

_PREFIX = (
    r"(TEST_ASSERT|BOOST_(?:CHECK|REQUIRE|TEST)|(?:STATIC_|CU_|UT_)?(?:ASSERT|EXPECT|REQUIRE|CHECK)"
    r"|(?:ck|cr|g|mu|munit)_(?:assert|expect|check)|assert|fail(?=_(?:if|unless)$))(?:_(\w+))?"
)
# Words that only name the type of the operands, or add a message.
_IDLE = r"U?INT\d*|HEX\d*|SIZE(_T)?|CHAR|STR(ING)?|PTR|MEM(ORY)?|ARRAY|LEN|MESSAGE|MSG|FATAL"
# By what follows the prefix, without those words.
_MACROS = to.signatures(
    {
        "truthy 0": "_ TRUE",
        "falsy 0": "FALSE UNLESS NOT",
        "equal 0 1": "EQ EQUAL EQUALS STREQ",
        "same-items 0 1": "STRCASEEQ",
        "not-equal 0 1": "NE NEQ NOT_EQUAL STRNE",
        "null 0": "NULL",
        "not-null 0": "NOT_NULL NON_NULL NONNULL",
        "empty 0": "EMPTY",
        "above 0 1": "GT",
        "at-least 0 1": "GE GEQ",
        "below 0 1": "LT",
        "at-most 0 1": "LE LEQ",
        "above 1 0": "GREATER_THAN",
        "at-least 1 0": "GREATER_OR_EQUAL",
        "below 1 0": "LESS_THAN",
        "at-most 1 0": "LESS_OR_EQUAL",
        "between 0 1 2": "IN_RANGE",
        "approximate 0 1 abs=2": "NEAR FLOAT_EQUAL DOUBLE_EQUAL DOUBLE_EQ_TOL FLOAT_EQ_TOL",
        "approximate 0 1 rel=2": "CLOSE CLOSE_FRACTION",
        "approximate 2 1 abs=0": "WITHIN FLOAT_WITHIN DOUBLE_WITHIN",
        "raises 0": "ANY_THROW THROWS",
        "raises 0 1": "THROW THROWS_AS THROWS_MATCHES",
        "raises 0 match=1": "THROWS_WITH DEATH",
        "raises 0 2 match=1": "THROWS_WITH_AS",
        "not-raises 0": "NO_THROW NOTHROW",
    }
)
# The relative errors that these allow.
_ROUNDED = {
    "DOUBLE_EQ": "1e-15",
    "FLOAT_EQ": "5e-07",
    "EQUAL_DOUBLE": "1e-12",
    "EQUAL_FLOAT": "1e-05",
}
_FAILING = ("FAIL", "ADD_FAILURE", "FAIL_CHECK", "TEST_FAIL", "TEST_FAIL_MESSAGE", "GTEST_FAIL")
_FAILING_TOO = ("BOOST_FAIL", "BOOST_ERROR", "CU_FAIL", "fail_msg", "ck_abort_msg", "abort")
_MATCHERS = to.signatures(
    {
        "equal": "Eq StrEq Equals DoubleEq FloatEq ElementsAreArray ContainerEq RangeEquals",
        "not-equal": "Ne StrNe",
        "same-items": "UnorderedElementsAreArray UnorderedEquals UnorderedRangeEquals",
        "contains": """Contains HasSubstr StartsWith EndsWith ContainsSubstring VectorContains
            IsSupersetOf""",
        "matches": "MatchesRegex ContainsRegex Matches",
        "length": "SizeIs",
        "empty": "IsEmpty",
        "null": "IsNull",
        "not-null": "NotNull",
        "truthy": "IsTrue",
        "falsy": "IsFalse",
        "above": "Gt",
        "at-least": "Ge",
        "below": "Lt",
        "at-most": "Le",
    }
)


def assertion(call: Term) -> Term | None:
    """What a whole chain of calls demands, if it is an assertion."""
    head = to.links(call)[0]
    word, given, line = head.last_name, head.arguments, call.line
    if head.op != "call":
        return None
    if word in (*_FAILING, *_FAILING_TOO) or (word == "exit" and to.first(given).key != "0"):
        return to.demand("fail", word, line)
    if word == "SUCCEED":
        return to.demand("truthy", word, line, Term("const", "true"))
    if word == "EXPECT_CALL" and given[1:]:
        return _expected_call(call, given)
    if not (found := re.fullmatch(_PREFIX, word)) or not given:
        return None
    parts = (found[2] or "").upper().replace("SIZE_T", "SIZE").split("_")
    rest = "_".join(each for each in parts if not re.fullmatch(_IDLE, each)) or "_"
    if found[1] == "fail":
        return to.demand("falsy" if rest == "IF" else "truthy", word, line, given[0])
    if rest == "NO_FAILURE":
        return given[0]
    if rest == "NOFAIL":
        return to.forgiven(to.demand("truthy", word, line, given[0]))
    if rest == "THAT" and given[1:]:
        return _matched(given[0], given[1], line)
    # Unity takes the expected value first.
    is_reversed = found[1] == "TEST_ASSERT" and "EQUAL" in rest and "OR" not in rest
    given = [*given[:2][::-1], *given[2:]] if is_reversed else given
    if rest in _ROUNDED:
        return to.demand("approximate", word, line, *given[:2], rel=Term("num", _ROUNDED[rest]))
    if rest not in _MACROS:
        # One of the project's own, which is followed if its definition is in sight.
        return Term("demand", "helper", [call], line)
    return to.by_signature(_MACROS[rest], word, line, [_approximately(each) for each in given])


def _approximately(term: Term) -> Term:
    """`x == Approx(1).margin(0.1)` in the form that every language has for it."""
    if term.op == "bin" and term.text in ("==", "!=", "and"):
        return Term("bin", term.text, [_approximately(kid) for kid in term.kids], term.line)
    said = {each.last_name: to.first(each.arguments) for each in to.links(term)}
    if "Approx" not in said:
        return term
    sizes = {"rel": said.get("epsilon", NOTHING), "abs": said.get("margin", NOTHING)}
    return to.call("approx", term.line, said["Approx"], **sizes)


def _matched(subject: Term, matcher: Term, line: int, *, negated: bool = False) -> Term:
    def demand(kind: str, *operands: Term, **options: Term) -> Term:
        return to.demand(to.opposite(kind, negated), word, line, subject, *operands, **options)

    word, given = matcher.last_name, matcher.arguments
    if matcher.op == "not" or (word == "Not" and given):
        return _matched(subject, matcher.kids[-1], line, negated=not negated)
    if (word == "AllOf" or matcher.text == "and") and not negated:
        return to.block([_matched(subject, each, line) for each in given or matcher.kids], line)
    if word == "AnyOf" or matcher.text == "or":
        return demand("member", Term("list", "", given or matcher.kids))
    if word == "_":
        return to.demand("truthy", word, line, Term("const", "true"))
    if word in ("ElementsAre", "UnorderedElementsAre"):
        return demand("equal" if word[0] == "E" else "same-items", Term("list", "", given))
    if word in ("DoubleNear", "FloatNear", "WithinAbs", "WithinRel") and given:
        size = "rel" if word == "WithinRel" else "abs"
        return demand("approximate", given[0], **{size: to.first(given[1:])})
    if matcher.op != "call":
        return demand("equal", matcher)
    return demand(_MATCHERS.get(word, "other"), *given)


def _expected_call(whole: Term, given: list[Term]) -> Term:
    """Without `Times`, gMock expects one call, or any number if it is told `WillRepeatedly`."""
    said = {each.last_name: to.first(each.arguments) for each in to.links(whole)}
    times = said.get("Times", to.name("AnyNumber") if "WillRepeatedly" in said else NOTHING)
    subject = Term("attr", given[1].last_name, [given[0]])
    if times.key == "0":
        return to.demand("not-called", "EXPECT_CALL", whole.line, subject)
    if times.last_name == "AnyNumber" or (times.last_name == "AtLeast" and "(0)" in times.key):
        return to.call("ON_CALL", whole.line, *given)
    kinds = {"AtLeast": "called-with", "AtMost": "called-at-most"}
    arguments = [to.name("anything") if e.last_name == "_" else e for e in given[1].arguments]
    kind = kinds.get(times.last_name, "called-once-with")
    return to.demand(kind, "EXPECT_CALL", whole.line, subject, *arguments)
