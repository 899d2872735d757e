"""Audit many repositories and ranges from a CSV or TSV sheet.

The columns are name, repo, base and head, and optionally policy and any input file of an audit,
such as coverage. Paths are relative to the sheet. A broken row is reported and stops no other.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.cli.arguments import add_flow, add_workflow, emit, options_of
from tallygate.workflow.driver import run_fleet
from tallygate.workflow.overview import fleet_rows
from tallygate.workflow.request import Request

EXAMPLE = "tallygate fleet repos.csv --out fleet"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sheet", type=Path)
    add("--out", type=Path, required=True, metavar="DIR", help="gets a folder for each row")
    add("--profile", metavar="NAME", help="a Snakemake profile's folder, or slurm")
    add_workflow(parser)
    add_flow(parser)


def run(arguments: Namespace) -> int:
    shared = Request(
        repo=Path(),
        out=arguments.out,
        cache=arguments.cache,
        key=arguments.key,
        policy=arguments.policy,
        gates=arguments.gate,
        extensions=arguments.extension,
        options=options_of(arguments),
    )
    summary = run_fleet(arguments.sheet, shared, arguments.cores, arguments.profile)
    emit(arguments, summary, fleet_rows(summary))
    return int(summary["exitCode"])
