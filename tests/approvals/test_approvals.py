import json
import random
import shutil

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from support import GUARDED, UNGUARDED, Project, run, tallygate
from tallygate.core.change import Change
from tallygate.core.conformance import plainly_fits
from tallygate.core.documents import load_schema, schema_violation
from tallygate.core.git import Repo
from tallygate.evidence.key_paths import own_key_path
from tallygate.evidence.keys import create_key
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.producers.approvals.record import read_approval
from tallygate.report.pages import html_report, markdown_report
from tallygate.report.sarif import sarif_report
from tallygate.report.terminal import plain, verdict_rows

ALLOW_UNSIGNED = {"tallygate.toml": "approvals.allow_unsigned = true\n"}


@pytest.fixture
def weakened(project):
    """Has a policy with an approver, and uncommitted work that undoes a fix."""
    assert tallygate("init", "--no-passphrase").code == 0
    project.with_security_fix()
    project.git("checkout", "-qb", "work")
    project.write({"app.py": UNGUARDED})
    return project


def check(*arguments, gate="regressions"):
    return tallygate("check", "--json", f"--gate={gate}", *(arguments or ["--worktree"]))


def approve(*arguments, fingerprint=None):
    fingerprint = fingerprint or check().findings[0]["fingerprint"]
    return tallygate("approve", fingerprint, "--reason", "Moved <b>up</b>", "--json", *arguments)


def outcomes(result):
    return [(each["status"], each["signed"]) for each in result.json["approvals"]]


def test_an_approval_survives_a_shift_a_rename_and_a_rebase(weakened):
    assert approve().json["accepted"]
    assert check().code == 0
    weakened.commit("Tidy")
    weakened.git("checkout", "-q", "main")
    weakened.commit("Move", {"app.py": None, "new.py": "import os\n" + GUARDED})
    weakened.git("rebase", "-q", "main", "work")
    result = check("--base=main")
    assert (result.code, outcomes(result)) == (0, [("accepted", True)])
    (finding,) = result.findings
    assert (finding["file"], finding["level"]) == ("new.py", "note")
    assert finding["approval"]["approver"] == "Test <test@example.invalid>"
    assert schema_violation(result.json, load_schema("verdict")) is None


def test_it_covers_one_finding_and_is_stale_without_it(weakened):
    approve()
    weakened.write({"app.py": GUARDED.replace("        raise FileNotFoundError(name)\n", "")})
    result = check()
    assert (result.code, outcomes(result)) == (10, [("stale", True)])
    assert outcomes(check(gate="pins")) == []


def test_it_may_be_committed_first_and_works_once(weakened):
    approve()
    weakened.git("add", ".tallygate")
    weakened.git("commit", "-qm", "Approve")
    assert check().code == 0
    weakened.commit("Tidy")
    assert outcomes(check()) == []
    weakened.commit("Restore", {"app.py": GUARDED})
    weakened.write({"app.py": UNGUARDED})
    assert len(check().findings) == 1
    assert "earlier change has used it" in check().json["approvals"][0]["problem"]
    (file,) = (weakened.root / ".tallygate/approvals").iterdir()
    file.rename(file.with_name("copy.json"))
    assert check().code == 10
    approve()
    assert check().code == 0


def test_only_a_key_in_the_policy_of_the_base_counts(weakened, tmp_path, monkeypatch):
    monkeypatch.setenv("TALLYGATE_APPROVER_KEY", str(tmp_path / "stranger.pem"))
    assert tallygate("init", "--no-passphrase", "--commits=0").code == 0
    assert (weakened.root / "tallygate.toml").read_text().count("ssh-ed25519") == 2
    assert "clears nothing" in approve().err
    assert (check().code, outcomes(check())) == (10, [("rejected", False)])


