"""An upper bound for problems of any size, for a target that does not react.

If n looks cover the target's path and each misses with the chance q, it is found with the chance 1 − qⁿ.
That is concave in n, so for every whole number m it is at most 1 − qᵐ + (n − m)(1 − q) qᵐ, which is linear in
n. Let m count imaginary looks, made at random on each node and round with the chance `effort`. Averaged over
the target's paths, the line is a constant plus a gain for each real look, so its greatest value is a longest
path for each searcher. Any effort gives a bound, and a good one lies where searching pays (Washburn, 1998).
A look that finds less often than the best one counts as a fraction of it.
"""

from collections.abc import Iterator

import numpy as np

from agents.search.oblivious.guide import ANYWHERE, fill_guide, new_guide
from agents.search.oblivious.passes import new_passes
from agents.search.problem import Problem, Target, as_sparse
from inference.forward import TINY
from model.arrays import Floats

_EFFORT = 0.8  # as a share of what the searchers can cover
_STEP = 1.5


def linear_bounds(problem: Problem, target: Target, first_look: Floats) -> Iterator[tuple[float, int]]:
    """Endless bounds, which tend to fall, each with the work that it took."""
    steps, rounds, rows = problem.steps, problem.rounds, as_sparse(target.rows)
    columns, detection = rows.T.tocsr(), target.detection.max()
    passes, guide = new_passes(target, rounds), new_guide(target, steps, rounds)
    unfound, escape = passes.unfound, passes.escape
    effort = np.zeros(unfound.shape)
    starts, counts = np.unique(problem.starts, return_counts=True)
    covered = len(problem.starts) * np.diff(target.first_state)[steps.seen].sum() / len(steps.end)
    round_work = 2 * target.substeps * (rows.nnz + 8000) + 50 * len(target.prior) + 50_000
    while True:
        bound, work = 0.0, rounds * round_work
        for round in range(rounds, 0, -1):
            found = 1 - escape[round] * (1 - detection * effort[round])
            for _ in range(target.substeps):
                found = rows @ found
            escape[round - 1] = 1 - found
        for round in range(1, rounds + 1):
            moved = unfound[round - 1]
            for _ in range(target.substeps):
                moved = columns @ moved
            taken = detection * effort[round] * moved
            bound += taken.sum() - (1 - detection) * (taken @ escape[round])
            unfound[round] = moved - taken
        for start, count in zip(starts, counts, strict=True):
            work += fill_guide(target, steps, passes, int(start), ANYWHERE, 0, rounds, guide)
            bound += count * guide.ahead[0, start]
        yield float(bound), work
        for round in range(1, rounds + 1):
            # Shift the effort toward where a look gains most, which evens out the gains.
            gain = (
                unfound[round] * escape[round] * (target.detection * (first_look <= round))[target.occupied]
            )
            gain /= gain.max() + TINY
            shares = effort[round] * gain**_STEP + 1e-4 * gain**4 if effort[round].any() else gain**2
            effort[round] = np.minimum(1, shares * (_EFFORT * covered / (shares.sum() + TINY)))
