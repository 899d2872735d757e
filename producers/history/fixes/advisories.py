"""The commits that advisories name as fixes, with their copies and what they merged."""

import re
from collections import defaultdict
from collections.abc import Iterable

from tallygate.analysis.lexer import squeeze
from tallygate.core.errors import MissingObjects
from tallygate.core.git import Commit, Repo
from tallygate.core.regexes import lazy_regex
from tallygate.producers.advisories.records import Advisory
from tallygate.producers.history.blame.objects import Objects
from tallygate.producers.history.fixes.merges import brought_by
from tallygate.producers.history.fixes.patch import Patch

_PICKED = lazy_regex(r"cherry[ -]picked from (?:commit )?([0-9a-f]{7,40})", re.IGNORECASE)
_SHORTEST_ID = 7


def commits_present(repo: Repo, names: Iterable[str]) -> dict[str, str]:
    """The full id of each name that this clone has a commit for."""
    ordered = sorted(set(names))
    request = "".join(f"{name}\n" for name in ordered).encode()
    answers = repo.git("cat-file", "--batch-check", stdin=request).decode().splitlines()
    pairs = zip(ordered, map(str.split, answers), strict=True)
    return {name: answer[0] for name, answer in pairs if answer[1] == "commit"}


class NamedFixes:
    def __init__(self, objects: Objects, advisories: Iterable[Advisory]) -> None:
        self._objects, repo = objects, objects.repo
        ids: dict[str, set[str]] = defaultdict(set)
        for advisory in advisories:
            for name in advisory.fix_commits:
                ids[name].add(advisory.id)
        self._by_prefix: dict[str, list[tuple[str, set[str]]]] = defaultdict(list)
        self._originals: list[tuple[Commit, Patch, set[str]]] = []
        for name, found in ids.items():
            self._by_prefix[name[:_SHORTEST_ID]].append((name, found))
        for name, named in (commits_present(repo, ids) if ids else {}).items():
            is_merge = len(objects.header(named).parents) > 1
            for each in [named, *(brought_by(repo, named) if is_merge else ())]:
                commit = repo.commit(each)
                for alias in (each, *_PICKED.findall(commit.message.lower())):
                    self._by_prefix[alias[:_SHORTEST_ID]].append((alias, ids[name]))
                self._originals.append((commit, Patch(objects, each), ids[name]))

    @property
    def commits(self) -> list[str]:
        """Those that this clone has."""
        return sorted({commit.id for commit, _, _ in self._originals})

    def of(self, commit: Commit, patch: Patch) -> tuple[str, ...]:
        """The ids of the advisories that this commit fixes."""
        found: set[str] = set()
        for alias in (commit.id, *_PICKED.findall(commit.message.lower())):
            for name, ids in self._by_prefix.get(alias[:_SHORTEST_ID], ()):
                if name.startswith(alias) or alias.startswith(name):
                    found |= ids
        for original, theirs, ids in self._originals:
            if not ids <= found and (_same_work(original, commit) or _same_code(theirs, patch)):
                found |= ids
        return tuple(sorted(found))


def _same_work(one: Commit, other: Commit) -> bool:
    """A cherry-pick keeps these even when conflicts alter its code."""
    return (one.author, one.date, one.subject) == (other.author, other.date, other.subject)


def _same_code(one: Patch, other: Patch) -> bool:
    """By the names of files and not their paths, which differ between release branches."""
    try:
        if not one.sources or _names(one) != _names(other):
            return False
        return any(edits := _edits(one)) and edits == _edits(other)
    except MissingObjects:
        return False


def _names(patch: Patch) -> list[str]:
    return sorted(path.rpartition("/")[2] for path in patch.sources)


def _edits(patch: Patch) -> tuple[list[str], list[str]]:
    files = patch.sources.values()
    return (
        sorted(squeeze(code) for file in files for code in file.added.values()),
        sorted(squeeze(code) for file in files for code in file.removed.values()),
    )
