"""Whether a coverage report that nobody named was measured on the code as it is."""

from pathlib import Path

from tallygate.analysis.roles import is_code
from tallygate.core.files import Folder
from tallygate.core.git import Repo
from tallygate.core.snapshot import uncommitted_change
from tallygate.core.text import from_git


def newer_code(report: Path, folder: Folder, repo: Repo | None) -> str | None:
    """A file of code that changed after the report did, if there is one."""
    code = [path for path in folder.paths if is_code(path)]
    if repo and (since := _changed_since_committed(report, repo)) is not None:
        # A checkout gives every file the same time, so only history can tell.
        return next(filter(is_code, since), None)
    written = report.stat().st_mtime
    # A coverage tool writes pages with scripts beside its report, and may do so a moment later.
    pages = ("coverage/", "htmlcov/", "target/site/", "build/reports/", "build/coverage/")
    own = (path for path in code if not path.startswith(pages))
    return next((path for path in own if (folder.root / path).lstat().st_mtime > written), None)


def _changed_since_committed(report: Path, repo: Repo) -> list[str] | None:
    """None unless git has the report as it is on disk."""
    head, path = repo.find("HEAD"), report.relative_to(repo.root).as_posix()
    if not head or repo.tree(head).get(path) != report.read_bytes():
        return None
    last = repo.git("rev-list", "-1", head, "--", path).decode().strip()
    now = uncommitted_change(repo, worktree=True).head
    return from_git(repo.git("diff-tree", "-r", "-z", "--name-only", last, now)).split("\0")
