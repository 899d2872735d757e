"""Say whether the tests ever invoked a function.

"Never invoked" is established. "Entered" proves nothing about any one call site. Reads
coverage.py (data file and JSON), istanbul, c8, V8, lcov, Cobertura, JaCoCo, Clover, SimpleCov,
llvm-cov JSON and Go profiles.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.cli.arguments import add_output_file, emit_facts
from tallygate.core.documents import without_empty
from tallygate.core.errors import UsageError
from tallygate.core.files import Folder
from tallygate.core.progress import working
from tallygate.producers.coverage import PRODUCER
from tallygate.producers.coverage.measure import measure_symbols

EXAMPLE = "tallygate coverage --coverage .coverage --symbol Invoice.refund"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--coverage",
        type=Path,
        default=Path("coverage/coverage-final.json"),
        metavar="FILE",
        help="default: %(default)s",
    )
    add("--symbol", action="append", required=True, metavar="NAME", help="repeatable")
    add("--file", metavar="PATH", help="look in this source file only")
    add("--source", type=Path, metavar="DIR", help="the measured sources (default: here)")
    add_output_file(parser)


def run(arguments: Namespace) -> int:
    if not all(symbol.strip() for symbol in arguments.symbol):
        raise UsageError("a --symbol is empty", "Name a function.")
    given = without_empty(
        coverage=str(arguments.coverage),
        file=arguments.file,
        source=arguments.source and str(arguments.source),
    )
    flags = [f"--{name}={value}" for name, value in given.items()]
    sources = Folder(arguments.source or Path())
    with working("reading coverage"):
        report = measure_symbols(
            arguments.coverage, sources, arguments.symbol, arguments.file, flags
        )
    report.subject = {"coverageFile": given.pop("coverage"), "symbols": arguments.symbol} | given
    emit_facts(arguments, PRODUCER, report)
    return 0
