"""The statements that a sentence makes. What does not plainly fit one of these is not read."""

import re
from collections.abc import Callable, Iterator

from tallygate.producers.account.facts import Topic
from tallygate.producers.account.model import Statement
from tallygate.producers.account.sentences import NAME, Sentence

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COUNT = rf"(?<![\w§.,/#-])(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,7}}|{'|'.join(_NUMBERS)})\b"
_NAMES = rf"{NAME}(?:(?:,|,? and|,? &) (?:the |an? )?{NAME})*"
_PASSES = (
    r"(?:(?:are|is|were|was|all|now|still|also|continues? to|run and|ran and|runs?|came back|remains?|stays?) )*"
    r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?|clean(?:ly)?|ok)\b"
)
_ASIDE = r"(?: \([^()]*\))?"
# After "tests pass", these take some of it back. After "no change", they narrow it.
_EXCEPTED = re.compile(
    r"\b(except|apart|aside|other than|besides|but|bar|save|excluding|minus|modulo|beyond|however"
    r"|although|though|if|once|unless|only|on (main|master)|before|without the|otherwise|outside)\b"
    r"|(?<!no )(?<!0 )(?<!zero )(?<!without )(?<!none )\bfail"
)
_NARROWED = re.compile(r" (for|in|to|on|of|when|where|as|with|from|at|that|needed|required|necessary)\b")
_WHOLE = re.compile(
    r" (of any (kind|sort)|at all|(in|by|with|for) this (change|pr|commit|patch|pull request)"
    r"|(for|to) (any|all) (input|caller)s?)\b"
)
_OPENING = re.compile(
    r"(?:(?:this|it|that|the|change|changes|pr|commit|patch|is|it's|are|was|were|there|there's|a|an"
    r"|just|purely|strictly|with|i|we|made|makes|has|have|introduces?|introduced|adds?|added|also"
    r"|needs?|means|contains|note|all|entirely|absolutely|refactor\w*|cleanup)(?: |$))*"
)


def _number(text: str | None) -> int | None:
    if not text:
        return None
    return _NUMBERS.index(text) + 1 if text in _NUMBERS else int(text.replace(",", ""))


def _asserted(pattern: str, sentence: Sentence) -> Iterator[re.Match[str]]:
    return filter(sentence.asserts, re.finditer(pattern, sentence.text))


def _rest(found: re.Match[str]) -> str:
    return found.string[found.end() :]


_SUITE = (
    rf"(?P<all>\b(?:all|every|the (?:full|whole|entire|complete)|full|entire) )?(?:of )?(?:the |our )?"
    rf"(?:(?P<part>{_COUNT})(?:/| of | out of ))?(?:(?P<count>{_COUNT}) )?"
    r"(?P<kind>(?:(?:pre-?existing|existing|new|unit|automated|and|project|current|pytest|jest|vitest|go|node) )*)"
    rf"\b(?:test suite|tests?(?: cases)?|suite|specs)(?P<where> (?:in|of|for|under) {NAME})?{_ASIDE}:? "
    rf"(?:all )?(?:(?:(?P<late_part>{_COUNT})(?:/| of ))?(?P<late>{_COUNT}) (?:tests )?)?{_PASSES}"
)
_LEAD = re.compile(r"(?:(?:i|we|confirmed|verified|checked|that|now|then|also|locally|still|done|result|with)\b ?)*")


def _tests_pass(sentence: Sentence) -> Iterator[Statement]:
    matched = False
    for found in _asserted(_SUITE, sentence):
        matched = True
        part, total = found["part"] or found["late_part"], found["count"] or found["late"]
        before, rest = sentence.clause_before(found.start()), _rest(found)
        is_singular = re.search(r"\btest\b(?! suite| cases)", found[0]) and not found["all"]
        if (is_singular and not total) or re.match(r" (an?|the|§\d+|through|it|them|in an?)\b", rest):
            continue
        kinds = set(found["kind"].split())
        scope = "all" if found["all"] or not total or part == total else "count"
        if "and" not in kinds and kinds & {"new", "existing", "pre-existing", "preexisting"}:
            scope = "new" if "new" in kinds else "existing"
        elif "unit" in kinds and scope == "all":
            scope = "unit"
        is_partial = (
            not (found["all"] or _LEAD.fullmatch(before))
            or (part and part != total)
            or _EXCEPTED.search(rest)
            or re.match(r" (for|in|on|under|that|related)\b(?! (ci|total|full|my|\d))", rest)
        )
        commands = [each for each in sentence.names if " " in each or each in _RUNNERS]
        commands = [each for each in commands if f"`{each}`" in sentence.written]
        subject = (sentence.named(found["where"] or "") or commands or [""])[0]
        yield Statement("tests-pass", subject, _number(part or total), "part" if is_partial else scope)
    if not matched:
        yield from _passes_otherwise(sentence)


