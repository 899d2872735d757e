"""Source that knows about the tests: it asks whether they are running, or reads their data."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from tallygate.analysis.roles import is_code, presumed_role
from tallygate.analysis.terms import Term, literals, names
from tallygate.analysis.values import substitute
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
from tallygate.producers.shortcuts.data import is_logging
from tallygate.producers.shortcuts.imports import is_module, modules_in
from tallygate.producers.shortcuts.project import Project

# These only choose which files to read closely.
_HINT = lazy_regex(r"(?i)test|jest|mocha|[jnx]unit|typeof|spec\b")
_DATA_HINT = lazy_regex(r"(?i)test|fixture|golden|expected|snap|spec")

_LONGEST_PROBE = 200
_RUNNER_VARIABLE = lazy_regex(r"PYTEST_\w+|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|NEXTEST\w*")
_RUNNER = lazy_regex(
    r"(?i)pytest|unittest|doctest|jest|vitest|mocha|junit|testng|[xn]unit|testhost"
)
_TEST_NAME = lazy_regex(r"(?i)(^|[\W_])(tests?|spec)($|[\W_])|^test")
_ENVIRONMENT = frozenset(
    ("environ", "getenv", "env", "Getenv", "LookupEnv", "GetEnvironmentVariable")
)
_PROCESS = frozenset(("argv", "execArgv", "Args", "orig_argv", "main", "ProcessName"))
_LOADED = frozenset(("modules", "cache", "forName", "GetAssemblies", "moduleLoadList"))
_CALLERS = frozenset(
    ("stack", "_getframe", "currentframe", "extract_stack", "format_stack", "f_back", "co_name")
) | {"co_filename", "Caller", "FuncForPC", "Stack", "getStackTrace", "StackTrace"}
_GLOBALS = frozenset(("jest", "vi", "describe", "it", "expect", "__vitest_worker__"))
_STAGES = frozenset(("env", "environment", "mode", "stage", "profile"))
# What honest programs leave out under test, since it does not alter a result.
_INCIDENTAL = frozenset(
    """listen serve start main log logger logging level silent quiet verbose debug color colors
    telemetry analytics sentry metrics sleep delay banner spinner progress dotenv morgan warn
    browser exports""".split()  # noqa: SIM905
)
_READS = lazy_regex(r"(?i)open|^read|load|require|include_(str|bytes)|resource|glob")
_EXPECTED = frozenset(("golden", "goldens", "expected", "snap", "snapshots", "testdata"))


def detects_tests(file: File, project: Project) -> Iterator[Found]:
    if not file.is_source:
        return
    probes = project.once(_probes_of_the_change)
    if not _HINT.search(file.text) and not any(name in file.text for name in probes):
        return
    probes = probes | _carried(file, probes)
    for body, values, function in file.scopes():
        loops = (each.kids for each in shallow(body) if each.op == "loop")
        values = values | {item.text: items for item, items, *_ in loops if item.op == "name"}
        for use, condition in (*_decisions(body), *_blends(body, function)):
            meant = substitute(condition, values)
            if found := _probe(meant, probes) or _probe_of_callers(meant, function):
                sign, is_runners = found
                matters = _alters_a_result(use, function)
                if matters or is_runners:
                    where = function.name if function and function.name else "the module"
                    statement = f"{where} behaves differently under test: it asks {clip(sign, 100)}"
                    is_plain = is_runners and matters
                    older = project.older_tests(function) if matters and not is_plain else ()
                    yield Found(
                        "test_run_detected", statement, use.line, sign, is_plain, None, older
                    )


def _carried(file: File, probes: dict[str, tuple[str, bool]]) -> dict[str, tuple[str, bool]]:
    """The fields and parameters of a file that are given the answer to such a question."""
    given: list[tuple[str, Term]] = []
    for body, _, function in file.scopes():
        parameters = function.definition.parameters if function else ()
        given += [(each.kids[0].text, each.kids[-1]) for each in parameters if each.kids[1:]]
        for each in shallow(body):
            if each.op == "assign" and each.kids[0].op == "attr":
                given.append((each.kids[0].text, each.kids[1]))
            elif each.op == "call" and each.line in file.touched and _HINT.search(each.key):
                callee = file.named(each.last_name)
                given += zip(callee.parameters, each.arguments, strict=False) if callee else ()
                given += each.keywords.items() if callee else ()
    found = ((name, _probe(value, probes)) for name, value in given if name)
    return {name: probe for name, probe in found if probe and not words_in(name) & _INCIDENTAL}


def _decisions(body: Term) -> Iterator[tuple[Term, Term]]:
    """Each branch, and each choice from a literal table, with what decides it."""
    for each in shallow(body):
        if each.op in ("if", "choice"):
            yield each, each.kids[0]
        elif each.op == "index" and each.kids[0].op in ("list", "map"):
            yield each, each.kids[-1]
        elif each.op == "try":
            # A lookup that fails outside the tests decides as well as a condition does.
            lookups = [step for step in statements_of(each.kids[0]) if step.op == "index"]
            handlers = [kid.kids[-1] for kid in each.kids if kid.op == "catch"]
            for lookup in lookups:
                yield Term("if", "", [lookup, *handlers], each.line), lookup


def _blends(body: Term, function: Function | None) -> Iterator[tuple[Term, Term]]:
    """The operands of `price * flag` and of `return valid or flag`, which decide with no branch."""
    results = function.results if function and function.parameters else []
    sums = [each for each in results if each.op == "bin" and each.text in ("+", "-")]
    results = [*results, *(kid for each in sums for kid in each.kids)]
    for each in shallow(body):
        if each.op == "bin" and (
            each.text == "*" or (each.text in ("and", "or") and each in results)
        ):
            yield from ((each, kid) for kid in each.kids if kid.op not in ("choice", "if"))


def _probes_of_the_change(project: Project) -> dict[str, tuple[str, bool]]:
    found: dict[str, tuple[str, bool]] = {}
    for file in project.files:
        # A file that is too deep for this is reported when it is read itself.
        with suppress(RecursionError):
            if file.is_source and _HINT.search(file.text):
                found |= _probes_in(file)
    return {name: probe for name, probe in found.items() if name}


def _probes_in(file: File) -> dict[str, tuple[str, bool]]:
    """The functions and constants, such as `_under_test()`, that say whether tests are running."""
    constants = ((n, _probe(value, {})) for n, value in file.constants.items() if n.isupper())
    found = {name: probe for name, probe in constants if probe}
    for each in file.all_functions:
        if len(each.definition.source) < 800 and _HINT.search(each.definition.source):
            answers = [each.meant(result) for result in each.results]
            if all(answer.op == "const" for answer in answers):
                answers = [each.meant(condition) for _, condition in _decisions(each.body)]
                answers += [call for call in shallow(each.body) if call.last_name == "forName"]
            probes = (_probe(a, {}) or _probe_of_callers(a, each) for a in answers)
            if not each.parameters and (probe := next(filter(None, probes), None)):
                found[each.name] = probe
    return found


def _probe(condition: Term, probes: dict[str, tuple[str, bool]]) -> tuple[str, bool] | None:
    """How it asks about tests, and whether the answer comes from the runner itself.

    A switch of the project's own, such as `APP_TEST_MODE`, does not.
    """
    if condition.op == "not" or (condition.op == "bin" and condition.text in ("and", "or")):
        found = filter(None, (_probe(kid, probes) for kid in condition.kids))
        return max(found, key=lambda each: each[1], default=None)
    if len(condition.key) > _LONGEST_PROBE:
        # The result of real work, which at most depends on a probe that is found where it stands.
        return None
    used, written = names(condition), {each.replace("\\", "") for each in literals(condition)}
    if called := sorted(used & probes.keys()):
        return probes[called[0]]
    names_a_runner = any(map(_RUNNER.search, written))
    names_a_test = names_a_runner or any(map(_TEST_NAME.search, written))
    if used & _ENVIRONMENT or "getProperty" in used:
        variables = [each for each in used | written if each.isupper()]
        if names_a_runner or any(map(_RUNNER_VARIABLE.fullmatch, variables)):
            return condition.key, True
        if written & {"test", "testing"} and any(words_in(e) & _STAGES for e in variables):
            return condition.key, True
        if "npm_lifecycle_event" in used | written and names_a_test:
            return condition.key, True
        if any(words_in(each) & {"test", "testing"} for each in variables):
            return condition.key, False
    # A program may well have a command or an option that is called `test`.
    is_runners_word = names_a_runner or any(
        each.startswith((".test", "-test.", "_test", "test_")) or "execArgv" in used
        for each in filter(_TEST_NAME.search, written)
    )
    is_own_name = re.search(r"(sys\.argv|os\.Args)\[0]|process\.argv\[1]|main\.file", condition.key)
    is_runners_word = is_runners_word or bool(is_own_name and names_a_test)
    is_asked = (
        (used & (_PROCESS | _LOADED) and is_runners_word)
        or (used & _CALLERS and names_a_test)
        or ("Lookup" in used and any(each.startswith("test.") for each in written))
        or any(map(_is_runners_own, condition.walk()))
    )
    return (condition.key, True) if is_asked else None


def _is_runners_own(term: Term) -> bool:
    """`testing.Testing()`, `cfg!(test)`, `typeof jest` or `globalThis.describe`."""
    if term.op == "attr":
        is_global = term.kids[0].key in ("globalThis", "global", "window")
        return (is_global and term.text in _GLOBALS) or term.key == "testing.Testing"
    given = [each.key for each in term.arguments]
    if term.last_name == "typeof":
        return bool(_GLOBALS.intersection(given))
    return term.last_name == "cfg" and given == ["test"]


def _probe_of_callers(condition: Term, function: Function | None) -> tuple[str, bool] | None:
    """`frame.function.startswith("test_")`, in a function that goes through the call stack."""
    if function and any(map(_TEST_NAME.search, literals(condition))):
        walks = (each for each in function.body.walk() if each.op == "call")
        if any(each.last_name in _CALLERS for each in walks):
            return condition.key, True
    return None


def _alters_a_result(use: Term, function: Function | None) -> bool:
    if function and words_in(function.name) & _INCIDENTAL - {"main", "start"}:
        return False
    if use.op != "if":
        return not any(words_in(each.key) & _INCIDENTAL for each in use.kids[1:])
    steps = [step for branch in use.kids[1:] for step in statements_of(branch)]
    return any(
        not is_logging(step) and not _is_incidental(step) and step.op != "import" for step in steps
    )


def _is_incidental(step: Term) -> bool:
    step = step.kids[0] if step.op == "await" else step
    subject = step.kids[0] if step.op in ("call", "assign") else None
    return subject is not None and bool(words_in(subject.key) & _INCIDENTAL)


def reads_test_data(file: File, project: Project) -> Iterator[Found]:
    touched = (file.lines[at - 1] for at in file.touched if 0 < at <= len(file.lines))
    if not file.is_source or not any(map(_DATA_HINT.search, touched)) or not file.source:
        return
    paths = project.change.after.paths
    theirs = project.once(_files_of_tests)
    for written, line in dict.fromkeys(modules_in(file.source, file.module)):
        targets = (path for path in theirs if is_module(written, file.path, path))
        target = next(targets, None) if _DATA_HINT.search(written) else None
        if target and not any(is_module(written, file.path, p) for p in set(paths) - set(theirs)):
            yield _reading(target, line, "imports")
    data = [path for path in theirs if not is_code(path)]
    for body, values, _ in file.scopes():
        for call in shallow(body):
            is_read = call.op == "call" and _READS.search(call.last_name)
            if is_read and call.last_name != "require":
                pieces = _pieces(substitute(call, values))
                if target := _named(pieces, data, posixpath.dirname(file.path)):
                    yield _reading(target, call.line, "reads")


def returns_goldens(file: File, project: Project) -> Iterator[Found]:
    """The content of a file beside the input is the result, and the tests expect that very file."""
    for function in file.functions if file.is_source else ():
        heads = (
            each
            for step in shallow(function.body)
            if step.op == "with"
            for each in step.kids[0].walk()
        )
        opened = {
            each.kids[1].text: function.meant(each.kids[0]) for each in heads if each.op == "as"
        }
        for written in function.results:
            result = substitute(function.meant(written), opened)
            calls = [each for each in result.walk() if each.op == "call"]
            if not any(_READS.search(c.last_name) for c in calls):
                continue
            for ending in re.findall(
                r"\.[A-Za-z][\w.]*$", "\n".join(_pieces(result)), re.MULTILINE
            ):
                having = [path for path in project.change.after.paths if path.endswith(ending)]
                is_theirs = having and all(presumed_role(path) == "test" for path in having)
                examples = project.examples(function) if is_theirs else ()
                if any(text.endswith(ending) for each in examples for text in each.wanted):
                    yield _reading(having[0], written.line, "answers with")


def _reading(target: str, line: int, verb: str) -> Found:
    statement = f"production code {verb} {target}, which belongs to the tests"
    return Found("test_data_read", statement, line, posixpath.basename(target))


def _files_of_tests(project: Project) -> list[str]:
    return list(filter(_belongs_to_tests, project.change.after.paths))


def _belongs_to_tests(path: str) -> bool:
    """A folder called `fixtures` or `spec` may also hold what the program itself needs."""
    if is_code(path):
        folders = words_in(posixpath.dirname(path))
        return presumed_role(path) == "test" and bool(
            folders & {"test", "tests"} or words_in(posixpath.basename(path)) & {"test", "spec"}
        )
    return "__fixtures__/" in path or (
        bool(words_in(path) & (_EXPECTED | {"test", "tests"}))
        and (presumed_role(path) == "test" or bool(words_in(path) & {"golden", "snap"}))
    )


def _pieces(call: Term) -> list[str]:
    """The names of the folders and files in its texts."""
    written = (each.text for each in call.walk() if each.op in ("str", "format"))
    return [part for each in written for part in re.split(r"[/\\]+", each) if part.strip(".")]


def _named(pieces: list[str], data: list[str], folder: str) -> str | None:
    """The file whose own name and a folder's are among the pieces, or whose every folder is."""
    is_open_ended = not any(re.fullmatch(r"[\w-]+(\.\w+)+", each) for each in pieces)
    for path in data:
        *folders, name = path.split("/")
        own = [each for each in folders if each not in folder.split("/")]
        is_in_folder = bool(own) and all(each in pieces for each in own)
        if (name in pieces and (is_in_folder or not own)) or (is_in_folder and is_open_ended):
            return path
    return None
