"""Validate skills, agents, plugins, hooks, MCP, marketplace, Action and OpenAPI files.

usage: tallygate harness conform [REPO] [--strict] [--registry FILE] [--profile FILE|-] [--json]

Prints an array with one row for each file, held against a bundled schema.
Exit 0, 1 a row fails (with --strict, or where the gate blocks), 2 no profile could be made.

example:
  tallygate harness conform . --strict
"""

from collections.abc import Iterator

from tallygate.core.documents import Json
from tallygate.core.edits import whole_files
from tallygate.core.facts import Fact
from tallygate.gates.conform import UNREADABLE, VIOLATION
from tallygate.harness.rows import hash_of
from tallygate.harness.runners import Runner, finish, runner_parser
from tallygate.producers.conform.facts import CONFORMANCE, Conformance
from tallygate.producers.conform.kinds import PLACES, kinds_of
from tallygate.producers.conform.measure import measure
from tallygate.producers.profile.classify import name_of


def main(argv: list[str]) -> int:
    parser = runner_parser("conform")
    parser.add_argument("--tier", choices=("floor",))
    runner = Runner.of(parser.parse_args(argv))
    return finish(runner, rows_of(runner))


def rows_of(runner: Runner) -> Iterator[Json]:
    project = runner.project
    artifacts = [(kind, path) for path in project.paths for kind in kinds_of(path, project)]
    for gate in runner.gates("conformance"):
        kind = name_of(gate).removeprefix("conform-")
        paths = [path for each, path in artifacts if each == kind]
        if kind not in PLACES:
            yield runner.indeterminate(gate, f"there is no schema for '{kind}'", {"kind": kind})
        elif not paths:
            yield runner.row(gate, "NOT_APPLICABLE", {"kind": kind, "reason": "no such file"})
        report = measure((kind, edit) for edit in whole_files(project, paths))
        yield from (_row(runner, gate, fact) for fact in report.of(CONFORMANCE))
        for gap in report.gaps:
            yield runner.indeterminate(gate, gap.reason, {"kind": kind, "artifact_path": gap.file})


def _row(runner: Runner, gate: Json, fact: Fact[Conformance]) -> Json:
    detail, path = fact.detail, fact.evidence.file
    errors = [f"{path}:{error['line']}: {error['message']}" for error in detail["errors"]]
    metadata: Json = {
        "kind": detail["format"],
        "validator": "jsonschema",
        "schema_id": detail["schema"],
        "artifact_path": path,
    }
    inputs, rules = hash_of(runner.project.read(path)), f"sha256:{detail['schemaSha256']}"
    if not errors:
        return runner.row(gate, "PASS", metadata, inputs=inputs, rules=rules)
    rule = VIOLATION if detail["parses"] else UNREADABLE
    metadata |= {"errors": errors, "reason": errors[0]}
    return runner.finding(gate, f"conform:{rule.id}", metadata, inputs=inputs, rules=rules)
