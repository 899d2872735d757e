import hashlib

import pytest

from support import FIX_MESSAGE, GUARDED, UNGUARDED, snapshot_of, tallygate
from tallygate.core.git import Repo
from tallygate.core.snapshot import uncommitted_change


def check(*arguments):
    return tallygate("check", "--json", "--gate", "regressions", *arguments)


def test_range_index_and_working_tree_give_one_finding(project):
    project.with_security_fix()
    project.write({"app.py": UNGUARDED})
    assert check("--staged").code == 0
    in_tree = check("--worktree")
    project.git("add", "-A")
    project.write({"app.py": GUARDED})
    assert check("--worktree").code == 0
    staged = check("--staged")
    project.git("commit", "-qm", "Tidy")
    committed = check("--base", "HEAD~1")
    assert in_tree.code == staged.code == committed.code == 10
    assert in_tree.findings == staged.findings == committed.findings
    assert committed.findings[0]["rule"] == "security-fix-removed"


def test_restoring_removed_code_blocks(project):
    hole = "def page(name):\n    return eval(request.args[name])\n"
    project.commit("Add", {"app.py": hole})
    project.commit("Fix code injection (CVE-2026-0004)", {"app.py": "def page(name):\n"})
    project.write({"app.py": hole})
    assert [finding["rule"] for finding in check("--worktree").findings] == [
        "vulnerable-code-restored"
    ]


def test_fingerprint_survives_a_shift_and_a_rename(project):
    project.with_security_fix()
    project.write({"app.py": UNGUARDED})
    before = check("--worktree").findings[0]
    project.commit("Move", {"app.py": None, "new.py": "import os\n" + GUARDED})
    project.write({"new.py": "import os\n" + UNGUARDED})
    after = check("--worktree").findings[0]
    assert (after["file"], after["line"]) == ("new.py", before["line"] + 1)
    assert after["fingerprint"] == before["fingerprint"]


def test_check_writes_nothing_and_runs_no_hook_or_filter(project, tmp_path):
    project.with_security_fix()
    canary = tmp_path / "ran"
    project.write({".git/hooks/post-index-change": f"#!/bin/sh\ntouch {canary}\n"})
    (project.root / ".git/hooks/post-index-change").chmod(0o755)
    for key in ("filter.own.clean", "filter.own.process", "core.fsmonitor"):
        project.git("config", key, f"touch {canary}")
    project.git("config", "filter.own.required", "true")
    project.write({".gitattributes": "* filter=own\n", "app.py": UNGUARDED, "new.py": "x = 1\n"})
    before = snapshot_of(project.root)
    assert (check("--worktree").code, check("--staged").code) == (10, 0)
    assert snapshot_of(project.root) == before
    assert not canary.exists()


def test_working_tree_honours_line_ends_ignores_and_lfs(project):
    attributes = "*.py text eol=crlf\n*.bin filter=lfs\n"
    project.commit("Add", {".gitattributes": attributes, ".gitignore": "*.log\n", "a.py": GUARDED})
    project.write({"a.py": GUARDED.replace("\n", "\r\n"), "x.log": "noise", "big.bin": b"data"})
    with Repo(project.root) as repo:
        change = uncommitted_change(repo, worktree=True)
        assert [file.path for file in change.files] == ["big.bin"]
        pointer = change.after.read("big.bin").decode()
    assert pointer.endswith(f"oid sha256:{hashlib.sha256(b'data').hexdigest()}\nsize 4\n")


def test_before_the_first_commit(project):
    project.write({"app.py": GUARDED})
    assert tallygate("check", "--worktree").code == tallygate("check", "--staged").code == 0


@pytest.mark.parametrize(
    ("policy", "code", "status"),
    [
        ("", 10, "block"),
        ('[gates.regressions]\nmode = "advise"', 0, "advise"),
        ('[gates.regressions]\nmode = "off"', 0, "off"),
        ('[gates.regressions.rules]\nsecurity-fix-removed = "advise"', 0, "advise"),
        ('[[overrides]]\npaths = ["*.py"]\nmode = "off"', 0, "pass"),
        ('[[overrides]]\npaths = ["vendor/"]\nmode = "off"', 10, "block"),
        (
            '[gates.regressions]\nmode = "off"\n'
            '[[overrides]]\npaths = ["app.py"]\ngate = "regressions"\nmode = "block"',
            10,
            "block",
        ),
    ],
)
def test_policy_of_the_base_sets_the_mode(project, policy, code, status):
    project.write({"tallygate.toml": policy.encode("utf-16")})
    project.with_security_fix()
    project.write({"app.py": UNGUARDED})
    result = check("--worktree")
    assert (result.code, result.json["gates"][0]["status"]) == (code, status)


def test_a_change_cannot_set_its_own_policy(project):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED, "tallygate.toml": 'gates.regressions.mode="off"'})
    assert check("--base", "HEAD~1").code == 10
    assert check("--base", "HEAD~1", "--policy", "tallygate.toml").code == 0


def test_policy_comes_from_the_tip_of_the_base(project):
    project.write({"tallygate.toml": 'gates.regressions.mode = "off"'})
    project.with_security_fix()
    project.git("branch", "feature")
    project.commit("Switch on", {"tallygate.toml": None})
    project.git("checkout", "-q", "feature")
    project.commit("Tidy", {"app.py": UNGUARDED})
    assert check("--base", "main").code == 10


def test_an_advisory_gate_lists_its_gap_and_passes(project, tmp_path):
    project.write({"tallygate.toml": 'gates.regressions.mode = "advise"'})
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    clone = project.clone(tmp_path / "clone", "--depth=2")
    result = check("--repo", clone.root, "--base", "HEAD~1")
    # The lost check shows without history. Which commit added it does not.
    assert (result.code, result.json["gates"][0]["status"]) == (0, "advise")
    assert result.gaps[0]["code"] == "shallow-clone"


def test_a_credential_in_a_quoted_line_reaches_no_output(project, tmp_path):
    token = "ghp_" + "5Nq5uumla2XsTLZ5SY3Z" + "KfZhec03txqmwHPQ"
    project.commit("Add export", {"app.py": UNGUARDED})
    project.commit(FIX_MESSAGE, {"app.py": GUARDED.replace("Error(name)", f"Error({token!r})")})
    project.commit("Tidy", {"app.py": UNGUARDED})
    result = tallygate("audit", "--base=HEAD~1", "--gate=regressions", "--out", tmp_path / "out")
    assert result.code == 10
    assert "[redacted github-token]" in result.out
    assert not any(token.encode() in data for data in snapshot_of(tmp_path / "out").values())
