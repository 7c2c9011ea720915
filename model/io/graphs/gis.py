"""The lines of a GIS file as a map. If they keep OpenStreetMap's tags, those count."""

from __future__ import annotations

import re
import warnings
from itertools import chain
from typing import Any

import numpy as np
import shapely

from model.errors import InputError
from model.io.features import read_features
from model.io.graphs.coordinates import reference_system
from model.io.graphs.hazards import with_hazards
from model.io.graphs.streets import NAMES, build_streets, line_name
from model.io.graphs.tags import Meaning, as_tags, is_usual_highway, meaning
from model.io.rows import heading
from model.io.text import FilePath
from model.maps.map import Coordinates, Map
from model.maps.plane import Plane
from model.maps.shapes import pieces
from model.support.arrays import Floats, Integers

_TOUCH = 1.0  # metres: rounding parts lines that were drawn to touch by less than this
_OWN_NAME = re.compile(r"(trail|trl|path|track|route|road|rd|street|str?|way|full)name?")


def read_gis(path: FilePath, crs: str | None) -> Map:
    """Lines, joined where they share a vertex or one ends on another. Those that only cross are not."""
    features = read_features(path)
    degrees, crs = reference_system(str(path), features.crs, crs)
    features._replace(crs=crs).in_lon_lat()  # refuses a file with no crs, or whose numbers do not fit it
    properties = list(map(_unpacked, features.properties))
    meanings = _meanings(properties)
    parts, feature = shapely.get_parts(features.shapes, return_index=True)
    is_line = (shapely.get_dimensions(parts) == 1) & (shapely.length(parts) > 0)
    if not is_line.any():
        raise InputError(f"{path}: has no lines; expected a line for each road or trail")
    is_road = is_line & np.array([each.is_road for each in meanings])[feature]
    if not is_road.any():
        raise InputError(f"{path}: by their tags, none of its lines can be walked; expected roads or trails")
    is_hazard = np.array([each.hazard is not None for each in meanings])[feature] & (
        shapely.length(parts) > 0
    )
    if left := (~is_line & ~is_hazard).sum():
        warnings.warn(f"{path}: {left:,} shape(s) are not lines, and are left out", stacklevel=2)
    if left := (is_line & ~is_road & ~is_hazard).sum():
        warnings.warn(
            f"{path}: {left:,} line(s) have no highway tag for walkers, and are left out", stacklevel=2
        )
    points, line = shapely.get_coordinates(parts[is_road], return_index=True)
    flat = Plane(Map([], [], coordinates=Coordinates(points, degrees, crs))).nodes
    vertex, line = _joined(flat, line)
    steps = np.flatnonzero((line[:-1] == line[1:]) & (vertex[:-1] != vertex[1:]))
    if not len(steps):
        raise InputError(f"{path}: has no line over {_TOUCH:g} m long; check its crs")
    graph = build_streets(
        segments=np.column_stack([vertex[steps], vertex[steps + 1]]),
        line=line[steps],
        names=_names(path, [properties[index] for index in feature[is_road]]),
        marks=[meanings[index].marks for index in feature[is_road]],
        coordinates=Coordinates(points, degrees, crs),
    )
    hazards = [meanings[index].hazard for index in feature[is_hazard]]
    return with_hazards(graph, zip(filter(None, hazards), parts[is_hazard], strict=True))


def _unpacked(properties: dict[str, Any]) -> dict[str, Any]:
    """Exports of OpenStreetMap may keep the tags in one property, or call a road's kind its fclass."""
    nested = properties.get("tags")
    packed = re.findall(r'"([^"]+)"=>"([^"]*)"', str(properties.get("other_tags")))
    kind = {"highway": properties["fclass"]} if "fclass" in properties else {}
    return kind | dict(packed) | (nested if isinstance(nested, dict) else {}) | properties


def _meanings(properties: list[dict[str, Any]]) -> list[Meaning]:
    """In a file without highway tags, whatever is no hazard is a road."""
    tags = list(map(as_tags, properties))
    if any(map(is_usual_highway, tags)):
        return list(map(meaning, tags))
    road = as_tags({"highway": "road"})
    return [meaning(each if meaning(each).hazard else road | each) for each in tags]


def _names(path: FilePath, properties: list[dict[str, Any]]) -> list[str]:
    """An agency's file has them in a column such as TRAIL_NAME. One such as PARK_NAME is not the line's."""
    columns = list(dict.fromkeys(chain(*properties)))
    keys = [*NAMES[:-1], *(key.lower() for key in columns if _OWN_NAME.fullmatch(heading(key))), NAMES[-1]]
    names = [line_name(each, keys) for each in properties]
    others = [key for key in columns if "name" in heading(key) and key.lower() not in keys]
    if others and not any(names):
        notice = f"the lines have no names; if {' or '.join(others[:3])} holds them, call that column name"
        warnings.warn(f"{path}: {notice}", stacklevel=2)
    return names


def _joined(points: Floats, line: Integers) -> tuple[Integers, Integers]:
    """Each line's vertices as positions in `points`, with one position for those that meet; and their lines.

    The end of a line that touches another between two vertices becomes a vertex of that one too.
    """
    from scipy.spatial import KDTree

    is_tip = (np.diff(line, prepend=-1) != 0) | (np.diff(line, append=-1) != 0)
    places, place = np.unique(points, axis=0, return_inverse=True)
    ends = np.unique(place[is_tip])
    near = KDTree(places[ends]).sparse_distance_matrix(KDTree(places), _TOUCH, output_type="ndarray")
    group = pieces(np.column_stack([ends[near["i"]], near["j"]]), len(places))[place]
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
