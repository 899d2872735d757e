"""Run the project's architecture checker in the sandbox.

usage: tallygate harness arch [--no-sandbox] [--json]

Runs the first that is configured: dependency-cruiser, import-linter, deptrac, arch-go, ArchUnit
(Gradle or Maven), ArchUnitNET. Its output goes to reports/arch/.
Exit 0 pass, 1 violations or the checker failed, 2 no configuration, tool or sandbox.

example:
  tallygate harness arch --json
"""

from tallygate.analysis.syntax import language_of
from tallygate.core.documents import Json
from tallygate.core.facts import FactReport
from tallygate.core.files import write_atomically
from tallygate.core.secrets import redact
from tallygate.flow.judging import findings_in
from tallygate.gates.arch import GATE, VIOLATION
from tallygate.harness.arguments import Parser, root
from tallygate.harness.project import Project, place_of, tell_gaps
from tallygate.harness.rows import Result, hash_of, print_json, row, tell
from tallygate.producers.arch.checkers import configured
from tallygate.producers.arch.measure import measure
from tallygate.runner.programs import lay_out_folder, program_runner

_ENDINGS: dict[str, tuple[Result, int]] = {
    "pass": ("PASS", 0),
    "fail": ("FAIL", 1),
    "tool-failed": ("ADVISORY", 1),
    "missing-tool": ("ADVISORY", 2),
    "no-sandbox": ("ADVISORY", 2),
    "not-configured": ("NOT_APPLICABLE", 2),
}


def main(argv: list[str]) -> int:
    parser = Parser("arch")
    parser.add_argument("--no-sandbox", action="store_true")
    arguments = parser.parse_args(argv)
    project = Project(root().resolve())
    report, tool, status, rules = FactReport(), "none", "not-configured", None
    logs = project.root / "reports/arch"
    if found := configured(project):
        checker, config = found
        tool, rules = checker.name, project.read(config)
        with program_runner(project.root, project.policy, not arguments.no_sandbox) as programs:
            lay_out_folder(programs, project.entries)
            report = measure(programs, checker, config, project.paths)
            if programs.last:
                output = redact(programs.text(programs.last.stdout + programs.last.stderr))
                write_atomically(logs / f"{tool}.log", output.encode())
        status = report.gaps[0].code if report.gaps else "fail" if report.facts else "pass"
    findings = findings_in(GATE, report)
    for finding in findings:
        tell(f"{place_of(finding)}: {finding.message}", as_json=arguments.json)
    tell_gaps(report.gaps)
    tell(
        f"arch-check: tool={tool} status={status} violations={len(findings)}",
        as_json=arguments.json,
    )
    result, exit_code = _ENDINGS[status]
    if project.policy.gate_mode(GATE.name, GATE.mode) == "block" and result != "PASS":
        result = "FAIL"
    if arguments.json:
        metadata: Json = {"tool": tool, "status": status, "violations": len(findings)}
        metadata |= {"log": str(logs / f"{tool}.log"), "ran": report.subject.get("ran")}
        if report.gaps:
            metadata |= {"indeterminate": True, "reason": report.gaps[0].reason}
        print_json(
            row(
                "arch-check",
                result,
                input_hash=project.hash_of(
                    path for path in project.paths if language_of(path) or path.endswith(".php")
                ),
                policy_hash=hash_of(rules),
                metadata=metadata,
                failure_mode=VIOLATION.id if findings else status if result == "FAIL" else None,
                advisory_severity="error" if result == "ADVISORY" else None,
            )
        )
    return exit_code
