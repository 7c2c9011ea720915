"""A parameter's 95% interval in each round, from the chances of a few points that stand for its prior.

The prior is known everywhere, so only the log-likelihood is interpolated between the points. That is done in
normal scores, where it is nearly a parabola. Where the points are too few for the evidence, the interval errs
on the wide side.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from model.compiled import kernel
from model.core.priors import quantile
from model.support.arrays import Flags, Floats

INTERVAL = (0.025, 0.975)

MOST_CONCENTRATED = 0.45  # Σp², which a normal density has on a lattice of 1.6 standard deviations
_SLICES = 16  # from one point to the next
_FEWEST_EFFECTIVE = 200  # scattered points


def is_unresolved(chances: Floats) -> Flags:
    """Whether, in each round, one of an axis's values dominates."""
    return np.asarray((chances**2).sum(axis=1) > MOST_CONCENTRATED)


def listed_interval(values: Floats, chances: Floats) -> Floats:
    """(2, rounds), from the (rounds, values) chances of all that a parameter can be."""
    below = chances.cumsum(axis=1)
    return np.array([values[np.minimum((below < share).sum(axis=1), len(values) - 1)] for share in INTERVAL])


def interpolated_interval(prior: Any, values: Floats, weights: Floats, chances: Floats) -> Floats:
    """(2, rounds), from one axis of a grid: its `values`, their prior `weights`, and their chances."""
    from scipy.special import ndtr

    from model.core.learnt import LIMIT, normal_scores

    scores, kept = np.unique(normal_scores(prior, values), return_index=True)
    scores, kept = scores[weights[kept] > 0], kept[weights[kept] > 0]
    knots = np.concatenate([[-LIMIT], scores, [LIMIT]])
    shares = ndtr(np.linspace(knots[:-1], knots[1:], _SLICES + 1, axis=1))
    likelihoods = chances[:, kept] / weights[kept]
    ends = np.empty((len(chances), 2))
    _interpolate(knots, shares, likelihoods, np.empty(len(knots)), np.empty(shares.shape), ends)

    # Where one point dominates, all that is known is that the peak lies between its neighbours.
    unresolved = is_unresolved(chances)
    peak = likelihoods[unresolved].argmax(axis=1)
    ends[unresolved, 0] = np.minimum(ends[unresolved, 0], shares[peak, 0])
    ends[unresolved, 1] = np.maximum(ends[unresolved, 1], shares[peak + 1, -1])
    return np.asarray(quantile(prior, ends.T))


@kernel
def _interpolate(
    knots: Floats, shares: Floats, likelihoods: Floats, logs: Floats, below: Floats, ends: Floats
) -> None:
    """Write each round's `ends`, as shares of the prior. Past the outer points the likelihood is level."""
    for round in range(len(ends)):
        likelihood = likelihoods[round]
        for knot in range(len(knots)):
            logs[knot] = np.log(likelihood[min(max(knot - 1, 0), len(likelihood) - 1)])
        total = 0.0
        for cell in range(len(shares)):
            total = _accumulate(knots, logs, cell, shares[cell], total, below[cell])
        for end in range(2):
            wanted = INTERVAL[end] * total
            cell = part = 0
            while below[cell, -1] < wanted:
                cell += 1
            while below[cell, part + 1] < wanted:
                part += 1
            fraction = (wanted - below[cell, part]) / (below[cell, part + 1] - below[cell, part])
            ends[round, end] = shares[cell, part] + fraction * (shares[cell, part + 1] - shares[cell, part])


@kernel(inline=True)
def _accumulate(knots: Floats, logs: Floats, cell: int, shares: Floats, total: float, below: Floats) -> float:
    """Write the posterior mass `below` each edge of a cell's slices, and return the last."""
    left, right = logs[cell], logs[cell + 1]
    bend = 0.0
    if min(left, right) == -np.inf:  # the evidence becomes impossible somewhere in between
        left = right = max(left, right)
    elif 0 < cell < len(knots) - 2 and len(knots) > 4:
        bend = _gentler(_curvature(knots, logs, cell), _curvature(knots, logs, cell + 1))
        bend *= (knots[cell + 1] - knots[cell]) ** 2 / 2
    matters = max(left, right) - bend / 4 + np.log(shares[-1] - shares[0]) > -16
    below[0] = total
    for part in range(_SLICES):
        if matters:
            along = (part + 0.5) / _SLICES
            height = left + (right - left) * along + bend * along * (along - 1)
            total += np.exp(min(height, 600.0)) * (shares[part + 1] - shares[part])
        below[part + 1] = total
    return total


@kernel(inline=True)
def _curvature(knots: Floats, logs: Floats, knot: int) -> float:
    """The second derivative at the nearest point that has another on each side."""
    knot = min(max(knot, 2), len(knots) - 3)
    before = (logs[knot] - logs[knot - 1]) / (knots[knot] - knots[knot - 1])
    after = (logs[knot + 1] - logs[knot]) / (knots[knot + 1] - knots[knot])
    return float(2 * (after - before) / (knots[knot + 1] - knots[knot - 1]))


@kernel(inline=True)
def _gentler(first: float, second: float) -> float:
    """Roe's (1986) minmod, for peaks only, so that no cliff makes the curve overshoot."""
    return max(first, second) if -np.inf < first < 0 and -np.inf < second < 0 else 0.0


def scattered_interval(values: Floats, weights: Floats, chances: Floats) -> Floats:
    """(2, rounds), from a weighted sample."""
    needed = min(_FEWEST_EFFECTIVE, 0.5 / (weights @ weights))
    chances = tempered(chances, weights, lambda each: (each**2).sum(axis=1) * needed > 1)
    order = np.argsort(values)
    ends = [np.interp(INTERVAL, each.cumsum() - each / 2, values[order]) for each in chances[:, order]]
    return np.transpose(ends)


def tempered(chances: Floats, weights: Floats, is_too_sharp: Callable[[Floats], Any]) -> Floats:
    """The (rounds, points) chances, with evidence that favours too few of the points counting for less."""
    chances = chances.copy()
    rounds = np.arange(len(chances))
    for _ in range(40):
        rounds = rounds[is_too_sharp(chances[rounds])]
        if not len(rounds):
            break
        softer = chances[rounds] ** 0.8 * weights**0.2
        chances[rounds] = softer / softer.sum(axis=1, keepdims=True)
    return chances
