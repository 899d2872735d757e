"""Kotest's specs and matchers, MockK, and what kotlin.test adds to JUnit's assertions."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tallygate.analysis import dialects as to
from tallygate.analysis.terms import NOTHING, Definition, Term
from tallygate.languages.kotlin import lowering

_DECLARING = """test it should context describe given when then and feature scenario expect
    Given When Then And"""
_HOOKS = ("beforeTest", "beforeEach", "beforeSpec", "beforeAny", "afterTest", "afterEach")
_LISTS = ("listOf", "arrayOf", "setOf", "mapOf", "sequenceOf", "emptyList", "row", "Pair", "Triple")
_THROWING = """assertThrows assertFailsWith assertFails assertThrowsExactly shouldThrow
    shouldThrowAny shouldThrowExactly shouldThrowUnit shouldThrowWithMessage shouldThrowMessage"""
_NOT_THROWING = ("assertDoesNotThrow", "shouldNotThrow", "shouldNotThrowAny")
_ASSERTIONS = to.signatures(
    {
        "equal 1 0": "assertContentEquals",
        "contains 0 1": "assertContains",
        "present 0": "assertNotNull",
    }
)
# Kotest's, by what follows `should` or `shouldNot`.
_MATCHERS = to.signatures(
    {
        "equal": "Be BeEqual Equal BeExactly ContainExactly BeSameInstanceAs BeEqualComparingTo",
        "same-items": "ContainExactlyInAnyOrder ContainOnly BeEqualIgnoringCase",
        "contains": "Contain ContainAll StartWith EndWith Include ContainKey ContainInOrder",
        "some": "ContainAnyOf",
        "matches": "Match",
        "member": "BeIn BeOneOf",
        "length": "HaveSize HaveLength",
        "empty": "BeEmpty",
        "null": "BeNull",
        "true": "BeTrue",
        "false": "BeFalse",
        "zero": "BeZero",
        "type": "BeInstanceOf BeTypeOf",
        "above": "BeGreaterThan BePositive",
        "at-least": "BeGreaterThanOrEqual BeGreaterThanOrEqualTo BeAtLeast",
        "below": "BeLessThan BeNegative",
        "at-most": "BeLessThanOrEqual BeLessThanOrEqualTo BeAtMost",
        "between": "BeBetween BeInRange",
    }
)


class Lowering(lowering.Lowering):
    def lower_class(self, node: Node, line: int) -> Definition:
        """A spec declares its tests in a function that it gives to its base, or in `init`."""
        made = super().lower_class(node, line)
        if not any(base.last_name.endswith("Spec") for base in made.bases):
            return made
        given = [e for base in made.bases for e in base.arguments if isinstance(e, Definition)]
        statements = [*(kid for each in given for kid in each.body.kids), *made.body.kids]
        made.kids = (to.block(_declared(statements), line),)
        made.bases = [to.name(base.last_name) for base in made.bases]
        return made

    def lower_infix(self, node: Node, line: int) -> Term:
        return _rewritten(super().lower_infix(node, line))

    def lower_call(self, node: Node, line: int) -> Term:
        made = _rewritten(super().lower_call(node, line))
        is_statement = node.parent is not None and node.parent.type in ("block", "lambda_literal")
        return _forgiving(made) if is_statement else made


def _declared(statements: Sequence[Term]) -> list[Term]:
    return [_declaration(each) or each for each in statements]


def _declaration(term: Term) -> Term | None:
    """A test or a group, in any of Kotest's styles, or a loop or branch that may hold some."""
    line = term.line
    if term.op in ("loop", "if", "block"):
        return Term(term.op, "", _declared(term.kids), line)
    body = term.kids[-1] if term.op in ("call", "bin") else None
    if not isinstance(body, Definition):
        return None
    head = term.kids[0] if term.op == "bin" else to.links(term)[0]
    word, marks = head.last_name, list(_configured(term))
    if word in _HOOKS:
        hook = [to.call("BeforeEach", line)]
        return to.titled("func", word, line, body.source, lambda: body.body, hook)
    if word[1:] in _DECLARING.split() and word[0] in "xf":
        marks, word = [*marks, to.call("skip" if word[0] == "x" else "only", line)], word[1:]
    # The title is the first argument, or else it is itself what is called.
    title = to.first(head.arguments if word else head.kids[:1] if head.op == "call" else [head])
    if word == "withData":
        title = to.text("for each of the data")
        marks.append(to.for_each(_rows(term.arguments[:-1]), line))
    elif title.op not in ("str", "format") or (word and word not in _DECLARING.split()):
        return None
    marks += [to.call("skip", line)] * title.text.startswith("!")
    marks += [to.call("only", line)] * title.text.startswith("f:")
    name = title.text.removeprefix("!").removeprefix("f:").strip()
    inside = _declared(body.body.kids)
    test = to.titled("func", name, line, body.source, lambda: body.body, [to.call("Test", line)])
    test.parameters = body.parameters
    if not any(map(_holds_tests, inside)):
        test.decorators += marks
        return test
    # A group may assert things of its own.
    own = [each for each in inside if each.op == "demand"]
    test.kids = (to.block(own),)
    members = to.block(inside + [test] * bool(own))
    return to.titled("class", name, line, body.source, lambda: members, marks)


