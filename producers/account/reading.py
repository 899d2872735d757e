"""An account as statements: from its prose, its pasted test output and its structured block."""

import re
from collections.abc import Iterator

from tallygate.core.regexes import lazy_regex
from tallygate.producers.account.facts import Topic
from tallygate.producers.account.grammar import statements_of
from tallygate.producers.account.markdown import Passage, passages_in
from tallygate.producers.account.model import Statement
from tallygate.producers.account.sentences import sentences_in

_LONGEST_SENTENCE = 600
# A text with none of these states nothing that can be checked.
_CUES = lazy_regex(
    r"(?i)test|suite|spec|pass|green|clean|lint|type|cover|only|\bno\b|n't|\bnot\b|without|same"
    r"|unchanged|untouched|identical|preserv|refactor|behav|equival|readme|changelog|```|`|\w[._(/]\S|[a-z](?-i:[A-Z])"
)
_LISTS = lazy_regex(
    r"(?i)(?:(?:i|we)(?:'ve| have)?(?: also)? |the )?"
    r"(?:(?:files?|tests?|functions?) (?:i |we )?)?(?:\w+ (?=new ))?"
    r"(new|added|created|wrote|changed|modified|updated|removed|deleted)"
    r"(?: (?:these|the following|two|three|four|five|\d+|new|unit|regression))*"
    r"(?: files?| functions?| methods?| helpers?| tests?| test cases)?(?: \(\d+\))?"
    r"(?: (?:in|to|from) \S+)?:?"
)
_SUMMARIES = (
    r"(?m)^\W*(?:\d+ \w+, )*(?P<passed>\d+) passed\b.* in [\d.]+ ?s",
    r"(?m)^Ran (?P<passed>\d+) tests? in .*\s+OK\b",
    r"(?m)^\W*(?:ℹ )?pass (?P<passed>\d+)$",
    r"(?m)^\s*Tests:?\s+(?:\d+ \w+[, |]+)*(?P<passed>\d+) passed",
    r"(?m)^\s*(?P<passed>\d+) (?:passing\b|passed$)",
    r"(?m)^test result: ok\. (?P<passed>\d+) passed",
    r"(?m)Tests run: (?P<passed>\d+), Failures: 0, Errors: 0",
    r"(?m)^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?P<passed>)",
)
_COVERAGE = lazy_regex(
    r"(?m)^TOTAL(?: +\d+)+ +(\d+(?:\.\d+)?)%|coverage: (\d+\.\d+)% of statements"
)
_NOT_ALL = lazy_regex(
    r"(?m)\b[1-9]\d* (failed|failing|errors?|deselected|filtered)|\bfail [1-9]|^(--- )?FAIL"
)
_BLOCK: dict[str, tuple[Topic, str]] = {
    "tests: pass": ("tests-pass", "all"),
    "lint: pass": ("checks-pass", ""),
    "types: pass": ("checks-pass", ""),
    "scope: docs-only": ("docs-only", ""),
    "scope: tests-only": ("source-untouched", ""),
    "existing-tests: unchanged": ("tests-untouched", ""),
    "new-dependencies: none": ("no-new-dependencies", ""),
    "behaviour: unchanged": ("behaviour-unchanged", ""),
    "behavior: unchanged": ("behaviour-unchanged", ""),
}
_LISTED: dict[str, Topic] = {
    "added": "added",
    "changed": "changed",
    "removed": "removed",
    "covered": "covered",
    "regression-test": "regression-test",
}


def statements_in(text: str, *, is_commit: bool = False) -> list[Statement]:
    """Each once, with the words and the line that it comes from."""
    found: dict[tuple[object, ...], Statement] = {}
    for passage in passages_in(text) if _CUES.search(text) else ():
        for each in _of_passage(passage):
            found.setdefault(each[:4], each)
    subject = text.strip().partition("\n")[0]
    is_said = any(each.topic == "behaviour-unchanged" for each in found.values())
    if is_commit and not is_said and re.match(r"(?i)refactor(\([^)]*\))?[: ]", subject):
        found[()] = Statement("behaviour-unchanged", scope="implied", said=subject)
    return list(found.values())


