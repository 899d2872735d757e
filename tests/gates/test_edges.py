"""The small gates' decisions at their edges, on facts that are written out."""

import pytest

from support.judging import fact, judged, rules
from tallygate.core.facts import Evidence, Gap
from tallygate.core.gate import Line

BLOCK = {"mode": "block"}


@pytest.mark.parametrize(
    ("gate", "code"), [("arch", "not-configured"), ("crap", "no-coverage"), ("scan", "no-scan")]
)
def test_a_gate_that_policy_requires_cannot_pass_with_nothing_to_look_at(gate, code):
    nothing = [Gap(gate, "none was given")]
    assert rules(gate, settings=BLOCK, not_applicable=nothing) == [code]
    assert rules(gate, not_applicable=nothing) == rules(gate, settings=BLOCK) == []


def test_only_a_new_exposure_blocks():
    detail = {"summary": "Hole", "aliases": [], "fixedIn": ["2"], "affectedVersions": ["1"]}
    detail |= {"advisory": "X-1", "dependency": "kelp"}
    new, old = (fact("advisory", previouslyAffectedVersions=was, **detail) for was in ([], ["0"]))
    assert rules("advisories", new, old) == ["exposure-introduced", "exposure-remains"]
    assert judged("advisories", new)[0].details == (("Summary", "Hole"), ("Fixed in", "2"))


def test_a_scanners_finding_counts_only_inside_the_change():
    inside = fact("tool_finding", tool="t", rule="r", level="error")
    outside = fact("tool_finding", tool="t", rule="r", outsideChange=True)
    assert [each.details for each in judged("scan", inside, outside)] == [(("Its level", "error"),)]
    assert rules("scan", settings=BLOCK, not_applicable=[Gap("semgrep", "no file")]) == []


def test_bias_names_the_test_and_conform_tells_syntax_from_schema():
    [found] = judged("bias", fact("test_shape", test="test_up", traits={"no-assertion": 9}))
    assert (found.message, found.line) == ("test_up asserts nothing", 9)
    detail = {"errors": [{"message": "m", "line": 1}], "format": "f", "schema": "s"}
    both = [fact("conformance", parses=parses, **detail) for parses in (True, False)]
    assert rules("conform", *both) == ["schema-violation", "parse-error"]


def function(complexity, role="source", **more):
    return fact("complexity", function="f", complexity=complexity, role=role, **more)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (function(5, coverage=0), None),
        (function(6, coverage=0), "CRAP 42 exceeds 30"),
        (function(13, coverage=0.5), "CRAP 34.12 exceeds 30"),
        (function(30, coverage=1), None),
        (function(15, "test"), None),
        (function(16, "test"), "CRAP 16 exceeds 15"),
        (function(5, coverageMissing="unmeasured"), None),
        (function(30, coverageMissing="unmeasured"), "so CRAP is unknown"),
        (function(31, coverageMissing="unmeasured"), "CRAP 31 exceeds 30"),
    ],
)
def test_crap_at_its_limits(given, expected):
    found = judged("crap", function(1), given)
    assert [expected in str(each) for each in found] == ([True] if expected else [])


def test_an_unmeasured_function_hides_no_later_one():
    both = function(9, coverageMissing="unmeasured"), function(9, coverage=0)
    assert rules("crap", *both) == ["crap-threshold-exceeded", "coverage-missing"]


@pytest.mark.parametrize(
    ("match", "flags", "expected"),
    [
        ("value", "placeholder sampleFile patterned", ["secret-value-leak"]),
        ("shape", "", ["secret-shape-match"]),
        ("shape", "sampleFile", ["secret-shape-match"]),
        ("shape", "patterned", ["secret-shape-match"]),
        ("shape", "sampleFile patterned", []),
        ("shape", "placeholder", []),
        ("environment", "", ["env-spillover"]),
        ("environment", "sampleFile", ["sample-credential"]),
    ],
)
def test_which_credentials_block(match, flags, expected):
    detail = {name: name in flags for name in ("placeholder", "sampleFile", "patterned")}
    assert rules("credentials", fact("credential", match=match, name="n", **detail)) == expected


