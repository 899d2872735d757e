"""The Markdown form of a report.

It is read by line and not as a Markdown tree, since a finding may be a paragraph, a list, a
section or the inside of a code fence.
"""

import re
import textwrap
from dataclasses import dataclass, field, replace

from tallygate.core.errors import CannotMeasure
from tallygate.core.text import clip
from tallygate.producers.claims.model import Citation, Claim, GateEntry, Guard, Quote
from tallygate.producers.claims.reading import lines, strays
from tallygate.producers.claims.reading.citations import PROJECT_FILE, evidence_in, locations_in

MAX_LINE = 20_000

_FENCE = re.compile(r"(?:[-*+] )?(`{3,}(?=[^`]*$)|~{3,})")
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|^[\ufeff\u200b-\u200f\u2060]+", re.MULTILINE)
_CODE_LINE = re.compile(r"\s*(?:[-*] )?(?:`[^`]|>)|(?:    |\t)\s*\S")
_TAKES_A_BLOCK = ("quote", "reproduce", "expect", "control", "unguarded")
_NOT_SOURCE = re.compile(r"[`~](?:console|text|output|log|diff|http|(?:ba|z)?sh|shell)\s*$", re.I)
_TRAILING_CODE = re.compile(r"\d[`*)]*\s?[:：—–-]?\s+`([^`]* [^`]*)`\.?$")
_FILE = re.compile(r"(?:file|文件)[:：]\s*`?([^\s`]+)`?$", re.I)
_LINE = re.compile(r"(?:lines?|行号?)[:：]\s*`?(L?\d.*)", re.I)
_LOOKAHEAD = 200


@dataclass
class _Draft:
    """A finding that is being read."""

    claim: Claim
    level: int
    certain: bool
    """Whether its first line can only be meant to start a finding."""
    has_fields: bool = False
    has_prose: bool = False
    ended: bool = False
    """A heading closed its section, so later prose is not its own."""
    cited: list[Citation] = field(default_factory=list)
    """The last `Evidence` since the last quote."""
    cited_by_gates: list[Citation] = field(default_factory=list)
    open: GateEntry | str | None = None
    """The gate or field that the next line may continue."""


def claims_in_markdown(text: str) -> list[Claim]:
    reader = _Reader(_INVISIBLE.sub("", text))
    drafts = reader.read()
    detailed = [each.claim for each in drafts if each.has_fields]
    numbers = {claim.number for claim in detailed}
    verdicts = {(claim.number, claim.conclusion) for claim in detailed}
    claims = []
    for draft in drafts:
        claim = draft.claim
        # A summary or a title repeats a finding that is set out elsewhere.
        repeats = (claim.number, claim.conclusion) in verdicts or (
            not claim.conclusion and claim.number in numbers and not draft.certain
        )
        is_finding = claim.header.lower().startswith("bug") or (
            draft.has_prose and not claim.header.lower().startswith(("issue", "claim"))
        )
        is_title = not claim.conclusion and not is_finding
        if draft.has_fields or not (repeats or is_title):
            claims.append(claim if claim.number is not None else replace(claim, conclusion=""))
    # A finding whose header has some unknown dress must not vanish.
    read = {claim.number for claim in claims}
    stray = lines.headers_anywhere("\n".join(reader.seen))
    claims += [Claim(n, header=header) for n, header in stray.items() if n not in read]
    others = [line for line in reader.others if not lines.headers_anywhere(line)]
    return [*claims, *reader.contrary, *strays.unaccounted(others, claims)]


