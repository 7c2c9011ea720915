"""An OpenStreetMap extract as a map."""

from __future__ import annotations

import bz2
import gzip
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby, islice, repeat
from typing import Any, NamedTuple

import numpy as np
import osmium
import shapely

from model.errors import InputError
from model.io.graphs.hazards import Shape, with_hazards
from model.io.graphs.streets import build_streets, line_name
from model.io.graphs.tags import HAZARD_KEYS, Hazard, as_tags, meaning
from model.io.text import MAX_MEGABYTES, FilePath, as_path, read_bytes
from model.maps.map import Coordinates, Map
from model.maps.plane import WGS_84

WITH_NODES = "from Overpass, ask for [out:xml] and end the query with (._;>;); out;"

_PACKED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_AREAS = (Hazard.LAKE, Hazard.PREMISES)

NodeIds = list[int]  # of one of OpenStreetMap's ways


class _Extract(NamedTuple):
    roads: list[NodeIds]
    names: list[str]  # of the roads
    marks: list[int]
    hazards: list[tuple[Hazard, list[NodeIds]]]  # an area's outline may be in several ways
    buildings: list[str]  # the outlines of most, as well-known binary
    place: dict[int, tuple[float, float]]  # the longitude and latitude of those ways' nodes


def read_osm(path: FilePath) -> Map:
    """The ways that can be walked, the water and the hazards. Nodes keep their ids."""
    data = _unpacked(path)
    is_xml = data[:1000].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<")
    try:
        file = osmium.io.FileBuffer(data, "osm" if is_xml else "pbf")
        extract = _read_extract(file)
        bounds = _bounds(file)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(f"{path}: expected an OpenStreetMap extract: {error!s:.200}") from None
    node = np.fromiter(chain(*extract.roads), np.int64)
    way = np.repeat(np.arange(len(extract.roads)), list(map(len, extract.roads)))
    ids = np.intersect1d(node, np.fromiter(extract.place, np.int64))
    known = np.isin(node, ids)
    steps = np.flatnonzero((way[:-1] == way[1:]) & known[:-1] & known[1:] & (node[:-1] != node[1:]))
    if not len(steps):
        expected = f"expected ways with a highway tag, and their nodes ({WITH_NODES})"
        raise InputError(f"{path}: has no ways that can be walked; {expected}")
    _tell_of_missing_nodes(path, extract)
    graph = build_streets(
        segments=np.searchsorted(ids, np.column_stack([node[steps], node[steps + 1]])),
        line=way[steps],
        names=extract.names,
        marks=extract.marks,
        coordinates=Coordinates(np.array([extract.place[node] for node in ids.tolist()]), True, WGS_84),
        ids=ids,
    )
    return with_hazards(graph, _shapes(extract), bounds, complete=True)


def _unpacked(path: FilePath) -> bytes:
    unpack = _PACKED.get(as_path(path).suffix.lower())
    if unpack is None:
        return read_bytes(path)
    try:
        with unpack(as_path(path)) as file:
            data: bytes = file.read((MAX_MEGABYTES << 20) + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > MAX_MEGABYTES << 20:
        raise InputError(
            f"{path}: unpacks to more than the limit of {MAX_MEGABYTES} MiB; save it as .osm.pbf"
        )
    return data


def _read_extract(file: osmium.io.FileBuffer) -> _Extract:
    """In several passes, since a file may list its objects in any order.

    osmium's filter of ids would be quicker, but takes a gigabyte for today's ids and refuses negative ones.
    """
    found = _Extract([], [], [], [], [], {})
    keys = osmium.filter.KeyFilter("highway", *HAZARD_KEYS)
    locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
    locations.ignore_errors()
    with osmium.io.Reader(file, osmium.osm.NODE) as nodes:
        osmium.apply(nodes, locations)
    outlines = osmium.geom.WKBFactory()
    for way in _objects(file, osmium.osm.WAY, keys).with_filter(locations):
        # Most ways of a town are buildings, and osmium draws those five times as fast, if it has their nodes.
        if way.tags.get("building", "no") != "no" and "highway" not in way.tags and way.is_closed():
            with suppress(osmium.InvalidLocationError, RuntimeError):
                found.buildings.append(outlines.create_linestring(way))
                continue
        tags = dict(islice(way.tags, len(way.tags)))  # osmium is slow to find the end itself
        is_road, marks, hazard = meaning(as_tags(tags))
        if is_road:
            found.roads.append(_nodes(way))
            found.names.append(line_name(tags))
            found.marks.append(marks)
        if hazard:
            found.hazards.append((hazard, [_nodes(way)]))
    in_parts = [
        (hazard, [member.ref for member in relation.members if member.type == "w"])
        for relation in _objects(file, osmium.osm.RELATION, keys)
        if (hazard := meaning(as_tags(dict(relation.tags))).hazard) in _AREAS
    ]
    if parts := {way for _, ways in in_parts for way in ways}:
        outline = {way.id: _nodes(way) for way in _objects(file, osmium.osm.WAY) if way.id in parts}
        found.hazards.extend(
            (hazard, [outline[way] for way in ways if way in outline]) for hazard, ways in in_parts
        )
    used = set(chain(*found.roads, *(way for _, ways in found.hazards for way in ways)))
    found.place.update(
        (node.id, (node.lon, node.lat)) for node in _objects(file, osmium.osm.NODE) if node.id in used
    )
    return found


def _objects(file: osmium.io.FileBuffer, kind: Any, keys: Any = None) -> Any:
    objects = osmium.FileProcessor(file, kind)
    return objects.with_filter(keys) if keys else objects


def _nodes(way: Any) -> NodeIds:
    return [node.ref for node in way.nodes]


def _bounds(file: osmium.io.FileBuffer) -> Shape:
    with osmium.io.Reader(file, osmium.osm.NOTHING) as reader:
        box = reader.header().box()
    if not box.valid() or not box.size():
        return None
    return shapely.box(box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat)


def _tell_of_missing_nodes(path: FilePath, extract: _Extract) -> None:
    """An extract may cut a few ways off at its edge."""
    ways = [*extract.roads, *(way for _, ways in extract.hazards for way in ways)]
    if cut := sum(not all(node in extract.place for node in way) for way in ways):
        count = len(ways) + len(extract.buildings)
        warnings.warn(
            f"{path}: {cut:,} of {count:,} ways have nodes that are missing from the file, and those "
            f"stretches are left out; to have them, save the extract with complete ways ({WITH_NODES})",
            stacklevel=2,
        )


def _shapes(extract: _Extract) -> Iterator[tuple[Hazard, Shape]]:
    """A way breaks where its nodes are missing."""
    points, outline = shapely.get_coordinates(shapely.from_wkb(extract.buildings), return_index=True)
    if len(points):
        yield from zip(
            repeat(Hazard.PREMISES), shapely.polygons(shapely.linearrings(points, indices=outline))
        )
    place = extract.place
    for hazard, ways in extract.hazards:
        runs = (list(run) for way in ways for is_known, run in groupby(way, place.__contains__) if is_known)
        lines = [[place[node] for node in run] for run in runs if len(set(run)) > 1]
        if len(lines) == 1 and hazard in _AREAS and len(lines[0]) > 3 and lines[0][0] == lines[0][-1]:
            yield hazard, shapely.polygons(lines[0])
        elif hazard in _AREAS and lines:
            yield hazard, shapely.MultiLineString(lines)
        else:
            yield from ((hazard, shapely.linestrings(line)) for line in lines)
