"""Where a graph's nodes are: from their attributes, their labels or a table."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from model.core.nodes import NodeFinder
from model.errors import InputError
from model.io.graphs.listing import Columns, Listing
from model.io.graphs.roads import LENGTH_UNITS
from model.io.rows import AXES, as_measures, as_numbers, heading
from model.io.text import FilePath
from model.maps.map import Coordinates, Map
from model.maps.places import as_degrees
from model.maps.plane import WGS_84, geodesic, to_earth
from model.maps.shapes import road_lines
from model.support.arrays import members

_AXIS = {heading(other): name for name, others in AXES.items() for other in (name, *others)}
_PAIR = re.compile(r"\((-?[0-9.]+), ?(-?[0-9.]+)\)")
_SAMPLE = 100  # roads that are measured, to check the unit of their lengths

Blame = Callable[[int, str], InputError]  # an error about one node


def own_coordinates(listing: Listing, crs: Any) -> Coordinates | None:
    """From the nodes' x and y, or lon and lat, or else from labels such as (3, 4)."""
    names = {_AXIS.get(heading(str(name))): name for name in dict.fromkeys(chain(*listing.node_data))}
    columns: Columns = {
        axis: [data.get(name) for data in listing.node_data] for axis, name in names.items() if axis
    }

    def blame(node: int, problem: str) -> InputError:
        return InputError(f"{listing.source}: node {listing.labels[node]} {problem}")

    found = _from_columns(str(listing.source), columns, listing.crs, crs, blame)
    if found:
        placed = np.isfinite(found.xy).all(axis=1)
        if not placed.all():
            warnings.warn(
                f"{blame(int(placed.argmin()), 'has no coordinates')}, so those of the others are ignored",
                stacklevel=2,
            )
        elif np.ptp(found.xy, axis=0).any():  # Pajek files put nodes with no place at one point
            return found
    found = _from_columns(str(listing.source), _from_labels(listing.labels), None, crs, blame)
    if crs and not found:
        raise InputError(f"{listing.source}: has no coordinates for `crs=` to describe; give `nodes_file=`")
    return found


def read_coordinates(source: Any, labels: Sequence[Any], own_crs: Any, crs: Any) -> Coordinates:
    """From a table of node,x,y or node,lon,lat, which must place every node."""
    from model.io.tables import Layout, as_table

    columns = {"node": ["id", "nodeid", "osmid"], "name": ["label"], **AXES}
    table = as_table(source, Layout("the nodes' table", columns, required=[], optional=list(columns)))
    name = table.places.source
    cells: Columns = {axis: list(column) for axis, column in table.columns.items()}
    found = _from_columns(name, cells, own_crs, crs, table.places.error, table.semicolons)
    keys = [key for key in ("node", "name") if key in table.columns]
    if found is None or not keys:
        raise InputError(f"{name}: expected the header node,x,y or node,lon,lat")
    finder = NodeFinder(Map(labels, []))
    readings = (np.array([finder.find(cell) for cell in table.columns[key]], float) for key in keys)
    position = min(readings, key=lambda reading: np.isnan(reading).sum())
    known = ~np.isnan(position)
    node = np.nan_to_num(position).astype(np.int64)
    unplaced = known & ~np.isfinite(found.xy).all(axis=1)
    table.refuse(unplaced, "expected a number for each coordinate, written like 1250 or 12.5")
    xy = np.full((len(labels), 2), np.nan)
    xy[node[known][::-1]] = found.xy[known][::-1]  # so that each node's first row is written last
    moved = known & (xy[node] != found.xy).any(axis=1)
    table.refuse(moved, "an earlier row puts this node elsewhere; expected one place")
    if np.isnan(xy).any():
        missing = labels[np.isnan(xy[:, 0]).argmax()]
        raise InputError(f"{name}: no row places node {missing}; expected every node of the graph")
    if not known.all():
        problem = f"not a node of the graph, and ignored ({(~known).sum():,} such)"
        warnings.warn(str(table.places.error(int(known.argmin()), problem)), stacklevel=2)
    return found._replace(xy=xy)


