"""Where each agent's host keeps its settings, and which hosts are in use."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Scope = Literal["project", "user"]


@dataclass(frozen=True)
class Place:
    project: str
    user: str
    """Below the home folder."""
    variable: str = ""
    """Moves the first part of `user`."""
    programs: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()
    """Patterns of files that show it in use in a project. By default its folder does."""


PLACES = {
    "claude": Place(".claude", ".claude", "CLAUDE_CONFIG_DIR", signs=(".claude", "CLAUDE.md")),
    "codex": Place(".codex", ".codex", "CODEX_HOME"),
    "copilot": Place(
        ".github",
        ".copilot",
        "COPILOT_HOME",
        signs=(".github/copilot*", ".github/hooks", ".github/instructions"),
    ),
    "cursor": Place(".cursor", ".cursor", "", ("cursor-agent",), (".cursor", ".cursorrules")),
    "gemini": Place(".gemini", ".gemini", signs=(".gemini", "GEMINI.md")),
    "opencode": Place(
        ".opencode", ".config/opencode", "XDG_CONFIG_HOME", signs=(".opencode", "opencode.json*")
    ),
    "hermes": Place(".hermes", ".hermes", "HERMES_HOME"),
    "dsh": Place(".dsh", ".dsh", "DSH_HOME"),
}


def host_folder(host: str, scope: Scope, project: Path) -> Path:
    place = PLACES[host]
    if scope == "project":
        return project / place.project
    # Gemini CLI's variable stands for the home folder, and not for its own.
    home = Path((host == "gemini" and os.environ.get("GEMINI_CLI_HOME")) or Path.home())
    first, *rest = place.user.split("/")
    return Path(os.environ.get(place.variable) or home / first).expanduser().joinpath(*rest)


def is_in_use(host: str, project: Path | None) -> bool:
    """Whether its program or its settings are on this machine, or the project has files of it."""
    place = PLACES[host]
    if (
        any(map(shutil.which, (host, *place.programs)))
        or host_folder(host, "user", Path()).is_dir()
    ):
        return True
    if host == "copilot" and any(Path.home().glob(".vscode*/extensions/github.copilot*")):
        return True
    return any(any(project.glob(sign)) for sign in place.signs or [place.project] if project)
