"""What `conform`, `audit` and `scan` share: a profile in, and an array of rows out."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tallygate.core.documents import Json, canonical
from tallygate.core.progress import say
from tallygate.harness.arguments import Parser
from tallygate.harness.profiles import RUNNER, classify, load_profile, now
from tallygate.harness.project import Project
from tallygate.harness.rows import Result, Severity, hash_of, print_json, row
from tallygate.producers.profile.classify import name_of


def runner_parser(name: str) -> Parser:
    parser = Parser(name)
    parser.add_argument("repo", nargs="?", type=Path, default=Path())
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--registry", type=Path)
    parser.add_argument("--profile")
    return parser


@dataclass(frozen=True)
class Runner:
    project: Project
    profile: Json
    strict: bool = False

    @classmethod
    def of(cls, arguments: Namespace) -> "Runner":
        project = Project(arguments.repo)
        given = arguments.profile
        profile = load_profile(given) if given else classify(project, arguments.registry)
        return cls(project, profile, arguments.strict)

    def gates(self, *dimensions: str) -> list[Json]:
        chosen = [gate for gate in self.profile["gates"] if gate["dimension"] in dimensions]
        return [gate for gate in chosen if gate.get("enforcement") != "disabled"]

    def row(
        self,
        gate: Json,
        result: Result,
        metadata: Json,
        *,
        inputs: str | None = None,
        rules: str | None = None,
        failure_mode: str | None = None,
        severity: Severity | None = None,
    ) -> Json:
        """`inputs` and `rules` are hashes. By default the rules are the profile's entry."""
        return row(
            gate["gate_id"],
            result,
            input_hash=inputs or hash_of(b""),
            policy_hash=rules or hash_of(canonical(gate)),
            metadata=metadata,
            failure_mode=failure_mode,
            advisory_severity=severity,
        ) | {"timestamp": now(), "runner": RUNNER, "commit_sha": self.project.commit or "0" * 40}

    def finding(
        self,
        gate: Json,
        failure_mode: str,
        metadata: Json,
        *,
        inputs: str | None = None,
        rules: str | None = None,
        severity: Severity = "error",
    ) -> Json:
        fails = self.strict or gate.get("enforcement") == "blocking"
        return self.row(
            gate,
            "FAIL" if fails else "ADVISORY",
            metadata,
            inputs=inputs,
            rules=rules,
            failure_mode=failure_mode,
            severity=None if fails else severity,
        )

    def indeterminate(self, gate: Json, reason: str, metadata: Json | None = None) -> Json:
        """Fails where the gate blocks, and not for --strict alone."""
        metadata = (metadata or {}) | {"indeterminate": True, "reason": reason}
        if gate.get("enforcement") == "blocking":
            return self.row(gate, "FAIL", metadata, failure_mode=f"{name_of(gate)}:indeterminate")
        return self.row(gate, "ADVISORY", metadata, severity="warn")


def finish(runner: Runner, rows: Iterable[Json]) -> int:
    """Prints the array, and a line on stderr for each row that asks for attention."""
    listed = told(runner, rows)
    print_json(listed)
    return int(any(each["result"] == "FAIL" for each in listed))


def told(runner: Runner, rows: Iterable[Json]) -> list[Json]:
    listed = list(rows)
    if off := sum(gate.get("enforcement") == "disabled" for gate in runner.profile["gates"]):
        say(f"{off} of the profile's gates are disabled, and check nothing")
    for each in listed:
        if each["result"] in ("FAIL", "ADVISORY"):
            label = "INDETERMINATE" if each["metadata"].get("indeterminate") else each["result"]
            say(f"{label} {name_of(each)}: {each['metadata']['reason']}")
    return listed
