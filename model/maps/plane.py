"""A map laid flat, in metres: for finding places, measuring as the crow flies, and drawing to scale."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np

from model.errors import InputError
from model.maps.map import Map
from model.maps.shapes import Ruler, road_lines
from model.support.arrays import Floats, Integers

WGS_84 = "EPSG:4326"
NO_COORDINATES = "the map has no coordinates; give its nodes x,y or lon,lat, in the graph or in `nodes_file=`"

_OFF_ROAD = 250.0  # metres from the nearest node, past which a place is more likely a slip than a place


def to_earth(crs: str, xy: Floats, direction: str = "FORWARD") -> Floats:
    """(points, 2) longitude and latitude in WGS 84 from coordinates in `crs`, or the "INVERSE"."""
    if crs == WGS_84:
        return xy
    return np.column_stack(_transformer(crs).transform(*xy.T, direction=direction))


@cache
def _transformer(crs: str) -> Any:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(crs, WGS_84, always_xy=True)
    except ProjError:
        raise InputError(f"the crs {crs!r:.80} is not one that PROJ can place on the Earth") from None


def geodesic(lon_lat: Floats) -> Floats:
    """The metres from each point to the next, on the Earth."""
    from pyproj import Geod

    return np.asarray(Geod(ellps="WGS84").inv(*lon_lat[:-1].T, *lon_lat[1:].T)[2])


class Plane:
    """Converts between a map's own coordinates, longitude and latitude, and a plane that is true to scale."""

    def __init__(self, graph: Map) -> None:
        if graph.coordinates is None:
            raise InputError(NO_COORDINATES)
        self.graph = graph
        self.coordinates = graph.coordinates
        self.on_earth = self.coordinates.on_earth
        self.in_metres = self.on_earth or graph.roads.length is not None  # else in the map's own units

    def lon_lat(self, xy: Floats) -> Floats:
        """(points, 2) longitude, within ±180°, and latitude in WGS 84, from the map's own coordinates."""
        lon, lat = to_earth(self._crs, xy).T
        return np.column_stack([np.where(np.abs(lon) > 180, (lon + 180) % 360 - 180, lon), lat])

    def from_lon_lat(self, lon_lat: Floats) -> Floats:
        return to_earth(self._crs, lon_lat, direction="INVERSE")

    def flat(self, xy: Floats) -> Floats:
        """(points, 2) on the plane, from the map's own coordinates."""
        return np.column_stack(self._projection(*self.lon_lat(xy).T)) if self.on_earth else xy * self._unit

    def unflat(self, points: Floats) -> Floats:
        """(points, 2) in the map's own coordinates, from the plane."""
        if not self.on_earth:
            return points / self._unit
        return self.from_lon_lat(np.column_stack(self._projection(*points.T, inverse=True)))

    @property
    def on_roads(self) -> Floats:
        """The first of `nodes`: all but the cells of any open ground."""
        return self.nodes

    @cached_property
    def nodes(self) -> Floats:
        """(nodes, 2) on the plane."""
        return self.flat(self.coordinates.xy)

    def nearest(self, points: Floats) -> tuple[Floats, Integers]:
        """How far each point on the plane is from a node, and from which."""
        return self._tree.query(np.nan_to_num(points, nan=1e12, posinf=1e12, neginf=-1e12))  # type: ignore[no-any-return]

    def around(self, points: Floats, radius: float) -> Integers:
        """The nodes within `radius` of any of these points on the plane, in order."""
        return np.unique(self.pairs(points, radius)[1])

    def pairs(self, points: Floats, radius: float) -> tuple[Integers, Integers]:
        """Each pair of one of these points on the plane and a node within `radius` of it."""
        found = self._tree.query_ball_point(points, radius * (1 + 1e-9))
        point = np.repeat(np.arange(len(points)), list(map(len, found)))
        return point, np.concatenate([[], *found]).astype(np.int64)

    def locate(
        self, places: Floats, lon_lat: bool, reach: Floats | float = 0.0
    ) -> tuple[Floats, Integers, Iterator[tuple[int, str]]]:
        """Places in the map's own coordinates, the node nearest each, and which lie off the map and how.

        A place is on the map if anything within its `reach` is.
        """
        convert = self.from_lon_lat if lon_lat else np.asarray
        distance, node = self.nearest(self.flat(xy := convert(places)))

        def problem(index: int) -> str:
            swapped = self.nearest(self.flat(convert(places[[index], ::-1])))[0][0] <= self.margin
            hint = "check the numbers and their signs"
            if swapped:
                hint = f"{'latitude and longitude' if lon_lat else 'x and y'} seem to be swapped"
            shown = ",".join(f"{value:.10g}" for value in places[index, :: -1 if lon_lat else 1])
            return f"the place {shown} is off the map, {self._describe(distance[index])} from it; {hint}"

        far = np.flatnonzero(distance > self.margin + np.nan_to_num(reach)).tolist()
        return xy, node, ((index, problem(index)) for index in far)

    @property
    def margin(self) -> float:
        """How far from every node a place may be, and still be on the map."""
        return self.longest_road / 2 + (_OFF_ROAD if self.in_metres else self.longest_road / 2)

    def _describe(self, distance: float) -> str:
        if not self.in_metres:
            return f"{distance:,.4g} units"
        if distance > 1e6:  # the plane is no longer true to scale
            return "over 1,000 km"
        return f"{distance:,.0f} m" if distance < 10_000 else f"{distance / 1000:,.0f} km"

    @cached_property
    def longest_road(self) -> float:
        """From end to end, on the plane."""
        near, far = self.nodes[self.graph.roads.ends.T]
        return float(np.hypot(*(far - near).T).max(initial=0))

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.on_roads, balanced_tree=False)

    @property
    def _crs(self) -> str:
        if not self.on_earth:
            raise InputError(
                "the map's x and y are planar and it names no crs, so it has no latitudes and longitudes; "
                "give places as x,y, or name the map's system with `crs=`"
            )
        return self.coordinates.crs or WGS_84

    @cached_property
    def _projection(self) -> Any:
        """Stereographic, about the map's middle: 500 km from there, it is true to 0.2%."""
        from pyproj import Proj

        xy = self.coordinates.xy[np.append(self.graph.roads.ends, 0)]  # ground does not move the middle
        lon, lat = self.lon_lat(xy[[np.abs(xy - np.median(xy, axis=0)).sum(axis=1).argmin()]])[0]
        return Proj(proj="stere", lon_0=lon, lat_0=lat, ellps="WGS84")

    @cached_property
    def _unit(self) -> float:
        """Metres in a unit of planar coordinates: 1, unless the roads' lengths are far from agreeing."""
        length = self.graph.roads.length
        drawn = 0.0 if length is None or not len(length) else Ruler(road_lines(self.graph)).lengths.sum()
        ratio = float(np.sum(length) / drawn) if length is not None and drawn else 1.0
        return 1.0 if 0.8 < ratio < 2 or ratio == 0 else ratio
