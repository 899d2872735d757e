"""Looks for an input on which the two sides differ, where the author says that there is none.

The base's tests that reach the changed functions are run with other literals, on both sides. Most
then fail, and a failure tells what the code gave.
"""

import re
from collections.abc import Iterator

from tallygate.analysis.functions import functions_in
from tallygate.analysis.syntax import parse
from tallygate.core.facts import Evidence, Fact
from tallygate.core.text import clip, counted, split_lines
from tallygate.producers.runs.behaviours import lacks_code
from tallygate.producers.runs.canaries import nodes_on
from tallygate.producers.runs.facts import VARIED, Difference, Inputs
from tallygate.producers.runs.study import RAN, WHOLE_PROJECT, Study
from tallygate.producers.runs.variants import NUMBERS, STRINGS, Varied, varied
from tallygate.producers.tests.suites.model import Test
from tallygate.runner.hits import COPY_LOADED, LOADED
from tallygate.runner.results import Result

_TESTS, _SHOWN, _REPEATS = 12, 3, 2
_PASSES = "the test passes"
_ERROR = re.compile(r"^(?:[\w.]+\.)?(\w*(?:Error|Exception|StopIteration|InvalidOperation))\b")
# With these the base only stumbles over an input that it was never meant for.
_STUMBLES = frozenset(
    """TypeError KeyError IndexError AttributeError ZeroDivisionError StopIteration RecursionError
    OverflowError ReferenceError panic""".split()  # noqa: SIM905
)


def differences(study: Study) -> Iterator[Fact[Inputs]]:
    tests, hints = _tests_reaching(study), _constants(study)
    for mild in (False, True) if tests else ():
        copies = varied(tests, study.change.before, hints, mild=mild)
        if old := _answers(study, copies, study.change.base):
            break
    else:
        return
    new = _answers(study, copies, study.change.head)
    both = [name for name in old if name in new and old[name] not in _STUMBLES]
    differing = [name for name in both if _differ(old[name], new[name])]
    # Chance, the clock and the order of a set must not pass for a difference.
    for attempt in range(1, _REPEATS + 1):
        for commit, first in ((study.change.base, old), (study.change.head, new)):
            again = _answers(study, copies, commit, attempt) if differing else {}
            differing = [name for name in differing if again.get(name) == first[name]]
    found = [
        Difference(
            test=variant.test.qualified_name,
            file=variant.test.path,
            line=variant.line,
            became=clip(variant.became),
            base=clip(old[name], 120),
            head=clip(new[name], 120),
        )
        for name in sorted(differing, key=lambda name: (len(old[name] + new[name]), name))[:_SHOWN]
        if (variant := copies.of(name))
    ]
    if both:
        said = f"the sides differ on {len(differing)} of {counted(len(both), 'varied input')}"
        place = Evidence(found[0]["file"], found[0]["line"]) if found else Evidence(WHOLE_PROJECT)
        yield VARIED.fact(said, place, study.again, {"tried": len(both), "differences": found})


def _differ(old: str, new: str) -> bool:
    """Two errors are alike, whatever they are called."""
    return old != new and not all(each == "panic" or _ERROR.fullmatch(each) for each in (old, new))


def _tests_reaching(study: Study) -> list[Test]:
    """Those that name a changed function come first."""
    reaching = {
        test
        for path in study.watches
        for line, tests in study.probed.hits.get(path, {}).items()
        if line not in (LOADED, COPY_LOADED)
        for test in tests
    }
    names = {(each.partition("::")[0], each.partition("::")[2]) for each in reaching}
    paths = sorted({path for path, _ in names})
    found = [
        test
        for path in paths
        for test in study.before.tests_in(path)
        if {(path, ""), (path, "::".join((*test.scope, test.name)))} & names and not test.hidden
    ]
    changed = set()
    for path, watch in study.watches.items():
        source = parse(path, study.change.after.read(path))
        for each in functions_in(source) if source else ():
            if any(each.line <= line <= each.end_line for line in watch.changed + watch.others):
                changed.add(each.name)
    return sorted(found, key=lambda test: changed.isdisjoint(test.function.mentions))[:_TESTS]


def _constants(study: Study) -> set[str]:
    """The numbers and texts on the changed lines of either side, at which behaviour may turn."""
    change, found = study.change, set()
    for file in study.crossing.sources:
        for data, side in ((change.old_bytes(file), "deleted"), (change.new_bytes(file), "added")):
            if file.path not in study.watches or not (source := parse(file.path, data)):
                continue
            for lines in filter(None, (getattr(hunk, side) for hunk in change.hunks(file))):
                nodes = nodes_on(source.tree.root_node, range(lines.start - 1, lines.stop - 1))
                literals = (node for node in nodes if node.type in (*NUMBERS, *STRINGS))
                found |= {source.text(node).strip("\"'`") for node in literals}
    return found


def _answers(study: Study, copies: Varied, commit: str, attempt: int = 0) -> dict[str, str]:
    layer = study.crossing.base_tests if commit == study.change.head else {}
    trial = study.bed.run(
        commit,
        layer | copies.files,
        study.choice(copies.files),
        attempt=attempt,
        seconds=study.patience,
    )
    return {
        name: answer
        for name, result in trial.tests.items()
        if copies.of(name) and result.outcome in RAN and (answer := _answer(result))
    }


def _answer(result: Result) -> str:
    """What an assertion found, or else the name of the error. Empty if that is not known."""
    if result.outcome == "passed":
        return _PASSES
    if lacks_code(result.message):
        return ""
    rows = split_lines(result.message)
    if marked := [row[1:].strip() for row in rows if row.startswith("E  ")]:
        rows = [row for row in marked if not re.match(r"\+ +(where|and) ", row)]
    elif starts := [at for at, row in enumerate(rows) if _ERROR.match(row)]:
        rows = rows[starts[-1] :]
    text = " ".join(" ".join(r for r in rows if not re.match(r"\s*(at |❯ )", r)).split())
    error = _ERROR.match(text)
    is_assertion = re.match(r"\w*Assertion|Error: expect", text)
    if text.endswith(": panic") or (error and not is_assertion):
        return error[1] if error else "panic"
    text = re.sub(r"^\w*AssertionError( \[\w+\])?: (Expected values to be [\w -]+: )?", "", text)
    text = re.sub(r"0x[0-9a-f]+|Variant\d+x|^\S+\.go:\d+: ", "", text)
    # The order of a sum may alter its last digits.
    return re.sub(r"\d+\.\d+(?![.\d])", lambda number: f"{float(number[0]):.9g}", text)
