"""Certified searches that a report asks for, over the code that it is about."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.text import decode
from tallygate.producers.claims.reading.lines import headers_anywhere
from tallygate.producers.claims.running.commands import NotRun, Parsed, Syntax, parse
from tallygate.producers.claims.subject import Subject
from tallygate.search.answer import Answer
from tallygate.search.matching.matcher import Matcher
from tallygate.search.query import Query, Scope
from tallygate.search.scan import scan
from tallygate.search.sources.commit import CommitFiles
from tallygate.search.sources.content import Source
from tallygate.search.sources.disk import DiskFiles, is_ignored

MAX_SEARCHES = 200

# Not --json, which repeats the pattern, so that `Expect` would find it without a match.
_SHARED = Syntax("--all --no-index", "--dir --glob --exclude")
SEARCHES = {
    "search": _SHARED + Syntax("--regex -i --ignore-case", "--kind"),
    "find": _SHARED + Syntax("-s --case-sensitive"),
}


def query_of(subcommand: str, words: Sequence[str]) -> Query:
    parsed = parse(f"tallygate {subcommand}", words, SEARCHES[subcommand])
    if len(patterns := [*parsed.operands, *parsed.paths]) != 1:
        raise NotRun("refused", f"has {len(patterns)} patterns, and needs one, in quotes")
    try:
        query = _query(patterns[0], parsed, caseless=subcommand == "find")
        Matcher(query)
    except UsageError as error:
        raise NotRun("refused", f"cannot be searched for: {error.problem}") from error
    return query


def _query(pattern: str, parsed: Parsed, *, caseless: bool) -> Query:
    given = {name for name, _ in parsed.options}
    # Each subcommand has the one switch that reverses its default.
    reverses = not given.isdisjoint(("-i", "--ignore-case", "-s", "--case-sensitive"))
    kinds = tuple(kind for each in parsed.values("--kind") for kind in each.split(","))
    where = (tuple(parsed.values(name)) for name in ("--dir", "--glob", "--exclude"))
    return Query(pattern, "--regex" in given, caseless != reverses, kinds, Scope(*where))


@dataclass
class Searches:
    """By plain scan, so that no cache is believed and none is written."""

    subject: Subject
    _answers: dict[Query, Answer] = field(default_factory=dict)

    @cached_property
    def prefix(self) -> str:
        """A search starts at the repository's root, and the subject may lie below it."""
        repo, prefix = self.subject.repo, self.subject.prefix
        return "" if repo and prefix and is_ignored(repo, prefix[:-1]) else prefix

    @cached_property
    def _source(self) -> Source:
        subject = self.subject
        if subject.repo and subject.head and not subject.is_folder:
            return CommitFiles(subject.repo, subject.head)
        if subject.repo and self.prefix == subject.prefix:
            return DiskFiles(subject.repo.root, subject.repo)
        return DiskFiles(subject.root, None)

    def answer(self, query: Query) -> Answer:
        """Leaves out reports, in which a search would find whatever they ask for."""
        scope, prefix = query.scope, self.prefix
        dirs = tuple(prefix + each for each in scope.dirs) or ((prefix,) if prefix else ())
        globs, excludes = (tuple(map(self._anchored, e)) for e in (scope.globs, scope.excludes))
        answer = self._scan(replace(query, scope=Scope(dirs, globs, excludes)))
        holding = {match.file for match in answer.matches} | {gap["file"] for gap in answer.gaps}
        if copies := sorted(filter(self._is_report, holding)):
            excludes += tuple("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", each) for each in copies)
            return self._scan(replace(query, scope=Scope(dirs, globs, excludes)))
        return answer

    def _scan(self, query: Query) -> Answer:
        if query not in self._answers:
            if len(self._answers) >= MAX_SEARCHES:
                raise CannotMeasure(f"the report needs over {MAX_SEARCHES} searches", "Split it.")
            self._answers[query] = scan(self._source, query)
        return self._answers[query]

    def _anchored(self, glob: str) -> str:
        if not self.prefix or "/" not in glob.rstrip("/"):
            return glob
        sign = "!" * glob.startswith("!")
        return sign + posixpath.join("/", self.prefix, glob.removeprefix("!").lstrip("/"))

    def _is_report(self, file: str) -> bool:
        files, path = self.subject.files, file.removeprefix(self.prefix)
        if not files.has(path):
            return False
        text = decode(files.read(path))
        if text.split() == self.subject.report.split():
            return True
        # A draft, an earlier audit, a scanner's claims, or the skill with its examples.
        return path.endswith(".md") and (
            "skills/tallygate/" in path or bool(headers_anywhere(text))
        )
