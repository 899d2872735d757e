"""Whether what an `Absent:` field names is really nowhere, by certified search."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tallygate.core.errors import CannotMeasure, TallygateError
from tallygate.core.facts import Status
from tallygate.core.text import clip, counted
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.facts import Observed
from tallygate.producers.claims.model import Check, Citation
from tallygate.producers.claims.reading.citations import locations_in
from tallygate.producers.claims.running.commands import NotRun, words_of
from tallygate.producers.claims.running.search import SEARCHES, Searches, query_of
from tallygate.producers.claims.subject import Subject
from tallygate.search.answer import Answer, Match
from tallygate.search.pages import abridged
from tallygate.search.query import Query

_SHOWN = 3
_SPAN = re.compile(r"(`+)(.+?)\1(?!`)(.*)", re.DOTALL)
_COMMAND = re.compile(r"^tallygate |(?:^|\s)(?:-i|--(?:regex|kind|dir|glob|exclude|ignore-case))\b")


class Absence:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.searches = subject, Searches(subject)

    def __call__(self, grounding: Grounding) -> Iterator[Check]:
        for text in grounding.claim.absent:
            said = f"`Absent: {clip(text, 100)}`"
            try:
                query, exceptions = read_absent(text)
                yield self._compare(self.searches.answer(query), exceptions)
            except NotRun as error:
                yield Check("statement", "refuted", f"{said} {error}", "absent-unreadable")
            except CannotMeasure as error:
                yield unsearched(said, error, gap=True)
            except TallygateError as error:
                yield Check("statement", "refuted", f"{said}: {error}", "absent-unreadable")

    def _compare(self, answer: Answer, exceptions: list[Citation]) -> Check:
        found = Found(answer, self.searches.prefix)
        others = [each for each in found.matches if not is_cited(each, exceptions, self.subject)]
        pattern = f"`{clip(answer.query.pattern, 100)}`"
        if others:
            statement = f"the report has {pattern} absent, but it is at {listed(others)}"
            return found.check("refuted", statement, "absence-contradicted")
        if not answer.complete:
            statement = f"{pattern} may not be absent, as {found.gaps}"
            return found.check("unknown", statement, "absence-unknown", gap=True)
        but = f", but for {listed(found.matches)}" if found.matches else ""
        return found.check("established", f"{pattern} is absent from {found.searched}{but}")


@dataclass(frozen=True)
class Found:
    """An answer, with paths as the report writes them."""

    answer: Answer
    prefix: str

    @property
    def matches(self) -> list[Match]:
        return [m._replace(file=m.file.removeprefix(self.prefix)) for m in self.answer.matches]

    @property
    def searched(self) -> str:
        query = self.answer.query
        kinds = f"the {' and '.join(query.kinds)} of " if query.kinds else ""
        where = f" in {', '.join(query.scope.dirs)}" if query.scope.dirs else ""
        return kinds + counted(self.answer.certificate["counts"]["searched"], "file") + where

    @property
    def gaps(self) -> str:
        first, *rest = self.answer.gaps
        more = f", and {len(rest)} more" if rest else ""
        return f"the search skipped {first['file']} ({first['reason']}){more}"

    def check(self, status: Status, statement: str, code: str = "", *, gap: bool = False) -> Check:
        certificate = abridged(self.answer.certificate)
        command = self.answer.query.command(certificate["snapshot"].get("commit"))
        detail = Observed(certificate=certificate)
        return Check("statement", status, statement, code, command=command, detail=detail, gap=gap)


def unsearched(said: str, error: CannotMeasure, *, gap: bool = False) -> Check:
    statement = f"{said} was not checked: {error.problem}"
    return Check("statement", "unknown", statement, "absence-unknown", gap=gap)


def is_cited(match: Match, citations: Sequence[Citation], subject: Subject) -> bool:
    return any(
        each.line is not None
        and each.line <= match.line <= (each.end_line or each.line)
        and match.file in subject.files.find(each.file)
        for each in citations
    )


def listed(matches: Sequence[Match]) -> str:
    places = ", ".join(f"{each.file}:{each.line}" for each in matches[:_SHOWN])
    return places + (f" and {len(matches) - _SHOWN} more" if matches[_SHOWN:] else "")


def read_absent(text: str) -> tuple[Query, list[Citation]]:
    """The arguments of `tallygate search`, then perhaps `except` and the lines that do match."""
    literal = []
    if span := _SPAN.fullmatch(text):
        literal = [] if _COMMAND.search(span[2]) else ["--", span[2].strip()]
        text = span[3].removesuffix(".") if literal else f"{span[2]} {span[3].removesuffix('.')}"
    text = text.replace("`", "") if span else text
    words = words_of(text) if text.strip() else []
    subcommand = "search"
    if words[:1] == ["tallygate"] and words[1:] and words[1] in SEARCHES:
        _, subcommand, *words = words
    exceptions: list[Citation] = []
    if "except" in words[not literal :]:
        end = words.index("except", not literal)
        words, exceptions = words[:end], locations_in(" ".join(words[end + 1 :]))
        if not exceptions:
            raise NotRun("refused", "names no path:line after `except`")
    return query_of(subcommand, words + literal), exceptions
