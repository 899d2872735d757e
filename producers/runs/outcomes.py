"""The head beside the base: what became of each test."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from tallygate.analysis.roles import is_test_data
from tallygate.analysis.syntax import language_of
from tallygate.core.facts import Evidence, Fact
from tallygate.core.text import counted
from tallygate.producers.runs.behaviours import lacks_code
from tallygate.producers.runs.facts import COMPARED, Compared, Happening
from tallygate.producers.runs.places import leaf, whole_test
from tallygate.producers.runs.study import RAN, WHOLE_PROJECT, Study, could_not_load, is_failing
from tallygate.producers.tests.suites.model import Test

_WORDING: dict[Happening, str] = {
    "newly-fails": "fails, and did not on the base",
    "failed-before": "fails, as it did on the base",
    "flaky": "both passed and failed on the same code",
    "turned-green": "failed on the base, and passes",
    "skipped": "ran on the base, and is now skipped",
    "stopped": "ran on the base and is still there, but no longer runs",
    "removed": "ran on the base, and is removed",
    "not-collected": "is new, and the test command does not run it",
}
_OTHER_SUITE = re.compile(
    r"(?i)(^|[/._-])(e2e|integration|acceptance|smoke|bench\w*|perf\w*|fuzz\w*|examples?|manual"
    r"|typing|types?|test-d|browser|cypress|playwright|stress|live)([/._-]|$)|IT\.java$"
)


def outcomes(study: Study, unmeasured: set[str]) -> Iterator[Fact[Compared]]:
    """`unmeasured` are failures that a gap accounts for."""
    base, head = study.base, study.head
    failing = head.failing - study.flaky - unmeasured
    old = {name for name in failing if _failed_before(study, name)}
    yield from _by_file(study, "newly-fails", failing - old)
    yield from _by_file(study, "failed-before", old)
    yield from _by_file(study, "flaky", study.flaky)
    yield from _by_file(study, "turned-green", study.turned_green, _by_own_edit)
    skipped = (name for name, result in head.tests.items() if result.outcome == "skipped")
    yield from _by_file(study, "skipped", (n for n in skipped if base.outcome(n) in RAN))
    gone = [name for name in study.gone if could_not_load(name, head, study.after) is None]
    stopped = _stopped(study, gone)
    yield from _by_file(study, "stopped", stopped)
    yield from _by_file(study, "removed", set(gone) - stopped, _of_removed)
    # A failed build hides tests that the runner would have collected.
    is_built = all(head.outcome(name) != "fault" for name in head.failing)
    if head.results is not None and is_built and not failing - old and not unmeasured:
        yield from _not_collected(study)
    if study.has_broken(head) and not unmeasured:
        said = f"`{study.command.text}` exits with {head.exit_code}, and no failing test says why"
        detail: Compared = {"happening": "command-broke", "tests": [], "message": head.output}
        yield COMPARED.fact(said, Evidence(WHOLE_PROJECT), study.again, detail)


def _failed_before(study: Study, name: str) -> bool:
    """So did a test whose file could not be loaded, unless the change wrote it."""
    if is_failing(study.base, name):
        return True
    was_hidden = could_not_load(name, study.base, study.before) is not None
    return was_hidden and study.before.test_of(name) is not None


def _by_file(
    study: Study,
    happening: Happening,
    names: Iterable[str],
    more: Callable[[Study, str, Compared], None] | None = None,
) -> Iterator[Fact[Compared]]:
    groups: dict[tuple[str, str], tuple[Compared, list[str]]] = {}
    for name in sorted(names):
        detail: Compared = {"happening": happening, "tests": []}
        if more:
            more(study, name, detail)
        groups.setdefault((study.place(name).file, repr(detail)), (detail, []))[1].append(name)
    for detail, tests in groups.values():
        detail["tests"] = tests
        if (result := study.head.tests.get(tests[0])) and result.message:
            detail["message"] = result.message
        yield COMPARED.fact(
            _statement(happening, tests), study.place(tests[0]), study.again, detail
        )


def _statement(happening: Happening, tests: list[str]) -> str:
    others = f" (and {counted(len(tests) - 1, 'other test')})" if tests[1:] else ""
    return f"{tests[0]}{others} {_WORDING[happening]}"


def _by_own_edit(study: Study, name: str, detail: Compared) -> None:
    detail["byOwnEdit"] = bool(
        study.crossing.head_tests
        and is_failing(study.crossed, name)
        and study.reversed.outcome(name) == "passed"
    )


def _stopped(study: Study, gone: list[str]) -> set[str]:
    """In a file that is not edited, names may come from the code, so its tests are counted."""
    edited = {file.old_path: file.new_path for file in study.change.files}
    running = {leaf(name) for name in study.new}
    by_file: dict[str, list[str]] = defaultdict(list)
    for name in gone:
        by_file[study.before.file_of(name)].append(name)
    stopped = set()
    for path, names in by_file.items():
        if path in edited:
            declared = {test.qualified_name for test in study.after.tests_in(edited[path] or "")}
            tests = {
                name: study.before.test_of(name) for name in names if leaf(name) not in running
            }
            stopped |= {n for n, test in tests.items() if test and test.qualified_name in declared}
        elif len(names) > sum(study.after.file_of(name) == path for name in study.new):
            is_silent = all(study.after.file_of(name) != path for name in study.head.tests)
            is_unexplained = is_silent if path else not study.crossing.tests
            stopped |= {name for name in names if is_unexplained or _is_still_wanted(study, name)}
    return stopped


def _is_still_wanted(study: Study, name: str) -> bool:
    """Tests that a loop makes of the code's own table rightly go with its rows."""
    if study.after.file_of(name) and study.crossed.outcome(name) == "passed":
        return True
    has_kin = any(leaf(each) == leaf(name) for each in study.head.tests)
    return not has_kin and study.after.test_of(name) is not None


