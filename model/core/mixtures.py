"""A mixture of Markov chains, as one chain. It serves both for behaviours and for the values of a prior."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from model.core.chain import Chain
from model.core.likelihoods import Likelihoods, as_vectors, concatenate
from model.core.matrices import CSR, as_rows, as_sparse, csr_from_entries
from model.support.arrays import Floats, owners, select_rows, starts


def side_by_side(chains: Sequence[Chain], weights: ArrayLike, switch: ArrayLike | None = None) -> Chain:
    """One chain whose states are those of `chains`, end to end. Each keeps its own sub-steps.

    chains: on one graph. Any components of theirs become the result's, and `switch` is then None.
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
            [np.eye(len(one.components)) if one.switching is None else one.switching for one in chains]
        )
    components = [component for chain in chains for component in chain.components]
    return _SideBySide(components, shares, None if switch is None else csr_array(switch))


class _SideBySide(Chain):
    def __init__(self, chains: Sequence[Chain], weights: Floats, switch: Any) -> None:
        self._components = list(chains)
        self.weights = weights
        self.switching = switch
        sizes = [chain.states for chain in chains]
        self._first = np.cumsum([0, *sizes])
        name = " | ".join(dict.fromkeys(chain.name for chain in chains))
        node = np.concatenate([chain.node for chain in chains])
        share = np.concatenate([weight * chain.share for weight, chain in zip(weights, chains, strict=True)])
        super().__init__(chains[0].graph, name, chains[0].moves, node, share)
        self.component = np.repeat(np.arange(len(chains)), sizes)
        self.reacts = any(chain.reacts for chain in chains)
        self.varies = any(chain.varies for chain in chains)
        self.substeps = max(chain.substeps for chain in chains)
        if any(chain.spot is not None for chain in chains):
            spots = [np.full((one.states, 2), np.nan) if one.spot is None else one.spot for one in chains]
            self.spot = np.concatenate(spots)
        self._switch = None if switch is None else self._over_states(switch)
        self.switch = None if self.single_step else self._switch
        if not (self.reacts or self.varies):
            self.moves = self._joined([chain.matrix() for chain in chains])

    @property
    def components(self) -> Sequence[Chain]:
        return self._components

    def matrix(self, agent: int = -1, round: int = 0) -> CSR:
        if self.reacts or self.varies:
            return self._joined([component.matrix(agent, round) for component in self.components])
        return self.moves

    def on_states(self, belief: Floats) -> Floats:
        weighted = zip(self.weights, self.components, strict=True)
        return np.concatenate([weight * component.on_states(belief) for weight, component in weighted])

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
            before, after = self.components[old], self.components[new]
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


def by_component(likelihoods: Sequence[Likelihoods], chain: Chain) -> Likelihoods:
    """The same rows over the nodes for each of the chain's components, as rows over its states."""
    distinct = {id(each): each for each in likelihoods}
    if len(distinct) == 1:
        return chain.likelihoods_on_states(likelihoods[0])
    position = {key: index for index, key in enumerate(distinct)}
    table = np.array([position[id(each)] for each in likelihoods])[chain.component]  # that of each state
    nodes = len(chain.graph)
    default = likelihoods[0].default
    rows = len(default)
    if any((each.default != default).any() for each in distinct.values()):  # then every state is listed
        vectors = np.hstack([as_vectors(each, nodes) for each in distinct.values()])
        values = vectors.take(table * nodes + chain.node, axis=1).ravel()
        state = np.tile(np.arange(chain.states, dtype=np.uint32), rows)
        return Likelihoods(np.arange(rows + 1) * chain.states, state, values, default)
    joined = concatenate(list(distinct.values()))
    own_table, row = np.divmod(owners(joined.start), max(rows, 1))
    group = table * nodes + chain.node
    first = starts(np.bincount(group, minlength=len(distinct) * nodes))
    start, rank = select_rows(first, own_table * nodes + joined.state)
    state = np.argsort(group, kind="stable")[rank].astype(np.uint32)
    entry = owners(start)
    order = np.argsort(row[entry] * chain.states + state, kind="stable")
    start = starts(np.bincount(row[entry], minlength=rows))
    return Likelihoods(start, state[order], joined.values[entry[order]], default)
