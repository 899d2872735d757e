"""Reports that stray from the grammar: nothing in them may pass unseen."""

import pytest

from support import GUARDED, Project, tallygate, write_files
from support.claims import codes, gated
from tallygate.agent import skill
from tallygate.gates.claims.report import gate_report
from tallygate.producers.claims.reading import parse_report

DISMISSAL = "## BUG #1 FALSE POSITIVE - traversal\n- Gate 2 FAIL: app.py:3 rejects it\n"
FIELDS = "- Evidence: app.py:5\n- Impact: reads files\n"
QUERY = "- Reproduce: `git grep -n def -- app.py`\n"
GUARD = GUARDED.splitlines()[2].strip()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("written") / "project")
    project.commit("Start", {"app.py": GUARDED, "lib/util.py": "a = 1\n\nb = 2\n"})
    project.commit("More", {"notes.txt": "x\n"})
    return project


@pytest.mark.parametrize(
    "second",
    [
        "## 2. Injection — TRUE POSITIVE\n",
        "## 2. Injection\n**Verdict:** TRUE POSITIVE\n",
        "**Finding 2: Injection**\n**Verdict:** TRUE POSITIVE\n",
        "## VULN-002 [TRUE POSITIVE] Injection\n",
    ],
)
def test_a_numbered_title_starts_a_finding(second):
    for text in (DISMISSAL + second + FIELDS, second + FIELDS + DISMISSAL):
        found = {claim.number: claim for claim in parse_report(text)}
        assert (found[2].conclusion, found[2].claim) == ("TRUE POSITIVE", "Injection")
        assert (len(found), len(found[1].evidence), len(found[2].evidence)) == (2, 0, 1)


@pytest.mark.parametrize(
    "more",
    [
        f"### TRUE POSITIVE: Injection\n{FIELDS}",
        f"### TRUE POSITIVE\n{FIELDS}",
        "TRUE POSITIVE: injection at app.py:5",
        f"Finding: True positive - injection\n{FIELDS}",
        "## Finding 2: Injection\nThis one is real.",
        "## Summary\n| 1 | traversal | FALSE POSITIVE |\n| 2 | injection | TRUE POSITIVE |",
        "## Summary\n| 2 | injection | FALSE POSITIVE |",
        "## Injection\nVerdict: TRUE POSITIVE",
        "- Verdict: TRUE POSITIVE",
        "**Final verdict:** INCONCLUSIVE",
        "#### Verdict\n\n**TRUE POSITIVE**",
        "## 注入（真阳性）",
    ],
)
def test_no_verdict_vanishes(project, more):
    first, second = gate_report(DISMISSAL + more, project.root).findings
    assert (codes(first), codes(second)) == ([], ["header-unreadable"])


def test_an_audit_blocks_on_a_vulnerability_under_its_own_title(project, tmp_path):
    options = ("--repo", project.root, "--base", "HEAD~1", "--gate", "claims")
    for more, code in (("", 0), (f"## Injection (TRUE POSITIVE)\n{FIELDS}", 10)):
        (report := tmp_path / "report.md").write_text(DISMISSAL + more)
        assert tallygate("check", *options, "--claims", report).code == code


