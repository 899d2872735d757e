"""JSON Schemas of the facts' details, made from their types: `python -m tallygate.flow.schemas`."""

import msgspec

from tallygate.core.documents import SCHEMAS, Json, canonical
from tallygate.core.producer import Producer
from tallygate.flow import registry

DETAILS = SCHEMAS / "details"


def detail_schema(producer: Producer) -> Json:
    """A schema for one of the producer's facts, which holds its `detail` to its `kind`."""
    types = [(kind.name, detail) for kind in producer.kinds for detail in kind.details]
    references, definitions = msgspec.json.schema_components([detail for _, detail in types])
    by_kind: dict[str, list[Json]] = {}
    for (name, _), reference in zip(types, references, strict=True):
        by_kind.setdefault(name, []).append(reference)
    for definition in definitions.values():
        definition["required"] = sorted(definition.get("required", []))
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A fact of {producer.name}",
        "anyOf": [
            {"properties": {"kind": {"const": name}, "detail": {"anyOf": details}}}
            for name, details in by_kind.items()
        ],
        "$defs": definitions,
    }


if __name__ == "__main__":
    DETAILS.mkdir(exist_ok=True)
    for name, each in registry.producers().items():
        (DETAILS / f"{name}.schema.json").write_bytes(canonical(detail_schema(each)))
