"""What one line of a report is, under whatever Markdown it wears."""

import re
from typing import NamedTuple

from tallygate.producers.claims.model import (
    FAIL,
    FALSE_POSITIVE,
    INCONCLUSIVE,
    NOT_EVALUATED,
    PASS,
    TRUE_POSITIVE,
    GateEntry,
)

_VERDICTS = {
    TRUE_POSITIVE: r"true[\s_-]?positive|真阳性",
    FALSE_POSITIVE: r"false[\s_-]?positive|假阳性|误报",
    INCONCLUSIVE: r"inconclusive|无法判定|不确定",
}
_STATUSES = {
    NOT_EVALUATED: r"not[\s_-]?evaluated|未评估",
    FAIL: r"fail(?:ed|s(?!\s[a-z]))?|未通过|不通过|失败",
    PASS: r"pass(?:ed|es(?!\s[a-z]))?|通过",
}
_GATE_NAMES = {
    1: r"process|流程",
    2: r"reachability|可达性",
    3: r"real[ -]impact|真实影响",
    4: r"poc(?: verification)?|poc ?验证",
    5: r"math(?:ematical|s)? bound(?:ary|aries|s)|数学边界",
    6: r"environment|环境",
}
_FIELDS = {
    "evidence": r"evidence|证据",
    "location": r"location|位置",
    "quote": r"quote|引用|原文",
    "reproduce": r"reproduce|复现",
    "expect": r"expect|expected output|预期|期望",
    "control": r"control|对照",
    "guard": r"guard|防护",
    "unguarded": r"unguarded|去除防护",
    "script": r"script|脚本",
    "impact": r"impact|影响",
    "exploitability": r"exploitability|可利用性",
    "dependency": r"dependency|依赖",
    "absent": r"absent|不存在",
    "verdict": r"(?:(?:final|revised|updated) )?verdict|(?:最终)?(?:结论|判定)",
    "claim": r"claim|断言",
    "status": r"status|result|状态",
    "advice": r"(?:suggested )?fix|remediation|recommendation|mitigation|修复(?:建议)?|建议",
}
# These often introduce prose, so they are fields only before a code span and nothing else.
_LOOSE_FIELDS = {
    "reproduce": r"repro(?:duction)?(?: command)?|(?:reproduce|poc) command",
    "expect": r"expected(?: result)?",
    "control": r"(?:negative|benign) control|control command",
    "dependency": r"dependencies",
    "code": r"(?:(?:quoted|vulnerable|relevant) )?code(?: snippet)?|snippet|代码",
}

_ICONS = "\u2190-\u2bff\ufe0f\U0001f300-\U0001faff"
_MARK = rf"[\s*_`\[\]【】{_ICONS}]{{0,12}}"
_GAP = rf"[\s*_`\[\]【】{_ICONS}:：|=.,，。—–-]{{0,16}}"
_SEPARATOR = (
    r"(?:[*_`\]】)）]{0,4})"
    r"(?:\s{0,4}(?:[:：|,，。—–]+|[-.=]+(?=\s|$))[*_]{0,2}(?=\s|$|[^*_]))?"
)
_END = r"(?![a-z])"


def _any(table: dict[str, str] | dict[int, str]) -> str:
    return "(?:" + "|".join(table.values()) + ")"


