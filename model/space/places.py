"""Places that a user names, by a node's label or by coordinates: one at a time, or a table's."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from model.arrays import Floats, Integers
from model.errors import InputError
from model.io.rows import as_degrees, as_planar
from model.nodes import NodeFinder

if TYPE_CHECKING:
    from model.io.tables import Table
    from model.space.cells import Space

_NUMBER = r"\s*([+-]?(?:\d+\.?\d*|\.\d+))\s*"
_TYPED = re.compile(r"([^,]+),([^,]+)|(.*\d.*[NS]) +(.+)|([NS].+) +([EW].+)")


def as_coordinates(place: Any, finder: NodeFinder) -> tuple[float, float] | None:
    """The numbers in "54.1,3.2", "54°06'N 3°12'E" or (54.1, 3.2), unless that is a node's label."""
    text = ",".join(map(str, place)) if isinstance(place, tuple) else place
    if not isinstance(text, str) or len(text) > 100 or finder.find(place) is not None:
        return None
    if numbers := re.fullmatch(f"{_NUMBER},{_NUMBER}", text):
        return float(numbers[1]), float(numbers[2])
    if typed := _TYPED.fullmatch(text.strip()):
        lat, lon = map(as_degrees, filter(None, typed.groups()), ("NS", "EW"))
        if lat is not None and lon is not None:
            return lat, lon
    return None


def locate(space: Space, place: Any, role: str) -> int:
    """The position of a node, or of the one at "lat,lon". Numbers that cannot be degrees are "x,y"."""
    if as_coordinates(place, space.finder) is None:
        return space.finder.require(place, f"{role} node")
    return locate_typed(space, place, role)[1]


def locate_typed(space: Space, place: Any, role: str, reach: float = 0.0) -> tuple[Floats, int]:
    """Typed coordinates as the map's own, and their node. `reach` widens the map's margin."""
    pair = as_coordinates(place, space.finder)
    assert pair is not None
    try:
        plane = space.plane
        typed = re.search("[NSns°]", place) if isinstance(place, str) else None
        lat_lon = bool(typed) or plane.coordinates.degrees or (plane.on_earth and max(map(abs, pair)) <= 180)
        xy, node, problems = plane.locate(np.array([pair[::-1] if lat_lon else pair]), lat_lon, reach)
    except InputError as error:
        raise InputError(f"{role} {place} is not a node, and {error}") from None
    if problem := next(problems, None):
        raise InputError(f"{role}: {problem[1]}")
    return xy[0], int(node[0])


def locate_rows(table: Table, space: Space, node: Integers, reach: Floats) -> Floats:
    """Each row's lat,lon or x,y in the map's own coordinates, or NaN. Its nearest node is put in `node`.

    A place is on the map if anything within its row's `reach` is.
    """
    xy = np.broadcast_to(np.nan, (len(table), 2))
    for names in ("lon", "lat"), ("x", "y"):
        if table.columns.keys().isdisjoint(names):
            continue
        given = np.column_stack([_axis(table, name) for name in names])
        filled = ~np.isnan(given)
        table.refuse(filled[:, 0] != filled[:, 1], f"half a place; expected both {' and '.join(names)}")
        table.refuse(filled[:, 0] & (node >= 0), "two places; expected one of a node, lat,lon and x,y")
        rows = np.flatnonzero(filled[:, 0])
        if not len(rows):
            continue
        xy = xy.copy()
        try:
            xy[rows], node[rows], problems = space.plane.locate(given[rows], "lat" in names, reach[rows])
        except InputError as error:
            raise table.places.error(rows[0], str(error)) from None
        if problem := next(problems, None):
            raise table.places.error(rows[problem[0]], problem[1])
    return xy


def _axis(table: Table, name: str) -> Floats:
    if name == "lat":
        return table.numbers(
            name, lambda cell: as_degrees(cell, "NS"), -90, 90, "degrees, such as 47.5 or 47°30'N,"
        )
    if name == "lon":
        return table.numbers(
            name, lambda cell: as_degrees(cell, "EW"), -180, 180, "degrees, such as 8.5 or 8°30'E,"
        )
    return table.numbers(name, as_planar, -1e12, 1e12, "a number, with no thousands separator,")