def _of_passage(passage: Passage) -> Iterator[Statement]:
    if passage.fence == "account":
        for at, line in enumerate(passage.text.split("\n"), passage.line + 1):
            if line.strip():
                yield from (e._replace(said=line.strip(), line=at) for e in _of_block(line.strip()))
    elif passage.fence is not None:
        yield from _of_output(passage)
    else:
        for at, sentence in enumerate(sentences_in(passage.text)):
            if len(sentence.text) > _LONGEST_SENTENCE:
                continue
            found = list(statements_of(sentence))
            item = re.match(r"§\d+(?=$|:| [—–(-])", sentence.text) if at == 0 else None
            if item and not any(each.subject == sentence.names[0] for each in found):
                found += _of_item(sentence.names[0], sentence.text[item.end() :], passage.lead)
            yield from (e._replace(said=sentence.written, line=passage.line) for e in found)


def _of_item(name: str, rest: str, lead: str) -> Iterator[Statement]:
    """An item under "New files:", or a row such as "`a.py` | add the option"."""
    if re.search(r"\b(no|not|unchanged|untouched|none|same|left|todo|later)\b|n't", rest):
        return
    if listed := _LISTS.fullmatch(lead.strip()):
        verb = listed[1].lower()
        is_new = verb in ("new", "added", "created", "wrote")
        topic: Topic = (
            "added" if is_new else "removed" if verb in ("removed", "deleted") else "changed"
        )
        is_within = rest or " from " in lead
        yield Statement(topic, name, scope="within" if is_within and topic == "removed" else "")
    elif re.match(r"\W*(add|updat|fix|remov|renam|new\b|bump|document|rewr|implement)", rest):
        yield Statement("changed", name, scope="file")


def _of_output(passage: Passage) -> Iterator[Statement]:
    """The last run that a block shows. Earlier ones often show the failure that was then fixed."""
    *_, last = re.split(r"(?m)^(?=[$%❯] )", passage.text)
    if re.search(r"(?im)^\W*before\b|git (stash|checkout)", passage.text):
        return
    for figure in list(_COVERAGE.finditer(last))[-1:] if last.count("of statements") < 2 else ():
        said = " ".join(figure[0].split())
        yield Statement("coverage", "", float(figure[1] or figure[2]), "", said, passage.line)
    commands = re.findall(r"^[$%❯] (.*)", last) or re.findall("`([^`]+)`", passage.lead)
    summaries = next(filter(None, (list(re.finditer(each, last)) for each in _SUMMARIES)), [])
    if summaries:
        found = summaries[-1]
        is_part = _NOT_ALL.search(last) or re.search(
            r"(?i)related|relevant|just|only|new", passage.lead
        )
        count = int(found["passed"][:9]) if found["passed"] else None
        scope = "part" if is_part or (count is None and not commands) else "all"
        said = " ".join(found[0].strip("= \n").split())
        line = passage.line + 1 + passage.text.count("\n", 0, passage.text.rfind(found[0]))
        yield Statement("tests-pass", commands[0] if commands else "", count, scope, said, line)


def _of_block(line: str) -> Iterator[Statement]:
    key, _, value = (part.strip() for part in line.partition(":"))
    key = key.lower()
    if known := _BLOCK.get(f"{key}: {value.lower()}"):
        yield Statement(known[0], key if known[0] == "checks-pass" else "", scope=known[1])
    elif key == "tests" and (count := re.fullmatch(r"(?i)(\d{1,9}) pass(ed)?", value)):
        yield Statement("tests-pass", "", int(count[1]), "exactly")
    elif key == "tests-added" and re.fullmatch(r"\d{1,9}", value):
        yield Statement("tests-added", "", int(value), "exactly")
    elif key == "coverage" and (figure := re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%", value)):
        yield Statement("coverage", "", float(figure[1]), "changed")
    elif key in _LISTED and value:
        names = filter(None, (name.strip(" `") for name in value.split(",")))
        yield from (Statement(_LISTED[key], name, scope="exactly") for name in names)
    else:
        yield Statement("unreadable", line)
