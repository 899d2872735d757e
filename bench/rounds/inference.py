"""The formulas of a round. docs/rounds.md says why these."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from tallygate.bench.intervals import Interval, clopper_pearson, wilson

# Every number of runs up to ten divides this, so their rates become whole numbers.
_STEPS = 2520


def effective_size(cluster_weights: Sequence[float]) -> float:
    """How many independent trials the clusters are worth if each one's members always agree."""
    return math.fsum(cluster_weights) ** 2 / math.fsum(w * w for w in cluster_weights)


def clustered_interval(rate: float, cluster_weights: Sequence[float]) -> Interval:
    size = effective_size(cluster_weights)
    return clopper_pearson(rate * size, size)


def sign_flip_test(differences: Iterable[float]) -> float:
    """The exact two-sided p of a paired permutation test, from one difference for each cluster.

    With differences of -1, 0 and 1 this is McNemar's exact test.
    """
    whole = [steps for difference in differences if (steps := round(difference * _STEPS))]
    if not whole:
        return 1.0
    unit = math.gcd(*whole)
    sizes = [abs(steps) // unit for steps in whole]
    # The chance of each sum of the differences that come out positive.
    chances = np.ones(1)
    for size in sizes:
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    smaller_side = (sum(sizes) - abs(sum(whole)) // unit) // 2
    return min(1.0, 2 * math.fsum(chances[: smaller_side + 1]))


def paired_difference(first: Sequence[float], second: Sequence[float], size: float) -> Interval:
    """Newcombe's interval (1998, method 10) for mean(first) - mean(second), on `size` trials."""
    p, q = math.fsum(first) / len(first), math.fsum(second) / len(second)
    covariance = math.fsum(a * b for a, b in zip(first, second, strict=True)) / len(first) - p * q
    if covariance > 0:
        covariance = max(0.0, covariance - 1 / (2 * size))
    spread = math.sqrt(p * (1 - p) * q * (1 - q))
    phi = covariance / spread if spread else 0.0
    around_p, around_q = wilson(p * size, size), wilson(q * size, size)

    def reach(a: float, b: float) -> float:
        return math.sqrt(a * a - 2 * phi * a * b + b * b)

    return Interval(
        p - q - reach(p - around_p.low, around_q.high - q),
        p - q + reach(around_p.high - p, q - around_q.low),
    )


def smallest_difference(clusters: int, level: float = 0.05, power: float = 0.8) -> float | None:
    """The least share of clusters on which one round must beat another for the test to show it.

    This is the best case, in which the other is never ahead. None if no difference would do.
    """
    from scipy.special import betaincinv

    needed = math.floor(math.log2(2 / level)) + 1
    return float(betaincinv(needed, clusters - needed + 1, power)) if needed <= clusters else None


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Agreement beyond chance on nominal values. None when there is nothing to disagree on."""
    rated = [Counter(unit) for unit in units if len(unit) > 1]

    def disagreement(values: Counter[Hashable]) -> float:
        return (values.total() ** 2 - sum(n * n for n in values.values())) / (values.total() - 1)

    pooled = sum(rated, Counter[Hashable]())
    if len(pooled) < 2:
        return None
    return 1 - math.fsum(map(disagreement, rated)) / disagreement(pooled)
