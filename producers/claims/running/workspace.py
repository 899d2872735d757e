"""Where commands run. None of them runs with the audited repository's git settings or hooks."""

import glob
import os
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tallygate.core.errors import TallygateError
from tallygate.core.git import Repo, run_git
from tallygate.core.sandbox import Limits, Run
from tallygate.core.sandbox.layers import Files
from tallygate.core.sandbox.process import supervise
from tallygate.core.snapshot import uncommitted_change
from tallygate.producers.claims.running.commands import NotRun
from tallygate.producers.claims.running.git import GitQuery
from tallygate.producers.claims.running.own import OwnQuery
from tallygate.producers.claims.running.search import Searches
from tallygate.producers.claims.subject import Subject
from tallygate.runner.checkout import Borrower
from tallygate.runner.setup import Setup
from tallygate.search.query import Query

_OUTPUT_BYTES = 16 << 20
# A producer's own time is not the proof's to answer for.
_OWN_SECONDS = 600


@dataclass
class Workspace:
    subject: Subject
    scratch: Path
    seconds: float
    isolated: bool = True
    read_only: tuple[Path, ...] = ()
    masked: tuple[Path, ...] = ()

    def git(self, query: GitQuery) -> Run:
        files = self.subject.files

        def is_path(word: str) -> bool:
            if ":" in word or self.subject.commit(word):
                return False
            is_pattern = word == "." or "*" in word or "?" in word
            return is_pattern or files.has(word) or word.split("/")[0] in files.top_folders

        arguments = query.arguments(is_path, lambda: self._work)
        empty = self.scratch / "empty"
        (empty / self.subject.prefix).mkdir(parents=True, exist_ok=True)
        return supervise(
            ["git", "--no-pager", *arguments],
            cwd=empty / self.subject.prefix,
            env=self._borrower.environment(empty)
            | {"GIT_LITERAL_PATHSPECS": "0", "LC_ALL": "C.UTF-8"},
            limits=Limits(self.seconds, output_bytes=_OUTPUT_BYTES),
        )

    def own(self, query: OwnQuery) -> Run:
        # -P and absolute paths only, so that no module of the audited project is imported.
        search = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in search)
        if query.search:
            arguments = ["search", "--all", "--no-index", *self._narrowed(query.search).arguments()]
        else:
            arguments = query.arguments(self.folder, self.subject.coverage)
        return supervise(
            [sys.executable, "-P", "-m", "tallygate", *arguments],
            cwd=self.folder,
            env=env,
            limits=Limits(max(self.seconds, _OWN_SECONDS), output_bytes=_OUTPUT_BYTES),
        )

    def _narrowed(self, query: Query) -> Query:
        """To the subject, without the report."""
        try:
            return self._searches.answer(query).query
        except TallygateError as error:
            raise NotRun("failed", f"cannot search: {error.problem}") from error

    @cached_property
    def _searches(self) -> Searches:
        return Searches(self.subject)

    def foreign(self, words: list[str], files: Files, out: Path | None = None) -> Run:
        """`out` is a folder in which its writes last."""
        limits = Limits(self.seconds, output_bytes=_OUTPUT_BYTES)
        setup = Setup(self.subject.root, self.read_only, limits, self.isolated)
        sandbox = setup.sandbox(
            self.folder,
            words,
            files={**dict.fromkeys(self._bytecode_of(files)), **files},
            env={"TALLYGATE_OUT": str(out)} if out else {},
            writable=[out] if out else [],
        )
        return replace(sandbox, masked=self.masked).run(
            ["env", *words] if "=" in words[0] else words
        )

    def _bytecode_of(self, files: Files) -> list[str]:
        """Python would trust it for a changed file of the same size and second."""
        return [
            compiled.relative_to(self.folder).as_posix()
            for path in map(Path, files)
            for compiled in (self.folder / path.parent / "__pycache__").glob(
                f"{glob.escape(path.stem)}.*.pyc"
            )
        ]

    @cached_property
    def folder(self) -> Path:
        """The subject's own, or a checkout of the audited commit."""
        if self.subject.is_folder:
            return self.subject.root
        checkout = self._borrower.folder.parent
        self._borrower.write_files(checkout)
        return checkout

    @property
    def _repo(self) -> Repo:
        if not self.subject.repo or not self.subject.head:
            raise NotRun("failed", "asks git, but there is no git history")
        return self.subject.repo

    @cached_property
    def _borrower(self) -> Borrower:
        return Borrower.of(
            self._repo, str(self.subject.head), self.scratch / "checkout/.git", refs=True
        )

    def _run_git(self, *arguments: str, stdin: bytes = b"") -> None:
        self._borrower.git(*arguments, tree=self.scratch, stdin=stdin)

    @cached_property
    def _work(self) -> str:
        """Fills the index with the tracked files as they are now, and gives them as a commit."""
        repo = self._repo
        if not self.subject.is_folder:
            self._run_git("read-tree", "HEAD")
            return "HEAD"
        self._run_git("read-tree", uncommitted_change(repo, worktree=True).head)
        # Above all the report, in which a search would find whatever it expects.
        untracked = repo.ask("ls-files", "-z", "--others", "--exclude-standard")
        self._run_git("update-index", "--force-remove", "-z", "--stdin", stdin=untracked)
        objects = {"GIT_OBJECT_DIRECTORY": str(repo.scratch / "objects")}
        env = self._borrower.environment(self.scratch) | objects
        tree = run_git("write-tree", cwd=self.scratch, env=env).decode().strip()
        return repo.scratch_commit(tree, self.subject.head)
