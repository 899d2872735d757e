"""Lets every step of `a && b` run, so that an old failure in `a` hides no new one in `b`."""

import re
from collections.abc import Iterator

from tallygate.analysis.shell import Statement, commands_in, read_script

FAILED_STEPS = "failed-steps"
"""The file in $TALLYGATE_OUT that gets the number and exit code of each step that fails."""

_RUNNER = re.compile(
    r"\b(pytest|unittest|jest|vitest|mocha|ava|tap|gotestsum|nextest)\b|\bnode\b.* --test\b"
    r"|\b(go|cargo|dotnet|mvnw?|gradlew?)\b.* test\b"
)
_FAIL_FAST = re.compile(
    r"\b(pytest|py\.test)\b[^;&|]* (-[qvsl]*x[qvsl]*|--exitfirst|--maxfail[= ][1-9]\d*)(?!\S)"
    r"|\bunittest\b[^;&|]* -[bv]*f(?!\S)| --?fail-?fast(?![=\w-])| --bail(?![= ]0)\b"
    r"|\bcargo (test|nextest)\b(?!.* --no-fail-fast)"
)
# What pytest, a Go package that panics and Maven print when tests are left that did not run.
_STOPPED = re.compile(r"(?m)^!+ (stopping after|Interrupted)|^panic: |\.{3} SKIPPED$")


def stops_at_a_failure(command: str, output: str) -> bool:
    """Whether a failure in this run may have kept later tests from running."""
    return bool(_FAIL_FAST.search(command) or _STOPPED.search(output))


def steps_of(command: str) -> list[Statement]:
    """The commands of its last `&&` list, or none if it ends in no such list."""
    script = read_script(command)
    steps = list(_steps(script))
    has_document = any(each.input is not None for each in commands_in(script))
    return steps if steps[1:] and not has_document else []


def _steps(statement: Statement) -> Iterator[Statement]:
    if statement.kind == "and":
        for part in statement.parts:
            yield from _steps(part)
    elif statement.kind in ("block", "subshell") and statement.parts:
        yield from _steps(statement.parts[-1])
    else:
        yield statement


def going_on(command: str) -> str:
    """The command, rewritten to note each step that fails and go on. It exits as the first did."""
    steps, data = steps_of(command), command.encode()
    notes = f'"$TALLYGATE_OUT/{FAILED_STEPS}"'
    for number, step in reversed(list(enumerate(steps))):
        start, end = step.span
        noting = f' || echo "$? {number}" >> {notes}; }}'.encode()
        data = data[:start] + b"{ " + data[start:end] + noting + data[end:]
    ending = f'\ncode=$?\n[ ! -e {notes} ] || read -r code _ < {notes}\nexit "$code"'
    return data.decode() + ending if steps else command


def failed_steps(command: str, notes: bytes) -> dict[str, int]:
    """The exit code of each step that failed, by its text."""
    steps = steps_of(command)
    rows = [tuple(map(int, row)) for row in re.findall(rb"(?m)^(\d{1,3}) (\d{1,6})$", notes)]
    return {steps[number].text: code for code, number in rows if number < len(steps)}


def runs_tests(step: str) -> bool:
    return bool(_RUNNER.search(step))
