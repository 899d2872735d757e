"""Facts from one run of the architecture checker."""

import re
from collections.abc import Collection

from tallygate.core.documents import Json
from tallygate.core.facts import Evidence, FactReport, Gap
from tallygate.core.producer import Context
from tallygate.core.secrets import redact
from tallygate.core.text import clip
from tallygate.producers.arch.checkers import Checker, configured
from tallygate.producers.arch.facts import VIOLATION
from tallygate.runner.programs import ProgramRunner, ToolFailed, lay_out_change, program_runner

KIND = VIOLATION.name


def measure_change(context: Context) -> FactReport:
    change = context.change
    at_base = configured(change.repo.tree(change.trusted))
    if not (found := at_base or configured(change.after)):
        return FactReport(not_applicable=[Gap(KIND, "no architecture checker is configured")])
    checker, config = found

    def is_rules(path: str) -> bool:
        # Where the rules are tests, the configuration is the build, which the change may need.
        is_held = re.fullmatch(checker.rules, path) if checker.rules else path == config
        return bool(at_base and is_held)

    isolated = not context.options["no_sandbox"]
    with program_runner(change.repo.root, context.policy, isolated) as programs:
        lay_out_change(programs, change, is_rules)
        return measure(programs, checker, config, change.after.paths)


def measure(
    programs: ProgramRunner, checker: Checker, config: str, paths: Collection[str]
) -> FactReport:
    report = FactReport(subject={"tool": checker.name, "config": config})
    try:
        violations = checker.check(programs, programs.find(*checker.programs), config, paths)
    except ToolFailed as failure:
        report.gaps.append(failure.gap(checker.name))
        return report
    report.subject["ran"] = programs.last.record if programs.last else {}
    report.evaluated.append({"kind": KIND, "count": 1, "format": checker.name})
    for each in sorted(violations, key=lambda each: (each.file, each.line or 0, each[:2])):
        rule, message = clip(redact(each.rule)), clip(redact(each.message))
        report.facts.append(
            VIOLATION.fact(
                statement=f"{message} breaks '{rule}'",
                evidence=Evidence(each.file or config, each.line),
                command="tallygate harness arch",
                method="tool",
                detail={"tool": checker.name, "rule": rule, "message": message},
            )
        )
    return report


def versions(context: Context) -> Json:
    change = context.change
    found = configured(change.repo.tree(change.trusted)) or configured(change.after)
    if found is None:
        return {}
    isolated = not context.options["no_sandbox"]
    with program_runner(change.repo.root, context.policy, isolated) as programs:
        programs.distrusted = {file.path for file in change.files}
        return {found[0].name: programs.version_of(*found[0].programs)}
