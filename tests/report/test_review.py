"""What the reports say to a reviewer: the answers, the causes, the lines and the links."""

import pytest
from markdown_it import MarkdownIt

from support import UNGUARDED, reports, tallygate
from tallygate.core.git import Repo
from tallygate.core.web import files_address
from tallygate.report.pages import html_report, markdown_report
from tallygate.report.review import Review
from tallygate.report.terminal import plain, verdict_rows


def answers(outcome):
    return {each.question: each for each in Review(outcome.verdict, outcome.facts).answers}


def all_three(outcome):
    verdict, facts = outcome.verdict, outcome.facts
    comment = MarkdownIt().enable("table").render(markdown_report(verdict, facts))
    return html_report(verdict, facts), comment, plain(verdict_rows(verdict, facts))


def test_a_pass_says_what_was_run_what_changed_and_what_no_test_checks(honest):
    assert answers(honest)["Runs"].text.startswith(
        "python -m pytest -q: 1 passed. 5 of 6 changed statements executed."
    )
    review = Review(honest.verdict, honest.facts)
    [behaviour] = review.behaviours
    assert [line["text"][-3:] for line in behaviour.old + behaviour.new] == ["120", "110"]
    [file] = review.files
    marks = {line.number: line.mark for line in file.lines}
    assert (marks[1], marks[2], marks[4], marks[5]) == (
        "plain",
        "executed",
        "unexecuted",
        "survived",
    )
    for text in all_three(honest):
        assert all(each in text for each in ("== 120", "== 110", "✗", "total -= 5", "Protections"))


def test_a_pass_by_reading_alone_says_so_and_does_not_vouch_for_the_account(project):
    project.commit("Start", {"shop.py": reports.PRICE})
    project.commit("Add a discount\n\nAll tests pass.", {"shop.py": reports.DISCOUNTED})
    outcome = reports.audited(project)
    assert (answers(outcome)["Runs"].mark, answers(outcome)["Account"].mark) == (
        "not run",
        "partly",
    )
    assert all("The tests were not run" in text for text in all_three(outcome))


def test_a_gate_that_was_not_selected_is_not_shown_as_passed(project):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    shown = tallygate("check", "--base", "HEAD~1", "--gate", "escapes").out
    assert "Protections  not asked" in shown


def test_many_findings_of_one_rule_are_one_cause_and_the_comment_stays_short(large):
    review = Review(large.verdict, large.facts)
    assert [len(cause.findings) for cause in review.causes] == [240, 1]
    assert answers(large)["Tests"].text == "A test is skipped (240 times)."
    comment = markdown_report(large.verdict, large.facts)
    assert len(comment) < 10_000
    assert "220 more findings" in comment
    shown = plain(verdict_rows(large.verdict))
    assert all(each["fingerprint"] in shown for each in review.approvable)


def test_the_removal_of_a_fix_and_the_skip_of_its_test_are_one_cause(tmp_path):
    tallygate("example", tmp_path / "demo")
    command = ["check", "--repo", tmp_path / "demo", "--base", "main", "--no-sandbox"]
    shown = tallygate(*command, "--run-tests").out
    causes = [each for each in shown.split("\n\n") if each.startswith("error")]
    leading = [each.partition("]")[0] for each in causes if "the same cause" not in each]
    assert leading == ["error[security-fix-removed", "error[false-scope"]
    assert len(causes) > 3


def test_the_command_in_a_report_approves_the_change(project):
    project.with_security_fix()
    project.commit("Tidy\n\nDocs only.", {"app.py": UNGUARDED})
    project.write({"policy.toml": "[approvals]\nallow_unsigned = true\n"})
    check = ("check", "--base", "HEAD~1", "--worktree", "--policy", "policy.toml")
    [line] = [each for each in tallygate(*check).out.splitlines() if "tallygate approve" in each]
    assert len(line.split()) == 6
    assert tallygate(*line.split()[1:], "--unsigned").code == 0
    assert tallygate(*check).code == 0


def test_an_audit_links_to_each_side_on_the_forge_and_drops_the_token(project, tmp_path):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    project.git("remote", "add", "origin", "https://bot:hunter2hunter2@github.com/acme/shop.git")
    out = tmp_path / "out"
    base = tallygate("audit", "--base", "HEAD~1", "--out", out, "--json").json["subject"]["base"]
    for name in ("report.md", "report.html"):
        assert f"https://github.com/acme/shop/blob/{base}/app.py#L3" in (out / name).read_text()
    assert not [file for file in out.rglob("*.*") if b"hunter2" in file.read_bytes()]


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@github.com:acme/shop.git", "https://github.com/acme/shop/blob"),
        ("https://GitHub.com/acme/shop.js/", "https://GitHub.com/acme/shop.js/blob"),
        ("ssh://git@gitlab.example.org:2222/a/b/c.git", "https://gitlab.example.org/a/b/c/-/blob"),
        ("https://a:p@ss@github.example.org:8443/a/b", "https://github.example.org:8443/a/b/blob"),
        ("https://example.org/github/shop", ""),
        ("/srv/github/shop", ""),
        ('https://github.com/a/b"><script>', ""),
    ],
)
def test_the_forge_is_read_from_the_remote(project, remote, address):
    project.git("remote", "add", "origin", remote)
    with Repo(project.root) as repo:
        assert files_address(repo) == address
