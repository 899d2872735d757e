"""The result of each test, from JUnit XML, Jest's JSON, TAP, or a runner's verbose output."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from tallygate.core.text import clip, decode, split_lines

Outcome = Literal["passed", "failed", "skipped", "unloadable", "fault"]
"""A file of tests that could not be loaded stands in for them as `unloadable`. A `fault` is
something that fails the run and is no test, such as an unhandled error or a package's build."""

FAILING = ("failed", "unloadable", "fault")

# What runners print for a fault. The group names it.
_FAULTS = (
    r"⎯ (?:Unhandled (?:Rejection|Error)|Uncaught Exception) ⎯+\n(.+)",
    r"^# (?:Error|Warning): (.*generated asynchronous activity after the test ended.*)",
    r"^(Bail out!.*)",
    r"^ERROR: ((?:setUp|tearDown)\w+ \([\w.]+\))$",
    r"^(FAIL Required test coverage|ERROR: Coverage failure|INTERNALERROR>)",
    r"""^Jest: (.*[Cc]overage.*?)(?: \(\d.*)?$""",
    r"^ERROR: (Coverage for \w+)",
    r"^error: (could not compile `[^`]+`(?: \([^)]*\))?)",
    r"process didn't exit successfully: `(?:\S*/)?([\w-]+?)-\w+[` ].*\(signal",
    r"^\[ERROR\] (COMPILATION ERROR|.*The forked VM terminated)",
)
_PYTEST_SUBTEST = re.compile(r"^SUBFAILED(.*?) (\S+\.py::.+?)(?: - .*)?$", re.M)
_PYTEST_PASSED = re.compile(r"^PASSED (\S+\.py::.+)$", re.M)
_TAP_PLAN = re.compile(r"^(TAP version \d+|1\.\.\d+)", re.M)
_TAP_TEST = re.compile(r"(\s*)(not )?ok\b\s*(\d*)\s*-?\s*(.*)")
_TAP_DIRECTIVE = re.compile(r"(?<!\\)#\s*(?:(skip|todo)|time=).*", re.I)
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_CARGO = re.compile(
    r"^test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)", re.M
)
_GO = re.compile(r"^[ \t]*--- (PASS|FAIL|SKIP): (\S+)|^(ok  |FAIL)\t(\S+)( \[\w+ failed\])?", re.M)
_UNITTEST = re.compile(
    r"^([\w.]+) \(([\w.]+)\)(?:\n(?!  ).*)? \.\.\. (ok|FAIL|ERROR|skipped|expected|unexpected)",
    re.M,
)
_UNITTEST_SUBTEST = re.compile(r"^(?:FAIL|ERROR): (\w+) \(([\w.]+)\) ([\[(].*)$", re.M)
_RUNNER_FRAME = re.compile(r"\s*at .*(node_modules/|node:)")
# Where a runner's output explains the failure of the test in the first group.
_EXPLANATIONS = (
    r"^(?:FAIL|ERROR): (\w+) \(.*\n(?:.*\n)??-{70}\n((?:.*\n)*?)(?=={70}|-{70})",
    r"^---- (\S+) stdout ----\n((?:.*\n)*?)(?=---- |failures:)",
    r"^=== (?:RUN|NAME|CONT) +(\S+)\n((?: +\S+\.go:\d+: .*\n(?: {8}.*\n)*)+)",
    r"^# (\S+).*\n((?:\S+\.go:\d+.*\n)+)",
)
_WORDS: dict[str, Outcome] = {
    **dict.fromkeys(("ok", "PASS", "passed"), "passed"),
    **dict.fromkeys(("FAILED", "FAIL", "ERROR", "unexpected", "failed"), "failed"),
}


class Result(NamedTuple):
    name: str
    outcome: Outcome
    message: str = ""
    failures: int = 1
    """How many failures the report lists for it, if it failed."""


