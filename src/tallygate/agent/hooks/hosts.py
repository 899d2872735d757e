"""Reads a host's event, and answers in the form that it obeys."""

import json
from pathlib import Path

from tallygate.core.deadline import TimedOut, deadline
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure, explain
from tallygate.core.text import decode

EVENT_LIMIT = 64 * 2**20
# A host takes a hook that it had to stop for consent, so each answers well within its timeout.
SECONDS = {"pre-tool-use": 10.0, "session-start": 20.0}


def answer(name: str, host: str, data: bytes, folder: Path, retries: int) -> Json:
    """Always JSON with exit 0, as hosts take a failed hook for consent."""
    try:
        event = {"cwd": str(folder.absolute())} | _read_event(data)
        if name == "stop":
            return _stop(host, event, retries)
        with deadline(SECONDS[name]):
            return _before_tool(event) if name == "pre-tool-use" else _begin(host, event)
    except TimedOut:
        problem = f"reading it took over {SECONDS[name]:g} seconds. Split it into simpler calls."
    except Exception as error:
        problem = str(explain(error))
    message = f"tallygate could not check this: {problem}"
    return _deny("PreToolUse", message) if name == "pre-tool-use" else {"systemMessage": message}


def _read_event(data: bytes) -> Json:
    try:
        event = json.loads(decode(data).strip() or "{}") if len(data) <= EVENT_LIMIT else None
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise CannotMeasure(
            "the hook's input is not a JSON object of at most 64 MiB", "Check the host's version."
        )
    return event


def _before_tool(event: Json) -> Json:
    from tallygate.agent.hooks.guard import refusal

    reason = refusal(event)
    return _deny("PreToolUse", reason) if reason else {}


def _begin(host: str, event: Json) -> Json:
    from tallygate.agent.hooks.session import begin

    begin(event, host)
    return {}


def _stop(host: str, event: Json, retries: int) -> Json:
    from tallygate.agent.hooks.stop import stop

    reason, warning = stop(event, host, retries)
    if reason:
        return _deny("Stop", reason) if host == "dsh" else {"decision": "block", "reason": reason}
    return {"systemMessage": warning} if warning else {}


def _deny(event: str, reason: str) -> Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event} | decision}