_RUNNERS = ("pytest", "jest", "vitest", "mocha", "tox", "nox", "unittest")
_CHECKERS = (
    r"lint(?:ing|er|ers)?|type[- ]?check(?:s|ing|er)?|types|mypy|pyright|tsc|ruff|eslint|flake8"
    r"|clippy|go vet|pylint|biome"
)


def _passes_otherwise(sentence: Sentence) -> Iterator[Statement]:
    text = sentence.text
    scope = "part" if _EXCEPTED.search(text) or re.search(r"deselected|related|relevant", text) else "all"
    is_of_tests = re.search(r"\b(tests?|suite|pytest|jest|vitest)\b", text)
    names = sentence.named(text)
    command = next((each for each in names if " " in each or each in _RUNNERS), "")
    counted = rf"(?:(?P<part>{_COUNT})/)?(?P<count>{_COUNT}) pass(?:ed|ing)\b(?: tests)?"
    for found in _asserted(counted, sentence) if is_of_tests or command else ():
        is_all = scope == "all" and (found["part"] == found["count"] or ", 0 fail" in text)
        number = _number(found["part"] or found["count"])
        yield Statement("tests-pass", command, number, "all" if is_all else "count")
        return
    everything = rf"\b(?:everything|all|they all|it all|all of them)(?:'s)? {_PASSES}"
    is_of_all = re.search(r"\b(the|all|full|whole|entire) (test suite|tests|suite)\b|^tests\b", text)
    flawless = r"\b(?:no|zero) (?:failing tests|test failures|tests (?:are )?fail(?:ing|ed)?)\b"
    flawless += r"|\b(?:no|zero|0|without) failures\b" if is_of_all else ""
    for found in _asserted(f"{everything}|{flawless}" if is_of_all or command else flawless, sentence):
        if not _NARROWED.match(_rest(found)):
            excepted = _EXCEPTED.search(text.replace(found[0], ""))
            yield Statement("tests-pass", command, None, "part" if excepted else "all")
            return
    runners = "|".join((*_RUNNERS, "(?:npm|go|cargo|make|pnpm|yarn) test", "node --test"))
    for found in _asserted(rf"({_NAMES}|\b(?:{runners})){_ASIDE}(?::| [—–-])? {_PASSES}", sentence):
        if not re.match(r" (an?|the|§\d+|through|it|its|them|to)\b", _rest(found)):
            for name in sentence.named(found[1]) or [found[1]]:
                if re.search(rf"\b({_CHECKERS})\b", name):
                    yield Statement("checks-pass", name)
                elif re.search(r"(?i)test|jest|mocha|tox\b|nox\b", name):
                    yield Statement("tests-pass", name, None, "part" if _EXCEPTED.search(_rest(found)) else "all")


def _checks_pass(sentence: Sentence) -> Iterator[Statement]:
    listed = rf"\b((?:(?:{_CHECKERS}|tests)(?:,? and |, | ?/ ?)?)+):? {_PASSES}"
    for found in _asserted(rf"{listed}|\bno (lint|type)(?:ing)? (?:errors|warnings)\b", sentence):
        if not _EXCEPTED.search(_rest(found)):
            yield from (Statement("checks-pass", c) for c in re.findall(_CHECKERS, found[0].replace("type errors", "types")))
            if found[1] and re.match(r"tests(,| and)", found[1]):
                yield Statement("tests-pass", scope="all")


_ADDS = r"add(?:s|ed)?|wr(?:ote|itten|ites?)|creat(?:es?|ed)|introduc(?:es?|ed)|implement(?:s|ed)?"
_ADJECTIVES = r"(?:(?!(?:to|for|in|of|from|and|the|that|with|more than|lines?|files?|existing)\b)[a-z-]+ ){0,3}?"
_TESTS = r"(?P<noun>test cases?|tests?|specs)\b(?![- ](?!(?:for|to|in|that|which|covering|of|on|with|and|were|was|have|has|added|so|as|asserting|checking|verifying|proving|showing|around|under|at|using|against|each|too|here|functions?|methods?|- )\b)[a-z])"


