"""Reads a host's event, and answers in the form that it obeys."""

import json
from pathlib import Path

from tallygate.agent.hooks import dialects
from tallygate.core.deadline import TimedOut, deadline
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure, explain
from tallygate.core.text import decode

EVENT_LIMIT = 64 * 2**20
# A host takes a hook that it had to stop for consent, so each answers well within its timeout.
SECONDS = {"pre-tool-use": 10.0, "session-start": 20.0, "response": 20.0}


def answer(name: str, host: str, data: bytes, folder: Path, retries: int) -> Json:
    """Always JSON with exit 0, as hosts take a failed hook for consent."""
    named = host
    try:
        given = _read_event(data)
        host, event = dialects.caller(named, given), dialects.translated(given, folder)
        if name == "stop":
            is_twice = host != named and _has_own_hooks(host, event)
            return {} if is_twice else _stop(host, event, retries)
        with deadline(SECONDS[name]):
            return _before_tool(host, event) if name == "pre-tool-use" else _note(name, host, event)
    except TimedOut:
        problem = f"reading it took over {SECONDS[name]:g} seconds. Split it into simpler calls."
    except Exception as error:
        problem = str(explain(error))
    message = f"tallygate could not check this: {problem}"
    if name == "pre-tool-use":
        return dialects.refuse_tool(host, message)
    return {"systemMessage": message}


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


def _before_tool(host: str, event: Json) -> Json:
    from tallygate.agent.hooks.guard import refusal

    reason = refusal(event)
    return dialects.refuse_tool(host, reason) if reason else {}


def _note(name: str, host: str, event: Json) -> Json:
    from tallygate.agent.hooks import session

    if name == "response":
        session.keep_message(event)
    else:
        session.begin(event, host)
    return {}


def _has_own_hooks(host: str, event: Json) -> bool:
    """Then the copy in Claude Code's settings keeps quiet, or each try would count twice."""
    from tallygate.agent.hooks.settings import has_hooks

    folder = Path(event["cwd"])
    return has_hooks(host, "project", folder) or has_hooks(host, "user", folder)


def _stop(host: str, event: Json, retries: int) -> Json:
    from tallygate.agent.hooks.session import take_message
    from tallygate.agent.hooks.stop import stop

    if host == "cursor":
        event["last_assistant_message"] = take_message(event)
    elif host == "copilot" and "last_assistant_message" not in event:
        transcript = str(event.get("transcript_path") or "")
        event["last_assistant_message"] = dialects.last_message_in(transcript)
    # An agent that a person has interrupted does not say that it is done.
    if event.get("status") in ("aborted", "error"):
        return {}
    reason, warning = stop(event, host, retries)
    if reason:
        return dialects.send_back(host, reason)
    return {"systemMessage": warning} if warning else {}
