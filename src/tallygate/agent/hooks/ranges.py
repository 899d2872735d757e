"""Which change a commit, a push or an agent's session makes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tallygate.core.change import Change
from tallygate.core.errors import UsageError
from tallygate.core.forks import joined
from tallygate.core.git import EMPTY_TREE, GitFailed, Repo
from tallygate.core.snapshot import uncommitted_change
from tallygate.core.text import from_git

_UPDATE = re.compile(r"(.+) ([0-9a-f]{40}) (\S+) ([0-9a-f]{40})")
_DEFAULT_BRANCHES = ("HEAD", "main", "master")


@dataclass(frozen=True)
class Update:
    """One ref of a push. An id of zeros, or none, means that the side does not exist."""

    ref: str
    local: str
    remote: str = ""


def read_updates(text: str) -> list[Update]:
    """What git tells a pre-push hook, without the deletions."""
    updates = []
    for line in filter(None, map(str.strip, text.split("\n"))):
        fields = _UPDATE.fullmatch(line)
        if not fields:
            raise UsageError(
                f"'{line[:80]}' is not a line of git's pre-push input",
                "Give: LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID.",
            )
        if fields[2].strip("0"):
            updates.append(Update(fields[3], fields[2], fields[4]))
    return updates


def committed_changes(repo: Repo) -> list[Change]:
    """The index against each parent of the coming commit."""
    staged = uncommitted_change(repo, worktree=False)
    merged = repo.find("MERGE_HEAD")
    return [staged, *([Change(repo, merged, staged.head, staged.trusted)] if merged else [])]


def amended_changes(repo: Repo, staged: Change) -> list[Change]:
    """The index against the parents of the commit that it replaces, unless that is published."""
    last = staged.base
    if last == EMPTY_TREE or last in repo.shallow or fork_point(repo, last, _tips(repo)) == last:
        return []
    parents = repo.commit(last).parents
    head = repo.scratch_commit(repo.commit(staged.head).tree, *parents)
    return [Change(repo, each, head, (*parents, each)[0]) for each in parents or [EMPTY_TREE]]


def pushed_changes(repo: Repo, remote: str, update: Update) -> Iterator[Change]:
    """From what the remote has to what is pushed, whatever is checked out."""
    head = repo.find(update.local)
    if head is None:
        # A tag of a blob or a tree holds no commits.
        repo.git("cat-file", "-e", update.local)
        return
    old = repo.find(update.remote) if update.remote.strip("0") else None
    published = _tips(repo, f"{remote}/")
    known = (
        _answered_for(repo, remote, update, old, head, published)
        if old
        else published or _tips(repo)
    )
    base = fork_point(repo, head, known)
    if base is None:
        yield from _whole_history(repo, head, old)
    elif base != head:
        yield Change(repo, base, head, old or base)


def is_to_default_branch(repo: Repo, remote: str, update: Update) -> bool:
    default = ""
    # A remote that is given by its address has no refs, and that address is no name of one.
    with suppress(GitFailed):
        named = repo.ask("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD", allow=1)
        default = from_git(named).strip().removeprefix(f"refs/remotes/{remote}/")
    return update.ref.removeprefix("refs/heads/") in ([default] if default else _DEFAULT_BRANCHES)


def _answered_for(
    repo: Repo, remote: str, update: Update, old: str, head: str, published: list[str]
) -> list[str]:
    """The commits that a push to an existing ref is not answerable for, with their history.

    The default branch answers for all that it takes in. Another does not for the default branch,
    for what it was rebased on, or for published work of other people that it merged.
    """
    defaults = _found(repo, [f"refs/remotes/{remote}/{name}" for name in _DEFAULT_BRANCHES])
    if is_to_default_branch(repo, remote, update):
        return [old, *defaults]
    # The pre-commit framework names the start of the push, which is no tip after a rebase.
    pushed = repo.find(f"refs/remotes/{remote}/{update.ref.removeprefix('refs/heads/')}")
    if any(repo.git("rev-list", "-1", each, f"^{head}") for each in {old, pushed or old}):
        return [old, *published]
    author = repo.commit(head).author
    return [old, *defaults, *(tip for tip in published if repo.commit(tip).author != author)]


def _whole_history(repo: Repo, head: str, old: str | None) -> Iterator[Change]:
    if old:
        yield Change(repo, old, head, old)
        return
    # The remote has no policy yet, so this push brings the first.
    root = repo.git("rev-list", "--first-parent", "--max-parents=0", head).decode().split()[0]
    yield Change(repo, EMPTY_TREE, head, head)
    if root != head:
        yield Change(repo, root, head, head)


def session_change(repo: Repo, start: str | None) -> Change:
    """All work since the session began, committed or not, without what was pulled in."""
    work = uncommitted_change(repo, worktree=True)
    if work.base == EMPTY_TREE:
        return work
    known = _found(repo, [f"refs/remotes/origin/{name}" for name in _DEFAULT_BRANCHES])
    begun = _found(repo, [start] if start else [])
    known = [*begun, *known] or _found(repo, ["refs/heads/main", "refs/heads/master"])
    base = fork_point(repo, work.base, known) or work.base
    return Change(repo, base, work.head, base)


def fork_point(repo: Repo, head: str, known: Sequence[str]) -> str | None:
    """A commit with all that `head` has in common with the known commits."""
    if not known:
        return None
    excluded = "".join(f"^{commit}\n" for commit in known).encode()
    listed = repo.git("rev-list", "--boundary", head, "--stdin", stdin=excluded).decode().split()
    if not listed:
        return head
    boundary = sorted(line[1:] for line in listed if line.startswith("-"))
    if not boundary[1:]:
        return next(iter(boundary), None)
    forks = repo.git("merge-base", "--independent", *boundary).decode().split()
    forks.sort(
        key=lambda commit: (int(repo.git("rev-list", "--count", head, f"^{commit}")), commit)
    )
    # A branch often merges the default one to settle a conflict, which must not stop its push.
    return joined(repo, forks, first_wins=True)


def _found(repo: Repo, names: Sequence[str]) -> list[str]:
    return [commit for name in names if (commit := repo.find(name))]


def _tips(repo: Repo, remote: str = "") -> list[str]:
    """Of the branches that one remote, or any, is known to have."""
    listed = repo.ask("for-each-ref", "--format=%(objectname)", f"refs/remotes/{remote}")
    return from_git(listed).split()
