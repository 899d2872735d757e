"""`round` and `sweep`, which put cases to adjudicators."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.bench.rounds import wording
from tallygate.bench.rounds.record import read_json
from tallygate.bench.rounds.usage import Budget, prices
from tallygate.cli.arguments import emit
from tallygate.cli.commands.research.actions.shared import (
    add_key,
    add_layout,
    add_price,
    layout_of,
    tell_scores,
)
from tallygate.core.errors import EXIT_PASS, UsageError


def configure_round(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--adjudicator",
        required=True,
        metavar="NAME|CMD",
        help="golden, bandit, openai, tallygate, or a command",
    )
    add("--out", type=Path, metavar="DIR", help="default: a folder outside the project")
    add_layout(parser)
    add("--feedback", action="store_true", help="hand a downgraded answer back for a second try")
    add_price(parser)
    for name in ("cost", "tokens", "seconds"):
        add(f"--budget-{name}", type=float, metavar="N", help="stop asking once this is spent")
    add(
        "--timeout-ms", type=int, default=900_000, metavar="N", help="per attempt (default: 15 min)"
    )
    add("--retries", type=int, default=1, metavar="N", help="after a failure (default: 1)")
    add("--allow-network", action="store_true", help="let it use the network")
    add("--allow-env", action="append", default=[], metavar="NAME", help="a variable; repeatable")
    add("--allow-read", type=Path, action="append", default=[], metavar="DIR", help="repeatable")
    add("--no-sandbox", action="store_true", help="run it unconfined; the round is marked so")
    add("--model", metavar="NAME", help="recorded; openai needs it")
    add("--base-url", metavar="URL", help="for openai (default: $OPENAI_BASE_URL)")
    add("--max-tokens", type=int, default=0, metavar="N", help="for openai: the longest reply")
    _add_running(parser)


def _add_running(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--retry-failed",
        action="store_true",
        help="on resuming, ask again where all attempts failed",
    )
    add("--cores", type=int, metavar="N", help="adjudicators at once (default: one for each core)")
    add("--profile", metavar="NAME|DIR", help="a Snakemake profile, to run on a cluster")
    add_key(parser)


def run_round(given: Namespace) -> int:
    """Put blind cases to an adjudicator, and score its answers.

    A command runs once for each case and run, in a sandbox, with the prompt on its standard input.
    In it {case}, {results}, {blindId}, {run}, {round}, {report} and {prompt} are filled in; with
    no braces, the first four are appended. It writes {report}: {results}/{blindId}-run{run}.md.
    """
    from tallygate.bench.rounds import driver
    from tallygate.bench.rounds.launch import Adjudicator
    from tallygate.bench.rounds.planning import Plan

    adjudicator = Adjudicator(
        given.adjudicator,
        model=given.model,
        base_url=given.base_url,
        max_tokens=given.max_tokens,
        timeout_ms=given.timeout_ms,
        retries=given.retries,
        network=given.allow_network,
        variables=given.allow_env,
        folders=given.allow_read,
        no_sandbox=given.no_sandbox,
        price=prices(given.price) if given.price else None,
        budget=Budget(given.budget_cost, given.budget_tokens, given.budget_seconds),
    )
    plan = Plan(layout_of(given), adjudicator, given.out)
    return tell_scores(given, driver.run_round(plan, *_running(given)))


def _running(given: Namespace) -> tuple[Path | None, bool, int | None, str | None]:
    if given.cores is not None and given.cores < 1:
        raise UsageError("--cores is at least 1", "Correct it.")
    return given.key, given.retry_failed, given.cores, given.profile


def configure_sweep(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", type=Path, metavar="FILE", help="the adjudicators and arms, in TOML")
    add("--out", type=Path, required=True, metavar="DIR", help="gets the rounds and leaderboard")
    _add_running(parser)


def run_sweep(given: Namespace) -> int:
    """Run a round for each adjudicator and arm of a config, and rank them."""
    from tallygate.bench.rounds import driver
    from tallygate.bench.rounds.leaderboard import DOCUMENT, PAGE
    from tallygate.bench.rounds.sweep import read_sweep

    driver.run_sweep(read_sweep(given.config, given.out), *_running(given))
    board = read_json(given.out / DOCUMENT)
    emit(given, board, wording.board_rows(board, given.out / PAGE))
    return EXIT_PASS
