"""`leaderboard`, `score`, `compare` and `replay`, which read recorded answers."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.bench.rounds import compare, load, wording
from tallygate.bench.rounds.record import DESIGN, SCHEMA_VERSION, Record
from tallygate.cli.arguments import emit
from tallygate.core.errors import EXIT_PASS

_SIGNATURES = {
    "trusted": "signed by a trusted key",
    "untrusted": "signed by the key beside it, which --trust does not name",
    "unsigned": "unsigned",
    "absent": "it has no statement",
}


def configure_leaderboard(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("rounds", type=Path, nargs="+", metavar="ROUND", help="a recorded round")
    add("--out", type=Path, metavar="DIR", help="gets the page, JSON and CSV")
    add("--metric", choices=("accuracy", "separated"), help="default: separated, if all are paired")
    add("--after-gate", action="store_true", help="rank the answers that the claims gate upheld")


def run_leaderboard(given: Namespace) -> int:
    """Rank recorded rounds on the cases that they share, with corrected pairwise tests."""
    from tallygate.bench.rounds.leaderboard import PAGE, leaderboard, write_leaderboard

    board = leaderboard(given.rounds, given.out or Path(), given.metric, given.after_gate)
    if given.out:
        write_leaderboard(board, given.out)
    emit(given, board, wording.board_rows(board, given.out and given.out / PAGE))
    return EXIT_PASS


def configure_score(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="verdicts, or a round's folder")
    _add_labels(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="gets CSV, JSON and report.html")


def _add_labels(parser: ArgumentParser) -> None:
    told = "the labels for a file of verdicts (default: the round beside it, the bundled cases)"
    parser.add_argument("--cases", type=Path, metavar="SET|DIR", help=told)
    parser.add_argument(
        "--corrections", type=Path, metavar="FILE", help="cases to exclude or relabel"
    )


def run_score(given: Namespace) -> int:
    """Score a file of verdicts, {case: [verdict, ...]}."""
    from tallygate.bench.rounds.finishing import write_scores

    scored = load(given.file, given.cases, given.corrections)
    if given.out:
        write_scores(scored, given.file, given.out)
    scores = scored.to_json()
    emit(given, scores, wording.score_rows(scores))
    return int(scores["exitCode"])


def configure_compare(parser: ArgumentParser) -> None:
    for name in ("first", "second"):
        parser.add_argument(name, type=Path, metavar=name.upper(), help="a round, or its verdicts")
    _add_labels(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="write here instead of stdout")


def run_compare(given: Namespace) -> int:
    """Compare two rounds case by case: the difference, its interval and an exact test."""
    from tallygate.bench.rounds.comparison import shared_cases
    from tallygate.bench.rounds.scoring import records

    first, second = (
        load(path, None if path.is_dir() else given.cases, given.corrections)
        for path in (given.first, given.second)
    )
    shared, left_out = shared_cases(first, second)
    comparison = {
        "schemaVersion": SCHEMA_VERSION,
        "first": f"{first.label}, from {given.first.name}",
        "second": f"{second.label}, from {given.second.name}",
        "measurement": first.measurement and second.measurement,
        "cases": len(shared),
        "leftOut": left_out,
        "differences": records(compare(first, second)),
    }
    emit(given, comparison, wording.comparison_rows(comparison), given.out)
    return EXIT_PASS


def configure_replay(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("rounds", type=Path, nargs="+", metavar="DIR", help="a recorded round")
    add(
        "--trust",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="demand a signature by this public key; repeatable",
    )


def run_replay(given: Namespace) -> int:
    """Score recorded rounds again with no adjudicator. Exits 10 if a byte differs."""
    from tallygate.bench.rounds.attestation import replay

    folders = [path.parent if path.name == DESIGN else path for path in given.rounds]
    results = [replay(Record.open(folder), given.trust) for folder in folders]
    rows = []
    for result in results:
        title = f"{result['folder']}: {result['adjudicator']}"
        rows += [(f"{title}: {problem}", "bold red") for problem in result["problems"]]
        if not result["problems"]:
            said = f"{title}: the same scores, byte for byte; {_SIGNATURES[result['signature']]}"
            rows.append((said, "yellow" if result["exitCode"] else "green"))
    exit_code = max(int(result["exitCode"]) for result in results)
    emit(given, {"schemaVersion": SCHEMA_VERSION, "rounds": results, "exitCode": exit_code}, rows)
    return exit_code
