"""Report which pinned upstream formats have not been checked lately.

usage: tallygate harness currency [--pins FILE] [--today YYYY-MM-DD] [--json]

Works offline. The default pins are the formats that the harness commands follow.
Exit 0 whatever is stale, 2 unreadable pins.

example:
  tallygate harness currency --pins pins.json --today 2027-03-01
"""

from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from tallygate.core.documents import Json, schema_violation
from tallygate.core.errors import UsageError
from tallygate.harness.arguments import Parser
from tallygate.harness.project import parse_json, read_given
from tallygate.harness.rows import print_json, tell

_BUNDLED = Path(__file__).parents[1] / "data/pins.json"
_DEFAULT_WINDOW = 90
_WINDOW = "staleness_window_days"
_DAYS = {"type": ["integer", "null"], "minimum": 0}
_SCHEMA = {
    "type": "object",
    "required": ["pins"],
    "properties": {
        f"default_{_WINDOW}": _DAYS,
        "staleness_classes": {
            "type": "object",
            "additionalProperties": {"type": "object", "properties": {_WINDOW: _DAYS}},
        },
        "pins": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["identity"],
                "properties": {"class": {"type": ["string", "null"]}, _WINDOW: _DAYS},
            },
        },
    },
}


def main(argv: list[str]) -> int:
    parser = Parser("currency")
    parser.add_argument("--pins", default=_BUNDLED)
    parser.add_argument("--today")
    arguments = parser.parse_args(argv)
    today = _day(arguments.today) if arguments.today else datetime.now(UTC).date()
    if today is None:
        raise UsageError(f"--today is '{arguments.today}'", "Write it as YYYY-MM-DD.")
    document = parse_json(read_given(arguments.pins), arguments.pins)
    if violation := schema_violation(document, _SCHEMA):
        raise UsageError(f"{arguments.pins} is not a list of pins: {violation}", "Correct it.")
    pins = [_aged(pin, document, today) for pin in document["pins"]]
    by_class: Json = {}
    for pin in pins:
        counts = by_class.setdefault(
            pin.get("class") or "unclassed",
            dict.fromkeys(("total", "current", "stale", "unknown"), 0),
        )
        counts["total"] += 1
        counts[pin["status"].partition("-")[0]] += 1
    stale = sum(pin["status"] == "stale" for pin in pins)
    if arguments.json:
        head = {"report": "currency/v1", "generated_for": today.isoformat(), "advisory": True}
        print_json(head | {"pins": pins, "by_class": by_class, "stale_count": stale})
        return 0
    for pin in pins:
        age = "" if pin["age_days"] is None else f": {pin['age_days']} of {pin['window_days']} days"
        name = f"{pin['identity']} {pin.get('pinned_version', '')}".strip()
        tell(f"{pin['status']:<19}{name}{age}", as_json=False)
    tell(f"currency: {stale} of {len(pins)} stale on {today}", as_json=False)
    return 0


def _day(text: object) -> date | None:
    with suppress(ValueError):
        return datetime.fromisoformat(str(text).strip()).date()
    return None


def _aged(pin: Json, document: Json, today: date) -> Json:
    windows = (
        pin.get(_WINDOW),
        document.get("staleness_classes", {}).get(pin.get("class"), {}).get(_WINDOW),
        document.get(f"default_{_WINDOW}"),
        _DEFAULT_WINDOW,
    )
    window = next(days for days in windows if days is not None)
    checked = _day(pin.get("checked_at"))
    age = (today - checked).days if checked else None
    status = "unknown-checked_at" if age is None else "stale" if age > window else "current"
    return pin | {"age_days": age, "window_days": window, "status": status}
