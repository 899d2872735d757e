"""audit-profile/v1: a project's kinds, its gates, and how hard each is enforced."""

import os
from datetime import UTC, datetime
from pathlib import Path

from tallygate import __version__
from tallygate.core.documents import Json, schema_violation
from tallygate.core.errors import UsageError
from tallygate.core.formats import FormatError
from tallygate.core.policy import Policy
from tallygate.core.text import decode
from tallygate.harness.project import Project, parse_json, read_given
from tallygate.harness.rows import SIDES, hash_of
from tallygate.producers.conform.documents import read_yaml
from tallygate.producers.profile.classify import (
    APPLICABILITY,
    REGISTRY,
    gates_for,
    kinds_in,
    name_of,
)
from tallygate.producers.profile.survey import Survey

VERSION = "audit-profile/v1"
RUNNER = f"tallygate@{__version__}"
OVERRIDES = ".audit-harness.yml"

_DIMENSIONS = ["testing-depth", "conformance", "currency", "security", "hygiene", "skill-quality"]
_TEXTS = {"type": ["array", "null"], "items": {"type": "string"}}
_GATE_FIELDS = {
    "gate_id": {"type": "string", "pattern": f"^[a-z0-9-]+:({'|'.join(SIDES)}):[\\w.-]+$"},
    "dimension": {"enum": _DIMENSIONS},
    "applicability": {"enum": list(APPLICABILITY)},
    "enforcement": {"enum": ["blocking", "advisory", "disabled"]},
    "tool": {"type": "string"},
    "result_class_default": {"type": "string"},
}
_GATES = {
    "type": "array",
    "items": {
        "type": "object",
        "required": ["gate_id", "dimension", "applicability"],
        "properties": _GATE_FIELDS,
    },
}
_OVERLAY = {"type": "object", "properties": {"promote_to_required": _TEXTS | {"type": "array"}}}
_REGISTRY_SCHEMA = {
    "type": "object",
    "required": ["base", "classifications"],
    "properties": {
        "base": _GATES,
        "classifications": {"type": "object", "additionalProperties": _GATES},
        "overlays": {"type": "object", "additionalProperties": _OVERLAY},
    },
}
_PROFILE_SCHEMA = {
    "type": "object",
    "required": ["gates"],
    "properties": {"schema_version": {"const": VERSION}, "gates": _GATES},
}
_OVERRIDES_SCHEMA = {
    "type": "object",
    "properties": {"disable": {"type": "boolean"}}
    | dict.fromkeys(("classify_pins", "advisory", "disable_gates"), _TEXTS),
}


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _checked(document: Json, schema: Json, name: object, what: str) -> Json:
    if violation := schema_violation(document, schema):
        raise UsageError(f"{name} is not {what}: {violation}", "Correct it.")
    return document


def load_registry(path: Path | None) -> tuple[Json, str]:
    """With its hash."""
    data = read_given(path or REGISTRY)
    return _checked(parse_json(data, path), _REGISTRY_SCHEMA, path, "a registry"), hash_of(data)


def load_profile(name: str) -> Json:
    return _checked(parse_json(read_given(name), name), _PROFILE_SCHEMA, name, "a profile")


def classify(project: Project, registry_path: Path | None = None) -> Json:
    registry, registry_hash = load_registry(registry_path)
    overrides, override_hash = _overrides(project)
    found = {
        kind: {"kind": kind, "confidence": "detected", "signals": list(map(str, signs))}
        for kind, signs in kinds_in(Survey(project)).items()
    }
    for kind in overrides.get("classify_pins") or ():
        if kind not in (known := [*registry["classifications"], *registry.get("overlays", ())]):
            raise UsageError(f"{OVERRIDES} pins the kind '{kind}'", f"Use {', '.join(known)}.")
        found[kind] = {"kind": kind, "confidence": "declared", "signals": [OVERRIDES]}
    unresolved = []
    if not found.keys() - {"regulated"}:
        found["unknown"] = {"kind": "unknown", "confidence": "unresolved", "signals": []}
        reason = f"nothing shows a kind of project; name one under classify_pins in {OVERRIDES}"
        unresolved.append({"kind": "repo-type", "reason": reason})
    switched_off = bool(overrides.get("disable")) or os.environ.get("AUDIT_HARNESS_DISABLE") == "1"
    gates = [
        {field: gate[field] for field in _GATE_FIELDS if field in gate}
        | {"enforcement": "disabled" if switched_off else _enforce(gate, project.policy, overrides)}
        for gate in gates_for(found, registry)
    ]
    profile: Json = {
        "schema_version": VERSION,
        "subject": {"name": project.root.resolve().name, "commit_sha": project.commit or "0" * 40},
        "classifier": RUNNER,
        "registry_hash": registry_hash,
        "timestamp": now(),
        "classifications": [found[kind] for kind in sorted(found)],
        "dimensions": sorted({gate["dimension"] for gate in gates}),
        "gates": gates,
        "unresolved": unresolved,
    }
    if override_hash or switched_off:
        profile["overrides"] = {
            "source": OVERRIDES if override_hash else "AUDIT_HARNESS_DISABLE",
            "override_hash": override_hash or hash_of(b""),
            "kill_switch": switched_off,
        }
    return profile


def _overrides(project: Project) -> tuple[Json, str | None]:
    file = project.root / OVERRIDES
    if not file.is_file():
        return {}, None
    data = read_given(file)
    try:
        document = read_yaml(decode(data)).data or {}
    except FormatError as error:
        raise UsageError(f"{file}:{error.line} is {error}", "Correct it.") from error
    return _checked(document, _OVERRIDES_SCHEMA, file, "valid"), hash_of(data)


def _enforce(gate: Json, policy: Policy, overrides: Json) -> str:
    """Policy that makes one of tallygate's gates block is not lowered by the older settings."""
    if gate["applicability"] != "waived" and is_demanded(gate, policy):
        return "blocking"
    names = {gate["gate_id"], name_of(gate)}
    advisory = os.environ.get("AUDIT_HARNESS_ADVISORY", "").replace(",", " ").split()
    if gate["enforcement"] == "disabled" or names & set(overrides.get("disable_gates") or ()):
        return "disabled"
    lowered = names & {*advisory, *(overrides.get("advisory") or ())}
    return "advisory" if lowered else str(gate["enforcement"])


def is_demanded(gate: Json, policy: Policy) -> bool:
    def blocks(name: str) -> bool:
        return policy.gate_mode(name, "advise") == "block"

    name, required = name_of(gate), gate["applicability"] == "required"
    if gate["dimension"] == "conformance":
        return blocks("conform")
    if name == "crap-score":
        return blocks("crap")
    if gate["dimension"] == "testing-depth":
        return blocks("depth") and name in policy.setting("depth", "require", [name] * required)
    tools = policy.setting("scan", "tools", [gate.get("tool")] * required)
    return blocks("scan") and "tool" in gate and bool({gate["tool"], "all"} & set(tools))
