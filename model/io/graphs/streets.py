"""The roads of a map that is drawn as lines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from model.io.graphs.roads import street_name
from model.io.graphs.tags import with_long_tunnels
from model.maps.map import Coordinates, Geometry, Map
from model.maps.plane import Plane, geodesic
from model.support.arrays import Integers, starts

NAMES = ("name", "title", "ref")  # CalTopo has titles, and a road may have only its number


def line_name(properties: Mapping[str, Any], keys: Sequence[str] = NAMES) -> str:
    """From the first of these properties that it has."""
    given = {key.lower(): street_name(str(cell)) for key, cell in properties.items() if key.lower() in keys}
    return next(filter(None, map(given.get, keys)), "")


def build_streets(
    segments: Integers,
    line: Integers,
    names: Sequence[str],
    marks: Sequence[int],
    coordinates: Coordinates,
    ids: Integers | None = None,
) -> Map:
    """A road for each stretch of a line between junctions, leading both ways.

    segments: (segments, 2) positions in `coordinates`, line after line and in order along each.
    line: each segment's, as a position in `names` and `marks`.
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
    length = np.add.reduceat(metres, begin)
    return Map(
        range(1, len(nodes) + 1) if ids is None else ids[nodes].tolist(),
        ends,
        length=length,
        geometry=Geometry(starts(stop - begin + 1), bends),
        name=np.array(names, object)[line[begin]],
        marks=with_long_tunnels(np.array(marks, np.int64)[line[begin]], ends, length),
        coordinates=coordinates._replace(xy=coordinates.xy[nodes]),
    )
