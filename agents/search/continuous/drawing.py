"""Samples of the target's paths, drawn from a model and a belief."""

import math

import numpy as np

from agents.search.continuous.sample import Points, Sample, new_sample
from inference.searching import sample_positions
from model.arrays import Floats, Integers, owners
from model.description import Model

_TICK = 15.0  # seconds, unless the search is long
_MOST_TICKS = 720
_MOVES = 6_000_000  # in the sample of a brief search; three times as many for the longest
_STILL = 8  # draws of where a still target is, for each path that may be drawn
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
    start, destination, probability = chain.rows()
    stays = np.bincount(owners(start), probability * (destination == owners(start)), chain.states)
    is_still = (stays >= 1 - 1e-12) & (chain.switch is None) & (discount == 1)
    belief = belief * (chain.node != model.space.beyond)
    moving = belief * ~is_still

    def positions(belief: Floats, times: Floats, count: int) -> tuple[Points, Integers]:
        xy_drawn, node = sample_positions(model, belief, times, count, int(random.integers(2**62)))
        return (xy[node].astype(np.float32) if model.graph.coordinates is None else xy_drawn), node

    ticks = min(math.ceil(horizon / _TICK), _MOST_TICKS)
    times = np.linspace(0, horizon, ticks + 1)
    most = _MOVES * (1 + 2 * ticks / _MOST_TICKS) / (ticks + 1)
    count = math.ceil(min(paths, most) * math.sqrt(moving.sum()))
    walks = np.empty((ticks + 1, count, 2), np.float32)
    for first in range(0, count, _BATCH):
        batch, _ = positions(moving, times, min(_BATCH, count - first))
        if discount < 1:
            batch[discount**times < random.random((len(batch), 1))] = np.nan
        walks[:, first : first + _BATCH] = batch.transpose(1, 0, 2)

    points = np.empty((0, 2))
    weight = np.full(count, moving.sum() / max(count, 1))
    if belief[is_still].any():
        at_start, node = positions(belief * is_still, times[:1], _STILL * paths)
        # A few points stand for all of a cell of ground. Routes must not be fitted to just those.
        side = np.sqrt(model.space.square_metres[node]) / 4
        drawn = at_start[:, 0] + side * (random.random((len(node), 2)) - 0.5)
        column, row = np.floor(drawn / _MERGED).astype(np.int64).T
        _, point, counts = np.unique(column * 2**31 + row, return_inverse=True, return_counts=True)
        points = np.column_stack([np.bincount(point, axis) / counts for axis in drawn.T])
        weight = np.append(weight, counts / len(drawn) * belief[is_still].sum())
    return new_sample(horizon / ticks, walks, points.astype(np.float32), weight, reach)
