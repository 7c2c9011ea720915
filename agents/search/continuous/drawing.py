"""Samples of the target's paths, drawn from a model and a belief."""

import math

import numpy as np

from agents.search.continuous.sample import Sample, new_sample
from inference.searching import sample_positions
from model.description import Model
from model.maps.looks import state_areas
from model.support.arrays import Floats, owners

_SUBSTEP_SECONDS = 15.0  # unless the search is long
_MOST_SUBSTEPS = 720
_MOVES = 6_000_000  # in the sample of a brief search; three times as many for the longest
_STILL = 8  # points for a still target on open ground, for each path that may be drawn
_MERGED = 6.0  # metres: still targets in one square of this side are one path
_BATCH = 5000


def draw_sample(
    model: Model,
    belief: Floats,
    xy: Floats,
    horizon: float,
    discount: float,
    reach: float,
    paths: int,
    seed: int,
) -> Sample:
    """At most so many `paths` that move, and weighted points for the states that the target never leaves.

    xy: where the cells are, on a map without coordinates.
    discount: for each second. A path that ends early, at random, counts as much as one that is discounted.
    reach: about how far the searchers see, in metres.
    """
    chain = model.chain
    random = np.random.default_rng(seed)
    start, destination, probability = chain.matrix()
    stays = np.bincount(owners(start), probability * (destination == owners(start)), chain.states)
    is_still = (stays >= 1 - 1e-12) & (chain.switch is None) & (discount == 1)
    belief = belief * (chain.node != model.space.beyond)
    moving = belief * ~is_still

    substeps = min(math.ceil(horizon / _SUBSTEP_SECONDS), _MOST_SUBSTEPS)
    times = np.linspace(0, horizon, substeps + 1)
    most = _MOVES * (1 + 2 * substeps / _MOST_SUBSTEPS) / (substeps + 1)
    count = math.ceil(min(paths, most) * math.sqrt(moving.sum()))
    walks = np.empty((substeps + 1, count, 2), np.float32)
    for first in range(0, count, _BATCH):
        drawn = sample_positions(
            model, moving, times, min(_BATCH, count - first), int(random.integers(2**62))
        )
        batch = xy[drawn.node] if model.graph.coordinates is None else drawn.xy
        if discount < 1:
            batch[discount**times < random.random((len(batch), 1))] = np.nan
        walks[:, first : first + _BATCH] = batch.transpose(1, 0, 2)

    points, still = _still_points(model, belief * is_still, xy, _STILL * paths, random)
    weight = np.append(np.full(count, moving.sum() / max(count, 1)), still)
    return new_sample(horizon / substeps, walks, points.astype(np.float32), weight, reach)


def _still_points(
    model: Model, belief: Floats, xy: Floats, count: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Points and their weights. Each state has its exact probability, which on open ground is scattered."""
    chain = model.chain
    area = state_areas(model.space, chain)
    if model.graph.coordinates is None:
        area[:, :2] = xy[chain.node]
    # A few spots stand for all of a cell of ground. Routes must not be fitted to just those.
    side = np.sqrt(model.space.square_metres[chain.node])
    is_spot = (area[:, 2] == 0) & (side > 0)
    area[is_spot] += np.outer(side[is_spot] / 4, [-0.5, -0.5, 1, 1])
    copies = np.where(side > 0, np.ceil(count * belief), belief > 0).astype(np.int64)
    state = np.repeat(np.arange(chain.states), copies)
    drawn = area[state, :2] + area[state, 2:] * random.random((len(state), 2))
    weight = belief[state] / copies[state]
    column, row = np.floor(drawn / _MERGED).astype(np.int64).T
    _, point, merged = np.unique(column * 2**31 + row, return_inverse=True, return_counts=True)
    points = np.column_stack([np.bincount(point, axis) / merged for axis in drawn.T])
    return points, np.bincount(point, weight).astype(float)
