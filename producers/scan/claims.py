"""Scanners' findings as claims that await adjudication."""

import re
from collections.abc import Iterable, Iterator

from tallygate.core.facts import AnyFact
from tallygate.core.files import FileSet
from tallygate.core.text import printable
from tallygate.producers.claims.model import AWAITING, GATES


def claims_from(findings: Iterable[AnyFact], files: FileSet) -> str:
    """A report for `tallygate gate`. A scanner's word settles none of the six gates."""
    lines = (line for pair in enumerate(findings, 1) for line in _claim(*pair, files))
    return "".join(f"{printable(line)}\n" for line in lines)


def _claim(number: int, finding: AnyFact, files: FileSet) -> Iterator[str]:
    place = finding.evidence
    is_ours = place.file in files.paths
    elsewhere = "" if is_ours or place.file == "." else f" (in {place.file}, which is not here)"
    # A scanner quotes the code, and what it quotes must not read as a claim of its own.
    words = re.sub(r"BUG(?= ?#)", "bug", finding.statement + elsewhere)
    yield f"BUG #{number} INCONCLUSIVE - {words}"
    if is_ours:
        yield (
            f"  Evidence: {place.file}:{place.line}" if place.line else f"  Evidence: {place.file}"
        )
    for gate, name in GATES.items():
        yield f"  Gate {gate} ({name}) NOT EVALUATED: {AWAITING}"
    yield ""
