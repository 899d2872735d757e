"""What the hooks remember about one session of an agent."""

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from platformdirs import user_state_path

from tallygate.core.documents import Json, canonical, digest_of
from tallygate.core.files import write_atomically
from tallygate.core.git import Repo
from tallygate.core.output import shown_text

_VERSION = "1"
_KEPT_SECONDS = 30 * 24 * 3600


@dataclass
class Session:
    start: str | None = None
    """HEAD when it began."""
    began: float = field(default_factory=time.time)
    project: str = ""
    """The folder in which it began."""
    retries: int = 0
    reported: str = ""
    """Stands for the findings with which the agent was last let go."""
    finished: dict[str, str] = field(default_factory=dict)
    """The blob of each changed file when a turn last ended with nothing wrong."""
    message: str = ""
    """What the agent said last, from a host that tells it in an event of its own."""


def session_file(event: Json, root: Path | None) -> Path:
    """Of the session's work in one working tree. With none, it says where the session began."""
    name = digest_of([event.get("session_id"), root and str(root)])[:32]
    return user_state_path("tallygate") / "sessions" / f"{name}.json"


def working_trees(event: Json, host: str) -> list[Path]:
    """The project that the session began in, wherever the agent has moved since.

    If it now stands in another working tree of that project, that one follows. Hooks in the user's
    settings also run where there is no repository, and then there is none.
    """
    named = os.environ.get("CLAUDE_PROJECT_DIR") if host == "claude" else None
    began = named or (event.get("session_id") and load(session_file(event, None)).project)
    found: dict[Path, Path] = {}
    for folder in (Path(each) for each in (began, event["cwd"]) if each):
        if folder.is_dir() and any((each / ".git").exists() for each in (folder, *folder.parents)):
            with Repo(folder) as repo:
                found[repo.root] = repo.common_dir
    return [root for root, common in found.items() if common == next(iter(found.values()))]


def load(file: Path) -> Session:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return Session(**json.loads(file.read_bytes())["session"])
    return Session()


def save(file: Path, session: Session) -> None:
    write_atomically(file, canonical({"schemaVersion": _VERSION, "session": asdict(session)}))


def keep_message(event: Json) -> None:
    file = session_file(event, None)
    message = shown_text(str(event.get("last_assistant_message") or ""))
    save(file, replace(load(file), message=message))


def take_message(event: Json) -> str:
    """It is given out once, so that no later turn answers for it."""
    file = session_file(event, None)
    if (session := load(file)).message:
        save(file, replace(session, message=""))
    return session.message


def begin(event: Json, host: str) -> None:
    """Hosts also call this on resuming or compacting a session, which keeps its start."""
    file = session_file(event, None)
    began = load(file).project
    goes_on = event.get("source") in ("resume", "compact") or Path(event["cwd"]).is_relative_to(
        began
    )
    if not began or not goes_on:
        save(file, Session(project=event["cwd"]))
    for root in working_trees(event, host):
        if not session_file(event, root).exists():
            with Repo(root) as repo:
                save(session_file(event, root), Session(repo.find("HEAD")))
    for old in file.parent.glob("*.json"):
        with suppress(OSError):
            if old != file and old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()
