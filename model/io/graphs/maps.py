"""Maps that are drawn as lines: OpenStreetMap extracts, and the lines of a GIS file."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from model.arrays import Floats, Integers
from model.errors import InputError
from model.graph import Coordinates, Geometry, Graph
from model.io.features import read_features
from model.io.graphs.coordinates import reference_system
from model.io.graphs.roads import street_name
from model.io.text import FilePath, read_bytes
from model.space.plane import WGS_84, Plane, geodesic

_NOT_WALKED = {"motorway", "motorway_link", "raceway", "bus_guideway", "busway", "rest_area", "services"}
_NOT_THERE = {"no", "proposed", "planned", "construction", "abandoned", "razed"}
_LAKES = {("natural", "water"), ("waterway", "riverbank"), ("landuse", "reservoir")}
_NAMES = ("name", "title", "ref")  # CalTopo has titles, and a road may have only its number
_TOUCH = 1.0  # metres: rounding parts lines that were drawn to touch by less than this


def read_osm(path: FilePath) -> Graph:
    """The ways that can be walked, and the water. Nodes keep their ids."""
    import osmium

    is_xml = read_bytes(path).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<")
    file = osmium.io.File(str(Path(path).resolve()), "osm" if is_xml else "pbf")
    try:
        ways, names, rivers, lakes = _ways(file)
        place = _places(file, [*ways, *rivers, *(shore for lake in lakes for shore in lake)])
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(f"{path}: expected an OpenStreetMap extract: {error!s:.200}") from None
    ids = np.array(sorted({node for way in ways for node in way} & place.keys()), np.int64)
    node = np.array([node for way in ways for node in way], np.int64)
    way = np.repeat(np.arange(len(ways)), list(map(len, ways)))
    known = np.isin(node, ids)  # an extract may cut a way off at its edge
    steps = np.flatnonzero((way[:-1] == way[1:]) & known[:-1] & known[1:])
    if not len(steps):
        raise InputError(
            f"{path}: has no ways that can be walked; expected ways with a highway tag, and their nodes"
        )

    def lines(parts: list[list[int]]) -> list[shapely.LineString]:
        drawn = ([place[node] for node in part if node in place] for part in parts)
        return [shapely.LineString(points) for points in drawn if len(points) > 1]

    areas = [shapely.build_area(shapely.union_all(lines(lake))) for lake in lakes]
    water = [*shapely.get_parts(areas), *lines(rivers)] if areas else lines(rivers)
    return _streets(
        segments=np.searchsorted(ids, np.column_stack([node[steps], node[steps + 1]])),
        line=way[steps],
        names=names,
        coordinates=Coordinates(np.array([place[node] for node in ids.tolist()]), True, WGS_84),
        ids=ids,
        water=shapely.GeometryCollection(water) if water else None,
    )


def _ways(file: Any) -> tuple[list[list[int]], list[str], list[list[int]], list[list[list[int]]]]:
    """As lists of nodes: the ways to walk, and then their names; the rivers; and the shores of each lake."""
    import osmium

    keys = osmium.filter.KeyFilter("highway", "natural", "waterway", "landuse")
    ways, names, rivers, lakes, members = [], [], [], [], []
    for item in osmium.FileProcessor(file, osmium.osm.WAY | osmium.osm.RELATION).with_filter(keys):
        tags = dict(item.tags)
        is_lake = not _LAKES.isdisjoint(tags.items()) and tags.get("water") not in (
            "stream",
            "ditch",
            "drain",
        )
        if item.is_relation():
            if is_lake:
                members.append([member.ref for member in item.members if member.type == "w"])
        elif _can_be_walked(tags):
            ways.append([node.ref for node in item.nodes])
            names.append(_name(tags))
        elif is_lake:
            lakes.append([[node.ref for node in item.nodes]])
        elif tags.get("waterway") in ("river", "canal") and tags.get("tunnel", "no") == "no":
            rivers.append([node.ref for node in item.nodes])
    shore = {way.id: [node.ref for node in way.nodes] for way in _with_ids(file, osmium.osm.WAY, members)}
    lakes += [[shore[way] for way in lake if way in shore] for lake in members]
    return ways, names, rivers, lakes


def _can_be_walked(tags: dict[str, str]) -> bool:
    """Private ways can: someone lost does not ask, and searchers may."""
    kind = tags.get("highway", "no")
    if kind in _NOT_THERE or tags.get("foot") == "no":
        return False
    return kind not in _NOT_WALKED or tags.get("foot") in ("yes", "designated", "permissive")


def _places(file: Any, ways: list[list[int]]) -> dict[int, tuple[float, float]]:
    """A pass of its own, since some files list their nodes after their ways."""
    import osmium

    return {node.id: (node.lon, node.lat) for node in _with_ids(file, osmium.osm.NODE, ways)}


def _with_ids(file: Any, kind: Any, groups: list[list[int]]) -> Any:
    """The file's objects of one kind, with at least those whose ids are in the groups."""
    import osmium

    ids = {number for group in groups for number in group}
    objects = osmium.FileProcessor(file, kind)
    if min(ids, default=0) < 0:  # an editor numbers new objects so, and the filter takes no such ids
        return objects
    return objects.with_filter(osmium.filter.IdFilter(ids))


