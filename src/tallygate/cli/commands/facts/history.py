"""Attribute a change's deleted lines to commits, and classify those commits.

Exits 10 if the `regressions` gate has a finding that blocks by default, or if a commit named with
--commit is a security fix. The fixes that the base's policy declares are used, and its modes and
approvals are not. With --no-origins the code is not followed, and lines alone decide.
"""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import replace
from pathlib import Path

from tallygate.cli.arguments import add_option, add_output_file, add_range, emit, emit_facts
from tallygate.core.change import Change
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS, EXIT_UNMEASURED, UsageError
from tallygate.core.facts import ONLY_LISTED, FactReport
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.core.producer import Context
from tallygate.core.progress import working
from tallygate.flow.audit import load_policy
from tallygate.gates.regressions import GATE, judge
from tallygate.producers.advisories import ADVISORIES
from tallygate.producers.advisories.records import read_advisories
from tallygate.producers.history import PRODUCER
from tallygate.producers.history.facts import COMMIT, PROTECTION
from tallygate.producers.history.fixes.declared import records_for
from tallygate.producers.history.index import Index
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


def _folder(arguments: Namespace) -> Path | None:
    return Path(arguments.advisories).expanduser() if arguments.advisories else None


def _commits(repo: Repo, arguments: Namespace) -> int:
    commits = [repo.resolve(name) for name in arguments.commit]
    folder = _folder(arguments)
    report = classify_commits(repo, commits, read_advisories(folder) if folder else ())
    report.subject["repo"] = str(repo.root)
    emit_facts(arguments, PRODUCER, report)
    if any(fact.detail["classification"] == "security" for fact in report.of(COMMIT)):
        return EXIT_BLOCKED
    return EXIT_UNMEASURED if report.gaps else EXIT_PASS


def _range(repo: Repo, arguments: Namespace) -> int:
    change = Change.between(repo, arguments.base, arguments.head or "HEAD")
    context = Context(change, load_policy(change, None), {"advisories": _folder(arguments)})
    report = measure(
        change,
        origins=arguments.origins,
        pickaxe=arguments.pickaxe,
        follow=arguments.origins,
        advisories=records_for(context),
        not_fixes=context.policy.setting("regressions", "not_fixes", ()),
        index=Index.shared(repo),
    )
    blocks = _narrow_to_what_blocks(report)
    report.subject["repo"] = str(repo.root)
    if change.inferred_from:
        report.subject["rangeSource"] = change.inferred_from
    if arguments.graph:
        document = report.to_json(PRODUCER.name, PRODUCER.purpose)
        emit(arguments, None, [(line, "") for line in history_graph(document)], arguments.out)
    else:
        emit_facts(arguments, PRODUCER, report)
    if blocks:
        return EXIT_BLOCKED
    return EXIT_UNMEASURED if any(gap.code not in ONLY_LISTED for gap in report.gaps) else EXIT_PASS


def _narrow_to_what_blocks(report: FactReport) -> bool:
    """Whether anything blocks. Of the facts on protections, it keeps those that alone show why."""
    # A verdict would load every gate and encode every fact again, only to give the same code.
    report.facts = [replace(fact, id=str(at)) for at, fact in enumerate(report.facts)]
    findings = judge({"history": report}, Policy())
    causes = {each.facts[0] for each in findings if GATE.rule(each.rule).mode == "block"}
    report.facts = [e for e in report.facts if e.kind != PROTECTION.name or e.id in causes]
    return bool(causes)
