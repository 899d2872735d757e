"""Checks a saved reply by searching again, without the index."""

import json
from pathlib import Path
from typing import Any

from tallygate.core.documents import Json
from tallygate.core.errors import MALFORMED, CannotMeasure, UsageError
from tallygate.core.output import shown_document
from tallygate.core.text import decode
from tallygate.search.answer import CERTIFICATE_VERSION, Answer
from tallygate.search.pages import abridged, shown
from tallygate.search.query import Query, Scope
from tallygate.search.searcher import Searcher

_PARTS = {
    "snapshot": "the files in scope are not those that were certified",
    "status": "the status differs",
    "counts": "the counts differ",
    "skipped": "the skipped files differ",
    "matchesSha256": "the matches differ",
}


def replay(data: bytes, name: str, folder: Path, revision: str | None = None) -> Json:
    """`data` is a reply, or its certificate alone. `revision` stands in for a working tree."""
    try:
        reply = json.loads(decode(data))
        stated = reply.get("certificate", reply)
        query, commit = _query_of(stated, name), stated["snapshot"].get("commit")
        _typed(str, stated["snapshot"]["root"], commit or "")
        _typed(list, reply.get("matches", []))
        _typed(int, reply.get("offset", 0))
    except (*MALFORMED, UsageError) as error:
        raise CannotMeasure(
            f"{name} is not a search certificate",
            "Save one with `tallygate search PATTERN --json`.",
        ) from error
    with Searcher(folder) as searcher:
        answer = searcher.scan(query, revision or commit)
    derived = abridged(answer.certificate) if "skippedUnlisted" in stated else answer.certificate
    if not commit and stated["snapshot"].get("source") in ("worktree", "folder"):
        # Files on disk may since have been committed, or unpacked from an archive.
        snapshot = {"source": stated["snapshot"]["source"], "root": derived["snapshot"]["root"]}
        derived = derived | {"snapshot": snapshot}
    differences = [
        _PARTS.get(key, f"{key} differs")
        for key in dict.fromkeys((*_PARTS, *derived, *stated))
        if stated.get(key) != derived.get(key)
    ]
    if reply is not stated:
        differences += _differences_of_reply(reply, answer)
    return {
        "schemaVersion": CERTIFICATE_VERSION,
        "status": "broken" if differences else "verified" if answer.complete else "partial",
        "differences": differences,
        "certificate": answer.certificate,
    }


def _query_of(certificate: Json, name: str) -> Query:
    if (version := certificate["schemaVersion"]) != CERTIFICATE_VERSION and type(version) is int:
        raise CannotMeasure(f"{name} is a certificate of version {version}", "Upgrade tallygate.")
    semantics, scope = certificate["semantics"], certificate["scope"]
    lists = [semantics["kinds"], scope["dirs"], scope["globs"], scope["excludes"]]
    _typed(list, *lists)
    _typed(str, semantics["pattern"], *(each for values in lists for each in values))
    _typed(bool, semantics["ignoreCase"])
    kinds, *where = map(tuple, lists)
    regex = {"literal": False, "re2": True}[semantics["syntax"]]
    return Query(semantics["pattern"], regex, semantics["ignoreCase"], kinds, Scope(*where))


def _typed(kind: type, *values: Any) -> None:
    if any(type(value) is not kind for value in values):
        raise TypeError(kind)


def _differences_of_reply(reply: Json, answer: Answer) -> list[str]:
    listed, offset = reply.get("matches", []), max(0, reply.get("offset", 0))
    found = answer.matches[offset : offset + len(listed)]
    forms = [[match._asdict() for match in found], [shown(answer, match) for match in found]]
    # A reply is blanked as it is printed.
    forms += [shown_document(form) for form in forms]
    equal = all(each in allowed for each, *allowed in zip(listed, *forms, strict=False))
    has_more = offset + len(listed) < len(answer.matches)
    if not equal or len(found) != len(listed) or has_more != ("nextCursor" in reply):
        return ["the reply's lines are not those that match"]
    if reply.get("complete") != (answer.complete and len(listed) == len(answer.matches)):
        return ["the reply misstates whether it is complete"]
    return []
