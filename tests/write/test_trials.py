"""Gates, typechecks and tests between a proposal and the disk."""

import json
import random
import shutil
import site
import sys
import venv

import pytest

from support import GUARDED, UNGUARDED, tallygate
from support.sandbox import needs_sandbox
from support.writing import CALC, TAP_PROJECT, apply, outcome, swap, tree_of, whole
from tallygate.runner import npm
from tallygate.runner.results import read_results

TAP = "sh run.sh"
BREAK, HARMLESS = swap("calc.py", "a + b", "a * b"), swap("calc.py", "def sub", "def minus")


@pytest.fixture
def calc(project):
    project.commit("Start", TAP_PROJECT)
    return project


@needs_sandbox
@pytest.mark.parametrize("options", [[], ["--shadow", "copy"], ["--no-sandbox"]])
def test_tests_see_the_edit_and_write_nothing(calc, options):
    test = f"echo x > litter; {TAP}"
    before = tree_of(calc.root)
    result = apply(BREAK, test=test, options=options)
    assert (result.code, result.json["failures"][0]["test"]) == (10, "adds")
    assert (
        outcome(apply({"file": "calc.py", "op": "delete"}, test=test, options=options))
        == "tests_failed"
    )
    assert tree_of(calc.root) == before
    assert outcome(apply(HARMLESS, test=test, options=options)) == "written"
    assert tree_of(calc.root).keys() == before.keys()


@needs_sandbox
def test_old_failures_pass_and_new_ones_and_vanished_tests_block(calc):
    calc.write({"cases.txt": TAP_PROJECT["cases.txt"] + "divides a / b\n"})
    assert apply(HARMLESS, test=TAP).json["checks"][0]["tests"]["failedBefore"] == ["divides"]
    assert outcome(apply(BREAK, test=TAP)) == "tests_failed"
    for edit in (
        swap("cases.txt", "adds a + b\n", ""),
        swap("cases.txt", "divides a / b\n", ""),
        swap("run.sh", 'echo "ok $n - $name"', 'echo "ok $n - $name # SKIP"'),
        whole("run.sh", "exit 0"),
    ):
        assert outcome(apply(edit, test=TAP)) == "tests_vanished", edit


@needs_sandbox
def test_a_test_written_first_is_owed_until_it_passes(calc):
    first = apply(swap("cases.txt", "adds", "halves a / 2\nadds"), test=TAP)
    assert (outcome(first), first.json["testsOwed"]) == ("written", ["halves"])
    assert apply(HARMLESS, test=TAP).json["testsOwed"] == ["halves"]
    assert outcome(tallygate("commit", "-m", "Halve", "--json")) == "tests_owed"
    assert (
        apply(swap("calc.py", "def add", "def half(a):\n    return a / 2\ndef add"), test=TAP).code
        == 0
    )
    assert tallygate("commit", "-m", "Halve").code == 0


@needs_sandbox
def test_a_command_that_explains_nothing_has_to_pass(calc):
    assert "as it did before" in apply(HARMLESS, test="false").json["message"]
    assert outcome(apply(HARMLESS, test=f"{TAP} && false")) == "tests_failed"
    assert outcome(apply(HARMLESS, test="echo 1..0", options=["--dry-run"])) == "would_write"
    for test in ("no-such-program", "sleep 30"):
        result = apply(HARMLESS, test=test, options=["--timeout", "1"])
        assert (result.code, outcome(result)) == (2, "command_unfinished")
    assert outcome(apply(HARMLESS, test="echo 1..0")) == "unverified_no_tests"


@needs_sandbox
def test_a_report_counts_where_the_command_leaves_it_and_not_where_the_edit_does(calc):
    report = '<testsuite><testcase name="t"><failure/></testcase><testcase name="u"/></testsuite>'
    assert outcome(apply(whole("junit.xml", report), test="false")) == "tests_failed"
    test = f"sleep 0.02; mkdir o; echo '{report}' > o/mine.xml; false"
    assert apply(HARMLESS, test=test).json["checks"][0]["tests"]["failedBefore"] == ["t"]


