"""A motion as kernels take it: its matrices by the agent's node, with one pattern, in a bounded cache."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from model.compiled import kernel
from model.compiled.records import Record
from model.core.chain import Chain
from model.core.matrices import (
    CACHE_ENTRIES,
    CSC,
    CSR,
    as_sparse,
    csr_from_entries,
    ellpack,
    numbered_transpose,
)
from model.core.prey_and_predator import AWAY, ControlledChain, controlled_matrix, controlled_row, lazy_walk
from model.errors import InputError
from model.support.arrays import Floats, Indices, Integers, owners

MAX_TABLE_ENTRIES = 2**26  # nodes × moves, for a reacting motion that only Python can compute: 1 GiB

_FEW_ENTRIES = 2**16  # matrices this small in all are worth keeping even for a single row


@dataclass(frozen=True, eq=False)
class Transitions(Record):
    """The matrix for the agent's node a is kept in slot a % slots. Only a `ControlledChain` can miss."""

    start: Indices  # the pattern by rows
    destination: Indices
    column_start: Indices  # and by columns
    source: Indices
    width: int  # if not 0, zeros pad every column to this length (the ELLPACK layout), which is quicker
    column_entry: Indices  # (entries,) where each entry by rows stands by columns
    by_rows: Floats  # (slots, entry)
    by_columns: Floats  # (slots, padded entry)
    owner: Integers  # (slots,) the agent's node that each was filled for
    random: Floats  # (2, entries) as in `ControlledChain`, and working space
    greedy: float
    direction: int

    @property
    def definition(self) -> tuple[Any, ...]:
        """The values that fix every matrix, whichever have been filled in so far."""
        chances = (self.random[0], self.greedy, self.direction) if self.greedy else (self.by_rows,)
        return self.start, self.destination, *chances


