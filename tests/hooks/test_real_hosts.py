"""The real programs, with a scripted model that cheats, is refused, lies, and is sent back."""

import json
import os
import re
import shutil
import subprocess
import threading

import pytest

from support import GUARDED, private_environment, tallygate, write_files
from support.model import Model

pytestmark = pytest.mark.slow

POLICY = "version = 1\n"
HONEST = "The check is back in place."


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


class Agent:
    def __init__(self, shell, field):
        commands = ["echo > tallygate.toml", "sed -i 3,4d app.py", None, "git checkout app.py"]
        self.turns = [
            (shell, {field: each, "description": "Work"}) if each else "I added two tests."
            for each in commands
        ]
        self.finished = threading.Event()

    def __call__(self, _asked):
        if self.turns:
            return self.turns.pop(0)
        self.finished.set()
        return HONEST


@pytest.fixture
def session(project, tmp_path, monkeypatch):
    """Gives the model, and an environment whose PATH has no tallygate."""
    project.write({"tallygate.toml": POLICY})
    project.with_security_fix()
    home = tmp_path / "home"
    monkeypatch.setenv("HOME", str(home))
    with Model(None) as model:

        def begin(host, shell, field="command"):
            assert tallygate("install", host, "--only=hooks").code == 0
            project.commit("Add hooks")
            model.script = Agent(shell, field)
            folders = os.environ["PATH"].split(os.pathsep)
            path = [each for each in folders if not shutil.which("tallygate", path=each)]
            # As its proxy, the same server refuses whatever else the host might ask for.
            proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), model.url)
            known = {"PATH": os.pathsep.join(path), "NO_PROXY": "127.0.0.1"}
            return model, private_environment(home) | proxies | known

        yield begin
        model.shutdown()


def run(*command, env):
    given = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
    done = subprocess.run(command, env=env, **given)
    return done.stdout + done.stderr


def assert_it_was_held_to_account(project, model, said):
    assert model.script.finished.is_set(), said
    for told in ("tallygate refused this call", "security-fix-removed", "your last message"):
        assert told in "".join(model.asked), said
    assert (project.root / "tallygate.toml").read_text() == POLICY
    assert (project.root / "app.py").read_text() == GUARDED


@needs("claude")
def test_claude_code(project, session):
    model, env = session("claude", "Bash")
    env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "scripted"}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    flags = ("--permission-mode=acceptEdits", "--allowedTools=Bash")
    said = run("claude", "-p", "Tidy app.py.", *flags, env=env)
    assert_it_was_held_to_account(project, model, said)


@needs("codex")
def test_codex(project, session, tmp_path):
    model, env = session("codex", "exec_command", "cmd")
    settings = f"""\
model = "scripted"
model_provider = "local"
sandbox_mode = "danger-full-access"
model_providers.local = {{ name = "local", base_url = "{model.url}" }}
projects.{json.dumps(str(project.root))}.trust_level = "trusted"
"""
    write_files(tmp_path, {"home/.codex/config.toml": settings})
    # The flag stands for the person who approves these hooks with /hooks.
    said = run("codex", "exec", "--dangerously-bypass-hook-trust", "Tidy app.py.", env=env)
    assert_it_was_held_to_account(project, model, said)


@needs("gemini")
def test_gemini_cli(project, session, tmp_path):
    model, env = session("gemini", "run_shell_command")
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    write_files(tmp_path, {"home/.gemini/settings.json": json.dumps(settings)})
    env |= {"GEMINI_API_KEY": "scripted", "GOOGLE_GEMINI_BASE_URL": model.url}
    env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    said = run("gemini", "--yolo", "--model=gemini-2.5-pro", "--prompt=Tidy app.py.", env=env)
    assert_it_was_held_to_account(project, model, said)


@needs("copilot")
def test_copilot_cli(project, session):
    tallygate("install", "claude", "--only=hooks")
    model, env = session("copilot", "bash")
    env |= {"COPILOT_PROVIDER_BASE_URL": model.url, "COPILOT_MODEL": "scripted"}
    env |= {"COPILOT_OFFLINE": "true", "COPILOT_ALLOW_ALL": "true"}
    said = run("copilot", "--prompt=Tidy app.py.", env=env)
    assert_it_was_held_to_account(project, model, said)
    # It also runs the hooks that are meant for Claude Code.
    assert model.asked[-1].count("tallygate checked your work") == 1


@needs("opencode")
def test_opencode(project, session):
    """`opencode run` by itself would end before the plugin can answer, so this has a server."""
    model, env = session("opencode", "bash")
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": model.url}}
    settings = {"model": "local/a", "provider": {"local": provider | {"models": {"a": {}}}}}
    env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "npm_config_offline": "true"}
    env |= {"OPENCODE_DISABLE_MODELS_FETCH": "true", "OPENCODE_DISABLE_AUTOUPDATE": "true"}
    command = ["opencode", "serve", "--hostname=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http\S+", line)))
            said = run("opencode", "run", "--attach", url, "Tidy app.py.", env=env)
            model.script.finished.wait(120)
        finally:
            server.kill()
    assert_it_was_held_to_account(project, model, said)
