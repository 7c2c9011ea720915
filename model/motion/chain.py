"""A Markov chain over hidden states, each of which lies on a node, and several such chains side by side."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from model.arrays import Floats, Integers, owners, select_rows, starts
from model.compiled import kernel
from model.graph import Graph
from model.motion.sparse import CACHE_ENTRIES, CSC, CSR, as_rows, as_sparse, by_columns, csr_from_entries

MAX_SUBSTEPS = 100_000  # in a round

_NO_SWITCH = CSC(*csr_from_entries(0, [], [], []))


class Stages(NamedTuple):
    """A round's move, for kernels. Each stage applies a matrix to one block of states, on its own clock.

    If `switches` is 1, stage 0 applies `switch` once to all the states. The others apply the chain's matrix.
    """

    first: Integers  # (stages,) the block's first state
    stop: Integers  # (stages,)
    substeps: Floats  # (stages,) in a round, on average
    most: int  # the most sub-steps that a round takes of any one target, the switch included
    switches: int
    switch: CSC  # in the same layout and semiring as the chain's matrix


@kernel(inline=True)
def ticks_by(substeps: float, step: int) -> int:
    """How many sub-steps have been taken after so many rounds. Each counts in the round of its middle."""
    return int(substeps * step + 0.5)


class Chain:
    """How a target moves on a graph. This class has one matrix; a subclass may override `rows`.

    The hidden states are the nodes, unless `node` gives the node that each lies on, with at least one on
    every node. `share` then splits a node's starting probability among its states (evenly by default).
    `agent` is the position of the observer or agent during the move, or −1 if there is none.
    """

    reacts = False  # whether the matrix depends on `agent`
    varies = False  # whether it depends on `round`, the round that the target moves into
    substeps: float = 1  # how many times the matrix is applied in a round; it need not be whole
    switch: CSR | None = None  # applied once a round, before the sub-steps
    weights: Floats = np.ones(1)  # (parts,) the probability of each at the start
    switching: Any = None  # (parts, parts) sparse: the chance of going from each to each, if there is any
    spot: Floats | None = None  # (states, 2) on the plane, for states that are one point of a cell; else NaN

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
        self.part = np.zeros(self.states, np.int64)  # each state's position in `parts`
        self._columns: dict[int, CSC] = {}
        self._stages: dict[tuple[bool, bool], Stages] = {}

    def __repr__(self) -> str:
        return f"<Chain {self.name} on {self.graph}>"

    @property
    def parts(self) -> Sequence[Chain]:
        """The chains that lie side by side in this one."""
        return [self]

    @property
    def single_step(self) -> bool:
        """Whether `rows` is the matrix of a whole round."""
        return all(part.substeps == 1 for part in self.parts)

    @property
    def never_moves(self) -> bool:
        start, destination, probability = self.moves
        moves = self.node[destination] != self.node[owners(start)]
        return not (self.reacts or self.varies or probability[moves].any())

    def rows(self, agent: int = -1, round: int = 0) -> CSR:
        """The matrix of one sub-step."""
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

    def stages(self, *, by_rows: bool = False, logarithms: bool = False) -> Stages:
        """How `rows`, or else `columns`, makes up a round."""
        if (by_rows, logarithms) not in self._stages:
            switch = self.switch and (self.switch if by_rows else by_columns(self.switch))
            if switch and logarithms:
                switch = switch._replace(probability=np.log(switch.probability))
            sizes = [self.states] if self.single_step else np.bincount(self.part)
            substeps = [part.substeps for part in self.parts[: len(sizes)]]
            self._stages[by_rows, logarithms] = new_stages(sizes, substeps, switch)
        return self._stages[by_rows, logarithms]

    def on_states(self, belief: Floats) -> Floats:
        """A starting belief over nodes, as one over hidden states."""
        return belief[self.node] * self.share

    def with_flags(self, belief: Floats) -> Floats:
        """A starting belief over the states without the flags of `WithVisits`, as one over these."""
        return belief

    def on_nodes(self, beliefs: Floats) -> Floats:
        """Beliefs over hidden states, along their last axis, as beliefs over nodes."""
        return beliefs if self.states_are_nodes else sum_by(self.node, beliefs)

    def on_parts(self, beliefs: Floats) -> Floats:
        """Beliefs over hidden states, along their last axis, as the probabilities of the parts."""
        return np.add.reduceat(beliefs, np.searchsorted(self.part, np.arange(len(self.parts))), axis=-1)

    def states_on(self, nodes: Integers) -> tuple[Integers, Integers]:
        """The states on each of these nodes, as a ragged array."""
        start, rank = select_rows(self.first_state, nodes)
        return start, self.by_node[rank]


def new_stages(sizes: ArrayLike, substeps: ArrayLike, switch: CSR | CSC | None = None) -> Stages:
    """For blocks of these sizes, which lie end to end."""
    stop = np.cumsum(sizes, dtype=np.int64)
    first = stop - np.asarray(sizes)
    most = int(np.ceil(np.max(substeps)))
    if switch is None:
        return Stages(first, stop, np.array(substeps, float), most, 0, _NO_SWITCH)
    return Stages(
        np.append(0, first), np.append(stop[-1], stop), np.append(1.0, substeps), most + 1, 1, CSC(*switch)
    )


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


def side_by_side(chains: Sequence[Chain], weights: ArrayLike, switch: ArrayLike | None = None) -> Chain:
    """One chain whose states are those of `chains`, end to end. Each keeps its own sub-steps.

    chains: on one graph. If they have parts of their own, those become the result's, and `switch` is None.
    weights: the probability of each at the start.
    switch: (chains, chains) the chance of going from each to each, once a round, before the move. The target
        keeps its state where the two lay out their states alike. Otherwise it keeps only its node.
    """
    if len(chains) == 1:
        return chains[0]
    from scipy.sparse import block_diag, csr_array

    shares = np.concatenate(
        [each * chain.weights for each, chain in zip(np.array(weights), chains, strict=True)]
    )
    if any(chain.switching is not None for chain in chains):
        assert switch is None
        switch = block_diag(
            [np.eye(len(one.parts)) if one.switching is None else one.switching for one in chains]
        )
    parts = [part for chain in chains for part in chain.parts]
    return _SideBySide(parts, shares, None if switch is None else csr_array(switch))


class _SideBySide(Chain):
    def __init__(self, chains: Sequence[Chain], weights: Floats, switch: Any) -> None:
        self._parts = list(chains)
        self.weights = weights
        self.switching = switch
        sizes = [chain.states for chain in chains]
        self._first = np.cumsum([0, *sizes])
        name = " | ".join(dict.fromkeys(chain.name for chain in chains))
        node = np.concatenate([chain.node for chain in chains])
        share = np.concatenate([weight * chain.share for weight, chain in zip(weights, chains, strict=True)])
        super().__init__(chains[0].graph, name, chains[0].moves, node, share)
        self.part = np.repeat(np.arange(len(chains)), sizes)
        self.reacts = any(chain.reacts for chain in chains)
        self.varies = any(chain.varies for chain in chains)
        self.substeps = max(chain.substeps for chain in chains)
        if any(chain.spot is not None for chain in chains):
            spots = [np.full((one.states, 2), np.nan) if one.spot is None else one.spot for one in chains]
            self.spot = np.concatenate(spots)
        self._switch = None if switch is None else self._over_states(switch)
        self.switch = None if self.single_step else self._switch
        if not (self.reacts or self.varies):
            self.moves = self._joined([chain.rows() for chain in chains])

    @property
    def parts(self) -> Sequence[Chain]:
        return self._parts

    def rows(self, agent: int = -1, round: int = 0) -> CSR:
        if self.reacts or self.varies:
            return self._joined([part.rows(agent, round) for part in self.parts])
        return self.moves

    def on_states(self, belief: Floats) -> Floats:
        weighted = zip(self.weights, self.parts, strict=True)
        return np.concatenate([weight * part.on_states(belief) for weight, part in weighted])

    def _joined(self, matrices: list[CSR]) -> CSR:
        """The block-diagonal matrix, after the switch if a round is one step."""
        offsets, destinations, probabilities = zip(*matrices, strict=True)
        start = np.concatenate([[0], *map(np.diff, offsets)]).cumsum()
        destination = np.concatenate(destinations) + self._first[:-1].repeat(list(map(len, destinations)))
        moves = CSR(start.astype(np.uint32), destination.astype(np.uint32), np.concatenate(probabilities))
        if self._switch is None or not self.single_step:
            return moves
        return as_rows((self._sparse_switch @ as_sparse(moves)).sorted_indices())

    @cached_property
    def _sparse_switch(self) -> Any:
        assert self._switch is not None
        return as_sparse(self._switch)

    def _over_states(self, switch: Any) -> CSR:
        entries = []
        for old, new in zip(*switch.nonzero(), strict=True):
            before, after = self.parts[old], self.parts[new]
            if np.array_equal(before.node, after.node):
                source = destination = np.arange(before.states)
                share = np.ones(before.states)
            else:
                start, destination = after.states_on(before.node)
                source = owners(start)
                share = after.share[destination]
            entries.append(
                (self._first[old] + source, self._first[new] + destination, switch[old, new] * share)
            )
        source, destination, probability = map(np.concatenate, zip(*entries, strict=True))
        taken = probability > 0
        return csr_from_entries(self.states, source[taken], destination[taken], probability[taken])


class WithVisits(Chain):
    """A chain whose state s becomes 2s until the target has been on one of `nodes`, and then 2s + 1."""

    def __init__(self, chain: Chain, nodes: ArrayLike) -> None:
        super().__init__(chain.graph, chain.name, chain.moves, chain.node.repeat(2))
        self._chain = chain
        self._visits = np.isin(chain.node, nodes)
        self.reacts = chain.reacts
        self.varies = chain.varies
        self.substeps = chain.substeps
        self.part = chain.part.repeat(2)
        self.switch = chain.switch and self._flagged(chain.switch)
        if not (self.reacts or self.varies):
            self.moves = self._flagged(chain.rows())

    @property
    def parts(self) -> Sequence[Chain]:
        return self._chain.parts

    def with_flags(self, belief: Floats) -> Floats:
        belief = self._chain.with_flags(belief)
        return np.column_stack([belief * ~self._visits, belief * self._visits]).ravel()

    def rows(self, agent: int = -1, round: int = 0) -> CSR:
        return self._flagged(self._chain.rows(agent, round)) if self.reacts or self.varies else self.moves

    def _flagged(self, moves: CSR) -> CSR:
        near = 2 * owners(moves.start)
        far = 2 * moves.destination.astype(np.int64)
        source = np.append(near, near + 1)
        destination = np.append(far + self._visits[moves.destination], far + 1)
        return csr_from_entries(self.states, source, destination, np.tile(moves.probability, 2))
