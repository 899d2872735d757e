"""What a tool call does, whatever its host calls the tool and its fields."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tallygate.core.documents import Json

PATCHED = re.compile(r"^(?:\*\*\* (?:\w+ File|Move to): |(?:\+\+\+|---) [ab]/)(.+)$", re.MULTILINE)

_PATH_FIELD = re.compile(r"(file|notebook|dir|absolute|target|old|new)?_?(path|file)s?|uri", re.I)
_FOLDER_FIELDS = ("working_directory", "workdir", "dir_path", "directory", "cwd")
_READS = {"read", "view", "list", "ls", "grep", "glob", "search", "find", "get", "rg"}
_WRITES = {"write", "edit", "replace", "create", "delete", "remove", "move", "patch", "insert"}


@dataclass(frozen=True)
class Call:
    words: set[str]
    """Those of the tool's name."""
    folder: Path
    paths: list[str]
    script: str
    only_reads: bool


def call_in(event: Json) -> Call:
    name, given = str(event.get("tool_name", "")), event.get("tool_input")
    given = given if isinstance(given, dict) else {"command": given}
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    folder = Path(str(event.get("cwd") or Path.cwd()))
    command = given.get("command") or ""
    command = shlex.join(map(str, command)) if isinstance(command, list) else str(command)
    texts = [text for text in given.values() if isinstance(text, str)]
    # Copilot gives its tool for patches the name Edit.
    patches = [
        text
        for text in texts
        if "patch" in words or ("edit" in words and text.startswith("*** Begin Patch"))
    ]
    paths = [path.strip() for text in patches for path in PATCHED.findall(text)]
    own = {}
    if command and not patches:
        own = {key: given[key] for key in _FOLDER_FIELDS if isinstance(given.get(key), str)}
        folder = folder.joinpath(*own.values())
    paths += _paths_in({key: value for key, value in given.items() if key not in own})
    only_reads = bool(words & _READS and not words & _WRITES) or command == "view"
    return Call(words, folder, paths, "" if patches else command, only_reads)


def _paths_in(given: object, field: str = "") -> Iterator[str]:
    """A tool that edits several files has them in a list, or in a list of objects."""
    if isinstance(given, dict):
        for key, value in given.items():
            yield from _paths_in(value, key)
    elif isinstance(given, list):
        for value in given:
            yield from _paths_in(value, field)
    elif isinstance(given, str) and _PATH_FIELD.fullmatch(field):
        yield unquote(given[7:]) if given.startswith("file://") else given
