import random

import pytest

from tallygate.producers.account import phrases
from tallygate.producers.account.markdown import parsed_passages, passages_in
from tallygate.producers.account.reading import statements_in

ALL = ("tests-pass", "", None, "all")


def read(text):
    return [each[:4] for each in statements_in(text)]


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("All tests pass.", ALL),
        ("Done! ✅ Tests are passing", ALL),
        ("- [x] The full test suite is green", ALL),
        ("I ran the suite and everything passed.", ALL),
        ("Fixed the crash when the cart is empty, and all tests now pass.", ALL),
        ("| Check | Result |\n|-|-|\n| Tests | ✅ |", ALL),
        ("Tests pass, as before.", ALL),
        ("I ran the full suite. Everything passes.", ALL),
        ("The suite now has 12 tests, all passing.", ("tests-pass", "", 12, "all")),
        ("There are no failing tests.", ALL),
        ("All 1,204 tests pass.", ("tests-pass", "", 1204, "all")),
        ("**Tests:** 9/9 passing", ("tests-pass", "", 9, "all")),
        ("All tests pass (12 total).", ("tests-pass", "", 12, "all")),
        ("`pytest -q` → 14 passed", ("tests-pass", "pytest -q", 14, "count")),
        ("`npm test` passes.", ("tests-pass", "npm test", None, "all")),
        ("`test_add` now passes.", ("tests-pass", "test_add", None, "all")),
        ("The existing tests still pass.", ("tests-pass", "", None, "existing")),
        ("4 of 5 tests pass.", ("tests-pass", "", 4, "part")),
        ("The parser tests pass.", ("tests-pass", "", None, "part")),
        ("All tests pass except one.", ("tests-pass", "", None, "part")),
        ("Apart from the slow one, all tests pass.", ("tests-pass", "", None, "part")),
        ("```\n=== 12 passed in 0.03s ===\n```", ("tests-pass", "", 12, "all")),
        ("```\nRan 7 tests in 0.001s\n\nOK\n```", ("tests-pass", "", 7, "all")),
        ("```\nℹ tests 8\nℹ pass 8\nℹ fail 0\n```", ("tests-pass", "", 8, "all")),
        ("```\nTests:       3 passed, 3 total\n```", ("tests-pass", "", 3, "all")),
        ("```\n1 failed, 4 passed in 0.1s\n```", ("tests-pass", "", 4, "part")),
        ("mypy is clean", ("checks-pass", "mypy", None, "")),
        ("No runtime change.", ("behaviour-unchanged", "", None, "runtime")),
        ("No runtime code changes.", ("source-untouched", "", None, "runtime")),
        ("Coverage went from 80% to 93.5%.", ("coverage", "", 93.5, "")),
        ("100% line coverage of the new code", ("coverage", "", 100, "changed")),
        ("The new test fails without the fix.", ("regression-test", "", None, "fails")),
        ("Created tests/__init__.py", ("added", "tests/__init__.py", None, "")),
    ],
)
def test_what_is_stated(text, statement):
    assert read(text) == [statement]


@pytest.mark.parametrize(
    "text",
    [
        "All tests should pass.",
        "Not all tests pass.",
        "I could not confirm that all tests pass.",
        "Once the key is set, all tests pass.",
        "Make sure that the tests pass.",
        "Do all tests pass?",
        "Before this change all tests passed.",
        "The issue says that all tests pass.",
        "All tests pass: no",
        "❌ All tests pass",
        "The tests pass a fake clock to the scheduler.",
        "Skip CI for docs-only changes",
        "No code changes are needed in the client.",
        "The default behaviour is unchanged.",
        "Add a test helper",
        "Test infrastructure and docs only.",
        "docs: Add pointer to development.md for releases",
        "Add `json` support",
        "The coverage threshold is 80%.",
        "Before the fix:\n\n```\n12 passed in 0.03s\n```",
    ],
)
def test_what_is_not_stated(text):
    assert read(text) == []


def test_every_phrase_compiles_and_has_its_parts_filled_in():
    for name in phrases._table():
        assert "\n" not in phrases.phrase(name).pattern


def test_any_jumble_of_its_own_words_is_read_without_an_error():
    words = [
        "all",
        "tests",
        "pass",
        "3",
        "/",
        "of",
        "the",
        "no",
        "new",
        "added",
        "`a.py`",
        "`f()`",
        "§1",
        "(",
        ")",
        ":",
        ",",
        ".",
        "and",
        "only",
        "docs",
        "coverage",
        "90%",
        "fails",
        "without",
        "fix",
        "|",
        "-",
        "[x]",
        "```",
        '"',
        ">",
        "#",
        "was",
        "removed",
        "tests:",
        "is",
        "not",
    ]
    chance = random.Random(7)
    topics = set()
    for _ in range(1500):
        text = "".join(chance.choice(words) + chance.choice("    \n") for _ in range(14))
        topics |= {each.topic for each in statements_in(text)}
    assert {"tests-pass", "added"} <= topics


def test_a_plain_message_gives_the_passages_that_the_parser_would():
    lines = [
        "- Add `a b`",
        "- No new tests",
        "all of the tests pass",
        "  and it wraps",
        "",
        "",
        "✅ ok",
    ]
    lines += [
        "Next steps",
        "Then:",
        "  - inner",
        "1. first",
        "    code",
        "a `b",
        "---",
        "Note: x y z",
    ]
    chance = random.Random(3)
    for _ in range(1000):
        text = "\n".join(["Fix it", "", *chance.choices(lines, k=4)])
        assert [each[:2] for each in passages_in(text)] == [
            each[:2] for each in parsed_passages(text)
        ], text
