"""A belief on a map as GeoJSON, for a GIS or a web map."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import orjson

from experiments.report.marks import MARK
from experiments.report.storage import whole_file
from model.arrays import Floats
from model.graph import Graph
from model.io.text import FilePath
from model.space.plane import Plane
from model.space.shapes import road_lines


def geojson_points(plane: Plane, xy: Floats) -> Floats:
    """Longitude and latitude, as GeoJSON requires (RFC 7946), to a centimetre; failing that, x and y."""
    if plane.on_earth:
        return plane.lon_lat(xy).round(7)
    warnings.warn("the map names no crs, so the GeoJSON holds its own x and y, not degrees", stacklevel=2)
    return np.ascontiguousarray(xy)


def save_belief_geojson(graph: Graph, belief: Floats, path: FilePath, about: Mapping[str, Any]) -> None:
    """A line for each piece of road or, on a map without lengths, a point for each node."""
    head = orjson.dumps({"type": "FeatureCollection", **about})[:-1]
    with whole_file(path) as draft, draft.open("wb") as file:
        file.write(head + b',"features":[')
        for index, (kind, points, properties) in enumerate(_features(graph, belief)):
            geometry = {"type": kind, "coordinates": points}
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            file.write(
                (b",\n" if index else b"\n") + orjson.dumps(feature, option=orjson.OPT_SERIALIZE_NUMPY)
            )
        file.write(f'\n], "generator": "{MARK}"}}\n'.encode())


def _features(graph: Graph, belief: Floats) -> Iterator[tuple[str, Floats, dict[str, Any]]]:
    plane, labels, ends = Plane(graph), list(map(str, graph.labels)), graph.roads.ends
    start, bends = road_lines(graph)
    points = geojson_points(plane, np.concatenate([bends, plane.coordinates.xy]))
    touching: Any = np.zeros(len(graph))  # the metres of road at each node
    if graph.roads.length is not None:
        # A node's probability is shared among its roads, by their lengths.
        length = np.maximum(graph.roads.length, 1e-6)
        touching = np.bincount(ends.ravel(), length.repeat(2), len(graph))
        per_metre = (belief[ends] / touching[ends]).sum(axis=1)
        columns = (ends[:, 0], ends[:, 1], start[:-1], start[1:], length, per_metre)
        for near, far, first, last, metres, density in zip(*(c.tolist() for c in columns), strict=True):
            about = {"from": labels[near], "to": labels[far], "probability": density * metres}
            yield (
                "LineString",
                points[first:last],
                about | {"metres": round(metres, 2), "per_km": 1000 * density},
            )
    for node in np.flatnonzero(touching == 0):
        yield "Point", points[len(bends) + node], {"node": labels[node], "probability": belief[node]}
