"""The augmented state, which remembers which of some areas the target has visited."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from model.core.chain import Chain
from model.core.matrices import CSR, csr_from_entries
from model.support.arrays import Floats, select_rows


class Augmented(Chain):
    """A chain with a bit for each of k `areas`, which is set once the target has been on one of its nodes.

    The state s with the bits b₁ … bₖ has the number s·2ᵏ + b₁b₂…bₖ in binary.
    A move sets the bits of where it arrives and, if `on_leaving`, also those of where its round began.
    """

    def __init__(self, chain: Chain, areas: Sequence[ArrayLike], on_leaving: bool = False) -> None:
        self._copies = 2 ** len(areas)
        super().__init__(chain.graph, chain.name, chain.moves, chain.node.repeat(self._copies))
        self._chain = chain
        self._sets = np.zeros(chain.states, np.uint32)  # the bits of the areas that each state lies in
        for nodes in areas:
            self._sets = 2 * self._sets + np.isin(chain.node, nodes)
        self.reacts = chain.reacts
        self.varies = chain.varies
        self.substeps = chain.substeps
        self.component = chain.component.repeat(self._copies)
        switch = chain.switch or (_identity(chain.states) if on_leaving else None)
        self.switch = switch and self._flagged(switch)
        if not (self.reacts or self.varies):
            self.moves = self._flagged(chain.matrix())

    @property
    def components(self) -> Sequence[Chain]:
        return self._chain.components

    def augment(self, belief: Floats) -> Floats:
        augmented = np.zeros((len(belief), self._copies))
        augmented[np.arange(len(belief)), self._sets] = belief
        return augmented.ravel()

    def matrix(self, agent: int = -1, round: int = 0) -> CSR:
        return self._flagged(self._chain.matrix(agent, round)) if self.reacts or self.varies else self.moves

    def _flagged(self, moves: CSR) -> CSR:
        """Each state's row, once for every value of the bits. A move keeps those, and may set more."""
        state, bits = np.divmod(np.arange(self.states, dtype=np.uint32), self._copies)
        start, entry = select_rows(moves.start, state)
        arrival = (moves.destination * self._copies + self._sets[moves.destination]).astype(np.uint32)
        destination = arrival[entry] | bits.repeat(np.diff(start))
        return CSR(start.astype(np.uint32), destination, moves.probability[entry])


def _identity(states: int) -> CSR:
    return csr_from_entries(states, np.arange(states), np.arange(states), np.ones(states))
