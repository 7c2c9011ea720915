"""The lines that a plan's routes follow on the ground."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import xarray as xr

from model.arrays import Floats, Integers
from model.graph import Graph
from model.space.shapes import road_lines


class RouteLine(NamedTuple):
    points: Floats  # (points, 2) in the map's own coordinates; at least two
    moment: Floats  # (points,) when the searcher passes each, in rounds. Each round ends on a point.
    metres: float | None


def route_lines(plan: xr.Dataset, graph: Graph) -> list[RouteLine]:
    """One for each searcher, on the plan's graph, which must have coordinates."""
    assert graph.coordinates is not None
    xy, (start, bends), roads = graph.coordinates.xy, road_lines(graph), graph.roads
    passed = np.array([graph.position[label] for label in plan.way.values.tolist()])
    road_between = _shortest_roads(graph, passed)
    lines = []
    for searcher in plan.searcher.values:
        own = plan.way_searcher.values == searcher
        parts, rounds, metres = [xy[passed[own][:1]]], [0], 0.0
        for (near, far), round in zip(
            pairwise(passed[own].tolist()), plan.way_round.values[own][1:], strict=True
        ):
            points = xy[[far]]
            if near != far and (road := road_between.get((near, far))) is not None:
                points = np.vstack(
                    [
                        bends[start[road] + 1 : start[road + 1] - 1][
                            :: 1 if roads.ends[road, 0] == near else -1
                        ],
                        points,
                    ]
                )
                metres += 0 if roads.length is None else roads.length[road]
            parts.append(points)
            rounds += [round] * len(points)
        points = np.concatenate(parts)
        lines.append(
            RouteLine(points, _moments(points, np.array(rounds)), None if roads.length is None else metres)
        )
    return lines


def _shortest_roads(graph: Graph, nodes: Integers) -> dict[tuple[int, int], int]:
    """The road that a searcher takes from one of these nodes to another."""
    ends, length = graph.roads.ends, graph.roads.length
    among = np.flatnonzero(np.isin(ends, nodes).all(axis=1))
    between: dict[tuple[int, int], int] = {}
    for road in among if length is None else among[np.argsort(-length[among])]:
        near, far = ends[road].tolist()
        between |= (
            {(near, far): road} if graph.roads.one_way[road] else {(near, far): road, (far, near): road}
        )
    return between


def _moments(points: Floats, round: Integers) -> Floats:
    """At an even pace within each round."""
    along = np.append(0, (np.hypot(*np.diff(points, axis=0).T) + 1e-12 * (1 + np.ptp(points))).cumsum())
    return np.interp(along, along[np.diff(round, append=round[-1] + 1) > 0], np.arange(round[-1] + 1))
