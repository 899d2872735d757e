"""Run the installed security and hygiene scanners, offline and in the sandbox.

usage: tallygate harness scan [REPO] [--strict] [--fail-closed] [--registry FILE]
           [--profile FILE|-] [--tool NAME]... [--semgrep-rules PATH] [--allow-network]
           [--no-sandbox] [--osv-severity-threshold LEVEL] [--sbom-output FILE]
           [--jrig-verdict FILE] [--sarif FILE] [--claims-out FILE] [--json]

The profile chooses among gitleaks, osv-scanner, semgrep, syft, markdownlint and lychee; --tool
runs only those named. --sarif reads another tool's findings, and then nothing runs that no flag
asks for. --claims-out writes all findings as claims for `tallygate gate`. A missing or failing tool
is indeterminate. It fails where its gate blocks, and with --fail-closed where it is required.
Exit 0, 1 a row fails, 2 no profile could be made.

example:
  tallygate harness scan . --tool semgrep --semgrep-rules rules/ --claims-out claims.md
"""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tallygate.core.documents import Json, without_empty
from tallygate.core.errors import UsageError
from tallygate.core.facts import Fact, FactReport
from tallygate.core.files import digest_path, write_atomically
from tallygate.core.output import shown_text
from tallygate.core.progress import working
from tallygate.core.text import counted
from tallygate.harness.profiles import is_demanded
from tallygate.harness.project import parse_json, read_given
from tallygate.harness.rows import gate_id, hash_of
from tallygate.harness.runners import Runner, finish, runner_parser
from tallygate.producers.profile.classify import name_of
from tallygate.producers.scan.claims import claims_from
from tallygate.producers.scan.facts import FINDING, PACKAGE, ToolReport
from tallygate.producers.scan.measure import import_sarif, run_scanner
from tallygate.producers.scan.scanners import Job
from tallygate.runner.programs import ProgramRunner, lay_out_folder, program_runner

_GATE_OF = {
    "gitleaks": ("secrets-gitleaks", "ci"),
    "osv-scanner": ("cve-osv", "ci"),
    "semgrep": ("sast", "ci"),
    "syft": ("sbom-syft", "ci"),
    "markdownlint": ("hygiene-markdown", "local"),
    "lychee": ("hygiene-links", "local"),
}
_TOOL_OF = {name: tool for tool, (name, _) in _GATE_OF.items()}
_CVSS = {"LOW": 0.0, "MEDIUM": 4.0, "MODERATE": 4.0, "HIGH": 7.0, "CRITICAL": 9.0}
_VERDICTS = (".j-rig/verdict.json", ".jrig/verdict.json", "j-rig-verdict.json")
_MOST_FINDINGS = 1000


def _parse(argv: list[str]) -> Namespace:
    parser = runner_parser("scan")
    for flag in ("--fail-closed", "--allow-network", "--no-sandbox"):
        parser.add_argument(flag, action="store_true")
    for flag in ("--semgrep-rules", "--sbom-output", "--jrig-verdict", "--sarif", "--claims-out"):
        parser.add_argument(flag, type=lambda name: Path(name).absolute())
    parser.add_argument("--tool", action="append", choices=list(_GATE_OF), default=[])
    parser.add_argument("--osv-severity-threshold", type=str.upper, choices=list(_CVSS))
    arguments = parser.parse_args(argv)
    if arguments.semgrep_rules and not arguments.semgrep_rules.exists():
        parser.error(f"{arguments.semgrep_rules} does not exist")
    return arguments


def main(argv: list[str]) -> int:
    arguments = _parse(argv)
    runner = Runner.of(arguments)
    project = runner.project
    with program_runner(project.root, project.policy, not arguments.no_sandbox) as programs:
        programs.network = arguments.allow_network
        lay_out_folder(programs, project.entries)
        scan = _Scan(runner, arguments, programs)
        rows = list(scan.rows())
    if arguments.claims_out:
        write_atomically(
            arguments.claims_out, shown_text(claims_from(scan.findings, project)).encode()
        )
    return finish(runner, rows)


