"""What the assertions of bats-assert and shUnit2 demand."""

from tallygate.analysis import dialects as to
from tallygate.analysis.terms import Term

STATUS, OUTPUT, ZERO = to.name("status"), to.name("output"), Term("num", "0")
_ASSERTIONS = to.signatures(
    {
        "equal 0 1": "assert_equal",
        "not-equal 0 1": "assert_not_equal",
        "matches 0 1": "assert_regex",
        "not-matches 0 1": "refute_regex",
    }
)
# These take a message first, if they are given one.
_SHUNIT = to.signatures(
    {
        "equal -1 -2": "assertEquals assertSame",
        "not-equal -1 -2": "assertNotEquals assertNotSame",
        "contains -2 -1": "assertContains",
        "not-contains -2 -1": "assertNotContains",
        "empty -1": "assertNull",
        "not-empty -1": "assertNotNull",
    }
)
_MODES = {"-p": "contains", "--partial": "contains", "-e": "matches", "--regexp": "matches"}


def assertion(word: str, given: list[Term], line: int) -> Term | None:
    if word == "assert_success":
        return to.demand("equal", word, line, STATUS, ZERO)
    if word == "assert_failure":
        kind = "equal" if given else "not-equal"
        return to.demand(kind, word, line, STATUS, *given[:1] or [ZERO])
    if word in _ASSERTIONS or (word in _SHUNIT and len(given) >= _SHUNIT[word].count(" ")):
        return to.by_signature((_ASSERTIONS | _SHUNIT)[word], word, line, given)
    verb, _, stream = word.partition("_")
    if verb not in ("assert", "refute") or stream not in ("output", "line", "stderr"):
        return None
    subject = to.name("lines" if stream == "line" else stream)
    kind, given = "contains" if stream == "line" else "equal", list(given)
    while given and given[0].op == "str" and given[0].text.startswith("-"):
        flag = given.pop(0).text
        if flag in ("-n", "--index") and given:
            subject = Term("index", "", [subject, given.pop(0)])
            kind = "equal" if kind == "contains" and given[1:] == [] else kind
        elif flag in _MODES:
            kind, subject = _MODES[flag], OUTPUT if subject.key == "lines" else subject
        elif flag not in ("-", "--", "--stdin"):
            given.insert(0, to.text(flag))
            break
    kind = kind if given else "not-empty"
    return to.demand(to.opposite(kind, verb == "refute"), word, line, subject, *given[:1])