class _Reader:
    def __init__(self, text: str) -> None:
        self.lines = re.split(r"\r\n?|\n", text)
        self.position = 0
        self.fence = ""
        self.drafts: list[_Draft] = []
        self.seen: list[str] = []
        """The lines that are not the value of a field."""
        self.others: list[str] = []
        """The lines that are no header, field or gate, and stand in no fence."""
        self.contrary: list[Claim] = []
        """`Verdict:` lines that differ from their finding's."""

    def read(self) -> list[_Draft]:
        while self.position < len(self.lines):
            line = self.lines[self.position].replace("\xa0", " ").replace("\u3000", " ")
            self.position += 1
            if len(line) > MAX_LINE:
                raise CannotMeasure(
                    f"line {self.position} of the report is longer than {MAX_LINE} characters",
                    "Break it, or move the text into a fenced block under `Script:`.",
                )
            self.seen.append(line)
            if fence := _FENCE.match(line.strip()):
                self.fence = "" if self.fence and fence[1].startswith(self.fence) else fence[1]
            elif self._start_finding(line) or self._start_titled(line):
                continue
            elif self.drafts:
                self._add_line(self.drafts[-1], line)
            elif not self.fence:
                self.others.append(line)
        return self.drafts

    def _start_finding(self, line: str) -> bool:
        text, level = lines.undressed(line), lines.heading_level(line)
        if not (header := lines.header_in(text)):
            return False
        bare = text == line.strip() and (not self.fence or text.startswith("BUG"))
        if header.says_bug:
            starts = bool(bare or header.verdict) or header.number is not None
        else:
            starts = header.number is not None and bool(header.verdict or level)
        if starts:
            claim = Claim(header.number, header.verdict, header.claim, clip(text, 200))
            self.drafts.append(_Draft(claim, level, certain=bare))
        return starts

    def _start_titled(self, line: str) -> bool:
        """A numbered title starts a finding if its section has a verdict and other fields."""
        level, last = lines.heading_level(line), self.drafts[-1] if self.drafts else None
        is_part = last and not last.ended and 0 < last.level < (level or 7) and level
        if self.fence or is_part or not (header := strays.numbered_title(line)):
            return False
        labels = {"verdict"} if header.verdict else set()
        for each in self.lines[self.position : self.position + _LOOKAHEAD]:
            text = lines.undressed(each)
            ends = 0 < lines.heading_level(each) <= (level or 6) or lines.header_in(text)
            if ends or (not level and strays.numbered_title(each)):
                break
            if labelled := lines.field_in(text):
                labels.add(labelled[0])
            elif lines.gate_in(text):
                labels.add("gate")
        if starts := "verdict" in labels and bool(labels & {"gate", "evidence", "location"}):
            title = clip(lines.undressed(line), 200)
            claim = Claim(header.number, header.verdict, header.claim, title)
            self.drafts.append(_Draft(claim, level, certain=True))
        return starts

    def _add_line(self, draft: _Draft, line: str) -> None:
        text = lines.undressed(line)
        if (rest := lines.after_all_passed(text)) is not None:
            draft.claim.all_passed = draft.has_fields = True
            text, draft.open = rest, None
        labelled = lines.field_in(text) or self._loose_field(draft, text)
        if gate := lines.gate_in(text):
            draft.claim.gates.append(gate)
            draft.cited_by_gates += locations_in(gate.reason)
            draft.open, draft.has_fields = gate, True
        elif labelled and labelled[0] == "status" and lines.verdict_in(labelled[1]):
            self._add_field(draft, "verdict", labelled[1])
        elif labelled and labelled[0] != "status":
            self._add_field(draft, *labelled)
        elif level := lines.heading_level(line) if not self.fence else 0:
            draft.ended |= level <= draft.level or (not draft.level and draft.has_fields)
            draft.open = None
            draft.claim.prose += [] if draft.ended else [text]
            self.others.append(line)
        elif text:
            draft.has_prose |= not draft.ended
            self.others += [] if self.fence else [line]
            rest = labelled[1] if labelled else lines.unprefixed(line)
            _continue(draft, rest, line, bool(self.fence))
        elif not _awaits_value(draft):
            draft.open = None

    def _loose_field(self, draft: _Draft, text: str) -> tuple[str, str] | None:
        if draft.ended:
            return None
        if (file := _FILE.match(text)) and self.position < len(self.lines):
            line = _LINE.match(lines.undressed(self.lines[self.position]))
            return line and ("evidence", f"{file[1]}:{line[1]}")
        label, value = lines.loose_field_in(text) or ("", "")
        if label == "code":
            self._imply_quote(draft, lines.code_in(value) or self._code_shown())
        # Before any command, "Expected:" is what the code ought to do.
        elif value and (label != "expect" or draft.claim.reproduce):
            return label, value
        return None

    def _imply_quote(self, draft: _Draft, code: str) -> None:
        if code and draft.claim.evidence:
            draft.claim.quotes.append(Quote(code, draft.cited, implied=True))

    def _code_shown(self) -> str:
        """The fenced block that comes next, if it may be source code. It is not taken."""
        position, start = self.position, self._next_text()
        if self.fence or _NOT_SOURCE.search("".join(self.lines[start : start + 1])):
            return ""
        try:
            block = self._block()
        except CannotMeasure:
            return ""
        self.position = position
        is_other = block.startswith("$ ") or any(map(lines.is_structural, block.splitlines()))
        return "" if is_other else block

    def _add_verdict(self, draft: _Draft, value: str) -> None:
        claim, verdict = draft.claim, lines.verdict_in(value)
        if claim.conclusion and draft.ended:
            self.others.append(value)
        elif claim.conclusion and verdict not in ("", claim.conclusion):
            self.contrary.append(Claim(header=f"Verdict: {verdict}, below {claim.header}"))
        claim.conclusion = claim.conclusion or verdict

    def _add_field(self, draft: _Draft, label: str, value: str) -> None:
        draft.open = None
        values = lines.codes_in(value)
        if label in _TAKES_A_BLOCK:
            values = values if value else [self._block() or self._code_lines()]
            if label == "expect" and not values[0]:
                values = [self._plain_line()]
            value = values[0]
            draft.claim.surplus += values[1:] if label in ("reproduce", "control") else []
        may_be_none = label in ("reproduce", "control", "dependency", "absent")
        value = "" if may_be_none and lines.is_placeholder(value) else value
        if label in ("evidence", "location"):
            self._add_citations(draft, label, value)
        elif label == "guard":
            _add_guards(draft, value)
        elif label == "unguarded":
            _add_replacement(draft.claim, value)
        elif label == "verdict":
            self._add_verdict(draft, value)
            draft.open = None if value else label
        elif label == "advice":
            draft.open = label
        else:
            self._add_value(draft, label, value, values)
        draft.has_fields |= label not in ("verdict", "advice")

    def _add_citations(self, draft: _Draft, label: str, value: str) -> None:
        names_a_file = PROJECT_FILE.search(value.rstrip("`")) and " " not in value
        cited = evidence_in(value) if label == "evidence" or names_a_file else locations_in(value)
        draft.claim.evidence += cited
        draft.claim.prose += [value] if value else []
        draft.cited = cited or draft.cited
        draft.open = None if value else "evidence"
        if cited:
            trailing = _TRAILING_CODE.search(value)
            self._imply_quote(draft, trailing[1] if trailing else self._code_shown())

    def _add_value(self, draft: _Draft, label: str, value: str, values: list[str]) -> None:
        """`values` are the pieces of code in the field, or its block."""
        claim = draft.claim
        if label == "quote":
            claim.quotes += [Quote(each, draft.cited or draft.cited_by_gates) for each in values]
            draft.cited, draft.cited_by_gates = [], []
        elif label == "script":
            if value and (content := self._block()):
                claim.scripts.append((lines.code_in(value), content + "\n"))
        elif label == "expect":
            claim.expect += filter(None, values)
        elif label == "dependency":
            claim.dependencies += [value] if value else []
        elif label == "absent":
            claim.absent += [value] if value else []
        elif not getattr(claim, label):
            setattr(claim, label, value)
            draft.open = label if label == "impact" else None
        elif label in ("reproduce", "control") and value not in ("", getattr(claim, label)):
            claim.surplus.append(value)

    def _next_text(self) -> int:
        position = self.position
        while position < len(self.lines) and not self.lines[position].strip():
            position += 1
        return position

    def _block(self) -> str:
        """Takes the fenced block that comes next, if one does."""
        start = self._next_text()
        opening = start < len(self.lines) and _FENCE.match(self.lines[start].strip())
        if not opening or self.lines[start].strip() == self.fence:
            return ""
        for end in range(start + 1, len(self.lines)):
            closing = self.lines[end].strip()
            if closing.startswith(opening[1]) and not closing.strip(opening[1][0]):
                self.position = end + 1
                return textwrap.dedent("\n".join(self.lines[start + 1 : end])).strip("\n")
        raise CannotMeasure(
            f"the fenced block on line {start + 1} of the report never ends", "Close it."
        )

    def _code_lines(self) -> str:
        """Takes the lines that come next while they are code spans, quoted or indented."""
        taken = []
        for position in range(self._next_text(), len(self.lines)):
            line = self.lines[position]
            if lines.is_structural(line) or not _CODE_LINE.match(line):
                break
            taken.append(lines.code_in(re.sub(r"^\s*(?:>|[-*] (?=`))", "", line)))
            self.position = position + 1
        return "\n".join(taken)

    def _plain_line(self) -> str:
        """Takes the very next line, if it is only text."""
        line = "".join(self.lines[self.position : self.position + 1])
        if lines.is_structural(line) or lines.heading_level(line) or _FENCE.match(line.strip()):
            return ""
        self.position += 1
        return lines.unprefixed(line)


