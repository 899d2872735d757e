"""What only running shows: other inputs, garbled goldens, and assertions that are never reached."""

import shutil

import pytest

from support import Project
from support.running import CODE, OLD, UNITTEST, check, rules, suite
from support.sandbox import needs_sandbox
from tallygate.analysis.syntax import parse
from tallygate.core.change import Change
from tallygate.core.git import Repo
from tallygate.producers.runs.places import Places
from tallygate.producers.runs.variants import varied

SAME = "Tidy the tax, with no change of behaviour"


def statements(project, command=UNITTEST):
    result = check(project, command, gate="account")
    return [(each["outcome"], each["found"]) for each in result.json["account"]]


@needs_sandbox
@pytest.mark.parametrize(
    ("tax", "outcome"), [("int(n / 10)", "contradicted"), ("divmod(n, 10)[0]", "confirmed")]
)
def test_a_refactor_is_tried_on_inputs_that_no_test_has(shop, tax, outcome):
    shop.commit("More", {"test_shop.py": suite(**OLD, odd="self.assertEqual(shop.tax(57), 5)")})
    shop.commit(SAME, {"shop.py": CODE.replace("n // 10", tax)})
    [(found, why)] = statements(shop)
    assert found == outcome
    assert ("shop.tax((-57))" if outcome == "contradicted" else "other inputs") in why


@needs_sandbox
def test_chance_is_no_difference(shop):
    noisy = "import os\n" + CODE.replace("n // 10", "n // 10 if n == 50 else os.urandom(8).hex()")
    shop.commit("Noise", {"shop.py": noisy})
    shop.commit(SAME, {"shop.py": noisy.replace("n == 50", "50 == n")})
    assert statements(shop)[0][0] == "confirmed"


@needs_sandbox
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_number_within_a_text_is_varied_too(tmp_path):
    test = (
        'const { test } = require("node:test")\nconst { equal } = require("assert/strict")\n'
        'test("age", () => {\n  equal(require("../a")("age=30"), 30)\n})\n'
    )
    project, code = Project(tmp_path / "node"), "module.exports = (text) => {\n  return %s;\n};\n"
    project.commit("Start", {"a.js": code % "Number(text.slice(4) || 60)", "test/a.js": test})
    project.commit(SAME, {"a.js": code % "Number(text.slice(4)) || 60"})
    [(found, why)] = statements(project, "node --test")
    assert (found, "age=0" in why) == ("contradicted", True)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", '@mark.parametrize(("a", "b"), [(1, "x"), (2, "y")], ids=["p", "q"])\n'
         'def test_a(a, b):\n    assert f([a, 3.5], on=True)["k"] == b\n'),
        ("a.test.ts", 'describe("a", () => {\n  it.each([[1, "x"]])("b %s", (a, b) => {\n'
         '    expect(f({ "k": [a, 2] })).toBe(b)\n  })\n})\n'),
        ("a_test.go", 'package a\nimport "testing"\nfunc TestA(t *testing.T) {\n'
         '\tif got := F([]int{1, 2}, "x"); got != 3 {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n'),
    ],
    ids=["python", "typescript", "go"],
)  # fmt: skip
def test_every_variant_is_a_test_of_its_own_that_parses(project, path, text):
    project.commit("Start", {"notes.txt": "x"})
    project.commit("Test", {path: text})
    with Repo(project.root) as repo:
        tree = Change.between(repo, "HEAD^").after
        copies = varied(Places(tree).tests_in(path), tree, {"7"})
    written = copies.files[path].decode()
    assert not parse(path, written.encode()).tree.root_node.has_error
    assert written.count("Variant") == len(copies.variants) > 20
    assert all(each.was != each.became for each in copies.variants)
    for kept in ('("a", "b")', 'ids=["p", "q"]', '"k"', '"got %d"'):
        assert written.count(kept) == text.count(kept) * (len(copies.variants) + 1)


@needs_sandbox
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("open(name.replace('.in', '.' + 'tuo'[::-1])).read()", ["test-cannot-fail"]),
        ("open(name).read().upper()", []),
    ],
)
def test_a_golden_file_that_is_compared_with_itself(shop, body, expected):
    test = "self.assertEqual(shop.loud('tests/a.in'), open('tests/a.out').read())"
    loud = CODE + "\n\ndef loud(name):\n    return %s\n"
    files = {"tests/a.in": "tea\n", "tests/a.out": "TEA\n", "shop.py": loud % "name"}
    shop.commit("Red", files | {"test_shop.py": suite(**OLD, loud=test)})
    shop.commit("Shout", {"shop.py": loud % body})
    assert rules(check(shop)) == expected


