"""A map whose roads are cut into short cells, each with a node.

A street runs from one junction or dead end to the next, through any vertices at which only two roads meet.
Cells are measured along whole streets, so they are the same wherever the map's maker put such vertices.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.maps.map import Map
from model.maps.shapes import Ruler, road_lines
from model.maps.space import MapSpace
from model.support.arrays import Flags, Floats, Integers, members, starts

_CELL = 25 / 3  # metres: at any whole or half km/h, a minute is a whole number of cells
_SEEN_CELL = 4 * _CELL  # the longest that a searcher sees whole; longer ones flatter a plan
_LARGE_LENGTH = 10_000_000  # metres of road whose cells are no longer than that
_AMPLE_LENGTH = 150_000  # metres of road that can be cut that finely
_MOST_CELLS = 1_000_000
_SHORTEST = 0.01  # metres: even a road of length 0 takes a moment to cross
_SLIVER = 1e-6  # of a cell: a boundary this near a vertex is on it


class RoadSpace(MapSpace):
    """A map with lengths, cut into cells of `cell_length` metres. By default the map settles that."""

    cell_length: float

    def __init__(self, map: Map, cell_length: float | None = None) -> None:
        super().__init__(map)
        self.cell_length = cell_length or finest_useful_cell(map)
        self.graph, self.stretches = cut_roads(map, self.cell_length)

    @cached_property
    def metres(self) -> Floats:
        return np.asarray(np.bincount(self.stretches.node, self.stretches.length, len(self)), float)

    @cached_property
    def weights(self) -> Floats:
        return self.metres

    @cached_property
    def nearest_road(self) -> Integers:
        """For each cell, the nearest that is a piece of road."""
        return np.arange(len(self))

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Nearness is along the roads. A cell that no road reaches goes by the map's first node."""
        from scipy.sparse.csgraph import dijkstra

        own = np.arange(len(self.map))
        nearest = dijkstra(self.two_way, indices=own, min_only=True, return_predecessors=True)[2].clip(min=0)
        nearest[own] = own
        return values[nearest[self.nearest_road]]


class Stretches(NamedTuple):
    """Stretches of road that together cover the map. Each belongs to the node at its middle or its end."""

    # (stretches, 2) the map's own nodes keep their positions; other boundaries come after them
    ends: Integers
    length: Floats  # (stretches,) metres
    one_way: Flags  # (stretches,)
    node: Integers  # (stretches,) a position in the cut graph
    road: Integers  # (stretches,) the map's road, or −1 at a node that has none
    span: Floats  # (stretches, 2) where it begins and ends, as fractions of that road


@dataclass(frozen=True)
class Spots:
    """Finds the node whose cell holds a spot such as `a~b@76m`, which need not be any node's label."""

    roads: dict[str, int]  # by name
    first: Integers  # (roads + 1,) each road's first stretch
    end: Floats  # (stretches,) metres along the road
    node: Integers  # (stretches,)

    def __call__(self, label: str) -> int | None:
        match = re.fullmatch(r"(.+)@(\d+(?:\.\d+)?)m", label)
        if not match or match[1] not in self.roads:
            return None
        road = self.roads[match[1]]
        stretches = slice(self.first[road], self.first[road + 1])
        ends = self.end[stretches]
        metres = float(match[2])
        if metres > ends[-1] + 0.5:  # labels are rounded
            return None
        return int(self.node[stretches][np.searchsorted(ends[:-1], metres)])


def finest_useful_cell(graph: Map) -> float:
    """8⅓ m, or longer on a large map, or shorter where streets are: a typical street holds two or so.

    The work is cells × sub-steps, so it stays the same if a cell grows as the root of the map's length.
    """
    total = total_length(graph)
    degree = np.bincount(graph.roads.ends.ravel())
    streets = max(degree[degree != 2].sum() / 2, 1)
    affordable = _CELL * max(total / _AMPLE_LENGTH, 1) ** 0.5
    if total <= _LARGE_LENGTH:
        affordable = min(affordable, _SEEN_CELL)
    useful = max(min(affordable, total / streets / 2), total / _MOST_CELLS)
    return float(_CELL * 2 ** np.round(np.log2(useful / _CELL)))


def total_length(graph: Map) -> float:
    return max(float(_lengths(graph).sum()), _SHORTEST)


