"""Takes an earlier verdict out of the output folder, as the first thing that a run does.

A run that is then killed while it starts, or refused for a misspelt flag, leaves no pass behind.
"""

from argparse import ArgumentError, ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from tallygate.core.documents import digest_of
from tallygate.core.errors import TallygateError
from tallygate.workflow import output


def audit_folder(arguments: Namespace) -> Path:
    """By default each range of each repository has its own, so that audits can run side by side."""
    if arguments.out:
        return Path(arguments.out)
    from platformdirs import user_state_path

    repo = Path(arguments.repo).resolve()
    digest = digest_of([str(repo), arguments.base, arguments.head or "HEAD"])
    return user_state_path("tallygate") / "audits" / f"{repo.name}-{digest[:8]}"


def withdraw_earlier(command: str, argv: list[str]) -> None:
    """Never fails and never waits. The command itself says what is wrong with its folder."""
    if {"-h", "--help"} & set(argv):
        return
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--repo", default="")
    for flag in ("--out", "--base", "--head"):
        parser.add_argument(flag)
    with suppress(ArgumentError, OSError, RuntimeError, TallygateError):
        arguments = parser.parse_known_args(argv)[0]
        if (command == "audit" or arguments.out) and (out := audit_folder(arguments)).is_dir():
            with output.held(out, wait=False):
                (output.clear if command == "audit" else output.clear_overview)(out)
