import json
import re
import subprocess

import pytest

from support import GUARDED, UNGUARDED, snapshot_of, tallygate

ZEROS = "0" * 40


def attempt(project, *arguments):
    done = subprocess.run(["git", *arguments], cwd=project.root, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def script(project, name, text):
    project.write({name: text})
    (project.root / name).chmod(0o755)


@pytest.fixture
def pushed(project, tmp_path):
    """Its main branch has a policy and a security fix, and is on the remote."""
    tallygate("init", "--no-passphrase")
    project.with_security_fix()
    project.git("init", "-q", "--bare", tmp_path / "remote")
    project.git("remote", "add", "origin", tmp_path / "remote")
    project.git("push", "-q", "origin", "main")
    return project


def test_git_commit_is_stopped_until_a_person_approves(pushed):
    script(pushed, ".git/hooks/pre-commit", '#!/bin/bash\necho "own ${0##*/}"\n')
    assert tallygate("install", "git").code == 0
    pushed.write({"app.py": UNGUARDED})
    code, said = attempt(pushed, "commit", "-am", "Tidy")
    assert (code, "error[security-fix-removed] app.py:3" in said) == (1, True)
    assert "ask a person" in said
    fingerprint = re.search(r"fingerprint: (\w+)", said)[1]
    assert tallygate("approve", fingerprint, "--reason=Moved").code == 0
    pushed.git("add", "-A")
    code, said = attempt(pushed, "commit", "-m", "Tidy")
    assert (code, "own pre-commit" in said, "1 approved" in said) == (0, True, True)


def test_git_push_is_stopped_by_what_is_pushed(pushed):
    pushed.git("checkout", "-qb", "bad")
    pushed.commit("Tidy", {"app.py": UNGUARDED})
    pushed.git("checkout", "-qb", "good", "main")
    good = pushed.commit("Add", {"other.py": "x = 1\n"})
    script(pushed, ".git/hooks/pre-push", '#!/bin/sh\nread -r ref id rest\necho "own $1 $id"\n')
    tallygate("install", "git")
    code, said = attempt(pushed, "push", "origin", "good", "bad")
    assert (code, "security-fix-removed" in said) == (1, True)
    assert pushed.git("ls-remote", "origin", "bad", "good") == ""
    pushed.write({"app.py": UNGUARDED})
    code, said = attempt(pushed, "push", "origin", "good")
    assert (code, f"own origin {good}" in said) == (0, True)


def test_which_commits_a_push_answers_for(pushed, fed):
    def push(local, remote=ZEROS, to="origin"):
        return fed(f"refs/heads/x {local} refs/heads/x {remote}\n", "hook", "pre-push", to).code

    fix = pushed.git("rev-parse", "HEAD")
    pushed.git("checkout", "-qb", "feature")
    feature = pushed.commit("Add", {"other.py": "x = 1\n"})
    pushed.git("checkout", "-q", "main")
    bad = pushed.commit("Tidy", {"app.py": UNGUARDED})
    later = pushed.commit("More", {"more.py": "y = 1\n"})
    assert (push(later), push(later, fix), push(later, bad), push(ZEROS, bad)) == (10, 10, 0, 0)
    assert push(later, "f" * 40) == push(later, to="../unnamed") == 10
    assert push(pushed.git("rev-parse", "HEAD:app.py")) == 0
    assert push("f" * 40) == 2
    pushed.git("push", "-q", "origin", "main")
    pushed.git("checkout", "-q", "feature")
    pushed.git("merge", "-q", "--no-commit", "main")
    assert tallygate("hook", "pre-commit").code == 0
    assert push(pushed.commit("Merge"), feature) == 0
    assert fed("nonsense", "hook", "pre-push").code == 1


TEST = "def test_a():\n    assert add(1, 2) == 3\n"


def test_amending_ones_own_new_test_away_goes_through_until_it_is_published(pushed):
    pushed.commit("Work", {"test_a.py": TEST, "notes.md": "Notes\n"})
    draft = pushed.git("rev-parse", "HEAD")
    tallygate("install", "git")
    pushed.git("rm", "-q", "test_a.py")
    assert attempt(pushed, "commit", "-m", "--amend")[0] == 1
    assert attempt(pushed, "commit", "--amend", "--no-edit")[0] == 0
    pushed.git("reset", "-q", "--hard", draft)
    pushed.git("push", "-q", "origin", "main")
    pushed.git("rm", "-q", "test_a.py")
    assert attempt(pushed, "commit", "--amend", "--no-edit")[0] == 1


def test_a_rebased_branch_does_not_answer_for_published_commits_and_main_does(pushed):
    pushed.git("checkout", "-qb", "topic")
    pushed.commit("Note", {"notes.md": "Notes\n"})
    pushed.git("checkout", "-qb", "develop", "main")
    pushed.commit("Tidy", {"app.py": UNGUARDED})
    pushed.git("push", "-q", "origin", "topic", "develop")
    tallygate("install", "git")
    pushed.git("rebase", "-q", "develop", "topic")
    assert attempt(pushed, "push", "-f", "origin", "topic")[0] == 0
    assert attempt(pushed, "push", "origin", "topic:main")[0] == 1


def test_a_range_that_pre_commit_gives_at_the_push_stage_is_checked(pushed, monkeypatch, fed):
    pushed.commit("Tidy", {"app.py": UNGUARDED})
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~1")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    assert fed("", "hook", "pre-push").code == 10


def test_a_first_push_is_checked_too(project, fed):
    def push(head):
        return fed(f"HEAD {head} refs/heads/main {ZEROS}", "hook", "pre-push", "origin").code

    project.commit("Start", {"tox.ini": "[tox]\n"})
    tallygate("pin")
    assert push(project.commit("Pin")) == 0
    assert push(project.commit("Edit", {"tox.ini": "[tox]\nskip = 1\n"})) == 10


def test_the_pre_commit_framework_names_the_range(pushed, monkeypatch, fed):
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", pushed.git("rev-parse", "HEAD"))
    monkeypatch.setenv("PRE_COMMIT_TO_REF", pushed.commit("Tidy", {"app.py": UNGUARDED}))
    monkeypatch.setenv("PRE_COMMIT_REMOTE_NAME", "origin")
    pushed.write({"app.py": GUARDED})
    assert fed("", "hook", "pre-commit").code == fed("", "hook", "pre-push").code == 10


def test_install_twice_and_remove_leave_the_users_files_as_they_were(project):
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "own"}]}]}, "model": "é"}
    text = json.dumps(own, indent=4, ensure_ascii=False) + "\n"
    project.write({".claude/settings.json": text.replace("\n", "\r\n")})
    script(project, ".git/hooks/pre-commit", "#!/bin/sh -e\nexit 0\n")
    script(project, ".git/hooks/pre-push", "#!/usr/bin/env python3\nprint('own')\n")
    before = snapshot_of(project.root)
    assert tallygate("install", "all").code == 0
    installed = snapshot_of(project.root)
    assert {".codex/hooks.json", ".dsh/hooks.json", ".agents/skills/tallygate/SKILL.md"} < {
        *installed
    }
    assert len(json.loads(installed[".claude/settings.json"])["hooks"]["Stop"]) == 2
    ran = subprocess.run([project.root / ".git/hooks/pre-push"], input=b"", capture_output=True)
    assert ran.stdout == b"own\n"
    assert not any(
        each["files"] for each in tallygate("install", "all", "--json").json["installed"]
    )
    assert snapshot_of(project.root) == installed
    assert tallygate("install", "--remove").code == 0
    assert snapshot_of(project.root) == before


def test_install_refuses_what_it_could_damage(project, tmp_path, monkeypatch):
    project.write({".claude/settings.json": "{,}", ".codex/hooks.json": '{"hooks": {"Stop": 1}}'})
    project.git("config", "core.hooksPath", tmp_path / "shared")
    result = tallygate("install", "--only=hooks")
    assert (result.code, len(result.err.splitlines())) == (1, 3)
    assert (project.root / ".claude/settings.json").read_text() == "{,}"
    assert not (tmp_path / "shared").exists()
    project.git("config", "core.hooksPath", ".husky/_")
    project.write({".husky/pre-commit": "npm test\n"})
    assert tallygate("install", "git").code == 0
    assert (project.root / ".husky/pre-commit").read_text().endswith("<<< tallygate\nnpm test\n")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "own"))
    assert tallygate("install", "--user", "claude").code == 0
    assert {path.name for path in (tmp_path / "own").iterdir()} == {"settings.json", "skills"}
