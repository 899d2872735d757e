"""Attribute a change's deleted lines to commits, and classify those commits.

Exits 10 if the change undoes a security fix, or if a commit named with --commit is one.
"""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from pathlib import Path

from tallygate.cli.arguments import add_option, add_output_file, add_range, emit, emit_facts
from tallygate.core.change import Change
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS, EXIT_UNMEASURED, UsageError
from tallygate.core.facts import ONLY_LISTED
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.core.progress import working
from tallygate.gates.regressions import GATE, judge
from tallygate.producers.advisories import ADVISORIES
from tallygate.producers.advisories.records import Advisory, read_advisories
from tallygate.producers.history import PRODUCER
from tallygate.producers.history.facts import COMMIT
from tallygate.producers.history.measure import classify_commits, measure
from tallygate.report.mermaid import history_graph

EXAMPLE = (
    "tallygate history --base main --pickaxe\ntallygate history --commit HEAD --advisories osv/"
)


def configure(parser: ArgumentParser) -> None:
    add_range(parser)
    add = parser.add_argument
    add(
        "--origins",
        action=BooleanOptionalAction,
        default=True,
        help="trace deleted lines to where they first appeared",
    )
    add("--pickaxe", action="store_true", help="find added lines that an earlier commit removed")
    add("--graph", action="store_true", help="print a Mermaid graph")
    add("--commit", action="append", metavar="REV", help="classify this commit; repeatable")
    add_option(parser, ADVISORIES)
    add_output_file(parser)


def run(arguments: Namespace) -> int:
    if arguments.graph and (arguments.json or arguments.commit):
        raise UsageError("--graph does not go with --json or --commit", "Leave one out.")
    if arguments.commit and (arguments.base or arguments.head):
        raise UsageError("--commit does not go with --base or --head", "Leave one out.")
    with Repo(arguments.repo) as repo, working("reading history"):
        return _commits(repo, arguments) if arguments.commit else _range(repo, arguments)


def _advisories(arguments: Namespace) -> Iterable[Advisory]:
    return read_advisories(Path(arguments.advisories).expanduser()) if arguments.advisories else ()


def _commits(repo: Repo, arguments: Namespace) -> int:
    commits = [repo.resolve(name) for name in arguments.commit]
    report = classify_commits(repo, commits, _advisories(arguments))
    report.subject["repo"] = str(repo.root)
    emit_facts(arguments, PRODUCER, report)
    if any(fact.detail["classification"] == "security" for fact in report.of(COMMIT)):
        return EXIT_BLOCKED
    return EXIT_UNMEASURED if report.gaps else EXIT_PASS


def _range(repo: Repo, arguments: Namespace) -> int:
    change = Change.between(repo, arguments.base, arguments.head or "HEAD")
    report = measure(
        change,
        origins=arguments.origins,
        pickaxe=arguments.pickaxe,
        advisories=_advisories(arguments),
    )
    report.subject["repo"] = str(repo.root)
    if change.inferred_from:
        report.subject["rangeSource"] = change.inferred_from
    if arguments.graph:
        document = report.to_json(PRODUCER.name, PRODUCER.purpose)
        emit(arguments, None, [(line, "") for line in history_graph(document)], arguments.out)
    else:
        emit_facts(arguments, PRODUCER, report)
    # A verdict would load every gate and encode every fact again, only to give the same code.
    findings = judge({"history": report}, Policy())
    if any(GATE.rule(finding.rule).mode == "block" for finding in findings):
        return EXIT_BLOCKED
    return EXIT_UNMEASURED if any(gap.code not in ONLY_LISTED for gap in report.gaps) else EXIT_PASS
