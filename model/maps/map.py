"""A graph that is a map too: its edges are roads, which may have lengths, shapes and names."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from enum import IntFlag
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from model.core.graph import Graph
from model.support.arrays import Flags, Floats, Integers

if TYPE_CHECKING:
    import shapely


class Geometry(NamedTuple):
    """Road r runs through points[start[r] : start[r + 1]], both ends included. With none it is straight."""

    start: Integers  # (roads + 1,)
    points: Floats  # (points, 2) x and y, in the units of the nodes' coordinates


class Mark(IntFlag):
    """What a map's tags say of a road."""

    TUNNEL = 1
    BRIDGE = 2
    PRIVATE = 4
    UNSAFE = 8  # no searcher is sent along it


class Hazards(NamedTuple):
    """What a map shows besides roads and water. Each is a collection, in the units of its coordinates."""

    barriers: shapely.Geometry | None = None  # lines at ground level: motorways, railways and cliffs
    obstacles: shapely.Geometry | None = None  # what only searchers keep off: buildings, fences, fast roads
    avoided: shapely.Geometry | None = None  # the user's own areas and lines, which searchers keep off too
    bounds: shapely.Geometry | None = None  # a polygon, if the map states how far it reaches
    complete: bool = False  # whether this kind of map shows hazards, so that its blank ground is open


class Roads(NamedTuple):
    """Every road as the map gave it, loops and parallel roads included. A two-way road is listed once."""

    ends: Integers  # (roads, 2) positions
    length: Floats | None  # (roads,) metres
    one_way: Flags  # (roads,) whether it leads only from its first end to its second
    geometry: Geometry | None  # a road's points may run from either end
    name: NDArray[np.object_] | None  # (roads,) the street's name, or ""
    marks: Integers | None  # (roads,) the sum of each one's `Mark`s


class Coordinates(NamedTuple):
    """Where the nodes are, in the map's own units."""

    xy: Floats  # (nodes, 2)
    degrees: bool = False  # whether x and y are longitude and latitude
    crs: str | None = None  # the coordinate reference system, as the map named it

    @property
    def on_earth(self) -> bool:
        """Whether the points have a longitude and a latitude."""
        return self.degrees or bool(self.crs)


class Map(Graph):
    """Where parallel roads join two nodes, the `Graph` has one edge, and `roads` has them all."""

    def __init__(
        self,
        labels: Sequence[Hashable],
        edges: ArrayLike,
        *,
        length: ArrayLike | None = None,
        one_way: ArrayLike = False,
        geometry: Geometry | None = None,
        name: ArrayLike | None = None,
        marks: ArrayLike | None = None,
        coordinates: Coordinates | None = None,
        water: shapely.Geometry | None = None,
        hazards: Hazards | None = None,
    ) -> None:
        """`edges` holds a pair of positions for each road; `length` to `marks` are as in `Roads`.

        `water` is a collection, in the units of `coordinates`: polygons of lakes, wide rivers and the sea,
        the centre lines of rivers and canals, and any shores whose wet side is not known.
        """
        super().__init__(labels, edges, one_way=one_way)
        self.coordinates = coordinates
        self.water = water
        self.hazards = hazards
        self.roads = Roads(
            ends=self.ends,
            length=None if length is None else np.asarray(length, np.float64),
            one_way=self.one_way,
            geometry=geometry,
            name=None if name is None else np.asarray(name, object),
            marks=None if marks is None else np.asarray(marks, np.int64),
        )

    def marked(self, marks: Mark) -> Flags:
        """Which roads have any of these marks."""
        if self.roads.marks is None:
            return np.zeros(len(self.ends), bool)
        return np.asarray(self.roads.marks & marks != 0)

    def replace(self, **changes: Any) -> Map:
        """A map on the same roads, with some of the constructor's other arguments changed."""
        own = {
            "labels": self.labels,
            "coordinates": self.coordinates,
            "water": self.water,
            "hazards": self.hazards,
            **self.roads._asdict(),
        }
        return Map(edges=own.pop("ends"), **own | changes)


def as_map(graph: Graph) -> Map:
    return graph if isinstance(graph, Map) else Map(graph.labels, graph.ends, one_way=graph.one_way)
