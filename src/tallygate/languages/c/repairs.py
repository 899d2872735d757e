"""The macros of test frameworks, which no grammar can read as they stand.

Each becomes a function, an `if` or a call with placeholders for its arguments. The dialect reads
what they were from the original text.
"""

import re
from collections.abc import Iterator

# Those that a block follows. The first kind is named by two arguments, and the second by one.
IN_A_SUITE = r"(?:IGNORE_|TYPED_)?TEST(?:_[FP])?|Test|(?:TEMPLATE_)?TEST_CASE_(?:METHOD|FIXTURE)"
BY_ITSELF = r"(?:TEMPLATE_\w*|BOOST_\w+_)?TEST_CASE(?:_TEMPLATE)?|SCENARIO|START_TEST|TEST_BEGIN"
SECTION = r"(?:DYNAMIC_)?SECTION|SUBCASE|(?:AND_)?(?:GIVEN|WHEN|THEN)"
# Those that take a statement or a type.
UNUSUAL_ARGUMENTS = r"(?:EXPECT|ASSERT|REQUIRE|CHECK|BOOST)_\w*(?:THROW|DEATH|EXIT|FAILURE)\w*"
_DECLARATIONS = r"MOCK_(?:CONST_)?METHOD\d*|TYPED_TEST_(?:SUITE|CASE)|GENERATE(?:_COPY|_REF)?"
_WITHOUT_MEANING = (
    r"END_TEST|TEST_END|UNITTEST_(?:BEGIN|END)\w*|BOOST_(?:AUTO|FIXTURE)_TEST_SUITE(?:_END)?"
)
# Strings and comments. One that never closes runs to the end, so that it is tried only once.
_OPAQUE = (
    r"""R"(\w*+)\((?s:.*?)(?:\)\1"|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.){1,4}'"""
    r"|//.*|/\*(?s:.*?)(?:\*/|\Z)"
)
_LONGEST_ARGUMENTS = 5000
_MACROS = "|".join(
    (
        IN_A_SUITE,
        BY_ITSELF,
        SECTION,
        UNUSUAL_ARGUMENTS,
        _DECLARATIONS,
        _WITHOUT_MEANING,
        "TEST_SUITE",
    )
)
_HINTS = (b"TEST", b"Test(", b"SCENARIO", b"MOCK_", b"THROW")


def arguments_at(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Where each argument begins and ends, from a macro's opening bracket to its closing one."""
    depth, begins = 0, start + 1
    for found in re.compile(rf"{_OPAQUE}|[(){{}},]").finditer(
        text, start, start + _LONGEST_ARGUMENTS
    ):
        depth += (found[0] in "({") - (found[0] in ")}")
        if depth == 0 or (depth == 1 and found[0] == ","):
            yield begins, found.start()
            begins = found.end()
        if depth == 0:
            return


def repaired(data: bytes) -> bytes:
    """Text in which everything keeps its offset and its line."""
    if not any(hint in data for hint in _HINTS):
        return data
    # In this encoding a character is a byte.
    text, parts, done = data.decode("latin-1"), [], 0
    passed_over = rf"{_OPAQUE}|#[ \t]*define(?:\\\r?\n|.)*"
    for found in re.finditer(rf"{passed_over}|\b(?P<macro>{_MACROS})\b[ \t]*", text):
        if found["macro"] and found.start() >= done and (made := _replacement(text, found)):
            parts += [text[done : found.start()], made]
            done = found.start() + len(made)
    return "".join([*parts, text[done:]]).encode("latin-1")


def _replacement(text: str, found: re.Match[str]) -> str:
    macro, start = found["macro"], found.end()
    spans = list(arguments_at(text, start)) if text[start : start + 1] == "(" else []
    end = spans[-1][1] + 1 if spans else start
    if spans and text[end - 1] != ")":
        return ""
    if re.fullmatch(_WITHOUT_MEANING, macro):
        return _blank(text[found.start() : end])
    has_block = re.compile(r"(?:\s|//.*|/\*.*?\*/)*+\{").match(text, end)
    given = [_placeholder(text[first:last]) for first, last in spans]
    if not spans or not (has_block or re.fullmatch(f"{UNUSUAL_ARGUMENTS}|{_DECLARATIONS}", macro)):
        return ""
    if macro == "TEST_SUITE":
        return "namespace" + _blank(text[found.start() : end])[9:]
    if re.fullmatch(SECTION, macro):
        head = "if"
    elif has_block:
        form = "B" if re.fullmatch(IN_A_SUITE, macro) and given[1:] else "A"
        head = f"{form} {'_' * (len(macro) - 2)}"
    else:
        head = macro
    return f"{head.ljust(len(found[0]))}({','.join(given)})"


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _placeholder(argument: str) -> str:
    """A name that covers the argument's first line, and white space for the rest."""
    line = re.search(r"\S(?:[^\n]*\S)?", argument)
    if not line:
        return argument
    return argument[: line.start()] + "_" * len(line[0]) + _blank(argument[line.end() :])
