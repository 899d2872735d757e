"""Figures that are no share of anything: F1, Matthews' coefficient and Krippendorff's alpha."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import pandas as pd

from tallygate.bench.intervals import cluster_bootstrap
from tallygate.bench.rounds.inference import krippendorff_alpha
from tallygate.bench.rounds.reports import FALSE, TRUE
from tallygate.core.documents import Json

Table = tuple[float, ...]
"""The weight of vulnerable cases called true, called false and left open; then of safe ones."""

_ALL = {"by": "all", "group": "all"}


def rounded(figures: Mapping[str, float]) -> Json:
    """To four places, so that the last bits of one machine's arithmetic do not show."""
    return {name: round(round(float(value), 10), 4) + 0.0 for name, value in figures.items()}


def alpha(answers: pd.DataFrame) -> Iterator[Json]:
    given = answers.dropna(subset="verdict")
    repeated = given[given.duplicated("case", keep=False)]
    value = krippendorff_alpha(list(runs) for _, runs in repeated.groupby("case")["verdict"])
    if value is not None:
        size = {"total": len(repeated), "clusters": repeated["cluster"].nunique()}
        yield _ALL | {"metric": "alpha"} | rounded({"estimate": value}) | size


def f1(table: Table) -> float | None:
    caught, missed, undecided, false_alarms, _, _ = table
    real = caught + missed + undecided
    return 2 * caught / (real + caught + false_alarms) if real else None


def mcc(table: Table) -> float | None:
    """For several classes (Gorodkin 2004). No verdict is a third answer, which is never right."""
    real, safe = math.fsum(table[:3]), math.fsum(table[3:])
    if not real or not safe:
        return None
    said, size = [table[n] + table[n + 3] for n in range(3)], real + safe
    spread = 2 * real * safe * 2 * (said[0] * said[1] + said[2] * (said[0] + said[1]))
    agreement = (table[0] + table[4]) * size - said[0] * real - said[1] * safe
    return agreement / math.sqrt(spread) if spread else 0.0


def classifier_scores(answers: pd.DataFrame) -> Iterator[Json]:
    """With intervals from drawing whole clusters. Where all draws agree, there is none."""
    runs = Counter(answers["case"])
    tables: dict[str, list[float]] = {}
    for case, cluster, vulnerable, verdict in zip(
        *(answers[name] for name in ("case", "cluster", "vulnerable", "verdict")), strict=True
    ):
        cell = (0 if vulnerable else 3) + {TRUE: 0, FALSE: 1}.get(verdict, 2)
        tables.setdefault(cluster, [0.0] * 6)[cell] += 1 / runs[case]
    clusters = [tuple(table) for _, table in sorted(tables.items())]
    for statistic in (f1, mcc):
        pooled = _pooled(statistic)
        if (estimate := pooled(clusters)) is None:
            continue
        figures = {"estimate": estimate}
        interval = cluster_bootstrap([[table] for table in clusters], pooled)
        if interval and interval.high - interval.low > 1e-9:
            figures |= interval._asdict()
        size = {"total": len(answers), "clusters": len(clusters)}
        yield _ALL | {"metric": statistic.__name__} | rounded(figures) | size


def _pooled(statistic: Callable[[Table], float | None]) -> Callable[[list[Table]], float | None]:
    return lambda tables: statistic(tuple(map(math.fsum, zip(*tables, strict=True))))