def read_gis(path: FilePath, crs: str | None) -> Graph:
    """Lines, joined where they share a vertex or one ends on another. Those that only cross are not."""
    features = read_features(path)
    parts, feature = shapely.get_parts(features.shapes, return_index=True)
    is_line = (shapely.get_dimensions(parts) == 1) & (shapely.length(parts) > 0)
    if not is_line.any():
        raise InputError(f"{path}: has no lines; expected a line for each road or trail")
    if not is_line.all():
        warnings.warn(f"{path}: {(~is_line).sum():,} shape(s) are not lines, and are left out", stacklevel=2)
    degrees, crs = reference_system(str(path), features.crs, crs)
    features._replace(crs=crs).in_lon_lat()  # refuses a file with no crs, or whose numbers do not fit it
    points, line = shapely.get_coordinates(parts[is_line], return_index=True)
    flat = Plane(Graph([], [], coordinates=Coordinates(points, degrees, crs))).nodes
    vertex, line = _joined(flat, line)
    steps = np.flatnonzero(line[:-1] == line[1:])
    names = list(map(_name, features.properties))
    return _streets(
        segments=np.column_stack([vertex[steps], vertex[steps + 1]]),
        line=line[steps],
        names=[names[index] for index in feature[is_line]],
        coordinates=Coordinates(points, degrees, crs),
    )


def _name(properties: dict[str, Any]) -> str:
    given = {key.lower(): street_name(str(cell)) for key, cell in properties.items() if key.lower() in _NAMES}
    return next(filter(None, map(given.get, _NAMES)), "")


def _joined(points: Floats, line: Integers) -> tuple[Integers, Integers]:
    """Each line's vertices as positions in `points`, with one position for those that meet; and their lines.

    The end of a line that touches another between two vertices becomes a vertex of that one too.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    is_tip = (np.diff(line, prepend=-1) != 0) | (np.diff(line, append=-1) != 0)
    pairs = KDTree(points).query_pairs(_TOUCH, output_type="ndarray")
    meet = is_tip[pairs].any(axis=1) | (points[pairs[:, 0]] == points[pairs[:, 1]]).all(axis=1)
    _, group = connected_components(coo_array((np.ones(meet.sum()), pairs[meet].T), (len(points),) * 2))
    vertex = np.unique(group, return_index=True)[1][group]
    tips = np.unique(vertex[is_tip])
    steps = np.flatnonzero(line[:-1] == line[1:])
    segments = shapely.linestrings(np.stack([points[steps], points[steps + 1]], axis=1))
    tip, segment = shapely.STRtree(segments).query(shapely.points(points[tips]), "dwithin", _TOUCH)
    tip = tips[tip]
    after = steps[segment]
    between = (vertex[after] != tip) & (vertex[after + 1] != tip)
    order = np.argsort(np.hypot(*(points[tip] - points[after]).T))
    order = order[between[order]]
    return np.insert(vertex, after[order] + 1, tip[order]), np.insert(
        line, after[order] + 1, line[after[order]]
    )


def _streets(
    segments: Integers,
    line: Integers,
    names: Sequence[str],
    coordinates: Coordinates,
    ids: Integers | None = None,
    water: shapely.Geometry | None = None,
) -> Graph:
    """A road for each stretch of a line between junctions, leading both ways.

    segments: (segments, 2) positions in `coordinates`, line after line and in order along each.
    line: each segment's, as a position in `names`.
    ids: each point's label. Without them, the nodes are numbered from 1.
    """
    _, first = np.unique(np.sort(segments, axis=1) @ [len(coordinates.xy), 1], return_index=True)
    kept = np.sort(first[segments[first, 0] != segments[first, 1]])  # where lines overlap, there is one road
    tail, head = segments[kept].T
    line = line[kept]
    opens = np.bincount(segments[kept].ravel())[tail] != 2
    opens[1:] |= (tail[1:] != head[:-1]) | (line[1:] != line[:-1])
    opens[0] = True
    begin = np.flatnonzero(opens)
    stop = np.append(begin[1:], len(tail))
    nodes, ends = np.unique(np.column_stack([tail[begin], head[stop - 1]]), return_inverse=True)
    lon_lat = Plane(Graph([], [], coordinates=coordinates)).lon_lat(coordinates.xy)
    metres = geodesic(lon_lat[segments[kept].ravel()])[::2]
    return Graph(
        range(1, len(nodes) + 1) if ids is None else ids[nodes].tolist(),
        ends,
        length=np.add.reduceat(metres, begin),
        geometry=Geometry(
            np.append(0, stop + np.arange(len(stop)) + 1), coordinates.xy[np.insert(head, begin, tail[begin])]
        ),
        name=np.array(names, object)[line[begin]],
        coordinates=coordinates._replace(xy=coordinates.xy[nodes]),
        water=water,
    )
