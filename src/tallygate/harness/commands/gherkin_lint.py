"""Lint feature files with the official Gherkin parser.

usage: tallygate harness gherkin-lint [--path DIR] [--strict] [--json]

DIR is features/ by default, and may be one file.
Exit 0 clean or warnings, 1 errors (or warnings with --strict), 2 no such folder.

example:
  tallygate harness gherkin-lint --path features --strict
"""

from dataclasses import replace
from pathlib import Path

from tallygate.core.edits import whole_files
from tallygate.core.progress import say
from tallygate.flow.judging import findings_in
from tallygate.gates.gherkin import GATE
from tallygate.harness.arguments import Parser
from tallygate.harness.project import Project, place_of, tell_gaps
from tallygate.harness.rows import Result, print_json, row, tell
from tallygate.producers.gherkin import is_feature
from tallygate.producers.gherkin.measure import measure

_NAME = "gherkin-lint"


def main(argv: list[str]) -> int:
    parser = Parser(_NAME)
    parser.add_argument("--path", default="features/")
    parser.add_argument("--strict", action="store_true")
    arguments = parser.parse_args(argv)
    given = Path(arguments.path)
    if not given.exists():
        say(f"error: {given} does not exist. Name the folder of feature files with --path.")
        if arguments.json:
            metadata = {"reason": "path not found", "path": arguments.path}
            print_json(row(_NAME, "NOT_APPLICABLE", metadata=metadata))
        return 2
    project = Project(given if given.is_dir() else given.parent)
    paths = list(filter(is_feature, project.paths)) if given.is_dir() else [given.name]
    edits = whole_files(project, paths)
    report = measure(replace(edit, path=(project.root / edit.path).as_posix()) for edit in edits)
    findings = findings_in(GATE, report)
    errors = 0
    for finding in findings:
        is_error = GATE.rule(finding.rule).mode == "block"
        errors += is_error
        label = "ERROR" if is_error else "WARN "
        tell(f"{label} {place_of(finding)} {finding.message}", as_json=arguments.json)
    tell_gaps(report.gaps)
    warnings = len(findings) - errors
    summary = f"{warnings} warning(s), {errors} error(s)" if paths else "no feature file"
    tell(f"gherkin-lint summary: {summary}", as_json=arguments.json)
    failed = bool(errors or (warnings and arguments.strict))
    if arguments.json:
        result: Result = "PASS" if paths else "NOT_APPLICABLE"
        if failed or warnings or report.gaps:
            result = "FAIL" if failed else "ADVISORY"
        counts = {"warnings": warnings, "errors": errors, "strict": arguments.strict}
        unseen = {"indeterminate": True} if report.gaps else {}
        print_json(
            row(
                _NAME,
                result,
                input_hash=project.hash_of(paths),
                metadata=counts | {"path": arguments.path} | unseen,
                advisory_severity="warn" if result == "ADVISORY" else None,
            )
        )
    return 1 if failed else 2 if report.gaps else 0
