"""Adds tallygate's hooks to the settings of each agent's host."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from tallygate.agent.hooks.files import rewrite
from tallygate.agent.hooks.launching import SHARED, SHARED_PATH
from tallygate.agent.places import Scope, host_folder
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.files import read_input
from tallygate.core.text import decode, with_line_feeds

_CLAUDE_EVENTS = {"SessionStart": "session-start", "PreToolUse": "pre-tool-use", "Stop": "stop"}


@dataclass(frozen=True)
class Host:
    file: str
    """Below the host's folder."""
    tools: str = ""
    """Those that can write a policy file or read the approver's key. Empty stands for all."""
    note: str = ""
    """What the user must still do."""
    events: dict[str, str] = field(default_factory=_CLAUDE_EVENTS.copy)
    """Our hook for each of its events."""
    is_flat: bool = False
    """Whether the file has a version, and lists handlers without groups round them."""


HOSTS = {
    "claude": Host("settings.json", "Bash|Edit|MultiEdit|NotebookEdit|Write|Read"),
    "codex": Host(
        "hooks.json",
        "Bash|apply_patch|Edit|Write",
        "Codex skips new hooks silently until you approve them with /hooks.",
    ),
    "copilot": Host(
        "hooks/tallygate.json",
        note="Copilot runs a project's hooks only in a folder that you trust.",
        is_flat=True,
    ),
    "cursor": Host(
        "hooks.json",
        "Shell|Read|Write|Delete|Grep",
        events={
            "sessionStart": "session-start",
            "preToolUse": "pre-tool-use",
            "afterAgentResponse": "response",
            "stop": "stop",
        },
        is_flat=True,
    ),
    "gemini": Host(
        "settings.json",
        "run_shell_command|write_file|replace|read_file|read_many_files",
        "Gemini CLI runs a project's hooks only in a folder that you trust.",
        {"SessionStart": "session-start", "BeforeTool": "pre-tool-use", "AfterAgent": "stop"},
    ),
    "opencode": Host("plugins/tallygate.js"),
    "dsh": Host(
        "hooks.json",
        ".*(bash|edit|write|patch|read).*",
        "DSH loads hooks only through a patch: start it with `dsh --patch {patch}`.",
    ),
}

_OURS = re.compile(r"tallygate hook (session-start|pre-tool-use|response|stop) --host \w+")
_PLUGIN = Path(__file__).with_name("opencode.js")
_DSH_PATCH = """\
- insert:
    - id: tallygate-hooks
      name: "@deepseek-ai/dsh-hooks-claude-code"
      config:
        configPath: {path}
"""


def settings_file(host: str, scope: Scope, project: Path) -> Path:
    return host_folder(host, scope, project) / HOSTS[host].file


def note_for(host: str, scope: Scope, project: Path) -> str:
    if scope == "user" and host in ("copilot", "gemini"):
        return ""
    return HOSTS[host].note.format(patch=_patch_file(_as_dsh_finds(host, scope, project)))


def has_hooks(host: str, scope: Scope, project: Path) -> bool:
    path = settings_file(host, scope, project)
    if host == "opencode":
        return _is_our_plugin(path)
    hooks = _read_settings(host, path).get("hooks", {}) if _mentions_us(path) else {}
    listed = (hooks.get(event, []) for event in HOSTS[host].events)
    return all(_without_ours(entries) != entries for entries in listed)


def _mentions_us(path: Path) -> bool:
    """A file that does not is left unparsed, as it may have comments, which some hosts allow."""
    return path.exists() and bool(_OURS.search(decode(read_input(path))))


def _read_settings(host: str, path: Path) -> Json:
    text = decode(read_input(path)) if path.exists() else ""
    remedy = "Correct it or take its comments out, and install again. It was left as it is."
    try:
        settings: Json = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}", remedy) from error
    try:
        for event in HOSTS[host].events:
            _without_ours(settings.get("hooks", {}).get(event, []))
    except (TypeError, AttributeError) as error:
        raise UsageError(f"the hooks in {path} are not lists of handlers", remedy) from error
    return settings


