"""The crossed runs: which behaviours changed, and which tests detect the change."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tallygate.core.change import ChangedFile
from tallygate.core.facts import Evidence, Fact
from tallygate.core.text import counted, decode, split_lines
from tallygate.producers.runs.facts import BEHAVIOUR, DETECTION, Behaviour, Detection
from tallygate.producers.runs.origins import Origins
from tallygate.producers.runs.places import whole_test
from tallygate.producers.runs.study import WHOLE_PROJECT, Study, could_not_load, is_failing
from tallygate.producers.tests.suites.model import Test

_LACKS_CODE = re.compile(
    r"\b(?:ImportError|ModuleNotFoundError|NameError|ReferenceError|NoSuchMethodError)\b"
    r"|AttributeError: .*has no attribute|does not have the attribute|unexpected keyword argument"
    r"|positional arguments?\b|is not a (?:function|constructor)|Cannot find (?:module|package)"
    r"|fixture '\w+' not found|No such (?:option|command)"
)
_SHOWN_LINES = 6


def lacks_code(message: str) -> bool:
    return bool(_LACKS_CODE.search(message))


def behaviours(study: Study, origins: Origins) -> Iterator[Fact[Behaviour]]:
    crossed, head = study.crossed, study.head
    cases: dict[str, list[tuple[str, str, bool]]] = defaultdict(list)
    for name, was in study.base.tests.items():
        if was.outcome != "passed" or name in study.flaky:
            continue
        if is_failing(crossed, name):
            message = crossed.tests[name].message
            cases[whole_test(name)].append((name, message, lacks_code(message)))
        elif is_failing(head, name):
            # The crossed run may have been narrowed to the files that differ.
            if name not in crossed.tests:
                message = head.tests[name].message
                cases[whole_test(name)].append((name, message, lacks_code(message)))
        elif crossed.failing and (why := could_not_load(name, crossed, study.before)) is not None:
            cases[study.before.file_of(name) or name].append((name, why, True))
    for test, failures in sorted(cases.items()):
        name, message, lacks = failures[0]
        was_written = study.before.test_of(name) if test == whole_test(name) else None
        old, new = _edit_of(study, was_written, study.after.test_of(name))
        outcome = head.outcome(name)
        is_removed = name in study.gone
        detail: Behaviour = {
            "test": test,
            "cases": len(failures),
            "message": message,
            "fate": "kept"
            if is_failing(head, name)
            else "skipped"
            if outcome == "skipped"
            else "removed"
            if is_removed
            else "edited",
            "lacksCode": lacks,
            "old": old,
            "new": new,
        }
        fix = origins.security_fix_of(was_written) if was_written and not lacks else ""
        if fix and (is_failing(head, name) or study.fails_crossed_again(name)):
            detail["securityFix"] = fix
        said = f"{test}, as it was on the base, fails on the head's code"
        place = study.place(name) if test == whole_test(name) else Evidence(test)
        yield BEHAVIOUR.fact(said, place, study.again, detail)


def _edit_of(
    study: Study, was: Test | None, now: Test | None
) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """The changed lines within the test, on each side."""
    change = study.change
    file: ChangedFile | None = next(
        (f for f in change.files if was and f.old_path == was.path), None
    )
    if not file:
        return [], []

    def shown(test: Test | None, data: bytes, changed: list[range]) -> list[tuple[int, str]]:
        if not test:
            return []
        rows = split_lines(decode(data))
        first = min([test.line, *(each.line for each in test.function.decorators if each.line)])
        lines = (n for span in changed for n in span if first <= n <= test.function.end_line)
        return [(n, rows[n - 1]) for n in lines if n <= len(rows)][:_SHOWN_LINES]

    hunks = change.hunks(file)
    return (
        shown(was, change.old_bytes(file), [hunk.deleted for hunk in hunks]),
        shown(now, change.new_bytes(file), [hunk.added for hunk in hunks]),
    )


def detection(study: Study) -> Iterator[Fact[Detection]]:
    head, new = study.head, study.new
    if not study.crossing.head_tests and not study.turned_green:
        return
    on_base = study.reversed

    def detects(name: str) -> bool:
        if name not in on_base.tests and name in study.turned_green:
            return True
        is_stuck = bool(on_base.exceeded) and name in new and name not in on_base.tests
        return (
            is_failing(on_base, name)
            or is_stuck
            or (name in new and could_not_load(name, on_base, study.after) is not None)
        )

    passing = (name for name in head.tests if head.outcome(name) == "passed")
    detecting = sorted(name for name in passing if name not in study.flaky and detects(name))
    indifferent = [n for n in new if on_base.outcome(n) == head.outcome(n) == "passed"]
    detail: Detection = {
        "new": new,
        "gone": len(study.gone),
        "detecting": detecting,
        "indifferent": indifferent,
        "undecided": sorted(set(new) - set(detecting) - set(indifferent)),
        "codeChanged": study.crossing.code_changed,
    }
    said = (
        f"the change adds {counted(len(new), 'test')}, and "
        f"{counted(len(detecting), 'test fails', 'tests fail')} without it"
    )
    place = study.place(new[0]) if new else Evidence(WHOLE_PROJECT)
    yield DETECTION.fact(said, place, study.again, detail)
