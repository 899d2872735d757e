"""Whether cited paths, lines and commits exist, and quotations stand there."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches

from tallygate.core.git import DEEPEN
from tallygate.core.secrets import LABEL
from tallygate.core.text import clip, counted
from tallygate.producers.claims.facts import Observed, Topic
from tallygate.producers.claims.model import (
    FAIL,
    FALSE_POSITIVE,
    Check,
    Citation,
    Claim,
    Quote,
)
from tallygate.producers.claims.reading import citations
from tallygate.producers.claims.subject import Files, Subject

_ELISION = re.compile(r"^\s*(?:#|//)?\s*(?:\.\.\.|…)\s*$", re.MULTILINE)
_ELIDED_LINES = 60
_SHORTEST_QUOTE = 4


@dataclass(frozen=True)
class Place:
    """A citation that exists."""

    files: Files
    file: str
    line: int | None
    end_line: int | None
    commit: str | None = None
    """Where it is read, if not in the audited code."""

    @property
    def text(self) -> list[str]:
        return self.among(self.files.lines(self.file))

    @property
    def shown(self) -> list[str]:
        """Its text with secrets blanked."""
        return self.among(self.files.shown_lines(self.file))

    def among(self, lines: list[str]) -> list[str]:
        return lines[self.line - 1 : self.end_line or self.line] if self.line else lines

    @property
    def command(self) -> str:
        if not self.line:
            return shlex.join(["git", "ls-files", "--", self.file])
        lines = f"{self.line},{self.end_line or self.line}"
        if self.commit:
            return shlex.join(["git", "blame", f"-L{lines}", self.commit, "--", self.file])
        return shlex.join(["sed", "-n", f"{lines}p", f"./{self.file}"])

    def __str__(self) -> str:
        return str(Citation(self.file, self.line, self.end_line, self.commit and self.commit[:12]))


class Grounding:
    """The checks of one claim's citations, and the places and commits that passed them."""

    def __init__(self, claim: Claim, subject: Subject) -> None:
        self.claim, self.subject = claim, subject
        self.checks: list[Check] = []
        self.commits: dict[str, str | None] = {}
        self._readings: dict[Citation, list[Place]] = {}
        for citation in self._cited():
            self._locate(citation)
        for name in (name for text in claim.statements() for name in citations.commits_in(text)):
            self._commit(name)
        for name in dict.fromkeys(citations.hashes_in("\n".join(claim.statements()))):
            self._possible_commit(name)
        for quote in claim.quotes:
            (self._compare_implied if quote.implied else self._compare)(quote)
        self.places = [each[0] for each in self._readings.values() if each]
        self.checks += map(self._judge_place, dict.fromkeys(self.places))

    @property
    def paths(self) -> list[str]:
        return sorted({place.file for place in self.places})

    def place_of(self, citation: Citation) -> Place | None:
        return next(iter(self._readings.get(replace(citation, raw=""), [])), None)

    def _cited(self) -> Iterator[Citation]:
        claim, files = self.claim, self.subject.files
        scripts = [name for name, _ in claim.scripts]
        yield from (each for each in claim.evidence if each.line or each.file not in scripts)
        yield from (guard.at for guard in claim.guards if guard.at)
        # What an attack reaches need not be in the project, so these may name other files.
        effects = (
            claim.claim,
            claim.impact,
            *(g.reason for g in claim.gates if g.number in (3, 4)),
        )
        for text in claim.statements():
            for citation in citations.locations_in(text):
                is_path = citations.PROJECT_FILE.search(citation.file) or files.find(citation.file)
                if is_path and citation.file not in scripts:
                    yield citation
        for gate in claim.gates:
            for path in citations.source_paths_in(gate.reason):
                ours = gate.reason not in effects and path.split("/")[0] in files.top_folders
                if (gate.status == FAIL or ours) and path not in scripts:
                    yield Citation(path)

    def _refute(self, code: str, statement: str) -> None:
        topic: Topic = "quote" if code.startswith("quote") else "location"
        self.checks.append(Check(topic, "refuted", statement, code))

    def _commit(self, name: str) -> str | None:
        if name not in self.commits:
            repo = self.subject.repo
            found = self.commits[name] = self.subject.commit(name)
            if found:
                check = Check("commit", "established", f"commit {name} exists")
            elif repo and repo.shallow:
                statement = f"commit {name} is not in this shallow clone. {DEEPEN}"
                check = Check("commit", "unknown", statement, "shallow-clone", gap=True)
            else:
                where = "is not in the history" if repo else "is cited, but there is no git history"
                check = Check("commit", "refuted", f"commit {name} {where}", "commit-missing")
            self.checks.append(replace(check, command=shlex.join(["git", "log", "-1", name, "--"])))
        return self.commits[name]

    def _possible_commit(self, name: str) -> None:
        """It may be a digest or a payload, so its absence refutes nothing."""
        if name in self.commits or not self.subject.repo:
            return
        if self.subject.commit(name):
            self._commit(name)
        else:
            statement = f"{name} looks like a commit, but none was found by that name"
            self.checks.append(Check("statement", "unknown", statement, "commit-unknown"))

    def _locate(self, citation: Citation) -> list[Place]:
        """The ways to read a citation, likeliest first."""
        key = replace(citation, raw="")
        if key not in self._readings:
            self._readings[key] = self._read(key)
        return self._readings[key]

    def _read(self, citation: Citation) -> list[Place]:
        files = self.subject.files
        now = _places(citation, files, None)
        if not citation.commit or _is_remark(citation.commit, now):
            found = now
        elif commit := self._commit(citation.commit):
            files = self.subject.at(commit)
            # The commit may be where the lines are, or the one that wrote them.
            found = _places(citation, files, commit) + [p for p in now if _stands_in(p, files)]
        else:
            return []
        if not found:
            self._refute(*_why_missing(citation, files))
        return found

    def _compare(self, quote: Quote) -> None:
        named = (replace(each, raw="") for each in quote.of)
        cited = [each for each in named if each in self._readings] or list(self._readings)
        shown = clip(" ".join(quote.text.split()), 120)
        if not cited or not shown:
            problem = (
                f"no location is cited for the quote `{shown}`" if shown else "a quote is empty"
            )
            self._refute("quote-unplaced", problem)
            return
        readings = [(each, place) for each in cited for place in self._readings[each]]
        for citation, place in readings:
            if _holds(quote.text, place):
                self._readings[citation].sort(key=lambda each: each != place)
                statement = f"the quote stands at {place}"
                self.checks.append(Check("quote", "established", statement, command=place.command))
                return
        if readings:
            place = readings[0][1]
            problem = f"the quote `{shown}` does not stand at {place}{_instead(quote.text, place)}"
            self.checks.append(
                Check("quote", "refuted", problem, "quote-mismatch", command=place.command)
            )

    def _compare_implied(self, quote: Quote) -> None:
        """Such code often has lines of context, so it may stand anywhere in a cited file."""
        cited = [place for each in self._readings.values() for place in each]
        wholes = dict.fromkeys(replace(each, line=None, end_line=None) for each in cited)
        shown = clip(" ".join(quote.text.split()), 120)
        if (
            cited
            and len(shown) >= _SHORTEST_QUOTE
            and not any(_holds(quote.text, w) for w in wholes)
        ):
            statement = f"the code `{shown}` is shown as evidence, but stands in no cited file"
            self.checks.append(Check("quote", "unknown", statement, "code-unmatched"))

    def _judge_place(self, place: Place) -> Check:
        detail = Observed(text=[clip(line) for line in place.shown[:20]] if place.line else [])
        check = Check("location", "established", f"{place} exists", "", place.file, place.line)
        # A guard that has since been deleted dismisses nothing.
        dismisses = self.claim.conclusion == FALSE_POSITIVE
        if dismisses and place.commit and not _stands_in(place, self.subject.files):
            statement = f"what stood at {place} is no longer in the code"
            check = Check("location", "refuted", statement, "evidence-stale")
        return replace(check, command=place.command, detail=detail)


