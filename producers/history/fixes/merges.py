"""The merges that brought a commit in."""

from collections.abc import Sequence
from functools import cached_property

from tallygate.core.git import Repo
from tallygate.producers.history.blame.objects import Objects

# A merge of more commits joins two lines of development, and its message describes none of them.
MOST_COMMITS = 30


class Merges:
    """As seen from the first of the tips that reaches the commit."""

    def __init__(self, objects: Objects, tips: Sequence[str]) -> None:
        self.objects, self.tips = objects, tips

    def of(self, commit: str) -> list[tuple[str, int]]:
        """Innermost first, each with the number of commits that it brought."""
        carrier, sizes = self._carriers
        merges = []
        while (commit := carrier.get(commit, "")) and sizes[commit] <= MOST_COMMITS:
            merges.append((commit, sizes[commit]))
        return merges

    def brought(self, merge: str) -> list[str]:
        """The commits whose nearest merge it is, unless they are too many for it to speak for."""
        return found if len(found := self._by_carrier.get(merge, [])) <= MOST_COMMITS else []

    @cached_property
    def _by_carrier(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for commit, merge in self._carriers[0].items():
            found.setdefault(merge, []).append(commit)
        return found

    def is_reached(self, commit: str) -> bool:
        return commit in self._carriers[0]

    @cached_property
    def _carriers(self) -> tuple[dict[str, str], dict[str, int]]:
        """For each commit its nearest merge, and for each merge how many commits it brought."""
        parents = self.objects.ancestry(self.tips)
        carrier: dict[str, str] = {}
        sizes: dict[str, int] = {}
        # Older merges claim their commits first, so that a later one gets only what is new.
        pending = [(tip, "") for tip in reversed(self.tips)]
        while pending:
            commit, merge = pending.pop()
            while commit in parents and commit not in carrier:
                carrier[commit] = merge
                sizes[merge] = sizes.get(merge, 0) + 1
                first, *others = parents[commit] or [""]
                pending += [(other, commit) for other in others]
                commit = first
        return carrier, sizes


def brought_by(repo: Repo, merge: str) -> list[str]:
    """The commits that a merge has and its first parent lacks."""
    return repo.git("rev-list", f"{merge}^@", f"^{merge}^1").decode().split()
