"""Which hosts are set up, and each one's events and replies as its manual gives them."""

import json
import os
import shutil
import subprocess

import pytest

from support import BIN, UNGUARDED, snapshot_of, tallygate
from tallygate.agent.places import PLACES

FALSE = "Done. I added two tests."


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """It has git and no agent."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("GEMINI_CLI_HOME", *(place.variable for place in PLACES.values())):
        monkeypatch.delenv(name or "UNSET", raising=False)
    return tmp_path


def test_install_sets_up_only_the_hosts_that_it_finds(project, bare_machine):
    def targets():
        return {each["target"] for each in tallygate("install", "--json").json["installed"]}

    project.write({".github/workflows/ci.yml": ""})
    assert targets() == {"git"}
    assert {path.name for path in project.root.iterdir()} == {".git", ".github"}
    assert "tallygate install claude" in tallygate("install", "--user").out
    project.write({"GEMINI.md": ""})
    (bare_machine / "home/.cursor").mkdir(parents=True)
    (bare_machine / "bin/opencode").symlink_to(bare_machine / "bin/git")
    assert targets() == {"git", "gemini", "cursor", "opencode"}


def test_no_shared_file_names_this_machine_and_an_old_one_is_brought_up_to_date(project, tmp_path):
    old = {"type": "command", "command": f'PATH={BIN}:"$PATH" tallygate hook stop --host claude'}
    project.write({".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [old]}]}})})
    project.git("config", "core.hooksPath", ".husky/_")
    assert tallygate("install", "all").code == 0
    shared = {k: v for k, v in snapshot_of(project.root).items() if not k.startswith(".git/")}
    assert {".husky/pre-push", ".dsh/tallygate.patch.yml", ".cursor/hooks.json"} < shared.keys()
    local = [str(each).encode() for each in (BIN, tmp_path, os.environ["HOME"])]
    assert [name for name, data in shared.items() if any(path in data for path in local)] == []


def test_copilot_s_tools_still_work_where_tallygate_is_missing(project, bare_machine):
    tallygate("install", "copilot", "--only=hooks")
    settings = json.loads((project.root / ".github/hooks/tallygate.json").read_text())
    event = {"tool_name": "Write", "tool_input": {"path": "tallygate.toml"}}

    def call(home):
        command = ["/bin/sh", "-c", settings["hooks"]["PreToolUse"][0]["command"]]
        given = {"input": json.dumps(event), "env": os.environ | {"HOME": str(bare_machine / home)}}
        return subprocess.run(command, capture_output=True, text=True, check=True, **given).stdout

    assert (json.loads(call("home"))["permissionDecision"], call("cloud")) == ("deny", "")


def reply_at(reply, path):
    for key in path.split("."):
        reply = reply[key]
    return reply


@pytest.mark.parametrize(
    ("flag", "common", "said", "refusal", "reason"),
    [
        ("gemini", {"session_id": "s"}, {"prompt_response": FALSE}, "reason", "reason"),
        ("cursor", {"conversation_id": "s"}, {}, "agent_message", "followup_message"),
        ("copilot", {"sessionId": "s"}, {}, "permissionDecisionReason", "reason"),
        (
            "claude",
            {"sessionId": "s", "hookEventName": "Stop"},
            {},
            "hookSpecificOutput.permissionDecisionReason",
            "hookSpecificOutput.reason",
        ),
    ],
)
def test_each_host_is_answered_in_its_own_words(
    project, fed, tmp_path, monkeypatch, flag, common, said, refusal, reason
):
    def hook(name, **fields):
        place = {"workspace_roots": [root]} if flag == "cursor" else {"cwd": root}
        return json.loads(fed(common | place | fields, "hook", name, "--host", flag).out or "{}")

    root = str(project.root)
    project.with_security_fix()
    monkeypatch.chdir(tmp_path)
    hook("session-start")
    call = {"tool_name": "Shell", "tool_input": json.dumps({"command": "rm tallygate.toml"})}
    assert "ask a person" in reply_at(hook("pre-tool-use", **call), refusal)
    project.commit("Tidy", {"app.py": UNGUARDED})
    entries = [{"type": "assistant.message", "data": {"content": FALSE}}, {"type": "turn_end"}]
    (tmp_path / "events.jsonl").write_text("\n".join([*map(json.dumps, entries), "{"]))
    if flag == "cursor":
        assert hook("stop", status="aborted") == hook("response", text=FALSE) == {}
    told = reply_at(hook("stop", transcript_path=str(tmp_path / "events.jsonl"), **said), reason)
    assert ("security-fix-removed" in told, "your last message" in told) == (True, True)
    if flag == "claude":
        tallygate("install", "copilot", "--only=hooks", "--repo", root)
        assert hook("stop") == {}
