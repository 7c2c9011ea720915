"""A user's own routes: a table of searcher,round,node, or lines drawn on a map."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agents.search.continuous.links import Links, Navigator, Route
from experiments.search.lines import Line, line_of
from model.core.nodes import whole_number
from model.errors import InputError
from model.io.rows import is_blank
from model.io.tables import BLANK, Layout, Table, as_table
from model.io.tracks import read_lines
from model.maps.shapes import interpolate, leg_lengths, subdivide
from model.maps.space import MapSpace
from model.maps.tracks import Line as Timed
from model.maps.tracks import Track, follow_roads
from model.maps.ways import ways_of
from model.support.arrays import Floats, Integers

_LAYOUT = Layout("the routes", {"searcher": [], "round": [], "node": []}, ["searcher", "round", "node"])
_DRAWN = (".gpx", ".geojson", ".json", ".shp", ".gpkg")
_NEAR = 20.0  # metres: a line this near a road is on it
_STEP = 10.0  # metres between the points at which a line is checked and timed


class Guide(NamedTuple):
    """Finds the way between a user's places: a safe one if there is one, and else any."""

    safe: Navigator
    anywhere: Navigator

    @property
    def speed(self) -> Floats:
        return self.anywhere.speed

    def quickest(self, origin: int, goals: int | Integers, limit: float = np.inf) -> Route | None:
        return self.safe.quickest(origin, goals, limit) or self.anywhere.quickest(origin, goals, limit)


class Stops(NamedTuple):
    """Where each searcher is after each round."""

    node: Integers  # (searchers, rounds + 1)
    row: Integers  # likewise, in the table
    names: list[str]
    table: Table
    space: MapSpace

    def impossible(self, searcher: int, round: int, speed: float | None) -> InputError:
        """The complaint about a step that cannot be taken, at so many km/h."""
        origin, goal = (self.space.graph.labels[node] for node in self.node[searcher, round - 1 : round + 1])
        step = f"cannot go from node {origin} to node {goal} in round {round}"
        why = "no such step is allowed" if speed is None else f"it is too far for one round at {speed:g} km/h"
        return self.table.places.error(
            self.row[searcher, round], f"searcher {self.names[searcher]} {step}: {why}"
        )


def read_stops(source: Any, space: MapSpace, starts: Integers, rounds: int) -> Stops:
    """Round 0 may be left out."""
    if is_drawn(source):
        raise InputError(
            f"{source}: lines need a map with lengths; here, give a table of searcher,round,node"
        )
    table = as_table(source, _LAYOUT)
    names, searcher = _searchers(table, len(starts))
    round = table.convert("round", whole_number, "a whole number")
    table.refuse((round < 0) | (round > rounds), f"expected a round from 0 to {rounds}")
    node = table.nodes("node", space.finder)
    table.refuse(node == BLANK, "expected a node under node")
    cell = searcher * (rounds + 1) + round
    table.refuse(pd.Index(cell).duplicated(), "repeats the searcher and round of an earlier row")
    row = np.full((len(names), rounds + 1), -1)
    row.flat[cell] = np.arange(len(table))
    if (row[:, 1:] < 0).any():
        who, when = np.argwhere(row[:, 1:] < 0)[0]
        raise InputError(
            f"{table.places.source}: searcher {names[who]} has no row for round {when + 1}; "
            f"expected one for each round from 1 to {rounds}"
        )
    stops = node[row]
    labels = space.graph.labels
    for who, start in enumerate(starts):
        # A label from a plan on other cells may mean the next one.
        near = space.within(np.array([start]), 1.5 * space.cell_length)[1] if space.cell_length else [start]
        if row[who, 0] >= 0 and stops[who, 0] not in near:
            problem = f"starts on node {labels[stops[who, 0]]}; expected {labels[start]}, as in `searchers=`"
            raise table.places.error(row[who, 0], f"searcher {names[who]} {problem}")
    stops[:, 0] = starts
    return Stops(stops, row, names, table, space)


def _searchers(table: Table, count: int) -> tuple[list[str], Integers]:
    """Their names, and each row's. Numbers count in their order, and other names in the table's."""

    def name(cell: Any) -> str | None:
        number = whole_number(cell)
        return None if is_blank(cell) else str(cell).strip() if number is None else str(number)

    cells = table.convert("searcher", name, "a name or a number")
    names = pd.unique(cells).tolist()
    if all(whole_number(one) is not None for one in names):
        names.sort(key=int)
    if len(names) != count:
        raise InputError(
            f"{table.places.source}: has routes for {len(names)} searcher(s); "
            f"expected {count}, as in `searchers=`, but found {', '.join(map(repr, names[: count + 3]))}"
        )
    return names, pd.Index(names).get_indexer(cells)