def test_a_missing_layer_is_reported_only_if_asked_for():
    def layer(name, signs=(), **more):
        return fact("testing_layer", layer=name, signs=signs, **more)

    missing = layer("unit", applicability="required")
    others = layer("fuzz"), layer("e2e", ["e2e/"], applicability="required")
    assert rules("depth", missing, *others) == []
    [found] = judged("depth", missing, *others, settings=BLOCK)
    assert (found.rule, found.identity, found.details) == ("testing-layer-missing", ("unit",), ())
    [found] = judged("depth", layer("fuzz", signsAtBase=["fuzz/"]))
    assert (found.rule, found.details) == ("testing-layer-removed", (("At the base", "fuzz/"),))


def step(text="it is so", kind="outcome", changed=True, line=4):
    return {"text": text, "type": kind, "keyword": "And", "changed": changed, "line": line}


def scenario(*steps, kind="scenario", **more):
    detail = {"name": "S", "steps": list(steps), "changed": True, "hasBackground": False}
    return fact(kind, **detail | more)


GIVEN, OLD_GIVEN = step(kind="context"), step(kind="context", changed=False, line=2)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([fact("gherkin_error"), fact("gherkin_empty")], ["gherkin-syntax", "no-steps"]),
        ([scenario()], ["no-steps"]),
        ([scenario(changed=False), scenario(kind="background")], []),
        ([scenario(*[step()] * 10)], []),
        ([scenario(*[step()] * 11)], ["long-scenario"]),
        ([scenario(step("I click it", changed=False))], []),
        ([scenario(GIVEN)] * 2, []),
        ([scenario(OLD_GIVEN)] * 3, []),
        ([scenario(GIVEN, hasBackground=True)] * 3, []),
    ],
)
def test_gherkin_at_its_limits(facts, expected):
    assert rules("gherkin", *facts) == expected


def test_a_gherkin_finding_stands_at_its_step():
    [found] = judged("gherkin", scenario(step(kind="conjunction"), step(line=5) | {"keyword": "*"}))
    assert (found.message, found.identity) == ("scenario starts with And", ("S", "it is so"))
    assert (found.line, found.excerpt) == (4, (Line(4, "And it is so"),))
    [found] = judged("gherkin", scenario(step("I click it")))
    assert found.message == "a step describes clicks or keystrokes: click"
    [found] = judged("gherkin", scenario(OLD_GIVEN), scenario(GIVEN), scenario(GIVEN))
    assert (found.rule, found.line) == ("repeated-given", 2)
    [found] = judged("gherkin", scenario())
    assert (found.line, found.identity, found.excerpt) == (3, ("S", ""), ())


def test_a_ledger_rule_blocks_only_if_enforced_and_says_where():
    rule = {"id": "r1", "text": "No", "check": "forbid:x", "enforce": True}
    at = Evidence("a.py", 3, snippet="x = 1")
    [found] = judged("rules", fact("rule_match", at, rule=rule | {"in": "src/"}, text="x"))
    assert (found.rule, found.identity) == ("rule-violated", ("r1", "x", "x=1"))
    assert found.excerpt == (Line(3, "x = 1", "+"),)
    assert found.details == (("Rule", "r1, forbid:x in src/"), ("Found", "x"))
    at, rule = Evidence(".", commit="a" * 40, snippet="Subject"), rule | {"enforce": False}
    [found] = judged("rules", fact("rule_match", at, rule=rule, text=""))
    assert (found.rule, found.excerpt) == ("rule-not-followed", ())
    assert found.details == (("Rule", "r1, forbid:x"), ("Commit", "aaaaaaaaaaaa Subject"))
    ledger = fact("ledger_rewritten"), fact("rule_retired")
    assert rules("rules", *ledger) == ["ledger-rewritten", "rule-retired"]


def test_an_old_trait_of_a_test_hides_no_new_one():
    traits = {"smoke-only": 4, "symmetric-input": 5}
    shape = fact("test_shape", test="t", traits=traits, traitsAtBase=["smoke-only"])
    assert rules("bias", shape) == ["symmetric-input"]


def test_a_scanners_finding_needs_no_level():
    assert [each.details for each in judged("scan", fact("tool_finding", tool="t", rule="r"))] == [
        ()
    ]


@pytest.mark.parametrize("now", [["", "", "blokc"], ["", "blokc", ""]])
def test_an_unknown_mode_counts_as_off(now):
    detail = {"gate": "escapes", "rule": "", "firstPolicy": False, "about": "mode"}
    change = fact("mode_changed", modes=[["", "", "advise"], now], **detail)
    assert rules("escapes", change) == ["policy-weakened"]
