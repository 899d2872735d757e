"""istanbul, c8 and V8."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from msgspec import Raw, json

from tallygate.core.documents import Json
from tallygate.producers.coverage.formats.outline import is_object
from tallygate.producers.coverage.formats.values import NotAReport, count_of, name_of
from tallygate.producers.coverage.model import Counter, Coverage


def _place(value: Any) -> int | None:
    return None if value is None else int(value)


def read_istanbul(entries: dict[str, Raw]) -> Coverage:
    coverage = Coverage("istanbul")
    for path, raw in entries.items():
        entry = json.decode(raw) if is_object(raw) else {}
        # istanbul's own wrapper.
        entry = entry.get("data", entry)
        if "fnMap" not in entry or "f" not in entry:
            raise NotAReport("this JSON has no line or function counts")
        if "all" in entry and "hash" not in entry:
            coverage.format = "c8"
        file = coverage.file(path)
        for key, function in entry["fnMap"].items():
            place = function.get("decl") or function.get("loc") or {}
            start = place.get("start") or {"line": function.get("line")}
            line, column = _place(start["line"]), _place(start.get("column"))
            count = count_of(entry["f"][key])
            if function["name"] != "(empty-report)":
                name = name_of(function["name"])
                file.counters.append(Counter(name, count, line, column))
        for key, statement in entry.get("statementMap", {}).items():
            file.hit(int(statement["start"]["line"]), count_of(entry["s"][key]))
    return coverage


def read_v8(scripts: Iterable[Json]) -> Coverage:
    coverage = Coverage("v8")
    for script in scripts:
        url = script["url"]
        # The runtime's own scripts have names that collide with the project's.
        if not re.match(r"file://|https?://|/|[A-Za-z]:[\\/]", url):
            continue
        file = coverage.file(unquote(re.sub(r"^\w+://[^/]*|\?.*$", "", url)))
        for position, function in enumerate(script["functions"]):
            whole, name = function["ranges"][0], function["functionName"]
            if position == 0 and not name and whole["startOffset"] == 0:
                file.length = int(whole["endOffset"])
            elif not name.startswith("<"):
                offset = int(whole["startOffset"])
                file.counters.append(
                    Counter(name_of(name), count_of(whole["count"]), offset=offset)
                )
    return coverage
