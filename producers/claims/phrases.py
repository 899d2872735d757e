"""What a report's prose says of tests and callers. Patterns, so other wording goes unnoticed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TESTS = (
    r"(?:(?:unit|integration|regression|existing|the|our|any|its|a) ){0,4}"
    r"(?:test suite|tests?|suite)"
)
_RUN = r"(?:invoked|called|executed|run|entered|reached|hit)"
_NEVER_INVOKED = re.compile(
    rf"\b(?:never|not) {_RUN} (?:by|in|from|during|under) {_TESTS}\b"
    rf"|\b{_TESTS} (?:never|do(?:es)? not|do(?:es)?n't) (?:invoke|call|execute|enter|run|reach)"
    rf"|\bno {_TESTS} (?:ever )?(?:invoke|call|execute|enter|run|reach)"
    rf"|\bcoverage\b.{{0,80}}\b(?:never {_RUN}|(?:zero|0|no) (?:calls|hits|invocations))"
    rf"|\bnever {_RUN}.{{0,40}}\bcoverage\b|invocation_count_zero"
    r"|测试.{0,12}(?:从未|未曾|没有|未)被?(?:调用|执行)|(?:从未|未|没有)被.{0,6}测试.{0,4}(?:调用|执行)",
    re.IGNORECASE,
)
_UNTESTED = re.compile(
    r"\buntested\b|(?<![\d.])\b(?:0 ?%|zero|no) (?:test )?coverage"
    rf"|\b(?:not|never) (?:covered|exercised|tested)(?: (?:by|in) {_TESTS}\b|\W*$)"
    rf"|\bno {_TESTS} (?:cover|exercise)|\b{_TESTS} (?:never|do(?:es)? not) (?:cover|exercise)"
    r"|覆盖率为 ?(?:0|零)|(?:未|没有)被?测试覆盖|测试(?:未|没有)覆盖",
    re.IGNORECASE,
)
_COVERED = re.compile(
    rf"\b{_TESTS}(?: in \S+)? (?:(?:already|fully|do|also) )?"
    r"(?:covers?|exercises?|invokes?|calls?)\b"
    rf"|\b(?:covered|exercised|invoked) (?:by|in) (?:{_TESTS}\b|`?test_)"
    r"|\b(?:is|are) (?:(?:fully|well|already|unit)[ -])?tested\b|\bhas (?:full )?test coverage"
    r"|测试已?经?覆盖(?!率)",
    re.IGNORECASE,
)
_DOUBT = re.compile(
    r"\b(?:not?|never|none|without|whether|if|should|would|unless|add|only)\b|n't|[未没无不]|是否",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[;；，。]|[.,](?:\s|$)|\s[—–-]\s|\s(?=(?:so|therefore|hence|thus|and|but|because|since)\s)",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"(?:and )?(?:so|therefore|hence|thus|which|meaning)\b|因此|所以|故", re.I)
_UNREACHABLE = re.compile(
    r"unreachable|not reachable|(?:cannot|can't) (?:be )?reach|dead code|never runs"
    r"|不可达|无法到达|死代码",
    re.IGNORECASE,
)
# Grounds for a dismissal that are about the code.
_OTHER_GROUND = re.compile(
    r"caller|call site|\b(?:nothing|nobody|no one)\b"
    r"|\b(?:import|export|referenc|regist|rout)(?:e|ed|s|es|ered)?\b"
    r"|\b(?:guard|check|validat|saniti[sz]|escap|reject|refus|allow|accept|constant|fixed|hard-?cod)"
    r"|调用者|调用方|引用|导入|注册|路由|校验|检查|过滤|拒绝|固定|常量|白名单",
    re.IGNORECASE,
)

# A name that is written as code. A plain word such as "export" may be just a word.
_FUNCTION = (
    r"(?:the )?(?:function |method )?"
    r"(?:`(?P<quoted>[A-Za-z_][\w.:]*)(?:\(\))?`|(?P<called>[A-Za-z_][\w.]*)\(\)"
    r"|(?P<plain>(?-i:[\w.]*(?:[a-z]_[a-z]|[a-z][A-Z])\w*)))(?: function| method)?"
)
_ANYWHERE = (
    r"(?: anywhere(?: else)?| at all)?"
    r"(?: in (?:the|this) (?:repo(?:sitory)?|project|code ?base|code|tree))?"
    r"(?: outside (?:of )?(?:the )?tests)?"
)
_CALLERS = r"(?:callers?|call ?sites?)"
# Each is a whole clause, since "nothing calls it with such input" says something else.
_NO_CALLERS = [
    re.compile(pattern + _ANYWHERE, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?:nothing|nobody|no one|no (?:other )?code)(?: else)?{_ANYWHERE} (?:ever )?calls "
        + _FUNCTION,
        rf"(?:there (?:is|are) )?no (?:other )?(?:{_CALLERS} (?:of|for)|calls? to) {_FUNCTION}",
        rf"{_FUNCTION} has no (?:other )?{_CALLERS}",
        rf"{_FUNCTION} is (?P<passive>never|not) called(?: from(?= anywhere))?",
        rf"{_FUNCTION} ?(?:没有|无)(?:任何|其他|别的)?调用(?:者|方|点)",
    )
]
_ONLY_CALLER = [
    re.compile(pattern + r"\b.*", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"the (?:only|sole) (?:{_CALLERS} of|calls? to) {_FUNCTION} ?",
        rf"{_FUNCTION}(?:'s (?:only|sole) {_CALLERS}| has (?:only one|a single) {_CALLERS})",
        rf"{_FUNCTION} is (?:only called|called only) (?:from|by|at)",
    )
]
_EXCEPTION = re.compile(
    r"\b(?:else|other|except|apart|besides|but|only|unless)\b|其他|别的|除", re.I
)
_LEAD = re.compile(r"^(?:(?:so|therefore|hence|thus|and|but|because|since) )+", re.IGNORECASE)


class NoCallers(NamedTuple):
    words: str
    name: str
    but_some: bool
    """It allows for the callers that it points to."""


def callers_denied(text: str) -> Iterator[NoCallers]:
    for number, clause in enumerate(clauses(text)):
        words = _LEAD.sub("", clause)
        if len(words) > 400 or not re.search("call|调用", words, re.IGNORECASE):
            continue
        for pattern in (*_NO_CALLERS, *_ONLY_CALLER):
            if not (found := pattern.fullmatch(words)):
                continue
            # "It returns early, so `run` is never called" is about one path through the code.
            on_one_path = found.groupdict().get("passive") and not re.search(
                r"anywhere|at all|\bin th", words
            )
            if not (on_one_path and (number or found["passive"].lower() == "not")):
                name = found["quoted"] or found["called"] or found["plain"]
                but_some = pattern in _ONLY_CALLER or bool(_EXCEPTION.search(text))
                yield NoCallers(words, name.strip(".:"), but_some)


def clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(text) if clause.strip()]


def says_never_invoked(clause: str) -> bool:
    return bool(_NEVER_INVOKED.search(clause))


def says_covered(clause: str) -> bool:
    found = _COVERED.search(clause)
    return bool(found and not _DOUBT.search(clause[: found.end()]))


def says_unreachable(text: str) -> bool:
    return bool(_UNREACHABLE.search(text))


def rests_on_missing_tests(reason: str) -> bool:
    """Whether the only ground that it gives is that the tests do not run the code."""
    parts = clauses(reason)
    about_tests = [each for each in parts if says_never_invoked(each) or _UNTESTED.search(each)]
    others = [
        re.sub(r"\S*[/_]\S*|`[^`]*`", "", each)
        for each in parts
        if each not in about_tests and not _CONCLUSION.match(each)
    ]
    return bool(about_tests) and not any(_OTHER_GROUND.search(each) for each in others)
