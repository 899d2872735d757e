"""A command line as words, and words as options from an allow-list."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tallygate.analysis.shell import shell_syntax_in


class NotRun(Exception):
    """Why a command is not run."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def words_of(command: str) -> list[str]:
    command = command.strip().removeprefix("$ ").replace("\\\n", " ")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise NotRun("unparseable", f"cannot be split into words ({error})".lower()) from error
    if needed := shell_syntax_in(command):
        raise NotRun("unparseable", f"needs a shell for {needed!r}, and there is none")
    if not words or re.search("[\0\ud800-\udfff]", command):
        raise NotRun("unparseable", "is not a command")
    return words


@dataclass(frozen=True)
class Syntax:
    """The options that a query may use. `--name=` takes a value only after an equals sign."""

    switches: str = ""
    valued: str = ""

    def __add__(self, other: "Syntax") -> "Syntax":
        return Syntax(f"{self.switches} {other.switches}", f"{self.valued} {other.valued}")


@dataclass
class Parsed:
    options: list[tuple[str, str | None]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """After `--`."""

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names and value is not None]

    def spelled(self) -> Iterator[str]:
        """Each option as one word, so that the program cannot read it another way."""
        for name, value in self.options:
            yield name if value is None else name + ("=" if name.startswith("--") else "") + value


def parse(program: str, words: Sequence[str], syntax: Syntax) -> Parsed:
    switches, valued = syntax.switches.split(), syntax.valued.split()
    parsed, waiting = Parsed(), list(reversed(words))
    while waiting:
        word = waiting.pop()
        if word == "--":
            parsed.paths = waiting[::-1]
            break
        if not word.startswith("-"):
            parsed.operands.append(word)
            continue
        is_long = word.startswith("--")
        name, equals, value = word.partition("=") if is_long else (word[:2], "", word[2:])
        if re.fullmatch(r"-\d{1,9}", word) and "-NUMBER" in switches:
            parsed.options.append((word, None))
        elif name in switches and not equals:
            parsed.options.append((name, None))
            waiting += [f"-{value}"] if value else []
        elif name in valued or (equals and f"{name}=" in valued):
            value = value or (waiting.pop() if waiting and not equals else "")
            if not value:
                raise NotRun("refused", f"gives {name} no value")
            parsed.options.append((name, value))
        else:
            raise NotRun("refused", f"uses {name}, which is not a permitted option of `{program}`")
    return parsed
