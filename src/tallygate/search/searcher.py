"""Searches one repository or folder, through its index."""

import threading
from pathlib import Path

from tallygate.core.errors import CannotMeasure
from tallygate.core.store import default_cache
from tallygate.search.answer import Answer, Findings, certify
from tallygate.search.freshness import Follower
from tallygate.search.indexing.index import Index
from tallygate.search.indexing.trigrams import plan_of
from tallygate.search.matching.matcher import Matcher
from tallygate.search.query import Query
from tallygate.search.scan import scan
from tallygate.search.sources.commit import CommitFiles
from tallygate.search.sources.content import Source
from tallygate.search.sources.disk import DiskFiles, open_repo
from tallygate.search.views import Views


class Searcher:
    """Safe to share between threads. With `watch`, it follows file events between searches."""

    def __init__(self, folder: Path, *, watch: bool = False, cache: Path | None = None) -> None:
        self._repo = open_repo(folder)
        self.root = self._repo.root if self._repo else folder.resolve()
        self._watch, self._cache = watch, cache or default_cache()
        self._lock = threading.Lock()
        self._follower: Follower | None = None
        self._commits: Index | None = None
        self._commit: CommitFiles | None = None
        self._views: dict[Index, Views] = {}

    def __enter__(self) -> "Searcher":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._follower:
                self._follower.close()
                self._follower.index.save()
            if self._commits:
                self._commits.save()
            if self._repo:
                self._repo.close()

    def scan(self, query: Query, revision: str | None = None) -> Answer:
        """Without the index."""
        with self._lock:
            if revision is None:
                return scan(DiskFiles(self.root, self._repo), query)
            return scan(self._files_of(revision), query)

    def search(self, query: Query, revision: str | None = None) -> Answer:
        findings = Findings(query, Matcher(query, hurry=True))
        plan = plan_of(findings.matcher.needs)
        with self._lock:
            source, index, freshness = self._on_disk() if revision is None else self._at(revision)
            view = self._views.setdefault(index, Views(index)).of(source, query.scope)
            candidates = view.files.keys() & index.candidates(plan)
            for digest in candidates:
                findings.scan(index.text(digest), view.files[digest])
            how = {
                "method": "index" if plan.rules_out else "scan",
                "freshness": freshness,
                "filesRead": index.files_read,
                "filesScanned": sum(len(view.files[digest]) for digest in candidates),
                "notes": list(dict.fromkeys(index.notes)),
            }
            index.files_read, index.notes = 0, []
            return certify(findings, view.snapshot, view.texts, how)

    def _on_disk(self) -> tuple[Source, Index, str]:
        if self._follower is None:
            files, index = DiskFiles(self.root, self._repo), Index(self._cache, self.root, "disk")
            self._follower = Follower(files, index, watch=self._watch)
        follower = self._follower
        freshness = follower.refresh()
        if follower.no_events:
            follower.index.notes.append(f"every file was checked by stat: {follower.no_events}")
        return follower.files, follower.index, freshness

    def _at(self, revision: str) -> tuple[Source, Index, str]:
        files = self._files_of(revision)
        index = self._commits = self._commits or Index(self._cache, self.root, "commits")
        if not index.is_intact() or files is not self._commit:
            self._commit, listing = None, files.listing()
            index.follow(files, listing, (*listing, *index.entries), ())
            self._commit = files
        return files, index, "commit"

    def _files_of(self, revision: str) -> CommitFiles:
        if self._repo is None:
            raise CannotMeasure(
                f"{self.root} is not a git repository, so it has no commits",
                "Name one with --repo.",
            )
        known = self._commit
        if known and revision == known.commit:
            return known
        commit = self._repo.resolve(revision.replace("\0", " "))
        return known if known and commit == known.commit else CommitFiles(self._repo, commit)
