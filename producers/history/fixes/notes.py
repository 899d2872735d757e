"""Earlier commits and pull requests that a repository's own notes and commits call fixes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from tallygate.core.errors import MissingObjects
from tallygate.core.git import Commit, Repo
from tallygate.core.text import decode, from_git
from tallygate.producers.history.fixes import words

_NOTES = re.compile(r"(?i)(?:change(?:s|log)|history|news|security|release.?notes)(?:\.\w+)?")
_ENTRY = re.compile(r"\n(?=[ \t]*(?:[-*+] |\d+\. |#+ |\r?\n))")
_REFERENCE = re.compile(r"(?:#|/pull/|:pr:`)(\d{1,7})\b|(?<![\w-])([0-9a-f]{7,40})(?![\w-])")
_OWN_REQUEST = re.compile(r"\(#(\d+)\)$|^Merge pull request #(\d+)")
# Such an entry names the commit that made the hole, or is about a side effect of the fix.
_BLAMES = re.compile(r"(?i)introduc|regress|caused by|since|broke|revert|added in")
_CREDITS = re.compile(
    r"(?i)\b(?:fixed|addressed|patched|resolved) (?:in|by|with) (?:commit )?([0-9a-f]{7,40})\b"
)
_MAY_NAME = re.compile(r"(?i)cve-|ghsa-|secur|vuln|xss|srf|inject|travers|denial|dos\b|attack|pass")
_MAY_CREDIT = "(fixed|addressed|patched|resolved) (in|by|with) (commit )?[0-9a-f]{7}"
_LONGEST_ENTRY, _LONGEST_FILE, _MOST_REFERENCES = 600, 400_000, 4


class Notes:
    def __init__(self, repo: Repo, tip: str) -> None:
        self._repo, self._tip = repo, tip

    def about(self, commit: Commit, merges: list[Commit]) -> list[str]:
        """The vulnerabilities that it is said to have fixed."""
        requests = (_OWN_REQUEST.search(each.subject) for each in (commit, *merges))
        names = [f"#{found[1] or found[2]}" for found in requests if found]
        names += [commit.id[:length] for length in range(7, 41)]
        return sorted({term for name in names for term in self._named.get(name, ())})

    @cached_property
    def _named(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for entry in self._entries():
            found = {f"#{n}" if n else commit for n, commit in _REFERENCE.findall(entry)}
            if 0 < len(found) <= _MOST_REFERENCES and not _BLAMES.search(entry):
                told = words.terms(words.ADVISORY, entry)
                told += words.terms(words.VULNERABILITY, words.prose(entry))
                named |= dict.fromkeys(found if told else (), told)
        # Searching all messages is left to git, and to those that could name both.
        found_by = ("-E", "-i", f"--grep={_MAY_CREDIT}")
        messages = self._repo.git("log", "-z", "--format=%B", *found_by, self._tip)
        for message in from_git(messages).split("\0"):
            for paragraph in message.split("\n\n"):
                if told := words.terms(words.ADVISORY, paragraph):
                    named |= dict.fromkeys(_CREDITS.findall(paragraph), told)
        return named

    def _entries(self) -> Iterator[str]:
        for row in from_git(self._repo.git("ls-tree", "-z", self._tip)).split("\0")[:-1]:
            header, _, name = row.partition("\t")
            if header.split()[1] == "blob" and _NOTES.fullmatch(name):
                with suppress(MissingObjects):
                    text = decode(self._repo.blob(header.split()[2])[:_LONGEST_FILE])
                    entries = (each for each in _ENTRY.split(text) if len(each) <= _LONGEST_ENTRY)
                    yield from (each for each in entries if _MAY_NAME.search(each))
