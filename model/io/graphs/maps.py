"""Maps that are drawn as lines: OpenStreetMap extracts, and the lines of a GIS file."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import osmium
import shapely

from model.errors import InputError
from model.io.features import read_features
from model.io.graphs.coordinates import reference_system
from model.io.graphs.roads import street_name
from model.io.text import FilePath, read_bytes
from model.maps.map import Coordinates, Geometry, Map
from model.maps.plane import WGS_84, Plane, geodesic
from model.support.arrays import Floats, Integers, starts

_NOT_WALKED = {"motorway", "motorway_link", "raceway", "bus_guideway", "busway", "rest_area", "services"}
_NOT_THERE = {"no", "proposed", "planned", "construction", "abandoned", "razed"}
_LAKES = {("natural", "water"), ("waterway", "riverbank"), ("landuse", "reservoir")}
_NAMES = ("name", "title", "ref")  # CalTopo has titles, and a road may have only its number
_TOUCH = 1.0  # metres: rounding parts lines that were drawn to touch by less than this


NodeIds = list[int]  # of one of OpenStreetMap's ways


class _Extract(NamedTuple):
    roads: list[NodeIds]
    names: list[str]  # of the roads
    rivers: list[NodeIds]
    lakes: list[list[NodeIds]]  # the shores of each
    place: dict[int, tuple[float, float]]  # the longitude and latitude of those ways' nodes


def read_osm(path: FilePath) -> Map:
    """The ways that can be walked, and the water. Nodes keep their ids."""
    is_xml = read_bytes(path).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<")
    try:
        extract = _read_extract(osmium.io.File(str(Path(path).resolve()), "osm" if is_xml else "pbf"))
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(f"{path}: expected an OpenStreetMap extract: {error!s:.200}") from None
    node = np.fromiter(chain(*extract.roads), np.int64)
    way = np.repeat(np.arange(len(extract.roads)), list(map(len, extract.roads)))
    ids = np.intersect1d(node, np.fromiter(extract.place, np.int64))
    known = np.isin(node, ids)  # an extract may cut a way off at its edge
    steps = np.flatnonzero((way[:-1] == way[1:]) & known[:-1] & known[1:] & (node[:-1] != node[1:]))
    if not len(steps):
        expected = "expected ways with a highway tag, and their nodes"
        raise InputError(f"{path}: has no ways that can be walked; {expected}")
    return _streets(
        segments=np.searchsorted(ids, np.column_stack([node[steps], node[steps + 1]])),
        line=way[steps],
        names=extract.names,
        coordinates=Coordinates(np.array([extract.place[node] for node in ids.tolist()]), True, WGS_84),
        ids=ids,
        water=_water(extract),
    )


def _read_extract(file: osmium.io.File) -> _Extract:
    """In several passes, since a file may list its objects in any order.

    osmium's filter of ids would be quicker, but takes a gigabyte for today's ids and refuses negative ones.
    """
    found = _Extract([], [], [], [], {})
    keys = osmium.filter.KeyFilter("highway", "natural", "waterway", "landuse")
    for way in _objects(file, osmium.osm.WAY, keys):
        tags = dict(way.tags)
        if _can_be_walked(tags):
            found.roads.append(_nodes(way))
            found.names.append(_name(tags))
        elif _is_lake(tags):
            found.lakes.append([_nodes(way)])
        elif tags.get("waterway") in ("river", "canal") and tags.get("tunnel", "no") == "no":
            found.rivers.append(_nodes(way))
    in_parts = [
        [member.ref for member in relation.members if member.type == "w"]
        for relation in _objects(file, osmium.osm.RELATION, keys)
        if _is_lake(dict(relation.tags))
    ]
    if parts := set(chain(*in_parts)):
        shore = {way.id: _nodes(way) for way in _objects(file, osmium.osm.WAY) if way.id in parts}
        found.lakes.extend([shore[way] for way in lake if way in shore] for lake in in_parts)
    used = set(chain(*found.roads, *found.rivers, *chain(*found.lakes)))
    found.place.update(
        (node.id, (node.lon, node.lat)) for node in _objects(file, osmium.osm.NODE) if node.id in used
    )
    return found


def _objects(file: osmium.io.File, kind: Any, keys: Any = None) -> Any:
    objects = osmium.FileProcessor(file, kind)
    return objects.with_filter(keys) if keys else objects


def _nodes(way: Any) -> NodeIds:
    return [node.ref for node in way.nodes]


def _is_lake(tags: dict[str, str]) -> bool:
    return not _LAKES.isdisjoint(tags.items()) and tags.get("water") not in ("stream", "ditch", "drain")


def _can_be_walked(tags: dict[str, str]) -> bool:
    """Private ways can: someone lost does not ask, and searchers may."""
    kind = tags.get("highway", "no")
    if kind in _NOT_THERE or tags.get("foot") == "no":
        return False
    return kind not in _NOT_WALKED or tags.get("foot") in ("yes", "designated", "permissive")


def _water(extract: _Extract) -> shapely.Geometry | None:
    def lines(ways: list[NodeIds]) -> list[shapely.LineString]:
        drawn = ([extract.place[node] for node in way if node in extract.place] for way in ways)
        return [shapely.LineString(points) for points in drawn if len(points) > 1]

    water = []
    for shores in map(lines, extract.lakes):
        # A lake that the extract cuts open has no area, but its shores still bar the way.
        water += list(shapely.get_parts(shapely.build_area(shapely.union_all(shores)))) or shores
    water += lines(extract.rivers)
    return shapely.GeometryCollection(water) if water else None


def read_gis(path: FilePath, crs: str | None) -> Map:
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
    flat = Plane(Map([], [], coordinates=Coordinates(points, degrees, crs))).nodes
    vertex, line = _joined(flat, line)
    steps = np.flatnonzero((line[:-1] == line[1:]) & (vertex[:-1] != vertex[1:]))
    if not len(steps):
        raise InputError(f"{path}: has no line over {_TOUCH:g} m long; check its crs")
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
    places, place = np.unique(points, axis=0, return_inverse=True)
    ends = np.unique(place[is_tip])
    near = KDTree(places[ends]).sparse_distance_matrix(KDTree(places), _TOUCH, output_type="ndarray")
    touching = coo_array((np.ones(len(near)), (ends[near["i"]], near["j"])), (len(places), len(places)))
    group = connected_components(touching)[1][place]
    vertex = np.unique(group, return_index=True)[1][group]
    tips = np.unique(vertex[is_tip])
    steps = np.flatnonzero(line[:-1] == line[1:])
    segments = shapely.linestrings(np.stack([points[steps], points[steps + 1]], axis=1))
    tip, segment = shapely.STRtree(segments).query(shapely.points(points[tips]), "dwithin", _TOUCH)
    tip = tips[tip]
    after = steps[segment]
    between = np.flatnonzero((vertex[after] != tip) & (vertex[after + 1] != tip))
    along = np.hypot(*(points[tip] - points[after]).T)
    added = between[np.argsort(along[between])]
    before = after[added] + 1
    return np.insert(vertex, before, tip[added]), np.insert(line, before, line[before])


def _streets(
    segments: Integers,
    line: Integers,
    names: Sequence[str],
    coordinates: Coordinates,
    ids: Integers | None = None,
    water: shapely.Geometry | None = None,
) -> Map:
    """A road for each stretch of a line between junctions, leading both ways.

    segments: (segments, 2) positions in `coordinates`, line after line and in order along each.
    line: each segment's, as a position in `names`.
    ids: each point's label. Without them, the nodes are numbered from 1.
    """
    _, first = np.unique(np.sort(segments, axis=1) @ [len(coordinates.xy), 1], return_index=True)
    kept = np.sort(first)  # where lines overlap, there is one road
    tail, head = segments[kept].T
    line = line[kept]
    opens = np.bincount(segments[kept].ravel())[tail] != 2
    opens[1:] |= (tail[1:] != head[:-1]) | (line[1:] != line[:-1])
    opens[0] = True
    begin = np.flatnonzero(opens)
    stop = np.append(begin[1:], len(tail))
    nodes, ends = np.unique(np.column_stack([tail[begin], head[stop - 1]]), return_inverse=True)
    lon_lat = Plane(Map([], [], coordinates=coordinates)).lon_lat(coordinates.xy)
    metres = geodesic(lon_lat[segments[kept].ravel()])[::2]
    bends = coordinates.xy[np.insert(head, begin, tail[begin])]
    return Map(
        range(1, len(nodes) + 1) if ids is None else ids[nodes].tolist(),
        ends,
        length=np.add.reduceat(metres, begin),
        geometry=Geometry(starts(stop - begin + 1), bends),
        name=np.array(names, object)[line[begin]],
        coordinates=coordinates._replace(xy=coordinates.xy[nodes]),
        water=water,
    )