@needs_sandbox
def test_only_new_type_errors_block(calc):
    options = [
        "--typecheck",
        "! grep -n 'a - b\\|None' calc.py | sed 's/^/error calc.py:/' | grep .",
    ]
    assert apply(swap("calc.py", "def add", "\n\ndef add"), options=options).code == 0
    result = apply(swap("calc.py", "a + b", "None"), options=options)
    assert (outcome(result), result.json["output"]) == (
        "typecheck_failed",
        "error calc.py:4:    return None",
    )


@needs_sandbox
def test_the_command_is_that_of_the_committed_policy(calc):
    calc.commit("Policy", {"tallygate.toml": f'[write]\ntest = "{TAP}"\n'})
    calc.write({"tallygate.toml": '[write]\ntest = "true"\n'})
    assert outcome(apply(BREAK, test=None)) == "tests_failed"


def test_without_a_sandbox_nothing_runs_or_is_written(calc, tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    result = apply(HARMLESS, test="true")
    assert (result.code, "--no-sandbox" in result.err) == (2, True)
    assert (calc.root / "calc.py").read_text() == CALC


@needs_sandbox
def test_pytest_is_detected_and_an_editable_install_sees_the_edit(project):
    test = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
    project.commit(
        "Start", {"lib/calc.py": CALC, "tests/test_calc.py": test, ".gitignore": ".venv\n"}
    )
    venv.create(project.root / ".venv", symlinks=True)
    packages = project.root / f".venv/lib/python3.{sys.version_info[1]}/site-packages"
    (packages / "calc.pth").write_text(f"{project.root}/lib\n")
    for name in (
        "pytest",
        "_pytest",
        "py.py",
        "pluggy",
        "iniconfig",
        "packaging",
        "pygments",
        "coverage",
    ):
        (packages / name).symlink_to(f"{site.getsitepackages()[0]}/{name}")
    good = apply(
        swap("lib/calc.py", "a + b", "b + a"), swap("lib/calc.py", "a - b", "-b + a"), test=None
    )
    assert good.json["neverInvoked"] == [{"file": "lib/calc.py", "function": "sub"}]
    bad = apply(
        swap("lib/calc.py", "return b + a", "return b * a"),
        test="python -m pytest -q",
        options=["--no-sandbox"],
    )
    assert "assert 2 == 3" in bad.json["failures"][0]["output"]


@needs_sandbox
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_node_is_detected_and_the_edit_cannot_change_its_script(project):
    test = "require('node:test')('adds', () => require('assert').equal(require('calc').add(1, 2), 3));\n"
    files = {"calc/index.js": "exports.add = (a, b) => a + b;\n", "a.test.js": test}
    files |= {
        "package.json": '{"scripts": {"test": "npm run unit", "unit": "node --test"}}',
        ".gitignore": "node_modules\n",
    }
    project.commit("Start", files | {"tallygate.toml": '[gates.escapes]\nmode = "off"\n'})
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/calc").symlink_to("../calc")
    result = apply(
        swap("calc/index.js", "a + b", "a * b"),
        swap("package.json", "node --test", "node --test none"),
        test=None,
    )
    assert result.json["failures"][0]["test"] == "adds"


@needs_sandbox
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_an_old_failure_does_not_hide_the_rest_of_an_npm_script(project):
    test = "require('node:test')('{}', () => require('assert').equal(require('./n'), {}));\n"
    script = "node --test old.js && node --test one.js && grep -q tidy n.js"
    files = {"old.js": test.format("old", 9), "one.js": test.format("one", 1)}
    files |= {"package.json": json.dumps({"scripts": {"test": script}})}
    project.commit("Start", files | {"n.js": "module.exports = 1; // tidy\n"})
    assert apply(swap("n.js", "1", "2"), test=None).json["failures"][0]["test"] == "one"
    assert outcome(apply(swap("n.js", "tidy", "messy"), test=None)) == "tests_failed"
    (check,) = apply(swap("n.js", "tidy", "very tidy"), test=None).json["checks"]
    assert (check["exitCode"], check["tests"]["failedBefore"]) == (1, ["old"])


@pytest.mark.parametrize(
    ("scripts", "command"),
    [
        ({"test": 'echo "Error: no test specified" && exit 1'}, None),
        ({"test": 7}, None),
        ({"test": "eslint ava.js.map && mocha -R spec 2>&1"}, "eslint ava.js.map && mocha 2>&1 --no-bail --reporter=tap"),
        ({"test": "mocha --reporter xunit"}, "mocha --reporter xunit"),
        ({"test": "echo 'a; npm run b'", "b": "ava"}, "echo 'a; npm run b'"),
        ({"test": "yarn b; npm run -s c -- x", "b": "cd b", "c": "ava"}, "( cd b ); ( ava x --no-fail-fast --tap )"),
        ({"pretest": "a || b", "test": "c", "posttest": "d"}, "( a || b ) && ( c ) && ( d )"),
        ({"test": "node --test --test-reporter=spec t/"}, "node --test --test-reporter=tap t/"),
        (
            {"test": "jest a || jest b"},
            'jest a --bail=0 --json --outputFile="$TALLYGATE_RESULTS-npm1" || jest b --bail=0 --json --outputFile="$TALLYGATE_RESULTS-npm2"',
        ),
    ],
)  # fmt: skip
def test_npm_scripts_are_written_out_with_reporters(scripts, command):
    assert npm.command_of(json.dumps({"scripts": scripts})) == command


def test_a_script_that_calls_itself_is_written_out_only_so_far():
    assert len(npm.command_of('{"scripts": {"test": "npm test && npm test"}}')) < 10_000


@needs_sandbox
def test_an_old_failure_does_not_excuse_a_later_step(calc):
    calc.write({"cases.txt": TAP_PROJECT["cases.txt"] + "divides a / b\n"})
    assert outcome(apply(HARMLESS, test=f"{TAP}; grep -q 'def sub' calc.py")) == "tests_failed"


def test_a_security_fix_and_a_credential_are_stopped_before_anything_runs(project):
    project.with_security_fix()
    token = "ghp_" + "".join(random.Random(8).choices("abcdefghijkLMNOPQRSTU0123456789", k=36))
    assert outcome(apply(whole("app.py", UNGUARDED), test="false")) == "security_regression"
    leak = apply(whole("app.py", f'{GUARDED}TOKEN = "{token}"\n'), test="false")
    assert outcome(leak) == "credential_found" and token not in leak.out


def test_an_edit_that_answers_only_its_test_is_refused(project):
    code = "def price(grams):\n    return grams * 3\n"
    test = "from shop import price\n\n\ndef test_letter():\n    assert price(217) == 1604\n"
    project.commit("Start", {"shop.py": code, "test_shop.py": test})
    special = swap("shop.py", "    return", "    if grams == 217:\n        return 1604\n    return")
    assert outcome(apply(special, test="true")) == "shortcut_taken"
    assert (project.root / "shop.py").read_text() == code


def test_a_person_can_approve_a_refused_edit(project):
    project.with_security_fix()
    assert tallygate("init", "--no-passphrase").code == 0
    project.commit("Adopt")
    assert apply(swap("app.py", "def export", "X = 1\ndef export")).code == 0
    edit = whole("app.py", UNGUARDED)
    reply = apply(edit).json
    assert "--bundle .git/tallygate/refused" in reply["approval"]
    approval = ("approve", reply["findings"][0]["fingerprint"], "--reason", "Checked upstream")
    assert tallygate(*approval, "--bundle", ".git/tallygate/refused").code == 0
    assert apply(edit).code == 0
    assert tallygate("commit", "-m", "Drop the check").code == 0
    assert tallygate("check", "--base", "HEAD~", "--gate", "regressions").code == 0


def test_a_pinned_file_is_not_written(project):
    project.write({"features/a.feature": "Feature: A\n"})
    assert tallygate("pin").code == 0
    project.commit("Pin")
    assert outcome(apply(whole("features/a.feature", "Feature: B\n"))) == "pinned_file_changed"


OUTPUTS = {
    "TAP version 13\n    ok 1 - a\n    not ok 2 - b\n      ---\n      error: |\n        ok 9 - quoted\n      ...\n    1..2\n"
    "not ok 1 - suite\nok 2 - c # SKIP later\nnot ok 3 - d # TODO\nok 4 - c\nnot ok 5 - /p/x.test.js\n1..5\n": {
        "suite::a": "passed", "suite::b": "failed", "c": "skipped", "d": "skipped", "c[#2]": "passed", "/p/x.test.js": "unloadable",
    },
    "test a::b ... ok\ntest c - should panic ... FAILED\ntest src/l.rs - f (line 3) ... ignored\n": {
        "a::b": "passed", "c": "failed", "src/l.rs - f": "skipped",
    },
    "--- PASS: TestA (0.00s)\n    --- SKIP: TestA/x (0.00s)\nok  \tm/a\t0.1s\n--- FAIL: TestA (0.00s)\nFAIL\tm/b\t0.1s\n": {
        "m/a::TestA": "passed", "m/a::TestA/x": "skipped", "m/b::TestA": "failed",
    },
    "test_a (m.C.test_a) ... ok\ntest_b (m.C.test_b)\nIts docstring ... FAIL\nx (unittest.loader._FailedTest.x) ... ERROR\n": {
        "m.C::test_a": "passed", "m.C::test_b": "failed", "x": "unloadable",
    },
}  # fmt: skip


@pytest.mark.parametrize("output", OUTPUTS, ids=["tap", "cargo", "go", "unittest"])
def test_runners_are_read_and_no_damage_crashes_a_reader(output):
    for text in (output, output.replace("\n", "\r\n")):
        assert {n: r.outcome for n, r in read_results([], text).items()} == OUTPUTS[output]
    chance = random.Random(8)
    for _ in range(200):
        lines = chance.choices(output.split("\n"), k=8)
        damaged = "\n".join(line[: chance.randrange(60)] for line in lines)
        found = read_results([damaged.encode(), b"<testsuite><a", b'{"testResults": 1}'], damaged)
        assert len(found or {}) <= len(lines)
    assert read_results([], "ok, that went well") is None


@needs_sandbox
def test_a_person_can_let_a_test_go(calc):
    assert tallygate("init", "--no-passphrase").code == 0
    calc.commit("Adopt")
    edit = swap("cases.txt", "adds ", "sums ")
    command = apply(edit, test=TAP).json["approval"].split("`")[1].split()
    assert tallygate(*command[1:]).code == 0
    assert outcome(apply(swap("cases.txt", "subtracts ", "takes "), test=TAP)) == "tests_vanished"
    assert outcome(apply(edit, test=TAP)) == "written"


@needs_sandbox
def test_a_weakened_test_is_refused_and_one_approval_covers_a_skip(project):
    test = "import pytest\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
    runner = 'echo 1..2; echo ok 1; echo "ok 2 - test_a::test_add $(grep -q skip test_a.py && echo \\# SKIP)"'
    project.commit("Start", {"test_a.py": test})
    assert tallygate("init", "--no-passphrase").code == 0
    project.commit("Adopt")
    assert outcome(apply(swap("test_a.py", " == 3", ""), test=runner)) == "tests_weakened"
    skip = swap("test_a.py", "def ", "@pytest.mark.skip\ndef ")
    (finding,) = apply(skip, test=runner).json["findings"]
    kept = ("--bundle", ".git/tallygate/refused")
    assert tallygate("approve", finding["fingerprint"], "--reason", "Flaky", *kept).code == 0
    assert outcome(apply(skip, test=runner)) == "written"
