"""Parses a command's arguments, runs it, and turns any failure into one line."""

import argparse
import os
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from tallygate.core.errors import EXIT_UNMEASURED, UsageError, explain
from tallygate.core.output import keep_secret, print_json, print_text
from tallygate.core.progress import say
from tallygate.core.secrets import declared_names, declared_values


class Parser(argparse.ArgumentParser):
    """Subcommands are made of this class too, so each takes `--json`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        kwargs.setdefault("allow_abbrev", False)
        super().__init__(*args, **kwargs)
        self.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print JSON"
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"See `{self.prog} --help`.")


def load_command(name: str, groups: dict[str, str]) -> ModuleType:
    if name not in groups:
        from difflib import get_close_matches

        guess = "".join(f"Did you mean '{n}'? " for n in get_close_matches(name, groups, 1))
        raise UsageError(f"there is no command '{name}'", f"{guess}See `tallygate --help`.")
    return import_module(f"tallygate.cli.commands.{groups[name]}.{name}")


def parser_of(name: str, command: ModuleType) -> Parser:
    parser = Parser(
        prog=f"tallygate {name}",
        description=command.__doc__,
        epilog="example:\n  " + command.EXAMPLE.replace("\n", "\n  "),
    )
    command.configure(parser)
    return parser


def dispatch(name: str, argv: list[str], groups: dict[str, str]) -> int:
    try:
        command = load_command(name, groups)
        if hasattr(command, "main"):
            return int(command.main(argv))
        arguments = parser_of(name, command).parse_args(argv, argparse.Namespace(json=False))
        keep_secret(declared_values(declared_names(getattr(arguments, "secret_env", None))))
        exit_code = int(command.run(arguments))
    except KeyboardInterrupt:
        say("interrupted; there is no result")
        return 130
    except BrokenPipeError:
        # The reader left. Without this, Python complains once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return EXIT_UNMEASURED
    except Exception as error:
        if os.environ.get("TALLYGATE_DEBUG"):
            import traceback

            print_text(traceback.format_exc(), error=True)
        told = explain(error)
        say(f"error: {told}")
        if "--json" in argv:
            failure = {"error": told.problem, "remedy": told.remedy, "exitCode": told.exit_code}
            print_json(failure)
        return told.exit_code
    return exit_code
