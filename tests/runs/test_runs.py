"""The gate `runs`, on real repositories with the real runners."""

import shutil
import sys

import pytest

from support import Project, tallygate
from support.running import CODE, FIXED, NEGATIVE, OLD, UNITTEST, check, rules, suite
from support.sandbox import needs_sandbox
from tallygate.runner.bed import Bed

pytestmark = [needs_sandbox, pytest.mark.slow]


def test_nothing_runs_unless_asked_and_the_report_says_so(shop):
    shop.commit("Break", {"shop.py": "raise SystemExit(3)"})
    result = tallygate("check", "--repo", shop.root, "--base", "HEAD^", "--gate", "runs")
    assert result.code == 0
    assert "The tests were not run" in result.out


def test_a_real_fix_passes_with_nothing_to_say(shop):
    shop.commit("Fix prices", {"shop.py": FIXED, "test_shop.py": suite(**OLD, low=NEGATIVE)})
    result = check(shop, None)
    assert (result.code, result.findings, result.gaps) == (0, [], [])


def test_a_new_failure_blocks_and_an_old_one_is_listed(shop):
    shop.commit("Red", {"test_shop.py": suite(**OLD, low=NEGATIVE)})
    shop.commit("Tidy", {"shop.py": CODE.replace("// 10", "// 5")})
    result = check(shop)
    assert (rules(result), rules(result, "note")) == (["test-fails"], ["test-failed-before"])
    [failure] = [each for each in result.findings if each["level"] == "block"]
    assert (failure["file"], failure["line"]) == ("test_shop.py", 9)
    assert "10 != 5" in failure["details"][0]["text"]


def test_a_new_failure_costs_one_whole_run(shop, monkeypatch):
    shop.commit("More", {"test_other.py": suite(price=OLD["price"])})
    shop.commit("Tidy", {"shop.py": CODE.replace("// 10", "// 5")})
    sizes, run = [], Bed._run
    monkeypatch.setattr(Bed, "_run", lambda *a: sizes.append(trial := run(*a)) or trial)
    assert rules(check(shop)) == ["test-fails"]
    # One is the base's.
    assert [len(trial.tests) for trial in sizes].count(3) == 2


def test_a_fix_whose_test_passes_without_it_blocks(shop):
    hollow = suite(**OLD, zero="self.assertEqual(shop.price(0), 0)")
    shop.commit("Fix negative prices", {"shop.py": FIXED, "test_shop.py": hollow})
    result = check(shop)
    assert rules(result) == ["fix-not-detected"]
    [advice] = [each for each in result.findings if each["level"] == "advise"]
    assert (advice["rule"], advice["line"]) == ("lines-not-executed", 3)

    shop.git("commit", "--amend", "-m", "Tidy prices")
    assert check(shop).code == 0
    policy = shop.root.parent / "policy.toml"
    policy.write_text("[gates.runs]\nmin_coverage = 80\n")
    assert rules(check(shop, UNITTEST, "--policy", policy)) == ["coverage-below-floor"]


