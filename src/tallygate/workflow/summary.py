"""What the terminal shows at the end of an audit."""

import json
from collections.abc import Iterator
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.evidence import layout as names
from tallygate.report.terminal import Row, verdict_rows


def summary_rows(verdict: Json, out: Path, *, signed: bool) -> Iterator[Row]:
    files = {name: out / names.facts_file(name) for name in verdict["facts"]}
    facts = {name: json.loads(file.read_bytes()) for name, file in files.items() if file.exists()}
    yield from verdict_rows(verdict, facts)
    yield f"report: {out / names.HTML}", ""
    state = "signed" if signed else "unsigned, as no key was given"
    yield f"evidence: {out / names.EVIDENCE} ({state})", ""
