"""An upper bound for problems of any size, for a target that does not react.

If n looks cover the target's path and each misses with the chance q, it is found with the chance 1 − qⁿ.
That is concave in n, so for every whole number m it is at most 1 − qᵐ + (n − m)(1 − q) qᵐ, which is linear in
n. Let m count imaginary looks, made at random on each state and round with the chance `effort`. Averaged over
the target's paths, the line is a constant plus a gain for each real look, so its greatest value is a longest
path for each searcher. Any effort gives a bound, and a good one lies where searching pays (Washburn, 1998).
A look that finds less often than the best one counts as a fraction of it.
"""

from collections.abc import Iterator

import numpy as np

from agents.search.oblivious.gains import ANYWHERE, Gap, Passes, fill_mean_bound, new_mean_bound, new_passes
from agents.search.oblivious.target import Target
from agents.search.problem import Problem
from model.core.matrices import as_sparse
from model.support.arrays import Floats

_EFFORT = 0.8  # as a share of what the searchers can cover
_STEP = 1.5  # the power of its gain by which a state's effort is multiplied
_TINY = 1e-300


def linear_bounds(problem: Problem, target: Target) -> Iterator[tuple[float, int]]:
    """Endless bounds, which tend to fall, each with the work that it took."""
    steps = problem.steps
    rounds = problem.rounds
    states = len(target.prior)
    passes = new_passes(target, rounds)
    paths = new_mean_bound(target, steps, rounds)
    detection = np.zeros(states)  # by the best look at each state
    np.maximum.at(detection, target.detection.destination, target.detection.probability)
    total_effort = _EFFORT * len(problem.starts) * len(target.detection.destination) / len(steps.end)
    round_work = 2 * (len(target.rows.destination) + 8000) + 50 * states + 50_000
    effort = np.zeros((rounds + 1, states))
    while True:
        bound = _imaginary_search(target, detection.max(), effort, passes)
        work = rounds * round_work
        for start, searchers in zip(*np.unique(problem.starts, return_counts=True), strict=True):
            work += fill_mean_bound(target, steps, passes, Gap(0, rounds, int(start), ANYWHERE), paths)
            bound += searchers * paths.to_go[0, start]
        yield float(bound), work
        for round in range(1, rounds + 1):
            gain = passes.unfound[round] * passes.survival[round] * detection * (target.first_look <= round)
            effort[round] = _shifted(effort[round], gain, total_effort)


def _imaginary_search(target: Target, detection: float, effort: Floats, passes: Passes) -> float:
    """Fill in the passes of the imaginary looks, and return the line's constant term."""
    rows = as_sparse(target.rows)
    columns = rows.T
    rounds = len(effort) - 1
    for round in range(rounds, 0, -1):
        found = 1 - passes.survival[round] * (1 - detection * effort[round])
        passes.survival[round - 1] = 1 - rows @ found
    constant = 0.0
    for round in range(1, rounds + 1):
        moved = columns @ passes.unfound[round - 1]
        found = detection * effort[round] * moved
        constant += found.sum() - (1 - detection) * (found @ passes.survival[round])
        passes.unfound[round] = moved - found
    return constant


def _shifted(effort: Floats, gain: Floats, total: float) -> Floats:
    """A round's effort, moved toward where a look gains most, which evens out the gains."""
    gain = gain / (gain.max() + _TINY)
    shares = effort * gain**_STEP + 1e-4 * gain**4 if effort.any() else gain**2
    return np.minimum(1, total * (shares / (shares.sum() + _TINY)))
