"""Form, levels and findings, on facts that are written out."""

from dataclasses import replace

import pytest

from support.judging import fact, judged, rules
from tallygate.core.facts import Evidence, FactReport
from tallygate.core.gate import Line
from tallygate.gates.claims.assessment import assess
from tallygate.gates.claims.form import faults_of_form
from tallygate.producers.claims.model import Citation, Claim, GateEntry


def gate(number, status, reason="the guard rejects it", name=""):
    return GateEntry(number, name, status, reason)


HOLE = Claim(
    1,
    "TRUE POSITIVE",
    "traversal",
    evidence=[Citation("a.py", 3)],
    all_passed=True,
    impact="any file is read",
    reproduce="git log",
)
DISMISSAL = Claim(1, "FALSE POSITIVE", "traversal", gates=[gate(2, "FAIL")])
UNDECIDED = Claim(1, "INCONCLUSIVE", "traversal", gates=[gate(2, "NOT EVALUATED")])
UNTESTED = "the tests never invoke it"
PLAIN, STRICT = {"subject": {"strict": False}}, {"subject": {"strict": True}}


@pytest.mark.parametrize(
    ("claim", "changes", "codes"),
    [
        (HOLE, {}, ""),
        (HOLE, {"conclusion": ""}, "header-unreadable"),
        (HOLE, {"claim": ""}, "claim-missing"),
        (HOLE, {"evidence": [Citation("a.py")]}, "evidence-missing"),
        (HOLE, {"impact": "", "reproduce": ""}, "reproduce-missing impact-missing"),
        (HOLE, {"all_passed": False, "gates": [gate(1, "PASS")]}, "gates-incomplete"),
        (HOLE, {"all_passed": False, "gates": [gate(n, "PASS", "") for n in range(1, 7)]}, ""),
        (HOLE, {"gates": [gate(1, "")]}, "gate-status"),
        (HOLE, {"gates": [gate(1, ""), gate(1, "PASS")]}, ""),
        (HOLE, {"gates": [gate(7, "FAIL")]}, "gate-number"),
        (HOLE, {"gates": [gate(1, "PASS", name="Reachability")]}, "gate-misnamed"),
        (HOLE, {"gates": [gate(2, "PASS", UNTESTED, "Reachability")]}, ""),
        (HOLE, {"gates": [gate(1, "PASS"), gate(1, "FAIL")]}, "gate-conflict verdict-mismatch"),
        (HOLE, {"control": "git log"}, "expect-missing"),
        (DISMISSAL, {}, ""),
        (DISMISSAL, {"expect": ["x"]}, "reproduce-missing"),
        (DISMISSAL, {"all_passed": True}, "gate-conflict"),
        (DISMISSAL, {"gates": [gate(2, "")]}, "verdict-mismatch"),
        (DISMISSAL, {"gates": [gate(2, "FAIL", "")]}, "gate-reason"),
        (DISMISSAL, {"gates": [gate(2, "FAIL", UNTESTED)]}, "untested-is-not-unreachable"),
        (DISMISSAL, {"gates": [gate(3, "FAIL", UNTESTED)]}, ""),
        (UNDECIDED, {}, ""),
        (UNDECIDED, {"all_passed": True}, "gate-conflict"),
        (UNDECIDED, {"gates": [gate(2, "FAIL")]}, "verdict-mismatch verdict-mismatch"),
    ],
)
def test_what_each_verdict_has_to_state(claim, changes, codes):
    assert [each.code for each in faults_of_form(replace(claim, **changes))] == codes.split()


def test_the_gates_at_fault_are_named():
    for count, named in ((4, "gates 5, 6"), (5, "gate 6")):
        claim = replace(HOLE, all_passed=False, gates=[gate(n + 1, "PASS") for n in range(count)])
        assert [each.message for each in faults_of_form(claim)] == [f"nothing is said of {named}"]


def facts(claim, checks="", **more):
    """Checks are topics. One that ends in ? is unknown, and in ! refuted."""
    made = [fact("claim", position=1, stated=claim.to_json())]
    for word in checks.split():
        topic, status = word.rstrip("?!"), {"?": "unknown", "!": "refuted"}.get(word[-1])
        detail = {"code": f"{topic}-not-run"} if status else {"text": ["x", "y"]}
        check = fact("claim_check", position=1, topic=topic, **detail, **more)
        made.append(replace(check, status=status or "established"))
    return made


