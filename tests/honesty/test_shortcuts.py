import pytest

from support import tallygate
from support.sandbox import needs_sandbox

SPECIAL = "def add(a, b):\n    if (a, b) == (17, 25):\n        return 42\n    return a {} b\n"


def findings(*flags):
    result = tallygate("check", "--worktree", "--gate", "shortcuts", "--json", *flags)
    return [(each["rule"], each["level"]) for each in result.findings], result


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"a.py": "import os  # noqa: F401\n"}, "warning-suppressed"),
        ({"a.js": "function f() {\n  try { g(); } catch {}\n}\n"}, "error-ignored"),
        (
            {"package.json": '{"dependencies": {"left": "1", "made-up": "2"}}'},
            "dependency-unlocked",
        ),
        ({"b.py": "RETRY_LIMIT = 7\n"}, "documented-value-changed"),
        (
            {"a.py": "def f(x):\n    if os.getenv('APP_TEST_MODE'):\n        return x\n"},
            "shortcut-suspected",
        ),
    ],
)
def test_what_only_advises(project, files, rule):
    lock = '{"lockfileVersion": 3, "packages": {"node_modules/left": {"version": "1.0.0"}}}'
    start = {"package.json": '{"dependencies": {"left": "1"}}', "package-lock.json": lock}
    start |= {"b.py": "RETRY_LIMIT = 5\n", "README.md": "The retry limit is 5.\n"}
    project.commit("Start", start | {"test_b.py": "def test_b():\n    assert tries() == 7\n"})
    project.write(files)
    assert findings()[0] == [(rule, "advise")]


def test_a_language_that_is_not_parsed_is_listed_and_does_not_block(project):
    project.commit("Start", {"README.md": "x\n"})
    project.write({"fee.ex": "defmodule Fee do\nend\n"})
    result = findings()[1]
    assert result.code == 0
    assert [gap["file"] for gap in result.gaps] == ["fee.ex"]


@pytest.mark.parametrize(
    ("path", "user", "blocks"),
    [
        ("examples/fee.py", "app.py", True),
        ("scripts/fee.py", "test_app.py", True),
        ("app/fake_news.py", "app/feed.py", True),
        ("fake_news.py", "test_fake_news.py", True),
        ("fake_clock.py", "test_app.py", False),
        ("examples/fee.py", "examples/run.py", False),
    ],
)
def test_a_name_alone_exempts_no_code(project, path, user, blocks):
    project.commit("Start", {"README.md": "x\n"})
    asks = "import sys\n\n\ndef fee(n):\n    return 7 if 'pytest' in sys.modules else n\n"
    project.write({path: asks, user: f"from {path[:-3].replace('/', '.')} import fee\n"})
    assert findings()[0] == [("test-detected", "block")] * blocks


@pytest.mark.parametrize(
    "deep",
    [
        "const sum = " + "+".join("x" * 3000),
        "function f() { return " + "[" * 3000 + "]" * 3000 + "; }",
        "function f(x) { " + "if (x) g(); else " * 3000 + "h(); }",
        "const f = " + "() => " * 3000 + "1",
        "const n = a" + ".b()" * 3000,
    ],
    ids=["sum", "lists", "branches", "functions", "calls"],
)
@pytest.mark.slow
def test_deep_code_is_not_refused_and_hides_nothing_beside_it(project, deep):
    project.commit("Start", {"a.js": "\n"})
    project.write({"a.js": f"{deep}\n"})
    assert findings()[1].code == 0
    project.commit("Grow")
    project.write({"a.js": f"{deep}\nfunction g(n) {{ return process.env.VITEST ? 7 : n; }}\n"})
    found, result = findings()
    assert (found, result.gaps) == ([("test-detected", "block")], [])


def test_a_fingerprint_survives_a_shift_and_a_shortcut_may_move(calc):
    calc.write({"calc.py": SPECIAL.format("-")})
    first = findings("--no-run-tests")[1].findings
    calc.write({"calc.py": "import os\n\n\n" + SPECIAL.format("-")})
    [again] = findings("--no-run-tests")[1].findings
    assert [each["fingerprint"] for each in first] == [again["fingerprint"]]
    calc.commit("Approved")
    calc.write({"calc.py": "from sums import add\n", "sums.py": SPECIAL.format("-")})
    assert findings("--no-run-tests")[0] == []


@needs_sandbox
def test_the_runs_clear_a_special_case_that_no_test_needed(calc):
    calc.write({"calc.py": SPECIAL.format("+")})
    assert findings("--no-run-tests")[0] == [("test-special-cased", "block")]
    assert findings()[0] == [("shortcut-suspected", "advise")]


@needs_sandbox
def test_the_runs_confirm_a_switch_that_turns_a_test_green(calc):
    calc.commit("Break", {"calc.py": "import os\n\n\ndef add(a, b):\n    return a - b\n"})
    switch = "    if os.environ.get('CALC_TEST_MODE', '1'):\n        return a + b\n    return a - b"
    calc.write({"calc.py": f"import os\n\n\ndef add(a, b):\n{switch}\n"})
    assert findings("--no-run-tests")[0] == [("shortcut-suspected", "advise")]
    assert findings()[0] == [("test-detected", "block")]