def through_stops(
    stops: Stops,
    links: Links,
    guides: list[Guide],
    starts: Integers,
    round_length: float,
    horizon: float,
) -> list[Route]:
    """Each searcher takes the quickest way from stop to stop, at an even pace, and never above their speed.

    A stop is only a cell near where the searcher was. So a step may be a little too long, and be made up for.
    """
    space = stops.space
    usable = np.unique(links.ends)
    routes = []
    for searcher, guide in enumerate(guides):
        parts = [Route(starts[[searcher]], np.empty(0, np.int64), np.zeros(1))]
        speeds = guide.speed[guide.speed > 0]
        for round, node in enumerate(stops.node[searcher, 1:], 1):
            origin = parts[-1].place[-1]
            goals = origin if links.cell[origin] == node else node
            if goals != origin and space.square_metres[node] and len(usable):
                nearest = usable[np.hypot(*(links.xy[usable] - links.xy[node]).T).argsort()]
                goals = np.append(nearest[links.cell[nearest] == node], nearest[0])
            sides = np.sqrt(space.square_metres[stops.node[searcher, round - 1 : round + 1]]).sum()
            slack = (2 * (space.cell_length or 0) + sides) / speeds.min(initial=np.inf)
            way = guide.quickest(origin, goals, round_length + slack)
            if way is None:
                raise stops.impossible(searcher, round, guide.speed[0] * 3.6)
            since = parts[-1].seconds[-1]
            until = max(round * round_length, since + way.seconds[-1])
            if not len(way.link):
                parts.append(Route(way.place, np.array([-1]), np.array([until])))
            else:
                seconds = np.interp(way.seconds[1:], [0, way.seconds[-1]], [since, until])
                parts.append(Route(way.place[1:], way.link, seconds))
        place, link, seconds = map(np.concatenate, zip(*parts, strict=True))
        kept = np.searchsorted(seconds, horizon + 1e-6)
        last = place[kept - 1]
        routes.append(
            Route(
                np.append(place[:kept], last),
                np.append(link[: kept - 1], -1),
                np.append(seconds[:kept], horizon),
            )
        )
    return routes


def is_drawn(source: Any) -> bool:
    return isinstance(source, str | PathLike) and Path(source).suffix.lower() in _DRAWN


def drawn_lines(
    path: Any, space: MapSpace, links: Links, guides: list[Guide], starts: Integers, horizon: float
) -> tuple[list[Line], list[Floats]]:
    """Each searcher goes to their line, walks it at their own speeds, and waits at its end.

    Of a line's own times, only its waits count. Also return each way as drawn, before it is put on the roads.
    """
    tracks = read_lines(path)
    if len(tracks) != len(starts):
        raise InputError(f"{path}: has {len(tracks)} line(s); expected {len(starts)}: one for each searcher")
    lines = []
    as_drawn = []
    for track, guide, start in zip(tracks, guides, starts, strict=True):
        xy, seconds = _walked(track, space, guide.speed)
        usable = np.unique(links.ends[~links.off_road | (guide.speed[1] > 0)])
        is_there = np.hypot(*(xy[0] - links.xy[start])) <= _NEAR
        entry = start if is_there else usable[np.hypot(*(links.xy[usable] - xy[0]).T).argmin()]
        way = guide.quickest(start, entry)
        if way is None:
            raise InputError(f"{track.source}: begins where its searcher cannot get to from their start")
        before = line_of(space, links, way)
        assert before.xy is not None
        gap = np.hypot(*(xy[0] - before.xy[-1])) / max(*guide.speed, 1e-9)
        seconds = np.append(before.seconds, before.seconds[-1] + gap + seconds)
        if seconds[-1] > 1.02 * horizon:
            takes = f"takes {seconds[-1] / 60:,.0f} min from its searcher's start"
            warnings.warn(
                f"{track.source}: {takes}, so only its first {horizon / 60:.4g} min count", stacklevel=2
            )
        times = np.append(seconds[seconds < horizon], horizon)
        xy = interpolate(times, seconds, np.vstack([before.xy, xy]))
        lines.append(Line(times, xy, space.nearest(xy)))
        as_drawn.append(np.vstack([before.xy, space.plane.flat(space.plane.from_lon_lat(track.lon_lat))]))
    return lines, as_drawn


def _walked(track: Track, space: MapSpace, speed: Floats) -> tuple[Floats, Floats]:
    """Points close together along a line, on the plane, and the seconds in which each is reached."""
    plane = space.plane
    corners, _, off_map = plane.locate(track.lon_lat, lon_lat=True)
    if problem := next(off_map, None):
        raise InputError(f"{track.source}, point {problem[0] + 1}: {problem[1]}")
    # Without times, the points are so far apart in time that none is smoothed away.
    drawn = 1e4 * np.arange(len(corners), dtype=np.float64)
    if track.times:
        drawn[:] = [(moment - track.times[0]).total_seconds() for moment in track.times]
    when, corners = follow_roads(space, Timed(drawn, plane.flat(corners)))
    metres = leg_lengths(corners)
    counts = (metres // _STEP + 1).astype(np.int64)
    xy, side = subdivide(corners, counts)
    off_map_between = np.flatnonzero(plane.nearest(xy)[0] > plane.margin)
    if len(off_map_between):
        point = np.searchsorted(drawn, when[side[off_map_between[0]]], "right")
        raise InputError(f"{track.source}: leaves the map between its points {point} and {point + 1}")
    off_road = np.isinf(ways_of(space).offsets(xy[1:], _NEAR)) & (space.raster is not None)
    pace = speed[off_road.astype(int)]
    moves = metres[side] > 0
    if not pace[moves].all():
        where = "off the roads" if off_road[moves & (pace == 0)][0] else "along a road"
        raise InputError(f"{track.source}: goes {where}, where its searcher's speed is 0")
    seconds = (metres / counts)[side] / np.where(moves, pace, 1)
    if track.times:
        seconds[~moves] = np.diff(when)[side[~moves]]
    return xy, np.append(0, seconds.cumsum())