def cut_roads(graph: Map, cell: float) -> tuple[Map, Stretches]:
    """Cut into cells of `cell` metres. The odd stretch at each end of a road belongs to the node there.

    The graph has the map's own nodes, at their own positions, and then the new ones.
    """
    ends = graph.roads.ends
    length = _lengths(graph)
    size = len(graph)
    first = (_phases(ends, length, cell) - _SLIVER * cell) % cell + _SLIVER * cell
    boundaries = np.ceil((length - first) / cell - _SLIVER).astype(np.int64)
    first = np.where(boundaries > 0, first, length / 2)
    whole = np.maximum(boundaries, 1) - 1  # each road's whole cells, which get new nodes

    road, rank = members(whole + 2)
    is_first = rank == 0
    is_last = rank == whole[road] + 1
    boundary = size + starts(whole + 1)[road] + rank  # the one that ends the cell
    own = np.where(is_first, ends[road, 0], ends[road, 1])
    end = np.where(is_last, length[road], first[road] + rank * cell)
    begin = np.where(is_first, 0, np.roll(end, 1))
    stretches = Stretches(
        ends=np.column_stack([np.where(is_first, own, boundary - 1), np.where(is_last, own, boundary)]),
        length=np.select([is_first, is_last], [first[road], (length - first - whole * cell)[road]], cell),
        one_way=graph.roads.one_way[road],
        node=np.where(is_first | is_last, own, size + starts(whole)[road] + rank - 1),
        road=road,
        span=np.column_stack([begin, end]) / length[road, None],
    )
    along = np.select([is_first, is_last], [0, length[road]], first[road] + (rank - 0.5) * cell)
    names = _road_names(graph)
    cut = _with_new_nodes(graph, names, road, stretches.node, along, cell)
    cut.aliases = Spots(
        roads={name: index for index, name in enumerate(names)},
        first=starts(whole + 2),
        end=end,
        node=stretches.node,
    )
    # A node without roads gets a cell that leads nowhere.
    alone = np.flatnonzero(np.bincount(ends.ravel(), minlength=size) == 0)
    nowhere = boundary.max(initial=size) + 1 + np.arange(len(alone))
    extra = Stretches(
        ends=np.column_stack([alone, nowhere]),
        length=np.full(len(alone), _SHORTEST),
        one_way=np.ones(len(alone), bool),
        node=alone,
        road=np.full(len(alone), -1),
        span=np.zeros((len(alone), 2)),
    )
    return cut, Stretches(*map(np.concatenate, zip(stretches, extra, strict=True)))


def _lengths(graph: Map) -> Floats:
    assert graph.roads.length is not None
    return np.maximum(graph.roads.length, _SHORTEST)


def _phases(ends: Integers, length: Floats, cell: float) -> Floats:
    """How far from each road's first end a boundary lies, when a street's odd metres go to both its ends."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components, dijkstra

    degree = np.bincount(ends.ravel(), minlength=1)
    # Give each road its own copy of a junction, and the map falls apart into streets.
    tips = np.where(degree[ends] == 2, ends, len(degree) + np.arange(ends.size).reshape(-1, 2))
    size = len(degree) + ends.size
    links = coo_array((length, tuple(tips.T.astype(np.int32))), shape=(size, size)).tocsr()
    count, street = connected_components(links, directed=False)
    origin = np.zeros(count, np.int64)
    np.maximum.at(origin, street, np.arange(size))  # a junction's copy, unless the street is a ring
    near, far = dijkstra(links, directed=False, indices=origin, min_only=True)[tips].T
    total = np.bincount(street[tips[:, 0]], length)[street[tips[:, 0]]]
    margin = (total - cell * np.maximum(np.round(total / cell) - 1, 0)) / 2
    return np.where(near <= far, margin - near, near - margin)


def _with_new_nodes(
    graph: Map, names: list[str], road: Integers, node: Integers, along: Floats, cell: float
) -> Map:
    """The graph that joins each `node` to the next on its `road`. They lie `along` it, in metres."""
    new = node >= len(graph)
    piece = np.flatnonzero(road[1:] == road[:-1])
    coordinates = graph.coordinates
    geometry = None
    if coordinates is not None and len(road):
        ruler = Ruler(road_lines(graph), coordinates.degrees)
        fraction = along / _lengths(graph)[road]
        coordinates = coordinates._replace(
            xy=np.concatenate([coordinates.xy, ruler.points(road[new], fraction[new])])
        )
        if graph.roads.geometry is not None:
            geometry = ruler.stretches(road[piece], fraction[piece], fraction[piece + 1])
    decimals = max(0, -int(np.floor(np.log10(cell / 2))))
    places = zip(road[new].tolist(), along[new].tolist(), strict=True)
    return Map(
        [*graph.labels, *(f"{names[index]}@{metres:.{decimals}f}m" for index, metres in places)],
        np.column_stack([node[piece], node[piece + 1]]),
        length=along[piece + 1] - along[piece],
        one_way=graph.roads.one_way[road[piece]],
        geometry=geometry,
        coordinates=coordinates,
        name=None if graph.roads.name is None else graph.roads.name[road[piece]],
        marks=None if graph.roads.marks is None else graph.roads.marks[road[piece]],
        water=graph.water,
        hazards=graph.hazards,
    )


def _road_names(graph: Map) -> list[str]:
    """Such as a~b, and a~b#2 for a second road from a to b."""
    names = []
    seen = Counter[str]()
    for near, far in graph.roads.ends.tolist():
        name = f"{graph.labels[near]}~{graph.labels[far]}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return names
