"""The options and the output that several actions have."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from tallygate.bench.cases import BUNDLED, find_cases
from tallygate.bench.rounds import wording
from tallygate.bench.rounds.design import Layout
from tallygate.bench.rounds.record import SCORES, Record, read_json
from tallygate.cli.arguments import emit


def _seeds(text: str) -> list[int]:
    try:
        return [int(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise ArgumentTypeError("give whole numbers with commas between") from None


def add_layout(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--cases", type=find_cases, default=BUNDLED, metavar="SET|DIR", help="basic (default), hard"
    )
    add("--runs", type=int, metavar="N", help="default: 3, or one for each of --seeds")
    add("--repeat", type=int, metavar="N", help="only N pairs or lone cases get more than one run")
    add("--seed", type=int, metavar="N", help="default: random, and recorded")
    add("--seeds", type=_seeds, default=[], metavar="N,N", help="one for each run")
    add("--round", type=int, default=1, metavar="N", help="the value of {round} (default: 1)")
    add("--skill", action="store_true", help="give the adjudicator the skill")
    add("--facts", action="store_true", help="give it each case's history, deps and coverage facts")
    add("--proofs", action="store_true", help="the gate runs each answer's proof, in the sandbox")
    add("--strict", action="store_true", help="and downgrades a verdict that has none")


def layout_of(given: Namespace) -> Layout:
    runs = (len(given.seeds) or Layout.runs) if given.runs is None else given.runs
    return Layout(
        given.cases,
        runs,
        given.seed,
        given.seeds,
        given.repeat,
        given.round,
        given.skill,
        given.facts,
        given.proofs,
        given.strict,
        getattr(given, "feedback", False),
    )


def add_key(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--key", type=Path, metavar="FILE", help="default: $TALLYGATE_KEY, your own"
    )


def add_price(parser: ArgumentParser) -> None:
    parser.add_argument("--price", metavar="IN,OUT", help="of a million tokens, to work out costs")


def tell_scores(given: Namespace, record: Record) -> int:
    scores = read_json(record.folder / SCORES)
    emit(given, scores | {"folder": str(record.folder)}, wording.record_rows(record))
    return int(scores["exitCode"])
