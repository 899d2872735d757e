"""What `parts.toml` declares: sets of labelled changes to score, and benchmarks to run."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec

from tallygate.core.errors import UsageError
from tallygate.flow.keys import PACKAGE

CASES = PACKAGE / "cases"


class Scored(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Labelled changes, on which each contender is run."""

    data: list[str]
    """Files below `cases/`, or any others by their whole path."""
    columns: dict[str, str]
    """The labels that count, each with the title of its column."""
    tuned: str = "Not known"
    """Whether tallygate was tuned on these changes, as its tables say it."""
    gates: list[str] = []
    """tallygate's gates. None means the default ones."""
    run_tests: bool = False
    held_out: bool = False
    """Whether tallygate recognises fixes by weights that were fitted without the repository."""


class Benchmark(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A module of `bench/` that prints its figures as JSON."""

    module: str
    arguments: list[str] = []
    """`{clones}` is the folder of clones, `{OWNER/NAME}` one of them, `{cases}` the bundled cases,
    `{scratch}` an empty folder, and `{@PROGRAM}` a program on the `PATH`."""
    clones: list[str] = []
    """The projects that it looks for in `{clones}`, or files of labelled commits that name them."""


class Headline(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    part: str
    label: str
    as_read: bool = False
    """Whether the label is that of a commit's reading, for a sample that was drawn at random."""


class Parts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    default: list[str]
    scored: dict[str, Scored]
    benchmarks: dict[str, Benchmark]
    headlines: list[Headline]

    def chosen(self, names: Sequence[str]) -> list[str]:
        known = [*self.scored, *self.benchmarks]
        if unknown := [name for name in names if name not in known]:
            raise UsageError(
                f"there is no part '{unknown[0]}'", f"The parts are {', '.join(known)}."
            )
        return list(dict.fromkeys(names or self.default))


@cache
def parts() -> Parts:
    return msgspec.toml.decode(Path(__file__).with_name("parts.toml").read_bytes(), type=Parts)
