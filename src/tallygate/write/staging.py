"""Proposed edits as a change between two scratch commits, for the gates to judge."""

from collections.abc import Sequence
from dataclasses import dataclass

from tallygate.core.change import Change
from tallygate.core.git import EMPTY_TREE, Entry, Repo
from tallygate.core.snapshot import entry_at, store_blob, with_entries
from tallygate.core.text import from_git, to_git
from tallygate.producers.approvals import FOLDER as APPROVALS
from tallygate.write.proposal import FileEdit
from tallygate.write.refusal import Refusal
from tallygate.write.watch import ignored_among, without_index

Step = tuple[Entry | None, Entry | None]
"""A file before and after."""


@dataclass(frozen=True)
class Staged:
    change: Change
    """From the work on disk to the same with the edits. Its policy is that of HEAD."""
    before: str
    after: str
    entries: dict[str, Step]


def stage(repo: Repo, head: str | None, tree: str, files: Sequence[FileEdit]) -> Staged:
    known = {file.path: entry_at(repo, tree, file.path) for file in files}
    converted = _converted(repo, known)
    entries = {
        file.path: _entries(repo, file, known[file.path], file.path in converted) for file in files
    }
    before = with_entries(repo, tree, {path: pair[0] for path, pair in entries.items()})
    after = with_entries(repo, before, {path: pair[1] for path, pair in entries.items()})
    # An approval that the base has already counts as used up.
    unapproved = with_entries(repo, before, dict.fromkeys(new_approvals(repo, head, before)))
    is_clean = head and repo.commit(head).tree == unapproved
    base = head if head and is_clean else repo.scratch_commit(unapproved, head)
    change = Change(repo, base, repo.scratch_commit(after, base), head or EMPTY_TREE)
    return Staged(change, before, after, entries)


def steps_between(repo: Repo, old: str, new: str, under: str = "") -> dict[str, Step]:
    """Every path that differs: modes, links and submodules too."""
    listing = repo.git(
        "diff-tree", "-r", "-z", "--no-renames", old, new, "--", *filter(None, [under])
    )
    fields = from_git(listing).split("\0")[:-1]

    def entry(mode: str, object_id: str) -> Entry | None:
        return Entry(mode, object_id) if int(mode) else None

    rows = zip((header[1:].split() for header in fields[::2]), fields[1::2], strict=True)
    return {path: (entry(row[0], row[2]), entry(row[1], row[3])) for row, path in rows}


def new_approvals(repo: Repo, head: str | None, tree: str) -> dict[str, Step]:
    """Those that a person has given since the last commit."""
    if not (repo.root / APPROVALS).is_dir():
        return {}
    steps = steps_between(repo, head or EMPTY_TREE, tree, APPROVALS)
    return {path: step for path, step in steps.items() if step[0] is None}


def _entries(repo: Repo, file: FileEdit, known: Entry | None, is_converted: bool) -> Step:
    mode = known.mode if known else "100755" if (file.mode or 0) & 0o100 else "100644"
    verbatim = known is not None and repo.blob(known.id) == file.old

    def stored(content: bytes | None) -> Entry | None:
        if content is None:
            return None
        # Git converts no line ends in a file that was committed with CRLF.
        keeps_line_ends = b"\r\n" not in content or (verbatim and b"\r\n" in (file.old or b""))
        if keeps_line_ends and not is_converted:
            return Entry(mode, str(repo.objects.create_blob(content)))
        return Entry(mode, store_blob(repo, file.path, content))

    return known if verbatim else stored(file.old), stored(file.new)


def _converted(repo: Repo, known: dict[str, Entry | None]) -> set[str]:
    """Files of which git changes more than line ends. Refuses those that gates could not see."""
    for path in ignored_among(repo, [path for path, entry in known.items() if entry is None]):
        raise Refusal(
            "ignored_path", f"git ignores {path}", "Edit the project's files, or ask a person."
        )
    given = b"".join(to_git(path) + b"\0" for path in known)
    asked = ("check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding")
    said = from_git(repo.ask(*asked, stdin=given, env=without_index(repo))).split("\0")
    rows = zip(said[:-1:3], said[1::3], said[2::3], strict=True)
    present = [row for row in rows if row[2] not in ("unspecified", "unset")]
    for path, attribute, name in present:
        if attribute == "filter":
            raise Refusal(
                "filtered_path",
                f"git stores {path} through the filter program '{name}'",
                "Ask a person to change it.",
            )
    return {path for path, _, _ in present}