def read_results(
    reports: Iterable[bytes], output: str, folder: str = "", *, mixed: bool = False
) -> dict[str, Result] | None:
    """By name. None if the run did not report on single tests.

    `folder` is where it ran. Beside a report file the output is only an echo of it, unless the run
    is `mixed` of several runners.
    """
    from_files = [found for data in reports if (found := _report(data, folder)) is not None]
    output = output.replace("\r\n", "\n")
    results = _with_subtests([result for found in from_files for result in found], output)
    reads_output = mixed or not from_files
    is_tap = reads_output and _TAP_PLAN.search(output)
    if is_tap:
        results += _tap(split_lines(output))
    if reads_output and (mixed or not is_tap):
        results += _explained([*_cargo(output), *_go(output), *_unittest(output)], output)
    if not (results or from_files or is_tap or "\nRan 0 tests" in output):
        return None
    results += _faults(output)
    seen: Counter[str] = Counter()
    named = {}
    for result in results:
        seen[result.name] += 1
        name = result.name + (f"[#{seen[result.name]}]" if seen[result.name] > 1 else "")
        named[name] = result._replace(name=name)
    return named


def excerpt(output: str, most: int = 4000) -> str:
    """The start and the end, since some runners give the cause first and others last."""
    lines = (line for line in split_lines(output.strip()) if not _RUNNER_FRAME.match(line))
    text = "\n".join(map(clip, lines))
    return text if len(text) <= most else f"{text[: most // 4]}\n…\n{text[-(most * 3 // 4) :]}"


def family(name: str) -> str:
    """A test's name without the label of its case."""
    return name.partition("[")[0] if name.endswith("]") else name


def _explained(results: list[Result], output: str) -> list[Result]:
    if not any(result.outcome in FAILING for result in results):
        return results
    said = dict(pair for each in _EXPLANATIONS for pair in re.findall(each, output, re.MULTILINE))

    def message(name: str) -> str:
        leaf = family(name).rpartition("::")[2]
        return str(said.get(name) or said.get(leaf) or said.get(leaf.rpartition(".")[2], ""))

    return [r._replace(message=message(r.name)) if r.outcome in FAILING else r for r in results]


def _faults(output: str) -> Iterator[Result]:
    for fault in _FAULTS:
        for found in re.finditer(fault, output, re.MULTILINE):
            name = re.sub(r"\d+|(?<=\s)/\S+", "#", found[1].strip())
            yield Result(f"the run: {name}", "fault", output[found.start() : found.start() + 1500])


def _with_subtests(results: list[Result], output: str) -> list[Result]:
    """pytest folds a test's subtests into one entry of its report. Its summary tells them apart."""
    passed = set(map(_junit_name, _PYTEST_PASSED.findall(output)))
    labels: dict[str, list[str]] = defaultdict(list)
    for label, test in _PYTEST_SUBTEST.findall(output):
        labels[_junit_name(test)].append(label.strip())
    found = []
    for result in results:
        is_partly_skipped = result.outcome == "skipped" and result.name in passed
        found.append(result._replace(outcome="passed") if is_partly_skipped else result)
        # With no summary, the failures beyond the first can still be counted.
        numbered = [f"failure {number + 1}" for number in range(1, result.failures)]
        for label in labels.get(result.name, numbered):
            found.append(Result(_subtest(result.name, label), "failed", result.message))
    return found


def _junit_name(node_id: str) -> str:
    path, bracket, case = node_id.partition("[")
    file, *classes, name = path.split("::")
    owner = ".".join([file.removesuffix(".py").replace("/", "."), *classes])
    return f"{owner}::{name}{bracket}{case}"


def _subtest(test: str, label: str) -> str:
    """An address in a label differs from run to run."""
    return f"{test}[({re.sub(r'0x[0-9a-f]+', '0x', label.removeprefix('(').removesuffix(')'))})]"