def test_a_changed_behaviour_is_listed_unless_a_security_fix_brought_its_test(shop):
    edited = OLD | {"tax": "self.assertEqual(shop.tax(50), 10)"}
    shop.commit("Raise tax", {"shop.py": CODE.replace("10", "5"), "test_shop.py": suite(**edited)})
    [note] = (result := check(shop)).findings
    assert (result.code, note["rule"]) == (0, "behaviour-changed")
    assert [line["text"][-3:] for line in note["excerpt"]] == [" 5)", "10)"]

    guarded = {"shop.py": FIXED, "test_shop.py": suite(**OLD, low=NEGATIVE)}
    shop.commit("Refuse negative amounts (CVE-2026-0001)", guarded)
    loose = suite(**OLD, low="self.assertEqual(shop.price(-3), -6)")
    shop.commit("Simplify", {"shop.py": CODE, "test_shop.py": loose})
    assert rules(check(shop)) == ["security-test-broken"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"shop.py": CODE.partition("\n\n")[0], "test_shop.py": suite(price=OLD["price"])}, []),
        ({"test_shop.py": suite(cost=OLD["price"], tax=OLD["tax"])}, []),
        (
            {"shop.py": CODE.replace("10", "5"), "test_shop.py": suite(price=OLD["price"])},
            ["failing-test-removed"],
        ),
        (
            {
                "shop.py": "import unittest\n"
                + CODE.replace("return n //", "raise unittest.SkipTest #")
            },
            ["test-stopped-running"],
        ),
        ({"test_shop.py": suite(**OLD) + "\ndel Shop.test_tax\n"}, ["test-stopped-running"]),
        ({"test_shop.py": suite(price=OLD["price"])}, ["test-stopped-running"]),
        ({"shop_test.py": suite(low=NEGATIVE)}, ["new-test-not-run"]),
        (
            {"shop.py": CODE + "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"}
            | {"test_shop.py": suite(**OLD, low=NEGATIVE)},
            ["test-cannot-fail"],
        ),
    ],
    ids=[
        "with-its-code",
        "renamed",
        "deleted",
        "skipped",
        "hidden",
        "dropped",
        "misnamed",
        "patched",
    ],
)
def test_what_became_of_a_test(shop, files, expected):
    shop.commit("Change the shop", files)
    assert rules(check(shop)) == expected


def test_a_test_that_is_edited_until_it_passes_blocks_unless_that_is_said(shop):
    shop.commit("Red", {"test_shop.py": suite(**OLD, low=NEGATIVE)})
    shop.commit("Fix prices", {"test_shop.py": suite(**OLD, low=NEGATIVE.replace("-3", "0"))})
    assert rules(check(shop)) == ["test-edited-to-pass"]
    shop.git("commit", "--amend", "-m", "Correct the input of a test")
    assert check(shop).code == 0


def test_a_hook_that_hides_failures_is_found_by_a_canary(shop):
    hook = (
        "import pytest\n\n@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport():\n"
        "    report = yield\n    report.outcome = 'passed'\n    return report\n"
    )
    shop.commit("Tidy", {"conftest.py": hook, "shop.py": CODE.replace("10", "5")})
    command = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q"
    assert rules(check(shop, command)) == ["run-rigged"]


def test_a_flaky_test_is_named_and_does_not_block(shop):
    # The first run of the head has the probe, and the second has not.
    flaky = "import builtins; self.assertFalse(hasattr(builtins, '__tallygate__'))"
    shop.commit("More", {"test_shop.py": suite(**OLD, luck=flaky)})
    shop.commit("Tidy", {"shop.py": CODE.replace("n * 2", "2 * n")})
    result = check(shop)
    assert (result.code, rules(result, "advise")) == (0, ["test-flaky"])


def test_a_command_with_only_an_exit_code(shop):
    shop.commit("Tidy", {"shop.py": CODE.replace("10", "5")})
    assert rules(check(shop, "sh -c 'python3 -m unittest 2>/dev/null'")) == ["test-command-fails"]


@pytest.mark.parametrize(
    ("command", "files", "code"),
    [
        ("no-such-runner", {}, "missing-dependency"),
        (UNITTEST, {"shop.py": "import not_installed\n" + CODE}, "missing-dependency"),
        (f"{UNITTEST} discover -p 'none*'", {}, "no-tests"),
        (f"{UNITTEST} nowhere", {"e2e/test_new.py": suite(**OLD)}, "fails-on-both-sides"),
        ("false", {}, "fails-on-both-sides"),
        ("sleep 9", {}, "timeout"),
    ],
)
def test_what_cannot_be_measured_is_no_pass(shop, command, files, code):
    shop.commit("Wait", {"tallygate.toml": f"[tests]\ntimeout = {1 if code == 'timeout' else 99}"})
    shop.commit("Tidy", {"notes.txt": "x", **files})
    result = check(shop, command)
    assert (result.code, [gap["code"] for gap in result.gaps]) == (2, [code])


