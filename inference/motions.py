"""Motion over time: which transition matrix carries the target into each round."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np

from model.arrays import Indices, Integers
from model.errors import InputError
from model.graph import UNREACHABLE, Adjacency, Graph, breadth_first
from model.io.graph_files import GraphSource, as_graph
from model.motion import CSC, CSR, by_columns, pursuit, pursuit_columns


class Motion(ABC):
    """`agent` is the observer's position in the round that the target moves into, or −1 if there is none."""

    repeats = True  # whether a matrix is worth keeping for a later round

    @property
    def mixes(self) -> bool:
        """Whether the target in time forgets where it was. See `inference.posterior` for why it matters."""
        return False

    @abstractmethod
    def moves(self, round: int, agent: int) -> CSR: ...

    @abstractmethod
    def key(self, round: Any, agent: Any) -> Any:
        """Equal for rounds that share a matrix. It takes numbers, or arrays of them."""

    def transition(self, round: int, agent: int) -> CSC:
        return by_columns(self.moves(round, agent))


class Constant(Motion):
    def __init__(self, graph: Graph, moves: CSR) -> None:
        self.graph, self._moves = graph, moves

    def moves(self, round: int, agent: int) -> CSR:
        return self._moves

    def key(self, round: Any, agent: Any) -> Any:
        return round * 0

    def transition(self, round: int, agent: int) -> CSC:
        return self._transition

    @cached_property
    def mixes(self) -> bool:
        """Every node leads to every other, by walks whose lengths have no common factor."""
        start, destination, _ = self._moves
        outward, inward = _depths(start, destination), _depths(*self._transition[:2])
        if max(outward.max(), inward.max()) == UNREACHABLE:
            return False
        return bool(np.gcd.reduce(np.repeat(outward, np.diff(start)) + 1 - outward[destination]) == 1)

    @cached_property
    def _transition(self) -> CSC:
        return by_columns(self._moves)


def _depths(start: Indices, far_end: Indices) -> Integers:
    """The fewest steps from node 0 along these one-way edges. The search never asks for an edge's reverse."""
    depth = np.empty(len(start) - 1, np.int32)
    breadth_first(Adjacency(start, far_end, far_end), 0, depth, np.empty(len(depth), np.uint32))
    return depth


class Pursuit(Motion):
    """The predator's. Each matrix comes from one breadth-first search, so no table is nodes × nodes."""

    def __init__(self, graph: Graph, distraction: float) -> None:
        self._graph, self._distraction = graph, distraction

    @property
    def mixes(self) -> bool:
        """It never stays, so on a graph such as a grid it keeps the parity of its start for ever."""
        return self._distraction > 0 and Constant(self._graph, self.moves(0, 0)).mixes

    def moves(self, round: int, agent: int) -> CSR:
        return pursuit(self._graph, _quarry(agent), self._distraction)

    def key(self, round: Any, agent: Any) -> Any:
        return agent

    def transition(self, round: int, agent: int) -> CSC:
        adjacency = self._graph.adjacency
        probability = np.empty(len(adjacency.neighbour))
        pursuit_columns(adjacency, self._graph.distances_from(_quarry(agent)), self._distraction, probability)
        return CSC(adjacency.start, adjacency.neighbour, probability)


def _quarry(agent: int) -> int:
    if agent < 0:
        raise InputError("a predator moves toward the observer, so it needs the observer's node as agent")
    return agent


class Changing(Motion):
    """A user's function of the round and the observer's label."""

    repeats = False

    def __init__(self, graph: Graph, matrix: Callable[[int, Hashable | None], Any]) -> None:
        self._graph, self._matrix = graph, matrix

    def moves(self, round: int, agent: int) -> CSR:
        return self._motion(round, agent).moves(round, agent)

    def key(self, round: Any, agent: Any) -> Any:
        return round

    def transition(self, round: int, agent: int) -> CSC:
        return self._motion(round, agent).transition(round, agent)

    def _motion(self, round: int, agent: int) -> Motion:
        matrix = self._matrix(round, None if agent < 0 else self._graph.labels[agent])
        try:
            return as_motion(self._graph, matrix)
        except InputError as error:
            raise InputError(f"the move into round {round}: {error}") from None


def as_motion(graph: GraphSource, transition: Any) -> Motion:
    """Check and convert anything that `transition=` takes. Do it once for a matrix that is used often."""
    from model.io.matrices import read_moves

    graph = as_graph(graph)
    if isinstance(transition, Constant) and transition.graph.labels != graph.labels:
        raise InputError("this motion was made for a graph with other nodes")
    if isinstance(transition, Constant):
        return transition
    if callable(transition):
        return Changing(graph, transition)
    return Constant(graph, transition if isinstance(transition, CSR) else read_moves(transition, graph))


def held_at(moves: CSR, node: int) -> CSR:
    """The same moves, except that a target on `node` stays there: the observer has caught it."""
    destination = moves.destination.copy()
    destination[moves.start[node] : moves.start[node + 1]] = node
    merged = moves.probability.copy()
    merged[moves.start[node] : moves.start[node + 1]] = 0
    merged[moves.start[node]] = 1
    return CSR(moves.start, destination, merged)
