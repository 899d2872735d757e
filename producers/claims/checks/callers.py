"""Whether prose such as "nothing calls `export`" or "its only caller" holds.

A search knows names and not types. So only a call that can hardly mean another function refutes
such a statement, and only a name that occurs nowhere else bears it out.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from tallygate.analysis.functions import Function, functions_in
from tallygate.analysis.syntax import Source, parse
from tallygate.core.errors import CannotMeasure
from tallygate.core.text import clip
from tallygate.producers.claims import phrases
from tallygate.producers.claims.checks.absence import Found, is_cited, listed, unsearched
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.model import Check, Citation
from tallygate.producers.claims.reading.citations import locations_in
from tallygate.producers.claims.running.search import Searches
from tallygate.producers.claims.subject import Subject
from tallygate.search.answer import Match
from tallygate.search.query import Query

_CALL_NODE = re.compile("call|invocation|new_expression|object_creation")
_DISTINCTIVE = re.compile(r"[a-z\d]_[a-z]|[a-z][A-Z]")
_PROOF = re.compile(r"(^|/)pocs?[_./-]", re.IGNORECASE)


@dataclass(frozen=True)
class _Use:
    match: Match
    role: Literal["definition", "call", "mention"]
    receiver: str = ""
    """What stands before the dot of a call, or `?` if that is no plain name."""
    inside: Function | None = None


class Callers:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.searches = subject, Searches(subject)

    def __call__(self, grounding: Grounding) -> Iterator[Check]:
        for text in grounding.claim.statements():
            for stated in phrases.callers_denied(text):
                try:
                    yield self._compare(stated, text, grounding)
                except CannotMeasure as error:
                    yield unsearched(f'"{clip(stated.words, 100)}"', error)

    def _compare(self, stated: phrases.NoCallers, text: str, grounding: Grounding) -> Check:
        said = f'"{clip(stated.words, 100)}"'
        *qualifiers, name = re.split(r"\.|::", stated.name)
        answer = self.searches.answer(Query(rf"\b{name}\b", regex=True))
        found = Found(answer, self.searches.prefix)
        uses = list(self._uses(name, found.matches, grounding))
        definitions = [each for each in uses if each.role == "definition"]
        # A function that only calls itself is still not reached.
        outside = [
            each
            for each in uses
            if each.role != "definition" and not (each.inside and each.inside.name == name)
        ]
        cited = [*grounding.claim.evidence, *locations_in(text)]
        admitted = [e for e in outside if stated.but_some and self._is_admitted(e, text, cited)]
        others = [each for each in outside if each not in admitted]
        calls = [each.match for each in others if _is_certain(each, name, qualifiers, definitions)]
        # Unless the caller that is meant is known, any of these may be that one.
        if calls and (not stated.but_some or any(each.role == "call" for each in admitted)):
            statement = f"the report says {said}, but {name} is called at {listed(calls)}"
            return found.check("refuted", statement, "absence-contradicted")
        if others or not answer.complete:
            why = f"{name} occurs at {listed([e.match for e in others])}" if others else found.gaps
            return found.check("unknown", f"{said} was not borne out, as {why}", "absence-unknown")
        but = f", but for {listed([each.match for each in admitted])}" if admitted else ""
        statement = f"outside tests and documents, nothing in {found.searched} uses {name}{but}"
        return found.check("established", statement)

    def _uses(self, name: str, matches: list[Match], grounding: Grounding) -> Iterator[_Use]:
        proof = grounding.claim.reproduce.split()
        for file, lines in groupby(matches, lambda each: each.file):
            if (
                self.subject.role_of(file) in ("test", "docs")
                or file in proof
                or _PROOF.search(file)
            ):
                continue
            source = parse(file, self.subject.files.read(file))
            functions = functions_in(source) if source else []
            rows = source.data.split(b"\n") if source else []
            for match in lines:
                around = [each for each in functions if each.line <= match.line <= each.end_line]
                inside = around[-1] if around else None
                receiver = _receiver(source, rows, match.line, name) if source else None
                if receiver is not None:
                    yield _Use(match, "call", receiver, inside)
                elif (
                    inside and inside.name == name and match.line <= inside.body.start_point[0] + 1
                ):
                    yield _Use(match, "definition", inside=inside)
                else:
                    yield _Use(match, "mention", inside=inside)

    def _is_admitted(self, use: _Use, text: str, cited: list[Citation]) -> bool:
        """Whether the statement points to it: by a line of its function, or by a name."""
        files, inside = self.subject.files, use.inside
        names = re.findall(r"[\w./-]*\w(?![\w./-]*:L?\d)", text)
        if any(use.match.file in files.find(each) for each in names if "." in each):
            return True
        here = [each for each in cited if use.match.file in files.find(each.file)]
        if inside is None:
            # An import, in a file that the statement cites.
            return is_cited(use.match, here, self.subject) or (bool(here) and use.role != "call")
        return any(each.rpartition(".")[2] == inside.name for each in names) or any(
            (each.line or 0) <= inside.end_line and inside.line <= (each.end_line or each.line or 0)
            for each in here
        )


def _receiver(source: Source, rows: list[bytes], line: int, name: str) -> str | None:
    """Of the first call of that name on a line, or None if there is no such call."""
    pattern = rb"(?:(\w*)(\??\.|::|->))?\b(%s)\s*\(" % name.encode()
    for found in re.finditer(pattern, b"".join(rows[line - 1 : line])):
        start, end = ((line - 1, column) for column in found.span(3))
        node = source.tree.root_node.descendant_for_point_range(start, end)
        if node is None or source.text(node) != name:
            continue
        while node.parent and node.parent.end_point == node.end_point:
            node = node.parent
        if node.parent and _CALL_NODE.search(node.parent.type):
            return (found[1].decode() or "?") if found[2] else ""
    return None


def _is_certain(use: _Use, name: str, qualifiers: list[str], definitions: list[_Use]) -> bool:
    if use.role != "call":
        return False
    if qualifiers and use.receiver == qualifiers[-1]:
        return True
    if len(definitions) != 1:
        return not definitions and not qualifiers and not use.receiver
    home, function = definitions[0].match.file, definitions[0].inside
    is_method = function is not None and function.qualified_name != name
    if use.receiver in ("self", "this") or not use.receiver:
        # A bare `open(...)` in another file is not the method of that name.
        return use.match.file == home or not is_method or bool(_DISTINCTIVE.search(name))
    module = posixpath.splitext(posixpath.basename(home))[0]
    return use.receiver == module or bool(_DISTINCTIVE.search(name))
