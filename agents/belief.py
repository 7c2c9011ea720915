"""A belief as users' agents are handed it, in every world."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from inference.recursions.extremes import likeliest
from model.core.graph import Graph
from model.support.arrays import Floats

if TYPE_CHECKING:
    import xarray as xr


class Belief(Mapping[Hashable, float]):
    """A read-only probability for each node. It keeps its values when the game moves on."""

    __slots__ = ("_graph", "_values", "states")

    def __init__(self, graph: Graph, values: Floats, states: Floats | None = None) -> None:
        self._graph = graph
        self._values = values.copy()
        self.states = None if states is None else states.copy()  # by hidden state, if those are not the nodes

    def __getitem__(self, node: Hashable) -> float:
        return self._values.item(self._graph.position[node])

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._graph.labels)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        top = sorted(self.items(), key=lambda item: -item[1])[:5]
        return "<Belief " + ", ".join(f"{node!r}: {value:.3g}" for node, value in top if value) + ">"

    @property
    def array(self) -> Floats:
        """The probabilities in the order of the world's nodes."""
        return np.broadcast_to(self._values, self._values.shape)  # a read-only view

    def likeliest(self) -> Hashable:
        """The most probable node; among ties, the first."""
        return self._graph.labels[likeliest(self._values)]

    def to_xarray(self) -> xr.DataArray:
        from inference.tensors import belief_array

        return belief_array(self._graph, self.array)
