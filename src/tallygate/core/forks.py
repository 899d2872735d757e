"""Where a change starts when its branch and its base have met more than once."""

from collections.abc import Sequence

from tallygate.core.errors import CannotMeasure
from tallygate.core.git import Repo


def merge_bases(repo: Repo, one: str, other: str) -> list[str]:
    return sorted(repo.git("merge-base", "--all", one, other, allow=1).decode().split())


def joined(repo: Repo, forks: Sequence[str], *, first_wins: bool = False) -> str:
    """One commit that holds all that these commits hold.

    Git merges a branch against the merge of all its merge bases. Against only one of them, a
    change could take out unseen what the others brought. The commit is a scratch one, and the
    same in every process. Where the commits conflict this fails, unless `first_wins`.
    """
    start, *others = forks
    for other in others:
        from tallygate.core.libgit2 import pygit2

        favor = pygit2.enums.MergeFavor
        merged = repo.objects.merge_commits(
            start, other, favor.OURS if first_wins else favor.NORMAL
        )
        if merged.conflicts is None:
            start = repo.scratch_commit(str(merged.write_tree(repo.objects)), start, other)
        elif not first_wins:
            raise CannotMeasure(
                f"the change has {len(forks)} merge bases that conflict with each other, so what "
                "merging it would take out cannot be told",
                "Merge the base into the branch, or rebase it.",
            )
    return start
