"""A person on foot, who follows roads, leaves and rejoins them, rests, and may stop for good.

The rates were chosen on real walks in Beijing: GeoLife, by Zheng et al. (2009), "Mining interesting locations
and travel sequences from GPS trajectories". The distances within which lost people are found are as in
Koester (2008), "Lost Person Behavior".
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import bicgstab
from scipy.spatial import KDTree
from scipy.special import ndtr, ndtri

from model.arrays import Floats, Integers, owners
from model.errors import InputError
from model.graph import Graph
from model.motion.chain import Chain
from model.motion.walking import (
    Arcs,
    as_rows,
    check_substeps,
    one_each,
    onward,
    road_arcs,
    rows_summing_to,
    setting_out,
    shift,
)
from model.space.cutting import total_length
from model.space.ground import OFF_ROADS, GroundSpace
from model.space.shapes import Ruler, road_lines
from model.start import start_places

QUANTILES = np.array([0.25, 0.5, 0.75, 0.95])

_STEP = 30.0  # metres
_LONGEST_STEP = 50.0  # on maps of over 3,000 km
_STEP_CHANCE = 2 / 3  # in each tick, so that people differ in how far they have got
_WALK_TIME = 12 * 60.0  # seconds, on average
_REST_TIME = 8 * 60.0
_STRAIGHT_ON = 3.0  # at a junction, a road's weight is exp(this × the cosine of the turn)
_ROAD_RUN = 500.0  # metres along a road before leaving it, on average
_GROUND_PACE = 0.7  # of the pace on a road
_GROUND_RUN = 300.0  # metres over which a heading is forgotten
_LOST_GROUND_RUN = 4000.0  # a guess, which lets lost people get as far as they are found
_REJOINS = 0.5  # the share of the roads crossed that are taken
_REACH = 10_000.0  # metres of ground past the start
_LOST_REACH = 1.5  # times the last distance
_MOST_LOST_STARTS = 50
_PASSES = 15  # at most, to fit the distances

# With four headings, or on hexagons, the spread is many times denser on some bearings than on others.
_ANGLES = np.radians(22.5 + 45 * np.arange(8))
_HEADINGS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])

# A Fibonacci lattice in the unit square: a strip in any direction holds about its share of the points.
_SPOTS = (np.arange(21)[:, None] * [1, 13] % 21 + 0.5) / 21
_WIDEST_WITH_SPOTS = 200.0  # metres


class Steps(NamedTuple):
    """A walker is on an arc of road, or on a cell of ground with a heading. The last state is `beyond`."""

    matrix: sparse.csr_array  # (walkers, walkers) one step; what a row lacks of 1 goes beyond the ground
    node: Integers  # (walkers,)
    share: Floats  # (walkers,) of its node's probability, at the start
    stops: Floats  # (walkers,) the chance of stopping for good, in place of a step


class PersonChain(Chain):
    space: GroundSpace

    def on_states(self, belief: Floats) -> Floats:
        return super().on_states(_setting_off(self.space, belief))


def person_space(map: Graph, start: Any, distances: Sequence[float] | None) -> GroundSpace:
    """The roads and ground for a person who set out from `start`, which is anything that `start=` takes."""
    if map.roads.length is None or map.coordinates is None:
        lacks = "lengths" if map.roads.length is None else "coordinates"
        raise InputError(
            f"the motion person needs a map with lengths and coordinates, but this has no {lacks}"
        )
    reach = _REACH if distances is None else _LOST_REACH * 1000 * distances[-1]
    step = float(np.clip(total_length(map) / 100_000, _STEP, _LONGEST_STEP))
    starts = start_places(map, start, lambda near: GroundSpace(map, near, _REACH, step))
    if distances is not None and (starts is None or len(starts) > _MOST_LOST_STARTS):
        raise InputError(
            "`distances=` are measured from where the person set out; give that place, or a few, as `start=`"
        )
    return GroundSpace(map, starts, reach, step)


def person_chain(
    space: GroundSpace, speed: float, distances: Sequence[float] | None, round_length: float
) -> Chain:
    """The person's chain, at `speed` km/h on a road, in rounds of `round_length` seconds.

    `distances` are the kilometres within which the shares QUANTILES stop for good. With none, nobody does.
    The states are the walkers of `Steps`, as many who rest, those who have stopped, and `beyond`.
    """
    tick = _STEP_CHANCE * space.cell_length / (speed / 3.6)
    substeps = check_substeps(len(space), round_length / tick)
    steps = _steps(space, None if distances is None else tuple(distances))
    size = len(steps.node)
    # The exact chances for a process in continuous time, so that the share who rest is the same at any pace.
    change = -np.expm1(-tick / _WALK_TIME - tick / _REST_TIME) / (_WALK_TIME + _REST_TIME)
    sits_down = change * _REST_TIME
    gets_up = change * _WALK_TIME
    steps_off = (1 - sits_down) * _STEP_CHANCE
    same = sparse.eye_array(size)
    goes_on = steps_off * (1 - steps.stops)
    walks = sparse.diags_array(goes_on) @ steps.matrix + (1 - sits_down - steps_off) * same
    leaves = goes_on * (1 - steps.matrix.sum(axis=1))
    blocks = [
        [walks, sits_down * same, sparse.csr_array(np.where(leaves > 1e-12, leaves, 0)[:, None])],
        [gets_up * same, (1 - gets_up) * same, None],
        [None, None, sparse.eye_array(1)],
    ]
    node = np.concatenate([steps.node, steps.node, [space.grid.beyond]])
    share = np.concatenate([steps.share, np.zeros(size), [1]])
    spot = None
    if distances is not None:
        settles, stopped, spots = _stopped(space)
        blocks[0].append(one_each(steps.node, steps_off * steps.stops, len(stopped)))
        blocks = [blocks[0], [*blocks[1], None], [*blocks[2], None], [None, None, None, settles]]
        node = np.concatenate([node, stopped])
        share = np.pad(share, (0, len(stopped)))
        spot = np.pad(spots, [(len(node) - len(spots), 0), (0, 0)], constant_values=np.nan)
    chain = PersonChain(space.graph, "person", as_rows(sparse.block_array(blocks)), node, share)
    chain.space = space
    chain.substeps = substeps
    chain.spot = spot
    return chain


def _setting_off(space: GroundSpace, belief: Floats) -> Floats:
    """A start that names only roads is partly on the ground beside them."""
    if belief[space.grid.first :].any():
        return belief
    return np.asarray((1 - OFF_ROADS) * belief + OFF_ROADS * np.bincount(space.under, belief, len(space)))


def _stopped(space: GroundSpace) -> tuple[sparse.csr_array, Integers, Floats]:
    """The states of those who have stopped: their matrix and nodes, and the points of the last of them.

    There is one for each cell. A cell of ground is wider than a searcher's range, so from there they settle
    on one of its spots. Passing the same way twice then looks at the same people twice.
    """
    cells = space.grid.beyond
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


@lru_cache(maxsize=4)  # people at several speeds take the same steps
def _steps(space: GroundSpace, distances: tuple[float, ...] | None) -> Steps:
    step = space.cell_length
    arcs = road_arcs(space.stretches)
    length = space.stretches.length[arcs.stretch]
    middle, direction = _bearings(space, arcs)
    following = _junctions(arcs, direction)
    leaves = np.where(np.diff(following.indptr) > 0, step / _ROAD_RUN, 1)
    beside = _beside(space, middle, direction)
    roads = sparse.diags_array(1 - leaves) @ shift(following, length, step)
    onto_ground = rows_summing_to(beside, leaves)

    ground_cells = np.arange(space.grid.first, space.grid.beyond)
    road_in_cell = np.bincount(
        space.grid.holding(middle), length / np.bincount(arcs.stretch)[arcs.stretch], len(space)
    )
    crossings = (
        2 / np.pi * _GROUND_PACE * step * road_in_cell[ground_cells] / space.square_metres[ground_cells]
    )
    rejoins = -np.expm1(-_REJOINS * crossings).repeat(len(_HEADINGS))
    onto_roads = rows_summing_to((sparse.diags_array(length) @ beside).T, rejoins)
    run = _GROUND_RUN if distances is None else _LOST_GROUND_RUN
    ground = sparse.diags_array(1 - onto_roads.sum(axis=1)) @ _across(space, _GROUND_PACE * step, run)

    matrix = sparse.block_array([[roads, onto_ground], [onto_roads, ground]], format="csr")
    node = np.concatenate([space.stretches.node[arcs.stretch], ground_cells.repeat(len(_HEADINGS))])
    share = np.concatenate([setting_out(space.stretches, arcs), np.full(len(rejoins), 1 / len(_HEADINGS))])
    steps = Steps(matrix, node, share, np.zeros(len(node)))
    return steps if distances is None else steps._replace(stops=_fit_stops(space, steps, distances))


def _bearings(space: GroundSpace, arcs: Arcs) -> tuple[Floats, Floats]:
    """Each arc's middle on the plane, and its direction: a unit vector, or 0 if it has no length there."""
    stretches = space.stretches
    lines = road_lines(space.map)
    ruler = Ruler(lines._replace(points=space.plane.flat(lines.points)))
    begin = space.plane.nodes[stretches.node]  # for a node without roads
    end = begin.copy()
    on_road = stretches.road >= 0
    begin[on_road] = ruler.points(stretches.road[on_road], stretches.span[on_road, 0])
    end[on_road] = ruler.points(stretches.road[on_road], stretches.span[on_road, 1])
    direction = (end - begin)[arcs.stretch]
    direction[len(begin) :] *= -1
    direction /= np.hypot(*direction.T).clip(min=1e-9)[:, None]
    return ((begin + end) / 2)[arcs.stretch], direction


