"""Finds and runs a command of `tallygate harness`.

A command is `commands/NAME.py`, with underscores for hyphens. It defines `main(argv) -> int`.
Its docstring is its help: a summary on the first line, then usage and an `example:`. `--help` is
answered here, so it never acts. A `TallygateError` or a crash gives one line and exit 2; a
command whose usage errors have another code sets `USAGE_EXIT`.
"""

import os
from importlib import import_module
from pathlib import Path

from tallygate import __version__
from tallygate.core.deadline import TimedOut, deadline
from tallygate.core.errors import UsageError, explain
from tallygate.core.output import print_text
from tallygate.core.progress import say

EXIT_FAILED = 2
EXIT_TIMED_OUT = 124

_FOLDER = Path(__file__).parent / "commands"
# What each gate prints when AUDIT_HARNESS_DISABLE switches it off.
_WHEN_DISABLED = dict.fromkeys(("conform", "audit", "scan"), "[]\n") | dict.fromkeys(
    ("escape-scan", "arch", "bias", "gherkin-lint", "crap", "cred-gate", "worktree-run"), ""
)


def commands() -> dict[str, Path]:
    files = sorted(file for file in _FOLDER.glob("*.py") if not file.name.startswith("_"))
    return dict(sorted((file.stem.replace("_", "-"), file) for file in files))


def overview() -> str:
    lines = ["usage: tallygate harness COMMAND [OPTIONS]", "", "commands:"]
    for name, file in commands().items():
        with file.open(encoding="utf-8") as module:
            summary = module.readline().strip('"\n')
        lines.append(f"  {name:<25}{summary}")
    return "\n".join([*lines, "", "example:", "  tallygate harness escape-scan --staged"])


def main(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "--help"):
        print_text(f"{overview()}\n")
        return 0
    if argv[0] in ("-v", "--version"):
        print_text(f"{__version__}\n")
        return 0
    name, arguments = argv[0], argv[1:]
    if name not in commands():
        say(f"error: there is no harness command '{name}'. See `tallygate harness --help`.")
        return EXIT_FAILED
    command = import_module(f"tallygate.harness.commands.{name.replace('-', '_')}")
    if "--help" in arguments or "-h" in arguments:
        print_text((command.__doc__ or "").strip() + "\n")
        return 0
    if name in _WHEN_DISABLED and os.environ.get("AUDIT_HARNESS_DISABLE") == "1":
        say(f"AUDIT_HARNESS_DISABLE=1, so {name} did not run and nothing was checked")
        print_text(_WHEN_DISABLED[name])
        return 0
    try:
        with deadline(_seconds(os.environ.get("AUDIT_HARNESS_TIMEOUT", ""))):
            return int(command.main(arguments))
    except TimedOut:
        say(f"error: {name} ran past AUDIT_HARNESS_TIMEOUT. Nothing was measured.")
        return EXIT_TIMED_OUT
    except BrokenPipeError:
        raise
    except Exception as error:
        if os.environ.get("TALLYGATE_DEBUG"):
            raise
        say(f"error: {explain(error)}")
        if isinstance(error, UsageError):
            return int(getattr(command, "USAGE_EXIT", EXIT_FAILED))
        return EXIT_FAILED


def _seconds(given: str) -> float:
    try:
        seconds = float(given or 0)
    except ValueError:
        seconds = -1
    if not 0 <= seconds < 1e8:
        raise UsageError(f"AUDIT_HARNESS_TIMEOUT is '{given}'", "Give a number of seconds.")
    return seconds
