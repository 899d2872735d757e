"""What the terminal shows at the end of an audit."""

from collections.abc import Iterator
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.evidence import layout as names
from tallygate.report.terminal import Row, verdict_rows


def summary_rows(verdict: Json, out: Path, *, signed: bool) -> Iterator[Row]:
    yield from verdict_rows(verdict)
    yield f"report: {out / names.HTML}", ""
    state = "signed" if signed else "unsigned, as no key was given"
    yield f"evidence: {out / names.EVIDENCE} ({state})", ""
