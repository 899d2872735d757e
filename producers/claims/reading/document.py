"""The JSON form of a report."""

import json
import re
import textwrap

from tallygate.core.documents import Json, load_schema, schema_violation
from tallygate.core.errors import CannotMeasure
from tallygate.core.text import clip
from tallygate.producers.claims.model import Citation, Claim, GateEntry, Guard, Quote
from tallygate.producers.claims.reading import lines
from tallygate.producers.claims.reading.citations import evidence_in

_REMEDY = "Correct it; `tallygate gate --schema` prints the schema."


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*[{\]])', text))


def claims_in_json(text: str) -> list[Claim]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CannotMeasure(f"the report is not valid JSON: {error}", _REMEDY) from error
    document = {"findings": document} if isinstance(document, list) else document
    if violation := schema_violation(document, load_schema("claims")):
        raise CannotMeasure(f"the report breaks its schema: {clip(violation)}", _REMEDY)
    if not document["findings"]:
        raise CannotMeasure("the report's list of findings is empty", "Add one.")
    return [_claim(number, each) for number, each in enumerate(document["findings"], 1)]


def _claim(position: int, finding: Json) -> Claim:
    given = {name: value for name, value in finding.items() if value is not None}
    number = int(given.get("number", position))
    claim = Claim(
        number=number,
        conclusion=lines.verdict_in(given["verdict"]),
        claim=given.get("claim", "").strip(),
        header=clip(f"BUG #{number} {given['verdict']}", 200),
        gates=[_gate(each) for each in given.get("gates", [])],
        all_passed=given.get("allGatesPassed", False),
        impact=given.get("impact", "").strip(),
        exploitability=given.get("exploitability", ""),
        dependencies=given.get("dependencies", []),
        absent=given.get("absent", []),
        reproduce=given.get("reproduce", "").strip(),
        expect=[each for each in _listed(given.get("expect", [])) if isinstance(each, str)],
        control=given.get("control", "").strip(),
        scripts=sorted(given.get("scripts", {}).items()),
    )
    for entry in _listed(given.get("evidence", [])):
        if isinstance(entry, str):
            claim.evidence += evidence_in(entry)
            continue
        first, last = (None if entry.get(key) is None else int(entry[key]) for key in _SPAN)
        cited = Citation(entry["file"], first, last, entry.get("commit"), entry.get("raw", ""))
        claim.evidence.append(cited)
        if entry.get("quote") is not None:
            claim.quotes.append(Quote(entry["quote"], [cited]))
    for entry in given.get("guards", []):
        at = next(iter(evidence_in(entry["at"])), None)
        claim.guards.append(Guard(at, textwrap.dedent(entry.get("unguarded") or "").strip("\n")))
    if "quote" in given:
        claim.quotes.append(Quote(given["quote"], claim.evidence[:1]))
    return claim


_SPAN = ("line", "endLine")


def _listed(value: Json | str | list[Json | str]) -> list[Json | str]:
    return [each for each in (value if isinstance(value, list) else [value]) if each]


def _gate(entry: Json) -> GateEntry:
    status, _ = lines.status_in(entry["status"]) or ("", "")
    name, reason = (entry.get(key) or "" for key in ("name", "reason"))
    return GateEntry(int(entry["number"]), name, status, reason.strip())
