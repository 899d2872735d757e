"""Say which versions the lockfiles pin, or that a package is absent.

Reads every lockfile below --repo, which need not be a git repository. Exits 2 if a lockfile
could not be read, or a named package is neither pinned nor certainly absent.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.cli.arguments import add_output_file, add_repo, emit_facts
from tallygate.core.errors import EXIT_PASS, EXIT_UNMEASURED, UsageError
from tallygate.core.files import Folder
from tallygate.core.progress import working
from tallygate.producers.deps import PRODUCER
from tallygate.producers.deps.formats import REQUIREMENTS, Format, format_of
from tallygate.producers.deps.lockfiles import read_lockfiles
from tallygate.producers.deps.measure import measure_packages

EXAMPLE = "tallygate deps --dep urllib3 --dep lodash"


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)
    parser.add_argument("--lockfile", type=Path, metavar="FILE", help="read only this one")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--dep", action="append", metavar="NAME", help="repeatable")
    which.add_argument("--all", action="store_true", help="every package")
    add_output_file(parser)


def run(arguments: Namespace) -> int:
    chosen = [_named(arguments.repo, arguments.lockfile)] if arguments.lockfile else None
    with working("reading lockfiles"):
        lockfiles, unread = read_lockfiles(files := Folder(arguments.repo), chosen)
        report = measure_packages(lockfiles, unread, arguments.dep, None if chosen else files)
    paths = [lockfile.path for lockfile in lockfiles]
    report.subject = {
        "repo": str(arguments.repo.resolve()),
        "lockfile": next(iter(paths), None),
        "lockfiles": paths,
        "deps": arguments.dep or sorted({fact.detail["dependency"] for fact in report.facts}),
    }
    emit_facts(arguments, PRODUCER, report)
    unanswered = arguments.dep and any(fact.status == "unknown" for fact in report.facts)
    return EXIT_UNMEASURED if unread or unanswered or not lockfiles else EXIT_PASS


def _named(root: Path, lockfile: Path) -> tuple[str, Format]:
    """A relative name is looked for in the repository, then here."""
    place = root / lockfile if (root / lockfile).exists() else lockfile
    kind = format_of(place.as_posix()) or (REQUIREMENTS if place.suffix == ".txt" else None)
    if kind is None:
        raise UsageError(
            f"{lockfile} does not have the name of a lockfile",
            "Give it the name that its package manager uses.",
        )
    return os.path.relpath(place.resolve(), root.resolve()), kind
