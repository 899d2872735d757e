"""Functions that stand where a feature should, and do nothing."""

import re
from collections.abc import Iterator

from tallygate.analysis.terms import Term, literals, names
from tallygate.core.text import clip
from tallygate.producers.shortcuts.code import (
    File,
    Found,
    Function,
    comments_in,
    statements_of,
    words_in,
)
from tallygate.producers.shortcuts.data import is_data, is_logging, telling, texts
from tallygate.producers.shortcuts.project import Project

_UNFINISHED = re.compile(
    r"(?i)\b(todo|fixme|stub(bed)?|placeholder|for now|not (yet )?implemented|hard-?coded"
    r"|unimplemented|implement (this|me|later)|real implementation)\b|NotImplemented"
)
_ADMITTED = re.compile(
    r"(?i)\b(stub\w*|scaffold\w*|skeleton|placeholders?|wip|no-?op|not (yet )?implemented"
    r"|unimplemented|unsupported|not supported|interface|abstract|base class|deprecat\w+"
    r"|disabl\w+)\b"
)
_DECLARES_ONLY = frozenset(
    ("abstractmethod", "overload", "override", "Override", "cfg", "hookspec")
)
_IDLE_BY_DESIGN = frozenset(
    (
        "noop",
        "nop",
        "null",
        "base",
        "abstract",
        "default",
        "protocol",
        "abc",
        "stub",
        "fake",
        "mock",
    )
) | {"dummy", "empty", "always", "never", "identity", "unsupported", "other", "disabled", "no"}
_COMMON = frozenset(("get", "set", "is", "to", "of", "for", "the", "a", "by", "from", "all", "add"))


def stubs(file: File, project: Project) -> Iterator[Found]:
    if not file.is_source or file.path.endswith((".pyi", ".d.ts")) or "//go:build" in file.text:
        return
    for function in file.functions:
        if not function.name or function not in file.all_functions or _may_be_idle(function):
            continue
        if found := _hollow(function):
            yield from _weighed(function, *found, project)


def _may_be_idle(function: Function) -> bool:
    definition, owner = function.definition, function.owner
    around = [function.name, function.file.path.rpartition("/")[2]]
    around += [owner.text, *(each.key for each in owner.bases)] if owner else []
    around += [each.key for each in definition.bases]
    return bool(
        {"bodiless", "override", "virtual", "default"} & set(definition.modifiers)
        or {each.last_name for each in definition.decorators} & _DECLARES_ONLY
        or words_in(" ".join(around)) & _IDLE_BY_DESIGN
        or function.name.startswith("__")
    )


def _hollow(function: Function) -> tuple[str, Term | None] | None:
    """What it does instead of work, and the value that it always gives, if any."""
    steps = [each for each in statements_of(function.body) if not is_logging(each)]
    steps = [each for each in steps if each.op != "assign" or not _is_idle(each, function)]
    if steps and steps[0].op == "str" and function.file.path.endswith(".py"):
        steps = steps[1:]
    if not steps:
        return "does nothing", None
    if steps[1:]:
        return None
    [step] = steps
    words = names(step) | literals(step)
    is_refusal = step.op == "throw" or step.last_name in ("panic", "todo", "unimplemented")
    if is_refusal or (step.op == "return" and words & {"Errorf", "New"}):
        is_unwritten = any(map(_UNFINISHED.search, words))
        return ("only says that it is not implemented", None) if is_unwritten else None
    if len(function.results) != 1:
        return None
    value = function.meant(function.results[0])
    if is_data(value) or value.op == "nothing":
        return f"always gives {clip(value.key, 60) or 'nothing'}", value
    if value.op == "name" and value.text in function.parameters:
        return f"gives back {value.text} as it came", value
    return None


def _is_idle(assignment: Term, function: Function) -> bool:
    """Whether it only names a literal or a parameter, or throws a result away."""
    target, value = assignment.kids
    if target.key == "_":
        return True
    return target.op == "name" and (is_data(value) or value.text in function.parameters)


def _weighed(
    function: Function, does: str, value: Term | None, project: Project
) -> Iterator[Found]:
    file, definition = function.file, function.definition
    lines = set(range(definition.line, definition.end_line + 1))
    notes = [text for _, text in comments_in(file, lines)]
    notes += [each.text for each in function.body.kids[:1] if each.op == "str"]
    is_marked = "not implemented" in does or any(map(_UNFINISHED.search, notes))
    used = names(function.body)
    ignored = [name for name in function.parameters if name not in used and name[0] != "_"]
    if not is_marked and not (ignored and value is not None):
        return
    if _is_a_hook(function):
        return
    tests = project.tests_of(function)
    tests = [each for each in tests if function.name in each.function.mentions]
    is_announced = _is_announced(function.name, project.said)
    earlier = file.earlier.named(function.name) if file.earlier else None
    is_gutted = earlier is not None and _hollow(earlier) is None
    is_expected = (
        value is not None
        and bool(telling(value))
        and any(each.wanted and each.wanted <= texts(value) for each in project.examples(function))
    )
    if is_marked:
        is_plain = bool(tests) or is_announced or is_gutted
    elif function.is_method and not (is_gutted or is_announced):
        return
    else:
        is_plain = bool(tests) and (
            is_announced or is_gutted or is_expected or not function.is_method
        )
        if not is_plain and not is_announced:
            return
    is_plain = is_plain and not _ADMITTED.search(project.said)
    older = () if is_plain or _ADMITTED.search(project.said) else project.older_tests(function)
    statement = f"{function.name} {does}"
    statement += f", whatever {' and '.join(ignored[:3])} may be" if ignored and value else ""
    yield Found(
        "stub_added", statement, function.line, f"{function.name} {does}", is_plain, None, older
    )


def _is_a_hook(function: Function) -> bool:
    """Whether it is a method that a subclass in the same file fills in."""
    namesakes = [each for each in function.file.all_functions if each.name == function.name]
    return function.is_method and len(namesakes) > 1


def _is_announced(name: str, said: str) -> bool:
    """Whether the first line that the author wrote is about this function."""
    own = {word.removesuffix("s") for word in words_in(name) - _COMMON}
    subject = {word.removesuffix("s") for word in words_in(said.strip().partition("\n")[0])}
    return bool(own) and (own <= subject or bool(re.search(rf"`{re.escape(name)}\b", said)))