@dataclass
class _Scan:
    runner: Runner
    arguments: Namespace
    programs: ProgramRunner
    findings: list[Fact[ToolReport]] = field(default_factory=list)

    def rows(self) -> Iterator[Json]:
        for gate in self._gates():
            if self.arguments.fail_closed and gate["applicability"] == "required":
                gate = gate | {"enforcement": "blocking"}
            if (
                tool := gate["tool"]
                if gate.get("tool") in _GATE_OF
                else _TOOL_OF.get(name_of(gate))
            ):
                yield self._tool(gate, tool)
            elif name_of(gate) == "hygiene-readme":
                yield self._readme(gate)
            elif name_of(gate) == "skill-behavioral":
                yield self._verdict(gate)
            else:
                yield self.runner.indeterminate(gate, "tallygate has no adapter for this gate")
        if sarif := self.arguments.sarif:
            report = FactReport()
            import_sarif(report, sarif, self.runner.project)
            blocks = self.runner.project.policy.gate_mode("scan", "advise") == "block"
            gate = {
                "gate_id": gate_id("sarif", "ci"),
                "enforcement": "blocking" if blocks else "advisory",
            }
            yield self._judged(gate, "sarif", report, f"sha256:{digest_path(sarif)}")

    def _gates(self) -> Iterator[Json]:
        """The profile's, and those of tools that a flag or the policy names."""
        chosen, policy = self.arguments.tool, self.runner.project.policy
        by_flag = {"semgrep"} if self.arguments.semgrep_rules else set()
        by_flag |= {"syft"} if self.arguments.sbom_output else set()
        if self.arguments.sarif and not (chosen := [*chosen, *by_flag]):
            return
        active = self.runner.gates("security", "hygiene", "skill-quality")
        yield from (g for g in active if not chosen or _TOOL_OF.get(name_of(g)) in chosen)
        wanted = {*policy.setting("scan", "tools", []), *by_flag}
        listed = set(map(name_of, active if chosen else self.runner.profile["gates"]))
        for tool, (name, side) in _GATE_OF.items():
            if name not in listed and (tool in chosen if chosen else {tool, "all"} & wanted):
                gate = {"gate_id": gate_id(name, side), "dimension": "security", "tool": tool}
                gate["applicability"] = "required"
                yield gate | {
                    "enforcement": "blocking" if is_demanded(gate, policy) else "advisory"
                }

    @cached_property
    def _inputs(self) -> str:
        return self.runner.project.hash_of(self.runner.project.paths)

    def _tool(self, gate: Json, tool: str) -> Json:
        report, arguments = FactReport(), self.arguments
        with working(f"running {tool}"):
            run_scanner(
                report, tool, Job(self.programs, self.runner.project.paths, arguments.semgrep_rules)
            )
        if tool == "syft" and arguments.sbom_output and report.evaluated and self.programs.last:
            write_atomically(arguments.sbom_output, self.programs.last.stdout)
        return self._judged(gate, tool, report, self._inputs)

    def _judged(self, gate: Json, tool: str, report: FactReport, inputs: str) -> Json:
        findings = report.of(FINDING)
        self.findings += findings
        metadata = {"tool": tool, "finding_count": len(findings)} | without_empty(
            findings=[
                without_empty(file=fact.evidence.file, line=fact.evidence.line, **fact.detail)
                for fact in findings[:_MOST_FINDINGS]
            ],
            package_count=len(report.of(PACKAGE)) if tool == "syft" and report.evaluated else None,
            not_evaluated=[gap.to_json() for gap in report.gaps],
            ran=report.subject.get(tool),
        )
        if tool == "osv-scanner" and (threshold := self.arguments.osv_severity_threshold):
            # An advisory with no score is not known to be mild.
            findings = [f for f in findings if float(f.detail.get("level", 10)) >= _CVSS[threshold]]
        if findings:
            first = findings[0].evidence
            place = f"{first.file}:{first.line}" if first.line else first.file
            metadata["reason"] = f"{counted(len(findings), 'finding')}, the first at {place}"
            return self.runner.finding(gate, f"scan:{tool}-findings", metadata, inputs=inputs)
        if report.gaps:
            gap = report.gaps[0]
            return self.runner.indeterminate(gate, f"{gap.file} {gap.reason}".strip(), metadata)
        if report.not_applicable:
            metadata["reason"] = report.not_applicable[0].reason
        return self.runner.row(
            gate, "PASS" if report.evaluated else "NOT_APPLICABLE", metadata, inputs=inputs
        )

    def _readme(self, gate: Json) -> Json:
        project = self.runner.project
        for path in project.paths:
            if path.lower().partition(".")[0] == "readme" and (data := project.read(path)).strip():
                return self.runner.row(gate, "PASS", {"signal": path}, inputs=hash_of(data))
        metadata = {"reason": "there is no README, or it is empty"}
        return self.runner.finding(gate, "hygiene:readme-missing", metadata, severity="warn")

    def _verdict(self, gate: Json) -> Json:
        usual = (self.runner.project.root / name for name in _VERDICTS)
        if not (file := self.arguments.jrig_verdict or next(filter(Path.is_file, usual), None)):
            return self.runner.indeterminate(gate, "there is no verdict. Pass --jrig-verdict.")
        try:
            verdict = parse_json(data := read_given(file), file.name)
        except UsageError as error:
            return self.runner.indeterminate(gate, str(error))
        said = verdict.get("result", verdict.get("passed")) if isinstance(verdict, dict) else None
        metadata: Json = {"tool": "j-rig", "signal": file.name}
        if str(said).upper() in ("PASS", "TRUE"):
            return self.runner.row(gate, "PASS", metadata, inputs=hash_of(data))
        if str(said).upper() not in ("FAIL", "FALSE"):
            return self.runner.indeterminate(gate, f"{file.name} says neither pass nor fail")
        metadata["reason"] = f"{file.name} reports a failure"
        return self.runner.finding(gate, "skill-quality:jrig-fail", metadata, inputs=hash_of(data))
