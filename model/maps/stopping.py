"""Where lost people stop for good.

Planners know the distances within which such people are found: Koester (2008), "Lost Person Behavior".
"""

import warnings

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab
from scipy.spatial import KDTree
from scipy.special import ndtr, ndtri

from model.compiled import kernel
from model.maps.ground import GroundSpace
from model.maps.walk import one_each
from model.support.arrays import Floats, Indices, Integers

QUANTILES = np.array([0.25, 0.5, 0.75, 0.95])
REACH = 1.5  # people stop within this many times the last distance, or not at all

_PASSES = 15  # at most, to fit the distances

# A Fibonacci lattice in the unit square: a strip in any direction holds about its share of the points.
_SPOTS = (np.arange(21)[:, None] * [1, 13] % 21 + 0.5) / 21
_WIDEST_WITH_SPOTS = 200.0  # metres


def stopped_states(space: GroundSpace) -> tuple[sparse.csr_array, Integers, Floats]:
    """The states of those who have stopped: their matrix and nodes, and the points of the last of them.

    There is one for each cell. A cell of ground is wider than a searcher's range, so from there they settle
    on one of its spots. Passing the same way twice then looks at the same people twice.
    """
    cells = space.raster.beyond
    sides = space.rectangles[:, 2:] - space.rectangles[:, :2]
    divided = np.flatnonzero((sides <= _WIDEST_WITH_SPOTS).all(axis=1))
    home = divided.repeat(len(_SPOTS))
    stays = sparse.diags_array(np.where(np.isin(np.arange(cells), divided), 0.0, 1.0))
    settles = one_each(home, np.full(len(home), 1 / len(_SPOTS)), cells).T
    matrix = sparse.block_array([[stays, settles], [None, sparse.eye_array(len(home))]])
    return matrix, np.concatenate([np.arange(cells), home]), _spots(space.rectangles[divided]).reshape(-1, 2)


def _spots(rectangles: Floats) -> Floats:
    """(rectangles, spots, 2) on the plane."""
    return rectangles[:, None, :2] * (1 - _SPOTS) + rectangles[:, None, 2:] * _SPOTS


def fit_stops(
    space: GroundSpace, step: sparse.csr_array, node: Integers, share: Floats, distances: tuple[float, ...]
) -> Floats:
    """Each walker's chance of stopping, such that people stop as far from their start as `distances` say.

    `step` is the walkers' matrix. Each lies on a `node`, and has a `share` of it at the start.
    The chance is constant within rings around the start. Each pass finds where the chain ends, by solving for
    its expected visits, and scales each ring's chance by the wanted hazard over the achieved one.
    """
    radii, wanted = _rings(1000 * np.array(distances))
    assert space.starts is not None
    starts = space.plane.flat(space.starts)
    in_ring = _ring_shares(space, starts, radii)[node]
    start = space.partly_off_roads(np.bincount(space.nearest(starts), minlength=len(space)) / len(starts))
    start = start[node] * share
    hazard = _hazard(wanted)
    rate = -np.log1p(-hazard) * space.cell_length / (2 * np.diff(radii, prepend=0))
    arrivals = step.T.tocsr()
    visits = np.ones(len(start)) / len(start)
    for _ in range(_PASSES):
        stops = in_ring @ -np.expm1(-rate)
        system = sparse.eye_array(len(start)) - arrivals @ sparse.diags_array(1 - stops)
        visits, _ = bicgstab(system, start, visits, rtol=1e-5, M=_gauss_seidel(system))
        achieved = np.cumsum((visits * stops) @ in_ring)
        if np.abs(achieved - wanted).max() < 0.002:
            break
        rate *= (np.log1p(-hazard) / np.log1p(-_hazard(achieved).clip(1e-9, 1 - 1e-9))).clip(0.1, 10)
    shares = np.interp(1000 * np.array(distances), radii, achieved)
    if np.abs(shares - QUANTILES).max() > 0.01:
        warnings.warn(
            "the cells are too coarse for these `distances=`: within them stop "
            f"{', '.join(f'{each:.0%}' for each in shares)} of people, not 25%, 50%, 75%, 95%",
            stacklevel=2,
        )
    return np.asarray(stops)


def _gauss_seidel(system: sparse.csr_array) -> LinearOperator:
    """The symmetric Gauss–Seidel preconditioner. A sweep carries people all along a straight way."""
    inverse = 1 / system.diagonal()
    start, column = system.indptr.astype(np.uint32), system.indices.astype(np.uint32)

    def solve(right: Floats) -> Floats:
        solution = np.zeros(len(right))
        _sweep_both_ways(start, column, system.data, inverse, right, solution)
        return solution

    return LinearOperator(system.shape, solve, dtype=float)


@kernel
def _sweep_both_ways(
    start: Indices, column: Indices, value: Floats, inverse: Floats, right: Floats, solution: Floats
) -> None:
    for turn in range(2 * len(right)):
        row = min(turn, 2 * len(right) - 1 - turn)
        residual = right[row]
        for entry in range(start[row], start[row + 1]):
            residual -= value[entry] * solution[column[entry]]
        solution[row] += residual * inverse[row]


def _rings(distances: Floats) -> tuple[Floats, Floats]:
    """The rings' outer radii, and the share who stop within each, interpolated in log distance and probit."""
    nearest = min(100, distances[0] / 2)
    # With any less, people would lie thinner at the start than around it.
    within_nearest = max(0.05, QUANTILES[0] * (nearest / distances[0]) ** 1.5)
    known = np.log([nearest, *distances])
    probits = ndtri([within_nearest, *QUANTILES])
    slope = (probits[-1] - probits[-2]) / (known[-1] - known[-2])
    known = np.append(known, known[-1] + np.log(REACH))
    probits = np.append(probits, min(probits[-1] + slope * np.log(REACH), 3))
    counts = np.ceil(np.diff(known) / np.log(1.5)).astype(int)
    parts = map(np.linspace, known[:-1], known[1:], counts + 1)
    radii = np.concatenate([known[:1], *(part[1:] for part in parts)])
    return np.exp(radii), ndtr(np.interp(radii, known, probits))


def _ring_shares(space: GroundSpace, starts: Floats, radii: Floats) -> sparse.csr_array:
    """(cells, rings) how much of each cell lies in each ring. What is past the last lies in none."""
    raster = space.raster
    points = np.concatenate([space.plane.on_roads, _spots(raster.rectangles()).reshape(-1, 2)])
    cell = np.append(np.arange(raster.first), np.arange(raster.first, raster.beyond).repeat(len(_SPOTS)))
    ring = np.searchsorted(radii, KDTree(starts).query(points)[0])
    share = np.where(cell < raster.first, 1, 1 / len(_SPOTS))
    return sparse.csr_array((share, (cell, ring)), shape=(len(space), len(radii) + 1))[:, :-1]


def _hazard(within: Floats) -> Floats:
    """From the share who stop within each ring's edge, the share of the rest so far who stop in that ring."""
    before = np.append(0, within[:-1])
    return np.asarray((within - before) / (1 - before).clip(min=1e-12))
