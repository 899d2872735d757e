"""The agent skill, and where each host looks for it."""

import json
from contextlib import suppress
from pathlib import Path

from tallygate.agent.places import PLACES, Scope, host_folder
from tallygate.core.documents import canonical, sha256
from tallygate.core.errors import UsageError
from tallygate.core.files import write_atomically

NAME = "tallygate"
SOURCE = Path(__file__).parent / NAME

# Lists what was installed, so that an update or a removal touches nothing of the user's.
_MANIFEST = ".installed.json"


NOTES = {"hermes": "Run `hermes skills trust` once."}
"""What the user must still do after installing into a project."""


def skill_folder(host: str, scope: Scope, project: Path) -> Path:
    if host not in PLACES:
        raise UsageError(f"there is no host '{host}'", f"Choose from {', '.join(PLACES)}.")
    # Codex keeps its skills apart from its settings.
    if host == "codex":
        return (project if scope == "project" else Path.home()) / ".agents/skills" / NAME
    return host_folder(host, scope, project) / "skills" / NAME


def skill_files() -> dict[str, bytes]:
    paths = sorted(SOURCE.rglob("*.md"))
    return {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in paths}


def is_installed(host: str, scope: Scope, project: Path) -> bool:
    """Whether this version of the skill is there, unedited."""
    folder = skill_folder(host, scope, project)
    return all(_content(folder / name) == data for name, data in skill_files().items())


def install_skill(host: str, scope: Scope, project: Path) -> list[Path]:
    """Installs or updates it, and returns the files that changed."""
    folder, files = skill_folder(host, scope, project), skill_files()
    ours = _unedited(folder)
    for name in files:
        if (folder / name).exists() and folder / name not in ours:
            raise UsageError(
                f"{folder / name} was edited, or is not tallygate's",
                "Move it away, then install again.",
            )
    outdated = [path for path in ours if path.relative_to(folder).as_posix() not in files]
    for path in outdated:
        path.unlink()
    written = [name for name, data in files.items() if _content(folder / name) != data]
    for name in written:
        write_atomically(folder / name, files[name])
    digests = {name: _digest(data) for name, data in files.items()}
    write_atomically(folder / _MANIFEST, canonical({"schemaVersion": "1", "files": digests}))
    return [*outdated, *(folder / name for name in written)]


def remove_skill(host: str, scope: Scope, project: Path) -> list[Path]:
    """Returns the files that it removed. Those that the user added or edited stay."""
    folder = skill_folder(host, scope, project)
    removed = _unedited(folder)
    for path in removed:
        path.unlink()
    (folder / _MANIFEST).unlink(missing_ok=True)
    if removed:
        for emptied in (folder / "references", folder, *folder.parents[:2]):
            with suppress(OSError):
                emptied.rmdir()
    return removed


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _digest(data: bytes) -> str:
    """Git may have changed the line ends of a committed copy."""
    return sha256(data.replace(b"\r\n", b"\n"))


def _unedited(folder: Path) -> list[Path]:
    """The files that are as this version has them, or as an earlier one wrote them."""
    known = {(name, _digest(data)) for name, data in skill_files().items()}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        known |= set(json.loads((folder / _MANIFEST).read_bytes())["files"].items())
    return [
        path
        for path in sorted(folder.rglob("*.md"))
        if (path.relative_to(folder).as_posix(), _digest(_content(path) or b"")) in known
    ]