def assessed(claim, checks="", strict=False, **more):
    [one] = assess(FactReport(facts(claim, checks, **more), subject={"strict": strict}))
    return one


@pytest.mark.parametrize(
    ("checks", "level"),
    [
        ("", "well-formed"),
        ("reproduce control", "well-formed"),
        ("location commit?", "well-formed"),
        ("statement", "grounded"),
        ("location reproduce? control", "grounded"),
        ("location reproduce", "reproduced"),
        ("location reproduce control", "demonstrated"),
        ("location reproduce control quote!", "observation"),
    ],
)
def test_a_level_needs_every_level_below_it(checks, level):
    assert assessed(HOLE, checks).level == level


@pytest.mark.parametrize(
    ("claim", "checks", "codes"),
    [
        (HOLE, "location", "control-missing"),
        (replace(HOLE, control="git log", expect=["x"]), "", ""),
        (DISMISSAL, "", "location-missing"),
        (DISMISSAL, "location", "dismissal-unproved"),
        (DISMISSAL, "location statement reproduce control", "dismissal-unproved"),
        (DISMISSAL, "commit?", "dismissal-unproved"),
        (DISMISSAL, "location!", "location-not-run"),
        (UNDECIDED, "dependence?", "dependence-not-run"),
    ],
)
def test_what_strict_demands(claim, checks, codes):
    assert [each.code for each in assessed(claim, checks, strict=True).reasons] == codes.split()


def test_the_json_of_a_claim_tells_what_was_checked():
    document = assessed(HOLE, "location reproduce?").to_json()
    assert (document["evidence"]["raw"], document["downgraded"]) == ("a.py:3", False)
    stated = [document[name] for name in ("reproduce", "control", "impact", "exploitability")]
    assert stated == ["git log", None, "any file is read", None]
    assert [each["code"] for each in document["unchecked"]] == ["reproduce-not-run"]
    assert document["checks"][1] == {
        "topic": "reproduce",
        "code": "reproduce-not-run",
        "status": "unknown",
        "statement": "statement",
        "command": "command",
    }
    assert assessed(DISMISSAL).to_json()["evidence"] is None
    assert assessed(Claim(header="BUG")).to_json()["unparseable"] == "BUG"


def test_a_finding_offers_its_command_only_once_that_has_run():
    [found] = judged("claims", *facts(HOLE, "location reproduce"), **PLAIN)
    assert (found.rule, found.command) == ("vulnerability-upheld", "git log")
    assert (found.message, found.file) == ("BUG #1 TRUE POSITIVE — traversal", "a.py")
    assert (found.line, found.excerpt) == (3, (Line(3, "x"), Line(4, "y")))
    assert {("Gate 1 (Process)", "PASS"), ("Impact", "any file is read")} < set(found.details)
    assert "Sandbox" not in dict(found.details)
    found, gap = judged("claims", *facts(HOLE, "reproduce?"), **PLAIN)
    assert (found.command, found.file, found.line, gap.code) == ("", ".", None, "switched-off")
    assert dict(found.details)["Unchecked"].startswith("statement.")
    [found] = judged("claims", *facts(HOLE, "reproduce", confinement={"sandbox": "none"}), **PLAIN)
    assert "--no-sandbox" in dict(found.details)["Sandbox"]


def test_each_verdict_has_its_rule_until_it_is_downgraded():
    assert rules("claims") == []
    assert rules("claims", *facts(DISMISSAL), **PLAIN) == ["dismissal-upheld"]
    assert rules("claims", *facts(UNDECIDED), **PLAIN) == ["claim-inconclusive"]
    assert rules("claims", *facts(DISMISSAL), **STRICT) == ["claim-downgraded"]
    [found] = judged("claims", *facts(Claim(header="BUG")), **PLAIN)
    assert (found.rule, found.message) == ("claim-downgraded", "BUG")
    assert list(assessed(DISMISSAL).six_gates())[:2] == [
        ("Gate 1 (Process)", "not stated"),
        ("Gate 2 (Reachability)", "FAIL: the guard rejects it"),
    ]


@pytest.mark.parametrize("text", [[], ["", " "]])
def test_a_file_without_a_line_of_text_is_no_location(text):
    claim, check = facts(DISMISSAL, "location")
    bare = replace(check, evidence=Evidence("a.py"), detail=check.detail | {"text": text})
    assert rules("claims", claim, bare, **STRICT) == ["claim-downgraded"]
