"""Count tests that would pass for a wrong result, and grade the suite.

usage: tallygate harness bias [DIR] [--json]

DIR is tests by default. Finds smoke-only, tautological, symmetric, range-only and
source-inspecting tests, and tests with no assertion. Findings for each 100 tests give the grade:
up to 5 LOW, 15 MODERATE, 30 HIGH, and then CRITICAL.
Exit 0 whatever the grade, 1 no such folder.

example:
  tallygate harness bias tests --json
"""

from pathlib import Path

from tallygate.analysis.syntax import language_of
from tallygate.core.documents import Json
from tallygate.core.edits import whole_files
from tallygate.core.progress import say, working
from tallygate.core.text import counted
from tallygate.flow.judging import findings_in
from tallygate.gates.bias import GATE
from tallygate.harness.arguments import Parser
from tallygate.harness.project import Project, place_of, tell_gaps
from tallygate.harness.rows import Severity, print_json, row, tell
from tallygate.producers.bias.facts import TEST_SHAPE
from tallygate.producers.bias.measure import measure

_NAME = "bias-count"
_GRADES: tuple[tuple[float, str, Severity], ...] = (
    (5, "LOW", "info"),
    (15, "MODERATE", "warn"),
    (30, "HIGH", "error"),
    (float("inf"), "CRITICAL", "error"),
)


def main(argv: list[str]) -> int:
    parser = Parser("bias")
    parser.add_argument("folder", nargs="?", default="tests")
    arguments = parser.parse_args(argv)
    folder = Path(arguments.folder)
    if not folder.is_dir():
        say(f"error: {folder} is not a folder. Name the one that holds the tests.")
        if arguments.json:
            metadata = {"reason": "test directory not found", "path": arguments.folder}
            print_json(row(_NAME, "NOT_APPLICABLE", metadata=metadata))
        return 1
    # The folder's own name is part of what makes a file a test, and helpers may lie outside it.
    folder, here = folder.resolve(), Path.cwd().resolve()
    project = Project(here if folder.is_relative_to(here) else folder.parent)
    prefix = f"{folder.relative_to(project.root).as_posix()}/".removeprefix("./")
    paths = [path for path in project.paths if path.startswith(prefix) and language_of(path)]
    with working("reading tests"):
        report = measure(whole_files(project, paths), project)
    findings, tests = findings_in(GATE, report), len(report.facts)
    for finding in findings:
        tell(f"{place_of(finding)}: {finding.rule}: {finding.message}", as_json=arguments.json)
    tell_gaps(report.gaps)
    assertions = sum(fact.detail["assertions"] for fact in report.of(TEST_SHAPE))
    rate = 100 * len(findings) / max(tests, 1)
    _, grade, severity = next(each for each in _GRADES if rate <= each[0])
    summary = f"{len(findings)} in {counted(tests, 'test')}, {rate:.1f} per 100. Grade: {grade}"
    tell(f"bias: {summary if tests else 'no test was found'}", as_json=arguments.json)
    if arguments.json:
        counts: Json = {
            "test_count": tests,
            "assertion_count": assertions,
            "assertion_density": f"{assertions / max(tests, 1):.2f}",
            "bias_total": len(findings),
            "per_100_rate": f"{rate:.1f}",
            "grade": grade,
            "findings": [{"rule": f.rule, "file": f.file, "line": f.line} for f in findings],
        }
        if report.gaps or not tests:
            counts |= {"indeterminate": True, "reason": "some or all tests could not be read"}
        inputs = project.hash_of(paths)
        print_json(
            row(_NAME, "ADVISORY", input_hash=inputs, metadata=counts, advisory_severity=severity)
        )
    return 0
