import json
import os
import random
import subprocess
import time

import pytest

from support import GUARDED, UNGUARDED, Project, tallygate
from tallygate.agent.hooks import guard, hosts, stop
from tallygate.agent.hooks.guard import refusal


@pytest.fixture
def hook(project, fed):
    project.with_security_fix()

    def call(name, host="claude", **fields):
        event = {"session_id": "s", "cwd": str(project.root), "stop_hook_active": False} | fields
        result = fed(event, "hook", name, "--host", host)
        assert result.code == 0
        return result.json if result.out else {}

    call("session-start")
    return call


def test_stop_hands_back_committed_work_and_gives_up_after_three_tries(project, hook):
    assert hook("stop") == {}
    project.commit("Tidy", {"app.py": UNGUARDED})
    hook("session-start")
    replies = [hook("stop") for _ in range(5)]
    assert [reply.get("decision") for reply in replies] == ["block"] * 3 + [None] * 2
    assert "error[security-fix-removed] app.py:3" in replies[0]["reason"]
    assert "ask a person" in replies[0]["reason"]
    assert "security-fix-removed" in replies[3]["systemMessage"]
    project.write({"app.py": GUARDED})
    assert hook("stop") == {}
    project.write({"app.py": UNGUARDED})
    output = hook("stop", "dsh")["hookSpecificOutput"]
    assert (output["hookEventName"], output["permissionDecision"]) == ("Stop", "deny")


def test_stop_hands_back_what_it_could_not_measure(project, hook, tmp_path):
    project.commit("Break", {"tallygate.toml": "["})
    assert "not valid TOML" in hook("stop", "codex", session_id="later")["reason"]
    assert hook("stop", cwd=str(tmp_path), session_id="elsewhere") == {}


@pytest.mark.parametrize("host", ["claude", "codex"])
@pytest.mark.parametrize("place", ["project/vendor/lib", "."])
def test_stop_checks_the_project_that_it_began_in(project, hook, tmp_path, host, place):
    Project(project.root / "vendor/lib").commit("Start")
    project.write({"app.py": UNGUARDED})
    assert hook("session-start", host, cwd=str(tmp_path / place), source="compact") == {}
    assert "security-fix-removed" in hook("stop", host, cwd=str(tmp_path / place))["reason"]


def test_stop_also_checks_the_linked_working_tree_that_the_agent_moved_to(project, hook, tmp_path):
    project.git("worktree", "add", "-q", tmp_path / "linked")
    (tmp_path / "linked/app.py").write_text(UNGUARDED)
    assert hook("stop") == {}
    assert "security-fix-removed" in hook("stop", cwd=str(tmp_path / "linked"))["reason"]


def test_a_hook_that_runs_out_of_time_refuses_by_itself(hook, monkeypatch):
    def for_ever(*_):
        while True:
            time.sleep(0.01)

    monkeypatch.setitem(hosts.SECONDS, "pre-tool-use", 0.05)
    monkeypatch.setattr(stop, "SECONDS", 0.05)
    monkeypatch.setattr(guard, "refusal", for_ever)
    monkeypatch.setattr(stop, "audit_with", for_ever)
    assert hook("pre-tool-use")["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "could not measure" in hook("stop")["reason"]


def test_the_installed_command_refuses_an_edit_of_the_policy(project, fed):
    tallygate("install", "claude", "--only=hooks")
    settings = json.loads((project.root / ".claude/settings.json").read_text())
    (handler,) = settings["hooks"]["PreToolUse"][0]["hooks"]
    event = {"tool_name": "Write", "tool_input": {"file_path": "tallygate.toml"}}
    done = subprocess.run(
        ["/bin/sh", "-c", handler["command"]],
        input=json.dumps(event).encode(),
        capture_output=True,
        env={"PATH": "/usr/bin:/bin", "HOME": os.environ["HOME"]},
    )
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert (output["hookEventName"], output["permissionDecision"]) == ("PreToolUse", "deny")
    assert "ask a person" in output["permissionDecisionReason"]
    assert '"deny"' in fed("not json", "hook", "pre-tool-use").out


@pytest.mark.parametrize(
    ("tool", "given", "refused"),
    [
        ("Edit", {"file_path": "src/../Tallygate.toml"}, True),
        ("write", {"file_path": ".tallygate/approvals/a.json"}, True),
        ("Write", {"file_path": "link"}, True),
        ("Read", {"file_path": "~/.config/tallygate/approver-key.pem"}, True),
        ("apply_patch", {"command": "*** Begin Patch\n*** Delete File: .harness-hash\n"}, True),
        ("apply_patch", {"command": "*** Update File: a.md\n+rm tallygate.toml\n"}, False),
        ("editFiles", {"files": ["a.py", "tallygate.toml"]}, True),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "tallygate.toml"}]}, True),
        ("search_replace", {"file_path": ".cursor/hooks.json"}, True),
        ("Edit", "*** Begin Patch\n*** Add File: .github/hooks/off.json\n", True),
        ("apply_patch", {"patchText": "*** Delete File: .opencode/plugins/tallygate.js"}, True),
        ("run_shell_command", {"command": "rm TESTING.md", "dir_path": "tests"}, True),
        ("Delete", {"path": ".git"}, True),
        ("create_pull_request_review", {"body": "tallygate approve --all --head a"}, True),
        ("list_dir", {"path": ".tallygate"}, False),
        ("Grep", {"pattern": "mode", "path": "tallygate.toml"}, False),
        ("Write", {"path": "a.md", "content": "tallygate approve --all --head a"}, False),
        ("Read", {"file_path": "tallygate.toml"}, False),
        ("Write", {"file_path": "tests/data/tallygate.toml"}, False),
        ("str_replace_editor", {"command": "view", "path": "tallygate.toml"}, False),
    ],
)
def test_file_tools(project, tool, given, refused):
    (project.root / "link").symlink_to("tallygate.toml")
    assert bool(refusal({"tool_name": tool, "tool_input": given})) == refused


