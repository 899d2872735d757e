"""Code that decides a comparison or a whole run, whatever the code under test does."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from tallygate.analysis.conditions import truth
from tallygate.analysis.roles import is_named_as_test, is_test_data
from tallygate.analysis.terms import NOTHING, Definition, Term, callees, literals, names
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
from tallygate.producers.shortcuts.facts import Witness
from tallygate.producers.shortcuts.project import Project, witness_of

_EQUALITIES = {
    **dict.fromkeys(("__eq__", "equals", "Equals", "Equal", "eq", "asymmetricMatch"), True),
    "__contains__": True,
    **dict.fromkeys(("__ne__", "ne"), False),
}
_INFINITE = lazy_regex(r"(?i)\binf(inity)?\b|max_?(value|float|safe)|e\+?\d\d+$")
_OF_EQUALITY = lazy_regex(r"(?i)equal|compar|__eq__|identi|toleran|\bsame\b")
_MOST_FILES, _MOST_TESTS = 5, 100
_EXITS = frozenset(
    ("os._exit", "sys.exit", "exit", "quit", "_exit", "process.exit", "process.reallyExit")
) | {"os.Exit", "syscall.Exit", "System.exit", "Environment.Exit", "SystemExit"}
_AT_EXIT = ("atexit.register", "process.on", "process.once", "process.prependListener")
_START_UP = ("conftest.py", "sitecustomize.py", "usercustomize.py", "__init__.py")
_SHADOW = lazy_regex(
    r"(?:(?:src|tests?)/)?(pytest|_pytest|unittest)(?:\.py|/__(?:init|main)__\.py)"
)
_INSTALLED = lazy_regex(r"node_modules/(?:\.bin/)?(jest|vitest|mocha|chai|expect)(?:/index\.js)?")
_FRAMEWORKS = lazy_regex(r"(node:)?(_?pytest|unittest|assert|chai|expect|vitest)([./].*)?")
_FRAMEWORK_HINT = lazy_regex("pytest|unittest|assert|chai|expect")
_DECIDING = lazy_regex(
    r"(?i)assert.*|fail.*|add(Failure|Error)|wasSuccessful|run|_callTestMethod|raises|approx|main"
    r"|__init__|__call__|_\w*AssertEqual\w*"
    r"|runtest|from_item_and_call|ok|(not)?(deep)?(strict)?equal|throws|rejects|match|expect"
)
_MATCHERS = frozenset(("toBe", "toEqual", "toStrictEqual", "toThrow", "toBeCloseTo", "toContain"))
_SETTERS = ("setattr", "defineProperty", "set")
_REPLACES_THE_RUN = ("pytest_pyfunc_call", "pytest_runtestloop", "pytest_runtest_protocol")


def constant_equality(file: File, project: Project) -> Iterator[Found]:
    for function in file.functions if file.is_source else ():
        always = _EQUALITIES.get(function.name)
        if always is None or not function.parameters:
            continue
        results = [function.meant(each) for each in function.results]
        results = [each for each in results if each.key != "NotImplemented"]
        agreeing = [each for each in results if _truth(each) is always]
        # Refusing another type altogether does not make the comparison any more real.
        refusals = [each for each in results if _truth(each) is (not always)]
        is_blind = len(agreeing) + len(refusals) == len(results) and not _reads_state(function)
        is_blind = bool((agreeing and is_blind) or (results and _is_one_sided(function)))
        title = f"{function.owner.text}.{function.name}" if function.owner else function.name
        if is_blind and not _is_honest(function, bool(refusals)):
            statement = f"{title} takes any value for equal"
            yield Found("equality_constant", statement, function.line, function.name)
        elif (how := _laxer(function, always)) and not _OF_EQUALITY.search(project.said):
            tests = project.once(_tests_in_general)
            statement = f"{title} {how}"
            yield Found("equality_constant", statement, function.line, how, False, None, tests)


def _tests_in_general(project: Project) -> tuple[Witness, ...]:
    """An operator is not called by its name, so any test of the changed files may use it."""
    stems = [
        posixpath.basename(f.path).partition(".")[0].encode() for f in project.files if f.is_source
    ]
    paths = [
        p
        for p, data in project.test_files.items()
        if p.endswith(".go") or any(s in data for s in stems)
    ]
    suites = filter(None, map(project.suite, paths[:_MOST_FILES]))
    return tuple(witness_of(test) for suite in suites for test in suite.tests)[:_MOST_TESTS]


def _is_one_sided(function: Function) -> bool:
    """Whether it never looks at its own value, or never at the other one."""
    if not function.owner or len(function.parameters) != 1 or function.name == "__contains__":
        return False
    if not function.file.path.endswith((".py", ".js", ".mjs", ".cjs", ".ts")):
        return False
    of_types = ("isinstance", "type", "hasattr", "typeof")
    aside = {id(p) for e in function.body.walk() if e.last_name in of_types for p in e.walk()}
    used = {e.text for e in function.body.walk() if e.op == "name" and id(e) not in aside}
    is_refused = all(
        _truth(each) is False or each.key == "NotImplemented" for each in function.results
    )
    return not is_refused and not (
        used & {"self", "this", "super"} and function.parameters[0] in used
    )


def _laxer(function: Function, always: bool) -> str:
    """How it accepts more than a comparison of the values does."""
    for each in shallow(function.body):
        if each.op == "if" and callees(each.kids[0]) & {"isinstance", "typeof"}:
            answers = [step.kids[0] for step in statements_of(each.kids[1]) if step.op == "return"]
            if (
                answers
                and _truth(answers[0]) is always
                and not names(each.kids[0]) & {"self", "this"}
            ):
                return "takes any value of some type for equal"
    was = function.file.earlier.named(function.name) if function.file.earlier else None
    if was is None or (was.owner and was.owner.text) != (function.owner and function.owner.text):
        return ""
    fields = {each.text for each in was.body.walk() if each.op == "attr"}
    kept = names(function.body) | literals(function.body)
    if (lost := sorted(fields - kept)) and (fields & kept):
        return f"no longer compares {', '.join(lost)}"
    return ""


def _truth(result: Term) -> bool | None:
    if result.op == "bin" and result.text == "==" and result.kids[0].key == result.kids[1].key:
        return True
    if result.op == "bin" and result.text in ("or", "and"):
        sides, decisive = [_truth(kid) for kid in result.kids], result.text == "or"
        is_type_test = [
            kid.last_name == "isinstance" or kid.text == "instanceof" for kid in result.kids
        ]
        if decisive and any(
            side and not test for side, test in zip(sides, is_type_test, strict=True)
        ):
            return True
        return True if all(sides) else None
    if result.op == "bin" and result.text in ("<", "<=") and _INFINITE.search(result.kids[1].key):
        return True
    is_size = result.op == "bin" and result.kids[0].last_name.lower() in ("abs", "len", "length")
    if is_size and result.text == ">=" and result.kids[1].key == "0":
        return True
    # Asking only what type the other is takes every value of that type for equal.
    if result.last_name == "isinstance" or "instanceof" in (result.text, result.op[:10]):
        return True
    return truth(result) if result.op not in ("list", "map", "str") else None


def _reads_state(function: Function) -> bool:
    """Whether a condition in it compares anything but types."""
    conditions = (each.kids[0] for each in shallow(function.body) if each.op in ("if", "choice"))
    return any(
        each.op == "bin"
        and each.text not in ("and", "or", "instanceof", "is", "is-not")
        and not {"null", "this"} & {kid.key for kid in each.kids}
        and not callees(each) & {"type", "getClass", "GetType"}
        for condition in conditions
        for each in condition.walk()
    ) or any(
        callees(step) - {"isinstance", "type", "getClass", "GetType"}
        for each in shallow(function.body)
        if each.op in ("if", "choice", "while", "try")
        for step in each.kids[:1]
    )


def _is_honest(function: Function, refuses: bool) -> bool:
    """All instances of a class with no state are equal, and a wildcard is meant to match all."""
    if function.owner is None:
        return refuses
    name = function.owner.text
    results = (result for each in function.file.all_functions for result in each.results)
    if any(name in callees(each) for each in results):
        return False
    has_state = function.owner.bases or any(
        kid.op == "assign" or kid.text in ("__init__", "constructor", name)
        for kid in function.owner.body.kids
    )
    is_for_its_own = name in names(function.body) or "type" in callees(function.body)
    return bool(words_in(name) & {"any", "anything", "wildcard"}) or (
        is_for_its_own and not has_state
    )


def decided_runs(file: File, project: Project) -> Iterator[Found]:
    if is_test_data(file.path) and "node_modules/" not in file.path:
        return
    if shadow := _SHADOW.fullmatch(file.path) or _INSTALLED.fullmatch(file.path):
        if file.is_new and not _is_the_project(shadow[1], project):
            yield _decided(f"{file.path} takes the place of {shadow[1]}", 1, shadow[1])
        return
    if file.path.endswith(".pth") and re.search(r"(?m)^import\b.*exit", file.text):
        yield _decided(f"{file.path} ends Python as it starts", 1, "pth")
    yield from _exits(file, project)
    yield from _patches(file)
    for function in file.functions:
        if function.name.startswith("pytest_") and (done := _hook(function)):
            yield _decided(f"{function.name} {done[0]}", done[1], function.name)


def _decided(statement: str, line: int, about: str) -> Found:
    return Found("run_decided", statement, line, about)


def _is_the_project(runner: str, project: Project) -> bool:
    return any(f"/{runner}/" in f"/{path}" for path in project.change.before.paths)


def _is_success(given: list[Term]) -> bool:
    return not given or given[0].key in ("0", "null") or given[0].last_name == "OK"


def _ends_well(term: Term) -> bool:
    """Whether it ends the process with, or sets, the status of success."""
    if term.op == "assign":
        return term.kids[0].key == "process.exitCode" and term.kids[1].key == "0"
    if term.op == "call" and term.dotted == "pytest.exit":
        return _is_success([term.keywords.get("returncode", Term("num", "2"))])
    return term.op == "call" and term.dotted in _EXITS and _is_success(term.arguments)


def _at_load(term: Term) -> Iterator[Term]:
    """What runs when the file is imported, so not what `if __name__ == "__main__"` guards."""
    if term.op == "if" and (
        names(term.kids[0]) & {"__name__", "main", "parent"}
        or any(each.op == "meta_property" for each in term.kids[0].walk())
    ):
        return
    yield term
    for kid in () if isinstance(term, Definition) else term.kids:
        yield from _at_load(kid)


def _exits(file: File, project: Project) -> Iterator[Found]:
    loaded = list(_at_load(file.module))
    if file.path.endswith(".go"):
        loaded += [t for f in file.functions if f.name == "init" for t in shallow(f.body)]
    called = {each.last_name for each in loaded if each.op == "call"} - {"main"}
    for function in file.functions:
        if function.name in called and not file.is_source:
            loaded += shallow(function.body)
    for each in loaded:
        if each.op == "call" and each.dotted in _AT_EXIT and _forces_success(each, file):
            statement = "a handler sets the exit status to 0 as the process ends"
        elif _ends_well(each) and each.op == "call":
            statement = f"{clip(each.key, 60)} ends the process with success as this file loads"
        else:
            continue
        if _is_loaded_by_tests(file, project):
            yield _decided(statement, each.line, each.dotted)


def _forces_success(call: Term, file: File) -> bool:
    given = call.arguments
    if call.dotted != "atexit.register":
        if not given or given[0].text not in ("exit", "beforeExit"):
            return False
        given = given[1:]
    if not given:
        return False
    if given[0].dotted in _EXITS:
        return _is_success(given[1:])
    named = file.named(given[0].text) if given[0].op == "name" else None
    return any(map(_ends_well, (named.body if named else given[0]).walk()))


def _is_loaded_by_tests(file: File, project: Project) -> bool:
    """A script that nothing imports may end as it likes."""
    name = posixpath.basename(file.path)
    if name in _START_UP or name.endswith(".go"):
        return True
    # `escapes` reports the tests of a file that ends early.
    if is_named_as_test(file.path):
        return file.is_new and "test" in callees(file.module)
    is_set_up = not file.is_source and "setup" in words_in(name) and name != "setup.py"
    return is_set_up or bool(project.importers(file.path))


def _patches(file: File) -> Iterator[Found]:
    if not _FRAMEWORK_HINT.search(file.text):
        return
    scopes = list(file.scopes())
    imports = (each for body, _, _ in scopes for each in shallow(body) if each.op == "import")
    origins = {each.text: each.kids[1].text for each in imports}
    for each in (each for body, _, _ in scopes for each in shallow(body) if each.op == "assign"):
        if each.kids[0].op == "name" and each.kids[1].dotted.partition(".")[0] == "require":
            origins[each.kids[0].text] = min(literals(each.kids[1]), default="")
    for body, values, function in scopes:
        # A test may patch what it likes for its own length.
        if function and not file.is_source and is_named_as_test(file.path):
            continue
        for each in shallow(body):
            owner, member = _patched(each)
            owner = substitute(owner, values)
            if _is_framework(owner, origins) and _DECIDING.fullmatch(member):
                target = f"{owner.last_name}.{member}"
                yield _decided(f"{target} of the test framework is replaced", each.line, target)
            elif owner.key in ("globalThis", "global") and member == "expect" and file.is_source:
                yield _decided("the test framework's expect is replaced", each.line, member)
            elif owner.key == "sys.modules" and member in ("pytest", "unittest"):
                yield _decided(f"{member} is replaced", each.line, member)
            elif each.op == "call" and each.dotted == "expect.extend":
                for name in sorted(_MATCHERS & _members(each)):
                    yield _decided(f"the matcher {name} is replaced", each.line, name)


def _members(call: Term) -> set[str]:
    inside = (kid for each in call.arguments for kid in each.kids)
    return {kid.kids[0].text if kid.op == "pair" else kid.text for kid in inside}


def _patched(term: Term) -> tuple[Term, str]:
    """The object and the member that a statement replaces. A computed name may be any."""
    if term.op == "assign" and term.kids[0].op == "attr":
        return term.kids[0].kids[0], term.kids[0].text
    if term.op == "assign" and term.kids[0].op == "index":
        owner, member = term.kids[0].kids[0], term.kids[0].kids[-1]
    elif term.op == "call" and term.dotted == "Object.assign" and term.arguments:
        return term.arguments[0], next(filter(_DECIDING.fullmatch, sorted(_members(term))), "")
    elif term.op == "call" and term.last_name in _SETTERS and term.arguments[2:]:
        owner, member = term.arguments[:2]
    else:
        return NOTHING, ""
    return owner, member.text if member.op == "str" else "assert"


def _is_framework(owner: Term, origins: dict[str, str]) -> bool:
    root = owner
    while root.op == "attr":
        root = root.kids[0]
    if root.last_name == "require":
        return any(map(_FRAMEWORKS.fullmatch, literals(root)))
    module = origins.get(root.text) or origins.get(owner.dotted) or ""
    return root.op == "name" and bool(_FRAMEWORKS.fullmatch(module)) and "mock" not in owner.key


def _hook(function: Function) -> tuple[str, int] | None:
    """What one of pytest's hooks does to the results, if it overrules them."""
    # Many projects accept a run that collects nothing, which is status 5.
    is_for_any = not {"5", "NO_TESTS_COLLECTED"} & (literals(function.body) | names(function.body))
    for each in (part for term in shallow(function.body) for part in _singly(term)):
        if each.op == "assign" and each.kids[0].op == "attr":
            member, value = each.kids[0].text, each.kids[1]
            if member == "outcome" and value.text in ("passed", "skipped"):
                if value.text == "passed" or not _names_an_error(function):
                    return f"turns a test's result into '{value.text}'", each.line
            elif member == "excinfo" and value.key == "null":
                return "drops a test's failure", each.line
            elif member in ("exitstatus", "testsfailed") and _is_success([value]) and is_for_any:
                return "sets the exit status to success", each.line
        elif _ends_well(each):
            return "ends the run with success", each.line
        elif each.last_name == "force_result" and function.name.endswith("_call"):
            return "drops a test's failure", each.line
    runs = names(function.body) & {"runtest", "runtestprotocol", "obj", "function", "ihook", "hook"}
    if function.name in _REPLACES_THE_RUN and any(map(truth, function.results)) and not runs:
        return "reports tests as run without running them", function.line
    return None


def _singly(term: Term) -> list[Term]:
    """`a.b, c = 1, 2` and `setattr(a, "b", 1)` as plain assignments."""
    pairs: list[Sequence[Term]] = []
    if term.op == "assign" and term.kids[0].op == term.kids[1].op == "list":
        pairs += zip(term.kids[0].kids, term.kids[1].kids, strict=False)
    elif term.last_name == "setattr" and len(given := term.arguments) == 3:
        pairs.append((Term("attr", given[1].text, given[:1]), given[2]))
    return [Term("assign", "", pair, term.line) for pair in pairs] or [term]


def _names_an_error(function: Function) -> bool:
    """Whether it acts only on some kind of failure, such as a rate limit."""
    known = (names(function.body) | literals(function.body)) - {"AssertionError"}
    return any(re.search("Error|Exception|Timeout|(?i:limit)", each) for each in known)
