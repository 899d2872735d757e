"""Find the lines that match, and certify what was searched.

Looks in the tracked and untracked files that git does not ignore, or in a commit. Exits 0 if the
search is complete, with or without matches, and 2 if it is partial. --verify searches again by
plain scan, and exits 10 if a saved reply does not hold.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.cli.arguments import emit
from tallygate.cli.searching import add_shared, certificate_rows, run_search
from tallygate.core.errors import EXIT_BLOCKED, EXIT_PASS, EXIT_UNMEASURED, UsageError
from tallygate.core.files import MEGABYTE, read_input
from tallygate.core.progress import working
from tallygate.search.replay import replay

EXAMPLE = r"""tallygate search --regex '\bexport\(' --kind code --dir src
tallygate search legacy_token --json > absent.json
tallygate search --verify absent.json"""

_MAX_REPLY_BYTES = 1024 * MEGABYTE
_OUTCOMES = {
    "verified": (EXIT_PASS, "verified: a plain scan gives the same root and matches", "bold green"),
    "partial": (EXIT_UNMEASURED, "partial: the certificate holds, but has gaps", "bold yellow"),
    "broken": (EXIT_BLOCKED, "broken: the certificate does not hold here", "bold red"),
}
_OF_A_QUERY = ("regex", "ignore_case", "kind", "dir", "glob", "exclude")


def configure(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("pattern", nargs="?", help="put -- before one that starts with a dash")
    which.add_argument("--verify", type=Path, metavar="FILE", help="check a saved --json reply")
    add = parser.add_argument
    add("--regex", action="store_true", help="a regular expression in RE2 syntax")
    add("-i", "--ignore-case", action="store_true", help="match either case")
    add("--kind", action="append", default=[], help="code, comment or string; repeatable")
    add_shared(parser)


def run(arguments: Namespace) -> int:
    if arguments.verify:
        return _verify(arguments)
    kinds = tuple(kind for each in arguments.kind for kind in each.split(","))
    return run_search(
        arguments, regex=arguments.regex, ignore_case=arguments.ignore_case, kinds=kinds
    )


def _verify(arguments: Namespace) -> int:
    if given := [name for name in _OF_A_QUERY if getattr(arguments, name)]:
        flag = given[0].replace("_", "-")
        raise UsageError("--verify takes the query from the certificate", f"Leave out --{flag}.")
    data = read_input(arguments.verify, _MAX_REPLY_BYTES)
    with working("reading files"):
        result = replay(data, str(arguments.verify), arguments.repo, arguments.rev)
    exit_code, summary, style = _OUTCOMES[result["status"]]
    rows = [*certificate_rows(result["certificate"], "scan"), (summary, style)]
    emit(arguments, result, [*rows, *((f"  {each}", "") for each in result["differences"])])
    return exit_code