def _junctions(arcs: Arcs, direction: Floats) -> sparse.csr_array:
    """The chance that each arc follows each. None follows a dead end."""
    following = onward(arcs)
    arc = owners(following.indptr)
    following.data = np.exp(_STRAIGHT_ON * (direction[arc] * direction[following.indices]).sum(axis=1))
    following.data[following.indices == arcs.reverse[arc]] = 0
    following.eliminate_zeros()
    return rows_summing_to(following, 1.0)


def _beside(space: GroundSpace, middle: Floats, direction: Floats) -> sparse.csr_array:
    """(arcs, walkers on the ground) how well each heading in the cell under an arc agrees with the arc."""
    grid = space.grid
    cell = grid.holding(middle)
    agreement = (direction @ _HEADINGS.T).clip(min=0)
    agreement[~agreement.any(axis=1)] = 1
    arc, heading = np.nonzero((agreement > 0) & (cell != grid.beyond)[:, None])
    walker = (cell[arc] - grid.first) * len(_HEADINGS) + heading
    shape = len(cell), (grid.beyond - grid.first) * len(_HEADINGS)
    return sparse.csr_array((agreement[arc, heading], (arc, walker)), shape=shape)


def _across(space: GroundSpace, step: float, run: float) -> sparse.csr_array:
    """One step over open ground: to the next cell along x or along y, or a turn of 45°, or neither."""
    rows, columns = space.grid.shape
    east, north = _HEADINGS.T
    turns = step / (2 * run * (1 - np.cos(np.pi / 4)))
    left = np.roll(np.eye(len(_HEADINGS)), 1, axis=1)
    turning = turns * (left + left.T - 2 * np.eye(len(_HEADINGS)))
    change = sparse.kron(sparse.eye_array(rows * columns), sparse.csr_array(turning))
    for sign in (1, -1):
        along_x = sparse.kron(sparse.eye_array(rows), _crossing_rates(space.grid.x, sign))
        along_y = sparse.kron(_crossing_rates(space.grid.y, sign), sparse.eye_array(columns))
        change += sparse.kron(along_x, sparse.diags_array(step * (sign * east).clip(min=0)), format="csr")
        change += sparse.kron(along_y, sparse.diags_array(step * (sign * north).clip(min=0)), format="csr")
    return sparse.eye_array(change.shape[0]) + change


