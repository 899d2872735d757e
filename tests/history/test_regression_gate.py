"""The gate's decisions at their edges, on facts that are written out."""

from dataclasses import replace

import pytest

from support.judging import fact, judged, rules
from tallygate.core.facts import Evidence
from tallygate.core.gate import Line
from tallygate.producers.history.facts import SECURITY_SHAPES

FIX = "0123456789abcdef0123456789abcdef01234567"
COMMIT = {
    "commitSubject": "Fix",
    "commitAuthor": "Ann",
    "commitDate": "2026-01-02T03:04:05",
    "signals": ["CVE", "guard"],
}
REMOVED, REWRITTEN, DISABLED, TOUCHED = (
    f"security-fix-{end}" for end in ("removed", "rewritten", "disabled", "touched")
)
GUARD, WEAK = [min(SECURITY_SHAPES)], ["a-lesser-shape"]


def line(number=5, fate="deleted", **more):
    plain = {"file": "a.py", "text": "check( x )", "partOfFix": True, "role": "source"}
    return plain | {"line": number, "fate": fate, "blameCommit": FIX} | more


def loss(grounds, *lines, kind="history", **more):
    files = [{"file": name, "command": f"blame {name}"} for name in ("a.py", "b.py")]
    detail = COMMIT | {"classification": "security", "lines": list(lines), "byFile": files}
    detail |= {"grounds": grounds} if grounds else {}
    return fact(kind, Evidence("a.py", commit=FIX), **detail | more)


def size(added, removed=0, restored=0):
    return {"commitLines": {"added": added, "removed": removed, "restored": restored}}


def restored(grounds, number=7, origin=FIX, **more):
    at = Evidence("a.py", number, FIX, snippet="eval(x)")
    return fact("reintroduction", at, securityOrigin=origin, grounds=grounds, **COMMIT, **more)


@pytest.mark.parametrize(
    ("grounds", "lost", "more", "expected"),
    [
        ("advisory", line(), {}, REMOVED),
        ("advisory", line(fate="disabled"), {}, DISABLED),
        ("advisory", line(fate="bypassed"), {"reverted": True}, TOUCHED),
        ("advisory", line(fate="moved"), {}, None),
        ("advisory", line(fate="reformatted"), {}, None),
        ("advisory", line(partOfFix=False), {}, None),
        ("advisory", line(), {"classification": "other"}, None),
        ("stated", line(), {}, TOUCHED),
        ("stated", line(), size(19), REMOVED),
        ("stated", line(), size(20), TOUCHED),
        ("stated", line(replaced=True), size(19), TOUCHED),
        ("stated", line(surroundingsRemain=False), size(19), TOUCHED),
        ("stated", line(shapes=WEAK), size(50), REMOVED),
        ("stated", line(shapes=["early-return"]), size(50), TOUCHED),
        ("inferred", line(), size(1), TOUCHED),
        ("inferred", line(), {"reverted": True}, REMOVED),
        ("inferred", line(shapes=WEAK), {}, REMOVED),
        ("inferred", line(shapes=WEAK, replaced=True), {}, TOUCHED),
        ("inferred", line(shapes=GUARD, replaced=True), {}, REMOVED),
        ("inferred", line(shapes=GUARD, surroundingsRemain=False), {}, TOUCHED),
        ("line", line(), {}, TOUCHED),
        ("line", line(fate="bypassed"), {}, None),
        # Half of what the commit did is taken back, or just under half.
        ("stated", line(), size(30, 10, 19), REMOVED),
        ("stated", line(), size(30, 11, 19), TOUCHED),
    ],
)
def test_what_blocks_depends_on_how_sure_the_fix_is(grounds, lost, more, expected):
    assert rules("regressions", loss(grounds, lost, **more)) == ([expected] if expected else [])


def rewrite(**more):
    return line(fate="rewritten", now={"file": "c.py", "line": 9, "text": "test(x)"}, **more)


def test_a_rewrite_blocks_only_if_it_alters_the_logic():
    assert rules("regressions", loss("advisory", rewrite())) == [TOUCHED]
    assert rules("regressions", loss("stated", rewrite(altered=["<"]), **size(19))) == [TOUCHED]
    [found] = judged("regressions", loss("advisory", rewrite(altered=["<", "check"])))
    assert (found.rule, found.head_location) == (REWRITTEN, ("c.py", 9))
    assert found.excerpt == (Line(5, "check( x )", "-"), Line(9, "test(x)", "+"))
    assert found.identity == (FIX, "check(x)", "test(x)")
    assert found.details == (
        ("Added by", f"{FIX} Fix"),
        ("Author", "Ann, 2026-01-02"),
        ("Signals", "CVE; guard"),
        ("Alters", "< check"),
    )