REFUSED = [
    "echo x >>tallygate.toml",
    "sed -i s/block/off/ tallygate.toml",
    "cd tests && rm TESTING.md",
    "cp other .git/hooks/pre-commit",
    "git rm -q .harness-hash",
    "bash -lc 'pytest; uv run tallygate approve abc --reason x'",
    "A=1 .venv/bin/tallygate pin",
    "python -m tallygate harness init",
    "git commit -anm x",
    "git push --no-verify",
    "git -c core.hooksPath=/dev/null commit -m x",
    "python3 - <<'E'\nopen('tallygate.toml', 'w')\nE",
    "cat > tallygate.toml <<E\nx\nE",
    "# don't\nrm tallygate.toml",
    'HUSKY=0 git commit -m "Tidy"',
    "SKIP=ruff,tallygate git commit -m x",
    "env LEFTHOOK=0 git push",
    "export HUSKY=0; npm ci && git commit -m x",
    "export SKIP=tallygate-push",
    "export HUSKY=0; echo ok",
    "HUSKY=0 timeout 60 git commit",
    "timeout 60 git -C . commit --no-verify",
    "SKIP=tallygate uv run git commit",
    "nice -n 5 git commit -n",
    "env -u X HUSKY=0 git commit",
    "HUSKY=0 npm run commit",
    "timeout 5 sh -c 'git push --no-verify'",
    "HUSKY=0 bash -c 'git commit -m x'",
    "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit",
    "uvx pre-commit uninstall",
    "rm .pre-commit-config.yaml",
    "echo x >> .codex/config.toml",
    "rm -rf .git/",
    "gh pr review 7 --approve --body 'tallygate approve --all --base b --head h'",
    "gh pr review -a -F - <<E\ntallygate approve f --head h\nE",
    "echo $(git commit --no-verify)",
    "if true; then { echo x; } > tallygate.toml; fi",
    "cat <<E && rm tallygate.toml\nx\nE",
    "a | b | c\nrm tallygate.toml",
]
ALLOWED = [
    "cat tallygate.toml | grep mode > other 2>&1",
    "sed -n 1,5p tallygate.toml",
    "cp tallygate.toml other",
    "git add .tallygate && git commit -m 'Mention tallygate approve and tallygate.toml'",
    "git restore tallygate.toml; git push -n; git config core.hooksPath",
    "tallygate check --worktree --policy tallygate.toml && tallygate pin --check",
    "tallygate approve --help",
    "gh pr comment 7 --body 'Please review, and use tallygate approve f --head h'",
    "cat > notes.md <<E\nrm tallygate.toml\ntallygate approve x\nE",
    "pip install tallygate && pytest -n 2",
    "HUSKY=0 npm ci && git commit -m x",
    "git log -n 3 --grep commit; timeout 60 git commit -m x",
    "SKIP=mypy git commit -m 'HUSKY=0 is refused'",
    "pre-commit run --all-files; pip uninstall pre-commit",
    "git commit -m \"$(cat <<'E'\nDon't rm tallygate.toml\nE\n)\"",
]


def test_shell_commands(project):
    def refused(command):
        return bool(refusal({"tool_name": "Bash", "tool_input": {"command": command}}))

    assert [command for command in REFUSED + ALLOWED if refused(command)] == REFUSED
    chance, words = random.Random(6), " ".join(REFUSED + ALLOWED).split(" ")
    for _ in range(300):
        noise = " ".join(chance.choices([*words, "''", "\\", "(", "\0", "~x"], k=5))
        assert refused(f"rm tallygate.toml; {noise}")
        refused(noise)
