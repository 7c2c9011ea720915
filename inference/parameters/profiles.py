"""The maximum of a log-likelihood over the unit cube, and each axis's 95% profile-likelihood interval.

The search is in angles, with position = sin²(angle). A probability then needs no bounds, and its information
is about even everywhere. The curvature at the maximum says where each profile's own maximum should be sought.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize

from model.support.arrays import Floats

EDGE = 1e-9  # at the very end of a range, evidence can be impossible

_DROP = 3.841458820694124 / 2  # half the 95% point of χ² with one degree of freedom
_WORST = 1e12  # the cost of impossible evidence, since the optimiser cannot step back from infinity
_MOST_GUESSES = 81
_INSIDE = 0.05  # the gradient is 0 at an end, so no search begins nearer to one than this angle

Function = Callable[[Floats], Floats]  # from (points, axes) to (points,)


class Maximum(NamedTuple):
    position: Floats
    low: Floats  # exactly 0 or 1 where an interval reaches the end
    high: Floats
    height: float


def maximise(log_likelihood: Function, axes: int) -> Maximum | None:
    """None if it is −∞ at every first guess."""

    def cost(angles: Floats) -> Floats:
        return np.minimum(-log_likelihood(_positions(angles)), _WORST)

    guesses = _angles(_guesses(axes))
    costs = cost(guesses)
    if costs.min() == _WORST:
        return None
    best, lowest = _descend(cost, guesses[costs.argmin()], np.eye(axes), 1e-5)
    best = _angles(_positions(best))
    curvature = _curvature(cost, best)
    low, high = ([_limit(cost, best, lowest, curvature, axis, end) for axis in range(axes)] for end in (0, 1))
    return Maximum(_positions(best), np.array(low), np.array(high), -lowest)


def _positions(angles: Floats) -> Floats:
    return np.clip(np.sin(angles) ** 2, EDGE, 1 - EDGE)


def _angles(positions: Floats) -> Floats:
    return np.arcsin(np.sqrt(positions))


def _guesses(axes: int) -> Floats:
    levels = (0.1, 0.45, 0.8)
    if len(levels) ** axes <= _MOST_GUESSES:
        return np.array(list(product(levels, repeat=axes)))
    return np.random.default_rng(0).choice(levels, (_MOST_GUESSES, axes))


def _descend(cost: Function, start: Floats, directions: Floats, slope: float) -> tuple[Floats, float]:
    """The lowest place that the rows of `directions` lead to, and its cost. It stops on a gentler `slope`."""
    if not len(directions):
        return start, float(cost(start[None])[0])
    nudge = 1e-7 / np.linalg.norm(directions, axis=1)

    def cost_and_gradient(steps: Floats) -> tuple[float, Floats]:
        here, *near = cost(start + np.vstack([steps, steps + np.diag(nudge)]) @ directions)
        return here, (near - here) / nudge

    options = {"ftol": 1e-11, "gtol": slope}
    found = minimize(
        cost_and_gradient, np.zeros(len(directions)), jac=True, method="L-BFGS-B", options=options
    )
    return start + found.x @ directions, float(found.fun)


def _curvature(cost: Function, at: Floats) -> Floats:
    """The Hessian, made positive definite."""
    step = 1e-3
    steps = step * np.vstack([np.zeros(len(at)), np.eye(len(at))])
    costs = cost((at + steps[:, None] + steps).reshape(len(steps) ** 2, -1)).reshape(len(steps), -1)
    hessian = (costs[1:, 1:] - costs[1:, :1] - costs[:1, 1:] + costs[0, 0]) / step**2
    values, vectors = np.linalg.eigh(hessian)
    return np.asarray(vectors * values.clip(1, 1e9) @ vectors.T)


def _limit(cost: Function, best: Floats, lowest: float, curvature: Floats, axis: int, end: int) -> float:
    """How far one axis can go toward `end`, with the others refitted, and still not be rejected."""
    covariance = np.linalg.inv(curvature)
    ridge = covariance[axis] / covariance[axis, axis]  # how the others follow it
    others = np.delete(np.eye(len(best)), axis, 0)
    directions = np.linalg.inv(np.linalg.cholesky(others @ curvature @ others.T)) @ others
    known = {best[axis]: -np.sqrt(_DROP)}

    def excess(angle: float) -> float:
        """The square root is nearly linear in the angle, so its root is found in a few steps."""
        if angle not in known:
            start = (best + ridge * (angle - best[axis])).clip(_INSIDE, np.pi / 2 - _INSIDE)
            start[axis] = angle
            _, profile = _descend(cost, start, directions, 0.01)
            known[angle] = np.sqrt(max(profile - lowest, 0)) - np.sqrt(_DROP)
        return float(known[angle])

    edge = end * np.pi / 2
    reach = 1.1 * np.sqrt(2 * _DROP * covariance[axis, axis])
    inner = best[axis]
    while True:
        outer = np.clip(edge, inner - reach, inner + reach)
        if excess(outer) > 0:
            return float(np.sin(brentq(excess, inner, outer, xtol=1e-3 * reach)) ** 2)
        if outer == edge:
            return float(end)
        inner = outer
        reach *= 2