def _places(citation: Citation, files: Files, commit: str | None) -> list[Place]:
    paths = files.find(citation.file)
    first, last = citation.line, citation.end_line
    if first is not None:
        last_line = first if last is None else last
        paths = [path for path in paths if 1 <= first <= last_line <= len(files.lines(path))]
    return [Place(files, path, first, last, commit) for path in paths]


def _why_missing(citation: Citation, files: Files) -> tuple[str, str]:
    when = f" at {citation.commit}" if citation.commit else ""
    if paths := files.find(citation.file):
        size = counted(len(files.lines(paths[0])), "line")
        return "line-missing", f"{citation} does not exist: {paths[0]} has {size}{when}"
    names = get_close_matches(posixpath.basename(citation.file), files.by_name, 1, 0.8)
    guess = f" (there is {files.by_name[names[0]][0]})" if names else ""
    return "path-missing", f"{citation.file} is not a file of the project{when}{guess}"


def _is_remark(bracketed: str, places: list[Place]) -> bool:
    """`app.py:12 (export)` names a function, not a commit."""
    word = bracketed.rpartition(".")[2]
    if citations.looks_like_hash(bracketed) or re.match(r"HEAD|v?\d", bracketed):
        return False
    return not word.isascii() or any(word in "\n".join(p.files.lines(p.file)) for p in places)


def _squeezed(lines: list[str]) -> str:
    return " ".join(" ".join(lines).split())


def _stands_in(place: Place, files: Files) -> bool:
    """Whether its text is anywhere in that version of its file."""
    if not files.has(place.file):
        return False
    return not place.line or _squeezed(place.text) in _squeezed(files.lines(place.file))


def _spellings(quote: str) -> Iterator[str]:
    yield quote
    if quote[0] + quote[-1] in ('""', "''", "“”", "「」", "``"):
        yield quote[1:-1]
    # As `grep -n` or an editor shows it.
    yield re.sub(r"(?m)^\s*\d+(?:[:|\t]| +\|)", "", quote)


def _holds(quote: str, place: Place) -> bool:
    """A quote lies within a range. Of a single line, it need only start there."""
    # Whoever read the file through tallygate quotes its secrets blanked.
    lines = (place.files.shown_lines if LABEL in quote else place.files.lines)(place.file)
    for spelling in _spellings(quote):
        parts = [part for each in _ELISION.split(spelling) if (part := _squeezed([each]))]
        text = cited = _squeezed(place.among(lines))
        if place.line and not place.end_line:
            reach = _ELIDED_LINES if len(parts) > 1 else 0
            text = _squeezed(lines[place.line - 1 : place.line + spelling.count("\n") + reach])
        says_enough = len("".join(parts)) >= _SHORTEST_QUOTE or parts == [cited]
        if says_enough and 0 <= text.find(parts[0]) < len(cited) and _in_order(parts, text):
            return True
    return False


def _in_order(parts: list[str], text: str) -> bool:
    position = 0
    for part in parts:
        if (found := text.find(part, position)) < 0:
            return False
        position = found + len(part)
    return True


def _instead(quote: str, place: Place) -> str:
    opening = _squeezed(quote.strip().splitlines()[:1])
    for number, line in enumerate(place.files.lines(place.file), 1):
        elsewhere = replace(place, line=number, end_line=None)
        if opening in _squeezed([line]) and _holds(quote, elsewhere):
            return f"; it starts on line {number}"
    return f", which reads `{clip(_squeezed(place.shown), 120)}`" if place.line else ""
