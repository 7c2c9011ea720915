"""A graph: compact arrays for kernels, the user's labels for people."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from model.compiled import kernel
from model.errors import InputError
from model.support.arrays import Flags, Indices, Integers, owners

if TYPE_CHECKING:
    import networkx

UNREACHABLE = 2**30


class Adjacency(NamedTuple):
    """Node i's edges are numbered start[i] to start[i + 1], in the order of their far ends."""

    start: Indices  # (nodes + 1,)
    neighbour: Indices  # (edges,) each edge's far end; both directions are listed
    reverse: Indices  # (edges,) the number of the same edge, walked the other way


class Successors(NamedTuple):
    """From node i one may step to neighbour[start[i] : start[i + 1]], which are in order."""

    start: Indices  # (nodes + 1,)
    neighbour: Indices


class Graph:
    """Nodes and the edges between them. Kernels know a node by its position in `labels`.

    `adjacency`, `edges` and the distances are those of the simple undirected graph: there, parallel edges
    are one, no node neighbours itself, and one-way edges lead both ways.
    """

    aliases: Callable[[str], int | None] | None = None  # finds the node that some other text means

    def __init__(self, labels: Sequence[Hashable], edges: ArrayLike, *, one_way: ArrayLike = False) -> None:
        """`edges` holds pairs of positions. One that is `one_way` leads only from its first to its second."""
        self.labels = tuple(labels)
        self.ends = np.asarray(edges, np.int64).reshape(-1, 2)
        self.one_way: Flags = np.full(len(self.ends), one_way, np.bool_)
        size = len(self.labels)
        near, far = self.ends[self.ends[:, 0] != self.ends[:, 1]].T
        codes = np.sort(np.concatenate([near * size + far, far * size + near]))
        codes = np.append(codes[:1], codes[1:][codes[1:] != codes[:-1]])  # np.unique takes ten times as long
        near, far = np.divmod(codes, max(size, 1))
        self.adjacency = Adjacency(
            start=np.searchsorted(near, np.arange(size + 1)).astype(np.uint32),
            neighbour=far.astype(np.uint32),
            reverse=np.searchsorted(codes, far * size + near).astype(np.uint32),
        )

    def to_networkx(self) -> networkx.Graph:
        import networkx

        graph = networkx.empty_graph(self.labels)
        graph.add_edges_from((self.labels[a], self.labels[b]) for a, b in self.edges.tolist())
        return graph

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Graph of {len(self)} nodes and {len(self.edges)} edges>"

    @cached_property
    def position(self) -> dict[Hashable, int]:
        """From label to position."""
        return {label: index for index, label in enumerate(self.labels)}

    @cached_property
    def degrees(self) -> Integers:
        return np.diff(self.adjacency.start).astype(np.int64)

    @cached_property
    def edges(self) -> Integers:
        """(edges, 2) positions, each edge once."""
        pairs = np.column_stack([owners(self.adjacency.start), self.adjacency.neighbour])
        return pairs[pairs[:, 0] < pairs[:, 1]]

    @cached_property
    def successors(self) -> Successors:
        """The steps that respect one-way edges. Without such edges, they are those of `adjacency`."""
        if not self.one_way.any():
            return Successors(self.adjacency.start, self.adjacency.neighbour)
        ends = self.ends
        size = len(self)
        near, far = np.concatenate([ends, ends[~self.one_way, ::-1]]).T
        near, far = np.divmod(np.unique((near * size + far)[near != far]), size)
        return Successors(np.searchsorted(near, np.arange(size + 1)).astype(np.uint32), far.astype(np.uint32))

    @cached_property
    def distances(self) -> Integers:
        """(nodes, nodes) fewest edges between any two nodes. Quadratic in size: not for large graphs."""
        table = np.empty((len(self), len(self)), np.int32)
        _all_distances(self.adjacency, table, np.empty(len(self), np.uint32))
        return table

    def distances_from(self, source: int) -> Integers:
        distance = np.empty(len(self), np.int32)
        breadth_first(self.adjacency, source, distance, np.empty(len(self), np.uint32))
        return distance

    def require_connected(self, name: str = "the graph") -> None:
        if len(self) < 2:
            raise InputError(f"{name} has {len(self)} node(s); expected at least 2")
        cut_off = np.flatnonzero(self.distances_from(0) == UNREACHABLE)
        if cut_off.size:
            raise InputError(
                f"{name} is not connected: no path leads from node {self.labels[0]} "
                f"to node {self.labels[cut_off[0]]}"
            )


@kernel
def breadth_first(adjacency: Adjacency, source: int, distance: Integers, queue: Indices) -> None:
    """Fill `distance` with the fewest edges from `source`. `queue` is working space, one entry a node."""
    distance[:] = UNREACHABLE
    distance[source] = 0
    queue[0] = source
    head = 0
    tail = 1
    while head < tail:
        node = queue[head]
        head += 1
        for edge in range(adjacency.start[node], adjacency.start[node + 1]):
            neighbour = adjacency.neighbour[edge]
            if distance[neighbour] == UNREACHABLE:
                distance[neighbour] = distance[node] + 1
                queue[tail] = neighbour
                tail += 1


@kernel
def _all_distances(adjacency: Adjacency, table: Integers, queue: Indices) -> None:
    for source in range(len(table)):
        breadth_first(adjacency, source, table[source], queue)
