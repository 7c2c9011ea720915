"""Ways along the roads from one cell to another, with their bends."""

from __future__ import annotations

from collections.abc import Container
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np

from model.maps.shapes import road_lines
from model.maps.space import MapSpace
from model.support.arrays import Floats, Integers, members, owners, select_rows, starts

STEP_CELLS = 2.5  # the longest way, in cells, between the nodes at the two ends of a sub-step


class Way(NamedTuple):
    metres: float
    node: int  # where it ends
    points: tuple[int, ...]  # rows of `Ways.xy`, both ends included


class Ways:
    """The roads of a space with lengths, whichever way they lead."""

    def __init__(self, space: MapSpace) -> None:
        graph = space.graph
        self._ends = graph.roads.ends
        self._length: Any = graph.roads.length
        self._tips = np.argsort(self._ends.ravel(), kind="stable")  # 2 × road + end, in the order of nodes
        self._first_tip = starts(np.bincount(self._ends.ravel(), minlength=len(graph)))
        self._known: dict[int, list[Way]] = {}
        self._first_bend = np.full(len(self._ends) + 1, len(graph))
        self.xy = np.full((len(graph), 2), np.nan)  # on the plane: the nodes, and then the roads' bends
        if graph.coordinates is not None:
            lines = road_lines(graph)
            bends = np.diff(lines.start) - 2
            road, rank = members(bends)
            self._first_bend += starts(bends)
            self.xy = np.vstack(
                [space.plane.nodes, space.plane.flat(lines.points[lines.start[road] + rank + 1])]
            )

    def within(self, node: int, metres: float, among: Container[int] | None = None) -> dict[int, Way]:
        """The shortest way to each node that is so many `metres` away or fewer, by Dijkstra's algorithm.

        among: the only nodes that a way may pass.
        """
        found: dict[int, Way] = {}
        queue = [Way(0.0, node, (node,))]
        while queue:
            way = heappop(queue)
            if way.node in found:
                continue
            found[way.node] = way
            for road in self._roads_from(way.node):
                allowed = road.node not in found and (among is None or road.node in among)
                if allowed and way.metres + road.metres <= metres:
                    heappush(queue, Way(way.metres + road.metres, road.node, way.points + road.points))
        return found

    def _roads_from(self, node: int) -> list[Way]:
        """Their points leave out `node` itself."""
        if node not in self._known:
            self._known[node] = []
            for tip in self._tips[self._first_tip[node] : self._first_tip[node + 1]].tolist():
                road, end = divmod(tip, 2)
                far = self._ends.item(road, 1 - end)
                bends = range(self._first_bend[road], self._first_bend[road + 1])[:: -1 if end else 1]
                self._known[node].append(Way(self._length.item(road), far, (*bends, far)))
        return self._known[node]

    def offsets(self, points: Floats, limit: float) -> Floats:
        """How far each of these `points` on the plane is from a road; infinite if farther than `limit`."""
        import shapely

        (near, _), metres = self._tree.query_nearest(shapely.points(points), limit, True, all_matches=False)
        offsets = np.full(len(points), np.inf)
        offsets[near] = metres
        return offsets

    @cached_property
    def _tree(self) -> Any:
        import shapely

        bends = np.diff(self._first_bend)
        road, rank = members(bends + 2)
        point: Integers = self._first_bend[road] + rank - 1
        point[rank == 0] = self._ends[:, 0]
        point[rank == bends[road] + 1] = self._ends[:, 1]
        return shapely.STRtree(shapely.linestrings(self.xy[point], indices=road))


ways_of = lru_cache(maxsize=1)(Ways)


def passed_nodes(space: MapSpace, paths: Integers) -> tuple[Integers, Integers]:
    """From (paths, moments) cells: each path's cells without its stays, and with any that it stepped over.

    Return them, padded with each path's last, and the moment by which each was reached.
    """
    path, moment = np.nonzero(np.diff(paths, axis=1, prepend=-1))
    before = paths[path, np.maximum(moment - 1, 0)]
    pairs, which = np.unique(before * len(space) + paths[path, moment], return_inverse=True)
    between = [_between(space, *divmod(pair, len(space))) for pair in pairs.tolist()]
    start, entry = select_rows(starts(np.array(list(map(len, between)))), which)
    change = owners(start)
    first = starts(np.bincount(path[change]))
    counts = np.diff(first)
    taken = first[:-1, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    return np.concatenate(between)[entry][taken], moment[change][taken]


def _between(space: MapSpace, near: int, far: int) -> list[int]:
    """The cells after `near` on the way to `far`, which one sub-step reached."""
    if space.cell_length is None or near == far:
        return [far]
    way = ways_of(space).within(near, STEP_CELLS * space.cell_length).get(far)
    return [far] if way is None else [point for point in way.points[1:] if point < len(space)]
