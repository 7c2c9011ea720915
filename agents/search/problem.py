"""The optimal searcher path problem (Trummel and Weisinger, 1986), as arrays.

A *position* is a node together with the steps that a searcher may take from it, so searchers of different
speeds on one node are in different positions. A step makes a *look*, which covers some nodes and ends in a
position. *Routes* are a (searchers, rounds) array of looks.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Floats, Indices, Integers, owners, select_rows
from model.motion.chain import Chain
from model.motion.sparse import CSC, CSR

TOLERANCE = 1e-12  # values this close are equal
NO_LOOK = -1  # in routes: a gap that is still to be planned


class Steps(NamedTuple):
    """What the searchers may do in a round."""

    start: Indices  # (positions + 1,) the steps from position p are start[p] to start[p + 1]
    look: Indices  # (steps,)
    end: Indices  # (looks,) the position in which each look leaves the searcher
    first_seen: Indices  # (looks + 1,) look l covers the nodes seen[first_seen[l]:first_seen[l + 1]]
    seen: Indices
    node: Indices  # (positions,)


class Target(NamedTuple):
    """A target that does not react, on some of its states. Its probability decays by the discount."""

    rows: CSR
    columns: CSC
    substeps: int
    prior: Floats  # (states,)
    occupied: Indices  # (states,) the node that each lies on
    first_state: Indices  # (nodes + 1,) the states on each node
    detection: Floats  # (nodes,)


@dataclass(frozen=True)
class Problem:
    motion: Chain
    prior: Floats  # (states,)
    detection: Floats  # (nodes,) the chance that a look which covers the target's node finds it
    steps: Steps
    starts: Integers  # (searchers,) positions
    rounds: int
    discount: float = 1.0
    rounds_before: int = 0  # a motion that varies counts its rounds on from these

    @property
    def oblivious(self) -> bool:
        """Whether one matrix moves the target, whatever the round and wherever the searchers are."""
        return not (self.motion.reacts or self.motion.varies)

    @cached_property
    def endurance(self) -> Integers:
        """(positions,) how many steps in a row can be taken from each, up to the number of rounds."""
        start, look, end = self.steps[:3]
        source, able = owners(start), np.ones(len(start) - 1, bool)
        endurance = np.zeros(len(able), np.int64)
        for done in range(self.rounds):
            still_able = np.bincount(source, able[end[look]], len(able)) > 0
            if np.array_equal(still_able, able):
                return endurance + able * (self.rounds - done)
            able = still_able
            endurance += able
        return endurance

    def covered(self, look: int) -> Indices:
        return self.steps.seen[self.steps.first_seen[look] : self.steps.first_seen[look + 1]]

    def target(self, kept: Integers) -> Target:
        """The oblivious target on these states. Probability that leaves them is lost."""
        substeps = self.motion.substeps
        matrix = as_sparse(self.motion.rows())[kept][:, kept] * self.discount ** (1 / substeps)
        first_state = np.searchsorted(kept, self.motion.first_state).astype(np.uint32)
        rows, columns = CSR(*as_arrays(matrix)), CSC(*as_arrays(matrix.T))
        occupied = self.motion.node[kept].astype(np.uint32)
        return Target(rows, columns, substeps, self.prior[kept], occupied, first_state, self.detection)

    def nodes(self, routes: Integers) -> Integers:
        """(searchers, rounds + 1) where the routes begin, and where each step ends."""
        return self.steps.node[np.column_stack([self.starts, self.steps.end[routes]])].astype(np.int64)

    def value(self, found: Floats) -> float:
        """From the chance of a find in each round."""
        return float(found @ self.discount ** np.arange(1, self.rounds + 1))


def footprints(steps: Steps, first_state: Integers, detection: Floats) -> csr_array:
    """(looks, states) the chance that each look finds a target in each state."""
    first, state = select_rows(first_state, steps.seen)
    chance = detection[steps.seen][owners(first)]
    return csr_array((chance, state, first[steps.first_seen]), (len(steps.end), int(first_state[-1])))


def as_sparse(rows: CSR) -> csr_array:
    size = len(rows.start) - 1
    return csr_array((rows.probability, rows.destination, rows.start), (size, size), copy=True)


def as_arrays(matrix: csr_array) -> tuple[Indices, Indices, Floats]:
    """A matrix by rows, in the types that kernels take."""
    matrix = matrix.tocsr()
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data
