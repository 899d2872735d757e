"""Measure an adjudicator on blind cases, and score, compare or replay rounds.

A round exits 10 on a miss, a false alarm, a failed answer or no recall. docs/adjudicators.md has
the form of a report and recipes for agents, and docs/scores.md the statistics.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from inspect import cleandoc
from pathlib import Path

from tallygate.bench import ossf
from tallygate.bench.cases import BUNDLED, find_cases
from tallygate.bench.importing import commits
from tallygate.bench.rounds import compare, load, wording
from tallygate.bench.rounds.design import Layout
from tallygate.bench.rounds.record import DESIGN, SCHEMA_VERSION, SCORES, Record, read_json
from tallygate.bench.rounds.usage import Budget, prices
from tallygate.cli.arguments import emit
from tallygate.core.errors import EXIT_PASS, UsageError
from tallygate.core.progress import working
from tallygate.core.text import counted

EXAMPLE = "tallygate bench round --adjudicator bandit --out ../bandit"

_SIGNATURES = {
    "trusted": "signed by a trusted key",
    "untrusted": "signed by the key beside it, which --trust does not name",
    "unsigned": "unsigned",
    "absent": "it has no statement",
}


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
        ("round", _round, _configure_round, "--adjudicator 'node judge.mjs {case} {report}'"),
        ("sweep", _sweep, _configure_sweep, "sweep.toml --out ../sweep"),
        ("leaderboard", _leaderboard, _configure_leaderboard, "results/model-* --out ../board"),
        ("score", _score, _configure_score, "verdicts.json"),
        ("compare", _compare, _configure_compare, "with-skill without-skill"),
        ("export", _export, _configure_export, "--out blind --mapping key --cases-per-context 8"),
        (
            "import",
            _import,
            _configure_import,
            "blind --mapping key --out round --model M --blindness HOW",
        ),
        (
            "feedback",
            _feedback,
            _configure_feedback,
            "round --first-mapping key --out blind-again --mapping key-again",
        ),
        ("replay", _replay, _configure_replay, "results/bandit"),
    ):
        add(action(name, act, act.__doc__, f"tallygate bench {name} {example}"))
    ossf.configure(action("import-ossf", ossf.run, ossf.__doc__, ossf.EXAMPLE))
    commits.configure(action("import-commits", commits.run, commits.__doc__, commits.EXAMPLE))


def run(arguments: Namespace) -> int:
    return int(arguments.act(arguments))


def _seeds(text: str) -> list[int]:
    try:
        return [int(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise ArgumentTypeError("give whole numbers with commas between") from None


def _add_layout(parser: ArgumentParser) -> None:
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


def _layout(given: Namespace) -> Layout:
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


def _add_key(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--key", type=Path, metavar="FILE", help="default: $TALLYGATE_KEY, your own"
    )


def _add_price(parser: ArgumentParser) -> None:
    parser.add_argument("--price", metavar="IN,OUT", help="of a million tokens, to work out costs")


def _configure_round(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--adjudicator",
        required=True,
        metavar="NAME|CMD",
        help="golden, bandit, openai, tallygate, or a command",
    )
    add("--out", type=Path, metavar="DIR", help="default: a folder outside the project")
    _add_layout(parser)
    add("--feedback", action="store_true", help="hand a downgraded answer back for a second try")
    _add_price(parser)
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
    _add_key(parser)


def _round(given: Namespace) -> int:
    """Put blind cases to an adjudicator, and score its answers.

    A command runs once for each case and run, in a sandbox, with the prompt on its standard input.
    In it {case}, {results}, {blindId}, {run}, {round}, {report} and {prompt} are filled in; with
    no braces, the first four are appended. It writes {report}: {results}/{blindId}-run{run}.md.
    """
    from tallygate.bench.rounds.driver import run_round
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
    plan = Plan(_layout(given), adjudicator, given.out)
    return _tell(given, run_round(plan, *_running(given)))


def _running(given: Namespace) -> tuple[Path | None, bool, int | None, str | None]:
    if given.cores is not None and given.cores < 1:
        raise UsageError("--cores is at least 1", "Correct it.")
    return given.key, given.retry_failed, given.cores, given.profile


def _configure_sweep(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", type=Path, metavar="FILE", help="the adjudicators and arms, in TOML")
    add("--out", type=Path, required=True, metavar="DIR", help="gets the rounds and leaderboard")
    _add_running(parser)


def _sweep(given: Namespace) -> int:
    """Run a round for each adjudicator and arm of a config, and rank them."""
    from tallygate.bench.rounds.driver import run_sweep
    from tallygate.bench.rounds.leaderboard import DOCUMENT, PAGE
    from tallygate.bench.rounds.sweep import read_sweep

    run_sweep(read_sweep(given.config, given.out), *_running(given))
    board = read_json(given.out / DOCUMENT)
    emit(given, board, wording.board_rows(board, given.out / PAGE))
    return EXIT_PASS


def _configure_leaderboard(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("rounds", type=Path, nargs="+", metavar="ROUND", help="a recorded round")
    add("--out", type=Path, metavar="DIR", help="gets the page, JSON and CSV")
    add("--metric", choices=("accuracy", "separated"), help="default: separated, if all are paired")
    add("--after-gate", action="store_true", help="rank the answers that the claims gate upheld")


def _leaderboard(given: Namespace) -> int:
    """Rank recorded rounds on the cases that they share, with corrected pairwise tests."""
    from tallygate.bench.rounds.leaderboard import PAGE, leaderboard, write_leaderboard

    board = leaderboard(given.rounds, given.out or Path(), given.metric, given.after_gate)
    if given.out:
        write_leaderboard(board, given.out)
    emit(given, board, wording.board_rows(board, given.out and given.out / PAGE))
    return EXIT_PASS


def _tell(given: Namespace, record: Record) -> int:
    scores = read_json(record.folder / SCORES)
    emit(given, scores | {"folder": str(record.folder)}, wording.record_rows(record))
    return int(scores["exitCode"])


def _configure_score(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="verdicts, or a round's folder")
    _add_labels(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="gets CSV, JSON and report.html")


def _add_labels(parser: ArgumentParser) -> None:
    told = "the labels for a file of verdicts (default: the round beside it, the bundled cases)"
    parser.add_argument("--cases", type=Path, metavar="SET|DIR", help=told)
    parser.add_argument(
        "--corrections", type=Path, metavar="FILE", help="cases to exclude or relabel"
    )


def _score(given: Namespace) -> int:
    """Score a file of verdicts, {case: [verdict, ...]}."""
    from tallygate.bench.rounds.finishing import write_scores

    scored = load(given.file, given.cases, given.corrections)
    if given.out:
        write_scores(scored, given.file, given.out)
    scores = scored.to_json()
    emit(given, scores, wording.score_rows(scores))
    return int(scores["exitCode"])


def _configure_compare(parser: ArgumentParser) -> None:
    for name in ("first", "second"):
        parser.add_argument(name, type=Path, metavar=name.upper(), help="a round, or its verdicts")
    _add_labels(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="write here instead of stdout")


def _compare(given: Namespace) -> int:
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


def _configure_export(parser: ArgumentParser) -> None:
    _add_contexts(parser)
    _add_layout(parser)


def _add_contexts(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="gets a folder for each context")
    add("--mapping", type=Path, required=True, metavar="DIR", help="gets the labels; keep it away")
    add("--cases-per-context", type=int, default=1, metavar="N", help="at most (default: 1)")


def _export(given: Namespace) -> int:
    """Lay out blind cases for contexts that run elsewhere, each with its PROMPT.md."""
    from tallygate.bench.rounds.exchange import export

    with working("laying out the cases"):
        record = export(_layout(given), given.cases_per_context, given.out, given.mapping)
    return _tell_contexts(given, record)


def _configure_feedback(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("round", type=Path, metavar="ROUND", help="the imported round of first answers")
    add("--first-mapping", type=Path, required=True, metavar="DIR", help="its export's --mapping")
    _add_contexts(parser)


def _feedback(given: Namespace) -> int:
    """Export the answers that the gate did not uphold, with its reasons, for a second try.

    Importing those reports with the new --mapping gives a round with the scores of both tries.
    """
    from tallygate.bench.rounds.exchange import export_feedback

    with working("laying out the cases"):
        record = export_feedback(
            given.round, given.first_mapping, given.cases_per_context, given.out, given.mapping
        )
    return _tell_contexts(given, record)


def _tell_contexts(given: Namespace, record: Record) -> int:
    from tallygate.bench.rounds.exchange import contexts

    folders = {str(given.out / name): len(tasks) for name, tasks in contexts(record).items()}
    rows = [(f"{folder}  {counted(size, 'case')}", "") for folder, size in folders.items()]
    advice = "Give each to a fresh context, then run `tallygate bench import`."
    rows.append((f"{counted(len(folders), 'folder')}. {advice}", "bold"))
    emit(given, {"schemaVersion": SCHEMA_VERSION, "contexts": folders}, rows)
    return EXIT_PASS


def _configure_import(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("reports", type=Path, metavar="DIR", help="export's --out, or one folder of reports")
    add("--mapping", type=Path, required=True, metavar="DIR", help="export's --mapping")
    add("--out", type=Path, required=True, metavar="DIR", help="gets the recorded round")
    add("--model", required=True, metavar="NAME", help="who wrote the reports")
    add("--blindness", required=True, metavar="TEXT", help="how the labels were kept from it")
    add("--instruction", metavar="TEXT", help="what each context was told besides PROMPT.md")
    add("--name", metavar="TEXT", help="the round's title (default: the model)")
    add(
        "--redact",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a path to leave out of the record; repeatable",
    )
    add("--no-sandbox", action="store_true", help="run the reports' proofs unconfined")
    _add_price(parser)
    _add_key(parser)


def _import(given: Namespace) -> int:
    """Validate, gate, score and record the reports of an export. It is marked as not sandboxed."""
    from tallygate.bench.rounds.exchange import import_reports

    named = ("model", "blindness", "name", "instruction", "redact", "key", "no_sandbox")
    told = {name: getattr(given, name) for name in named}
    price = prices(given.price) if given.price else None
    with working("gating the reports"):
        record = import_reports(given.reports, given.mapping, given.out, price=price, **told)
    return _tell(given, record)


def _configure_replay(parser: ArgumentParser) -> None:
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


def _replay(given: Namespace) -> int:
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
