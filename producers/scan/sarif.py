"""Reads the findings of a SARIF 2.1 file."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from tallygate.core.documents import Json
from tallygate.core.errors import MALFORMED, CannotMeasure
from tallygate.core.files import read_input
from tallygate.core.formats import DEEPEST
from tallygate.core.text import decode
from tallygate.producers.scan.scanners import Scanned
from tallygate.runner.programs import Reported

_LARGEST = 512 * 2**20


def read_sarif(path: Path, paths: Collection[str]) -> list[tuple[str, Scanned]]:
    """Each run, with the name of its tool. Locations become the project's `paths` if they can."""
    if path.is_file() and path.stat().st_size > _LARGEST:
        raise CannotMeasure(f"{path} is larger than 512 MiB", "Import one run at a time.")
    try:
        document = json.loads(decode(read_input(path, _LARGEST)))
        if not str(document["version"]).startswith("2.") or not document["runs"]:
            raise ValueError("it is of another version, or has no run")
        return [(str(run["tool"]["driver"]["name"]), _run(run, paths)) for run in document["runs"]]
    except MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise CannotMeasure(f"{path} is not SARIF 2.1: {cause}", "Export it again.") from error


def _run(run: Json, paths: Collection[str]) -> Scanned:
    # In SARIF, no list of results means that the tool did not get to the end.
    failed = run.get("results") is None or any(
        each.get("executionSuccessful") is False for each in run.get("invocations") or []
    )
    unread = [("", "the imported run did not finish. Run the tool again.")] if failed else []
    return Scanned(list(_results(run, paths)), unread=unread)


def _results(run: Json, paths: Collection[str]) -> Iterator[Reported]:
    rules = run["tool"]["driver"].get("rules") or []
    by_id = {rule.get("id"): rule for rule in rules}
    for result in run.get("results") or []:
        if not _stands(result):
            continue
        reference = result.get("rule") or {}
        index = result.get("ruleIndex", reference.get("index", -1))
        name = result.get("ruleId") or reference.get("id")
        rule = by_id.get(name, {}) if name else rules[index] if 0 <= index < len(rules) else {}
        place = (result.get("locations") or [{}])[0].get("physicalLocation") or {}
        line = (place.get("region") or {}).get("startLine")
        yield Reported(
            str(name or rule.get("id") or "unnamed"),
            _message(result["message"], rule),
            _file(place.get("artifactLocation") or {}, run, paths),
            line if isinstance(line, int) and line > 0 else None,
            str(
                result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
            ),
        )


def _stands(result: Json) -> bool:
    statuses = [each.get("status", "accepted") for each in result.get("suppressions") or []]
    return (
        result.get("kind") not in ("pass", "notApplicable", "informational")
        and result.get("baselineState") != "absent"
        and set(statuses) != {"accepted"}
    )


def _message(message: Json, rule: Json) -> str:
    template = rule.get("messageStrings", {}).get(
        message.get("id"), rule.get("shortDescription", {})
    )
    text = str(message.get("text") or message.get("markdown") or template.get("text", ""))
    arguments = {str(n): str(value) for n, value in enumerate(message.get("arguments") or [])}
    return re.sub(r"\{(\d+)\}", lambda slot: arguments.get(slot[1], slot[0]), text)


def _file(location: Json, run: Json, paths: Collection[str]) -> str:
    if "uri" not in location and location.get("index", -1) >= 0:
        location = run["artifacts"][location["index"]]["location"]
    if not location.get("uri"):
        return ""
    base = run.get("originalUriBaseIds", {}).get(location.get("uriBaseId"), {}).get("uri", "")
    uri = unquote(posixpath.join(base, location["uri"])).replace("\\", "/")
    parts = posixpath.normpath(re.sub(r"^file:/*", "/", uri)).split("/")
    is_relative = not base and parts[0] and not parts[0].endswith(":")
    # It may come from another machine, so the longest end that is one of our files wins.
    starts = range(1 if is_relative else len(parts))[-DEEPEST:]
    ends = ("/".join(parts[start:]) for start in starts)
    return next((end for end in ends if end in paths), unquote(location["uri"]))
