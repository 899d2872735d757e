"""Whether what a claim says about the tests is what coverage measured."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tallygate.core.text import clip
from tallygate.producers.claims import phrases
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.model import Check
from tallygate.producers.claims.reading.citations import locations_in
from tallygate.producers.claims.subject import Subject
from tallygate.producers.coverage.measure import CoveredSources
from tallygate.producers.coverage.model import Answer
from tallygate.producers.coverage.readers import read_coverage

# A name that is written as code. A plain word such as "export" may be just a word.
_SYMBOL = re.compile(
    r"`([A-Za-z_][\w.:]*)(?:\(\))?`|\b([A-Za-z_][\w.]*)\(\)|\b([A-Za-z]\w*(?:_\w|[a-z][A-Z])\w*)"
    r"|\b(?:function|method|covers?|exercises?|invokes?|calls?) ([A-Za-z_]\w*)"
    r"|\b([A-Za-z_]\w*) is (?:fully |never )?(?:covered|tested|invoked|called)",
    re.ASCII,
)


@dataclass
class Testing:
    subject: Subject

    @cached_property
    def _covered(self) -> CoveredSources | None:
        path, files = self.subject.coverage, self.subject.files.files
        return CoveredSources(read_coverage(path), files, self.subject.measured) if path else None

    def __call__(self, grounding: Grounding) -> Iterator[Check]:
        for text in grounding.claim.statements():
            for clause in phrases.clauses(text):
                if phrases.says_never_invoked(clause):
                    yield self._compare(clause, text, grounding, "never-invoked")
                elif phrases.says_covered(clause):
                    yield self._compare(clause, text, grounding, "entered")

    def _compare(self, clause: str, text: str, grounding: Grounding, state: str) -> Check:
        said = f'"{clip(clause, 100)}"'
        if self._covered is None:
            why = self.subject.stale_coverage or "there is no coverage report"
            statement = f"{said} was not checked, as {why}"
            return Check("statement", "unknown", statement, "coverage-not-measured")
        meant = self._meant(self._covered, clause, text, grounding)
        known = [(path, answer) for path, answer in meant if answer.state != "unknown"]
        if not known:
            statement = f"{said} was not checked, as the coverage report lacks that function"
            return Check("statement", "unknown", statement, "coverage-not-measured")
        # It must hold for every function that is named, and for one of each set of namesakes.
        borne_out = {answer.name for _, answer in known if answer.state == state}
        wrong = [pair for pair in known if pair[1].name not in borne_out]
        path, answer = (wrong or known)[0]
        query = shlex.join([f"--file={path}", f"--symbol={answer.name}"])
        command = f'tallygate coverage --coverage "$COVERAGE" {query}'
        did = "never invoked" if answer.state == "never-invoked" else "entered"
        measured = f"the measured tests {did} {answer.name}"
        if not wrong:
            return Check("statement", "established", measured, command=command)
        statement = f"the report says {said}, but {measured}"
        return Check("statement", "refuted", statement, "coverage-contradicted", command=command)

    def _meant(
        self, covered: CoveredSources, clause: str, text: str, grounding: Grounding
    ) -> list[tuple[str, Answer]]:
        """The functions named nearest to the statement, or else those at the evidence."""
        for words in (clause, text):
            names = dict.fromkeys("".join(groups) for groups in _SYMBOL.findall(words))
            named = [pair for name in names for pair in covered.find(name)]
            named = [pair for pair in named if self.subject.role_of(pair[0]) != "test"]
            cited = [(each.file, each.line) for each in locations_in(words)]
            nearby = [pair for pair in named if pair[0] in grounding.paths]
            if found := nearby or named or self._around(covered, cited):
                return found
        evidence = [(each.file, each.line) for each in grounding.claim.evidence]
        places = [(place.file, place.line) for place in grounding.places]
        return self._around(covered, evidence or places)[:1]

    def _around(
        self, covered: CoveredSources, places: list[tuple[str, int | None]]
    ) -> list[tuple[str, Answer]]:
        found = []
        for written, line in places:
            for path in self.subject.files.find(written)[:1]:
                functions = covered.functions(path) if self.subject.role_of(path) != "test" else []
                inside = [a for each, a in functions if each.line <= (line or 0) <= each.end_line]
                found += [(path, answer) for answer in inside[-1:]]
        return found
