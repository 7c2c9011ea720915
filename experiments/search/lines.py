"""The lines that a plan's routes follow on the ground."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import xarray as xr

from model.maps.map import Map
from model.maps.shapes import leg_lengths, road_lines
from model.maps.space import MapSpace
from model.support.arrays import Floats, Integers

if TYPE_CHECKING:
    from agents.search.continuous.links import Links, Route


class Line(NamedTuple):
    """A searcher who goes evenly from each point to the next. A hold is two points at one place."""

    seconds: Floats  # (points,)
    xy: Floats | None  # (points, 2) on the plane, if the map has coordinates
    node: Integers  # (points,) the cell that each lies in, or −1 for a mere bend


def line_of(space: MapSpace, links: Links, route: Route) -> Line:
    """A route with the bends of its roads."""
    if space.graph.coordinates is None:
        return Line(route.seconds, None, route.place)
    start, points = road_lines(space.graph)
    seconds = [route.seconds[:1]]
    xy = [links.xy[route.place[:1]]]
    node = [links.cell[route.place[:1]]]
    for step, link in enumerate(route.link.tolist()):
        bends = np.empty((0, 2))
        if link >= 0 and not links.off_road[link // 2] and start[link // 2 + 1] - start[link // 2] > 2:
            bends = space.plane.flat(points[start[link // 2] + 1 : start[link // 2 + 1] - 1])[
                :: -1 if link % 2 else 1
            ]
        origin, goal = route.place[step : step + 2]
        along = (leg_lengths(np.vstack([links.xy[origin], bends, links.xy[goal]])) + 1e-9).cumsum()
        seconds.append(np.interp(along, [0, along[-1]], route.seconds[step : step + 2]))
        xy.append(np.vstack([bends, links.xy[goal]]))
        node.append(np.append(np.full(len(bends), -1), links.cell[goal]))
    return Line(*map(np.concatenate, (seconds, xy, node)))


def line_variables(space: MapSpace, lines: list[Line], prefix: str = "") -> dict[str, Any]:
    """For a plan's dataset. A map without coordinates has no lines."""
    if not lines or space.graph.coordinates is None:
        return {}
    dim = f"{prefix}line_point"
    sizes = [len(line.seconds) for line in lines]
    return {
        f"{prefix}line_xy": ((dim, "axis"), space.plane.unflat(np.vstack([line.xy for line in lines]))),  # type: ignore[misc]
        f"{prefix}line_seconds": (dim, np.concatenate([line.seconds for line in lines])),
        f"{prefix}line_searcher": (dim, np.repeat(np.arange(1, len(lines) + 1), sizes)),
    }


class RouteLine(NamedTuple):
    points: Floats  # (points, 2) in the map's own coordinates; at least two
    moment: Floats  # (points,) when the searcher passes each, in rounds
    metres: float | None


def route_lines(plan: xr.Dataset, graph: Map) -> list[RouteLine]:
    """One for each searcher, on the plan's graph, which must have coordinates."""
    if "line_xy" not in plan:
        return _lines_through_nodes(plan, graph)
    lines = []
    for searcher in plan.searcher.values:
        own = plan.line_searcher.values == searcher
        moment = plan.line_seconds.values[own] / plan.attrs["round_seconds"]
        metres = plan.leg_metres.values[plan.leg_searcher.values == searcher].sum()
        lines.append(RouteLine(plan.line_xy.values[own], moment, float(metres)))
    return lines


def _lines_through_nodes(plan: xr.Dataset, graph: Map) -> list[RouteLine]:
    """Those of a search in rounds, which holds only the nodes that are passed."""
    assert graph.coordinates is not None
    start, bends = road_lines(graph)
    xy = graph.coordinates.xy
    roads = graph.roads
    passed = np.array([graph.position[label] for label in plan.way.values.tolist()])
    road_between = _shortest_roads(graph, passed)
    lines = []
    for searcher in plan.searcher.values:
        own = plan.way_searcher.values == searcher
        parts = [xy[passed[own][:1]]]
        rounds = [0]
        metres = 0.0
        steps = zip(pairwise(passed[own].tolist()), plan.way_round.values[own][1:], strict=True)
        for (near, far), round in steps:
            points = xy[[far]]
            road = road_between.get((near, far))
            if near != far and road is not None:
                between = bends[start[road] + 1 : start[road + 1] - 1]
                points = np.vstack([between if roads.ends[road, 0] == near else between[::-1], points])
                metres += 0 if roads.length is None else roads.length[road]
            parts.append(points)
            rounds += [round] * len(points)
        points = np.concatenate(parts)
        moment = _moments(points, np.array(rounds))
        lines.append(RouteLine(points, moment, None if roads.length is None else metres))
    return lines


def _shortest_roads(graph: Map, nodes: Integers) -> dict[tuple[int, int], int]:
    """The road that a searcher takes from one of these nodes to another."""
    ends = graph.roads.ends
    length = graph.roads.length
    among = np.flatnonzero(np.isin(ends, nodes).all(axis=1))
    between: dict[tuple[int, int], int] = {}
    for road in among if length is None else among[np.argsort(-length[among])]:
        near, far = ends[road].tolist()
        between[near, far] = road
        if not graph.roads.one_way[road]:
            between[far, near] = road
    return between


def _moments(points: Floats, round: Integers) -> Floats:
    """At an even pace within each round."""
    along = np.append(0, (leg_lengths(points) + 1e-12 * (1 + np.ptp(points))).cumsum())
    return np.interp(along, along[np.diff(round, append=round[-1] + 1) > 0], np.arange(round[-1] + 1))
