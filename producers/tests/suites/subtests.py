"""The titled parts of a test, one of which may be a whole test of before."""

from collections.abc import Iterator
from typing import NamedTuple

from tallygate.analysis.terms import Definition, literals
from tallygate.producers.tests.suites.matching import likeness, words_of
from tallygate.producers.tests.suites.model import Test
from tallygate.producers.tests.suites.survival import FIRM, firmness

_STEM = 5


class Subtest(NamedTuple):
    test: Test
    title: set[str]
    firm: int
    """How many firm assertions it may have. Those of helpers count for every part."""

    def stands_for(self, old: Test) -> bool:
        """Whether it has the old test's title, and asserts as much."""
        title = _stems(old.name)
        is_named = likeness(title, self.title | (_stems(self.test.name) & title)) >= 0.7
        is_as_long = len(self.test.assertions) >= len(old.assertions)
        return is_named and is_as_long and self.firm >= firmness(old)


def subtests_of(test: Test) -> Iterator[Subtest]:
    whole = range(test.function.line, test.function.end_line + 1)
    for call in test.function.body.walk():
        if call.op != "call" or call.last_name not in ("Run", "subTest", "step", "test"):
            continue
        body = next((each for each in call.arguments if isinstance(each, Definition)), None)
        own = range(body.line, body.end_line + 1) if body else whole
        firm = sum(
            each.line in own or each.line not in whole or each.path != test.path
            for each in test.assertions
            if each.state == "live" and each.strength >= FIRM
        )
        yield from (Subtest(test, _stems(text), firm) for text in literals(*call.arguments[:1]))


def _stems(title: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in words_of(title)}