def _report(data: bytes, folder: str) -> list[Result] | None:
    try:
        if decode(data).lstrip().startswith("{"):
            return list(_jest(data, folder))
        return _junit(data)
    except (ValueError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _junit(data: bytes) -> list[Result] | None:
    from defusedxml.ElementTree import fromstring

    root = fromstring(data)
    if root.tag not in ("testsuite", "testsuites"):
        return None
    results = []
    for case in root.iter("testcase"):
        owner, name = case.get("classname", ""), case.get("name", "")
        faults = [each for each in case if each.tag in ("failure", "error")]
        outcome: Outcome = "passed" if case.find("skipped") is None else "skipped"
        if faults:
            whole_file = faults[0].get("message") == "collection failure" or owner == name
            outcome = "unloadable" if whole_file else "failed"
        message = "\n".join(each.text or each.get("message", "") for each in faults)
        results.append(Result(f"{owner}::{name}" if owner else name, outcome, message, len(faults)))
    return results


def _jest(data: bytes, folder: str) -> Iterator[Result]:
    for file in json.loads(data)["testResults"]:
        name = file["name"].removeprefix(f"{folder}/")
        if file["status"] == "failed" and not file["assertionResults"]:
            yield Result(name, "unloadable", file["message"])
        elif (said := file.get("message") or "") and (
            "Test suite failed to run" in said
            or (file["status"] == "failed" and not _has_failure(file))
        ):
            yield Result(name, "fault", said)
        for test in file["assertionResults"]:
            title = "::".join([name, *test["ancestorTitles"], test["title"]])
            message = "\n".join(test["failureMessages"] or [])
            yield Result(title, _WORDS.get(test["status"], "skipped"), message)


def _has_failure(file: dict[str, Any]) -> bool:
    return any(test["status"] == "failed" for test in file["assertionResults"])


def _tap(lines: list[str]) -> list[Result]:
    """Subtests are indented, and come before the line of the test that holds them."""
    done: list[tuple[int, Result]] = []
    notes: list[str] | None = None
    closing = ""
    for line in lines:
        if notes is not None:
            if line == closing:
                depth, last = done[-1]
                done[-1] = depth, last._replace(message=last.message or "\n".join(notes))
            notes = None if line == closing else notes
            if notes is not None:
                notes.append(line.strip())
        elif line.strip() == "---" and done:
            notes, closing = [], line.replace("---", "...")
        elif found := _TAP_TEST.fullmatch(line):
            depth, directive = len(found[1]), _TAP_DIRECTIVE.search(found[4])
            name = _TAP_DIRECTIVE.sub("", found[4]).strip() or f"test {found[3] or len(done) + 1}"
            outcome: Outcome = "failed" if found[2] else "passed"
            outcome = "skipped" if directive and directive[1] else outcome
            inner: list[Result] = []
            while done and done[-1][0] > depth:
                inner.insert(0, done.pop()[1])
            done += [(depth, each._replace(name=f"{name}::{each.name}")) for each in inner]
            if not inner and found[2] and _SCRIPT.fullmatch(name):
                outcome = "unloadable"
            if not inner or (found[2] and all(each.outcome != "failed" for each in inner)):
                done.append((depth, Result(name, outcome)))
    return [result for _, result in done]


def _cargo(output: str) -> Iterator[Result]:
    return (Result(name, _WORDS.get(word, "skipped")) for name, word in _CARGO.findall(output))


def _go(output: str) -> Iterator[Result]:
    """A package is named after its tests."""
    pending: list[tuple[str, str]] = []
    for word, name, status, package, unbuilt in _GO.findall(output):
        if status == "FAIL" and (unbuilt or all(each != "FAIL" for _, each in pending)):
            yield Result(package, "fault")
        if package:
            yield from (Result(f"{package}::{n}", _WORDS.get(w, "skipped")) for n, w in pending)
        pending = [] if package else [*pending, (name, word)]


def _unittest(output: str) -> Iterator[Result]:
    subtests: dict[str, list[str]] = defaultdict(list)
    for name, owner, label in _UNITTEST_SUBTEST.findall(output):
        subtests[f"{owner.removesuffix(f'.{name}')}::{name}"].append(label)
    # A test with a skipped subtest gets no line of its own.
    for name, owner in re.findall(r"(?m)^  (\w+) \(([\w.]+)\) [\[(].* \.\.\. skipped", output):
        subtests.setdefault(f"{owner.removesuffix(f'.{name}')}::{name}", [])
    for test, labels in subtests.items():
        yield Result(test, "failed" if labels else "passed")
        yield from (Result(_subtest(test, label), "failed") for label in labels)
    for name, owner, word in _UNITTEST.findall(output):
        if "_FailedTest" in owner:
            yield Result(name, "unloadable")
        elif (test := f"{owner.removesuffix(f'.{name}')}::{name}") not in subtests:
            yield Result(test, _WORDS.get(word, "skipped"))