def _holds_tests(term: Term) -> bool:
    if isinstance(term, Definition):
        return to.TITLED in term.modifiers
    return term.op in ("loop", "if", "block") and any(map(_holds_tests, term.kids))


def _configured(call: Term) -> Iterator[Term]:
    options, line = call.keywords if call.last_name == "config" else {}, call.line
    for key in ("enabled", "enabledIf", "enabledOrReasonIf"):
        if (value := options.get(key)) is not None:
            value = to.first(value.body.kids[-1:]) if isinstance(value, Definition) else value
            yield to.call("skipUnless", line, value)
    yield from (to.label(each.last_name, line) for each in options.get("tags", NOTHING).kids)


def _rows(given: list[Term]) -> Term:
    return given[0] if len(given) == 1 else Term("list", "", given)


def _rewritten(call: Term) -> Term:
    word, owner, given, line = call.last_name, to.receiver(call), call.arguments, call.line
    if call.op != "call":
        return call
    body = given[-1] if given and isinstance(given[-1], Definition) else None
    types = call.kids[0].kids[1].kids if call.kids[0].op == "generic" else ()
    if word in _LISTS and owner is NOTHING:
        return Term("list", "", given, line)
    if body and (word in ("forEach", "forEachIndexed") or (word == "forAll" and given[1:])):
        targets = [each.kids[0] for each in body.parameters] or [to.name("it")]
        over = _rows(given[:-1]) if word == "forAll" else owner
        return Term("loop", "", [Term("list", "", targets), over, body.body], line)
    if body and word in (*_THROWING.split(), *_NOT_THROWING):
        kinds = [*types, *(each for each in call.kids[1:-1] if each.op in ("name", "attr"))]
        said = to.first(given[:-1]) if "Message" in word else NOTHING
        kind = to.opposite("raises", word in _NOT_THROWING)
        return to.demand(kind, word, line, body, *kinds, match=said)
    if word.startswith("should") and word != "should" and owner is not NOTHING:
        return _matched(word, owner, [*types, *given], line)
    if word in ("should", "shouldNot") and given and not body and owner is not NOTHING:
        matcher = given[0].last_name
        return _matched(word + matcher[:1].upper() + matcher[1:], owner, given[0].arguments, line)
    if owner is not NOTHING:
        return call
    if body and word in ("verify", "coVerify", "verifyOrder", "verifySequence", "verifyAll"):
        return to.block([_verified(each, call.keywords) for each in body.body.kids], line)
    if body and word in ("every", "coEvery"):
        return to.call("when", line, *body.body.kids[-1:])
    return _kotlin_test(call, types, body)


def _kotlin_test(call: Term, types: Sequence[Term], body: Definition | None) -> Term:
    word, line, named = call.last_name, call.line, call.keywords
    given = call.arguments + [named[key] for key in ("expected", "actual") if key in named]
    if word in ("assertTrue", "assertFalse") and body:
        return to.demand(word[6:].lower(), word, line, *body.body.kids[-1:])
    if word == "assertIs":
        return to.demand("type", word, line, *given[:1], *types)
    if word in _ASSERTIONS:
        return to.by_signature(_ASSERTIONS[word], word, line, given)
    if word == "assertEquals" and named:
        size = [named[key] for key in ("absoluteTolerance", "delta") if key in named]
        return to.call(word, line, *given, *size)
    return call


def _matched(word: str, subject: Term, given: list[Term], line: int) -> Term:
    negated, expected = word.startswith("shouldNot"), to.first(given)
    rest = word.removeprefix("shouldNot" if negated else "should")
    kind, options = _MATCHERS.get(rest, "other"), {}
    before: list[Term] = []
    if subject.op == "demand":
        # A matcher returns its subject, and `shouldThrow` returns the error.
        before = [subject]
        subject = to.name("raised") if subject.text == "raises" else subject.kids[0].arguments[0]
    if rest == "HaveMessage":
        kind, subject = "equal", Term("attr", "message", [subject])
    elif expected.last_name == "plusOrMinus" and expected.arguments:
        kind, given, options = "approximate", [to.receiver(expected)], {"abs": expected.kids[1]}
    elif rest.startswith(("ContainExactly", "ContainAll")) and given[1:]:
        given = [Term("list", "", given)]
    made = to.demand(to.opposite(kind, negated), word, line, subject, *given, **options)
    return to.block([*before, made], line) if before else made


def _verified(call: Term, options: dict[str, Term]) -> Term:
    subject = call.kids[0] if call.op == "call" else call
    times = options.get("exactly")
    if times and times.key == "0":
        return to.demand("not-called", "verify", call.line, subject)
    kind = (
        "called-at-most" if "atMost" in options else "called-once-with" if times else "called-with"
    )
    return to.demand(kind, "verify", call.line, subject, *call.arguments)


def _forgiving(statement: Term) -> Term:
    """`runCatching { ... }` as a `try`, unless its result is examined or thrown again."""
    head, *rest = to.links(statement)
    body = to.first(head.arguments)
    is_dropped = all(each.last_name in ("onFailure", "onSuccess", "getOrNull") for each in rest)
    if head.last_name != "runCatching" or not isinstance(body, Definition) or not is_dropped:
        return statement
    handlers = (each.arguments for each in rest if each.last_name == "onFailure")
    return to.forgiven(body.body, to.first(next(handlers, [])))
