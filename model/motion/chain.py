"""A Markov chain over hidden states, each of which lies on a node."""

from __future__ import annotations

import numpy as np

from model.arrays import Floats, Integers
from model.graph import Graph
from model.motion.sparse import CACHE_ENTRIES, CSC, CSR, by_columns


class Chain:
    """How a target moves on a graph. This class has one matrix; a subclass may override `rows`.

    The hidden states are the nodes, unless `node` gives the node that each lies on, in order, with at least
    one on every node. `share` then splits a node's starting probability among its states (evenly by default).
    `agent` is the position of the observer or agent during the move, or −1 if there is none.
    """

    reacts = False  # whether the matrix depends on `agent`
    varies = False  # whether it depends on `round`, the round that the target moves into
    substeps = 1  # how many times the matrix is applied in a round

    def __init__(
        self, graph: Graph, name: str, moves: CSR, node: Integers | None = None, share: Floats | None = None
    ) -> None:
        self.graph, self.name, self.moves = graph, name, moves
        self.node = np.arange(len(graph)) if node is None else node
        self.states = len(self.node)
        self.first_state = np.searchsorted(self.node, np.arange(len(graph) + 1))  # (nodes + 1,)
        self.share = 1 / np.diff(self.first_state)[self.node] if share is None else share
        self._columns: dict[int, CSC] = {}

    def __repr__(self) -> str:
        return f"<Chain {self.name} on {self.graph}>"

    def rows(self, agent: int = -1, round: int = 0) -> CSR:
        return self.moves

    def columns(self, agent: int = -1, round: int = 0) -> CSC:
        key = agent if self.reacts else -1
        if self.varies or key not in self._columns:
            matrix = self._transposed(self.rows(agent, round))
            if len(self._columns) * len(matrix.source) > CACHE_ENTRIES:
                self._columns.clear()
            self._columns[key] = matrix
        return self._columns[key]

    def _transposed(self, moves: CSR) -> CSC:
        return by_columns(moves)

    def on_states(self, belief: Floats) -> Floats:
        """A starting belief over nodes, as one over hidden states."""
        return belief[self.node] * self.share

    def on_nodes(self, beliefs: Floats) -> Floats:
        """Beliefs over hidden states, along their last axis, as beliefs over nodes."""
        if self.states == len(self.graph):
            return beliefs
        return np.add.reduceat(beliefs, self.first_state[:-1], axis=-1)
