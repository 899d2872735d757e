"""Reads an adjudicator's report, and writes one for the adjudicators that come with tallygate.

A replay reads recorded reports again, so what counts as valid may change only together with
the format version of a round.
"""

import re
from dataclasses import dataclass

TRUE, FALSE, INCONCLUSIVE = VERDICTS = ("TRUE POSITIVE", "FALSE POSITIVE", "INCONCLUSIVE")
SIZE_LIMIT = 1 << 20

_BLOCKS = ("GATES", "REASONING", "CONTEXT DECLARATION")
_MARKUP = re.compile(r"^[\s>#+-]+|[*`]")
_FENCE = re.compile(r"`{3,}|~{3,}")
_VERDICT_LINE = re.compile(r"VERDICT\s?[:：](.*)", re.IGNORECASE)
_HEADER = re.compile(r"BUG\s+(?:#\s*)?\d+[\s:：.—–-]*(.*)", re.IGNORECASE)
_HEADING = re.compile(rf"({'|'.join(_BLOCKS)}|VERDICT)\s*([:：]|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    verdict: str | None = None
    finding: str | None = None
    """The part for the claims gate."""
    problem: str = ""


def verdict_in(text: str) -> str | None:
    """The verdict that a text opens with, in any case and with any separator."""
    words = " ".join(re.sub("[_-]", " ", text).upper().split())
    return next((verdict for verdict in VERDICTS if words.startswith(verdict)), None)


def _verdicts_named(text: str) -> set[str]:
    words = re.sub("[_-]", " ", text).upper()
    return {verdict for verdict in VERDICTS if verdict in words}


def read_report(text: str) -> Reading:
    if not text.strip():
        return Reading(problem="the report is empty")
    written = text.splitlines()
    lines = _without_scripts(written, [_MARKUP.sub("", line).strip() for line in written])
    stated = {n: found[1] for n, line in enumerate(lines) if (found := _VERDICT_LINE.match(line))}
    # Prose may open a line with "Verdict:". It counts only where there is no line in capitals.
    stated = {n: rest for n, rest in stated.items() if lines[n].startswith("VERDICT")} or stated
    if len(stated) != 1:
        return Reading(problem=f"{len(stated)} lines start with VERDICT:, and one must")
    [(verdict_line, statement)] = stated.items()
    verdict = verdict_in(statement)
    if verdict is None or _verdicts_named(statement) != {verdict}:
        return Reading(problem="the VERDICT line does not name one verdict")
    if absent := [block for block in _BLOCKS if block not in text.upper()]:
        return Reading(problem=f"the report has no {' and no '.join(absent)}")

    headers = {
        n: named
        for n, line in enumerate(lines)
        if (found := _HEADER.match(line)) and (named := verdict_in(found[1]))
    }
    if not headers:
        rest = "\n".join(line for n, line in enumerate(written) if n != verdict_line).upper()
        if any(word in rest for word in VERDICTS):
            return Reading(problem="a verdict is named outside the VERDICT line")
        return Reading(verdict)
    if list(headers.values()) != [verdict]:
        return Reading(
            problem="the report must hold one finding, with the verdict of its last line"
        )
    [start] = headers
    end = next((n for n in range(start, len(lines)) if _HEADING.match(lines[n])), len(lines))
    # A heading GATES may stand inside the finding, above its gate lines.
    if end < len(lines) and lines[end].upper().startswith("GATES"):
        end = next((n for n in range(end + 1, len(lines)) if _HEADING.match(lines[n])), len(lines))
    return Reading(verdict, "\n".join(written[start:end]) + "\n")


def _without_scripts(written: list[str], lines: list[str]) -> list[str]:
    """The fenced block of a `Script:` may hold any words, so its lines are blanked."""
    kept, last, start, fence = list(lines), "", 0, ""
    for number, line in enumerate(each.strip() for each in written):
        if fence and line.startswith(fence) and not line.strip(fence[0]):
            kept[start:number], fence = [""] * (number - start), ""
        elif not fence and (opening := _FENCE.match(line)) and last.lower().startswith("script:"):
            start, fence = number, opening[0]
        last = (lines[number] or line) if line else last
    return kept


def write_report(verdict: str, claim: str, fields: list[str], reasoning: str, context: str) -> str:
    finding = "\n  ".join([f"BUG #1 {verdict} — {claim}", *fields])
    return (
        f"GATES\n\n{finding}\n\nREASONING\n\n{reasoning}\n\n"
        f"CONTEXT DECLARATION\n\n{context}\n\nVERDICT: {verdict}\n"
    )
