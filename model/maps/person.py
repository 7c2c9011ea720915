"""A person on foot, who follows roads, leaves and rejoins them, rests, and may stop for good.

The rates were chosen on real walks in Beijing: GeoLife, by Zheng et al. (2009), "Mining interesting locations
and travel sequences from GPS trajectories".
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse

from model.core.chain import Chain
from model.core.mixtures import side_by_side
from model.errors import InputError
from model.maps import stopping
from model.maps.crossing import HEADINGS, across
from model.maps.ground import NO_GROUND, GroundSpace
from model.maps.map import Map, Mark
from model.maps.quantities import CROSSING
from model.maps.roads import total_length
from model.maps.shapes import Ruler, road_lines
from model.maps.space import FindStart
from model.maps.walk import (
    Arcs,
    check_substeps,
    one_each,
    onward,
    road_arcs,
    rows_summing_to,
    setting_out,
    shift,
    tidy_rows,
)
from model.support.arrays import Flags, Floats, Integers, owners

_STEP = 30.0  # metres
_LONGEST_STEP = 40.0  # on maps of over 3,000 km; a longer cell would outreach a searcher on both sides
_STEP_CHANCE = 2 / 3  # in each sub-step, so that people differ in how far they have got
_WALK_TIME = 12 * 60.0  # seconds, on average
_REST_TIME = 8 * 60.0
_STRAIGHT_ON = 3.0  # at a junction, a road's weight is exp(this × the cosine of the turn)
_ROAD_RUN = 500.0  # metres along a road before leaving it, on average
_GROUND_PACE = 0.7  # of the pace on a road
_GROUND_RUN = 300.0  # metres over which a heading is forgotten
_LOST_GROUND_RUN = 4000.0  # a guess, which lets lost people get as far as they are found
# Past the edge of a town's map the streets go on, and carry people straighter than open ground would.
_UNMAPPED_RUN = 1500.0
_TOWN = (4.0, 12.0)  # km of road per km²: from here to there, a map becomes a town's
_REJOINS = 0.5  # the share of the roads crossed that are taken
_REACH = 10_000.0  # metres of ground past the start
_MOST_LOST_STARTS = 50


class Steps(NamedTuple):
    """A walker is on an arc of road, or on a cell of ground with a heading."""

    matrix: sparse.csr_array  # (walkers, walkers) one step; what a row lacks of 1 goes beyond the ground
    node: Integers  # (walkers,)
    share: Floats  # (walkers,) of its node's probability, at the start
    stops: Floats  # (walkers,) the chance of stopping for good, in place of a step


class PersonChain(Chain):
    space: GroundSpace

    def on_states(self, belief: Floats) -> Floats:
        return super().on_states(self.space.partly_off_roads(belief))


def person_space(map: Map, find_start: FindStart | None, distances: Sequence[float] | None) -> GroundSpace:
    """The roads and ground around where a person set out. Without a start, they cover the whole map."""
    if map.roads.length is None or map.coordinates is None:
        lacks = "lengths" if map.roads.length is None else "coordinates"
        raise InputError(
            f"the motion person needs a map with lengths and coordinates, but this has no {lacks}"
        )
    reach = _REACH if distances is None else stopping.REACH * 1000 * distances[-1]
    step = float(np.clip(total_length(map) / 100_000, _STEP, _LONGEST_STEP))
    starts = find_start(lambda near: GroundSpace(map, near, _REACH, step)) if find_start else None
    if distances is not None and (starts is None or len(starts) > _MOST_LOST_STARTS):
        raise InputError(
            "`distances=` are measured from where the person set out; give that place, or a few, as `start=`"
        )
    return GroundSpace(map, starts, reach, step)


def person_chain(
    space: GroundSpace,
    speed: float,
    distances: Sequence[float] | None,
    round_length: float,
    crossing: float = CROSSING,
) -> PersonChain:
    """The person's chain, at `speed` km/h on a road, in rounds of `round_length` seconds.

    `distances` are the kilometres within which 25, 50, 75 and 95% stop for good. With none, nobody does.
    `crossing` is the share of the steps into water, or over another barrier, that go through.
    The states are the walkers of `Steps`, as many who rest, those who have stopped, and `beyond`.
    """
    seconds = _STEP_CHANCE * space.cell_length / (speed / 3.6)
    substeps = check_substeps(len(space), round_length / seconds)
    steps = _steps(space, None if distances is None else tuple(distances), crossing)
    size = len(steps.node)
    # The exact chances for a process in continuous time, so that the share who rest is the same at any pace.
    change = -np.expm1(-seconds / _WALK_TIME - seconds / _REST_TIME) / (_WALK_TIME + _REST_TIME)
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
    node = np.concatenate([steps.node, steps.node, [space.raster.beyond]])
    share = np.concatenate([steps.share, np.zeros(size), [1]])
    spot = None
    if distances is not None:
        settles, stopped, spots = stopping.stopped_states(space)
        blocks[0].append(one_each(steps.node, steps_off * steps.stops, len(stopped)))
        blocks = [blocks[0], [*blocks[1], None], [*blocks[2], None], [None, None, None, settles]]
        node = np.concatenate([node, stopped])
        share = np.pad(share, (0, len(stopped)))
        spot = np.pad(spots, [(len(node) - len(spots), 0), (0, 0)], constant_values=np.nan)
    chain = PersonChain(space.graph, "person", tidy_rows(sparse.block_array(blocks)), node, share)
    chain.space = space
    chain.substeps = substeps
    chain.spot = spot
    return chain


def any_of(chains: Sequence[PersonChain], weights: Sequence[float]) -> PersonChain:
    """A person of any of several kinds, who go at one pace. Their states lie end to end."""
    if len(chains) == 1:
        return chains[0]
    every = side_by_side(chains, weights)
    chain = PersonChain(every.graph, "person", every.moves, every.node, every.share)
    chain.space = chains[0].space
    chain.substeps = every.substeps
    chain.spot = every.spot
    return chain


@lru_cache(maxsize=4)  # people at several speeds take the same steps
def _steps(space: GroundSpace, distances: tuple[float, ...] | None, crossing: float) -> Steps:
    step = space.cell_length
    stretches = space.stretches
    arcs = road_arcs(stretches)
    length = stretches.length[arcs.stretch]
    middle, direction = _bearings(space, arcs)
    ground_beside = space.plane.beside(middle[: len(stretches.length)])
    ground_beside[_off_level(space)] = NO_GROUND
    fenced = ground_beside[arcs.stretch] == NO_GROUND
    following = _junctions(arcs, direction, fenced)
    leaves = np.where(np.diff(following.indptr) > 0, step / _ROAD_RUN, 1) * ~fenced
    beside = _beside(space, ground_beside[arcs.stretch], direction)
    roads = sparse.diags_array(1 - leaves) @ shift(following, length, step)
    onto_ground = rows_summing_to(beside, leaves)

    ground_cells = np.arange(space.raster.first, space.raster.beyond)
    joined = ground_beside != NO_GROUND
    road_in_cell = np.bincount(ground_beside[joined], stretches.length[joined], len(space))
    road_density = road_in_cell[ground_cells] / space.square_metres[ground_cells]
    crossings = 2 / np.pi * _GROUND_PACE * step * road_density  # in a step, as for Buffon's needle
    rejoins = -np.expm1(-_REJOINS * crossings).repeat(len(HEADINGS))
    onto_roads = rows_summing_to((sparse.diags_array(length) @ beside).T, rejoins)
    run = _runs(space) if distances is None else np.full(len(ground_cells), _LOST_GROUND_RUN)
    ground = sparse.diags_array(1 - onto_roads.sum(axis=1)) @ across(
        space, _GROUND_PACE * step, run, crossing
    )

    matrix = sparse.block_array([[roads, onto_ground], [onto_roads, ground]], format="csr")
    node = np.concatenate([stretches.node[arcs.stretch], ground_cells.repeat(len(HEADINGS))])
    share = np.concatenate([setting_out(stretches, arcs), np.full(len(rejoins), 1 / len(HEADINGS))])
    if distances is None:
        return Steps(matrix, node, share, np.zeros(len(node)))
    return Steps(matrix, node, share, stopping.fit_stops(space, matrix, node, share, distances))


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


def _off_level(space: GroundSpace) -> Flags:
    """Which stretches are in a tunnel or on a bridge."""
    road = space.stretches.road
    return np.append(space.map.marked(Mark.TUNNEL | Mark.BRIDGE), False)[road]


def _junctions(arcs: Arcs, direction: Floats, fenced: Flags) -> sparse.csr_array:
    """The chance that each arc follows each. None follows a dead end, unless that is `fenced` in."""
    following = onward(arcs)
    arc = owners(following.indptr)
    following.data = np.exp(_STRAIGHT_ON * (direction[arc] * direction[following.indices]).sum(axis=1))
    following.data[(following.indices == arcs.reverse[arc]) & ~fenced[arc]] = 0
    following.eliminate_zeros()
    return rows_summing_to(following, 1.0)


def _beside(space: GroundSpace, cell: Integers, direction: Floats) -> sparse.csr_array:
    """(arcs, walkers on the ground) how well each heading in the `cell` beside an arc agrees with the arc."""
    raster = space.raster
    agreement = (direction @ HEADINGS.T).clip(min=0)
    agreement[~agreement.any(axis=1)] = 1
    arc, heading = np.nonzero((agreement > 0) & ~np.isin(cell, [raster.beyond, NO_GROUND])[:, None])
    walker = (cell[arc] - raster.first) * len(HEADINGS) + heading
    shape = len(cell), (raster.beyond - raster.first) * len(HEADINGS)
    return sparse.csr_array((agreement[arc, heading], (arc, walker)), shape=shape)


def _runs(space: GroundSpace) -> Floats:
    """For each cell of ground, the metres over which a heading is forgotten."""
    mapped = shapely.multipoints(space.plane.on_roads).convex_hull
    km_per_km2 = 1000 * space.metres.sum() / max(mapped.area, 1e6)
    unmapped_run = np.interp(km_per_km2, _TOWN, [_GROUND_RUN, _UNMAPPED_RUN])
    return np.where(shapely.contains_xy(mapped, *space.raster.centres().T), _GROUND_RUN, unmapped_run)
