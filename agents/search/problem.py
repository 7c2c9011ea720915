"""The optimal searcher path problem (Trummel and Weisinger, 1986), as arrays.

A *position* is a node together with the steps that a searcher may take from it. A step makes a *look*, which
may find the target in some of its hidden states, and ends in a position. *Routes* are a (searchers, rounds)
array of looks.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.core.chain import Chain
from model.support.arrays import Floats, Indices, Integers, owners

TOLERANCE = 1e-12  # values this close are equal
NO_LOOK = -1  # in routes: a gap that is still to be planned


class Steps(NamedTuple):
    """What the searchers may do in a round."""

    start: Indices  # (positions + 1,) the steps from position p are start[p] to start[p + 1]
    look: Indices  # (steps,)
    end: Indices  # (looks,) the position in which each look leaves the searcher
    node: Indices  # (positions,)


@dataclass(frozen=True)
class Problem:
    motion: Chain  # whose `rows` are those of a whole round
    prior: Floats  # (states,)
    detection: csr_array  # (looks, states) the chance that each look finds a target in each state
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
        origin = owners(self.steps.start)
        destination = self.steps.end[self.steps.look]
        able = np.ones(len(self.steps.node), bool)
        endurance = np.zeros(len(able), np.int64)
        for done in range(self.rounds):
            still_able = np.bincount(origin, able[destination], len(able)) > 0
            if np.array_equal(still_able, able):
                return endurance + able * (self.rounds - done)
            able = still_able
            endurance += able
        return endurance

    def nodes(self, routes: Integers) -> Integers:
        """(searchers, rounds + 1) where the routes begin, and where each step ends."""
        return self.steps.node[np.column_stack([self.starts, self.steps.end[routes]])].astype(np.int64)

    def value(self, found: Floats) -> float:
        """From the chance of a find in each round."""
        return float(found @ self.discount ** np.arange(1, self.rounds + 1))
