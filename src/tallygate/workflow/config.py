"""Snakemake's `config`, checked against the schemas in `rules/config/` and the registry."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tallygate.core.conformance import violation_of
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.producer import Option
from tallygate.flow import registry
from tallygate.flow.keys import PACKAGE

SECTION = "tallygate"


def _properties(options: Mapping[str, Option]) -> Json:
    properties: Json = {
        name: {"type": "boolean" if option.kind == "switch" else "string"}
        for name, option in options.items()
    }
    for path in sorted((PACKAGE / "rules/config").glob("*.schema.json")):
        properties |= json.loads(path.read_bytes())["properties"]
    return properties


class Config:
    """Our keys. In another workflow they stand under `tallygate`, or else among its own."""

    def __init__(self, config: Mapping[str, Any], typed: Sequence[str], *, shared: bool) -> None:
        """`typed` are the words after `--config`."""
        section = config.get(SECTION)
        is_apart = isinstance(section, Mapping)
        ours = section if isinstance(section, Mapping) else config
        named = str(ours.get("extensions") or "").replace(",", " ").split()
        self.options = registry.options(tuple(sorted(named)))
        """Those of the producers, with the ones of the extensions that the config names."""
        self._properties = _properties(self.options)
        self._is_shared = shared and not is_apart
        # Snakemake reads `base=1.10` or `base=0123456` as a number, so text is taken as typed.
        as_typed = {} if is_apart else dict(word.split("=", 1) for word in typed if "=" in word)
        self._values = {
            name: self._converted(name, value, as_typed)
            for name, value in ours.items()
            if value not in (None, "")
        }

    def _converted(self, name: str, value: object, as_typed: dict[str, str]) -> object:
        kind = self._properties.get(name, {}).get("type")
        if kind == "string" and isinstance(value, int | float):
            return as_typed.get(name, value)
        if kind == "string" and isinstance(value, Path):
            return str(value)
        if kind == "boolean" and isinstance(value, str):
            return {"true": True, "false": False}.get(value.lower(), value)
        return value

    def require_valid(self) -> None:
        """Among another workflow's keys, each of ours is checked only when it is used."""
        if not self._is_shared:
            self._check(self._values)

    def _check(self, values: Json) -> None:
        schema = {"type": "object", "properties": self._properties, "additionalProperties": False}
        if violation := violation_of(values, schema):
            remedy = f"Its keys are {', '.join(sorted(self._properties))}."
            if self._is_shared:
                remedy = f"If that key is your workflow's own, put ours under `{SECTION}:`."
            raise UsageError(f"the config is not valid: {violation}", remedy)

    def get(self, name: str, default: Any = None) -> Any:
        if name in self._values and (self._is_shared or name == "out"):
            self._check({name: self._values[name]})
        return self._values.get(name, default)

    def given(self, *names: str) -> Json:
        return {name: self.get(name) for name in names if name in self._values}

    def path(self, name: str) -> Path | None:
        return Path(value).expanduser() if (value := self.get(name)) else None

    def listed(self, name: str) -> list[str]:
        """The values of a key that takes several, with commas between."""
        return [word.strip() for word in str(self.get(name, "")).split(",") if word.strip()]
