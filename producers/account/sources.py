"""Where the author speaks: each commit's message, and the file that the caller names."""

from pathlib import Path
from typing import NamedTuple

from tallygate.core.change import Change
from tallygate.core.files import read_input
from tallygate.core.text import decode, with_line_feeds

LARGEST_ACCOUNT = 2**20


class Account(NamedTuple):
    text: str
    commit: str = ""
    """Empty for an account of the whole change."""


def accounts_of(change: Change, named: str | None) -> list[Account]:
    """The caller's file, then the commits from the newest. Git writes the message of a merge."""
    found = []
    if named:
        found.append(Account(with_line_feeds(decode(read_input(Path(named), LARGEST_ACCOUNT)))))
    head = change.repo.commit(change.head)
    if head.parents == (change.base,):
        listed = [change.head]
    else:
        listed = change.repo.git("rev-list", "--no-merges", *change.span).decode().split()
    commits = map(change.repo.commit, listed)
    return found + [Account(each.message, each.id) for each in commits if not each.is_scratch]
