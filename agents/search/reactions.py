"""The moves of a target that depend on the round or on the searchers, for many beliefs at once."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from model.compiled import kernel
from model.core.chain import Chain
from model.core.matrices import CSR
from model.support.arrays import Floats, Indices, Integers

_KEPT = 2**24  # entries of matrices, and as many distances


class Matrices(NamedTuple):
    """Several transition matrices by rows. Matrix m's entries come after `offset[m]` others."""

    offset: Integers
    start: Indices  # (matrices, states + 1)
    destination: Indices
    probability: Floats


class Reactions:
    """A motion's matrices and the graph's distances, each worked out once if there is room."""

    def __init__(self, motion: Chain, rounds_before: int) -> None:
        self._rounds_before = rounds_before
        self._motion = motion
        self._kept: dict[tuple[int, int], CSR] = {}
        self._entries = 0
        self.distances_from = lru_cache(max(1, _KEPT // len(motion.graph)))(motion.graph.distances_from)
        self.work = 0

    def rows(self, agent: int, round: int) -> CSR:
        key = agent if self._motion.reacts else -1, round if self._motion.varies else 0
        if key not in self._kept:
            if self._entries > _KEPT:
                self._kept.clear()
                self._entries = 0
            rows = self._kept[key] = self._motion.matrix(agent, self._rounds_before + round)
            self._entries += len(rows.destination) + 100
            self.work += 15_000 + 10 * len(rows.destination)
        return self._kept[key]

    def matrices(self, agents: Integers, round: int) -> Matrices:
        each = [self.rows(agent, round) for agent in agents.tolist()]
        start, destination, probability = zip(*each, strict=True)
        offset = np.cumsum([0, *map(len, destination)])
        self.work += 2 * offset[-1] + 2000 * len(agents)
        return Matrices(offset, np.array(start), np.concatenate(destination), np.concatenate(probability))

    def distances(self, nodes: Integers) -> Integers:
        """(len(nodes), all nodes) in edges."""
        self.work += len(nodes) * (500 + len(self._motion.graph))
        return np.array([self.distances_from(node) for node in nodes.tolist()])

    def move(self, beliefs: Floats, searchers: Integers, round: int) -> Floats:
        """Each belief after a round, with searchers on its row of nodes. The target heeds the nearest."""
        agents, which = np.unique(searchers, return_inverse=True)
        which = which.reshape(searchers.shape)
        matrices = self.matrices(agents, round)
        distances = self.distances(agents if searchers.shape[1] > 1 else agents[:1])
        moved = np.zeros(beliefs.shape)
        _move(matrices, distances, self._motion.node, which, beliefs, moved)
        self.work += 40_000 + 2 * len(beliefs) * matrices.offset[1] + beliefs.size * searchers.shape[1]
        return moved


@kernel
def _move(
    matrices: Matrices, distances: Integers, node: Integers, which: Integers, beliefs: Floats, moved: Floats
) -> None:
    offset, start, destination, probability = matrices
    for row in range(len(beliefs)):
        for state in range(len(node)):
            if beliefs[row, state] > 0:
                nearest = which[row, 0]  # of those that are equally near, the first
                for other in which[row, 1:]:
                    if distances[other, node[state]] < distances[nearest, node[state]]:
                        nearest = other
                first = offset[nearest] + start[nearest, state]
                end = offset[nearest] + start[nearest, state + 1]
                for entry in range(first, end):
                    moved[row, destination[entry]] += beliefs[row, state] * probability[entry]
