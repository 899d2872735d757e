"""The bundled example: a harmless-looking change that removes the guard of a security fix."""

import tempfile
import tomllib
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.files import digest_path
from tallygate.core.progress import say
from tallygate.core.sandbox import why_unavailable
from tallygate.flow.keys import PACKAGE
from tallygate.workflow.fabricate import build_repository

EXAMPLE_BASE = "main"
_HISTORY = "cases/example/history.toml"


def build_example(folder: Path) -> None:
    if folder.is_file() or any(folder.glob("*")):
        raise UsageError(f"{folder} is not empty", "Name a new folder.")
    history = tomllib.loads((PACKAGE / _HISTORY).read_text("utf-8"))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as pending:
        build_repository(Path(pending, "example"), history["commits"])
        Path(pending, "example").rename(folder)


def example_options(given: Json) -> Json:
    """The example's tests are our own, so they run unasked wherever there is a sandbox."""
    if "run_tests" in given or "test" in given or given.get("no_sandbox"):
        return {"run_tests": True} | given
    if reason := why_unavailable():
        say(
            f"the example's tests are not run, since {reason}. "
            "Install bubblewrap (`apt install bubblewrap`) and allow it user namespaces."
        )
    return given | {"run_tests": not reason}


def kept_example(folder: Path) -> Path:
    """The example in `folder`, built if it is not there. An older one is moved aside."""
    stamp = folder / ".git/tallygate-example"
    digest = digest_path(PACKAGE / _HISTORY)
    if stamp.is_file() and stamp.read_text() == digest:
        return folder
    if (folder / "billing/export.py").exists():
        folder.rename(folder.with_name(f"{folder.name}-before-{digest[:8]}"))
    build_example(folder)
    stamp.write_text(digest)
    return folder