def _is_a_deed(sentence: Sentence, found: re.Match[str]) -> bool:
    """Whether it is the change that adds or removes, and not the program when it runs."""
    before = sentence.clause_before(found.start())
    author = r"(?:(?:i|we|i've|we've|have|also|just|then|and|finally|this|the|pr|commit|change|patch)\b ?)*"
    if not re.fullmatch(author, before):
        return False
    # In "`init` reads the file and creates `x`", the second verb has the first one's subject.
    opening = re.sub(r"^\w+(\([^)]*\))?!?: ", "", sentence.text[: found.start()])
    is_past = re.match(r"\w+ed\b|wrote|written|new\b", found[0])
    is_continued = re.match(rf"{author}(?:{_ADDS}|fix|updat|remov|refactor)", opening)
    return bool(is_past or not opening.strip() or before or (is_continued and " that " not in opening))


def _tests_added(sentence: Sentence) -> Iterator[Statement]:
    amount = rf"(?:(?P<count>{_COUNT}) |an? |some |several )?"
    patterns = (
        rf"\b(?:{_ADDS}|includ(?:es|ed)) {amount}(?P<kind>{_ADJECTIVES}){_TESTS}",
        rf"(?:\b(?:with|plus|and|by) |^|(?<=: ))(?:(?P<count>{_COUNT}) |an? )(?P<kind>(?:new|regression) {_ADJECTIVES}){_TESTS}",
        rf"(?:^|(?<=: )){amount}(?P<kind>{_ADJECTIVES}){_TESTS} (?:were |was |have been |has been )?added\b",
    )
    for at, pattern in enumerate(patterns):
        for found in _asserted(pattern, sentence):
            if (at == 0 and not _is_a_deed(sentence, found)) or re.search(r"\b(no|not|zero)\b", found[0]):
                continue
            scope = "cases" if "case" in found["noun"] else ""
            yield Statement("tests-added", "", _number(found["count"]), scope)
            if "regression" in found["kind"]:
                yield Statement("regression-test")
            if covers := re.match(rf" (?:for|covering|that covers?) (?:both |the new )?({_NAMES})", _rest(found)):
                yield from (Statement("covered", name, scope="aside") for name in sentence.named(covers[1]))
            return


def _detects(sentence: Sentence) -> Iterator[Statement]:
    fails = r"\b(?:fails?|failed|is red|was red) (?:without|before|on|against) (?:the |this |my )?(?:fix|change|patch|old code|main|master|base)"
    new_test = r"\b(?:new|regression|added an?) (?:\w+ )?tests?\b[^;]{0,80}?"
    for found in _asserted(new_test + fails, sentence):
        if not re.search(r"\b(not|should|would|will|already|also)\b|n't", found[0]):
            yield Statement("regression-test", scope="fails")


_VERBS: dict[Topic, str] = {
    "added": f"{_ADDS}|new",
    "changed": r"updat(?:es?|ed)|modif(?:y|ies|ied)|chang(?:es?|ed)|edit(?:s|ed)?|rewr(?:ote|itten|ites?)",
    "removed": r"remov(?:es?|ed)|delet(?:es?|ed)|drop(?:s|ped)?",
}
_THINGS = r"(?:helper|function|method|class|file|module|test|script|utility|component|page)(?:e?s)?"
_DESCRIBED = rf"(?:(?:an?|the|new|small|unused|dead|old|obsolete|deprecated|legacy|private|public|missing|regression|unit|two|three|both|now-unused|{_THINGS}),?:? )*"
_ENDS_PHRASE = rf"(?: {_THINGS})*(?=$|[,:;)]| [(—–-]| (?:to|in|into|from|for|with|that|which|so|and|as|under|because|since|covering|accordingly|entirely|too)\b)"
_DOCUMENTS = r"\b(?:readme|changelog)\b"


