"""Queries to tallygate's own producers."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tallygate.producers.claims.running.commands import NotRun, Parsed, Syntax, parse
from tallygate.producers.claims.running.search import SEARCHES, query_of
from tallygate.search.query import Query

QUERIES = {
    "coverage": Syntax("--json", "--coverage --symbol --file --source --lang"),
    "deps": Syntax("--json --all", "--dep --lockfile --repo --lang"),
    "history": Syntax(
        "--json --pickaxe --origins --no-origins", "--base --head --commit --repo --lang"
    ),
}

_PATHS = ("--coverage", "--source", "--lockfile", "--repo", "--file")
# The output repeats these, so it is by them and not by it that a query concerns a claim.
_TOPICS = ("--symbol", "--dep")


@dataclass(frozen=True)
class OwnQuery:
    subcommand: str
    parsed: Parsed
    search: Query | None = None

    @classmethod
    def of(cls, words: Sequence[str]) -> "OwnQuery":
        """`words` follow `tallygate`."""
        subcommand, *rest = words or [""]
        if subcommand in SEARCHES:
            return cls("search", Parsed(), query_of(subcommand, rest))
        if subcommand not in QUERIES:
            named = f"tallygate {subcommand}".strip()
            known = ", ".join([*QUERIES, *SEARCHES])
            raise NotRun("refused", f"uses `{named}`, which is not one of {known}")
        parsed = parse(f"tallygate {subcommand}", rest, QUERIES[subcommand])
        if stray := [*parsed.operands, *parsed.paths]:
            raise NotRun("refused", f"has the stray argument {stray[0]}")
        if any(re.search(r"\s", value) for value in parsed.values(*_TOPICS)):
            raise NotRun("refused", "asks about a name with spaces in it")
        return cls(subcommand, parsed)

    def arguments(self, folder: Path, coverage: Path | None) -> list[str]:
        """The caller's coverage report stands in for one that the folder lacks."""
        options = []
        for name, value in self.parsed.options:
            place = Path(os.path.realpath(folder / (value or "")))
            if name == "--coverage" and coverage and (place == coverage or not place.exists()):
                value = str(coverage)
            elif name in _PATHS and not (place.is_relative_to(folder) and os.path.lexists(place)):
                raise NotRun("refused", f"names {value}, which is not in the project")
            options.append((name, value))
        return [self.subcommand, *replace(self.parsed, options=options).spelled()]

    @property
    def topics(self) -> list[str]:
        return [re.split(r"\.|::", each)[-1] for each in self.parsed.values("--symbol")] + (
            self.parsed.values("--dep")
        )
