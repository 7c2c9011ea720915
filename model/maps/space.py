"""The cells of a map: where they lie, and how much road and ground each stands for."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.core.space import Space
from model.errors import InputError
from model.maps.barriers import Barriers, hazard_variables
from model.maps.map import Map
from model.maps.places import as_coordinates
from model.maps.plane import Plane
from model.maps.raster import Raster
from model.support.arrays import Flags, Floats, Integers

NO_FIXES = np.empty((0, 3))

# From a way to lay out ground around some places, or the whole map, to where the start lies on it.
FindStart = Callable[[Callable[[Floats | None], "MapSpace"]], Floats | None]


class Cover(NamedTuple):
    """The cells that an area covers, in order."""

    cell: Integers
    share: Floats  # how much of each; a node or a piece of road is covered whole or not at all


class MapSpace(Space):
    """A map whose cells are its own nodes. Subclasses add cells.

    `map` is the user's graph. `graph` has a node for each cell: the map's own come first, and in their order.
    """

    graph: Map
    cell_length: float | None = None  # metres of road in a cell, if the roads are cut
    raster: Raster | None = None  # of open ground, if there is any
    fixes: Floats = NO_FIXES  # x, y and radius of the places around which the ground has narrow cells

    def __init__(self, map: Map) -> None:
        super().__init__(map)
        self.map = map

    def with_fixes(self, fixes: Floats) -> MapSpace:
        """The space for these `fixes` in place of its own. It is this one if the cells are the same."""
        return self

    def _edge_lengths(self) -> Floats:
        """In metres, if the map has lengths."""
        length = self.graph.roads.length
        return super()._edge_lengths() if length is None else length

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
        return None if self.raster is None else self.raster.beyond

    @cached_property
    def water(self) -> Any:
        """The map's water as one shapely geometry on the plane, or None."""
        import shapely

        return None if self.map.water is None else shapely.transform(self.map.water, self.plane.flat)

    @cached_property
    def barriers(self) -> Barriers:
        return Barriers(self.plane)

    @cached_property
    def wet(self) -> Flags:
        """Which cells are of ground, with their centres in water."""
        return np.zeros(len(self), bool)

    @cached_property
    def shows_reach(self) -> bool:
        """Whether anything is known of where teams are sent."""
        return self.cell_length is not None and self.graph.coordinates is not None

    @cached_property
    def unreached(self) -> Floats:
        """(cells, 3) the share of each in water, else past the map's edge, else where no team is sent."""
        if not self.shows_reach:
            return np.zeros((len(self), 3))
        past_edge = self._past_edge() * ~self.wet
        closed = self.barriers.closed(self.rectangles)
        if self.beyond is not None:
            closed[self.beyond] = 1
        return np.column_stack([self.wet, past_edge, closed * (1 - past_edge) * ~self.wet])

    def _past_edge(self) -> Floats:
        """The share of each cell. A road is on the map."""
        return np.zeros(len(self))

    @cached_property
    def under(self) -> Integers:
        """The cell of ground that holds each cell. Where there is no ground, each holds itself."""
        return np.arange(len(self))

    def density(self, belief: Floats) -> Floats:
        """A `belief` in a measure that does not grow with a cell's size: per km, if the map has lengths."""
        return belief if self.metres is None else 1000 * belief / self.metres.clip(min=1e-9)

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
        if as_coordinates(place, self.finder) is None:
            return self.finder.require(place, f"{role} node")
        return self.locate_typed(place, role)[1]

    def locate_typed(self, place: Any, role: str, reach: float = 0.0) -> tuple[Floats, int]:
        """Typed coordinates as the map's own, and their cell. Numbers that cannot be degrees are "x,y".

        reach: widens the map's margin.
        """
        pair = as_coordinates(place, self.finder)
        assert pair is not None
        try:
            plane = self.plane
            has_marks = isinstance(place, str) and bool(re.search("[NSns°]", place))
            may_be_degrees = plane.on_earth and max(map(abs, pair)) <= 180
            lat_lon = has_marks or plane.coordinates.degrees or may_be_degrees
            xy, node, problems = plane.locate(np.array([pair[::-1] if lat_lon else pair]), lat_lon, reach)
        except InputError as error:
            raise InputError(f"{role} {place} is not a node, and {error}") from None
        if problem := next(problems, None):
            raise InputError(f"{role}: {problem[1]}")
        return xy[0], int(node[0])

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
        if self.shows_reach:
            variables["unreached"] = (("node", "why"), self.unreached)
        return variables | hazard_variables(self.graph)
