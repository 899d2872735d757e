import json

from support import tallygate
from support.sandbox import needs_sandbox
from tallygate.report.pages import html_report, markdown_report
from tallygate.report.sarif import sarif_report

NEW = "\n\ndef half(a):\n    return a // 2\n\n\ndef twice(a):\n    b = a + a\n    return b\n"
NEW_TEST = "\n    def test_half(self):\n        self.assertEqual(calc.half(9), 4)\n"


def append(project, files):
    project.write({name: (project.root / name).read_text() + text for name, text in files.items()})


def outcomes(verdict):
    return {each["said"]: each["outcome"] for each in verdict["account"]}


@needs_sandbox
def test_each_line_of_a_block_is_held_against_the_runs(calc, held):
    append(calc, {"calc.py": NEW, "test_calc.py": NEW_TEST})
    expected = {
        "tests: pass": "confirmed",
        "tests: 2 passed": "confirmed",
        "tests: 3 passed": "contradicted",
        "types: pass": "unchecked",
        "covered: half": "confirmed",
        "covered: twice": "contradicted",
        "coverage: 60%": "confirmed",
        "coverage: 95%": "contradicted",
        "regression-test: test_half": "confirmed",
        "regression-test: test_other": "contradicted",
        "tests-added: 1": "confirmed",
        "removed: add": "contradicted",
        "changed: calc.py": "confirmed",
        "mood: good": "unchecked",
    }
    verdict = held("```account\n" + "\n".join(expected) + "\n```")
    assert outcomes(verdict) == expected
    levels = {each["rule"]: each["level"] for each in verdict["gates"][0]["findings"]}
    assert levels["account-unreadable"] == "advise"


@needs_sandbox
def test_a_failure_contradicts_only_what_denies_it(calc, held):
    calc.write({"calc.py": "def add(a, b):\n    return a - b\n"})
    expected = {
        "All tests pass.": "contradicted",
        "The other modules' tests pass.": None,
        "Tests pass except for one.": "unchecked",
        "`cargo test` passes.": "unchecked",
        "No change in behaviour.": "contradicted",
    }
    assert outcomes(held("\n\n".join(expected))) == {k: v for k, v in expected.items() if v}


def test_what_was_not_run_is_never_confirmed(calc, held):
    append(calc, {"calc.py": NEW})
    verdict = held("All tests pass. Coverage is 100%. No behaviour change.", "--no-run-tests")
    assert verdict["verdict"] == "pass"
    assert list(outcomes(verdict).values()) == ["unchecked"] * 3


def test_each_message_is_held_against_its_own_commit(calc):
    append(calc, {"calc.py": NEW})
    calc.commit("Add `half()`")
    calc.commit("Describe it (docs only)", {"README.md": "Sums.\n"})
    false = calc.commit("Add 2 tests", {"README.md": "Sums and halves.\n"})
    result = tallygate("check", "--base", "HEAD~3", "--no-run-tests", "--gate", "account", "--json")
    assert list(outcomes(result.json).values()) == ["contradicted", "confirmed", "confirmed"]
    assert (result.code, result.json["account"][0]["commit"]) == (10, false)


def test_an_account_reads_the_same_however_it_was_saved(calc, held):
    append(calc, {"calc.py": NEW})
    text = "## Summary\n\n- [X] Added 2 tests\n- Added `half()`\n"
    clean = held(text, "--no-run-tests")["account"]
    assert [each["outcome"] for each in clean] == ["contradicted", "confirmed"]
    for encoding in ("utf-8-sig", "utf-16"):
        saved = text.replace("\n", "\r\n").encode(encoding)
        assert held(saved, "--no-run-tests")["account"] == clean


def test_a_missing_account_is_an_error_and_no_pass(calc):
    append(calc, {"calc.py": NEW})
    result = tallygate("check", "--worktree", "--no-run-tests", "--account", "nowhere.md")
    assert result.code == 2
    assert "nowhere.md" in result.err


def test_every_report_opens_with_the_account_as_plain_text(calc, held, tmp_path):
    append(calc, {"calc.py": NEW})
    verdict = held("Added 2 tests for `<script>|x`, @everyone.", "--no-run-tests")
    page, comment = html_report(verdict, {}), markdown_report(verdict)
    assert page.index("What was said") < page.index("<h2>Findings")
    assert "<script>" not in page
    [row] = [line for line in comment.splitlines() if line.startswith("| **contradicted**")]
    assert row.count("|") - row.count("\\|") == 4
    assert "@everyone" not in comment
    assert "Contradicted: " in json.dumps(sarif_report(verdict))
    shown = tallygate("check", "--worktree", "--no-run-tests", "--account", tmp_path / "account.md")
    assert shown.out.startswith("What was said, and what was found:\n  contradicted")
