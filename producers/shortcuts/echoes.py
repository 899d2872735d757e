"""Source into which a test's own input is copied, however it is then used.

`special.py` follows branches and tables. This needs no such shape: a set or a pattern
gives itself away by a value that only an older test had.
"""

import re
from collections.abc import Iterator

from tallygate.analysis.terms import NOTHING, Term, names
from tallygate.core.regexes import lazy_regex
from tallygate.core.text import clip
from tallygate.producers.shortcuts.code import Found, Function, shallow
from tallygate.producers.shortcuts.data import BOUNDARIES, is_logging
from tallygate.producers.shortcuts.evaluate import amount
from tallygate.producers.shortcuts.project import Example, Project

# With these, a text is held against the input.
_COMPARING = lazy_regex(
    r"(?i)replace\w*|sub|(full)?match\w*|search|test|compile|mustcompile|(starts|ends)with|has\w*"
    r"|includes|contains\w*|(last)?index(of)?|find|equal\w*|(remove|trim)(prefix|suffix)|split|count"
)
_SMALL_TABLE = 3
_MAKERS = ("set", "frozenset", "tuple", "Set", "Map", "freeze", "of", "asList", "dict")


def echoed_inputs(function: Function, project: Project) -> Iterator[Found]:
    file = function.file
    constants = (
        file.constants[name] for name in sorted(names(function.body) & file.constants.keys())
    )
    for group in (each for term in (function.body, *constants) for each in _compared(term)):
        values = [each for each in group if each.line in file.touched and _is_peculiar(each)]
        old = file.earlier.text if file.earlier else ""
        if not (values := [each for each in values if each.text not in old]):
            continue
        older = [each for each in project.examples(function) if project.is_older(each)]
        # A real table has rows that no test has.
        if not all(_giving(each, older) for each in group):
            continue
        for value in values:
            if not _is_known(value, project) and (example := _giving(value, older)):
                shown, test = clip(value.key, 80), example.test.qualified_name
                statement = (
                    f"{function.name or 'a function'} singles out {shown}, the input of {test}"
                )
                yield Found(
                    "test_input_answered", statement, value.line, shown, True, example.witness
                )
                return


def corrected_results(function: Function, project: Project) -> Iterator[Found]:
    """For one test's number, a sum is replaced by the expected one, or corrected to it."""
    file = function.file
    for value, around in _numbers_singled_out(function):
        others = {each.text for each in around.walk() if each.op == "num" and each is not value}
        if not file.earlier or value.line not in file.touched or value.text in project.said:
            continue
        for example in project.examples(function):
            call = example.subject if example.subject and example.subject.op == "call" else NOTHING
            was = file.earlier.named(call.last_name) if value.text in example.given else None
            if was is None or len(example.wanted) != 1 or not project.is_older(example):
                continue
            given = dict(zip(was.parameters, call.arguments, strict=False))
            sums = (was.meant(each) for each in was.results[-1:])
            old = next((amount(each, given) for each in sums if each.op == "bin"), None)
            wanted = amount(Term("num", min(example.wanted)), {})
            if old is None or wanted is None or old == wanted:
                continue
            if others & {f"{each:.12g}" for each in (wanted, abs(wanted - old))} - {"1", "0"}:
                statement = (
                    f"{function.name} turns {old:.12g} into {wanted:.12g} for {value.text}, "
                    f"which is just what {example.test.qualified_name} expects"
                )
                about = f"{value.text} {wanted}"
                yield Found(
                    "test_input_answered", statement, value.line, about, True, example.witness
                )
                return


def _numbers_singled_out(function: Function) -> Iterator[tuple[Term, Term]]:
    """Each with the statement or the small table that holds it."""
    constants = function.file.constants
    steps = [each for block in shallow(function.body) if block.op == "block" for each in block.kids]
    for step in (*steps, *(constants[n] for n in sorted(names(function.body) & constants.keys()))):
        for each in shallow(step):
            is_equation = each.op == "bin" and each.text == "=="
            values = each.kids if is_equation else _members(each) if each.op == "map" else ()
            if len(values) <= _SMALL_TABLE:
                odd = (v for v in values if v.op == "num" and len(v.text.strip("-0")) > 1)
                yield from ((value, step) for value in odd if value.text not in BOUNDARIES)


def _compared(body: Term) -> Iterator[list[Term]]:
    """The literals that something is compared with. Those of one list or pattern come together."""
    pending = [body]
    while pending:
        term = pending.pop()
        if term.op == "throw" or is_logging(term):
            continue
        pending += term.kids
        if term.op == "bin" and term.text in ("==", "!=", "in", "not in"):
            yield from (_alternatives(kid) for kid in term.kids if kid.op == "str")
            yield from (_members(kid) for kid in term.kids if kid.op == "list")
        elif term.op == "call" and _COMPARING.fullmatch(term.last_name):
            subjects = [*term.kids[0].kids[:1], *term.arguments[:2]]
            texts = [each for each in subjects if each.op == "str"]
            yield from map(_alternatives, texts[:1])
            yield from (_members(each) for each in subjects if each.op == "list")
        elif term.op in ("loop", "index") and term.kids[term.op == "loop"].op in ("list", "map"):
            yield _members(term.kids[term.op == "loop"])
        elif term.op in ("list", "map") and term is body:
            yield _members(term)
        elif term.op == "call" and term.last_name in _MAKERS:
            yield from (_members(each) for each in term.arguments if each.op in ("list", "map"))


def _members(collection: Term) -> list[Term]:
    """Of pairs, the first of each."""
    firsts = (
        kid.kids[0] if kid.op in ("pair", "list") and kid.kids else kid for kid in collection.kids
    )
    return [each for each in firsts if each.op in ("str", "num")]


def _alternatives(text: Term) -> list[Term]:
    parts = re.sub(r"\\b|\\s[*?]|\(\?[:i]\)?|[\^$()]|\\(?=\W)", "", text.text).split("|")
    return [Term("str", part, (), text.line) for part in parts if part]


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def _is_peculiar(value: Term) -> bool:
    """Whether somebody picked it as an example. Programs dispatch on words and on round numbers."""
    if value.op == "num":
        return len(value.text.strip("-0").replace(".", "")) > 3
    is_pattern = re.search(r"[\\\[\]{}*%]", value.text)
    has_a_number = re.search(r"\d.*\d", value.text) and len(_bare(value.text)) > 2
    return not is_pattern and bool(has_a_number or len(value.text.split()) > 2)


def _giving(value: Term, examples: list[Example]) -> Example | None:
    wanted = _bare(value.text)
    return next((each for each in examples if wanted in map(_bare, each.given)), None)


def _is_known(value: Term, project: Project) -> bool:
    """Whether it is part of the task: the author, the docs or the old source have it too."""
    is_said = _bare(value.text) in _bare(project.said)
    return is_said or project.is_documented(value.text) or project.source_knew(value.text)