def _from_columns(
    source: str, columns: Columns, own_crs: Any, crs: Any, blame: Blame, semicolons: bool = False
) -> Coordinates | None:
    planar = {"x", "y"} <= columns.keys()
    geographic = {"lon", "lat"} <= columns.keys()
    if not (planar or geographic):
        return None
    degrees, name = reference_system(source, own_crs, crs)
    axes = ("x", "y") if planar and (name or not geographic) else ("lon", "lat")
    if "lon" in axes and not degrees:
        if crs:
            raise InputError(f"{source}: has lon and lat, but `crs=` names a system that is not in degrees")
        degrees = True
        name = None
    if not degrees:
        return Coordinates(
            np.column_stack([as_measures(columns[axis], semicolons=semicolons) for axis in axes]), False, name
        )
    xy = np.column_stack([as_numbers(columns[axis]) for axis in axes])
    for node, axis in np.argwhere(np.isnan(xy)).tolist():
        xy[node, axis] = as_degrees(columns[axes[axis]][node], ("EW", "NS")[axis])
    outside = (np.abs(xy) > (360, 90)).any(axis=1)
    if outside.any():
        x, y = xy[outside.argmax()]
        problem = f"has {axes[0]} {x:g} and {axes[1]} {y:g}; expected degrees of longitude and latitude"
        raise blame(int(outside.argmax()), problem)
    return Coordinates(xy, True, name)


def reference_system(source: str, own: Any, given: Any) -> tuple[bool, str | None]:
    """Whether a map's `own` crs, or else the one `given` as `crs=`, is in degrees; and its name."""
    if not (own or given):
        return False, None
    if not given and re.search(r"^(\+init=)?epsg:4326\b|^\+proj=longlat .*WGS84", str(own), re.I):
        return True, WGS_84  # each way that OSMnx has put it, spared loading pyproj
    import pyproj

    systems = []
    for crs in filter(None, (own, given)):
        try:
            written_out = isinstance(crs, str) and crs.startswith("{'")  # a dict, by OSMnx before 0.11
            systems.append(pyproj.CRS(ast.literal_eval(crs) if written_out else crs))
        except (pyproj.exceptions.CRSError, ValueError, SyntaxError):
            raise InputError(
                f"{source}: unknown crs {str(crs)[:80]!r}; expected one such as EPSG:4326"
            ) from None
    if not systems[0].equals(systems[-1], ignore_axis_order=True):
        raise InputError(f"{source}: names its own crs, {systems[0].name}; leave out `crs=`")
    return systems[0].is_geographic, systems[0].srs


def _from_labels(labels: Sequence[Any]) -> Columns:
    pairs: list[Any] = []
    for label in labels:
        match = _PAIR.fullmatch(label) if isinstance(label, str) else None
        if not (match or (isinstance(label, tuple) and len(label) == 2)):
            return {}
        pairs += match.groups() if match else label
    numbers = as_numbers(pairs).tolist()
    return {"x": numbers[::2], "y": numbers[1::2]} if numbers and np.isfinite(numbers).all() else {}


def checked_against_lengths(source: FilePath, graph: Map, unit: str | None) -> Coordinates | None:
    """The graph's coordinates, unless its lengths contradict them. Lengths can show x and y to be degrees."""
    coordinates = graph.coordinates
    length = graph.roads.length
    if coordinates is None or length is None or not len(length):
        return coordinates
    if not coordinates.on_earth and (np.abs(coordinates.xy) > (360, 90)).any():
        return coordinates
    start, points = road_lines(graph)
    roads = np.arange(0, len(length), len(length) // _SAMPLE + 1)
    road, rank = members(np.diff(start)[roads])
    metres = geodesic(to_earth(coordinates.crs or WGS_84, points[start[roads][road] + rank]))
    drawn = np.bincount(road[1:], np.where(rank[1:] > 0, metres, 0))
    if not (drawn > 0).any():
        return coordinates
    # A road may wind between its points, but most do not wind to three times the straight way.
    low, middle = np.quantile(length[roads][drawn > 0] / drawn[drawn > 0], [0.25, 0.5])
    agree = middle > 0.5 and low < 3
    if not coordinates.on_earth:
        return coordinates._replace(degrees=True) if agree else coordinates
    if agree or unit == "m":
        return coordinates
    how = f"{middle:,.2f} times too long" if middle > 1 else f"{1 / max(middle, 1e-9):,.0f} times too short"
    fitting = [name for name, metres in LENGTH_UNITS.items() if 0.9 < middle * metres < 1.5 and not unit]
    advice = f"give `length_unit={fitting[0]!r}`" if fitting else "check their unit and the crs"
    raise InputError(
        f"{source}: the lengths are {how} for the coordinates; {advice}, "
        "or insist on metres with `length_unit='m'`"
    )
