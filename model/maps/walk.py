"""The walk with a heading: a telegraph process on a road network.

Goldstein (1951), "On diffusion by discontinuous movements, and on the telegraph equation", has it on a line.
In a sub-step the target goes exactly one cell, so each speed has its own clock. Along a street a sub-step is
thus a shift from cell to cell, and blurs nothing. Only the odd stretches at junctions share out their
probability, by how much of each they come to overlap.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from model.core.chain import Chain
from model.core.matrices import CSR, as_rows
from model.core.schedule import MAX_SUBSTEPS
from model.errors import InputError
from model.maps.roads import RoadSpace, Stretches
from model.support.arrays import Floats, Integers, members, starts

MAX_CELL_STEPS = 500_000_000  # in one round
MAX_ENTRIES = 30_000_000

_NEGLIGIBLE = 1e-4  # within one sub-step, a way less likely than this is followed no farther


class Arcs(NamedTuple):
    """An arc is a stretch of road with a heading. The forward arcs come first."""

    stretch: Integers
    tail: Integers  # as in `Stretches.ends`
    head: Integers
    reverse: Integers  # the arc that goes the other way; on a one-way road, the arc itself


def road_arcs(stretches: Stretches) -> Arcs:
    count = len(stretches.length)
    two_way = np.flatnonzero(~stretches.one_way)
    stretch = np.concatenate([np.arange(count), two_way])
    tail, head = np.concatenate([stretches.ends, stretches.ends[two_way, ::-1]]).T
    reverse = stretch.copy()
    reverse[two_way] = np.arange(count, len(stretch))
    return Arcs(stretch, tail, head, reverse)


def road_walk(
    space: RoadSpace, speed: float, turn_time: float, stay: float, stop: float | None, round_length: float
) -> Chain:
    """The walk's chain. A state is an arc, a stretch where the target rests, or a cell where it stopped.

    `speed` is in km/h, and times are in seconds. The target chooses afresh every `turn_time` on average, and
    then rests with the chance `stay`. It stops for good after an exponential time with the mean `stop`.
    """
    seconds = space.cell_length / (speed / 3.6)
    substeps = check_substeps(len(space), round_length / seconds)
    chooses, stride = _matched_spread(turn_time / seconds)

    stretches = space.stretches
    arcs = road_arcs(stretches)
    size = len(arcs.stretch)
    moves = shift(
        rows_summing_to(onward(arcs), 1.0), stretches.length[arcs.stretch], stride * space.cell_length
    )
    turns = np.where(arcs.reverse != np.arange(size), chooses * (1 - stay) / 2, 0)
    # Whoever turns back does so halfway through the sub-step, on average, and ends where it began.
    matrix = sparse.diags_array(1 - turns - chooses * stay) @ moves + one_each(arcs.reverse, turns, size)
    node = stretches.node[arcs.stretch]
    share = setting_out(stretches, arcs)
    if stay > 0:
        count = len(stretches.node)
        headings = np.bincount(arcs.stretch)[arcs.stretch]
        sits_down = one_each(arcs.stretch, np.full(size, chooses * stay), count)
        sets_off = one_each(arcs.stretch, chooses * (1 - stay) / headings, count).T @ moves
        rests = sparse.eye_array(count) * (1 - chooses * (1 - stay))
        matrix = sparse.block_array([[matrix, sits_down], [sets_off, rests]])
        node = np.concatenate([node, stretches.node])
        share = np.concatenate([(1 - stay) * share, stay / np.bincount(stretches.node)[stretches.node]])
    if stop is not None:
        chance = -math.expm1(-seconds / stop)
        halts = one_each(node, np.full(len(node), chance / 2), len(space))
        # Half of those who stop do so before the step, and half after it.
        blocks = [[(1 - chance) * matrix, halts + matrix @ halts], [None, sparse.eye_array(len(space))]]
        matrix = sparse.block_array(blocks)
        node = np.concatenate([node, np.arange(len(space))])
        share = np.concatenate([share, np.zeros(len(space))])
    # Where there is open ground too, a walker who is put there is on the nearest road a sub-step later.
    off_road = np.flatnonzero(np.bincount(node, share, len(space)) == 0)
    if len(off_road):
        size = len(node) + len(off_road)
        node = np.concatenate([node, off_road])
        share = np.concatenate([share, np.ones(len(off_road))])
        joins = one_each(node, share, len(space)).T.tocsr()[space.nearest_road[off_road]]
        matrix.resize(size - len(off_road), size)
        matrix = sparse.vstack([matrix, joins])
    chain = Chain(space.graph, "walk", tidy_rows(matrix), node, share)
    chain.substeps = substeps
    return chain


def check_substeps(cells: int, substeps: float) -> float:
    """The `substeps` of a round, unless they are too many on a space of so many `cells`."""
    if substeps > MAX_SUBSTEPS or substeps * cells > MAX_CELL_STEPS:
        raise InputError(
            f"a round would take {substeps:,.0f} steps over {cells:,} cells, which is too large a "
            "computation; lower `round_length=` or `speed=`"
        )
    return round(substeps) if math.isclose(substeps, round(substeps)) else substeps


def tidy_rows(matrix: sparse.sparray) -> CSR:
    rows = matrix.tocsr()
    rows.eliminate_zeros()
    rows.sort_indices()
    return as_rows(rows)


def _matched_spread(turn_time: float) -> tuple[float, float]:
    """The chance of a fresh choice in a sub-step, and the cells gone in one. `turn_time` is in sub-steps.

    In the long run the telegraph process gains the variance 2 turn_time a sub-step. These make the chain's
    k stride + k² stride² / (1 − k) equal to that, where k is the chance of keeping the heading.
    """
    if turn_time >= 0.5:
        return 1 / (turn_time + 0.5), 1.0
    return 1.0, (math.sqrt(1 + 16 * turn_time) - 1) / 2  # it turns many times within a cell


def one_each(column: Integers, value: Floats, width: int) -> sparse.csr_array:
    """The matrix with one entry in each row."""
    return sparse.csr_array((value, column, np.arange(len(column) + 1)), shape=(len(column), width))


def rows_summing_to(matrix: sparse.sparray, totals: Floats | float) -> sparse.csr_array:
    """An empty row stays empty."""
    sums = matrix.sum(axis=1)
    return (sparse.diags_array(totals / np.where(sums > 0, sums, 1)) @ matrix).tocsr()


def setting_out(stretches: Stretches, arcs: Arcs) -> Floats:
    """Each arc's share of its node's probability, such that every way out of the node is equally likely.

    Arcs that arrive at the node have a share too, or the target would start ahead of it. They would prefer
    some ways out of a junction with one-way roads, so there they have none.
    """
    node = stretches.node[arcs.stretch]
    leaves = arcs.tail == node
    directed = (np.bincount(stretches.node, stretches.one_way) > 0) & (np.bincount(node, leaves) > 1)
    used = leaves | ~directed[node]
    return used / np.bincount(node, used)[node]


def onward(arcs: Arcs) -> sparse.csr_array:
    """Which arcs may follow each: any but the way back, unless there is no other."""
    _, tail, head, reverse = arcs
    ways = np.bincount(tail, minlength=head.max() + 1)
    arc, rank = members(ways[head])
    following = np.argsort(tail, kind="stable")[starts(ways)[head[arc]] + rank]
    allowed = (following != reverse[arc]) | (ways[head[arc]] == 1)
    start = starts(np.bincount(arc[allowed], minlength=len(tail)))
    return sparse.csr_array((np.ones(start[-1]), following[allowed], start), shape=(len(tail),) * 2)


def shift(onward: sparse.csr_array, length: Floats, distance: float) -> sparse.csr_array:
    """Where probability that is spread evenly over each arc lies, once it has all gone `distance`.

    `onward` has the chance that each arc follows each. What reaches an arc that none follows stays there.
    """
    size = len(length)
    choices = np.diff(onward.indptr)
    # Each way that is still being followed: where it began, the arc that it has reached, how far the end of
    # that arc lies from the start of the first, its chance, and the part of the first arc already placed.
    source = arc = np.arange(size, dtype=np.int32)
    reach = length
    chance = np.ones(size)
    placed = np.zeros(size)
    entries = []
    followed = 0
    while len(arc):
        fits = np.clip((reach - distance) / length[source], 0, 1)
        fits[fits < 1e-6] = 0  # rounding errors
        fits[(fits > 1 - 1e-6) | (choices[arc] == 0) | (chance < _NEGLIGIBLE)] = 1
        lands = fits > placed
        entries.append(((chance * (fits - placed))[lands], source[lands], arc[lands]))
        branches = np.where(fits < 1, choices[arc], 0)
        followed += int(branches.sum())
        if followed > MAX_ENTRIES:
            raise InputError(
                f"the target has too many ways to go {distance:,.3g} m on this map, so the matrix would be "
                "too large; merge its shortest roads"
            )
        way, rank = members(branches)
        entry = onward.indptr[arc[way]] + rank
        source = source[way]
        chance = chance[way] * onward.data[entry]
        placed = fits[way]
        arc = onward.indices[entry].astype(np.int32)
        reach = reach[way] + length[arc]
    probability, row, column = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((probability, (row, column)), shape=(size, size))
