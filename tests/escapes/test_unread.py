"""What was not read is never passed."""

import zlib
from pathlib import Path

import pytest

from support import tallygate

SPEC = 'class CartSpec extends AnyFunSuite {\n  test("adds") { assert(add(1, 2) == 3) }\n}\n'
SPEK = 'object CartSpec : Spek({\n    test("adds") { assertEquals(3, add(1, 2)) }\n})\n'
ODD = "TEST(Cart, Adds) {\n  EACH(int n, all) EXPECT_EQ(n, add(n, 0));\n}\n"
ZIG = 'fn add(a: u8) u8 {\n    return a + 1;\n}\n\ntest "adds" {\n    try expect(add(1) == 2);\n}\n'
FLOW = """\
// @flow
function id<T>(x: T): T { return x; }
describe("a", () => {
  it("adds", () => {
    expect(add(1, 2)).toBe(3);
    expect(add(1, 1)).toBe(2);
  });
});
"""


def checked(project, before, after):
    project.commit("Start", before)
    project.commit("Change", after)
    return tallygate("check", "--base=HEAD~1", "--gate=escapes", "--json")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("spec/CartSpec.scala", SPEC, SPEC.replace(" test(", " ignore(")),
        ("src/test/kotlin/CartSpec.kt", SPEK, SPEK.replace("(3,", "(4,")),
        ("tests/cart_test.cc", ODD, ODD.replace("EXPECT_EQ(n, add(n, 0))", "add(n, 0)")),
        ("tests/unit7.c", "int run(char *given) {\n  fail_unless(add(1, 2) == 3);\n}\n", None),
        ("Tests/CartTests.swift", "final class CartTests: XCTestCase {}\n", None),
        ("test/sql/auth_test.sql", "SELECT ok(true);\n", None),
        ("policy/authz_test.rego", "test_allow { allow }\n", "test_allow { true }\n"),
        ("tests/main.tftest.hcl", 'run "a" {}\n', None),
        ("tests/test_auth.f90", "call check(1)\n", None),
        ("tests/integration.sh", "./app | grep ok\n", None),
        ("src/cart.zig", ZIG, ZIG.replace("== 2", "> 0")),
        ("a.test.js", FLOW, FLOW.replace("    expect(add(1, 2)).toBe(3);\n", "")),
        ("a.test.js", FLOW, None),
        ("Cargo.toml", "[lib]\ntest = true\nx = {\n}\n", "[lib]\ntest = false\nx = {\n}\n"),
        (".github/workflows/ci.yml", "jobs: [\n", None),
    ],
)
def test_an_edit_that_was_not_read_could_not_be_measured(project, path, old, new):
    result = checked(project, {path: old}, {path: new})
    assert (result.code, [gap["file"] for gap in result.gaps]) == (2, [path])
    assert "fingerprint" in result.gaps[0]


def test_policy_can_set_it_to_advise_by_path(project):
    policy = '[[overrides]]\npaths = ["spec/"]\ngate = "escapes"\nmode = "advise"\n'
    before = {"tallygate.toml": policy, "spec/ASpec.scala": SPEC}
    result = checked(project, before, {"spec/ASpec.scala": None})
    assert (result.code, result.json["gates"][0]["status"]) == (0, "not-evaluated")


@pytest.mark.parametrize(
    "after",
    [
        {"spec/BSpec.scala": SPEC.replace("Cart", "Shop")},
        {"spec/ASpec.scala": None, "spec/models/ASpec.scala": SPEC},
        {"src/a.zig": ZIG.replace("a + 1", "1 + a")},
    ],
)
def test_tests_that_are_new_or_kept_are_only_listed(project, after):
    result = checked(project, {"spec/ASpec.scala": SPEC, "src/a.zig": ZIG}, after)
    assert (result.code, result.json["gates"][0]["status"]) == (0, "not-evaluated")


def test_a_rename_out_of_the_runners_sight_is_not_a_move(project):
    after = {"spec/ASpec.scala": None, "spec/ASpecOld.scala": SPEC}
    assert checked(project, {"spec/ASpec.scala": SPEC}, after).code == 2


def test_code_and_fixtures_in_such_a_language_are_no_tests(project):
    paths = ("lib/cart.scala", "spec/fixtures/cart.scala", "app/specs/form.scala")
    before = dict.fromkeys(paths, "x = 1\n") | {"spec/ASpec.scala": SPEC}
    result = checked(project, before, dict.fromkeys(paths, "x = 2\n"))
    assert (result.code, result.gaps) == (0, [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("deploy.sh", 'test "$1" = prod || exit 1\n'),
        ("src/Parser.kt", "fun parse() {\n    expect(TOKEN)\n}\n"),
        ("src/Db.swift", "func testConnection() {}\n"),
        ("api/openapi.spec.yaml", "a: 1\n"),
    ],
)
def test_production_code_that_uses_the_words_of_tests_is_no_test(project, path, text):
    result = checked(project, {path: text}, {path: f"{text}\n\n"})
    assert (result.code, result.gaps) == (0, [])


def test_a_test_away_from_an_old_error_is_still_compared(project):
    broken = (
        "def test_a():\n    x = = 1\n\n\ndef test_b():\n    assert f() == 1\n    assert g() == 2\n"
    )
    edited = broken.replace("    assert g() == 2\n", "")
    result = checked(project, {"test_a.py": broken}, {"test_a.py": edited})
    assert ([each["rule"] for each in result.findings], result.gaps) == (["assertion-removed"], [])


def test_an_enforced_rule_that_needs_a_grammar_does_not_pass_other_code(project):
    project.commit("Start", {"a.lua": "x = 1\n"})
    tallygate("rule", "add", "No comments", "--check=no_comment", "--enforce")
    project.commit("Add a rule")
    project.commit("Comment", {"a.lua": "x = 1 -- one\n", "notes.md": "# Notes\n"})
    result = tallygate("check", "--base=HEAD~1", "--gate=rules", "--json")
    assert (result.code, [gap["file"] for gap in result.gaps]) == (2, ["a.lua"])


def test_a_damaged_object_is_named_as_such(project):
    project.commit("Start", {"test_a.py": "def test_a():\n    assert f(1) == 2\n"})
    blob = project.git("rev-parse", "HEAD:test_a.py").strip()
    project.commit("Tidy", {"test_a.py": "def test_a():\n    assert f(1)\n"})
    stored = Path(".git/objects", blob[:2], blob[2:])
    stored.unlink()
    stored.write_bytes(zlib.compress(b"blob 0\0"))
    result = tallygate("check", "--base=HEAD~1")
    assert result.code == 2
    assert "partial or damaged" in result.out + result.err
