"""Labelled commits in a folder of clones, and how the history benchmarks print a rate."""

import json
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tallygate.bench.figures.clones import clone_of
from tallygate.bench.intervals import cluster_bootstrap, wilson
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure, TallygateError
from tallygate.core.files import read_input
from tallygate.core.git import Repo
from tallygate.core.progress import say
from tallygate.core.text import decode


@dataclass(frozen=True)
class Labelled:
    repo: str
    commit: str
    is_fix: bool
    advisories: tuple[str, ...]


def parser_for(module: str, description: str | None, *, labels: bool = True) -> ArgumentParser:
    parser = ArgumentParser(
        f"python -m tallygate.bench.{module}",
        description=description,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("clones", type=Path, help="a folder of clones, named NAME or OWNER/NAME")
    if labels:
        described = "JSON lines: repo, commit, label, advisory"
        parser.add_argument("labels", nargs="+", type=Path, help=described)
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def read_labels(path: Path) -> dict[str, list[Labelled]]:
    by_repo = defaultdict(list)
    for number, line in enumerate(decode(read_input(path)).splitlines(), 1):
        try:
            if line.strip():
                row = json.loads(line)
                label = "regression" if "earlier_fix" in row else row["label"]
                is_fix, ids = label == "security", tuple(row.get("advisory", ()))
                by_repo[row["repo"]].append(Labelled(row["repo"], row["commit"], is_fix, ids))
        except (ValueError, KeyError, TypeError) as error:
            raise CannotMeasure(
                f"line {number} of {path} is not a label", "Give repo, commit and label as JSON."
            ) from error
    return by_repo


def each_clone(clones: Path, labels: Path | list[Path]) -> Iterator[tuple[Repo, list[Labelled]]]:
    files = labels if isinstance(labels, list) else [labels]
    for name, rows in [each for file in files for each in read_labels(file).items()]:
        if not (place := clone_of(clones, name)):
            wanted = clones / name.rpartition("/")[2]
            raise CannotMeasure(f"{clones} has no clone of {name}", f"Clone it to {wanted}.")
        say(f"{name}: {len(rows)} commits")
        with Repo(place) as repo:
            yield repo, rows


def rate(outcomes: Iterable[tuple[str, bool]]) -> Json:
    """Of outcomes that each belong to a repository."""
    clusters = defaultdict(list)
    for repo, outcome in outcomes:
        clusters[repo].append(outcome)
    hits, total = sum(map(sum, clusters.values())), sum(map(len, clusters.values()))
    resampled = cluster_bootstrap(list(clusters.values()), lambda pool: sum(pool) / len(pool))
    return {
        "hits": hits,
        "total": total,
        "wilson": list(wilson(hits, total)),
        "byRepository": list(resampled) if resampled and len(clusters) > 1 else None,
    }


def plain_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _shown(figure: object) -> str:
    if not isinstance(figure, dict) or "wilson" not in figure:
        return str(figure)
    text = f"{figure['hits']}/{figure['total']} = {figure['hits'] / max(figure['total'], 1):.2%}"
    text += ", 95% interval {:.2%} to {:.2%}".format(*figure["wilson"])
    if figure["byRepository"]:
        text += " ({:.1%} to {:.1%} resampling repositories)".format(*figure["byRepository"])
    return text


def run(parser: ArgumentParser, measure: Callable[[Namespace], Json]) -> int:
    """Prints the figures. Lists are details, which only the JSON has."""
    arguments = parser.parse_args()
    try:
        figures = measure(arguments)
    except TallygateError as error:
        say(f"error: {error}")
        return error.exit_code
    if arguments.json:
        print(json.dumps(figures, indent=2))
    else:
        for name, figure in figures.items():
            if not isinstance(figure, list):
                print(f"{name}: {_shown(figure)}")
    return 0
