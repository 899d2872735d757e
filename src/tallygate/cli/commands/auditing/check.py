"""Run the same gates without Snakemake, on a range, the index or the working tree.

Nothing is written or signed. Only runs of the tests and the index of history are cached. With
--staged or --worktree the change starts at HEAD, or at its merge base with --base.
"""

from argparse import ArgumentParser, Namespace

from tallygate.cli.arguments import add_flow, add_range, emit, options_of
from tallygate.core.change import Change
from tallygate.core.errors import UsageError
from tallygate.core.git import Repo
from tallygate.core.snapshot import uncommitted_change
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.report.terminal import verdict_rows

EXAMPLE = "tallygate check --staged"


def configure(parser: ArgumentParser) -> None:
    add_range(parser)
    work = parser.add_mutually_exclusive_group()
    work.add_argument("--staged", action="store_true", help="what the next commit would hold")
    work.add_argument("--worktree", action="store_true", help="all work, untracked files too")
    add_flow(parser)


def run(arguments: Namespace) -> int:
    with Repo(arguments.repo) as repo:
        if not arguments.staged and not arguments.worktree:
            change = Change.between(repo, arguments.base, arguments.head or "HEAD")
        elif arguments.head:
            raise UsageError("--head does not go with --staged or --worktree", "Leave one out.")
        else:
            change = uncommitted_change(repo, worktree=arguments.worktree, base=arguments.base)
            if arguments.base and not change.files and not change.submodules:
                # With no work either, the range has to hold a commit.
                Change.between(repo, arguments.base)
        audit = Audit.of(
            change,
            options=options_of(arguments),
            gates=arguments.gate,
            policy_file=arguments.policy,
            extensions=arguments.extension,
        )
        outcome = run_in_process(audit)
    emit(arguments, outcome.verdict, verdict_rows(outcome.verdict, outcome.facts))
    return int(outcome.verdict["exitCode"])
