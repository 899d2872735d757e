"""Command lines that start an agent with the write gate as its way to the disk."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.git import Repo, run_git
from tallygate.core.sandbox.mounts import holds_a_home
from tallygate.write.workspace import Operator

SERVER = "tallygate"
# Hosts hand a server little of their environment.
_FORWARDED = (
    *("PATH", "HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "XDG_CONFIG_HOME", "TALLYGATE_KEY", "CI"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
)
_CODEX_FEATURES = (
    *("shell_tool", "unified_exec", "apps", "plugins", "browser_use"),
    *("computer_use", "image_generation", "view_image"),
)
_TOOL_SECONDS = 24 * 3600


def server_command(root: Path, operator: Operator) -> list[str]:
    """`-P` keeps Python from importing what the agent wrote into the working folder."""
    options = {
        "repo": root,
        "test": operator.test,
        "typecheck": operator.typecheck,
        "timeout": operator.timeout,
        "shadow": "copy" if operator.copy else None,
        "key": operator.key,
        "policy": operator.policy,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    flags += ["--no-sandbox"] if operator.no_sandbox else []
    return [sys.executable, "-P", "-m", "tallygate", "mcp", *flags]


def server_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _FORWARDED if name in os.environ}


def _claude(server: list[str]) -> list[str]:
    entry = {"command": server[0], "args": server[1:], "env": server_environment()}
    # The last flag takes no value, so that a prompt can follow it.
    return [
        *("--tools", "", "--allowedTools", f"mcp__{SERVER}", "--no-chrome"),
        *("--mcp-config", json.dumps({"mcpServers": {SERVER: entry}}), "--strict-mcp-config"),
    ]


def _codex(server: list[str]) -> list[str]:
    entry = {
        "command": server[0],
        "args": server[1:],
        "env_vars": list(server_environment()),
        "required": True,
        "startup_timeout_sec": 60,
        "tool_timeout_sec": _TOOL_SECONDS,
        "default_tools_approval_mode": "approve",
    }
    settings = {f"mcp_servers.{SERVER}.{key}": value for key, value in entry.items()}
    settings |= {f"features.{name}": False for name in _CODEX_FEATURES}
    settings |= {"agents.enabled": False, "web_search": "disabled", "approval_policy": "never"}
    # These values read the same in JSON and in TOML.
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())
    return ["--sandbox", "read-only", *(word for pair in pairs for word in ("-c", pair))]


@dataclass(frozen=True)
class Host:
    flags: Callable[[list[str]], list[str]]
    undoing: tuple[str, ...]
    """Arguments that would give the agent another way to the disk."""
    remains_open: tuple[str, ...]
    package: str


HOSTS = {
    "claude": Host(
        _claude,
        (
            *("--tools", "--mcp-config", "--allowedTools", "--allowed-tools", "--settings"),
            *("--agent", "--agents", "--plugin-dir", "--plugin-url", "--chrome", "--ide"),
            *("--worktree", "-w", "--cloud", "--add-dir"),
        ),
        ("hooks in Claude Code's settings still run, and so do commands that you type after !",),
        "@anthropic-ai/claude-code",
    ),
    "codex": Host(
        _codex,
        (
            *("--sandbox", "-s", "--config", "-c", "--enable", "--profile", "-p", "--add-dir"),
            *("--ask-for-approval", "-a", "--approve-for-me", "--full-auto", "--yolo", "--search"),
            *("--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"),
            *("--cd", "-C", "--worktree", "--cloud", "--remote"),
        ),
        (
            "Codex cannot drop all of its own tools; only its read-only sandbox stops apply_patch",
            "MCP servers and hooks in your Codex configuration still run",
        ),
        "@openai/codex",
    ),
}


def host_command(name: str, root: Path, operator: Operator, extra: Sequence[str]) -> list[str]:
    host = HOSTS[name]
    for word in extra:
        flag = word.partition("=")[0] if word.startswith("--") else word[:2]
        if flag in host.undoing:
            raise UsageError(f"{flag} would undo the lockdown", "Leave it out.")
    return [name, *host.flags(server_command(root, operator)), *extra]


def repository_root(folder: Path, *, create: bool) -> Path:
    """An empty folder becomes a repository."""
    try:
        with Repo(folder) as repo:
            return repo.root
    except CannotMeasure:
        if not folder.is_dir():
            raise
        if any(folder.iterdir()) or holds_a_home(folder):
            raise UsageError(
                f"{folder.resolve()} is neither an empty folder nor a repository that git opens",
                "Run `git init` there, or start in an empty folder.",
            ) from None
    if create:
        run_git("init", "--quiet", "--object-format=sha1", cwd=folder, env=os.environ)
    return folder.resolve()
