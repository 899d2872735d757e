"""The lines that a change adds, marked by what the tests did with them."""

from collections import defaultdict
from typing import Literal, NamedTuple

from tallygate.report.questions import Facts, details_of

Mark = Literal["executed", "unexecuted", "survived", "plain"]
SIGNS: dict[Mark, str] = {"executed": "✓", "unexecuted": "✗", "survived": "!", "plain": " "}
LEGEND = "✓ executed, ✗ not executed, ! executed, and a mutant of it survives"


class MarkedLine(NamedTuple):
    number: int
    text: str
    mark: Mark
    """`plain` is a line on which no statement starts."""
    mutants: list[str]
    """What the line can be changed to with no test failing."""
    follows_gap: bool


class MarkedFile(NamedTuple):
    path: str
    lines: list[MarkedLine]
    summary: str

    @property
    def doubtful(self) -> list[MarkedLine]:
        return [line for line in self.lines if line.mark in ("unexecuted", "survived")]


def marked_files(facts: Facts) -> list[MarkedFile]:
    """Those with most to look at come first."""
    survivors: dict[tuple[str, int], list[str]] = defaultdict(list)
    for mutant in details_of(facts, "mutants", "mutant"):
        if mutant["outcome"] == "unnoticed":
            survivors[mutant["file"], mutant["line"]].append(mutant["became"])
    files = []
    for each in details_of(facts, "runs", "line_coverage"):
        marks: dict[int, Mark] = dict.fromkeys(each["executed"], "executed")
        marks |= dict.fromkeys(each["missed"], "unexecuted")
        lines: list[MarkedLine] = []
        for line in each.get("added", ()):
            number = line["number"]
            mutants = survivors.get((each["file"], number), [])
            mark = "survived" if mutants else marks.get(number, "plain")
            follows_gap = bool(lines) and lines[-1].number != number - 1
            lines.append(MarkedLine(number, line["text"], mark, mutants, follows_gap))
        summary = f"{len(each['executed'])} of {len(marks)} executed"
        if surviving := sum(len(line.mutants) for line in lines):
            summary += f", {surviving} surviving {'mutant' if surviving == 1 else 'mutants'}"
        files += [MarkedFile(each["file"], lines, summary)] if marks and lines else []
    return sorted(files, key=lambda file: -len(file.doubtful))
