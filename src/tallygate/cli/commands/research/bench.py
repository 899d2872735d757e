"""Measure an adjudicator on blind cases, and score, compare or replay rounds.

A round exits 10 on a miss, a false alarm, a failed answer or no recall. docs/adjudicators.md has
the form of a report and recipes for agents, and docs/scores.md the statistics.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from inspect import cleandoc

from tallygate.bench import ossf
from tallygate.bench.importing import commits
from tallygate.cli.commands.research.actions import exchange, recorded, running

EXAMPLE = "tallygate bench round --adjudicator bandit --out ../bandit"


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(
        name: str, act: Callable[[Namespace], int], doc: str | None, example: str
    ) -> ArgumentParser:
        summary = str(doc).partition("\n")[0]
        made = actions.add_parser(
            name, help=summary, description=cleandoc(str(doc)), epilog=f"example:\n  {example}"
        )
        made.set_defaults(act=act)
        return made

    for name, act, add, example in (
        (
            "round",
            running.run_round,
            running.configure_round,
            "--adjudicator 'node judge.mjs {case} {report}'",
        ),
        ("sweep", running.run_sweep, running.configure_sweep, "sweep.toml --out ../sweep"),
        (
            "leaderboard",
            recorded.run_leaderboard,
            recorded.configure_leaderboard,
            "results/model-* --out ../board",
        ),
        ("score", recorded.run_score, recorded.configure_score, "verdicts.json"),
        ("compare", recorded.run_compare, recorded.configure_compare, "with-skill without-skill"),
        (
            "export",
            exchange.run_export,
            exchange.configure_export,
            "--out blind --mapping key --cases-per-context 8",
        ),
        (
            "import",
            exchange.run_import,
            exchange.configure_import,
            "blind --mapping key --out round --model M --blindness HOW",
        ),
        (
            "feedback",
            exchange.run_feedback,
            exchange.configure_feedback,
            "round --first-mapping key --out blind-again --mapping key-again",
        ),
        ("replay", recorded.run_replay, recorded.configure_replay, "results/bandit"),
    ):
        add(action(name, act, act.__doc__, f"tallygate bench {name} {example}"))
    ossf.configure(action("import-ossf", ossf.run, ossf.__doc__, ossf.EXAMPLE))
    commits.configure(action("import-commits", commits.run, commits.__doc__, commits.EXAMPLE))


def run(arguments: Namespace) -> int:
    return int(arguments.act(arguments))
