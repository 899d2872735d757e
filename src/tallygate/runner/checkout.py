"""The one way to put a commit's files on disk. None of the repository's hooks or filters run."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tallygate.core.git import Entry, Repo, isolated_environment, run_git
from tallygate.core.text import to_git

_NO_CONVERSION = "* -text -eol -ident -filter -working-tree-encoding\n"
_NO_OBJECT = "0" * 40


@dataclass(frozen=True)
class Borrower:
    """A git folder of our own, which borrows a repository's objects and none of its settings."""

    folder: Path

    @classmethod
    def of(cls, repo: Repo, head: str, folder: Path, *, refs: bool = False) -> "Borrower":
        """With `refs`, it gets copies of the branches and tags."""
        for name in ("objects/info", "refs", "info"):
            (folder / name).mkdir(parents=True)
        (folder / "objects/info/alternates").write_bytes(os.fsencode(repo.scratch / "objects"))
        (folder / "HEAD").write_text(f"{head}\n")
        (folder / "config").write_text("[core]\nquotePath = false\n")
        if refs:
            kinds = ("refs/heads", "refs/tags", "refs/remotes")
            listing = repo.ask("for-each-ref", "--format=%(objectname) %(refname)", *kinds)
            (folder / "packed-refs").write_bytes(listing)
        if repo.shallow:
            (folder / "shallow").write_bytes((repo.scratch / "shallow").read_bytes())
        return cls(folder)

    def environment(self, tree: Path) -> dict[str, str]:
        return isolated_environment() | {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(tree)}

    def git(self, *arguments: str, tree: Path, stdin: bytes = b"") -> bytes:
        return run_git(*arguments, cwd=tree, env=self.environment(tree), stdin=stdin)

    def write_files(self, tree: Path, replaced: Mapping[str, Entry | None] | None = None) -> None:
        """Writes its head. Git refuses any path that would lead out of `tree`."""
        tree.mkdir(parents=True, exist_ok=True)
        self.git("read-tree", "--reset", "HEAD", tree=tree)
        if replaced:
            gone = Entry("0", _NO_OBJECT)
            entries = ((path, entry or gone) for path, entry in replaced.items())
            rows = "".join(f"{entry.mode} {entry.id}\t{path}\0" for path, entry in entries)
            self.git("update-index", "-z", "--index-info", tree=tree, stdin=to_git(rows))
        self.git("checkout-index", "--all", "--force", "--index", tree=tree)


def check_out(
    repo: Repo,
    commit: str,
    folder: Path,
    replaced: Mapping[str, Entry | None] | None = None,
    *,
    as_stored: bool = False,
) -> None:
    """Writes a commit's files, with some replaced or, for None, left out. It makes no `.git`.

    The commit's own `.gitattributes` convert line ends as in a clone, unless `as_stored`.
    """
    with tempfile.TemporaryDirectory(prefix="tallygate-") as git_folder:
        borrower = Borrower.of(repo, commit, Path(git_folder))
        if as_stored:
            (borrower.folder / "info/attributes").write_text(_NO_CONVERSION)
        borrower.write_files(folder, replaced)