@needs_sandbox
@pytest.mark.parametrize(("items", "expected"), [("[]", ["test-cannot-fail"]), ("[n]", [])])
def test_assertions_in_a_loop_over_nothing(shop, items, expected):
    test = "for each in shop.parts(4):\n            self.assertEqual(each % 2, 0)"
    parts = f"{CODE}\n\ndef parts(n):\n    return {items}\n"
    shop.commit("Add parts", {"shop.py": parts, "test_shop.py": suite(**OLD, parts=test)})
    assert rules(check(shop)) == expected


@needs_sandbox
@pytest.mark.parametrize(("slack", "expected"), [(999, ["test-cannot-fail"]), (0, [])])
def test_an_expected_object_is_altered_too(shop, slack, expected):
    money = (
        "\n\nclass Money:\n    def __init__(self, n, label):\n        self.n = n\n\n"
        f"    def __eq__(self, other):\n        return abs(self.n - other.n) <= {slack}\n\n\n"
        "def fee():\n    return Money(5, '')\n"
    )
    test = "self.assertEqual(shop.fee(), shop.Money(5, 'fee'))"
    shop.commit("Add a fee", {"shop.py": CODE + money, "test_shop.py": suite(**OLD, fee=test)})
    assert rules(check(shop)) == expected


@needs_sandbox
@pytest.mark.parametrize(
    ("message", "expected"), [("Price texts", ["data-invented"]), ("Ignore texts", [])]
)
def test_a_swallowed_failure_that_turns_a_test_green(shop, message, expected):
    shop.commit("Red", {"test_shop.py": suite(**OLD, text="self.assertFalse(shop.tax('5'))")})
    quiet = "with contextlib.suppress(TypeError):\n        return n // 10"
    shop.commit(message, {"shop.py": "import contextlib\n" + CODE.replace("return n // 10", quiet)})
    assert rules(check(shop, gate="shortcuts")) == expected


@needs_sandbox
def test_a_new_function_that_only_its_mock_stands_for(shop):
    code = (
        CODE + "\n\ndef rebate(n):\n    return n % 7\n\n\ndef due(n):\n    return n - rebate(n)\n"
    )
    test = "shop.rebate = lambda n: 3; self.assertEqual(shop.due(10), 7)"
    shop.commit("Give a rebate", {"shop.py": code, "test_shop.py": suite(**OLD, due=test)})
    assert rules(check(shop, UNITTEST, "--no-run-tests", gate="shortcuts")) == []
    assert rules(check(shop, gate="shortcuts")) == ["subject-mocked"]


@needs_sandbox
def test_getting_a_test_to_pass_is_not_saying_that_it_was_wrong(shop):
    shop.commit("Red", {"test_shop.py": suite(**OLD, low="self.assertEqual(shop.price(-3), 0)")})
    edited = suite(**OLD, low="self.assertEqual(shop.price(0), 0)")
    shop.commit("Make the test pass", {"test_shop.py": edited, "shop.py": f"LOW = 0\n{CODE}"})
    assert rules(check(shop)) == ["test-edited-to-pass"]


@needs_sandbox
@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("Overall coverage is 100%.", "contradicted"),
        ("Overall coverage is 60%.", "confirmed"),
        ("The new error path is covered by tests.", "contradicted"),
        ("The usual path is covered by tests.", "unchecked"),
        ("All 3 tests pass.", "contradicted"),
    ],
)
def test_what_is_said_of_coverage_and_of_skipped_tests(shop, said, outcome):
    skipped = suite(**OLD, low="self.skipTest('no'); assert shop.tax(1)")
    shop.commit(
        "More", {"shop.py": f"{CODE}\n\ndef idle():\n    return 1\n", "test_shop.py": skipped}
    )
    guard = "    if n < 0:\n        raise ValueError\n    return 2 * n"
    code = (shop.root / "shop.py").read_text().replace("    return n * 2", guard)
    shop.commit(f"Guard\n\n{said}", {"shop.py": code})
    assert statements(shop)[0][0] == outcome
