"""An answer as replies of a size that an agent can read."""

import re

from tallygate.core.documents import Json, digest_of
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.secrets import redact
from tallygate.search.answer import NOT_TEXT, Answer, Match
from tallygate.search.matching.matcher import Matcher

REPLY_VERSION = 1
PAGE_MATCHES = 100
LINE_CHARACTERS = 400
LISTED_NOT_TEXT = 50


def whole(answer: Answer) -> Json:
    matches = [match._asdict() for match in answer.matches]
    return _reply(answer, matches, answer.certificate, 0)


def page(answer: Answer, cursor: str | None = None, limit: int = PAGE_MATCHES) -> Json:
    offset = _offset(answer, cursor) if cursor else 0
    matches = [shown(answer, match) for match in answer.matches[offset : offset + limit]]
    reply = _reply(answer, matches, abridged(answer.certificate), offset)
    if offset + limit < len(answer.matches):
        reply["nextCursor"] = f"{offset + limit}-{_binding(answer)}"
    return reply


def _reply(answer: Answer, matches: list[Json], certificate: Json, offset: int) -> Json:
    return {
        "schemaVersion": REPLY_VERSION,
        "matches": matches,
        "offset": offset,
        "complete": answer.complete and len(matches) == len(answer.matches),
        "certificate": certificate,
        "how": answer.how,
    }


def shown(answer: Answer, match: Match) -> Json:
    """A long line is cut to the part around its first match."""
    if len(match.text) <= LINE_CHARACTERS:
        return match._asdict()
    # Half of a secret would no longer be recognised.
    text = redact(match.text, None, match.file)
    line = text.encode()
    column = len(line[: max(0, Matcher(answer.query).first(line))].decode(errors="ignore"))
    start = max(0, min(column - LINE_CHARACTERS // 4, len(text) - LINE_CHARACTERS))
    return match._asdict() | {"text": text[start : start + LINE_CHARACTERS], "clipped": True}


def abridged(certificate: Json) -> Json:
    """Names every gap, but not each of a thousand images."""
    harmless = [each for each in certificate["skipped"] if each["reason"] in NOT_TEXT]
    if not (unlisted := {each["file"] for each in harmless[LISTED_NOT_TEXT:]}):
        return certificate
    listed = [each for each in certificate["skipped"] if each["file"] not in unlisted]
    return certificate | {"skipped": listed, "skippedUnlisted": len(unlisted)}


def _binding(answer: Answer) -> str:
    return digest_of([answer.certificate[key] for key in ("snapshot", "scope", "semantics")])[:24]


def _offset(answer: Answer, cursor: str) -> int:
    if not (found := re.fullmatch("([0-9]{1,9})-([0-9a-f]{24})", cursor.strip())):
        raise UsageError(f"'{cursor}' is not a cursor", "Pass the one from the previous page.")
    if found[2] != _binding(answer) or int(found[1]) >= len(answer.matches):
        raise CannotMeasure(
            "the cursor belongs to another snapshot or query, so its pages would not fit together",
            "Search again from the first page.",
        )
    return int(found[1])
