"""Builds a repository from a written history, with the same commit ids on every machine."""

from collections.abc import Iterable
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.core.git import isolated_environment, run_git

_FIRST_DATE = 1_767_225_600
_WEEK = 7 * 24 * 3600


def build_repository(folder: Path, commits: Iterable[Json]) -> None:
    """Each commit has a `message` and `files` (path to text), and may have a `branch`."""

    def git(*arguments: str, env: dict[str, str] | None = None) -> None:
        run_git(*arguments, cwd=folder, env=isolated_environment() | (env or {}))

    folder.mkdir(parents=True, exist_ok=True)
    git("init", "--quiet", "--initial-branch=main", "--object-format=sha1")
    for number, commit in enumerate(commits):
        if "branch" in commit:
            git("checkout", "--quiet", "-B", commit["branch"])
        for name, text in commit["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        date = f"{_FIRST_DATE + number * _WEEK} +0000"
        who = {"NAME": "Example", "EMAIL": "example@example.invalid", "DATE": date}
        env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
        git("add", "--all")
        git("commit", "--quiet", "--message", commit["message"], env=env)
