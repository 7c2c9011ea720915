"""The places in a table, by lat,lon or x,y."""

import numpy as np

from model.errors import InputError
from model.io.rows import as_planar
from model.io.tables import Table
from model.maps.places import as_degrees
from model.maps.space import MapSpace
from model.support.arrays import Floats, Integers


def locate_rows(table: Table, space: MapSpace, node: Integers, reach: Floats) -> Floats:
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
