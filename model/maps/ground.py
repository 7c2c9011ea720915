"""Open ground: a grid of rectangles under a map's roads, fine near the start and coarse far from it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

import numpy as np

from model.errors import InputError
from model.maps.barriers import Barriers, single_parts
from model.maps.map import Map
from model.maps.plane import Plane
from model.maps.raster import Raster
from model.maps.raster_layout import lay_out_raster
from model.maps.roads import RoadSpace
from model.maps.space import NO_FIXES, Cover, MapSpace
from model.support.arrays import Flags, Floats, Integers

BEYOND = "beyond"
NO_GROUND = -1
_OFF_ROADS = 0.3  # the share of a start that is on the ground

_ON_ROAD = 50.0  # metres from a road's node, within which a place means the road
_STRIP = 40.0  # metres
_LABEL = re.compile(r"(?P<lat>\d+\.\d+)[NS](?P<lon>\d+\.\d+)[EW]|x(?P<x>-?\d+\.\d+)y(?P<y>-?\d+\.\d+)")


class GroundPlane(Plane):
    """A plane on which a place that is far from every road means the ground there."""

    def __init__(self, graph: Map, raster: Raster) -> None:
        super().__init__(graph)
        self._raster = raster
        self.barriers = Barriers(self)

    def nearest(self, points: Floats) -> tuple[Floats, Integers]:
        distance, node = super().nearest(points)
        cell = self._raster.holding(points)
        off_road = (distance > _ON_ROAD) & (cell != self._raster.beyond)
        beside = self.beside(points[off_road])
        node[off_road] = np.where(beside == NO_GROUND, cell[off_road], beside)
        return np.where(off_road, 0, distance), node

    def beside(self, points: Floats) -> Integers:
        """The cell of ground that someone at each point is on, or steps onto.

        A cell that a barrier cuts lies on its centre's side. So this is the nearest cell, of the point's own
        and the eight around it, whose centre is not barred from it; or NO_GROUND.
        """
        raster = self._raster
        cell = raster.holding(points)
        cut = np.flatnonzero(cell != raster.beyond)
        cut = cut[self.barriers.barred(points[cut], self.nodes[cell[cut]])]
        if not len(cut):
            return cell
        around = [raster.neighbours(east, north) for east in (-1, 0, 1) for north in (-1, 0, 1)]
        near = np.column_stack(around)[cell[cut] - raster.first]
        near = np.where(near < 0, cell[cut, None], raster.first + near)
        tails = points[cut].repeat(len(around), axis=0)
        heads = self.nodes[near.ravel()]
        metres = np.where(self.barriers.barred(tails, heads), np.inf, np.hypot(*(heads - tails).T))
        metres = metres.reshape(near.shape)
        nearest = near[np.arange(len(cut)), metres.argmin(axis=1)]
        cell[cut] = np.where(np.isfinite(metres).any(axis=1), nearest, NO_GROUND)
        return cell

    @property
    def on_roads(self) -> Floats:
        return self.nodes[: self._raster.first]


class Ground(MapSpace):
    """A space whose last cells are those of a grid, and then `beyond`, which has no place."""

    raster: Raster

    @cached_property
    def plane(self) -> GroundPlane:
        return GroundPlane(self.graph, self.raster)

    @cached_property
    def barriers(self) -> Barriers:
        return self.plane.barriers

    @cached_property
    def wet(self) -> Flags:
        return np.pad(self.barriers.in_water(self.raster.centres()), (self.raster.first, 1))

    def _past_edge(self) -> Floats:
        share = (self.square_metres > 0).astype(float)
        cells, within = self._covered(self.barriers.edge)
        share[cells] -= within
        share[self.raster.beyond] = share.any()
        return share

    @cached_property
    def rectangles(self) -> Floats:
        return np.pad(self.raster.rectangles(), [(self.raster.first, 1), (0, 0)], constant_values=np.nan)

    @cached_property
    def square_metres(self) -> Floats:
        return np.nan_to_num((self.rectangles[:, 2:] - self.rectangles[:, :2]).prod(axis=1))

    @cached_property
    def under(self) -> Integers:
        return self.raster.holding(self.plane.nodes)

    def density(self, belief: Floats) -> Floats:
        """Per km², with a road as the strip that a searcher sees from it. That of `beyond` is 0."""
        assert self.metres is not None
        area = self.square_metres + _STRIP * self.metres
        return 1e6 * belief / np.where(area > 0, area, np.inf)

    def holding(self, points: Floats) -> Integers:
        distance, cell = self.plane.nearest(points)
        return np.where(distance > _ON_ROAD, self.raster.beyond, cell)

    def around(self, point: Floats, radius: float) -> Cover:
        import shapely

        circle = shapely.Point(point).buffer(radius, quad_segs=32)
        return self._with_ground(super().around(point, radius), circle)

    def inside(self, polygon: Any) -> Cover:
        return self._with_ground(super().inside(polygon), polygon)

    def _with_ground(self, roads: Cover, area: Any) -> Cover:
        ground = self._covered(area)
        if self.wet[ground.cell].any():
            ground = self._with_banks(ground, area)
        return Cover(*map(np.append, roads, ground))

    def _with_banks(self, ground: Cover, area: Any) -> Cover:
        """The dry part of a cell whose centre is in water belongs to the cell on that bank."""
        import shapely

        wet = ground.cell[self.wet[ground.cell]]
        pieces = shapely.intersection(area, shapely.box(*self.rectangles[wet].T))
        banks, piece = shapely.get_parts(shapely.difference(pieces, self._lakes), return_index=True)
        square_metres = shapely.area(banks)
        dry = square_metres > 0
        ashore = self.plane.beside(shapely.get_coordinates(shapely.point_on_surface(banks[dry])))
        own = wet[piece[dry]]
        moved = np.bincount(np.where(ashore == NO_GROUND, own, ashore), square_metres[dry], len(self))
        moved -= np.bincount(own, square_metres[dry], len(self))
        share = np.bincount(ground.cell, ground.share, len(self)) + moved / self.square_metres.clip(min=1)
        cells = np.flatnonzero(share > 1e-9)
        return Cover(cells, share[cells].clip(max=1))

    @cached_property
    def _lakes(self) -> Any:
        """All the water that has an area."""
        import shapely

        parts = single_parts([self.barriers.water])
        return shapely.union_all(shapely.make_valid(parts[shapely.area(parts) > 0], method="structure"))

    def _covered(self, area: Any) -> Cover:
        """The cells of ground that an `area` covers."""
        import shapely

        bounds = np.array(area.bounds)
        near = (self.rectangles[:, :2] < bounds[2:]) & (self.rectangles[:, 2:] > bounds[:2])
        cells = np.flatnonzero(near.all(axis=1))
        boxes = shapely.box(*self.rectangles[cells].T)
        shapely.prepare(area)
        share = shapely.contains(area, boxes).astype(float)
        cut = shapely.intersects(area, boxes) & (share == 0)
        share[cut] = shapely.area(shapely.intersection(area, boxes[cut])) / self.square_metres[cells[cut]]
        return Cover(cells[share > 0], share[share > 0].clip(max=1))

    def variables(self) -> dict[str, tuple[Any, ...]]:
        corners = np.stack(np.meshgrid(self.raster.x, self.raster.y), axis=-1)
        xy = self.plane.unflat(corners.reshape(-1, 2)).reshape(corners.shape)
        return super().variables() | {
            "square_metres": ("node", self.square_metres),
            "ground_xy": (("ground_row", "ground_column", "axis"), xy),
        }


class GroundSpace(Ground, RoadSpace):
    """A map's roads, cut into cells of `cell_length` metres, and the ground under and around them.

    The ground reaches `reach` metres past the `starts`, which are (starts, 2) in the map's own coordinates.
    With none, it reaches that far past the map. Its cells are narrow near the `fixes` too: (fixes, 3) places
    in the map's own coordinates, each with its radius in metres.
    """

    def __init__(
        self, map: Map, starts: Floats | None, reach: float, cell_length: float, fixes: Floats = NO_FIXES
    ) -> None:
        super().__init__(map, cell_length)
        if BEYOND in map.position:
            raise InputError(
                f"the map has a node called {BEYOND}, which is the name for off the ground; rename it"
            )
        roads = self.graph
        plane = Plane(roads)
        self.starts = starts
        self.fixes = fixes
        self._reach = reach
        self.raster = self._raster_for(plane, fixes)
        xy = plane.unflat(self.raster.centres())
        self.graph = roads.replace(
            labels=[*roads.labels, *_labels(plane, xy), BEYOND],
            coordinates=plane.coordinates._replace(xy=np.vstack([plane.coordinates.xy, xy, [np.nan] * 2])),
        )
        self._on_road = roads.aliases
        self.graph.aliases = self._holding_label

    def with_fixes(self, fixes: Floats) -> GroundSpace:
        if np.array_equal(fixes, self.fixes, equal_nan=True):
            return self
        raster = self._raster_for(self.plane, fixes)
        if np.array_equal(raster.x, self.raster.x) and np.array_equal(raster.y, self.raster.y):
            return self
        return GroundSpace(self.map, self.starts, self._reach, self.cell_length, fixes)

    def _raster_for(self, plane: Plane, fixes: Floats) -> Raster:
        starts = None if self.starts is None else plane.flat(self.starts)
        flat_fixes = np.column_stack([plane.flat(fixes[:, :2]), fixes[:, 2]])
        return lay_out_raster(plane.on_roads, starts, self._reach, flat_fixes)

    @cached_property
    def weights(self) -> Floats:
        """Every metre of road is as likely, and so is every square metre of dry ground within the map."""
        roads = self.plane.on_roads
        spanned = (self.rectangles[:, :2] <= roads.max(axis=0)) & (
            self.rectangles[:, 2:] >= roads.min(axis=0)
        )
        area = self.square_metres * spanned.all(axis=1) * ~self.wet
        on_ground = area / (area.sum() or 1)
        return np.asarray((1 - _OFF_ROADS) * self.metres / self.metres.sum() + _OFF_ROADS * on_ground)

    @cached_property
    def nearest_road(self) -> Integers:
        """For each cell, the nearest that is a piece of road; but `beyond` is its own."""
        nearest = Plane.nearest(self.plane, self.raster.centres())[1]
        return np.concatenate([np.arange(self.raster.first), nearest, [self.raster.beyond]])

    def partly_off_roads(self, belief: Floats) -> Floats:
        """A starting `belief`, with part of each road's put on the ground there, unless that has some."""
        roads = np.flatnonzero(belief[: self.raster.first] * ~self.barriers.off_level[: self.raster.first])
        beside = np.arange(len(self))
        ground = self.plane.beside(self.plane.nodes[roads])
        beside[roads] = np.where(ground == NO_GROUND, roads, ground)
        moved = _OFF_ROADS * belief * (belief[beside] == 0)
        return np.asarray(belief - moved + np.bincount(beside, moved, len(self)))

    def variables(self) -> dict[str, tuple[Any, ...]]:
        starts = {} if self.starts is None else {"ground_start_xy": (("ground_start", "axis"), self.starts)}
        fixes = {"ground_fix": (("ground_fixes", "xy_and_radius"), self.fixes)} if len(self.fixes) else {}
        return super().variables() | starts | fixes

    def _holding_label(self, label: str) -> int | None:
        """A label says where its cell is, so one from other ground finds the cell that holds that place."""
        match = _LABEL.fullmatch(label)
        if not match or bool(match["lat"]) != self.plane.on_earth:
            return self._on_road(label) if self._on_road else None
        if self.plane.on_earth:
            lat = float(match["lat"]) * (-1 if "S" in label else 1)
            lon = float(match["lon"]) * (-1 if "W" in label else 1)
            xy = self.plane.from_lon_lat(np.array([[lon, lat]]))
        else:
            xy = np.array([[float(match["x"]), float(match["y"])]])
        return int(self.raster.holding(self.plane.flat(xy))[0])


def _labels(plane: Plane, xy: Floats) -> list[str]:
    """Such as 48.4102N15.6011E."""
    if not plane.on_earth:
        return [f"x{x:z.4f}y{y:z.4f}" for x, y in xy.tolist()]
    return [
        f"{abs(lat):.4f}{'N' if lat >= 0 else 'S'}{abs(lon):.4f}{'E' if lon >= 0 else 'W'}"
        for lon, lat in plane.lon_lat(xy).tolist()
    ]
