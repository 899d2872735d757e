"""Each host's events and replies, translated from and to those of Claude Code."""

import json
import os
from contextlib import suppress
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.core.errors import MALFORMED

_SYNONYMS = {
    "session_id": ("conversation_id", "sessionId"),
    "tool_name": ("toolName",),
    "tool_input": ("toolArgs",),
    "transcript_path": ("transcriptPath",),
    "last_assistant_message": ("prompt_response", "text"),
}
_TRANSCRIPT_TAIL = 4 * 2**20


def caller(host: str, event: Json) -> str:
    """Cursor and Copilot also run the hooks in Claude Code's settings, with their own events."""
    if host == "claude" and "cursor_version" in event:
        return "cursor"
    if host == "claude" and {"timestamp", "hookEventName", "sessionId"} & event.keys():
        return "copilot"
    return host


def translated(event: Json, folder: Path) -> Json:
    event = dict(event)
    for name, others in _SYNONYMS.items():
        for other in (each for each in others if each in event):
            event.setdefault(name, event[other])
    # Cursor runs a user's hooks in its own folder, and most of its events name no other.
    roots = event.get("workspace_roots") or [folder.absolute()]
    event["cwd"] = str(event.get("cwd") or roots[0])
    if isinstance(given := event.get("tool_input"), str) and given.startswith("{"):
        with suppress(ValueError, RecursionError):
            event["tool_input"] = json.loads(given)
    return event


def last_message_in(transcript: str) -> str:
    """Copilot's event has no last message. Its transcript is a list of events, one on each line."""
    if not os.path.isfile(transcript):  # noqa: PTH113
        return ""
    with Path(transcript).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
        lines = file.read().splitlines()
    for line in reversed(lines):
        with suppress(*MALFORMED):
            entry = json.loads(line)
            if entry["type"] == "user.message":
                break
            if entry["type"] == "assistant.message" and entry["data"]["content"]:
                return str(entry["data"]["content"])
    return ""


def refuse_tool(host: str, reason: str) -> Json:
    if host == "cursor":
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    if host in ("gemini", "opencode"):
        return {"decision": "deny", "reason": reason}
    # Copilot's CLI reads the top level, and VS Code what is nested.
    return (_denial(reason) if host == "copilot" else {}) | _nested("PreToolUse", _denial(reason))


def send_back(host: str, reason: str) -> Json:
    if host == "cursor":
        return {"followup_message": reason}
    if host == "dsh":
        return _nested("Stop", _denial(reason))
    block = {"decision": "block", "reason": reason}
    return block | (_nested("Stop", block) if host == "copilot" else {})


def _denial(reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _nested(event: str, fields: Json) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event} | fields}