def _of_removed(study: Study, name: str, detail: Compared) -> None:
    crossed = study.crossed
    result = crossed.tests.get(name)
    detail["replaced"] = bool(study.new)
    if result and result.outcome == "passed":
        detail["onHeadCode"] = "pass"
    elif result and result.outcome == "failed" and not lacks_code(result.message):
        detail["onHeadCode"] = "fail"
        # An old test that is edited to demand the new behaviour takes its place too.
        detail["replaced"] |= any(study.head.outcome(n) == "passed" for n in study.reversed.failing)
    elif is_failing(crossed, name) or could_not_load(name, crossed, study.before) is not None:
        detail["onHeadCode"] = "lack-their-code"
    else:
        detail["onHeadCode"] = "unknown"


def _not_collected(study: Study) -> Iterator[Fact[Compared]]:
    collected = {study.after.file_of(name) for name in study.head.tests}
    names = "\n".join({whole_test(name) for name in study.head.tests})
    for file in study.crossing.tests:
        if not file.new_path or is_test_data(file.path):
            continue
        known = {test.name for test in study.before.tests_in(file.old_path or "")}
        new = [test for test in study.after.tests_in(file.path) if test.name not in known]
        missing = [test for test in new if test.name not in names]
        if file.path in collected:
            # The runner reads the file, so only a test that it is sure to pass over counts.
            missing = [test for test in missing if test.hidden]
        # Where results name no file, one test of it that ran shows that it is read.
        is_read = file.path not in collected and "" in collected and len(missing) < len(new)
        if missing and not is_read:
            tests = [test.qualified_name for test in missing]
            detail: Compared = {"happening": "not-collected", "tests": tests}
            if apart := _why_apart(study, missing, collected):
                detail["apart"] = apart
            place = Evidence(file.path, missing[0].line)
            yield COMPARED.fact(_statement("not-collected", tests), place, study.again, detail)


def _why_apart(study: Study, tests: list[Test], collected: set[str]) -> str:
    path = tests[0].path
    language, folder = language_of(path), posixpath.dirname(path)
    families = {each.family for each in map(language_of, collected) if each}
    if path in collected:
        return "it may be a helper, or meant for subclasses" if tests[0].scope else ""
    if language and language.family not in families and study.head.tests:
        return f"the command runs no {language.name} tests"
    if all(test.markers for test in tests):
        return "it is marked"
    if _OTHER_SUITE.search(path):
        return "it is named like a suite of another kind"
    ran = {study.before.file_of(name) for name in study.base.tests}
    tree = study.change.before
    for other in (each for each in tree.paths if each not in ran and language_of(each) == language):
        is_near = posixpath.dirname(other) == folder or (
            "/" in folder and other.startswith(f"{posixpath.dirname(folder)}/")
        )
        if is_near and any(not test.hidden for test in study.before.tests_in(other)):
            return f"it did not run {other} on the base either"
    return ""
