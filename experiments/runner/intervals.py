"""95% intervals for results that come in correlated clusters, such as the games on one graph."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Z = 1.959963984540054


def _wilson(rate: float, trials: float) -> tuple[float, float]:
    """Wilson's interval (1927), which has width even at a rate of 0 or 1."""
    centre = rate + Z * Z / (2 * trials)
    spread = Z * math.sqrt(rate * (1 - rate) / trials + (Z / (2 * trials)) ** 2)
    scale = 1 + Z * Z / trials
    return max(0.0, min(rate, (centre - spread) / scale)), min(1.0, max(rate, (centre + spread) / scale))


def rate_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[float, float]:
    """The interval of a pooled rate, from each cluster's counts: Wilson's, on the effective sample size."""
    total = float(np.sum(trials))
    rate = float(np.sum(successes)) / total
    return _wilson(rate, _effective_size(successes, trials, rate * (1 - rate)))


def difference_interval(
    only_first: ArrayLike, only_second: ArrayLike, trials: ArrayLike
) -> tuple[float, float]:
    """The interval of (first's rate − second's) on the same trials, from those that only one of them won.

    It is Bonett and Price's (2012), on the effective sample size.
    """
    first = float(np.sum(only_first) / np.sum(trials))
    second = float(np.sum(only_second) / np.sum(trials))
    variance = first + second - (first - second) ** 2
    size = _effective_size(np.subtract(only_first, only_second), trials, variance)
    ahead = (first * size + 1) / (size + 2)
    behind = (second * size + 1) / (size + 2)
    margin = Z * math.sqrt((ahead + behind - (ahead - behind) ** 2) / (size + 2))
    return max(-1.0, ahead - behind - margin), min(1.0, ahead - behind + margin)


def design_effect(ratio: Any, clusters: int, cluster_size: Any) -> Any:
    """How many clustered trials are worth one independent trial (Korn and Graubard, 1998).

    `ratio` is the variance seen between clusters, over that of independent trials. Few clusters show it
    poorly, which Student's quantile allows for. But at worst, a whole cluster is worth one trial.
    """
    from scipy.special import stdtrit

    if clusters < 2:
        return 1.0
    allowance = (stdtrit(clusters - 1, 0.975) / Z) ** 2
    return np.minimum(np.maximum(ratio, 1) * allowance, np.maximum(cluster_size, 1))


def _effective_size(sums: ArrayLike, trials: ArrayLike, variance: float) -> float:
    """From each cluster's sum and number of trials, and the variance of one trial."""
    counts = np.ravel(trials).astype(float)
    clusters = len(counts)
    total = counts.sum()
    residuals = np.ravel(sums) - counts * np.sum(sums) / total
    ratio = 0.0
    if clusters > 1 and variance > 0:
        ratio = clusters / (clusters - 1) * (residuals @ residuals) / (total * variance)
    return float(total / design_effect(ratio, clusters, counts @ counts / total))


def coverage(clusters: int, kind: str) -> str:
    """What the intervals allow for, given the number of graphs or mazes."""
    if clusters == 1:
        return f"The intervals hold for this one {kind} alone; on another {kind}, results may lie outside."
    return f"The intervals allow for chance in the games, and in the choice of these {clusters:,} {kind}s."
