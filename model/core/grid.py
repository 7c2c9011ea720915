"""Weighted points that stand for a model's priors. A model with priors is a mixture over such a grid."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from model.core.priors import Learnt, OneOf, quantile
from model.support.arrays import Floats

MOST_AXES = 3  # a product of rules serves this many continuous priors; beyond that, points are scattered

_FEWEST, _MOST = 4, 64  # points along one continuous prior
_FEWEST_IN_ALL = 8


class Grid(NamedTuple):
    values: dict[str, Floats]  # each parameter's value at each point
    weights: Floats  # (points,) they sum to 1, but for a quadrature's error

    @property
    def size(self) -> int:
        return len(self.weights)

    def times(self, log_factors: Floats) -> Grid:
        """With its weights multiplied by some factors, and scaled to sum to 1."""
        weights = self.weights * np.exp(log_factors - np.max(log_factors))
        return Grid(self.values, weights / weights.sum())

    def select(self, points: Any) -> Grid:
        """Only some `points`, with their weights as they are."""
        return Grid({name: values[points] for name, values in self.values.items()}, self.weights[points])


def product(axes: Sequence[Grid]) -> Grid:
    """Every combination of a point from each grid. The last varies fastest."""
    grid = Grid({}, np.ones(1))
    for axis in axes:
        earlier = {name: np.repeat(values, axis.size) for name, values in grid.values.items()}
        later = {name: np.tile(values, grid.size) for name, values in axis.values.items()}
        grid = Grid(earlier | later, np.outer(grid.weights, axis.weights).ravel())
    return grid


def continuous(priors: Mapping[str, Any]) -> dict[str, Any]:
    return {name: prior for name, prior in priors.items() if not isinstance(prior, OneOf)}


def discrete_axes(priors: Mapping[str, Any]) -> list[Grid]:
    """An exact grid for each `OneOf`."""
    return [
        Grid({name: np.array(prior.values, float)}, np.array(prior.weights))
        for name, prior in priors.items()
        if isinstance(prior, OneOf)
    ]


def prior_axes(priors: Mapping[str, Any], points: int) -> list[Grid]:
    """The axes of a grid of about so many `points`, chosen before any evidence. Discrete priors are exact."""
    axes = discrete_axes(priors)
    smooth = continuous(priors)
    points = max(points // math.prod(axis.size for axis in axes), _FEWEST_IN_ALL)
    if len(smooth) > MOST_AXES:
        return [*axes, _scattered(smooth, max(points, _MOST))]
    for name, prior in smooth.items():
        count = int(np.clip(points ** (1 / len(smooth)) + 1e-9, _FEWEST, _MOST))
        nodes, weights = np.polynomial.legendre.leggauss(count)  # Gauss–Legendre, over the prior's quantiles
        axes.append(Grid({name: quantile(prior, (nodes + 1) / 2)}, weights / 2))
    return axes


def prior_grid(priors: Mapping[str, Any], axes: Sequence[Grid]) -> Grid:
    """The product of the `prior_axes`. Parameters that were learnt together are not independent."""
    grid = product(axes)
    if not any(isinstance(prior, Learnt) for prior in priors.values()):
        return grid
    from model.core.learnt import log_dependence

    return grid.times(log_dependence(priors, grid.values))


def _scattered(priors: Mapping[str, Any], points: int) -> Grid:
    """Sobol's (1967) points, which fill the space more evenly than random ones."""
    from scipy.stats.qmc import Sobol

    shares = Sobol(len(priors), seed=0).random_base2(int(math.log2(points)))
    shares = (np.floor(shares * len(shares)) + 0.5) / len(shares)  # each axis then has even quantiles
    values = {name: quantile(priors[name], column) for name, column in zip(priors, shares.T, strict=True)}
    return Grid(values, np.full(len(shares), 1 / len(shares)))