def set_hooks(host: str, scope: Scope, project: Path, *, wanted: bool) -> list[Path]:
    """Installs or removes them, and returns the files that changed."""
    path = settings_file(host, scope, project)
    if host == "opencode":
        return _set_plugin(path, wanted)
    before = _read_settings(host, path) if wanted or _mentions_us(path) else {}
    hooks = dict(before.get("hooks", {}))
    for event, name in HOSTS[host].events.items():
        entries, ours = hooks.get(event, []), _entry(host, name)
        if wanted and ours in entries:
            continue
        if kept := _without_ours(entries) + ([ours] if wanted else []):
            hooks[event] = kept
        elif entries:
            del hooks[event]
    changed = []
    if hooks != before.get("hooks", {}):
        bare = {"version": 1} if HOSTS[host].is_flat else {}
        after = {k: v for k, v in (before | {"hooks": hooks}).items() if k != "hooks" or v}
        after = {k: v for k, v in bare.items() if k not in after} | after
        changed += rewrite(path, _dump(after, path) if after != bare or path.is_symlink() else None)
    if host == "dsh":
        named = json.dumps(str(_as_dsh_finds(host, scope, project)), ensure_ascii=False)
        patch = _DSH_PATCH.format(path=named).encode()
        changed += rewrite(_patch_file(path), patch if wanted else None)
    return changed


def _as_dsh_finds(host: str, scope: Scope, project: Path) -> Path:
    """DSH reads a relative path from where it was started, so a project's patch can be shared."""
    path = settings_file(host, scope, project)
    return path.relative_to(project) if scope == "project" else path


def _patch_file(settings: Path) -> Path:
    return settings.with_name("tallygate.patch.yml")


def _is_our_plugin(path: Path) -> bool:
    first_line = _PLUGIN.read_text("utf-8").partition("\n")[0]
    return path.is_file() and decode(read_input(path)).startswith(first_line)


def _set_plugin(path: Path, wanted: bool) -> list[Path]:
    if path.exists() and not _is_our_plugin(path):
        if wanted:
            raise UsageError(f"{path} is not tallygate's", "Move it away, then install again.")
        return []
    text = _PLUGIN.read_text("utf-8")
    # Git may have changed the line ends of a committed copy.
    if wanted and path.exists() and with_line_feeds(decode(read_input(path))) == text:
        return []
    return rewrite(path, text.encode() if wanted else None)


def _entry(host: str, name: str) -> Json:
    command = f"{SHARED} hook {name} --host {host}"
    if (host, name) == ("copilot", "pre-tool-use"):
        # Copilot denies every call when a hook fails, and its cloud agent has no tallygate.
        found = f"{SHARED_PATH}; command -v tallygate >/dev/null || exit 0"
        command = f"{found}; {command.removeprefix(SHARED_PATH).strip()}"
    seconds = 300 if name == "stop" else 30
    handler = {
        "type": "command",
        "command": command,
        "timeout": seconds * 1000 if host == "gemini" else seconds,
    }
    own: dict[tuple[str, str], Json] = {
        # Otherwise Claude Code runs the tool when the hook crashes or times out.
        ("claude", "pre-tool-use"): {"onFailure": "block"},
        # Cursor's own limit is for a whole conversation, and ours is for tries in a row.
        ("cursor", "stop"): {"loop_limit": None},
    }
    handler |= own.get((host, name), {})
    matcher = {"matcher": HOSTS[host].tools} if name == "pre-tool-use" and HOSTS[host].tools else {}
    return handler | matcher if HOSTS[host].is_flat else matcher | {"hooks": [handler]}


def _without_ours(entries: list[Json]) -> list[Json]:
    """An entry is a handler, or a group of them."""
    if not isinstance(entries, list):
        raise TypeError("not a list")
    kept = []
    for entry in entries:
        handlers = entry.get("hooks", [entry])
        theirs = [each for each in handlers if not _OURS.search(each.get("command", ""))]
        if len(theirs) == len(handlers):
            kept.append(entry)
        elif theirs:
            kept.append(entry | {"hooks": theirs})
    return kept


def _dump(settings: Json, path: Path) -> bytes:
    """With the indentation and line ends that the file has."""
    old = decode(read_input(path)) if path.exists() else ""
    indent = re.search(r"\n([ \t]+)", old)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return (text.replace("\n", "\r\n") if "\r\n" in old else text).encode()