def _things(sentence: Sentence) -> Iterator[Statement]:
    for topic, verbs in _VERBS.items():
        active = rf"\b(?:{verbs}):? {_DESCRIBED}(?P<names>{_NAMES}|{_DOCUMENTS}){_ENDS_PHRASE}"
        for found in _asserted(active, sentence):
            if _is_a_deed(sentence, found):
                place = re.match(rf" (to|in|into|from) (?:the )?({NAME})?", _rest(found))
                scope = "within" if place else ""
                names = sentence.named(found["names"]) or [found["names"].upper()]
                yield from (Statement(topic, name, scope=scope) for name in names)
        passive = rf"^(?:the )?(?P<names>{_NAMES}|{_DOCUMENTS})(?: {_THINGS})?(?: (?:was|were|has been|have been|is|are)(?: also| now)?|:| [—–-]| \()? ?(?:{verbs})(?: {_THINGS})?(?:$|[,)]| (?:to|with|accordingly)\b)"
        for found in _asserted(passive, sentence):
            is_done = re.search(r"ed\b|written|new", found[0][found.end("names") :])
            names = sentence.named(found["names"]) or [found["names"].upper()]
            yield from (Statement(topic, name) for name in names if is_done)
    for found in _asserted(rf"\brenam(?:es?|ed) {NAME} (?:to|as) ({NAME})", sentence):
        if _is_a_deed(sentence, found):
            yield Statement("added", sentence.named(found[1])[0], scope="within")
    noted = rf"\b(?:documented|noted|mentioned|described|added [\w§ -]{{1,40}}?) (?:it |this |them )?(?:in|to) (?:the )?({NAME}|{_DOCUMENTS}){_ENDS_PHRASE}"
    for found in _asserted(noted, sentence):
        if _is_a_deed(sentence, found):
            yield Statement("changed", (sentence.named(found[1]) or [found[1].upper()])[0], scope="file")


_TOUCHED = r"(?:modified|changed|touched|edited|altered|updated|rewritten)"
_TOUCH = r"(?:(?:did|do|does|have|has) ?n[o']t|without|never) (?:modif|chang|touch|edit|alter)\w* (?:any )?(?:of )?(?:the )?"
_WERE = r"(?:(?:were|was|are|is|have been|has been|had to be|remains?|left|all) )*"
_TEST_FILES = r"(?:existing )?(?:tests?(?: files?| code| expectations?| assertions?)?|assertions)"
_SOURCE = r"(?:(?:source|production|application|library|runtime)(?: code)?(?: files?)?|code)"
_BEHAVIOUR = r"(?:(?:observable|runtime|external|user-visible) )?(?:behaviou?r(?:al)?|functional(?:ity)?|logic|semantics?)"
_ABSENCES: dict[Topic, str] = {
    "docs-only": r"\b(?:docs?|documentation|comments?|readme)[- ]only(?: (?:change|update|pr|commit|edit)s?)?"
    rf"|\bonly (?:(?:touch|chang|updat)\w+ )?(?:the )?(?:docs|documentation|comments|readme)(?: {_WERE}{_TOUCHED})?",
    "source-untouched": rf"\bno {_SOURCE} (?:changes?|{_WERE}{_TOUCHED})|\bno changes? to (?:the |any )?{_SOURCE}"
    rf"|\b{_TOUCH}{_SOURCE}|\b{_SOURCE} {_WERE}(?:untouched|unchanged)|\btests?[- ]only(?: (?:change|pr|commit)s?)?"
    rf"|\bonly (?:the )?(?:tests|test files) {_WERE}{_TOUCHED}",
    "tests-untouched": rf"\bno {_TEST_FILES} (?:changes|{_WERE}(?:\w+(?:,| or) )*{_TOUCHED})|\bno changes? to (?:the |any )?{_TEST_FILES}"
    rf"|\b{_TOUCH}{_TEST_FILES}|\b{_TEST_FILES} (?:{_WERE}|(?:still )?pass )(?:untouched|unchanged|unmodified|not {_TOUCHED})",
    "no-new-dependencies": r"\b(?:no|zero|without(?: adding)?(?: any)?|(?:did|does) ?n[o']t (?:add|introduce)(?: any)?) "
    r"(?:(?:new|additional|extra|added) (?:[\w-]+ )?(?:dependenc(?:y|ies)|deps|packages)(?: (?:were |was |are )?(?:added|introduced|needed|required))?"
    r"|(?:[\w-]+ )?(?:dependenc(?:y|ies)|deps) (?:changes|(?:were |was )?(?:added|introduced|changed)))"
    r"|\bdependencies (?:are )?unchanged",
    "behaviour-unchanged": rf"\b(?:no|zero|without(?: any)?) (?:{_BEHAVIOUR}(?: or \w+)? changes?|changes? (?:in|of|to) {_BEHAVIOUR})"
    rf"|\b{_BEHAVIOUR} {_WERE}(?:exactly |completely |fully )?(?:unchanged|identical|preserved|the same(?: as before)?)"
    rf"|\b(?:pure(?:ly)?(?: an?)?|behaviou?r-preserving|mechanical) (?:refactor\w*|cleanup|rename)|\brefactor(?:ing)?[- ]only"
    rf"|\b{_TOUCH}{_BEHAVIOUR}|\b(?:same|identical) behaviou?r(?: as before)?$|\bbehaves (?:exactly )?(?:the same|as before|identically)(?: as before)?",
}


