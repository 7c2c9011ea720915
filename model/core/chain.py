"""A Markov chain over hidden states, each of which lies on a node."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from model.compiled import kernel
from model.core.graph import Graph
from model.core.likelihoods import Likelihoods
from model.core.matrices import CACHE_ENTRIES, CSC, CSR, transpose
from model.core.schedule import Schedule, new_schedule
from model.support.arrays import Floats, Integers, owners, select_rows, starts


class Chain:
    """How a target moves on a graph. This class has one matrix; a subclass may override `matrix`.

    The hidden states are the nodes, unless `node` gives the node that each lies on, with at least one on
    every node. `share` then splits a node's starting probability among its states (evenly by default).
    `agent` is the position of the observer or agent during the move, or −1 if there is none.
    """

    reacts = False  # whether the matrix depends on `agent`
    varies = False  # whether it depends on `round`, the round that the target moves into
    substeps: float = 1  # how many times the matrix is applied in a round, as `schedule` explains
    switch: CSR | None = None  # applied once a round, before the sub-steps
    weights: Floats = np.ones(1)  # (components,) the probability of each at the start
    switching: Any = None  # (components, components) sparse: the chance of going from each to each
    spot: Floats | None = None  # (states, 2) where a state lies, if that is one point of its cell; else NaN

    def __init__(
        self, graph: Graph, name: str, moves: CSR, node: Integers | None = None, share: Floats | None = None
    ) -> None:
        self.graph = graph
        self.name = name
        self.moves = moves
        self.node = np.arange(len(graph)) if node is None else node
        self.states = len(self.node)
        counts = np.bincount(self.node, minlength=len(graph))
        self.share = 1 / counts[self.node] if share is None else share
        # The states on node n are by_node[first_state[n] : first_state[n + 1]].
        self.by_node = self.node.argsort(kind="stable")
        self.first_state = starts(counts)
        self.states_are_nodes = node is None or np.array_equal(node, np.arange(len(graph)))
        self.component = np.zeros(self.states, np.int64)  # each state's position in `components`
        self._transposes: dict[int, CSC] = {}
        self._schedules: dict[tuple[bool, bool], Schedule] = {}

    def __repr__(self) -> str:
        return f"<Chain {self.name} on {self.graph}>"

    @property
    def components(self) -> Sequence[Chain]:
        """The chains that this one is a mixture of."""
        return [self]

    @property
    def single_step(self) -> bool:
        """Whether `matrix` is the matrix of a whole round."""
        return all(component.substeps == 1 for component in self.components)

    @property
    def never_moves(self) -> bool:
        start, destination, probability = self.moves
        moves = self.node[destination] != self.node[owners(start)]
        return not (self.reacts or self.varies or probability[moves].any())

    def matrix(self, agent: int = -1, round: int = 0) -> CSR:
        """The matrix of one sub-step."""
        return self.moves

    def transposed(self, agent: int = -1, round: int = 0) -> CSC:
        """The same by columns, as the filter takes it."""
        key = agent if self.reacts else -1
        if self.varies or key not in self._transposes:
            matrix = self._transpose(self.matrix(agent, round))
            if len(self._transposes) * len(matrix.source) > CACHE_ENTRIES:
                self._transposes.clear()
            self._transposes[key] = matrix
        return self._transposes[key]

    def _transpose(self, moves: CSR) -> CSC:
        return transpose(moves)

    def schedule(self, *, by_rows: bool = False, logarithms: bool = False) -> Schedule:
        """How `matrix`, or else `transposed`, makes up a round."""
        if (by_rows, logarithms) not in self._schedules:
            switch = self.switch and (self.switch if by_rows else transpose(self.switch))
            if switch and logarithms:
                switch = switch._replace(probability=np.log(switch.probability))
            sizes = [self.states] if self.single_step else np.bincount(self.component)
            substeps = [component.substeps for component in self.components[: len(sizes)]]
            self._schedules[by_rows, logarithms] = new_schedule(sizes, substeps, switch)
        return self._schedules[by_rows, logarithms]

    def on_states(self, belief: Floats) -> Floats:
        """A starting belief over nodes, as one over hidden states."""
        return belief[self.node] * self.share

    def augment(self, belief: Floats) -> Floats:
        """A starting belief over states that are not `Augmented`, as one over these."""
        return belief

    def on_nodes(self, beliefs: Floats) -> Floats:
        """Beliefs over hidden states, along their last axis, as beliefs over nodes."""
        return beliefs if self.states_are_nodes else sum_by(self.node, beliefs)

    def on_components(self, beliefs: Floats) -> Floats:
        """Beliefs over hidden states, along their last axis, as the probabilities of the components."""
        return np.add.reduceat(
            beliefs, np.searchsorted(self.component, np.arange(len(self.components))), axis=-1
        )

    def likelihoods_on_states(self, likelihoods: Likelihoods) -> Likelihoods:
        """Likelihoods over nodes, as likelihoods over hidden states."""
        if self.states_are_nodes:
            return likelihoods
        first, state = self.states_on(likelihoods.state)
        start = first[likelihoods.start]
        order = np.argsort(owners(start) * self.states + state, kind="stable")
        values = likelihoods.values[owners(first)[order]]
        return Likelihoods(start, state[order].astype(np.uint32), values, likelihoods.default)

    def states_on(self, nodes: Integers) -> tuple[Integers, Integers]:
        """The states on each of these nodes, as a ragged array."""
        start, rank = select_rows(self.first_state, nodes)
        return start, self.by_node[rank]


def sum_by(group: Integers, beliefs: Floats) -> Floats:
    """The total of each group along the last axis. No group may be empty."""
    rows = beliefs.reshape(-1, len(group))
    totals = np.zeros((len(rows), group.max() + 1))
    _sum_by(group, rows, totals)
    return totals.reshape(*beliefs.shape[:-1], -1)


@kernel
def _sum_by(group: Integers, rows: Floats, totals: Floats) -> None:
    for row in range(len(rows)):
        for state in range(len(group)):
            totals[row, group[state]] += rows[row, state]
