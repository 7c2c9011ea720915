"""The augmented state, which remembers whether the target has visited some nodes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from model.core.chain import Chain
from model.core.matrices import CSR, csr_from_entries
from model.support.arrays import Floats, owners


class Augmented(Chain):
    """A chain whose state s becomes 2s until the target has been on one of `nodes`, and then 2s + 1."""

    def __init__(self, chain: Chain, nodes: ArrayLike) -> None:
        super().__init__(chain.graph, chain.name, chain.moves, chain.node.repeat(2))
        self._chain = chain
        self._visits = np.isin(chain.node, nodes)
        self.reacts = chain.reacts
        self.varies = chain.varies
        self.substeps = chain.substeps
        self.component = chain.component.repeat(2)
        self.switch = chain.switch and self._flagged(chain.switch)
        if not (self.reacts or self.varies):
            self.moves = self._flagged(chain.matrix())

    @property
    def components(self) -> Sequence[Chain]:
        return self._chain.components

    def augment(self, belief: Floats) -> Floats:
        belief = self._chain.augment(belief)
        return np.column_stack([belief * ~self._visits, belief * self._visits]).ravel()

    def matrix(self, agent: int = -1, round: int = 0) -> CSR:
        return self._flagged(self._chain.matrix(agent, round)) if self.reacts or self.varies else self.moves

    def _flagged(self, moves: CSR) -> CSR:
        near = 2 * owners(moves.start)
        far = 2 * moves.destination.astype(np.int64)
        source = np.append(near, near + 1)
        destination = np.append(far + self._visits[moves.destination], far + 1)
        return csr_from_entries(self.states, source, destination, np.tile(moves.probability, 2))