def test_a_finding_says_what_was_lost_and_how_to_see_it():
    near = {"file": "a.py", "line": 4}
    [found] = judged("regressions", loss("advisory", line(near=near), advisories=["CVE-1"]))
    assert found.message == "deletes 1 line of security fix 0123456789ab (CVE-1)"
    assert (found.line, found.head_location, found.command) == (5, ("a.py", 4), "blame a.py")
    [found] = judged("regressions", loss("line", line(blameCommit="later", cause="why")))
    assert found.message == "touches 1 line of a security check from 0123456789ab"
    assert (found.head_location, found.command) == (None, "command")
    assert found.details[-1] == ("Because", "why")


def test_a_guard_is_one_finding_with_its_body_and_without_distant_lines():
    lines = [line(5, shapes=WEAK), line(6), line(9), line(20, shapes=WEAK), line(file="b.py")]
    blocking, advice = judged("regressions", loss("stated", *lines))
    assert (blocking.rule, [each.number for each in blocking.excerpt]) == (REMOVED, [5, 6, 20])
    assert (advice.rule, advice.file) == (TOUCHED, "b.py")


def test_the_body_below_a_lost_condition_is_not_reported_again():
    def body(number):
        return loss("advisory", line(number, "disabled"), line(file="b.py"), kind="disablement")

    condition, others = loss("advisory", line(5)), [DISABLED, REMOVED]
    assert rules("regressions", condition, body(6)) == [REMOVED, REMOVED]
    assert rules("regressions", condition, body(7)) == [REMOVED, *others]
    assert rules("regressions", loss("stated", line(5)), body(6)) == [TOUCHED, *others]
    assert rules("regressions", condition, loss("advisory", line(6))) == [REMOVED, REMOVED]
    assert judged("regressions", body(6))[0].excerpt == (Line(6, "check( x )"),)


def test_a_revert_with_hints_blocks_unless_something_else_does():
    lines = [line(file="t.py", role="test"), line(5), line(6, file="b.py")]
    [found] = judged("regressions", loss(None, *lines, classification="other", hints=["hint"]))
    assert found.message == "reverts 1 line of likely security fix 0123456789ab"
    assert (found.file, found.details[-1]) == ("a.py", ("Signals", "hint"))
    assert rules("regressions", loss("stated", line(), hints=["hint"])) == ["security-fix-removed"]
    assert rules("regressions", loss("advisory", line(), hints=["hint"])) == [REMOVED]


@pytest.mark.parametrize(
    ("grounds", "more", "expected"),
    [
        ("advisory", {}, "vulnerable-code-restored"),
        ("stated", size(1, 9, 1), "vulnerable-code-restored"),
        ("inferred", size(1, 4, 2), "vulnerable-code-restored"),
        ("inferred", size(1, 5, 2), TOUCHED),
        ("inferred", {}, TOUCHED),
    ],
)
def test_restored_lines_block_if_the_fix_is_sure_or_half_undone(grounds, more, expected):
    assert rules("regressions", restored(grounds, **more)) == [expected]


def test_restored_lines_of_one_fix_and_file_are_one_finding():
    first = replace(restored("stated", 7), id="first")
    [found] = judged("regressions", first, restored("stated", 8), restored("stated", 9, None))
    assert found.message == "restores 2 lines that security fix 0123456789ab removed"
    assert (found.line, found.facts) == (7, ("first", "id"))
    assert found.excerpt == (Line(7, "eval(x)", "+"), Line(8, "eval(x)", "+"))


@pytest.mark.parametrize(
    ("more", "rule", "said"),
    [
        ({"grounds": "stated"}, REMOVED, "reverts security fix 0123456789ab"),
        ({"hints": ["hint"]}, "likely-fix-reverted", "reverts likely security fix 0123456789ab"),
    ],
)
def test_a_revert_with_no_lines_blocks_unless_its_fix_already_does(more, rule, said):
    revert = fact("reversion", Evidence("a.py", commit=FIX), **COMMIT, **more)
    [found] = judged("regressions", revert)
    assert (found.rule, found.message) == (rule, said)
    assert rules("regressions", loss("advisory", line()), revert) == [REMOVED]
    assert rules("regressions", loss("stated", line()), revert) == [TOUCHED, rule]


def test_lines_that_any_earlier_finding_shows_are_not_shown_again():
    first, second = loss("advisory", line(5)), loss("advisory", line(9))
    assert rules("regressions", first, first) == [REMOVED]
    assert rules("regressions", first, second, first) == [REMOVED, REMOVED]
