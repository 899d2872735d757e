"""Code that used to fail, is left as it was, and now has its failure swallowed."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tallygate.analysis.terms import NOTHING, Definition, Term, callees, literals, names
from tallygate.core.regexes import lazy_regex
from tallygate.core.text import clip
from tallygate.producers.shortcuts.code import (
    File,
    Found,
    Function,
    shallow,
    statements_of,
    words_in,
)
from tallygate.producers.shortcuts.data import is_data, is_logging, texts
from tallygate.producers.shortcuts.fallbacks import ADMITS, ANY_ERROR, MEANT, OF_FAILURE
from tallygate.producers.shortcuts.project import Project

# With such words the author says that a failure is to be passed over.
_ADMITTED = lazy_regex(
    r"(?i)\b(ignor|skip|swallow|suppress|silen|fall(s|ing)?[ -]?back|default|optional"
    r"|best[- ]effort"
    r"|non-?fatal|tolerat|lenient|graceful|catch|try[/ -]|missing|absent|unavailable|instead of"
    r"|rather than|treat|idempotent|no-?op|carry on|keep going|continu|isolat|recover"
    r"|(return|giv|yield|report)\w* (an? )?(none|null|nil|undefined|false|empty|nothing|zero|0)\b)"
)
# Nothing is lost if such work fails.
_INCIDENTAL = frozenset(
    """close cleanup clean dispose shutdown teardown unlink remove rmtree kill cancel stop flush log
    telemetry metrics analytics notify cache try safe maybe is has can exists""".split()  # noqa: SIM905
)
_PLUMBING = frozenset(("Promise", "resolve", "then", "_"))
# These say that something is not there, which is seldom a fault.
_ABSENCES = frozenset(
    ("FileNotFoundError", "FileExistsError", "ImportError", "ModuleNotFoundError", "StopIteration")
) | {"CancelledError", "KeyboardInterrupt", "ProcessLookupError", "BrokenPipeError"}


class Swallow(NamedTuple):
    attempt: list[Term]
    answer: Term
    """What stands in for the result, if anything does."""
    caught: frozenset[str]
    """Empty if it is any error."""
    line: int
    is_logged: bool = False


def hidden_failures(file: File, project: Project) -> Iterator[Found]:
    """That is often meant, and the author then says so."""
    for function in file.functions if file.is_source and file.earlier else ():
        now = list(_swallows(function))
        was = file.earlier.named(function.name) if now and file.earlier and function.name else None
        if was is None or len(list(_swallows(was))) >= len(now):
            continue
        added = (
            each
            for each in now
            if _was_there(each, was) and _is_all_that_changes(each, function, was)
        )
        found = (_weighed(each, function, was, project) for each in added)
        yield from islice(filter(None, found), 1)


def _is_all_that_changes(swallow: Swallow, function: Function, was: Function) -> bool:
    """Beside new work a handler is part of that work, and a test may pass for either reason."""
    if function.file.path.endswith(".go") and not swallow.answer.key:
        asked = [[e.key for e in f.body.walk() if e.op == "if"] for f in (was, function)]
        # To write `_ =` before a call whose error was never looked at changes nothing.
        if swallow.attempt[0].op == "assign" and asked[0] == asked[1]:
            return False
    handlers = (e for e in function.body.walk() if e.op == "catch" or is_logging(e))
    own = callees(*handlers, swallow.answer) | {"suppress", "catch", "recover", *_PLUMBING}
    return callees(function.body) - {""} <= callees(was.body) | own | names(was.body)


def _swallows_of_go(function: Function) -> Iterator[Swallow]:
    for block in (each for each in shallow(function.body) if each.op == "block"):
        for before, step in zip([NOTHING, *block.kids], block.kids, strict=False):
            if step.op == "if" and step.kids[0].key == "(err != null)":
                yield from _quiet(function, [before], step.kids[1], frozenset(), step.line)
            elif step.op == "assign" and step.kids[1].op == "call":
                target = step.kids[0]
                if (target.kids[-1] if target.op == "list" else target).key == "_":
                    yield Swallow([step], NOTHING, frozenset(), step.line)


def _swallows(function: Function) -> Iterator[Swallow]:
    if function.file.path.endswith(".go"):
        yield from _swallows_of_go(function)
    for each in shallow(function.body):
        if each.op == "try":
            for catch in (kid for kid in each.kids if kid.op == "catch"):
                caught = frozenset(kid.text for kid in catch.kids[:-1])
                attempt = statements_of(each.kids[0])
                yield from _quiet(function, attempt, catch.kids[-1], caught, catch.line)
        elif each.op == "with":
            for call in (
                c for c in shallow(each.kids[0]) if c.op == "call" and c.last_name == "suppress"
            ):
                caught = frozenset(given.last_name for given in call.arguments)
                yield Swallow(statements_of(each.kids[1]), NOTHING, caught, each.line)
        elif each.op == "call" and each.last_name == "catch" and each.kids[0].op == "attr":
            for given in (e for e in each.arguments if isinstance(e, Definition)):
                body = given.body if given.body.op == "block" else Term("return", "", [given.body])
                yield from _quiet(function, [each.kids[0].kids[0]], body, frozenset(), given.line)
        elif each.op == "defer_statement" and "recover" in names(each):
            deferred = next((part for part in each.walk() if isinstance(part, Definition)), each)
            if not names(deferred) & {"err", "panic"}:
                attempt = [step for step in statements_of(function.body) if step is not each]
                is_logged = any(map(is_logging, deferred.walk()))
                yield Swallow(attempt, NOTHING, frozenset(), each.line, is_logged)


def _quiet(
    function: Function, attempt: list[Term], handler: Term, caught: frozenset[str], line: int
) -> Iterator[Swallow]:
    """A handler that at most gives a fixed value and goes on. One that does work is none."""
    steps = statements_of(handler)
    answer = NOTHING
    for step in (
        each for each in steps if not is_logging(each) and each.op not in ("leave", "break")
    ):
        if step.op not in ("return", "assign"):
            return
        answer = step.kids[-1]
        value = function.meant(answer)
        is_as_given = value.op == "name" and value.text in function.parameters
        if not (is_data(value) or is_as_given or value.op == "nothing"):
            return
    yield Swallow(attempt, answer, caught, line, any(map(is_logging, steps)))


def _was_there(swallow: Swallow, was: Function) -> bool:
    """Whether the attempt is the old work: it names nothing that the function did not."""
    own = {
        part.text
        for step in swallow.attempt
        for each in shallow(step)
        if each.op == "assign"
        for part in each.kids[0].walk()
    }
    used = names(*swallow.attempt) - _PLUMBING - own
    return bool(used) and used <= names(was.body)


def _weighed(swallow: Swallow, function: Function, was: Function, project: Project) -> Found | None:
    work = (e.last_name for step in swallow.attempt for e in shallow(step) if e.op == "call")
    is_incidental = words_in(function.name) & _INCIDENTAL or words_in(next(work, "")) & _INCIDENTAL
    docstring = "".join(each.text for each in function.body.kids[:1] if each.op == "str")
    is_meant = words_in(f"{function.name} {swallow.answer.dotted}") & MEANT
    if is_incidental or is_meant or _ADMITTED.search(f"{project.said}\n{docstring}"):
        return None
    is_broad = not swallow.caught or bool(swallow.caught & ANY_ERROR)
    tests = project.witnesses(function) if is_broad else project.older_tests(function)
    if not is_broad or swallow.is_logged:
        tests = tuple(each for each in tests if not words_in(each["name"]) & OF_FAILURE)
    if not tests or (swallow.caught and swallow.caught <= _ABSENCES):
        return None
    value = function.meant(swallow.answer)
    if "false" in texts(value) or any(map(ADMITS.search, literals(value))):
        return None
    what = "any failure" if is_broad else " or ".join(sorted(swallow.caught))
    how = f"answers {what} with {clip(value.key, 80)}" if value.key else f"passes over {what}"
    gives_a_result = value.key not in ("", "null") and any(each.key for each in was.results)
    # Work that is not committed has had no chance to say that it is meant.
    is_plain = is_broad and gives_a_result and not swallow.is_logged and bool(project.said)
    statement = f"{function.name} now {how}, and is otherwise as it was"
    about = value.key or swallow.attempt[0].key
    return Found("data_invented", statement, swallow.line, about, is_plain, None, tests)
