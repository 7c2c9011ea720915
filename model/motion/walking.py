"""The walk with a heading: a telegraph process on a road network.

Goldstein (1951), "On diffusion by discontinuous movements, and on the telegraph equation", has it on a line.
A round is several sub-steps, and a cell is as long as the target goes in one. Along a street a sub-step is
thus an exact shift from cell to cell, and blurs nothing. Only the odd cells at junctions share out their
probability, by how much of each they come to overlap.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from model.arrays import Floats, Integers
from model.errors import InputError
from model.graph import Graph
from model.space.cutting import Cells, finest_useful_cell, total_length
from model.space.ragged import members, starts

MAX_CELLS = 1_500_000
MAX_SUBSTEPS = 100_000
MAX_CELL_STEPS = 500_000_000  # in one round
MAX_ENTRIES = 30_000_000

_FAINT = 1e-4  # within one sub-step, a way less likely than this is followed no farther


@dataclass(frozen=True)
class Pace:
    speed: float  # metres a second
    turn_time: float  # seconds, on average, between fresh choices
    stay: float  # the chance that a fresh choice is to rest
    round_length: float  # seconds


class HeadingWalk(NamedTuple):
    """A hidden state is a cell and a heading, or a cell in which the target rests."""

    matrix: sparse.csr_array  # (states, states) one sub-step
    node: Integers  # (states,)
    share: Floats  # (states,) of its node's probability, at the start


def substeps(graph: Graph, pace: Pace) -> int:
    """How many sub-steps make a round on this map."""
    crossing = total_length(graph) / pace.speed  # the seconds that it takes to walk every road
    # A minute times a power of two divides the usual round lengths, which then all give the same cells.
    seconds = 60 * 2.0 ** round(math.log2(finest_useful_cell(graph) / pace.speed / 60))
    ample = min(pace.round_length / 4, pace.turn_time / 16)
    seconds = min(seconds, max(ample, crossing / 50_000), pace.turn_time / 8)
    count = math.ceil(pace.round_length / seconds * (1 - 1e-12))
    cells = crossing * count / pace.round_length
    if cells > MAX_CELLS:
        option = "`round_length=`" if count == 1 else "`turn_time=`"
        raise InputError(
            f"at this speed the map would be cut into {cells:,.0f} cells, and the limit is {MAX_CELLS:,}; "
            f"raise {option} or `speed=`"
        )
    if count > MAX_SUBSTEPS or count * cells > MAX_CELL_STEPS:
        raise InputError(
            f"a round would take {count:,} steps over {cells:,.0f} cells, which is too large a computation; "
            "lower `round_length=` or `speed=`"
        )
    return count


def heading_walk(cells: Cells, pace: Pace, seconds: float) -> HeadingWalk:
    """The walk's sub-step of so many `seconds`, on cells that take this long to cross."""
    count = len(cells.length)
    two_way = np.flatnonzero(~cells.one_way)
    # An arc is a cell with a heading. The forward arcs come first.
    cell = np.concatenate([np.arange(count), two_way])
    arcs = np.arange(len(cell))
    tail, head = np.concatenate([cells.ends, cells.ends[two_way, ::-1]]).T
    reverse = np.concatenate([arcs[:count], two_way])  # on a one-way road, the arc itself
    reverse[two_way] = arcs[count:]
    shift = _shift(_onward(tail, head, reverse), cells.length[cell], pace.speed * seconds)

    chooses = -math.expm1(-seconds / pace.turn_time)
    turns = np.where(reverse != arcs, chooses * (1 - pace.stay) / 2, 0)
    # Whoever turns back does so halfway through the sub-step, on average, and ends where it began.
    matrix = sparse.diags_array(1 - turns - chooses * pace.stay) @ shift + _one_each(
        reverse, turns, len(arcs)
    )
    node, share = cells.node[cell], _setting_out(cells, cell, tail)
    if pace.stay > 0:
        stops = _one_each(cell, np.full(len(arcs), chooses * pace.stay), count)
        sets_off = _one_each(cell, chooses * (1 - pace.stay) / np.bincount(cell)[cell], count).T @ shift
        rests = sparse.eye_array(count) * (1 - chooses * (1 - pace.stay))
        matrix = sparse.block_array([[matrix, stops], [sets_off, rests]])
        resting = 1 / np.bincount(cells.node)[cells.node]
        node = np.concatenate([node, cells.node])
        share = np.concatenate([(1 - pace.stay) * share, pace.stay * resting])
    matrix = matrix.tocsr()
    matrix.eliminate_zeros()
    return HeadingWalk(matrix, node, share)


def _one_each(column: Integers, value: Floats, width: int) -> sparse.csr_array:
    """The matrix with one entry in each row."""
    return sparse.csr_array((value, column, np.arange(len(column) + 1)), shape=(len(column), width))


def _setting_out(cells: Cells, cell: Integers, tail: Integers) -> Floats:
    """Each arc's share of its node's probability, such that every way out of the node is equally likely.

    Arcs that arrive at the node have a share too, or the target would start ahead of it. They would favour
    some ways out of a junction with one-way roads, so there they have none.
    """
    node = cells.node[cell]
    leaves = tail == node
    directed = (np.bincount(cells.node, cells.one_way) > 0) & (np.bincount(node, leaves) > 1)
    used = leaves | ~directed[node]
    return used / np.bincount(node, used)[node]


def _onward(tail: Integers, head: Integers, reverse: Integers) -> sparse.csr_array:
    """Which arcs may follow each: any but the way back, unless there is no other."""
    ways = np.bincount(tail, minlength=head.max() + 1)
    arc, rank = members(ways[head])
    following = np.argsort(tail, kind="stable")[starts(ways)[head[arc]] + rank]
    allowed = (following != reverse[arc]) | (ways[head[arc]] == 1)
    start = starts(np.bincount(arc[allowed], minlength=len(tail)))
    return sparse.csr_array((np.ones(start[-1], bool), following[allowed], start), shape=(len(tail),) * 2)


def _shift(onward: sparse.csr_array, length: Floats, distance: float) -> sparse.csr_array:
    """Where probability that is spread evenly over each arc lies, once it has all gone `distance`."""
    size, choices = len(length), np.diff(onward.indptr)
    # Each way that is still being followed: where it began, the arc that it has reached, how far the end of
    # that arc lies from the start of the first, its chance, and the part of the first arc already placed.
    source = arc = np.arange(size, dtype=np.int32)
    reach, chance, placed = length, np.ones(size), np.zeros(size)
    entries, followed = [], 0
    while len(arc):
        fits = np.clip((reach - distance) / length[source], 0, 1)
        fits[fits < 1e-6] = 0  # rounding errors
        fits[(fits > 1 - 1e-6) | (choices[arc] == 0) | (chance < _FAINT)] = 1
        lands = fits > placed
        entries.append(((chance * (fits - placed))[lands], source[lands], arc[lands]))
        branches = np.where(fits < 1, choices[arc], 0)
        followed += int(branches.sum())
        if followed > MAX_ENTRIES:
            raise InputError(
                f"the target has too many ways to go {distance:,.3g} m on this map, so the matrix would be "
                "too large; lower `speed=` or `round_length=`"
            )
        way, rank = members(branches)
        source, chance, placed = source[way], chance[way] / branches[way], fits[way]
        arc = onward.indices[onward.indptr[arc[way]] + rank].astype(np.int32)
        reach = reach[way] + length[arc]
    probability, row, column = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((probability, (row, column)), shape=(size, size))
