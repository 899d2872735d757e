"""Finds the user's clones of the projects that the labels name."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from tallygate.bench.figures.items import Real, load_commits
from tallygate.core.errors import CannotMeasure
from tallygate.core.git import Repo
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
        f"Run the commands above, and name {folder} as the folder of clones.",
    )


def each_clone(clones: Path, labels: Iterable[Path]) -> Iterator[tuple[Repo, list[Real]]]:
    """Each project that the files of labels name, with its labelled commits."""
    projects: dict[str, list[Real]] = {}
    for commit in load_commits(labels):
        projects.setdefault(commit.repo, []).append(commit)
    require_clones(clones, projects)
    for name, commits in projects.items():
        say(f"{name}: {counted(len(commits), 'commit')}")
        with Repo(clone_of(clones, name) or clones) as repo:
            yield repo, commits