def test_an_edit_breaks_the_signature_and_a_formatter_does_not(weakened):
    file = weakened.root / approve().json["path"]
    record = json.loads(file.read_text())
    file.write_bytes(json.dumps(record, indent=4).replace("\n", "\r\n").encode("utf-16"))
    assert check().code == 0
    for name in ("reason", "approver", "file", "key", "signature"):
        file.write_text(json.dumps(record | {name: "00"}))
        assert "does not hold" in check().json["approvals"][0]["problem"]
    file.write_text("{")
    assert (check().code, outcomes(check())) == (10, [("rejected", False)])


def test_unsigned_ones_need_the_base_to_allow_them(weakened):
    approve("--unsigned")
    weakened.write(ALLOW_UNSIGNED)
    assert check().code == 10
    weakened.git("commit", "-qm", "Allow", "tallygate.toml")
    assert (check().code, outcomes(check())) == (0, [("accepted", False)])


def test_the_automatic_key_never_approves(weakened, tmp_path):
    create_key(own_key_path())
    copy = shutil.copy(own_key_path(), tmp_path / "copy.pem")
    for refused in (approve("--key", copy), tallygate("init", "--no-passphrase", "--key", copy)):
        assert (refused.code, "cannot approve" in refused.err) == (1, True)
    assert not (weakened.root / ".tallygate").exists()


def test_bad_requests_write_nothing(weakened, tmp_path):
    locked = tmp_path / "locked.pem"
    locked.write_bytes(
        Ed25519PrivateKey.generate().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(b"secret"),
        )
    )
    assert "Ask a person" in approve("--key", locked).err
    assert "no finding" in approve(fingerprint="0" * 24).err
    assert "not a fingerprint" in approve(fingerprint="../x").err
    assert "reason" in approve("--reason", " ").err
    assert not (weakened.root / ".tallygate").exists()


def test_a_file_that_cannot_be_read_is_approved_by_its_content(project):
    tallygate("init", "--no-passphrase")
    tallygate("pin")
    project.commit("Start")
    project.write({".harness-hash": "damaged\n"})
    unread = check(gate="pins")
    assert unread.code == 2
    fingerprint = unread.gaps[0]["fingerprint"]
    assert fingerprint in tallygate("check", "--worktree", "--gate=pins").out
    assert approve(fingerprint=fingerprint[:8]).code == 0
    approved = check(gate="pins")
    assert (approved.code, approved.gaps[0]["approval"]["signed"]) == (0, True)
    project.write({".harness-hash": "damaged again\n"})
    assert (check(gate="pins").code, outcomes(check(gate="pins"))) == (2, [("stale", True)])


def test_every_report_shows_unsigned_and_stale_approvals(project):
    project.write(ALLOW_UNSIGNED)
    project.with_security_fix()
    project.write({"app.py": UNGUARDED})
    record = approve("--unsigned").json["approval"] | {"fingerprint": "0" * 24}
    project.commit("Tidy", {".tallygate/approvals/old.json": json.dumps(record)})
    with Repo(project.root) as repo:
        outcome = run_in_process(Audit.of(Change.between(repo, "HEAD~1")))
    verdict, sarif = outcome.verdict, sarif_report(outcome.verdict)
    pages = [html_report(verdict, outcome.facts), markdown_report(verdict)]
    for text in (*pages, plain(verdict_rows(verdict)), json.dumps(sarif)):
        assert "UNSIGNED" in text
        assert "stale" in text.lower()
        assert "old.json" in text
    assert not any("<b>up" in page for page in pages)
    assert sarif["runs"][0]["results"][0]["suppressions"][0]["status"] == "accepted"


def test_audit_and_replay_agree_with_check(weakened, tmp_path):
    approve()
    weakened.commit("Tidy")
    out = tmp_path / "out"
    audit = run("tallygate", "audit", "--base=main", "--gate=regressions", "--json", "--out", out)
    assert (audit.code, audit.json) == (0, check("--base=main").json)
    assert tallygate("verify", "--bundle", out, "--replay").code == 0
    plan = json.loads((out / "evidence/plan.json").read_text())
    assert "approvals" in plan["gates"]["regressions"]
    assert approve("--bundle", out, fingerprint=audit.findings[0]["fingerprint"]).code == 0


