"""Finds the user's clones of the projects that the labels name."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from tallygate.core.errors import CannotMeasure
from tallygate.core.progress import say
from tallygate.core.text import counted


def clone_of(clones: Path | None, name: str) -> Path | None:
    """It is named OWNER/NAME or NAME."""
    places = [clones / name, clones / name.rpartition("/")[2]] if clones else []
    return next((place for place in places if place.is_dir()), None)


def require_clones(clones: Path | None, names: Iterable[str]) -> None:
    """Lists all that are missing, each with the command that gets it."""
    if not (missing := sorted({name for name in names if not clone_of(clones, name)})):
        return
    folder = clones or Path("clones")
    for name in missing:
        say(
            shlex.join(["git", "clone", "--bare", f"https://github.com/{name}", f"{folder}/{name}"])
        )
    raise CannotMeasure(
        f"{counted(len(missing), 'clone')} missing",
        f"Run the commands above and pass --config clones={folder}, or ask for other parts.",
    )
