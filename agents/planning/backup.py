"""The Bellman backup (Bellman, 1957) of one round, for an agent and two targets that move independently.

A table of costs has the axes (the outer target's state, the inner target's state, vector). An exact solution
has one vector, in double precision. A point-based one has many, in single precision.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.compiled import kernel
from model.core.matrices import CSR
from model.support.arrays import Floats, Indices

Table = NDArray[Any]

ON_ENTRY, ON_ARRIVAL = 0, 1  # a meeting comes of the agent's move, or of a target's


class Mover(NamedTuple):
    """A target, while the agent stands on one node."""

    moves: CSR
    first: int  # its states from `first` to `last` lie on the agent's node
    last: int


@kernel
def back_up(
    outer: Mover, inner: Mover, meeting_cost: Floats, ahead: Table, work: Table, result: Table
) -> None:
    """From the costs `ahead`, as the next round starts, to those just after the agent's move.

    meeting_cost: by (ON_ENTRY or ON_ARRIVAL, whether it meets the outer target, whether the inner).
    ahead: is given the costs of its meetings, in place.
    work: flat working space, twice the size of a table.
    """
    outers, inners, vectors = ahead.shape
    halfway = work[: ahead.size].reshape(inners, outers, vectors)
    row = work[ahead.size :]
    _end_on_meeting(outer, inner, meeting_cost[ON_ARRIVAL], ahead)
    _expect(outer.moves, ahead, row[: inners * vectors], halfway)
    _expect(inner.moves, halfway, row[: outers * vectors], result)
    _end_on_meeting(outer, inner, meeting_cost[ON_ENTRY], result)


@kernel
def _end_on_meeting(outer: Mover, inner: Mover, meeting_cost: Floats, costs: Table) -> None:
    for state in range(len(costs)):
        meets_outer = int(outer.first <= state < outer.last)
        if meets_outer:
            costs[state, :, :] = meeting_cost[1, 0]
        for other in range(inner.first, inner.last):
            costs[state, other, :] = meeting_cost[meets_outer, 1]


@kernel(reorder=True)
def _expect(moves: CSR, costs: Table, row: Table, result: Table) -> None:
    """result[j, i] = Σₖ T[i, k] costs[k, j]. With the axes swapped, both targets' sums run along rows."""
    states, others, vectors = costs.shape
    rows = costs.reshape(states, others * vectors)
    for state in range(states):
        first, last = moves.start[state], moves.start[state + 1]
        row[:] = 0
        add_rows(rows, moves.destination[first:last], moves.probability[first:last], row)
        if vectors == 1:  # a loop of one turn would take longer than the sum
            for other in range(others):
                result[other, state, 0] = row[other]
        else:
            for other in range(others):
                source = row[other * vectors :]
                copy = result[other, state]
                for vector in range(vectors):
                    copy[vector] = source[vector]


@kernel(reorder=True)
def add_rows(table: Table, rows: Indices, weights: Table, result: Table) -> None:
    """result += weights · table[rows], four rows to a pass, since memory traffic is the whole cost."""
    number = table.dtype.type
    whole = len(rows) - len(rows) % 4
    for done in range(0, whole, 4):
        a, b, c, d = rows[done], rows[done + 1], rows[done + 2], rows[done + 3]
        of_a, of_b = number(weights[done]), number(weights[done + 1])
        of_c, of_d = number(weights[done + 2]), number(weights[done + 3])
        for k in range(len(result)):
            result[k] += of_a * table[a, k] + of_b * table[b, k] + of_c * table[c, k] + of_d * table[d, k]
    for done in range(whole, len(rows)):
        a = rows[done]
        of_a = number(weights[done])
        for k in range(len(result)):
            result[k] += of_a * table[a, k]


@kernel(inline=True)
def mover(moves: CSR, first_state: Indices, agent: int) -> Mover:
    """`first_state` has the first of a target's states on each node. For kernels only."""
    return Mover(moves, np.int64(first_state[agent]), np.int64(first_state[agent + 1]))  # type: ignore[arg-type]
