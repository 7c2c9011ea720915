"""Beliefs and shapes on a map as GeoJSON (RFC 7946), for a GIS or a web map."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import orjson
import shapely
from shapely.affinity import translate

from experiments.report.protection import MARK
from experiments.report.storage import whole_file
from model.io.text import FilePath
from model.maps.plane import Plane
from model.maps.shapes import road_lines
from model.maps.space import MapSpace
from model.maps.summary import regions
from model.support.arrays import Floats

Geometry = dict[str, Any]
Feature = tuple[Geometry, dict[str, Any]]  # and its properties

_MOST_CELLS = 8000  # about 3 MB, which a web map still opens
_AREA_COLOURS = ("#d55e00", "#e69f00")  # of the 50% and the 90% areas


def geojson_geometry(plane: Plane, shape: Floats | shapely.Geometry) -> Geometry:
    """From a line's (points, 2), or shapely's polygons, in the map's own coordinates."""
    if isinstance(shape, np.ndarray):
        points = _positions(plane, shape)
        return _cut_line(points) if plane.on_earth else {"type": "LineString", "coordinates": points.tolist()}
    return _area(plane, shapely.transform(shape, lambda xy: _positions(plane, xy)))


def _positions(plane: Plane, xy: Floats) -> Floats:
    """Longitude and latitude, to a centimetre; failing that, x and y."""
    if plane.on_earth:
        return plane.lon_lat(xy).round(7)
    warnings.warn("the map names no crs, so the GeoJSON holds its own x and y, not degrees", stacklevel=1)
    return np.ascontiguousarray(xy)


def _cut_line(lon_lat: Floats) -> Geometry:
    """A line that crosses the 180th meridian is cut there, or a map would draw it round the globe."""
    parts = [lon_lat[:1].tolist()]
    for lon, lat in lon_lat[1:].tolist():
        last_lon, last_lat = parts[-1][-1]
        if abs(lon - last_lon) > 180:
            edge = 180.0 if last_lon > 0 else -180.0
            fraction = (edge - last_lon) / (lon + 2 * edge - last_lon or 1)
            crossing = round(last_lat + fraction * (lat - last_lat), 7)
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append([lon, lat])
    if len(parts) == 1:
        return {"type": "LineString", "coordinates": parts[0]}
    return {"type": "MultiLineString", "coordinates": parts}


def _area(plane: Plane, area: shapely.Geometry) -> Geometry:
    """From polygons of positions: cut at the 180th meridian, with their outer rings anticlockwise."""
    west, _, east, _ = area.bounds
    if plane.on_earth and east - west > 180:
        whole = shapely.make_valid(
            shapely.transform(area, lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]]))
        )
        before = whole.intersection(shapely.box(0, -90, 180, 90))
        after = translate(whole.intersection(shapely.box(180, -90, 360, 90)), -360)
        area = shapely.MultiPolygon([part for part in shapely.get_parts([before, after]) if part.area])
    return dict(shapely.geometry.mapping(area.normalize().reverse()))


def save_belief_geojson(space: MapSpace, belief: Floats, path: FilePath, about: Mapping[str, Any]) -> None:
    """A line for each piece of road or, on a map without lengths, a point for each node.

    With open ground, the areas that hold 50% and 90% come first. Then come the densest cells, those of ground
    as polygons. A `path` that ends in .areas.geojson gets the two areas alone.
    """
    features = _roads(space, belief)
    if space.raster is not None:
        count = 0 if str(path).lower().endswith(".areas.geojson") else _MOST_CELLS
        densest = np.argsort(-space.density(belief)[: space.raster.beyond], kind="stable")[:count]
        listed = np.zeros(len(space))
        listed[densest] = belief[densest]
        about = {**about, "beyond": float(belief[-1]), "unlisted": float((belief - listed)[:-1].sum())}
        features = chain(_areas(space, belief), _ground(space, listed), _roads(space, listed))
    head = orjson.dumps({"type": "FeatureCollection", **about})[:-1]
    with whole_file(path) as draft, draft.open("wb") as file:
        file.write(head + b',"features":[')
        for index, (geometry, properties) in enumerate(features):
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            file.write(b",\n" if index else b"\n")
            file.write(orjson.dumps(feature, option=orjson.OPT_SERIALIZE_NUMPY))
        file.write(f'\n], "generator": "{MARK}"}}\n'.encode())


def _areas(space: MapSpace, belief: Floats) -> Iterator[Feature]:
    """With the `title` and `stroke` that web maps show. They overlap the cells, so have no `probability`."""
    for region, colour in zip(regions(space, belief), _AREA_COLOURS, strict=True):
        if not region.shape.is_empty:
            about = {
                "title": f"Holds {region.probability:.0%}",
                "level": region.level,
                "holds": region.probability,
            }
            shape = shapely.transform(region.shape, space.plane.unflat)
            yield (
                geojson_geometry(space.plane, shape),
                about | {"stroke": colour, "fill": colour, "fill-opacity": 0.2},
            )


def _ground(space: MapSpace, belief: Floats) -> Iterator[Feature]:
    plane = space.plane
    density = space.density(belief).astype(np.float32)  # fewer digits
    cells = np.flatnonzero(space.square_metres * belief)
    corners = space.rectangles[cells][:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2)
    rings = _positions(plane, plane.unflat(corners)).reshape(-1, 5, 2)
    crosses = plane.on_earth & (np.ptp(rings[:, :, 0], axis=1) > 180)
    for cell, ring, cut in zip(cells, rings, crosses, strict=True):
        geometry = _area(plane, shapely.Polygon(ring)) if cut else {"type": "Polygon", "coordinates": [ring]}
        about = {"node": space.graph.labels[cell], "probability": belief[cell]}
        about |= {"square_metres": round(space.square_metres[cell]), "per_km2": density[cell]}
        yield geometry, about


def _roads(space: MapSpace, belief: Floats) -> Iterator[Feature]:
    """And the nodes that no road with a length touches."""
    graph = space.graph
    plane = space.plane
    labels = list(map(str, graph.labels))
    touching: Any = np.zeros(len(graph))  # the metres of road at each node
    if graph.roads.length is not None:
        # A node's probability is shared among its roads, by their lengths.
        ends = graph.roads.ends
        length = np.maximum(graph.roads.length, 1e-6)
        touching = np.bincount(ends.ravel(), length.repeat(2), len(graph))
        per_metre = (belief[ends] / touching[ends]).sum(axis=1)
        start, bends = road_lines(graph)
        points = _positions(plane, bends)
        may_cross = plane.on_earth and np.ptp(points[:, 0]) > 180
        columns = (ends[:, 0], ends[:, 1], start[:-1], start[1:], length, per_metre)
        for near, far, first, last, metres, density in zip(*(c.tolist() for c in columns), strict=True):
            line = points[first:last]
            about = {"from": labels[near], "to": labels[far], "probability": density * metres}
            about |= {"metres": round(metres, 2), "per_km": 1000 * density}
            if density or space.raster is None:
                yield _cut_line(line) if may_cross else {"type": "LineString", "coordinates": line}, about
    nodes = np.flatnonzero(touching == 0)
    if space.raster is not None:
        nodes = nodes[(nodes < space.raster.first) & (belief[nodes] > 0)]
    for node, point in zip(nodes, _positions(plane, plane.coordinates.xy[nodes]), strict=True):
        yield {"type": "Point", "coordinates": point}, {"node": labels[node], "probability": belief[node]}
