"""Holds statements about coverage against the lines that the tests executed."""

import re
from collections.abc import Iterator

from tallygate.analysis.functions import Function, functions_in
from tallygate.analysis.lexer import code_lines
from tallygate.analysis.lowering import lower
from tallygate.analysis.roles import is_code, presumed_role
from tallygate.analysis.syntax import language_of, parse
from tallygate.analysis.terms import Definition
from tallygate.core.text import counted, decode
from tallygate.producers.account.diff import Diff, is_meant, is_path, symbol_of
from tallygate.producers.account.model import (
    Answer,
    Statement,
    confirmed,
    contradicted,
    some_of,
    unchecked,
)
from tallygate.producers.account.running import Runs
from tallygate.producers.runs.facts import LINES, Lines
from tallygate.runner.statements import statements_on

# Tools count lines, statements and branches differently.
_POINTS_OF_GRACE = 3


def _measured(runs: Runs) -> dict[str, Lines]:
    return {fact.evidence.file: fact.detail for fact in runs.report.of(LINES)}


def _functions(diff: Diff, runs: Runs) -> Iterator[tuple[Function, list[int], list[int]]]:
    """Each function that the change touches, with the lines of its body that ran and did not."""
    for path, lines in _measured(runs).items():
        source = parse(path, diff.change.after.read(path))
        for each in functions_in(source) if source else ():
            # A function's first line runs when it is defined.
            inside = range(each.line + 1, each.end_line + 1)
            ran = [at for at in (*lines["executed"], *lines["othersExecuted"]) if at in inside]
            missed = [at for at in (*lines["missed"], *lines["othersMissed"]) if at in inside]
            if ran or missed:
                yield each, ran, missed


def of_covered(statement: Statement, diff: Diff, runs: Runs) -> Answer | None:
    name = symbol_of(statement.subject)
    if statement.subject and not name and not is_path(statement.subject):
        return None
    functions = [each for each in _functions(diff, runs) if not name or each[0].name == name]
    if is_path(statement.subject) or not functions:
        if name and (path := _uncalled(name, diff)):
            return contradicted(f"no test or other code uses {name}, which is in {path}")
        if statement.scope == "aside":
            return None
        return unchecked("its coverage was not measured" if runs.head else runs.why)
    if statement.scope in ("branch", "branches") and (
        answer := _of_branches(statement, diff, runs)
    ):
        return answer
    idle = [function.name for function, ran, _ in functions if not ran]
    if idle and (statement.scope == "all" or len(idle) == len(functions)):
        return contradicted(f"no test runs {some_of(idle)}")
    executed = sum(len(ran) for _, ran, _ in functions)
    missed = sum(len(lines) for _, _, lines in functions)
    found = f"the tests run {executed} of {counted(executed + missed, 'line')}"
    if missed and statement.scope == "all" and name:
        return contradicted(found)
    return unchecked(f"{found}, and never {some_of(idle)}") if idle else confirmed(found)


def _of_branches(statement: Statement, diff: Diff, runs: Runs) -> Answer | None:
    """For "the new path is tested". A condition that is asked and never holds tests no path."""
    taken, idle = 0, []
    for path, lines in _measured(runs).items():
        source = parse(path, diff.change.after.read(path))
        for line, node in (
            statements_on(source, lines["executed"] + lines["missed"]).items() if source else ()
        ):
            holder = node.parent.parent if node.parent else None
            holder = holder.parent if holder and holder.type == "block" else holder
            is_in_a_branch = holder and re.search("if_|else_|case|except|catch", holder.type)
            if line in lines["missed"]:
                idle.append(f"{path}:{line}")
            elif is_in_a_branch:
                taken += 1
    if not idle:
        return None
    found = f"no test reaches {some_of(idle)}"
    return contradicted(found) if not taken or statement.scope == "branches" else unchecked(found)


def _uncalled(name: str, diff: Diff) -> str:
    """The file of a plain function that nothing can call, since nothing else has its name."""
    tree = diff.change.after
    holders = [path for path in tree.paths_mentioning(name) if presumed_role(path) != "docs"]
    source = parse(holders[0], tree.read(holders[0])) if len(holders) == 1 else None
    if source is None or presumed_role(holders[0]) != "source" or name in ("main", "init"):
        return ""
    module = lower(source)
    own = [each for each in module.kids if each.op == "func" and each.text == name]
    own += [e.kids[1] for e in module.kids if e.op == "assign" and e.kids[0].text == name]
    is_plain = any(isinstance(e, Definition) and not (e.decorators or e.bases) for e in own)
    exports = (
        each for each in module.kids if each.op == "assign" and "exports" in each.kids[0].key
    )
    declared = {id(part) for each in exports for part in each.walk()}
    declared |= {id(each.kids[0]) for each in module.kids if each.op == "assign"}
    declared |= {id(part) for e in module.kids if e.op == "export_clause" for part in e.walk()}
    is_used = any(
        e.op in ("name", "attr") and e.text == name and id(e) not in declared for e in module.walk()
    )
    return (
        holders[0] if is_plain and not is_used and f">>> {name}" not in decode(source.data) else ""
    )


def of_coverage(statement: Statement, diff: Diff, runs: Runs) -> Answer:
    said, subject, measured = statement.number or 0, statement.subject, _measured(runs)
    if not measured:
        return unchecked("coverage was not measured" if runs.head else runs.why)
    tree = diff.change.after
    if name := symbol_of(subject):
        own = [each for each in _functions(diff, runs) if each[0].name == name]
        if own:
            return _figure(said, len(own[0][1]) + bool(own[0][1]), len(own[0][2]), f"of {name}")
    if statement.scope == "changed":
        ran, missed = (
            sum(len(e[key]) for e in measured.values()) for key in ("executed", "missed")
        )
        # Other tools count a definition as a statement, which runs when its file is loaded.
        defined = len(list(_functions(diff, runs))) if ran else 0
        return _figure(said, ran + defined, missed, "of the changed lines")
    paths = [p for p in tree.paths if is_code(p) and presumed_role(p) == "source"]
    paths = [p for p in paths if is_meant(subject, p)] if is_path(subject) else paths
    missed = sum(
        len(e["missed"]) + len(e["othersMissed"]) for p, e in measured.items() if p in paths
    )
    # Only the touched functions are measured, so every other line is taken to have run.
    total = sum(_size(path, tree.read(path)) for path in paths if language_of(path))
    most = 100 * (1 - missed / total) if total else 100
    found = f"{counted(missed, 'changed statement')} never ran, so it is at most {most:.0f}%"
    if missed and (said > most + _POINTS_OF_GRACE or (said == 100 and most < 99.5)):
        return contradicted(found)
    return unchecked(
        found if missed else "every changed statement ran, and the rest was not measured"
    )


def _size(path: str, data: bytes) -> int:
    """No tool counts more lines than this. Some count the blank lines of JavaScript."""
    text = decode(data)
    lines = code_lines(path, text)
    return (
        sum(bool(line.strip()) for line in lines) if path.endswith((".py", ".go")) else len(lines)
    )


def _figure(said: float, ran: int, missed: int, what: str) -> Answer:
    if not ran + missed:
        return unchecked(f"there is no statement {what}")
    figure = 100 * ran / (ran + missed)
    found = f"coverage {what} is {figure:.0f}%: {ran} of {ran + missed} statements"
    return contradicted(found) if said > figure + _POINTS_OF_GRACE else confirmed(found)