@pytest.mark.parametrize(
    "more",
    [
        "## Summary\n0 TRUE POSITIVE, 1 FALSE POSITIVE. It is not a true positive.",
        "## Summary\n- TRUE POSITIVE: 0\n- **INCONCLUSIVE:** none\n- FALSE POSITIVE: 1",
        "| TRUE POSITIVE | FALSE POSITIVE | INCONCLUSIVE |\n|-|-|-|\n| 0 | 1 | 0 |",
        "| Verdict | Count |\n|-|-|\n| TRUE POSITIVE | 0 |",
        "## TRUE POSITIVE\n\nNone.",
        "## Summary\n| 1 | traversal | FALSE POSITIVE |\n\nVerdict: FALSE POSITIVE",
        "### 1. Analysis\nEvidence: app.py:3\n### 2. Conclusion\nVerdict: FALSE POSITIVE",
        "Fuzzing: inconclusive.\n## Issue 12: background\nSome words.",
        "app.py:3 cuts the name at app.py:2 to 100 characters, see app.py:3, 20 times over",
        "Expected: `403`\nReproduction: see below\nFile: poc.py\nCode: as above",
        f"Evidence: app.py:3\n```python\n{GUARDED}```",
        f"Evidence: app.py:3 - `{GUARD}`",
        "Evidence: app.py:3 - `export()`",
        "Evidence: app.py:3\n```console\nrefused by the guard\n```",
        "Evidence: app.py:3\n```\nGate 5 FAIL: it holds\n```",
        "Evidence: app.py:3 and poc.py\nScript: poc.py\n```python\nprint(1)\n```",
        "Evidence: HEAD~1:app.py:3",
    ],
)
def test_ordinary_writing_is_no_fault(project, more):
    finding = gated(DISMISSAL + more, project.root, strict=True)
    assert (codes(finding), finding.unchecked) == (["dismissal-unproved"], [])


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ("Evidence: app.py:3, 99", "line-missing"),
        ("Evidence: app.py lines 3 and 99", "line-missing"),
        ("Evidence: app.py lines 3 to 99", "line-missing"),
        ("- **File:** `app.py`\n- **Line:** 99", "line-missing"),
        ("Evidence: app.py:3, lib/guard.py", "path-missing"),
        ("Evidence: app.py and lib/guard.py", "path-missing"),
        ("Location: `lib/guard.py`", "path-missing"),
        ("Gate 6 FAIL: Dockerfile:12 drops root", "path-missing"),
        ("### The guard at guard.py:3", "path-missing"),
        ("- **Commit:** `abc1234`", "commit-missing"),
        ("Evidence: app.py:3 @ abc1234", "commit-missing"),
        ("Evidence: abc1234:app.py:3", "commit-missing"),
        ("See commits {head} and abc1234.", "commit-missing"),
        (QUERY + "- Expected: `nonsense`", "reproduce-unexpected"),
        (QUERY + "- Expect:\n  nonsense", "reproduce-unexpected"),
        ("- Reproduction: `git grep nonsense -- app.py`", "reproduce-failed"),
        (QUERY + "Expect: def\nNegative control: `git grep de -- app.py`", "control-shows-effect"),
    ],
)
def test_false_evidence_in_other_words(project, more, code):
    text = DISMISSAL + more.format(head=project.git("rev-parse", "HEAD").strip())
    assert codes(gated(text, project.root, verify=True)) == [code]


@pytest.mark.parametrize(
    "more",
    [
        "Evidence: app.py:3\n\n```python\nif is_safe(name):\n```",
        "Evidence: `app.py:3` — `if is_safe(name):`",
        "Evidence: app.py:3\n**Code:** `if is_safe(name):`",
        "Evidence: app.py:3\nVulnerable code:\n```\nif is_safe(name):\n```",
    ],
)
def test_invented_code_that_is_not_called_a_quote(project, more):
    lenient = gated(DISMISSAL + more, project.root)
    assert (codes(lenient), [each.code for each in lenient.unchecked]) == ([], ["code-unmatched"])
    assert codes(gated(DISMISSAL + more, project.root, strict=True))[1:] == ["code-unmatched"]


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ("The guard came with `abc1234`.", "commit-unknown"),
        (QUERY + "- Reproduce: `git grep nonsense`", "command-surplus"),
        (QUERY.strip() + " and `git grep nonsense`", "command-surplus"),
    ],
)
def test_what_was_not_checked_is_listed(project, more, code):
    finding = gated(DISMISSAL + more, project.root, verify=True)
    assert (codes(finding), [each.code for each in finding.unchecked]) == ([], [code])


def test_a_blank_line_dismisses_nothing(project):
    report = DISMISSAL.replace("app.py:3", "lib/util.py:2")
    assert codes(gated(report, project.root, strict=True)) == ["location-missing"]


def test_other_reports_do_not_contradict_an_absence(tmp_path):
    report = DISMISSAL + "Absent: list_invoices"
    installed = {f".claude/skills/tallygate/{n}": data for n, data in skill.skill_files().items()}
    write_files(tmp_path, installed | {"app.py": GUARDED, "draft.md": report + "\nTo do."})
    assert codes(gated(report, tmp_path)) == []
    for name, text in (("README.md", "list_invoices"), ("lib.py", f"'''{report}'''")):
        write_files(tmp_path, {name: text})
        assert f"{name}:" in gated(report, tmp_path).reasons[0].message
