"""Writes the reference page from the code: `python -m tallygate.cli.reference`."""

import argparse
from collections.abc import Iterable, Iterator

from tallygate.cli.dispatch import load_command, parser_of
from tallygate.cli.main import GROUPS, commands
from tallygate.flow import registry
from tallygate.write.gating import TRIAL


def reference() -> str:
    opening = [
        "# Reference",
        "",
        "`make docs` writes this page from the code. Every command takes `--json` and `--help`.",
    ]
    return "\n".join([*opening, *_commands(), *_gates(), *_producers(), ""])


def _commands() -> Iterator[str]:
    groups = commands()
    for group, title in GROUPS.items():
        yield f"\n## {title}"
        for name in (name for name in groups if groups[name] == group):
            command = load_command(name, groups)
            yield f"\n### {name}\n\n{(command.__doc__ or '').strip()}"
            if hasattr(command, "configure"):
                yield f"\n```sh\n{command.EXAMPLE}\n```"
                yield from _arguments(parser_of(name, command))


def _arguments(parser: argparse.ArgumentParser) -> Iterator[str]:
    rows, subcommands = [], []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            helps = {choice.dest: choice.help for choice in action._choices_actions}
            subcommands += [(helps.get(name), each) for name, each in action.choices.items()]
        elif action.dest not in ("help", "json") and action.help != argparse.SUPPRESS:
            text = (action.help or "") % {"default": action.default}
            rows.append((f"`{_spelling(action)}`", text))
    if rows:
        yield from _table(("Argument", "Meaning"), rows)
    for summary, subparser in subcommands:
        name = subparser.prog.removeprefix("tallygate ")
        yield f"\n**{name}**" + (f": {summary}" if summary else "")
        yield from _arguments(subparser)


def _spelling(action: argparse.Action) -> str:
    choices = "|".join(map(str, action.choices or ()))
    value = "" if action.nargs == 0 else str(action.metavar or choices or action.dest.upper())
    return f"{', '.join(action.option_strings)} {value}".strip()


def _gates() -> Iterator[str]:
    yield "\n## Gates\n\n[Policy](policy.md) can set each gate or rule to block, advise or off."
    for gate in (*registry.gates().values(), TRIAL):
        needs = ", ".join(f"`{name}`" for name in gate.needs) or "an edit through the write gate"
        yield f"\n### Gate `{gate.name}`\n\n{gate.purpose} Default: {gate.mode}. Needs {needs}."
        if gate.settings:
            yield f"Settings: {', '.join(f'`{name}`' for name in gate.settings)}."
        yield from _table(
            ("Rule", "While the gate blocks", "Finding"),
            [(f"`{r.id}`", "note" if r.note else r.mode, r.summary) for r in gate.rules],
        )


def _producers() -> Iterator[str]:
    yield "\n## Producers"
    yield from _table(
        ("Producer", "Facts", "Options"),
        [
            (f"`{each.name}`", each.purpose, ", ".join(f"`{o.name}`" for o in each.options))
            for each in registry.producers().values()
        ],
    )


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    yield ""
    for row in (header, ("---",) * len(header), *rows):
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"


if __name__ == "__main__":
    print(reference(), end="")
