"""The cells that a belief is about, and what algorithms ask of them."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.arrays import Floats, Integers, select_rows
from model.errors import InputError
from model.graph import Graph
from model.nodes import NodeFinder
from model.space.places import locate
from model.space.plane import Plane

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from model.space.ground import Grid


MAX_COVERED = 50_000_000  # surveys × the nodes in range of each, at once

_BATCH = 256  # sources at once
_TABLE = 2**22  # distances at once


class Cover(NamedTuple):
    """The cells that an area covers, in order."""

    cell: Integers
    share: Floats  # how much of each; a node or a piece of road is covered whole or not at all


class Space:
    """A map whose cells are its own nodes. Subclasses add cells.

    `map` is the user's graph. `graph` has a node for each cell: the map's own come first, and in their order.
    """

    cell_length: float | None = None  # metres of road in a cell, if the roads are cut
    grid: Grid | None = None  # of open ground, if there is any

    def __init__(self, map: Graph) -> None:
        self.map = map
        self.graph = map

    def __len__(self) -> int:
        return len(self.graph)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} cells>"

    @cached_property
    def finder(self) -> NodeFinder:
        return NodeFinder(self.graph)

    @cached_property
    def plane(self) -> Plane:
        """The cells laid flat, in metres. It is an InputError if the map has no coordinates."""
        return Plane(self.graph)

    @cached_property
    def metres(self) -> Floats | None:
        """How much road each cell stands for, if the map has lengths."""
        roads = self.graph.roads
        if roads.length is None:
            return None
        return np.asarray(np.bincount(roads.ends.ravel(), roads.length.repeat(2) / 2, len(self)), float)

    @cached_property
    def square_metres(self) -> Floats:
        """How much open ground each cell stands for."""
        return np.zeros(len(self))

    @cached_property
    def rectangles(self) -> Floats:
        """(cells, 4) the least x and y on the plane, and the greatest, of each cell of ground; else NaN."""
        return np.full((len(self), 4), np.nan)

    @property
    def beyond(self) -> int | None:
        """The cell that stands for everywhere past the ground, if there is ground."""
        return None if self.grid is None else self.grid.beyond

    @cached_property
    def water(self) -> Any:
        """The map's water as one shapely geometry on the plane, or None."""
        import shapely

        return None if self.map.water is None else shapely.transform(self.map.water, self.plane.flat)

    @cached_property
    def weights(self) -> Floats:
        """The cells' weights in a start that may be anywhere. They are not normalised."""
        return np.ones(len(self))

    @cached_property
    def under(self) -> Integers:
        """The cell of ground that holds each cell. Where there is no ground, each holds itself."""
        return np.arange(len(self))

    def density(self, belief: Floats) -> Floats:
        """A `belief` in a measure that does not grow with a cell's size: per km, if the map has lengths."""
        return belief if self.metres is None else 1000 * belief / self.metres.clip(min=1e-9)

    def steps(self, *, follow_one_way: bool = True) -> csr_array:
        """(cells, cells) the length of each step along a road: metres, or 1 on a map without lengths.

        Of parallel roads the shortest counts. A length may be 0.
        """
        from scipy.sparse import csr_array

        roads = self.graph.roads
        ends = roads.ends
        size = len(self)
        length = np.ones(len(ends)) if roads.length is None else roads.length
        back = ~(roads.one_way & follow_one_way)
        near, far = np.concatenate([ends, ends[back, ::-1]]).T
        length = np.concatenate([length, length[back]])
        order = np.lexsort((length, near * size + far))
        order = order[(np.diff((near * size + far)[order], prepend=-1) > 0) & (near != far)[order]]
        start = np.searchsorted(near[order], np.arange(size + 1))
        return csr_array((length[order], far[order].astype(np.int32), start.astype(np.int32)), (size, size))

    @cached_property
    def two_way(self) -> csr_array:
        """The `steps` along roads either way."""
        return self.steps(follow_one_way=False)

    def distances(self, node: Hashable) -> Floats:
        """From a `node`, by its label, to each cell: in metres along the roads, or in edges."""
        from scipy.sparse.csgraph import dijkstra

        return np.asarray(dijkstra(self.two_way, indices=self.finder.require(node)))

    def within(self, cells: Integers, reach: float) -> tuple[Integers, Integers]:
        """The cells at most `reach` from each of `cells`, along roads either way, as a ragged array."""
        if not reach or not len(cells):
            return np.arange(len(cells) + 1), cells
        from scipy.sparse.csgraph import dijkstra

        roads = self.two_way
        limit = reach * (1 + 1e-9)  # pieces add up to their road only roughly
        distinct, which = np.unique(cells, return_inverse=True)
        covers: list[Integers] = []
        covered = 0
        # A search costs a row as long as its graph, so each batch is searched on the part that it can reach.
        for batch in np.split(distinct, range(_BATCH, len(distinct), _BATCH)):
            part = np.flatnonzero(dijkstra(roads, indices=batch, limit=limit, min_only=True) <= limit)
            nearby = roads[part][:, part]
            step = 1 + _TABLE // len(part)
            for sources in np.split(np.searchsorted(part, batch), range(step, len(batch), step)):
                near = dijkstra(nearby, indices=sources, limit=limit) <= limit
                covers += (part[row] for row in near)
                if (covered := covered + near.sum()) > MAX_COVERED:
                    raise InputError(
                        f"the surveys cover more than {MAX_COVERED:,} nodes in all; lower `range=`"
                    )
        start, entry = select_rows(np.cumsum([0, *map(len, covers)]), which)
        return start, np.concatenate(covers)[entry]

    def around(self, point: Floats, radius: float) -> Cover:
        """What lies within `radius` of a `point` on the plane, as the crow flies."""
        cells = self.plane.around(point[None], radius)
        return Cover(cells, np.ones(len(cells)))

    def inside(self, polygon: Any) -> Cover:
        """What lies in a shapely `polygon` on the plane, or on its edge."""
        import shapely

        cells = np.flatnonzero(shapely.intersects_xy(polygon, *self.plane.on_roads.T))
        return Cover(cells, np.ones(len(cells)))

    def nearest(self, points: Floats) -> Integers:
        """The cell that each of these `points` on the plane means."""
        return self.plane.nearest(points)[1]

    def holding(self, points: Floats) -> Integers:
        """The cell that a target at each of these `points` on the plane is in, however far off it is."""
        return self.nearest(points)

    def locate(self, place: Any, role: str = "the place") -> int:
        """The cell that a `place` means: a label, "lat,lon" or "x,y". `role` names it in a message."""
        return locate(self, place, role)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """From `values` for the map's own nodes, one for each cell: that of the nearest node."""
        return values

    def variables(self) -> dict[str, tuple[Any, ...]]:
        """What a dataset with the dimension `node` needs, to be drawn without the map's file."""
        roads = self.graph.roads
        coordinates = self.graph.coordinates
        variables: dict[str, tuple[Any, ...]] = {}
        if coordinates is not None:
            system: dict[str, Any] = {"degrees": int(coordinates.degrees)}
            if coordinates.crs:
                system["crs"] = coordinates.crs
            variables["x"] = ("node", coordinates.xy[:, 0], system)
            variables["y"] = ("node", coordinates.xy[:, 1])
        if roads.length is not None:
            variables["metres"] = ("node", self.metres)
            variables["road_length"] = ("road", roads.length)
        if variables or roads.one_way.any():
            variables["road_ends"] = (("road", "end"), roads.ends)
            variables["road_one_way"] = ("road", roads.one_way)
        if roads.name is not None:
            streets, street = np.unique(roads.name, return_inverse=True)
            variables["street_name"] = ("street", streets)
            variables["road_street"] = ("road", street)
        if self.map.water is not None:
            variables["water"] = ((), np.array(self.map.water.wkt, object))
        if coordinates is not None and roads.geometry is not None:
            variables["road_points"] = ("road", np.diff(roads.geometry.start))
            variables["road_xy"] = (("road_point", "axis"), roads.geometry.points)
        return variables
