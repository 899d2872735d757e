"""Each runner, with the real program, where it is installed.

Jest, Vitest and Mocha are looked for in $NODE_MODULES.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import Project
from support.sandbox import needs_sandbox
from tallygate.core.change import Change
from tallygate.core.facts import FactReport
from tallygate.core.git import Repo
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.producers.mutants.facts import MUTANT
from tallygate.producers.runs import facts
from tallygate.producers.runs.purpose import says_fix

SCRIPT = "function price(n) {\n%s  return n * 2;\n}\n"
SCRIPT_GUARD = "  if (n < 0) {\n    return 0;\n  }\n  if (n > 99) {\n    return 99;\n  }\n"
EXPECT = 'it("at {0}", () => {{\n  expect(price({1})).toBe({2});\n}});\n'
# The code with a place for the fix, the fix, the file of tests with a place for them, and one test.
PROJECTS = {
    "pytest": (
        ("src/shop/__init__.py", "def price(n):\n%s    return n * 2\n"),
        "    if n < 0:\n        return 0\n    if n > 99:\n        return 99\n",
        ("tests/test_shop.py", "from shop import price\n%s"),
        "\ndef test_{0}():\n    assert price({1}) == {2}\n",
        {"pytest.ini": "[pytest]\npythonpath = src\naddopts = -p no:xdist\n"},
    ),
    "unittest": (
        ("shop.py", "def price(n):\n%s    return n * 2\n"),
        "    if n < 0:\n        return 0\n    if n > 99:\n        return 99\n",
        ("test_shop.py", "import unittest\nfrom shop import price\nclass T(unittest.TestCase):%s"),
        "\n    def test_{0}(self):\n        self.assertEqual(price({1}), {2})\n",
        {},
    ),
    "jest": (
        ("shop.js", SCRIPT + "module.exports = price;\n"),
        SCRIPT_GUARD,
        ("shop.test.js", 'const price = require("./shop");\n%s'),
        EXPECT,
        {},
    ),
    "vitest": (
        ("shop.ts", "export " + SCRIPT.replace("(n)", "(n: number)")),
        SCRIPT_GUARD,
        (
            "shop.test.ts",
            'import { it, expect } from "vitest";\nimport { price } from "./shop";\n%s',
        ),
        EXPECT,
        {},
    ),
    "mocha": (
        ("shop.js", SCRIPT + "module.exports = price;\n"),
        SCRIPT_GUARD,
        ("test/shop.js", 'const price = require("../shop"), assert = require("assert");\n%s'),
        'it("at {0}", () => {{\n  assert.strictEqual(price({1}), {2});\n}});\n',
        {},
    ),
    "go": (
        ("shop.go", "package shop\n\nfunc Price(n int) int {\n%s\treturn n * 2\n}\n"),
        "\tif n < 0 {\n\t\treturn 0\n\t}\n\tif n > 99 {\n\t\treturn 99\n\t}\n",
        ("shop_test.go", 'package shop\n\nimport "testing"\n%s'),
        '\nfunc Test{0}(t *testing.T) {{\n\tif Price({1}) != {2} {{\n\t\tt.Error("no")\n\t}}\n}}\n',
        {"go.mod": "module example.com/shop\n\ngo 1.20\n"},
    ),
}


@needs_sandbox
@pytest.mark.parametrize(
    "runner",
    [e if e == "unittest" else pytest.param(e, marks=pytest.mark.slow) for e in PROJECTS],
)
def test_a_fix_is_detected_covered_and_mutated(tmp_path, runner):
    (path, code), fix, (test_path, tests), test, others = PROJECTS[runner]
    project, command = Project(tmp_path / "project"), None
    if runner == "pytest":
        command = f"{sys.executable} -m pytest"
    elif runner == "unittest":
        command = f"{sys.executable} -m unittest"
    elif runner == "go":
        if not (os.environ.get("SLOW_RUNNERS") and shutil.which("go")):
            pytest.skip("needs go, and $SLOW_RUNNERS, since it builds its library afresh")
    else:
        places = [Path(each) for each in os.environ.get("NODE_MODULES", "").split(":") if each]
        if not (found := [each for each in places if (each / ".bin" / runner).exists()]):
            pytest.skip(f"{runner} is not in $NODE_MODULES")
        (project.root / "node_modules").symlink_to(found[0])
        manifest = json.dumps({"scripts": {"test": f"eslint . && {runner}"}})
        others = {"package.json": manifest, ".gitignore": "node_modules\n"}
    old = re.sub(r"[pP]rice\(1\)", "1", test.format("Idle", 1, 1)) + test.format("Two", 2, 4)
    project.commit("Start", {path: code % "", test_path: tests % old, **others})
    project.commit("Fix", {path: code % fix, test_path: tests % (old + test.format("Low", -3, 0))})
    with Repo(project.root) as repo:
        options = {"run_tests": True, "test": command}
        audit = Audit.of(Change.between(repo, "HEAD^"), options=options, gates=["runs", "mutants"])
        outcome = run_in_process(audit)
    assert (outcome.verdict["verdict"], outcome.verdict["notEvaluated"]) == ("pass", [])
    runs, mutants = (FactReport.from_json(outcome.facts[name]) for name in ("runs", "mutants"))
    [detection], [canary], [lines] = map(runs.of, (facts.DETECTION, facts.CANARY, facts.LINES))
    assert detection.detail["new"] == detection.detail["detecting"] == [canary.detail["test"]]
    assert (detection.evidence.file, canary.detail["noticed"]) == (test_path, True)
    rows = (code % fix).split("\n")
    assert [rows[n - 1].strip("\t ;") for n in lines.detail["missed"]] == ["return 99"]
    assert {each.detail["outcome"] for each in mutants.of(MUTANT)} == {"noticed", "unnoticed"}
    if runner in ("pytest", "unittest", "mocha", "go"):
        # Of the three tests, the first does not call the function.
        assert {e.detail["passed"] for e in mutants.of(MUTANT)} <= {0, 1, 2}
        [[reaching]] = [each for each in lines.detail["reachedBy"].values() if len(each) == 1][:1]
        assert lines.detail["tests"][reaching].startswith(f"{test_path}::")


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("Fix the crash on text, with a regression test", True),
        ("fix(host): return the first of a list (#993)", True),
        ("Reject empty names and fix the count", True),
        ("Fix a flaky test on slow machines", False),
        ("fix(types): accept a path", False),
        ("Fix colours on Windows", False),
        ("Add a regression test for empty names", False),
        ("Support a fixed width and a prefix", False),
    ],
)
def test_which_subjects_say_that_code_is_fixed(subject, expected):
    assert says_fix(subject) is expected
