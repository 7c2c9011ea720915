"""Graphs and maps: compact arrays for kernels, the user's labels for people."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from model.arrays import Flags, Floats, Indices, Integers, owners
from model.compiled import kernel
from model.errors import InputError

if TYPE_CHECKING:
    import networkx
    import shapely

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


class Geometry(NamedTuple):
    """Road r runs through points[start[r] : start[r + 1]], both ends included. With none it is straight."""

    start: Integers  # (roads + 1,)
    points: Floats  # (points, 2) x and y, in the units of the nodes' coordinates


class Roads(NamedTuple):
    """Every road as the map gave it, loops and parallel roads included. A two-way road is listed once."""

    ends: Integers  # (roads, 2) positions
    length: Floats | None  # (roads,) metres
    one_way: Flags  # (roads,) whether it leads only from its first end to its second
    geometry: Geometry | None  # a road's points may run from either end
    name: NDArray[np.object_] | None  # (roads,) the street's name, or ""


class Coordinates(NamedTuple):
    """Where the nodes are, in the map's own units."""

    xy: Floats  # (nodes, 2)
    degrees: bool = False  # whether x and y are longitude and latitude
    crs: str | None = None  # the coordinate reference system, as the map named it

    @property
    def on_earth(self) -> bool:
        """Whether the points have a longitude and a latitude."""
        return self.degrees or bool(self.crs)


class Graph:
    """Nodes and the roads between them. Kernels know a node by its position in `labels`.

    `adjacency`, `edges` and the distances are those of the simple undirected graph: there, parallel roads
    are one edge, no node neighbours itself, and one-way roads lead both ways.
    """

    aliases: Callable[[str], int | None] | None = None  # finds the node that some other text means

    def __init__(
        self,
        labels: Sequence[Hashable],
        edges: ArrayLike,
        *,
        length: ArrayLike | None = None,
        one_way: ArrayLike = False,
        geometry: Geometry | None = None,
        name: ArrayLike | None = None,
        coordinates: Coordinates | None = None,
        water: shapely.Geometry | None = None,
    ) -> None:
        """`edges` holds a pair of positions for each road; `length` to `name` are as in `Roads`.

        `water` is a collection, in the units of `coordinates`: polygons of lakes and of wide rivers, and the
        centre lines of rivers and canals.
        """
        self.labels = tuple(labels)
        self.coordinates = coordinates
        self.water = water
        ends = np.asarray(edges, np.int64).reshape(-1, 2)
        self.roads = Roads(
            ends=ends,
            length=None if length is None else np.asarray(length, np.float64),
            one_way=np.full(len(ends), one_way, np.bool_),
            geometry=geometry,
            name=None if name is None else np.asarray(name, object),
        )
        size = len(self.labels)
        near, far = ends[ends[:, 0] != ends[:, 1]].T
        codes = np.sort(np.concatenate([near * size + far, far * size + near]))
        codes = np.append(codes[:1], codes[1:][codes[1:] != codes[:-1]])  # np.unique takes ten times as long
        near, far = np.divmod(codes, max(size, 1))
        self.adjacency = Adjacency(
            start=np.searchsorted(near, np.arange(size + 1)).astype(np.uint32),
            neighbour=far.astype(np.uint32),
            reverse=np.searchsorted(codes, far * size + near).astype(np.uint32),
        )

    def replace(self, **changes: Any) -> Graph:
        """A graph on the same roads, with some of the constructor's other arguments changed."""
        own = {
            "labels": self.labels,
            "coordinates": self.coordinates,
            "water": self.water,
            **self.roads._asdict(),
        }
        return Graph(edges=own.pop("ends"), **own | changes)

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
        """The steps that respect one-way roads. Without such roads, they are those of `adjacency`."""
        if not self.roads.one_way.any():
            return Successors(self.adjacency.start, self.adjacency.neighbour)
        ends = self.roads.ends
        size = len(self)
        near, far = np.concatenate([ends, ends[~self.roads.one_way, ::-1]]).T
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
