"""Traits of a test that limit what it can notice."""

import re
from collections.abc import Iterator

from tallygate.analysis.terms import is_literal
from tallygate.producers.tests.suites import Assertion, Term, Test

_PRESENCE = {"not-null", "present"}
_BOUNDS = {"above", "at-least", "below", "at-most", "between"}
_SOURCE_READERS = {"getsource", "getsourcelines"}
_FILE_READERS = {"open", "read_text", "readFile", "readFileSync", "ReadFile", "read_to_string"}
_SOURCE_PATH = r"""(?<![\w-])src["'/].*\.(py|[cm]?[jt]sx?|go|rs|java|cs)\b"""
# As in a callback that the code is handed, or a script that the test runs elsewhere.
_UNFOLLOWED = r"(?m)^[ \t]*(await |return )?(assert[ .(]|assert[A-Z]\w*\(|expect\()"
_ON_A_CONSTANT = (
    r"""(?i)\b(assert|expect|require|t\.)[\w.!]*[ (]+(t, )?(not |!)?"""
    r"""((true|false|none|null|nil|undefined)\b|[-\d"'`\[{])"""
)


def traits_of(test: Test) -> Iterator[tuple[str, int]]:
    """Each with its line. One strong assertion clears a test of having only weak ones."""
    made = [each for each in test.assertions if each.state == "live"]
    real = [each for each in made if not _is_tautology(each, test)]

    def line(assertion: Assertion) -> int:
        return assertion.line if assertion.path == test.path else test.line

    if not made:
        lost = any(each.state != "unreachable" for each in test.assertions)
        if lost or not re.search(_UNFOLLOWED, test.function.source):
            yield "no-assertion", test.line
    elif not real:
        yield "tautological", line(made[0])
    elif all(each.kind in _PRESENCE for each in real):
        yield "smoke-only", line(real[0])
    elif all(each.kind in _PRESENCE or _is_bound(each) for each in real):
        yield "range-only", line(real[0])
    elif all(map(_is_symmetric, real)):
        yield "symmetric-input", line(real[0])
    operands = (part for each in real for operand in each.operands for part in operand.walk())
    if any(map(_reads_source, (*operands, *test.behaviour.calls))):
        yield "source-inspecting", test.line


def _is_tautology(assertion: Assertion, test: Test) -> bool:
    """A variable that starts as a constant may be altered by any call, or by its callbacks."""
    if assertion.kind != "trivial":
        return False
    if not is_literal(assertion.subject):
        return True
    lines = test.function.source.split("\n") if assertion.path == test.path else []
    start = assertion.line - test.function.line
    return start >= 0 and bool(re.search(_ON_A_CONSTANT, " ".join(lines[start : start + 2])))


def _is_bound(assertion: Assertion) -> bool:
    """Against a constant. Between two values, the order is what is being tested."""
    return assertion.kind in _BOUNDS and all(map(is_literal, assertion.expected))


def _is_symmetric(assertion: Assertion) -> bool:
    """`f(2, 2)` gives the same if f swaps or ignores an argument."""
    arguments = assertion.subject.arguments
    alike = len({each.key for each in arguments}) == 1
    return len(arguments) > 1 and alike and arguments[0].op == "num"


def _reads_source(term: Term) -> bool:
    if term.op != "call":
        return False
    name = term.last_name
    return name in _SOURCE_READERS or (
        name in _FILE_READERS and bool(re.search(_SOURCE_PATH, term.key))
    )