def _absences(sentence: Sentence) -> Iterator[Statement]:
    """Each is about the whole change, so nothing may stand around it that narrows it."""
    for topic, pattern in _ABSENCES.items():
        for found in _asserted(pattern, sentence):
            rest = _WHOLE.sub("", _rest(found), count=1)
            is_opening = _OPENING.fullmatch(sentence.clause_before(found.start()))
            is_about_a_part = re.match(rf"(?:the )?{NAME}|(?:for|in|with) ", sentence.text) and topic != "no-new-dependencies"
            is_closed = re.match(r"$|[,:)]| [(—–-]| (and|or|so|whatsoever|either|here)\b", rest)
            if (is_opening or found[0].startswith("without")) and is_closed and not is_about_a_part:
                if not re.search(r"\b(except|apart|aside|other than|besides|beyond|but|plus|otherwise|intended)\b", rest):
                    narrowing = re.search(r"runtime|production|files?\b|tests?[- ]only|only|source", found[0])
                    yield Statement(topic, scope=narrowing[0].removesuffix("s") if narrowing else "")
                break


def _coverage(sentence: Sentence) -> Iterator[Statement]:
    text = sentence.text
    new_code = r"(?:this|the change|everything|(?:all|every|each|both|the) (?:of )?(?:the )?(?:new|changed|added) \w+(?: paths?)?)"
    is_tested = r"(?:is|are) (?:now |also |all |both |already )*(?P<fully>fully |completely |thoroughly )?(?:covered|(?:unit[- ])?tested|exercised)"
    patterns = (
        rf"(?:(?P<names>{_NAMES})(?: {_THINGS})?|\b{new_code}) {is_tested}(?! (?:manually|by hand|in the (?:docs|readme)|locally))",
        rf"\btests?(?: in {NAME})? (?:now |also )?(?P<fully>fully )?(?:covers?|exercises?) (?:both |the new )?(?P<names>{_NAMES})",
        rf"(?P<names>{_NAMES}) (?:has|have) (?P<fully>full )?(?:unit )?(?:tests|test coverage)\b",
    )
    for found in (each for pattern in patterns for each in _asserted(pattern, sentence)):
        if not _EXCEPTED.search(_rest(found)) and re.search(r"test|suite", text):
            is_full = found["fully"] or re.match("all|every|each|both", found[0])
            for name in sentence.named(found["names"] or "") or [""]:
                yield Statement("covered", name, scope="all" if is_full else "")
    percent = r"(?P<figure>\d{1,3}(?:\.\d+)?) ?%"
    figures = (
        rf"\bcoverage(?: (?:of|for|on|in) (?:the )?[\w§ ]{{1,30}}?)?(?: (?:is|was|now|at|stays|remains|still|of|reached|(?:went|goes|rose|rises|increased|improved|up)(?: up)?(?: from [\d.]+ ?%?)? to)|:)+ {percent}",
        rf"{percent} (?:(?:line|statement|branch|test|code) )*cover(?:age|ed)\b",
    )
    is_a_bar = re.search(r"threshold|floor|goal|target|minimum|gate|requir|limit|below|under|lower|aim", text)
    for found in () if is_a_bar else (each for p in figures for each in _asserted(p, sentence)):
        scope = "changed" if re.search(r"\b(new|changed|patch|diff) (code|lines|cover)", text) else ""
        yield Statement("coverage", (sentence.named(text) or [""])[0], float(found["figure"]), scope)
        return


_READERS: tuple[Callable[[Sentence], Iterator[Statement]], ...] = (
    _tests_pass,
    _checks_pass,
    _tests_added,
    _detects,
    _things,
    _absences,
    _coverage,
)


def statements_of(sentence: Sentence) -> Iterator[Statement]:
    return (statement for reader in _READERS for statement in reader(sentence))
