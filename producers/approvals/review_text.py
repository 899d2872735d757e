"""What the text of a review asks for. It has the words of the command `tallygate approve`."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

from tallygate.core.text import clip, with_line_feeds

_COMMAND = re.compile(r"(?:\$ +|/)?tallygate\s+approve(?:\s+(.*))?", re.IGNORECASE)
# Keyboards of phones and Macs turn two hyphens into a dash, and curl quotation marks.
_TYPOGRAPHY = str.maketrans({"\u201c": '"', "\u201d": '"'})
_DASH = re.compile(r"(?<!\S)[\u2013\u2014](?=(?:all|base|head|reason|run-tests)\b)")
# A report's command may have --run-tests, which only a terminal needs.
_FLAGS = ("--all", "--base", "--head", "--reason", "--run-tests")
_PLACEHOLDER = "TEXT"
_REASON_LIMIT = 2000


@dataclass
class Asked:
    """One line of a review."""

    fingerprints: list[str] = field(default_factory=list)
    everything: bool = False
    base: str = ""
    head: str = ""
    reason: str = ""
    problem: str = ""


def asked_in(text: str) -> list[Asked]:
    """A line that gives no reason has the rest of the review as its reason."""
    if "tallygate" not in text.lower():
        return []
    asked, prose = [], []
    for line in _own_lines(text):
        if found := _COMMAND.fullmatch(line.strip("` \t")):
            asked.append(_read(found[1] or ""))
        else:
            prose += line.split()
    for each in asked:
        given = "" if each.reason == _PLACEHOLDER else each.reason
        each.reason = clip(given or " ".join(prose) or "no reason was given", _REASON_LIMIT)
    return asked


def _own_lines(text: str) -> Iterator[str]:
    """What a reader sees the reviewer say. A quotation of the report holds ready commands too."""
    depth = 0
    for token in MarkdownIt().parse(with_line_feeds(text)):
        if token.tag == "blockquote":
            depth += token.nesting
        elif not depth and token.type in ("inline", "fence", "code_block"):
            shown = token.content
            for child in token.children or ():
                shown = shown.replace(child.content, "") if child.type == "html_inline" else shown
            yield from shown.replace("\\\n", " ").split("\n")


def _read(line: str) -> Asked:
    line = _DASH.sub("--", line.translate(_TYPOGRAPHY))
    try:
        words = shlex.split(line)
    except ValueError:
        # A reason with an apostrophe needs no quoting here.
        words = line.split()
    given: dict[str, list[str]] = {"": []}
    flag = ""
    for word in words:
        name, _, value = word.partition("=")
        if name in _FLAGS:
            flag = name
            given.setdefault(flag, []).extend([value] if value else [])
        else:
            # Only a reason has several words. What follows another flag's value is a fingerprint.
            is_value = flag == "--reason" or (flag in ("--base", "--head") and not given[flag])
            given[flag if is_value else ""].append(word)
    asked = Asked(
        fingerprints=" ".join(given[""]).lower().replace(",", " ").split(),
        everything="--all" in given,
        base=" ".join(given.get("--base", ())).lower(),
        head=" ".join(given.get("--head", ())).lower(),
        reason=" ".join(given.get("--reason", ())).strip(),
    )
    asked.problem = _problem(asked)
    return asked


def _problem(asked: Asked) -> str:
    """Names must be whole, since an author can make two commits or findings that start alike."""
    for word in asked.fingerprints:
        if not re.fullmatch("[0-9a-f]{24}", word):
            return f"'{clip(word, 40)}' is not a whole fingerprint of 24 digits"
    if bool(asked.fingerprints) == asked.everything:
        return "it must have either fingerprints or --all"
    if not re.fullmatch("[0-9a-f]{40}", asked.head):
        return "it must name the reviewed commit with --head and all 40 digits"
    if asked.everything and not re.fullmatch("[0-9a-f]{40}", asked.base):
        return "with --all it must name the merge base with --base and all 40 digits"
    return ""