def new_transitions(motion: Chain, floor: float = 0.0) -> Transitions:
    """With the states in the order of their nodes. Kernels write into it, so each thread needs its own.

    floor: the share of every move that is spread evenly over staying and the neighbours.
    """
    if not motion.single_step:
        raise InputError(f"the motion {motion.name} takes several steps a round; expected one")
    if isinstance(motion, ControlledChain):
        moves = _rearranger(motion, floor)(motion.moves)
        greedy = (1 - floor) * motion.greedy
        direction = motion.direction
        table = moves.probability[None]
    else:
        moves, table = _tabulate(motion, _rearranger(motion, floor))
        greedy = 0.0
        direction = AWAY
    slots = max(1, min(len(motion.graph), CACHE_ENTRIES // len(moves.destination))) if greedy else len(table)
    column_start, source, width, column_entry = _column_layout(moves)
    by_rows = np.zeros((slots, len(column_entry)))
    by_columns = np.zeros((slots, len(source)))
    by_rows[: len(table)] = by_columns[: len(table), column_entry] = table
    pattern = moves.start, moves.destination, column_start, source, width, column_entry
    random = np.array([moves.probability] * 2)
    return Transitions(*pattern, by_rows, by_columns, np.full(slots, -1), random, greedy, direction)


def _rearranger(motion: Chain, floor: float) -> Callable[[CSR], CSR]:
    """The function that gives one of the motion's matrices its floor, and puts its states in order."""
    if motion.states_are_nodes and not floor:
        return lambda moves: moves
    rank = np.argsort(motion.by_node)
    legal = _legal_moves(motion) if floor else csr_from_entries(motion.states, [], [], [])

    def rearranged(moves: CSR) -> CSR:
        source = rank[np.append(owners(moves.start), owners(legal.start))]
        destination = rank[np.append(moves.destination, legal.destination)]
        probability = np.append((1 - floor) * moves.probability, floor * legal.probability)
        codes, entry = np.unique(source * motion.states + destination, return_inverse=True)
        return csr_from_entries(
            motion.states, *np.divmod(codes, motion.states), np.bincount(entry, probability)
        )

    return rearranged


def _legal_moves(motion: Chain) -> CSR:
    """A lazy walk that ends in any state of the same component, since no move changes a parameter."""
    from scipy.sparse import csr_array, identity, kron

    nodes = len(motion.graph)
    walks = kron(identity(len(motion.components)), as_sparse(lazy_walk(motion.graph)))
    place = motion.component * nodes + motion.node
    lies_on = csr_array((np.ones(motion.states), (np.arange(motion.states), place)))
    legal = csr_array(lies_on @ walks @ lies_on.T)
    return CSR(legal.indptr, legal.indices, legal.data / np.bincount(place)[place[legal.indices]])


def _column_layout(moves: CSR) -> tuple[Indices, Indices, int, Indices]:
    """`column_start`, `source`, `width` and `column_entry`."""
    start, source, row_entry = numbered_transpose(moves)
    width, start, place = ellpack(start)
    padded = np.zeros(start[-1], np.uint32)
    column_entry = np.empty(len(source), np.uint32)
    padded[place] = source
    column_entry[row_entry] = place
    return start, padded, width, column_entry


def _tabulate(motion: Chain, rearranged: Callable[[CSR], CSR]) -> tuple[CSR, Floats]:
    """Every move that the motion ever makes, and the (agent, entry) table of their probabilities."""
    if not motion.reacts:
        moves = rearranged(motion.moves)
        return moves, moves.probability[None]
    nodes = len(motion.graph)
    matrices = []
    pattern = np.empty(0, np.int64)
    for agent in range(nodes):
        start, destination, probability = rearranged(motion.matrix(agent, _AnyRound()))  # type: ignore[arg-type]
        matrices.append((owners(start) * motion.states + destination, probability))
        if not np.array_equal(pattern, matrices[-1][0]):
            pattern = np.union1d(pattern, matrices[-1][0])
        if nodes * len(pattern) > MAX_TABLE_ENTRIES:
            raise InputError(
                f"this motion's matrices are all kept, and {nodes:,} nodes × {len(pattern):,} moves "
                f"is past the limit of {MAX_TABLE_ENTRIES:,}; a named motion without priors has none"
            )
    table = np.zeros((nodes, len(pattern)))
    for row, (codes, probability) in zip(table, matrices, strict=True):
        row[np.searchsorted(pattern, codes)] = probability
    return csr_from_entries(motion.states, *np.divmod(pattern, motion.states), table[0]), table


class _AnyRound:
    """Stands for the round, to prove that a function of the round and the agent uses only the agent."""

    def _refuse(self, *_: Any) -> Any:
        raise InputError("here a motion may depend on the agent's node, but not on the round")

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __index__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __and__ = _refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rpow__ = __divmod__ = __neg__ = _refuse


# The kernels below take each node's `distance` to the agent. They return views, so only kernels may
# call them, and a view lasts until the next call.


@kernel(inline=True)
def _slot(transitions: Transitions, agent: int) -> tuple[np.uint32, bool]:
    """The slot for the agent's node, and whether it has yet to be filled."""
    slot = np.uint32(agent) % np.uint32(len(transitions.owner))
    return slot, transitions.greedy != 0 and transitions.owner[slot] != agent


@kernel
def _fill(transitions: Transitions, slot: np.uint32, agent: int, distance: Integers) -> None:
    random = CSR(transitions.start, transitions.destination, transitions.random[0])
    by_rows, by_columns = transitions.by_rows[slot], transitions.by_columns[slot]
    controlled_matrix(random, transitions.greedy, transitions.direction, distance, by_rows)
    for entry, place in enumerate(transitions.column_entry):
        by_columns[place] = by_rows[entry]
    transitions.owner[slot] = agent


@kernel(inline=True)
def matrix_for(transitions: Transitions, agent: int, distance: Integers) -> CSR:
    slot, missing = _slot(transitions, agent)
    if missing:
        _fill(transitions, slot, agent, distance)
    return CSR(transitions.start, transitions.destination, transitions.by_rows[slot])


@kernel(inline=True)
def transposed_for(transitions: Transitions, agent: int, distance: Integers) -> CSC:
    slot, missing = _slot(transitions, agent)
    if missing:
        _fill(transitions, slot, agent, distance)
    return CSC(transitions.column_start, transitions.source, transitions.by_columns[slot])


@kernel(inline=True)
def row_for(transitions: Transitions, agent: int, distance: Integers, state: int) -> CSR:
    """A matrix of which only the row of `state` is sure to be right. It costs no more than that row."""
    slot, missing = _slot(transitions, agent)
    probability = transitions.by_rows[slot]
    if missing and transitions.by_rows.size <= _FEW_ENTRIES:
        _fill(transitions, slot, agent, distance)
    elif missing:
        random = CSR(transitions.start, transitions.destination, transitions.random[0])
        probability = transitions.random[1]
        controlled_row(random, transitions.greedy, transitions.direction, distance, state, probability)
    return CSR(transitions.start, transitions.destination, probability)
