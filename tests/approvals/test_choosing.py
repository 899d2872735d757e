"""Several findings at once, the walk on a terminal, approvals on the base, and enrolment."""

import contextlib
import io
import sys

import pytest

from support import tallygate

TEST = "def test_{0}():\n    assert add(1, 2) == {0!r}\n"
SKIP = "import pytest\n@pytest.mark.skip\n"
FILES = {f"tests/{name}/test_{name}.py": TEST.format(name) for name in "abc"}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def branch(project):
    """Skips the tests a and b, and deletes c."""
    tallygate("init", "--no-passphrase", "--commits=0")
    project.commit("Start", FILES)
    project.git("checkout", "-qb", "work")
    edits = {path: SKIP + text for path, text in FILES.items()}
    project.commit("Tidy", edits | {"tests/c/test_c.py": None})
    return project


def approve(*arguments):
    return tallygate("approve", "--gate=escapes", "--json", *arguments)


def approved(result):
    records = [each["approval"] for each in result.json["approvals"]]
    return {each["file"][6]: each["reason"] for each in records}


def check(*arguments):
    return tallygate("check", "--gate=escapes", "--json", "--base=main", *arguments)


def test_several_fingerprints_are_all_approved_or_none(branch):
    first, second, _ = (each["fingerprint"] for each in check().findings)
    assert approve(first, "0" * 8, "--reason=R", "--base=main").code == 1
    assert not (branch.root / ".tallygate").exists()
    assert approved(approve(f"{first},", second[:8], first, "--reason=R")) == {"a": "R", "b": "R"}
    assert approved(approve("--all", "--reason=Rest")) == {"c": "Rest"}
    assert check("--worktree").code == 0


def test_a_file_and_a_rule_narrow_each_other(branch):
    assert "no blocking" in approve("--file=tests/c", "--rule=test-skipped", "--reason=R").err
    with contextlib.chdir("tests"):
        assert approved(approve("--file=a/", "--reason=R")) == {"a": "R"}
    assert approved(approve("--file=*.py", "--rule=test-skipped", "--reason=R")) == {"b": "R"}
    for arguments in (["--all"], ["--reason=R"], ["--all", "--rule=x", "--reason=R"]):
        assert approve(*arguments).code == 1


def test_a_terminal_walks_through_them(branch, monkeypatch):
    monkeypatch.setattr(sys, "stdin", Terminal("y\n\nNeeds a network\n\nYES\n\n"))
    result = approve()
    assert approved(result) == {"a": "Needs a network", "c": "Needs a network"}
    assert "(3 of 3)" in result.err
    monkeypatch.setattr(sys, "stdin", Terminal("y\n"))
    assert approved(approve()) == {}


def test_an_approval_on_the_base_counts_without_a_merge_and_works_once(branch):
    branch.git("checkout", "-q", "main")
    approve("--all", "--reason=R", "--base=main", "--head=work")
    branch.commit("Approve")
    branch.commit("Other work", {"notes.md": "Notes\n"})
    assert check("--head=work").code == 0
    branch.git("merge", "-q", "--squash", "work")
    branch.commit("Tidy")
    branch.commit("Restore", FILES)
    again = check("--head=work")
    assert (again.code, {each["status"] for each in again.json["approvals"]}) == (10, {"rejected"})


def test_one_on_the_base_for_a_commit_s_words_ends_with_the_next_change_there(branch):
    branch.git("commit", "-q", "--amend", "-m", "Tidy\n\nNo tests were modified.")
    branch.git("checkout", "-q", "main")
    words = ("--gate=account", "--base=main", "--head=work")
    assert tallygate("approve", "--all", "--reason=R", *words).code == 0
    branch.commit("Approve")
    assert tallygate("check", *words).code == 0
    branch.commit("Other work", {"notes.md": "Notes\n"})
    assert tallygate("check", *words).code == 10


def test_a_second_approver_gets_past_the_hooks_and_not_past_the_audit(
    branch, tmp_path, monkeypatch
):
    def push(to):
        line = f"HEAD {branch.git('rev-parse', 'HEAD')} refs/heads/{to} {start}"
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(line.encode())))
        return tallygate("hook", "pre-push", "origin").code

    branch.git("checkout", "-qb", "enrol", "main")
    start = branch.git("rev-parse", "HEAD")
    with monkeypatch.context() as second:
        second.setenv("TALLYGATE_APPROVER_KEY", str(tmp_path / "second.pem"))
        tallygate("init", "--no-passphrase", "--commits=0")
    policy = (branch.root / "tallygate.toml").read_text()
    for text, code in ((policy.replace("unsigned = false", "unsigned = true"), 10), (policy, 0)):
        branch.write({"tallygate.toml": text})
        branch.git("add", "-A")
        assert tallygate("hook", "pre-commit").code == code
    branch.commit("Enrol")
    assert (push("enrol"), push("main"), check().code) == (0, 10, 10)
    approve("--all", "--reason=A colleague")
    assert check("--worktree").code == 0


def test_a_finding_that_needs_no_run_is_approved_without_one(branch, monkeypatch):
    fingerprint = check().findings[0]["fingerprint"]
    branch.write({"run.toml": '[tests]\nrun = true\ncommand = "false"\n'})
    monkeypatch.setattr("tallygate.producers.runs.measure.measure", None)
    assert tallygate("approve", fingerprint, "--reason=R", "--policy=run.toml").code == 0