_PREFIX = re.compile(
    rf"(?:(?:#{{1,6}}|[-*+•]|\d{{1,3}}[.)]|\[[ xX]\])\s+|[>|{_ICONS}]\s*|#{{2,6}}){{0,8}}"
)
_OPENING_TAGS = re.compile(r"(?:<(?:details|summary|h[1-6]|b|strong|li|p)(?: open)?>\s*){1,4}")
_EMPHASIS = re.compile(r"(\*{1,3}|_{1,3}|`)(?=[^\s*_`])(.*?)\1")
_HEADER = re.compile(
    r"(?:(?P<bug>bug)|finding|issue|claim|vulnerability|漏洞|缺陷|发现)(?![a-z])"
    r"[\s_-]{0,4}[#＃]?\s{0,4}(?P<number>\d{1,9}(?!\d))?(?P<rest>.*)",
    re.I,
)
_LEADING_VERDICT = re.compile(
    rf"{_GAP}[(（]?(?:verdict{_GAP})?(?P<verdict>{_any(_VERDICTS)}){_END}{_SEPARATOR}"
    r"(?:-(?!-))?(?P<claim>.*)",
    re.I,
)
_TRAILING_VERDICT = re.compile(
    rf"(?:[:：|(（\[—–→]|\s-){_MARK}"
    rf"(?:verdict{_GAP})?(?P<verdict>{_any(_VERDICTS)})[)）]?{_GAP}$",
    re.I,
)
_ANY_HEADER = re.compile(rf"(?-i:BUG) ?#(\d{{1,9}}){_GAP}{_any(_VERDICTS)}", re.I)
_FIELD = re.compile(
    rf"(?P<label>{_any(_FIELDS)})(?: \d{{1,2}}| ?[(（][^()（）]{{1,40}}[)）])?\s{{0,4}}"
    r"(?:[:：|](?P<value>.*)|$)",
    re.I,
)
_LOOSE_FIELD = re.compile(
    rf"(?P<label>{_any(_LOOSE_FIELDS)})\s{{0,4}}[:：]\s{{0,4}}(?P<value>`[^`]+`|)\.?$", re.I
)
_VERDICT_LABEL = re.compile(
    rf"(?:^|[:：|(（\[—–→]|\s-){_MARK}(?P<verdict>{_any(_VERDICTS)}){_MARK}"
    r"(?:$|[:：|)）\].—–(（]|-\s)",
    re.I,
)
_ALL_PASSED = re.compile(
    r"(?:(?:gates|门禁)[:：]\s?[*_]{0,2})?"
    r"(?:all (?:six |6 )?gates pass(?:ed)?|门禁全部通过)[*_]{0,2}"
    rf"(?:\s?[(（]6/6[)）])?[\s{_ICONS}]{{0,4}}(?P<stop>[.。!;,，—–-]?)[*_]{{0,2}}(?:\s|(?<=[。，])|$)"
    r"(?P<rest>.*)",
    re.I,
)
_NUMBERED = r"(?:gate|门禁)\s{0,4}#?(?P<number>\d{1,9})(?!\d)"
_BRACKETED = r"[(（](?P<name>[^()（）]{0,60})[)）]"
_STATUS = rf"[(（]?(?P<status>{_any(_STATUSES)}){_END}{_SEPARATOR}(?P<reason>.*)"
_GATE_LINES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_NUMBERED}{_GAP}{_BRACKETED}{_GAP}{_STATUS}",
        rf"{_NUMBERED}(?P<name>){_GAP}{_STATUS}",
        rf"{_NUMBERED}{_GAP}(?P<name>{_any(_GATE_NAMES)}|impact){_GAP}{_STATUS}",
        rf"{_NUMBERED}{_GAP}(?P<name>[a-z ]{{1,30}}?)(?:[*_]{{0,2}} ?[:|—–-]){_GAP}{_STATUS}",
        rf"(?:G?(?P<number>\d){_GAP})?[(（]?(?P<name>{_any(_GATE_NAMES)})[)）]?"
        # "Process failed to ..." is a sentence.
        rf"(?! (?-i:[a-z]+) \w){_GAP}{_STATUS}",
    )
]
_GATE_WITHOUT_STATUS = re.compile(
    rf"{_NUMBERED}(?:{_GAP}(?:{_BRACKETED}|{_any(_GATE_NAMES)})|(?=\s?[:：|]|$)){_GAP}(?P<reason>.*)",
    re.I,
)
_STATUS_LINE = re.compile(_MARK + _STATUS, re.I)
_PLACEHOLDER = re.compile(r"\W*(?:(?:n/?a|none|tbd|todo|无|待定)\W*)?", re.I)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,8})(?!`)(.+?)(?<!`)\1(?!`)")


class Header(NamedTuple):
    number: int | None
    verdict: str
    claim: str
    says_bug: bool


def _which(table: dict[str, str], text: str) -> str:
    return next((name for name, each in table.items() if re.fullmatch(each, text, re.I)), "")


def undressed(line: str) -> str:
    """Without its heading, list, quotation or table marks, and the emphasis on its first words."""
    text = line.strip()
    if text.startswith("|"):
        text = text.removesuffix("|").rstrip()
    if tags := _OPENING_TAGS.match(text):
        text = text[tags.end() :]
        for name in re.findall(r"<(\w+)", tags[0]):
            text = text.replace(f"</{name}>", "", 1)
    for _ in range(2):
        text = text[found.end() :] if (found := _PREFIX.match(text)) else text
        if emphasis := _EMPHASIS.match(text):
            text = emphasis[2] + text[emphasis.end() :]
    return text


def heading_level(line: str) -> int:
    found = re.match(r"\s{0,3}(#{1,6})\s", line)
    return len(found[1]) if found else 0


def code_in(value: str) -> str:
    """The code span that opens a value, without the remark after it; or else the value."""
    value = value.strip()
    if not (span := _CODE_SPAN.match(value)):
        return value
    has_inner_backticks = value.endswith(span[1]) and value[span.end() :][:1].strip(",;.、，")
    is_whole = has_inner_backticks and not value[span.end()].isspace()
    return (value[len(span[1]) : -len(span[1])] if is_whole else span[2]).strip()


def codes_in(value: str) -> list[str]:
    """Like `code_in`, for a value that may be a series: `a` and `b`."""
    between = _CODE_SPAN.sub("", value)
    is_series = re.fullmatch(r"(?:[\s,;./…、，和]|and|then)*", between) and "`" in value
    return (
        [span[2].strip() for span in _CODE_SPAN.finditer(value)] if is_series else [code_in(value)]
    )


def unprefixed(line: str) -> str:
    text = line.strip()
    return text[found.end() :] if (found := _PREFIX.match(text)) else text


def is_placeholder(text: str) -> bool:
    """Empty, or a way of saying so."""
    return len(text) < 200 and bool(_PLACEHOLDER.fullmatch(text))


def verdict_in(text: str) -> str:
    found = _LEADING_VERDICT.match(text)
    return _which(_VERDICTS, found["verdict"]) if found else ""


def verdict_label_in(text: str) -> tuple[str, str] | None:
    """A verdict that is set off as a label, not part of a sentence, and what follows it."""
    found = _VERDICT_LABEL.search(text)
    # In lower case this one is an everyday word: "fuzzing: inconclusive".
    if not found or found["verdict"] == "inconclusive":
        return None
    return _which(_VERDICTS, found["verdict"]), text[found.end() :]


def status_in(text: str) -> tuple[str, str] | None:
    """A gate's status and reason, where they stand on a line of their own."""
    found = _STATUS_LINE.match(text)
    return found and (_which(_STATUSES, found["status"]), found["reason"].strip())


def gate_named(name: str) -> int | None:
    numbers = (n for n, each in _GATE_NAMES.items() if re.fullmatch(each, name.strip(), re.I))
    return next(numbers, None)


def header_in(text: str) -> Header | None:
    if not (found := _HEADER.match(text)):
        return None
    rest, verdict = found["rest"], ""
    if leading := _LEADING_VERDICT.match(rest):
        rest, verdict = leading["claim"], leading["verdict"]
    elif trailing := _TRAILING_VERDICT.search(rest):
        rest, verdict = rest[: trailing.start()], trailing["verdict"]
    number = int(found["number"]) if found["number"] else None
    claim = re.sub(r"^[\s:：|.—–]+|^\s*-+\s", "", rest).strip()
    return Header(number, _which(_VERDICTS, verdict), claim, bool(found["bug"]))


def headers_anywhere(text: str) -> dict[int, str]:
    """By number, also in the middle of a line."""
    return {int(found[1]): found[0] for found in _ANY_HEADER.finditer(text)}


def field_in(text: str) -> tuple[str, str] | None:
    found = _FIELD.match(text)
    return found and (_which(_FIELDS, found["label"]), (found["value"] or "").strip())


def loose_field_in(text: str) -> tuple[str, str] | None:
    found = _LOOSE_FIELD.match(text)
    return found and (_which(_LOOSE_FIELDS, found["label"]), found["value"])


def is_structural(line: str) -> bool:
    text = undressed(line)
    return bool(field_in(text) or gate_in(text) or header_in(text)) or (
        after_all_passed(text) is not None
    )


def after_all_passed(text: str) -> str | None:
    """What follows "All gates passed" on its line. "... except gate 4" is not that phrase."""
    if not (found := _ALL_PASSED.match(text)):
        return None
    rest = undressed(found["rest"])
    qualified = re.match(r"except|but\b|apart|other than|save\b|除|但", rest, re.I)
    return rest if not qualified and (found["stop"] or not rest or field_in(rest)) else None


def gate_in(text: str) -> GateEntry | None:
    for pattern in _GATE_LINES:
        if found := pattern.match(text):
            number = int(found["number"] or gate_named(found["name"]) or 0)
            status = _which(_STATUSES, found["status"])
            return GateEntry(number, found["name"].strip(), status, found["reason"].strip())
    if found := _GATE_WITHOUT_STATUS.match(text):
        return GateEntry(int(found["number"]), found["name"] or "", "", found["reason"].strip())
    return None
