"""Where a graph's nodes are: from their attributes, their labels or a table."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from model.errors import InputError
from model.graph import Coordinates, Graph
from model.io.graphs.listing import Columns, Listing
from model.io.rows import AXES, as_measures, as_numbers, heading

_AXIS = {heading(other): name for name, others in AXES.items() for other in (name, *others)}
_PAIR = re.compile(r"\((-?[0-9.]+), ?(-?[0-9.]+)\)")

Blame = Callable[[int, str], InputError]  # an error about one node


def own_coordinates(listing: Listing) -> Coordinates | None:
    """From the nodes' x and y, or lon and lat, or else from labels such as (3, 4)."""
    names = {_AXIS.get(heading(str(name))): name for name in dict.fromkeys(chain(*listing.node_data))}
    columns: Columns = {
        axis: [data.get(name) for data in listing.node_data] for axis, name in names.items() if axis
    }

    def blame(node: int, problem: str) -> InputError:
        return InputError(f"{listing.source}: node {listing.labels[node]} {problem}")

    found = _from_columns(str(listing.source), columns, listing.crs, blame)
    for node in np.flatnonzero(~np.isfinite(found.xy).all(axis=1))[:1] if found else ():
        warnings.warn(
            f"{blame(node, 'has no coordinates')}, so those of the others are ignored", stacklevel=2
        )
        found = None
    if found and np.ptp(found.xy, axis=0).any():  # Pajek files put nodes with no place at one point
        return found
    return _from_labels(listing.labels)


def read_coordinates(source: Any, labels: Sequence[Any], crs: Any) -> Coordinates:
    """From a table of node,x,y or node,lon,lat, which must place every node."""
    from model.io.tables import Layout, as_table
    from model.nodes import NodeFinder

    columns = {"node": ["id", "nodeid", "osmid"], "name": ["label"], **AXES}
    table = as_table(source, Layout("the nodes' table", columns, required=[], optional=list(columns)))
    name, finder = table.places.source, NodeFinder(Graph(labels, []))
    cells: Columns = {axis: list(column) for axis, column in table.columns.items()}
    found = _from_columns(name, cells, crs, table.places.error, table.semicolons)
    keys = [key for key in ("node", "name") if key in table.columns]
    if found is None or not keys:
        raise InputError(f"{name}: expected the header node,x,y or node,lon,lat")
    readings = (np.array([finder.find(cell) for cell in table.columns[key]], float) for key in keys)
    positions = min(readings, key=lambda reading: np.isnan(reading).sum())
    rows = np.flatnonzero(~np.isnan(positions))
    nodes = positions[rows].astype(np.int64)
    for row in rows[~np.isfinite(found.xy[rows]).all(axis=1)][:1].tolist():
        raise table.places.error(row, "expected a number for each coordinate, written like 1250 or 12.5")
    xy = np.full((len(labels), 2), np.nan)
    xy[nodes[::-1]] = found.xy[rows[::-1]]
    for row in rows[(xy[nodes] != found.xy[rows]).any(axis=1)][:1].tolist():
        raise table.places.error(row, "an earlier row puts this node elsewhere; expected one place")
    for node in np.flatnonzero(np.isnan(xy[:, 0]))[:1]:
        raise InputError(f"{name}: no row places node {labels[node]}; expected every node of the graph")
    for row in np.flatnonzero(np.isnan(positions))[:1].tolist():
        problem = f"not a node of the graph, and ignored ({len(table) - len(rows):,} such)"
        warnings.warn(str(table.places.error(row, problem)), stacklevel=2)
    return found._replace(xy=xy)


def _from_columns(
    source: str, columns: Columns, crs: Any, blame: Blame, semicolons: bool = False
) -> Coordinates | None:
    planar, geographic = {"x", "y"} <= columns.keys(), {"lon", "lat"} <= columns.keys()
    if planar and (crs or not geographic):
        axes, (degrees, crs) = ("x", "y"), _reference_system(source, crs)
    elif geographic:
        axes, degrees, crs = ("lon", "lat"), True, None
    else:
        return None
    read = as_numbers if degrees else partial(as_measures, semicolons=semicolons)
    xy = np.column_stack([read(columns[axis]) for axis in axes])
    for node in np.flatnonzero(degrees & (np.abs(xy) > (360, 90)).any(axis=1))[:1].tolist():
        place = f"{axes[0]} {xy[node, 0]:g} and {axes[1]} {xy[node, 1]:g}"
        raise blame(node, f"has {place}; expected degrees of longitude and latitude")
    return Coordinates(xy, degrees, crs)


def _reference_system(source: str, crs: Any) -> tuple[bool, str | None]:
    """Whether a crs is in degrees, and its name."""
    if not crs:
        return False, None
    if re.search(r"epsg:4326\b|^\+proj=longlat .*WGS84", str(crs), re.I):  # each way that OSMnx has put it
        return True, "EPSG:4326"
    import pyproj

    try:
        system = pyproj.CRS(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(f"{source}: unknown crs {str(crs)[:80]!r}; expected one such as EPSG:4326") from None
    return system.is_geographic, system.srs


def _from_labels(labels: Sequence[Any]) -> Coordinates | None:
    pairs: list[Any] = []
    for label in labels:
        match = _PAIR.fullmatch(label) if isinstance(label, str) else None
        if not (match or (isinstance(label, tuple) and len(label) == 2)):
            return None
        pairs += match.groups() if match else label
    xy = as_numbers(pairs).reshape(-1, 2)
    return Coordinates(xy) if xy.size and np.isfinite(xy).all() else None