def _crossing_rates(edges: Floats, sign: int) -> sparse.dia_array:
    """The generator, per metre, of moving between the centres of cells: up an axis, or for −1, down it."""
    widths = np.diff(edges)[::sign]
    rate = 2 / (widths + np.append(widths[1:], widths[-1]))
    return sparse.diags_array([-rate[::sign], rate[:-1][::sign]], offsets=[0, sign])


def _fit_stops(space: GroundSpace, steps: Steps, distances: tuple[float, ...]) -> Floats:
    """Each walker's chance of stopping, such that people stop as far from their start as `distances` say.

    The chance is constant within rings around the start. Each pass finds where the chain ends, by solving for
    its expected visits, and scales each ring's chance by the wanted hazard over the achieved one.
    """
    radii, wanted = _rings(1000 * np.array(distances))
    assert space.starts is not None
    starts = space.plane.flat(space.starts)
    in_ring = _ring_shares(space, starts, radii)[steps.node]
    start = _setting_off(space, np.bincount(space.nearest(starts), minlength=len(space)) / len(starts))
    start = start[steps.node] * steps.share
    hazard = _hazard(wanted)
    rate = -np.log1p(-hazard) * space.cell_length / (2 * np.diff(radii, prepend=0))
    arrivals = steps.matrix.T.tocsr()
    visits = np.ones(len(start)) / len(start)
    for _ in range(_PASSES):
        stops = in_ring @ -np.expm1(-rate)
        system = sparse.eye_array(len(start)) - arrivals @ sparse.diags_array(1 - stops)
        visits, _ = bicgstab(system, start, visits, rtol=1e-5, M=sparse.diags_array(1 / system.diagonal()))
        achieved = np.cumsum((visits * stops) @ in_ring)
        error = np.abs(achieved - wanted)
        if error.max() < 0.002:
            break
        rate *= (np.log1p(-hazard) / np.log1p(-_hazard(achieved).clip(1e-9, 1 - 1e-9))).clip(0.1, 10)
    shares = np.interp(1000 * np.array(distances), radii, achieved)
    if np.abs(shares - QUANTILES).max() > 0.01:
        warnings.warn(
            "the cells are too coarse for these `distances=`: within them stop "
            f"{', '.join(f'{share:.0%}' for share in shares)} of people, not 25%, 50%, 75%, 95%",
            stacklevel=2,
        )
    return np.asarray(stops)


