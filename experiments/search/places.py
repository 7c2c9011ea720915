"""Where the searchers start and end, on a map with lengths."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from agents.search.continuous.links import Links
from model.errors import InputError
from model.maps.barriers import Barriers
from model.maps.places import as_coordinates
from model.maps.shapes import pieces
from model.maps.space import MapSpace
from model.support.arrays import Flags, Floats, Integers

_FAR_FROM_ROAD = 50.0  # metres
_YARD = 200.0  # metres of links: with fewer in reach, a place is shut in
_WAY_OUT = 1000.0  # metres of road that should be in reach of a place to which a team is moved
_CHOICES = 200  # the nearest places, among which one is sought on the same side of every barrier


class Places(NamedTuple):
    """The starts, and then any ends."""

    names: list[str]  # as a message calls each
    points: Floats  # (places, 2) on the plane, as they were given; none on a map without coordinates
    cells: Integers
    off_road: Flags  # whether its searcher may leave the roads


def locate(space: MapSpace, starts: list[Any], ends: list[Any], off_road: Flags) -> Places:
    """Who may not go `off_road` takes the nearest road."""
    given = [*starts, *ends]
    roles = ["a searcher's start"] * len(starts) + ["a searcher's end"] * len(ends)
    names = [f"{role} {place}" for role, place in zip(roles, given, strict=True)]
    cells = np.array(list(map(space.locate, given, roles)), np.int64)
    off_road = np.resize(off_road, len(cells))
    if space.graph.coordinates is None:
        return Places(names, np.empty((0, 2)), cells, off_road)
    if space.beyond in cells:
        raise InputError(f"{roles[cells.tolist().index(space.beyond)]} must be a place, and beyond is none")
    points = space.plane.nodes[cells]
    for index, place in enumerate(given):
        if as_coordinates(place, space.finder):
            points[index] = space.plane.flat(space.locate_typed(place, roles[index])[0][None])[0]
    for index in np.flatnonzero((space.square_metres[cells] == 0) | ~off_road).tolist():
        gaps = np.hypot(*(space.plane.on_roads - points[index]).T)
        if space.square_metres[cells[index]]:
            cells[index] = gaps.argmin()
        if gaps[cells[index]] > _FAR_FROM_ROAD:
            moved = f"{names[index]} is {gaps[cells[index]]:,.0f} m from the nearest road"
            warnings.warn(f"{moved}; they keep to the roads, so it was put on that road", stacklevel=2)
    return Places(names, points, cells, off_road)


def where_they_may_walk(places: Places, at: Integers, links: Links, barriers: Barriers | None) -> Integers:
    """The `places` lie `at` some of the links'. One that hazards shut in moves to the nearest that is free.

    So does one that lies across water or a barrier from the road that it was taken to mean.
    """
    at = at.copy()
    has_barred = np.bincount(links.ends[links.barred].ravel(), minlength=len(links.xy)) > 0
    for off_road in np.unique(places.off_road):
        metres, road_metres = _in_reach(links, ~links.barred & (off_road | ~links.off_road))
        is_free = metres >= np.clip(metres.max(), 1e-9, _YARD)
        choices = np.flatnonzero(is_free & (road_metres >= min(_WAY_OUT, road_metres.max())))
        for index in np.flatnonzero(places.off_road == off_road).tolist():
            here = links.xy[at[index]]
            given = places.points[index] if len(places.points) else here
            is_cut_off = barriers is not None and _is_parted(given, here, barriers)
            if not is_cut_off and (is_free[at[index]] or not has_barred[at[index]]):
                continue
            if not len(choices):
                raise InputError(f"{places.names[index]}: the map has no road or ground where a team is sent")
            nearest = _nearest(given, choices, links, barriers)
            if nearest != at[index]:
                at[index] = nearest
                gap = np.hypot(*(links.xy[nearest] - given))
                moved = f"so it was moved {gap:,.0f} m, to the nearest place where they may walk"
                warnings.warn(f"{places.names[index]} is where no team is sent, {moved}", stacklevel=2)
    return at


def _is_parted(point: Floats, other: Floats, barriers: Barriers) -> bool:
    """A point on a bridge is no river away from its own road."""
    return bool(np.hypot(*(point - other)) > 20 and barriers.barred(point[None], other[None])[0])


def _nearest(point: Floats, choices: Integers, links: Links, barriers: Barriers | None) -> int:
    near = choices[np.argsort(np.hypot(*(links.xy[choices] - point).T), kind="stable")[:_CHOICES]]
    if barriers is None:
        return int(near[0])
    return int(near[barriers.barred(np.broadcast_to(point, (len(near), 2)), links.xy[near]).argmin()])


def _in_reach(links: Links, usable: Flags) -> tuple[Floats, Floats]:
    """For each place, the metres of these links that are joined to it, and of the roads among them."""
    ends = links.ends[usable]
    size = len(links.xy)
    piece = pieces(ends, size)
    own = piece[ends[:, 0]]
    metres = links.metres[usable]
    on_roads = metres * ~links.off_road[usable]
    in_all, of_roads = (np.bincount(own, each, size).astype(float) for each in (metres, on_roads))
    return in_all[piece], of_roads[piece]
