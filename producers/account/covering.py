"""Holds statements about coverage against the lines that the tests executed."""

import re
from collections.abc import Iterator

from tallygate.analysis.functions import Function, functions_in
from tallygate.analysis.lexer import code_lines
from tallygate.analysis.lowering import lower
from tallygate.analysis.roles import is_code, presumed_role
from tallygate.analysis.syntax import language_of, parse
from tallygate.analysis.terms import Definition
from tallygate.core.regexes import lazy_regex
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
from tallygate.producers.runs.facts import FILE_COVERAGE, LINES, FileCoverage, Lines
from tallygate.runner.statements import statements_on

# Tools count lines, statements and branches differently.
_POINTS_OF_GRACE = 3
_REFUSES = lazy_regex(r"raise\b|throw\b|return\b.*\b(?i:err)")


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
    is_of_errors = re.search(
        r"(?i)(error|failure|exception) (path|branch|case|handl)", statement.said
    )
    is_of_errors = is_of_errors if statement.scope == "branch" else None
    for path, lines in _measured(runs).items():
        source = parse(path, diff.change.after.read(path))
        functions = functions_in(source) if source else []
        for line, node in (
            statements_on(source, lines["executed"] + lines["missed"]).items() if source else ()
        ):
            is_meant = not is_of_errors or bool(source and _REFUSES.match(source.text(node)))
            is_in_a_function = any(each.line <= line <= each.end_line for each in functions)
            if line in lines["missed"] and is_meant:
                idle.append(f"{path}:{line}")
            elif is_meant and is_in_a_function and node.type != "if_statement":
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
    files = {fact.evidence.file: fact.detail for fact in runs.report.of(FILE_COVERAGE)}
    if not measured and not files:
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
    is_total = bool(re.search(r"(?i)total|overall|project|repo|whole|suite", statement.said))
    # Tools differ on whether a file counts that no test loads, so it is left out.
    if loaded := [path for path in paths if path in files]:
        return _of_files(said, {path: files[path] for path in loaded}, diff, is_total)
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


def _of_files(said: float, files: dict[str, FileCoverage], diff: Diff, is_total: bool) -> Answer:
    """A figure that names nothing may be that of the files which the change touches."""
    tree, changed = diff.change.after, {file.path for file in diff.change.files}

    def most(paths: list[str]) -> float:
        missed = sum(files[path]["missed"] for path in paths)
        counts = (
            files[p]["executed"] + files[p]["missed"]
            if p.endswith(".go")
            else _size(p, tree.read(p))
            for p in paths
        )
        return 100 * (1 - missed / max(sum(counts), missed, 1))

    executed, missed = (sum(e[key] for e in files.values()) for key in ("executed", "missed"))
    found = f"the tests run {executed} of {counted(executed + missed, 'statement')}"
    best = max(
        most(list(files)), most([p for p in files if p in changed and not is_total] or [*files])
    )
    if said > best + _POINTS_OF_GRACE or (said == 100 and best < 99.5):
        return contradicted(f"{found}, so it is at most {best:.0f}%")
    is_reached = said <= 100 * executed / (executed + missed) + _POINTS_OF_GRACE
    return (
        confirmed(found) if is_reached else unchecked(f"{found}, and tools count lines differently")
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