def _rings(distances: Floats) -> tuple[Floats, Floats]:
    """The rings' outer radii, and the share who stop within each, interpolated in log distance and probit."""
    known = np.log([min(100, distances[0] / 2), *distances])
    probits = ndtri([0.05, *QUANTILES])
    slope = (probits[-1] - probits[-2]) / (known[-1] - known[-2])
    known = np.append(known, known[-1] + np.log(_LOST_REACH))
    probits = np.append(probits, min(probits[-1] + slope * np.log(_LOST_REACH), 3))
    counts = np.ceil(np.diff(known) / np.log(1.5)).astype(int)
    parts = map(np.linspace, known[:-1], known[1:], counts + 1)
    radii = np.concatenate([known[:1], *(part[1:] for part in parts)])
    return np.exp(radii), ndtr(np.interp(radii, known, probits))


def _ring_shares(space: GroundSpace, starts: Floats, radii: Floats) -> sparse.csr_array:
    """(cells, rings) how much of each cell lies in each ring. What is past the last lies in none."""
    grid = space.grid
    points = np.concatenate([space.plane.on_roads, _spots(grid.rectangles()).reshape(-1, 2)])
    cell = np.append(np.arange(grid.first), np.arange(grid.first, grid.beyond).repeat(len(_SPOTS)))
    ring = np.searchsorted(radii, KDTree(starts).query(points)[0])
    share = np.where(cell < grid.first, 1, 1 / len(_SPOTS))
    return sparse.csr_array((share, (cell, ring)), shape=(len(space), len(radii) + 1))[:, :-1]


def _hazard(within: Floats) -> Floats:
    """From the share who stop within each ring's edge, the share of the rest so far who stop in that ring."""
    before = np.append(0, within[:-1])
    return np.asarray((within - before) / (1 - before).clip(min=1e-12))
