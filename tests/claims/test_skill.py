import contextlib
import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from support import Project, run, snapshot_of, tallygate
from support.claims import EXAMPLE_REPORT, codes, gated
from support.sandbox import needs_sandbox
from tallygate.agent import skill
from tallygate.agent.places import PLACES
from tallygate.core.change import Change
from tallygate.core.documents import load_schema, schema_violation
from tallygate.core.errors import UsageError
from tallygate.core.git import Repo
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process

FINDINGS = ["BUG" + part for part in EXAMPLE_REPORT.read_text().split("## BUG")[1:]]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skill") / "billing"
    assert tallygate("example", folder).code == 0
    return folder


def test_it_is_a_portable_skill():
    text = (skill.SOURCE / "SKILL.md").read_text()
    front = yaml.safe_load(text.split("---\n")[1])
    assert front["name"] == skill.SOURCE.name and len(front["description"]) <= 1024
    assert {"SKILL.md", *re.findall(r"\]\((references/.*?)\)", text)} == set(skill.skill_files())


@needs_sandbox
def test_its_commands_run_and_its_report_passes(example, tmp_path):
    clone = Project(example).clone(tmp_path / "billing")
    clone.git("branch", "main", "origin/main")
    (clone.root / "REPORT.md").write_bytes(EXAMPLE_REPORT.read_bytes())
    assert run("coverage", "run", "--source=billing", "-m", "unittest", cwd=clone.root).code == 0
    text = b"\n".join(skill.skill_files().values()).decode()
    commands = set(
        re.findall(r"(?:`|^    )tallygate (\w+ [^`\n]*--[^`\n]*|\w+ --[^`\n]*)", text, re.M)
    )
    with contextlib.chdir(clone.root):
        results = {each: tallygate(*shlex.split(each), "--json") for each in commands}
    assert len(results) >= 8
    assert {each for each, result in results.items() if result.code not in (0, 10)} == set()
    gate = results["gate REPORT.md --verify --strict --allow-exec"]
    levels = [finding["level"] for finding in gate.json["findings"]]
    assert (gate.code, levels) == (0, ["demonstrated", "reproduced", "reproduced"])


@needs_sandbox
@pytest.mark.parametrize(
    ("index", "true", "false", "code"),
    [
        (0, "billing/export.py:6", "billing/exports.py:6", "path-missing"),
        (0, "billing/export.py:6", "billing/export.py:60", "line-missing"),
        (0, "billing/export.py:6", "billing/export.py:5", "quote-mismatch"),
        (0, "billing/export.py:6", "billing/export.py:6 (9f3c2ab)", "commit-missing"),
        (0, "billing/export.py:6", "billing/export.py:6 (main)", "quote-mismatch"),
        (0, "test_export.py:18", "test_export.py:81", "line-missing"),
        (0, "/ name).read_bytes()", "/ name).read_text()", "quote-mismatch"),
        (0, "poc.py ../signing.key", "poc.py ../other.key", "reproduce-failed"),
        (0, "Expect: `PRIVATE KEY`", "Expect: `root:x:0`", "reproduce-unexpected"),
        (0, "poc.py 1001.pdf", "poc.py ./../signing.key", "control-shows-effect"),
        (0, "poc.py 1001.pdf", "poc.py 1002.pdf", "control-failed"),
        (0, "- Control:", "- Aside:", "control-missing"),
        (0, "from billing.export import export_invoice", "export_invoice = lambda a, n: (a / n).read_bytes()", "proof-independent"),
        (1, "at billing/listing.py:5", "at billing/patterns.py:5", "path-missing"),
        (1, "glob -- billing/listing.py", "jinja -- requirements.txt", "reproduce-unrelated"),
        (2, "Dependency: jinja2 3.1.6", "Dependency: jinja2 3.1.4", "version-contradicted"),
    ],
)  # fmt: skip
def test_each_falsified_piece_is_the_reason(example, index, true, false, code):
    assert true in FINDINGS[index]
    report = FINDINGS[index].replace(true, false)
    # Running the proof is the slow part, and a false citation is found without it.
    runs = code.startswith(("reproduce", "control", "proof"))
    assert codes(gated(report, example, allow_exec=runs, strict=True)) == [code]


@needs_sandbox
def test_in_an_audit(example):
    before = snapshot_of(example)
    options = {"claims": EXAMPLE_REPORT, "allow_exec": True, "strict": True}
    with Repo(example) as repo:
        outcome = run_in_process(
            Audit.of(Change.between(repo, "main"), options=options, gates=["claims"])
        )
    assert schema_violation(outcome.facts["claims"], load_schema("facts")) is None
    assert schema_violation(outcome.verdict, load_schema("verdict")) is None
    assert str(example) not in json.dumps(outcome.facts)
    findings = outcome.verdict["gates"][0]["findings"]
    assert [(each["rule"], each["level"], each["details"][0]["text"]) for each in findings] == [
        ("vulnerability-upheld", "block", "demonstrated"),
        ("dismissal-upheld", "note", "reproduced"),
        ("claim-inconclusive", "advise", "reproduced"),
    ]
    for finding in findings:
        assert sum(each["label"].startswith("Gate ") for each in finding["details"]) == 6
    assert snapshot_of(example) == before


@pytest.mark.parametrize(
    ("host", "in_project", "at_home"),
    [
        ("claude", ".claude", ".claude"),
        ("codex", ".agents", ".agents"),
        ("opencode", ".opencode", ".config/opencode"),
        ("copilot", ".github", ".copilot"),
        ("hermes", ".hermes", ".hermes"),
        ("dsh", ".dsh", ".dsh"),
    ],
)
def test_install_and_remove(tmp_path, monkeypatch, host, in_project, at_home):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv(PLACES[host].variable or "UNSET", raising=False)
    for scope, folder in (("project", tmp_path / in_project), ("user", Path.home() / at_home)):
        assert folder / "skills/tallygate/SKILL.md" in skill.install_skill(host, scope, tmp_path)
        assert skill.is_installed(host, scope, tmp_path)
        assert skill.install_skill(host, scope, tmp_path) == []
        assert len(skill.remove_skill(host, scope, tmp_path)) == len(skill.skill_files())
        assert not folder.exists()


def test_an_update_replaces_its_own_files_and_spares_the_users(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(skill, "skill_files", lambda: {"SKILL.md": b"old", "gone.md": b"old"})
        skill.install_skill("claude", "project", tmp_path)
    skill.install_skill("claude", "project", tmp_path)
    folder = skill.skill_folder("claude", "project", tmp_path)
    assert skill.is_installed("claude", "project", tmp_path) and not (folder / "gone.md").exists()
    (folder / "SKILL.md").write_text("mine")
    with pytest.raises(UsageError, match="was edited"):
        skill.install_skill("claude", "project", tmp_path)
    skill.remove_skill("claude", "project", tmp_path)
    assert snapshot_of(folder) == {"SKILL.md": b"mine"}
