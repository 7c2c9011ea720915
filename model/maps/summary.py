"""A belief on a map, summed up: its likeliest places, and how far it is spread."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from model.maps.reach import out_of_reach
from model.maps.space import Cover, MapSpace
from model.support.arrays import Floats, Integers
from model.support.display import number, percent

RADIUS = 100.0  # metres: one cell holds little, so a place is all that lies this near one
LEVELS = (0.5, 0.9)

_CANDIDATES = 200  # for each place


class Place(NamedTuple):
    cell: int
    probability: float  # within RADIUS
    street: str  # or empty
    where: str  # "lat,lon" or "x,y"; empty on a map without coordinates


class Region(NamedTuple):
    """The least ground that holds some share of a belief, with the roads on it."""

    level: float
    probability: float  # a little over `level`, or under it if too much is beyond the ground
    shape: Any  # shapely polygons on the plane


def likeliest_places(space: MapSpace, belief: Floats, count: int = 5) -> list[Place]:
    """At most `count` places on a `space` with lengths, the likeliest by `belief` first. None counts twice.

    A place reaches along the roads or, where there is open ground, as the crow flies.
    """
    left = np.array(belief[: space.beyond])
    choose = _likeliest_road if space.raster is None else _likeliest_ground
    places: list[Place] = []
    while len(places) < count and (found := choose(space, left, [place.cell for place in places])):
        cell, cover = found
        held = np.minimum(left[cover.cell], belief[cover.cell] * cover.share)
        left[cover.cell] -= held
        places.append(Place(cell, float(held.sum()), _street(space, cell), _where(space, cell)))
    return sorted(places, key=lambda place: -place.probability)


def _likeliest_road(space: MapSpace, left: Floats, taken: list[int]) -> tuple[int, Cover] | None:
    centres = _greatest(space.density(left), _CANDIDATES)
    if not len(centres):
        return None
    start, cells = space.within(centres, RADIUS)
    best = np.add.reduceat(left[cells], start[:-1]).round(12).argmax()
    cells = cells[start[best] : start[best + 1]]
    return int(centres[best]), Cover(cells, np.ones(len(cells)))


def _likeliest_ground(space: MapSpace, left: Floats, taken: list[int]) -> tuple[int, Cover] | None:
    """The densest cell of ground or, if most of what it holds is on roads, the densest of those."""
    density = _folded(space, left) / space.square_metres.clip(min=1)
    density[space.under[taken]] = 0
    if not density.any():
        return None
    cells = np.flatnonzero(space.under[: len(left)] == density.argmax())
    roads = cells[:-1]
    cell = cells[-1]
    if left[roads].sum() > left[cell]:
        cell = roads[left[roads].argmax()]
    return int(cell), _surroundings(space, int(cell))


@lru_cache(maxsize=256)  # a page asks for the same few cells in round after round
def _surroundings(space: MapSpace, cell: int) -> Cover:
    return space.around(space.plane.nodes[cell], RADIUS)


def _greatest(values: Floats, count: int) -> Integers:
    """The positions of at most `count` values above 0, the greatest first."""
    chosen = np.flatnonzero(values)
    if len(chosen) > count:
        chosen = chosen[values[chosen] >= np.partition(values[chosen], -count)[-count]]
    return chosen[np.argsort(-values[chosen], kind="stable")[:count]]


def _folded(space: MapSpace, belief: Floats) -> Floats:
    """The probability in each cell of ground, with that of its roads."""
    return np.where(space.square_metres > 0, np.bincount(space.under[: len(belief)], belief, len(space)), 0.0)


def _street(space: MapSpace, cell: int) -> str:
    roads = space.graph.roads
    if space.wet[cell]:
        return "in the water"
    if roads.name is None:
        return ""
    names = set(roads.name[np.flatnonzero(roads.ends.ravel() == cell) // 2]) - {""}
    if names or space.graph.coordinates is None:
        return " / ".join(sorted(names))
    near = np.isin(roads.ends[:, 0], space.plane.around(space.plane.nodes[[cell]], RADIUS))
    named = np.flatnonzero(near & (roads.name != ""))
    if not len(named):
        return "open ground" if space.square_metres[cell] else ""
    gap = space.plane.nodes[roads.ends[named, 0]] - space.plane.nodes[cell]
    return f"near {roads.name[named[np.hypot(*gap.T).argmin()]]}"


def _where(space: MapSpace, cell: int) -> str:
    if space.graph.coordinates is None:
        return ""
    xy = space.graph.coordinates.xy[[cell]]
    if space.plane.on_earth:
        return "{1:.5f},{0:.5f}".format(*space.plane.lon_lat(xy)[0])
    return "{:.7g},{:.7g}".format(*xy[0])


def regions(space: MapSpace, belief: Floats) -> list[Region]:
    """The areas that hold each of the `LEVELS` of a `belief`, on a `space` with open ground."""
    import shapely

    found = []
    for level in LEVELS:
        cells, probability = _holding(_folded(space, belief), space.square_metres, level)
        shape = shapely.coverage_union_all(shapely.box(*space.rectangles[cells].T))
        found.append(Region(level, probability, shapely.make_valid(shape)))
    return found


def _holding(belief: Floats, size: Floats, level: float) -> tuple[Integers, float]:
    """The densest cells that together hold `level`, or else all that hold anything; and what they hold."""
    order = _greatest(belief / size.clip(min=1e-9), len(belief))
    cells = order[: np.searchsorted(np.cumsum(belief[order]), level) + 1]
    return cells, float(belief[cells].sum())


def extent(space: MapSpace, belief: Floats) -> str:
    """In words, how much of a `space` with lengths holds 50% and 90% of a `belief`, and where it lies."""
    assert space.metres is not None
    unreached = out_of_reach(space, belief).text()
    if space.raster is None:
        half, most = (space.metres[_holding(belief, space.metres, level)[0]].sum() / 1000 for level in LEVELS)
        total = space.metres.sum() / 1000
        spread = (
            f"Of {total:,.1f} km of road, {number(half, 4)} km hold 50% and {number(most, 4)} km hold 90%"
        )
        return "\n".join(filter(None, [spread, unreached]))
    parts = np.add.reduceat(belief, [0, space.raster.first, space.raster.beyond])
    roads, ground, beyond = (percent(part, 1) for part in parts)
    areas = []
    for level in LEVELS:
        cells, probability = _holding(_folded(space, belief), space.square_metres, level)
        if probability >= level:
            areas.append(f"{number(space.square_metres[cells].sum() / 1e6, 4)} km² hold {level:.0%}")
    shares = f"{roads} is on roads, {ground} off them, and {beyond} beyond the modelled ground"
    return "\n".join(filter(None, [shares, unreached, " and ".join(areas)]))
