"""95% intervals for results that come in correlated clusters, such as the games on one graph."""

import math

import numpy as np
from numpy.typing import ArrayLike

Z = 1.959963984540054


def wilson(rate: float, trials: float, z: float = Z) -> tuple[float, float]:
    """Wilson's interval (1927), which has width even at a rate of 0 or 1."""
    centre = rate + z * z / (2 * trials)
    spread = z * math.sqrt(rate * (1 - rate) / trials + (z / (2 * trials)) ** 2)
    scale = 1 + z * z / trials
    return max(0.0, min(rate, (centre - spread) / scale)), min(1.0, max(rate, (centre + spread) / scale))


def rate_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[float, float]:
    """The interval of a pooled rate, from each cluster's counts.

    It is Wilson's, on as many independent trials as would give the spread seen between clusters: the
    effective sample size of Korn and Graubard (1998).
    """
    total = float(np.sum(trials))
    rate = float(np.sum(successes)) / total
    variance, quantile = _between_clusters(successes, trials)
    if variance == 0:
        return wilson(rate, total)
    return wilson(rate, min(total, rate * (1 - rate) / variance * (Z / quantile) ** 2))


def difference_interval(
    only_first: ArrayLike, only_second: ArrayLike, trials: ArrayLike
) -> tuple[float, float]:
    """The interval of (first's rate − second's) on the same trials, from those that only one of them won.

    The wider of the interval between clusters and Bonett and Price's (2012) for independent pairs.
    """
    total, first, second = (float(np.sum(counts)) for counts in (trials, only_first, only_second))
    ahead, behind = (first + 1) / (total + 2), (second + 1) / (total + 2)
    paired = Z * math.sqrt((ahead + behind - (ahead - behind) ** 2) / (total + 2))
    variance, quantile = _between_clusters(np.subtract(only_first, only_second), trials)
    difference, clustered = (first - second) / total, quantile * math.sqrt(variance)
    low = min(ahead - behind - paired, difference - clustered)
    high = max(ahead - behind + paired, difference + clustered)
    return max(-1.0, low), min(1.0, high)


def _between_clusters(sums: ArrayLike, trials: ArrayLike) -> tuple[float, float]:
    """The variance of the pooled mean, and its quantile."""
    totals, counts = np.ravel(sums).astype(float), np.ravel(trials).astype(float)
    clusters = len(counts)
    if clusters < 2:
        return 0.0, Z
    residuals = totals - counts * totals.sum() / counts.sum()
    variance = clusters / (clusters - 1) * (residuals @ residuals) / counts.sum() ** 2
    return float(variance), student(clusters)


def student(clusters: int) -> float:
    """The quantile for a variance that is estimated from this many clusters."""
    from scipy.special import stdtrit

    return float(stdtrit(clusters - 1, 0.975)) if clusters > 1 else Z


def coverage(clusters: int, kind: str) -> str:
    """What the intervals allow for, given the number of graphs or mazes."""
    if clusters == 1:
        return f"The intervals hold for this one {kind} alone; on another {kind}, results may lie outside."
    return f"The intervals allow for chance in the games, and in the choice of these {clusters:,} {kind}s."
