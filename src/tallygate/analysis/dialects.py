"""The terms into which a language's `dialect.py` turns its test frameworks.

A dialect is a `Lowering` for test files. Whatever the framework, a test comes out as a function
with the annotation `Test`, a group as a class, and an assertion as a `demand`. The comparison of
tests therefore needs to know none of their spellings.
"""

from collections.abc import Callable, Sequence

from tallygate.analysis.terms import NOTHING, Definition, Term

TITLED = "titled"
"""The modifier of a test or group that has a title, and no name by which code could call it."""
UNLISTED = "unlisted"
"""The modifier of a test that its runner has to be told of, and is not."""
FALSE = Term("const", "false")


def name(text: str, line: int = 0) -> Term:
    return Term("name", text, (), line)


def text(value: str, line: int = 0) -> Term:
    return Term("str", value, (), line)


def block(statements: Sequence[Term], line: int = 0) -> Term:
    return Term("block", "", statements, line)


def call(callee: str, line: int, *given: Term, **options: Term) -> Term:
    named = [Term("kw", key, [value]) for key, value in options.items() if value is not NOTHING]
    return Term("call", "", [name(callee, line), *given, *named], line)


def method(owner: Term, member: str, *given: Term) -> Term:
    return Term("call", "", [Term("attr", member, [owner], owner.line), *given], owner.line)


def receiver(term: Term) -> Term:
    """`a`, of `a.b` and of `a.b(c)`."""
    head = term
    while head.op in ("call", "generic"):
        head = head.kids[0]
    return head.kids[0] if head.op == "attr" else NOTHING


def links(term: Term) -> list[Term]:
    """`a(1)`, `a(1).b` and `a(1).b.c(2)`, of the last of these."""
    found = [term]
    while (owner := receiver(found[-1])) is not NOTHING:
        found.append(owner)
    return found[::-1]


def first(terms: Sequence[Term]) -> Term:
    return terms[0] if terms else NOTHING


def demand(kind: str, spelling: str, line: int, *operands: Term, **options: Term) -> Term:
    """An assertion, with its subject first and without its message.

    `kind` is a key of `[assertions]` in the vocabulary, perhaps after `not-`. It may also be
    `other` or `helper`, for one whose meaning is unknown. The options are `abs` and `rel` for a
    tolerance, and `match` for the text of an error.
    """
    return Term("demand", kind, [call(spelling, line, *operands, **options)], line)


def opposite(kind: str, negated: bool = True) -> str:
    if not negated:
        return kind
    return kind.removeprefix("not-") if kind.startswith("not-") else f"not-{kind}"


def signatures(table: dict[str, str]) -> dict[str, str]:
    """Turns `{"equal 1 0": "name name"}` round. A signature is a kind and its operands' places."""
    return {each: signature for signature, names in table.items() for each in names.split()}


def by_signature(signature: str, spelling: str, line: int, given: Sequence[Term]) -> Term:
    """In `approximate 1 0 abs=2`, the second argument is the subject and the third a tolerance."""
    kind, *places = signature.split()
    operands, options = [], {}
    for option, _, place in (each.rpartition("=") for each in places):
        if int(place) < len(given):
            if option:
                options[option] = given[int(place)]
            else:
                operands.append(given[int(place)])
    return demand(kind, spelling, line, *operands, **options)


def mark(kind: str, line: int, *given: Term) -> Term:
    """A statement that does to its test what the annotation of that name would, such as `skip`."""
    return Term("mark", "", [call(kind, line, *given)], line)


def label(word: str, line: int) -> Term:
    return call("Tag", line, text(word))


def for_each(rows: Term, line: int) -> Term:
    """The annotation of a test that runs once for each row."""
    return call("parametrize", line, text(""), rows)


def forgiven(body: Term, handler: Term = NOTHING) -> Term:
    """Runs the body, and the handler in place of any failure."""
    caught = Term("catch", "", [block([handler] if handler is not NOTHING else [])], body.line)
    return Term("try", "", [body if body.op == "block" else block([body]), caught], body.line)


def titled(
    op: str, title: str, line: int, source: str, read: Callable[[], Term], marks: Sequence[Term]
) -> Definition:
    """A test or hook if `op` is `func`, and a group if it is `class`. `marks` are annotations."""
    made = Definition(op, title, line, source, read)
    made.decorators, made.modifiers = list(marks), [TITLED]
    return made


def title_of(term: Term) -> str:
    return term.text if term.op in ("str", "format") and term.text else term.key[:80]
