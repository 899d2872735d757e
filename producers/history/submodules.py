"""Where a change moves submodules, as far as their objects in this clone can show."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from tallygate.core.change import Change, MovedSubmodule
from tallygate.core.facts import NOT_ENTERED, Evidence, FactReport, Gap
from tallygate.core.git import GitFailed, isolated_environment, run_git
from tallygate.core.text import counted, from_git
from tallygate.producers.history.facts import SUBMODULE, Direction, SubmoduleMove


def add_submodules(change: Change, report: FactReport) -> None:
    for moved in change.submodules:
        direction, dropped = direction_of(change, moved)
        old, new = (commit and commit[:12] for commit in (moved.old, moved.new))
        span = f"from {old} to {new}" if old and new else f"at {old or new}"
        loss = f", which drops {counted(dropped, 'commit')}" if dropped else ""
        statement = f"the submodule {moved.path} is {direction} {span}{loss}"
        command = ["git", "diff", "--submodule=log", change.base, change.head, "--", moved.path]
        detail: SubmoduleMove = {
            "direction": direction,
            "from": moved.old,
            "to": moved.new,
            "dropped": dropped,
        }
        report.facts.append(
            SUBMODULE.fact(statement, Evidence(moved.path), shlex.join(command), detail)
        )
        if moved.new:
            reason = f"this submodule is {direction} {span}, and its content was not audited."
            report.gaps.append(Gap("history", f"{reason} Audit it there.", NOT_ENTERED, moved.path))


def direction_of(change: Change, moved: MovedSubmodule) -> tuple[Direction, int]:
    """How it moves, and how many of the commits that it had it no longer has."""
    if not moved.old or not moved.new:
        return "added" if moved.new else "removed", 0
    for objects in _object_folders(change, moved.path):
        environment = isolated_environment() | {
            "GIT_DIR": str(change.repo.scratch),
            "GIT_OBJECT_DIRECTORY": str(objects),
            "GIT_SHALLOW_FILE": str(objects.with_name("shallow")),
        }
        ends = f"{moved.old}...{moved.new}"
        try:
            counts = run_git(
                "rev-list", "--left-right", "--count", ends, cwd=objects, env=environment
            )
        except GitFailed:
            continue
        dropped, gained = map(int, counts.split())
        if not dropped or not gained:
            return "moved backwards" if dropped else "moved forwards", dropped
        # In a shallow clone the two may be related through commits that it lacks.
        if not objects.with_name("shallow").exists():
            return "moved sideways", dropped
    return "moved", 0


def _object_folders(change: Change, path: str) -> Iterator[Path]:
    """Git keeps a submodule's repository in its folder, or under its name in `.git/modules`."""
    repo, names = change.repo, [path]
    if listing := change.before.entries.get(".gitmodules"):
        try:
            rows = repo.git(
                "config", "-z", f"--blob={listing.id}", "--get-regexp", "path$", allow=1
            )
        except GitFailed:
            rows = b""
        pairs = (row.partition("\n") for row in from_git(rows).split("\0"))
        names += [
            key[len("submodule.") : -len(".path")] for key, _, value in pairs if value == path
        ]
    folders = [repo.root / path / ".git"]
    folders += [top / "modules" / name for top in (repo.git_dir, repo.common_dir) for name in names]
    for folder in dict.fromkeys(folders):
        if ".." not in folder.parts and os.path.isdir(folder / "objects"):  # noqa: PTH112
            yield folder / "objects"
