"""What the benchmarks share as scripts: their arguments, and how they print their figures."""

import json
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from tallygate.bench.intervals import cluster_bootstrap, wilson
from tallygate.core.documents import Json
from tallygate.core.errors import TallygateError
from tallygate.core.progress import say


def plain_parser(description: str | None) -> ArgumentParser:
    module = sys.modules["__main__"].__spec__
    parser = ArgumentParser(
        f"python -m {module.name}" if module else None,
        description=description,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def clones_parser(description: str | None, *, labels: bool = False) -> ArgumentParser:
    parser = plain_parser(description)
    parser.add_argument("clones", type=Path, help="a folder of clones, named NAME or OWNER/NAME")
    if labels:
        described = "JSON lines: repo, commit, label, advisory"
        parser.add_argument("labels", nargs="+", type=Path, help=described)
    return parser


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
