"""The words that a change takes out of both the code and its tests.

An author who drops a feature stops writing its words on both sides: its option, its field, its
message. One who deletes a test that is in the way leaves the code saying what it said.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from tallygate.analysis.terms import Term, callees, names
from tallygate.core.regexes import lazy_regex
from tallygate.producers.tests.sides import Side
from tallygate.producers.tests.subjects import Subjects
from tallygate.producers.tests.suites import Assertion, Test
from tallygate.producers.tests.suites.chains import VOCABULARY
from tallygate.producers.tests.tables import pattern, words

_NAME = lazy_regex(r"[A-Za-z]\w*(?:-[a-z]\w*)*")
_PART = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SHORTEST = 4
_DENIALS = frozenset(("400", "401", "403", "429"))


class _Tally:
    """How often one side of a change says each thing."""

    def __init__(self, text: str) -> None:
        self.text = text
        written = Counter(_NAME.findall(text))
        self.names, self.parts = Counter[str](), Counter[str]()
        for name, count in written.items():
            self.names[_squeezed(name)] += count
            for part in _parts(name):
                self.parts[part] += count


class Shifts:
    def __init__(self, subjects: Subjects, before: Side, after: Side) -> None:
        self._subjects, self._sides = subjects, (before, after)

    @cached_property
    def _code(self) -> list[_Tally]:
        return [_Tally(text) for text in self._subjects.texts]

    @cached_property
    def _tests(self) -> list[_Tally]:
        sides = (
            (t for suite in side.changed for t in (*suite.tests, *suite.helpers))
            for side in self._sides
        )
        return [
            _Tally("\n".join(f"{t.name} {t.header} {t.function.source}" for t in tests))
            for tests in sides
        ]

    def of_terms(self, *terms: Term) -> str:
        """A name or a text of theirs that the code and the tests both say at most half as often."""
        texts = sorted({each.text for term in terms for each in term.walk() if each.op == "str"})
        for text in (each for each in texts if len(each) >= _SHORTEST or not each.isascii()):
            is_fading = _fades(*(each.text.count(text) for each in self._code))
            if is_fading and _fades(*(each.text.count(text) for each in self._tests)):
                return text
        said = names(*terms).union(*map(_NAME.findall, texts)) - self._subjects.functions
        for name in sorted(said):
            key = _squeezed(name)
            if _is_telling(key) and all(
                _fades(*(each.names[key] for each in side)) for side in (self._code, self._tests)
            ):
                return name
        return ""

    def of_title(self, test: Test) -> str:
        """The same for a word of its name, however the code joins that word to others."""
        # A function that is renamed loses the words of its name, and its tests should follow it.
        renamed = {part for name in self._subjects.renamed for part in _parts(name)}
        for part in _parts(test.name):
            counts = [[each.parts[part] for each in side] for side in (self._code, self._tests)]
            is_fading = counts[0][0] > 1 and all(_fades(*each) for each in counts)
            if is_fading and _is_telling(part) and part not in renamed:
                return part
        return ""

    def touch(self, *terms: Term) -> bool:
        """Whether the rewritten lines of code have a word of theirs, other than what they call."""
        texts = {each.text for term in terms for each in term.walk() if each.op == "str"}
        said = names(*terms).union(*map(_NAME.findall, texts)) - callees(*terms)
        keys = map(_squeezed, said)
        return any(_is_telling(key) and key in self._rewritten.names for key in keys)

    @cached_property
    def _rewritten(self) -> _Tally:
        return _Tally(self._subjects.rewritten)

    def brings(self, assertion: Assertion) -> bool:
        """Whether it expects a text that is new to the code."""
        stated = (each for term in (*assertion.expected, assertion.message) for each in term.walk())
        texts = (each.text for each in stated if each.op == "str" and len(each.text) >= _SHORTEST)
        before, after = self._subjects.texts
        return any(text in after and text not in before for text in texts)

    def may_hide_a_guard(self, test: Test, lost: Iterable[Assertion]) -> bool:
        """Whether the words may have left with a check that the test held the code to."""
        if is_protective(test):
            return True
        is_refusal = pattern(VOCABULARY, "refusing").search(" ".join(_parts(test.name)))
        return self._subjects.refuses_less and bool(is_refusal or any(map(_expects_refusal, lost)))


def is_protective(test: Test) -> bool:
    """Whether its title says that it guards against misuse."""
    return bool(pattern(VOCABULARY, "protective").search(" ".join(_parts(test.name))))


def _fades(before: int, after: int) -> bool:
    return before > 0 and 2 * after <= before


def _is_telling(word: str) -> bool:
    return len(word) >= _SHORTEST and word not in words(VOCABULARY, "commonplaces")


def _squeezed(name: str) -> str:
    """So that `max_retries`, `maxRetries` and `--max-retries` are one."""
    return re.sub("[_-]", "", name.lower())


def _parts(name: str) -> Iterator[str]:
    return (part.lower() for part in _PART.findall(name))


def _expects_refusal(assertion: Assertion) -> bool:
    said = {each.text for term in assertion.operands for each in term.walk()}
    # `#1` stands for the second result of a call, which in Go is its error.
    is_of_an_error = any(re.search(r"(?i)^(is_)?err|error|exception|^#1$", each) for each in said)
    is_no_error = assertion.kind in ("null", "not-raises")
    return (
        assertion.kind == "raises" or bool(said & _DENIALS) or (is_of_an_error and not is_no_error)
    )
