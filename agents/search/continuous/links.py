"""The short steps that searchers may take: along a space's roads, and across its open ground."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from model.maps.barriers import Barriers
from model.maps.map import Mark
from model.maps.space import MapSpace
from model.support.arrays import Flags, Floats, Integers

NO_STEP = 0.5  # metres: a leg this short joins two places that are one, and nobody is told of it

_MOST_POINTS = 25_000  # of the lattice on open ground
_PIVOTS = 150


class Links(NamedTuple):
    """Link k is walked forward as the directed link 2k, and back as 2k + 1.

    The first places are the space's cells, and the first links its roads. Those of open ground follow.
    """

    xy: Floats  # (places, 2) metres on the plane
    cell: Integers  # (places,) the one that holds each
    ends: Integers  # (links, 2) places
    metres: Floats
    one_way: Flags
    off_road: Flags
    barred: Flags  # whether nobody is sent along it. A user's own route may still take it.


class Route(NamedTuple):
    place: Integers  # (steps + 1,)
    link: Integers  # (steps,) directed, or −1 for a hold
    seconds: Floats  # (steps + 1,) when the searcher is at each place


def road_links(space: MapSpace, barriers: Barriers | None) -> Links:
    """A map without coordinates is drawn to scale, so that the planner can tell what is near what."""
    roads = space.graph.roads
    assert roads.length is not None
    xy = _drawn_to_scale(space) if space.graph.coordinates is None else np.nan_to_num(space.plane.nodes)
    off_road = np.zeros(len(roads.ends), bool)
    barred = space.graph.marked(Mark.UNSAFE) if barriers is None else barriers.closed_roads
    metres = roads.length.clip(min=0.01)
    return Links(xy, np.arange(len(xy)), roads.ends, metres, roads.one_way, off_road, barred)


def with_ground(links: Links, space: MapSpace, points: Floats, box: Floats, spacing: float) -> Links:
    """Add some `points` as the next places, and a lattice through the first that joins them to the roads.

    box: (2, 2) the least and the greatest corner of the lattice.
    spacing: its metres from point to point, unless that would make too many.
    """
    spacing = max(spacing, np.sqrt(np.prod(box[1] - box[0]) / _MOST_POINTS))
    least = np.floor((box[0] - points[0]) / spacing)
    greatest = np.ceil((box[1] - points[0]) / spacing)
    axes = [np.arange(low, high + 1) for low, high in zip(least, greatest, strict=True)]
    lattice = points[0] + spacing * np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    xy = np.vstack([links.xy, points, lattice])
    first = len(xy) - len(lattice)
    tree = KDTree(lattice)
    joined = np.append(np.unique(links.ends), np.arange(len(links.xy), first))
    metres, nearest = tree.query(xy[joined], k=2, distance_upper_bound=1.01 * spacing)
    onto = np.column_stack([joined.repeat(2), first + nearest.ravel()])[np.isfinite(metres.ravel())]
    ends = np.vstack([first + tree.query_pairs(1.5 * spacing, output_type="ndarray"), onto])
    metres = np.hypot(*(xy[ends[:, 1]] - xy[ends[:, 0]]).T).clip(min=0.01)
    added = ends, metres, np.zeros(len(ends), bool), np.ones(len(ends), bool), np.zeros(len(ends), bool)
    assert space.raster is not None
    cell = np.append(links.cell, space.raster.holding(xy[len(space) :]))
    return Links(xy, cell, *(np.concatenate(pair) for pair in zip(links[2:], added, strict=True)))


def bar_ground(links: Links, barriers: Barriers, *, bounded: bool) -> Links:
    """Bar the steps off the roads that meet a hazard or, if the ground is `bounded`, pass the map's edge."""
    ground = np.flatnonzero(links.off_road)
    places, ends = np.unique(links.ends[ground], return_inverse=True)
    xy = links.xy[places]
    is_shut = barriers.by_tunnel_or_bridge(xy) | (bounded and barriers.past_edge(xy))
    tails, heads = xy[ends.T]
    barred = links.barred.copy()
    barred[ground] = is_shut[ends].any(axis=1) | barriers.barred(tails, heads, searcher=True)
    return links._replace(barred=barred)


class Navigator:
    """The quickest ways for one searcher, whose `speed` on a road and off it is in metres a second."""

    def __init__(self, links: Links, speed: Floats, *, anywhere: bool = False) -> None:
        """One who may go `anywhere` takes barred links too."""
        self.speed = speed
        with np.errstate(divide="ignore"):
            self._seconds = (links.metres / speed[links.off_road.astype(int)]).repeat(2)
        self._seconds[1::2][links.one_way] = np.inf
        self._seconds[links.barred.repeat(2) & (not anywhere)] = np.inf
        self._origin = links.ends.ravel()
        self._goal = links.ends[:, ::-1].ravel()
        # Of parallel links, only the quickest.
        usable = np.flatnonzero(np.isfinite(self._seconds))
        usable = usable[np.argsort(self._seconds[usable], kind="stable")]
        size = len(links.xy)
        usable = usable[np.unique(self._origin[usable] * size + self._goal[usable], return_index=True)[1]]
        pairs = self._origin[usable].astype(np.int32), self._goal[usable].astype(np.int32)
        self._matrix = csr_array((self._seconds[usable], pairs), (size, size))
        self._link = csr_array((usable, pairs), (size, size))

    def quickest(self, origin: int, goals: int | Integers, limit: float = np.inf) -> Route | None:
        """To the first of the `goals` that can be reached in `limit` seconds; None if there is none."""
        seconds, before = dijkstra(self._matrix, indices=origin, limit=limit, return_predecessors=True)
        goal = next((goal for goal in np.atleast_1d(goals) if seconds[goal] < np.inf), None)
        if goal is None:
            return None
        backward = [goal]
        while backward[-1] != origin:
            backward.append(before[backward[-1]])
        place = np.array(backward[::-1], np.int64)
        link = self._link[place[:-1], place[1:]] if origin != goal else place[:0]
        return Route(place, link, seconds[place])


def _drawn_to_scale(space: MapSpace) -> Floats:
    """Points whose distances are nearly those along the roads.

    It descends the stress one pivot at a time (Zheng, Pawar and Goodman, 2019), from where pivot
    multidimensional scaling puts them (Brandes and Pich, 2006).
    """
    roads = space.steps(follow_one_way=False)
    pivots = [0]
    rows = []
    nearest = np.full(len(space), np.inf)
    for _ in range(min(_PIVOTS, len(space))):
        rows.append(dijkstra(roads, indices=pivots[-1]))
        nearest = np.minimum(nearest, rows[-1])
        pivots.append(int(nearest.argmax()))
    metres = np.array(rows)
    span = metres[np.isfinite(metres)].max() + 1000
    metres[np.isinf(metres)] = span
    centred = metres**2 - (metres**2).mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    xy = centred.T @ np.linalg.eigh(centred @ centred.T)[1][:, -2:]
    random = np.random.default_rng(0)
    xy = xy * span / (np.ptp(xy) + 1e-9) + random.normal(size=xy.shape)
    for rate in np.geomspace(span / 2, 20, 15) ** 2:
        for row in random.permutation(len(rows)):
            gap = xy - xy[pivots[row]]
            apart = np.hypot(*gap.T) + 1e-9
            xy += gap * (np.minimum(rate / (metres[row] ** 2 + 1), 1) * (metres[row] / apart - 1))[:, None]
    return np.asarray(xy)
