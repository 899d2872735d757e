"""`export`, `feedback` and `import`, for reports that are made elsewhere."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.bench.rounds.record import SCHEMA_VERSION, Record
from tallygate.bench.rounds.usage import prices
from tallygate.cli.arguments import emit
from tallygate.cli.commands.research.actions.shared import (
    add_key,
    add_layout,
    add_price,
    layout_of,
    tell_scores,
)
from tallygate.core.errors import EXIT_PASS
from tallygate.core.progress import working
from tallygate.core.text import counted


def configure_export(parser: ArgumentParser) -> None:
    _add_contexts(parser)
    add_layout(parser)


def _add_contexts(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="gets a folder for each context")
    add("--mapping", type=Path, required=True, metavar="DIR", help="gets the labels; keep it away")
    add("--cases-per-context", type=int, default=1, metavar="N", help="at most (default: 1)")


def run_export(given: Namespace) -> int:
    """Lay out blind cases for contexts that run elsewhere, each with its PROMPT.md."""
    from tallygate.bench.rounds.exchange import export

    with working("laying out the cases"):
        record = export(layout_of(given), given.cases_per_context, given.out, given.mapping)
    return _tell_contexts(given, record)


def configure_feedback(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("round", type=Path, metavar="ROUND", help="the imported round of first answers")
    add("--first-mapping", type=Path, required=True, metavar="DIR", help="its export's --mapping")
    _add_contexts(parser)


def run_feedback(given: Namespace) -> int:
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


def configure_import(parser: ArgumentParser) -> None:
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
    add_price(parser)
    add_key(parser)


def run_import(given: Namespace) -> int:
    """Validate, gate, score and record the reports of an export. It is marked as not sandboxed."""
    from tallygate.bench.rounds.exchange import import_reports

    named = ("model", "blindness", "name", "instruction", "redact", "key", "no_sandbox")
    told = {name: getattr(given, name) for name in named}
    price = prices(given.price) if given.price else None
    with working("gating the reports"):
        record = import_reports(given.reports, given.mapping, given.out, price=price, **told)
    return tell_scores(given, record)
