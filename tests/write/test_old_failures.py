"""A test that already fails excuses nothing else."""

import json
import sys

import pytest

from support.writing import CALC, TAP_PROJECT, apply, outcome, swap
from tallygate.runner import npm
from tallygate.runner.results import read_results
from tallygate.write.refusal import Refusal
from tallygate.write.trial.compare import Observed, judge_tests

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider -p no:xdist"
TABLE = """\
import unittest
from calc import add

class Table(unittest.TestCase):
    def test_other(self):
        self.assertEqual(add(0, 0), 0)

    def test_table(self):
        for given, wanted in [(0, 0), (1, 2), (2, 99), (3, None)]:
            with self.subTest(given=given):
                if wanted is None:
                    self.skipTest("later")
                self.assertEqual(add(given, given), wanted)
"""


def edit(old, new, test):
    return apply(swap("calc.py", old, new), test=test, options=["--no-sandbox", "--dry-run"])


@pytest.mark.parametrize("test", [PYTEST, f"{sys.executable} -m unittest -v"])
def test_a_failing_subtest_does_not_excuse_its_sibling(project, test):
    project.commit("Start", {"calc.py": CALC, "test_calc.py": TABLE})
    # As many subtests fail as before, and not the same.
    assert outcome(edit("a + b", "99 if a else 0", test)) == "tests_failed"
    assert outcome(edit("a + b", "99 if a == 2 else a + b", test)) == "would_write"


def test_a_skipped_subtest_does_not_make_its_test_a_skipped_one(project):
    table = TABLE.replace("99", "4").replace("test_other", "other")
    project.commit("Start", {"calc.py": CALC, "test_calc.py": table})
    assert edit("a + b", "b + a", PYTEST).json["wouldBe"] == "written"


@pytest.mark.parametrize(
    ("settings", "flags", "harmless"),
    [("addopts = -x", "", "would_write"), ("", " -x", "tests_failed")],
)
def test_a_run_that_stops_at_an_old_failure_hides_no_new_one(project, settings, flags, harmless):
    tests = (
        "from calc import add\n\ndef test_good():\n    assert add(0, 0) == 0\n\n"
        "def test_old():\n    assert add(0, 0) == 9\n\ndef test_late():\n    assert add(1, 2) == 3\n"
    )
    files = {"calc.py": CALC, "test_calc.py": tests, "pytest.ini": f"[pytest]\n{settings}\n"}
    project.commit("Start", files)
    assert outcome(edit("a + b", "a * b", PYTEST + flags)) == "tests_failed"
    assert outcome(edit("a + b", "b + a", PYTEST + flags)) == harmless


def test_a_scripts_own_bail_gives_way():
    command = npm.command_of(json.dumps({"scripts": {"test": "jest --bail 1 --ci"}}))
    assert command.startswith("jest --ci --bail=0 ")


def test_an_old_failure_in_one_step_does_not_hide_the_next(project):
    project.commit("Start", TAP_PROJECT | {"cases.txt": "adds a + b\nold absent\n"})
    test = "sh run.sh && ! grep -q TODO calc.py"
    assert outcome(edit("a - b", "a - b  # TODO", test)) == "tests_failed"
    assert outcome(edit("a - b", "-b + a", test)) == "would_write"


GO = "--- PASS: TestGood (0.00s)\n--- FAIL: TestOld (0.00s)\nFAIL\nFAIL\tx/lib\t0.002s\n"
JUNIT = b'<testsuite><testcase classname="a" name="old"><failure/></testcase></testsuite>'


def jest(*files):
    def result(name, status):
        test = {"ancestorTitles": [], "title": "works", "status": status, "failureMessages": []}
        return {"name": f"/p/{name}/index.test.js", "status": status, "assertionResults": [test]}

    return json.dumps({"testResults": [result(*each) for each in files]}).encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (([], GO), ([], f"{GO}FAIL\tx/cmd [build failed]\n")),
        (([], GO), ([], f"{GO}--- PASS: TestA (0.00s)\nPASS\nexit status 1\nFAIL\tx/b\t0.1s\n")),
        (([JUNIT], ""), ([JUNIT], "⎯⎯⎯⎯ Unhandled Rejection ⎯⎯⎯⎯⎯\nError: 1\n")),
        (([JUNIT], ""), ([JUNIT], "FAIL Required test coverage of 90% not reached.\n")),
        (([jest(("b", "failed"), ("a", "passed"))], ""), ([jest(("a", "failed"), ("b", "passed"))], "")),
    ],
    ids=["go build", "go main", "vitest", "coverage", "jest order"],
)  # fmt: skip
def test_what_else_fails_a_run_is_compared_too(before, after):
    def judged(first, second):
        old, new = (read_results(*each, "/p") for each in (first, second))
        runs = (Observed(1, {name: r.outcome for name, r in each.items()}) for each in (old, new))
        return judge_tests("test", *runs, new, "", lambda *_: True)

    with pytest.raises(Refusal):
        judged(before, after)
    assert judged(after, after) == ([], [])


@pytest.mark.parametrize("script", ["vitest", "vitest --run", "vitest --run --outputFile=a.xml"])
def test_vitest_gets_each_flag_once(script):
    command = npm.command_of(json.dumps({"scripts": {"test": script}}))
    assert (command.count("--run"), command.count("--outputFile")) == (1, 1)
