"""Facts from scanners' reports, each with its place."""

import posixpath
import shlex
from collections.abc import Sequence
from pathlib import Path

from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.edits import edits_of
from tallygate.core.facts import Evidence, Fact, FactReport, Gap, Kind
from tallygate.core.files import FileSet, digest_path
from tallygate.core.producer import Context
from tallygate.core.secrets import redact
from tallygate.core.text import clip
from tallygate.producers.scan.facts import FINDING, PACKAGE, ToolReport
from tallygate.producers.scan.sarif import read_sarif
from tallygate.producers.scan.scanners import SCANNERS, Job, Scanned, is_rules, osv_database
from tallygate.runner.programs import Reported, ToolFailed, lay_out_change, program_runner


def measure_change(context: Context, tools: Sequence[str]) -> FactReport:
    change, options, report = context.change, context.options, FactReport()
    changed = dict.fromkeys(file.path for file in change.files if file.new_id)
    if tools:
        rules = Path(options["semgrep_rules"]) if options["semgrep_rules"] else None
        with program_runner(
            change.repo.root, context.policy, not options["no_sandbox"]
        ) as programs:
            programs.network = options["scan_network"]
            lay_out_change(programs, change, is_rules)
            for tool in tools:
                run_scanner(report, tool, Job(programs, changed, rules))
    if options["sarif"]:
        import_sarif(report, Path(options["sarif"]), change.after)
    _mark_outside(report.of(FINDING), change)
    report.gaps = [gap for gap in report.gaps if not gap.file or gap.file in changed]
    return report


def run_scanner(report: FactReport, tool: str, job: Job) -> None:
    job.programs.last = None
    try:
        scanned = SCANNERS[tool](job, job.programs.find(tool))
    except ToolFailed as failure:
        report.gaps.append(failure.gap(tool))
        return
    if job.programs.last:
        report.subject[tool] = job.programs.last.record
    _add(report, tool, scanned, f"tallygate harness scan --tool {shlex.quote(tool)}")


def import_sarif(report: FactReport, path: Path, files: FileSet) -> None:
    for tool, scanned in read_sarif(path, files.paths):
        _add(report, clip(tool, 80), scanned, 'tallygate sarif "$SARIF" --json')


def _add(report: FactReport, tool: str, scanned: Scanned, command: str) -> None:
    if scanned.nothing:
        report.not_applicable.append(Gap(tool, scanned.nothing))
    else:
        report.evaluated.append(
            {"kind": FINDING.name, "count": len(scanned.findings), "format": tool}
        )
    report.gaps += [Gap(tool, why, "unread", path) for path, why in scanned.unread]
    for kind, listed in ((FINDING, scanned.findings), (PACKAGE, scanned.packages)):
        facts = (_fact(kind, tool, each, command) for each in listed)
        report.facts += sorted(
            facts, key=lambda f: (f.evidence.file, f.evidence.line or 0, f.statement)
        )


def _fact(kind: Kind[ToolReport], tool: str, found: Reported, command: str) -> Fact[ToolReport]:
    rule, message = (clip(" ".join(redact(text).split())) for text in (found.rule, found.message))
    detail = ToolReport(tool=tool, rule=rule)
    if message:
        detail["message"] = message
    if found.level:
        detail["level"] = found.level
    return kind.fact(
        statement=f"{tool} reports {rule}: {message}" if kind is FINDING else f"has {message}",
        evidence=Evidence(posixpath.normpath(found.file), found.line or None),
        command=command,
        method="tool",
        detail=detail,
    )


def _mark_outside(findings: list[Fact[ToolReport]], change: Change) -> None:
    """Notes on each finding whether it is known to lie outside the change."""
    cited = {fact.evidence.file for fact in findings}
    touched = {edit.path: edit.touched_lines() for edit in edits_of(change, cited.__contains__)}

    def is_outside(place: Evidence) -> bool:
        if place.file not in touched:
            return place.file in change.after.paths
        return bool(place.line) and touched[place.file].isdisjoint(
            (place.line or 0) + offset for offset in (-0.5, 0, 0.5)
        )

    for fact in findings:
        fact.detail["outsideChange"] = is_outside(fact.evidence)


def versions(context: Context, tools: Sequence[str]) -> Json:
    isolated = not context.options["no_sandbox"]
    with program_runner(context.change.repo.root, context.policy, isolated) as programs:
        programs.distrusted = {file.path for file in context.change.files}
        found: Json = {tool: programs.version_of(tool) for tool in tools}
    if "osv-scanner" in tools and osv_database().is_dir():
        found["osv-database"] = digest_path(osv_database())
    return found