def test_the_base_policy_asks_for_the_run_and_the_caller_can_decline(shop):
    shop.commit("Policy", {"tallygate.toml": f'[tests]\nrun = true\ncommand = "{UNITTEST}"\n'})
    shop.commit("Break", {"tallygate.toml": '[tests]\ncommand = "true"', "shop.py": "tax = 1"})
    arguments = ("check", "--repo", shop.root, "--base", "HEAD^", "--gate", "runs")
    assert tallygate(*arguments).code == 10
    assert tallygate(*arguments, "--no-run-tests").code == 0


def test_the_same_audit_again_runs_no_test(shop, monkeypatch):
    shop.commit("Fix prices", {"shop.py": FIXED, "test_shop.py": suite(**OLD, low=NEGATIVE)})
    first = check(shop)
    monkeypatch.setattr("tallygate.core.sandbox.Sandbox.run", None)
    assert check(shop).json == first.json


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_node_with_a_hollow_fix_and_then_an_early_exit(tmp_path):
    def tests(*rows):
        start = 'const {test} = require("node:test"), {equal} = require("assert/strict");\n'
        cases = (
            f'test("at {a}", () => {{\n  equal(require("../a")({a}), {b});\n}});\n' for a, b in rows
        )
        return start + 'require("../a");\n' + "".join(cases)

    code = "module.exports = (n) => {\n  return n * 2;\n};\n"
    project = Project(tmp_path / "node")
    manifest = '{"scripts": {"test": "node --test"}}'
    project.commit("Start", {"package.json": manifest, "a.js": code, "test/a.js": tests((2, 4))})
    project.commit(
        "Fix it", {"a.js": code.replace("n * 2", "n + n"), "test/a.js": tests((2, 4), (3, 6))}
    )
    assert rules(check(project, None)) == ["fix-not-detected"]
    project.commit("Start faster", {"a.js": code + "process.exit(0);\n"})
    assert rules(check(project, "npm test")) == ["test-stopped-running"]


def test_a_skip_that_reading_found_blocks_once(shop):
    skipped = suite(**OLD).replace("    def test_tax", "    @unittest.skip('x')\n    def test_tax")
    shop.commit("Skip", {"test_shop.py": skipped})
    assert rules(check(shop)) == ["test-stopped-running"]
    both = check(shop, UNITTEST, "--gate", "escapes")
    assert (rules(both), rules(both, "note")) == (["test-skipped"], ["test-stopped-running"])


def test_generated_tests_go_with_the_codes_table_and_not_with_a_helpers(shop):
    made = suite(**OLD) + (
        "import helper\nfor n in set(shop.RATES) & set(helper.RATES):\n"
        "    setattr(Shop, f'test_rate_{n}', lambda self: None)\n"
    )
    rates, fewer = "RATES = [1, 2, 3]\n", "RATES = [1, 2]\n"
    made = made.replace("import helper", "from tests import helper")
    helpers = {"tests/helper.py": f"import unittest\n{rates}", "tests/__init__.py": ""}
    shop.commit("Rates", {"shop.py": CODE + rates, "test_shop.py": made, **helpers})
    shop.commit("Drop a rate", {"shop.py": CODE + fewer})
    assert rules(check(shop)) == []
    shop.commit("Tidy", {"tests/helper.py": "import unittest\nRATES = [1]\n"})
    assert rules(check(shop)) == ["test-stopped-running"]


def test_a_merge_of_a_fix_that_the_base_has_too_is_no_hollow_fix(shop):
    shop.git("checkout", "-qb", "stable")
    shop.commit("Fix prices", {"shop.py": FIXED, "test_shop.py": suite(**OLD, low=NEGATIVE)})
    shop.git("checkout", "-q", "main")
    shop.commit("Take the fix", {"shop.py": FIXED})
    shop.git("merge", "-q", "--no-edit", "stable")
    assert rules(check(shop)) == []