def _add_guards(draft: _Draft, value: str) -> None:
    """With no place, "Guard: the path is checked" is prose."""
    cited = [each for each in evidence_in(value) if each.line is not None]
    draft.claim.guards += map(Guard, cited)
    draft.claim.prose += [value] if value and not cited else []
    draft.cited = cited or draft.cited


def _add_replacement(claim: Claim, code: str) -> None:
    # "N/A" says that there is none, while a lone bracket is code.
    if lines.is_placeholder(code) and any(map(str.isalpha, code)):
        return
    if not claim.guards or claim.guards[-1].instead:
        claim.guards.append(Guard(None))
    claim.guards[-1].instead = code


def _awaits_value(draft: _Draft) -> bool:
    if isinstance(draft.open, GateEntry):
        return not draft.open.reason
    return draft.open in ("evidence", "verdict", "advice") or not draft.claim.impact


def _continue(draft: _Draft, text: str, line: str, fenced: bool) -> None:
    """A line that is no field: the rest of the one before it, or prose."""
    claim, opened = draft.claim, draft.open
    is_item = bool(re.match(r"\s*(?:[-*+|]|\d+[.)])\s|\s*\*\*", line))
    continues = _awaits_value(draft) or not is_item
    if isinstance(opened, GateEntry) and continues:
        if not opened.status and (status := lines.status_in(text)):
            opened.status, text = status
        opened.reason = f"{opened.reason} {text}".strip()
    elif opened == "impact" and continues:
        claim.impact = f"{claim.impact} {text}".strip()
    elif opened == "verdict":
        claim.conclusion, draft.open = claim.conclusion or lines.verdict_in(text), None
    elif opened == "evidence" and not fenced and (cited := evidence_in(text)):
        claim.evidence += cited
        draft.cited = cited
    elif opened != "advice":
        claim.prose += [] if fenced or draft.ended else [text]
        draft.open = None
