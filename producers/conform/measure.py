"""One fact for each artifact: the schema that it was held against, and where it departs."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from tallygate.core.documents import sha256
from tallygate.core.edits import Edit, within_limit
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import Evidence, Fact, FactReport
from tallygate.core.formats import FormatError
from tallygate.core.secrets import redact
from tallygate.core.text import clip, counted, decode
from tallygate.producers.conform.documents import read_document
from tallygate.producers.conform.facts import CONFORMANCE, Conformance, Departure
from tallygate.producers.conform.meaning import CHECKS, Place

KIND = CONFORMANCE.name
SCHEMAS = Path(__file__).parent / "schemas"
MOST_ERRORS = 20


@dataclass(frozen=True)
class Schema:
    name: str
    digest: str
    validator: Draft202012Validator


@cache
def schema_of(kind: str) -> Schema:
    """From `KIND.DIGEST.json`, so that an old result names the very rules that gave it."""
    file = next(SCHEMAS.glob(f"{kind}.*.json"))
    data = file.read_bytes().replace(b"\r\n", b"\n")
    if file.name != (name := f"{kind}.{sha256(data)[:12]}.json"):
        raise CannotMeasure(f"the schema {file.name} was edited", f"Restore it, or call it {name}.")
    return Schema(name, sha256(data), Draft202012Validator(json.loads(data)))


def measure(artifacts: Iterable[tuple[str, Edit]]) -> FactReport:
    report = FactReport()
    for kind, edit in artifacts:
        report.facts += [_fact(kind, each) for each in within_limit([edit], report, KIND)]
    report.evaluated.append({"kind": KIND, "count": len(report.facts)})
    return report


def _fact(kind: str, edit: Edit) -> Fact[Conformance]:
    schema = schema_of(kind)
    try:
        errors, parses = _errors(kind, edit), True
    except FormatError as error:
        errors, parses = [{"line": error.line, "message": clip(redact(str(error)))}], False
    departs = f"departs in {counted(len(errors), 'place')} from" if errors else "fits"
    return CONFORMANCE.fact(
        statement=f"{edit.path} {departs} the {kind} format",
        evidence=Evidence(edit.path),
        command="tallygate harness conform",
        method="static",
        detail={
            "format": kind,
            "schema": schema.name,
            "schemaSha256": schema.digest,
            "parses": parses,
            "errors": errors,
        },
    )


def _errors(kind: str, edit: Edit) -> list[Departure]:
    document = read_document(edit.path, decode(edit.data))
    try:
        found = islice(schema_of(kind).validator.iter_errors(document.data), MOST_ERRORS)
        problems = [_problem(best_match([error])) for error in found]
        if not problems and kind in CHECKS:
            problems = list(islice(CHECKS[kind](document.data), MOST_ERRORS))
    except RecursionError as error:
        raise FormatError("nested too deeply") from error
    errors = []
    for place, message in sorted(set(problems), key=str):
        named = f"{'.'.join(map(str, place))}: {message}" if place else message
        errors.append(Departure(line=document.line_of(place), message=clip(redact(named))))
    return errors


def _problem(error: ValidationError) -> tuple[Place, str]:
    """The value is left out: configuration holds passwords."""
    wanted = error.schema.get("description") if isinstance(error.schema, dict) else None
    if error.validator in ("required", "additionalProperties"):
        message = error.message
    elif wanted and error.validator != "type":
        message = f"must be {wanted}"
    else:
        message = error.message.replace(repr(error.instance), "the value", 1)
    return tuple(error.absolute_path), message
