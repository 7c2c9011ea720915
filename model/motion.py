"""Motion as explicit sparse transition matrices, T[i, j] = P(next node is j | node is i).

One matrix has two layouts: `CSR` lists it by row, for drawing a step, and `CSC` by column,
for the filter, which then writes each entry of a belief only once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from model.arrays import Floats, Indices, Integers
from model.compiled import kernel
from model.graph import Adjacency, Graph
from model.random import Stream, uniform


class CSR(NamedTuple):
    """The ways out of node i are entries start[i] to start[i + 1]."""

    start: Indices  # (nodes + 1,)
    destination: Indices  # (entries,)
    probability: Floats  # (entries,)


class CSC(NamedTuple):
    """The ways into node j are entries start[j] to start[j + 1]."""

    start: Indices  # (nodes + 1,)
    source: Indices  # (entries,)
    probability: Floats  # (entries,)


def _grouped(
    size: int, key: ArrayLike, other: ArrayLike, value: ArrayLike
) -> tuple[Indices, Indices, Floats]:
    keys, others = np.asarray(key, np.int64), np.asarray(other, np.uint32)
    order = np.lexsort((others, keys))
    start = np.searchsorted(keys[order], np.arange(size + 1)).astype(np.uint32)
    return start, others[order], np.asarray(value, np.float64)[order]


def _owners(start: Indices) -> Integers:
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


def csr_from_entries(size: int, source: ArrayLike, destination: ArrayLike, probability: ArrayLike) -> CSR:
    return CSR(*_grouped(size, source, destination, probability))


def by_columns(moves: CSR) -> CSC:
    start, destination, probability = moves
    return CSC(*_grouped(len(start) - 1, destination, _owners(start), probability))


def as_moves(transition: CSC) -> CSR:
    start, source, probability = transition
    return CSR(*_grouped(len(start) - 1, source, _owners(start), probability))


def as_matrix(moves: CSR) -> Floats:
    """The dense (from, to) matrix, for looking at."""
    matrix = np.zeros((len(moves.start) - 1,) * 2)
    np.add.at(matrix, (_owners(moves.start), moves.destination), moves.probability)
    return matrix


def lazy_walk(graph: Graph) -> CSR:
    """Uniform over a node's neighbours and the node itself."""
    nodes = np.arange(len(graph))
    source = np.concatenate([_owners(graph.adjacency.start), nodes])
    destination = np.concatenate([graph.adjacency.neighbour, nodes])
    return csr_from_entries(len(graph), source, destination, 1 / (graph.degrees[source] + 1))


def pursuit(graph: Graph, quarry: int, distraction: float) -> CSR:
    """A step toward `quarry` or, with probability `distraction`, to any neighbour. It never stays."""
    adjacency = graph.adjacency
    probability = np.empty(len(adjacency.neighbour))
    pursuit_rows(adjacency, graph.distances_from(quarry), distraction, probability)
    return CSR(adjacency.start, adjacency.neighbour, probability)


@kernel(inline=True)
def pursuit_row(
    adjacency: Adjacency, distance: Integers, distraction: float, node: int, probability: Floats
) -> None:
    """Fill in `probability` for the edges out of `node`, given each node's `distance` to the quarry."""
    first, last = adjacency.start[node], adjacency.start[node + 1]
    # From the quarry's own node, every neighbour is equally near.
    nearest = abs(distance[node] - 1)
    ties = 0
    for edge in range(first, last):
        ties += distance[adjacency.neighbour[edge]] == nearest
    wander, chase = distraction / (last - first), (1 - distraction) / ties
    for edge in range(first, last):
        probability[edge] = wander + chase * (distance[adjacency.neighbour[edge]] == nearest)


@kernel
def pursuit_rows(adjacency: Adjacency, distance: Integers, distraction: float, probability: Floats) -> None:
    for node in range(len(distance)):
        pursuit_row(adjacency, distance, distraction, node, probability)


@kernel
def pursuit_columns(
    adjacency: Adjacency, distance: Integers, distraction: float, probability: Floats
) -> None:
    """The probabilities of `CSC(adjacency.start, adjacency.neighbour, probability)`."""
    pursuit_rows(adjacency, distance, distraction, probability)
    for edge, reverse in enumerate(adjacency.reverse):
        if edge < reverse:
            probability[edge], probability[reverse] = probability[reverse], probability[edge]


@kernel(inline=True)
def draw_move(moves: CSR, node: int, stream: Stream) -> int:
    """One step from `node`. It uses one random number, whatever the node."""
    left = uniform(stream)
    chosen = moves.start[node]
    for entry in range(moves.start[node], moves.start[node + 1]):
        chosen = entry if (left >= 0) & (moves.probability[entry] > 0) else chosen
        left -= moves.probability[entry]
    return np.int64(moves.destination[chosen])  # type: ignore[return-value]