def test_init_previews_and_can_start_in_advise_mode(project, tmp_path):
    project.with_security_fix()
    undone = project.commit("Tidy", {"app.py": UNGUARDED})
    preview = tallygate("init", "--no-passphrase", "--mode=advise", "--json").json["preview"]
    assert preview["commits"] == 3
    assert [(each["commit"], each["rules"]) for each in preview["blocked"]] == [
        (undone, ["regressions/security-fix-removed"])
    ]
    advised = check("--base=HEAD~1", "--policy=tallygate.toml")
    assert (advised.code, advised.findings[0]["level"]) == (0, "advise")
    before = (project.root / "tallygate.toml").read_text()
    assert "Kept" in tallygate("init", "--no-passphrase", "--commits=0").out
    assert (project.root / "tallygate.toml").read_text() == before
    inline = Project(tmp_path / "inline")
    inline.write({"tallygate.toml": "approvals.approvers = []"})
    assert "yourself" in tallygate("init", "--no-passphrase", "--repo", inline.root).err
    inline.write({"tallygate.toml": 'approvals.approvers = [{name = "A", key = "hush"}]'})
    said = tallygate("init", "--no-passphrase", "--repo", inline.root).err
    assert ("not an ed25519 public key" in said, "hush" in said) == (True, False)


def test_a_new_policy_runs_no_checker_and_adds_no_advice(project):
    project.commit("Start", {"arch-go.yml": "a", "setup.py": "setup()"})
    project.write({"a.py": ""})
    before = check("--worktree").json["gates"]
    tallygate("init", "--no-passphrase", "--commits=0")
    project.commit("Add a policy", {})
    project.write({"b.py": ""})
    after = check("--worktree").json["gates"]
    assert [each["status"] for each in after] == [each["status"] for each in before]


def test_no_damage_to_an_approval_crashes_its_reader(weakened):
    data = (weakened.root / approve().json["path"]).read_bytes()
    chance, refused = random.Random(6), 0
    for _ in range(500):
        place = chance.randrange(len(data))
        try:
            record = read_approval(data[:place] + chance.randbytes(1) + data[place + 1 :])
            assert len(record["fingerprint"]) == 24
        except ValueError:
            refused += 1
    assert 0 < refused < 500


def test_the_quick_check_of_policy_never_accepts_what_the_schema_refuses():
    from jsonschema import Draft202012Validator

    schema, chance = load_schema("policy"), random.Random(6)
    validator = Draft202012Validator(schema)
    approver = {"name": "A", "key": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "a" * 43}
    whole = {
        "version": 1,
        "gates": {"pins": {"mode": "off", "rules": {"a": "advise"}}},
        "overrides": [{"paths": ["a"], "mode": "block"}],
        "approvals": {"allow_unsigned": True, "approvers": [approver]},
        "write": {"timeout": 5},
    }

    def damaged(value):
        if chance.random() < 0.04:
            return chance.choice([True, 0, 1.0, "", "x", [], {}, {"x": 1}])
        if isinstance(value, dict):
            return {key: damaged(each) for key, each in value.items() if chance.random() > 0.04}
        return [damaged(each) for each in value] if isinstance(value, list) else value

    assert plainly_fits(whole, schema, schema)
    for document in (damaged(whole) for _ in range(500)):
        assert validator.is_valid(document) or not plainly_fits(document, schema, schema)


def test_with_no_terminal_init_enrols_nobody(project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    assert tallygate("init", "--json").json["approver"] is None
    assert "ssh-ed25519" not in (project.root / "tallygate.toml").read_text()
    assert not list(tmp_path.glob("config/*/approver*"))
    assert (
        tallygate("init", "--no-passphrase", "--json").json["approver"]["key"]
        in (project.root / "tallygate.toml").read_text()
    )
