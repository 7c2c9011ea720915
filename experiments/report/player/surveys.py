"""What the chase's replays and the tracker's share: surveys' marks and words, and a belief's entropy."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE
from experiments.report.player.boards import Nodes
from experiments.report.player.scene import Curve, Heat, Marks
from experiments.report.player.style import INK, WHITE, Style
from model.support.arrays import Flags, Floats, Integers, owners
from model.support.display import number

SURVEY = Style("survey", "disc", None, INK, 1.5)
NOTHING = SURVEY._replace(name="survey: nothing")
SIGHTING = Style("survey: found", "diamond", None, INK, 1.7)
_IN_RANGE = Style("in range", "disc", "#22282F22", "#22282F66", 1.3, notable=False)


def survey_marks(nodes: Integers, first: Integers, stop: Integers, found: Flags | None) -> list[Marks]:
    """`found` is None for a sensor that has other reports than yes and no."""
    every = Marks.on_nodes(SURVEY, nodes, first, stop)
    if found is None:
        return [every]
    return [every.only(~found)._replace(style=NOTHING), every.only(found)._replace(style=SIGHTING)]


def in_range(stored: xr.Dataset, nodes: Nodes, surveyed: Integers, reach: Floats) -> Integers:
    """(2, pairs): a survey that has a range along edges or roads, and a node that it covers."""
    pairs = [np.empty((2, 0), int)]
    if reach.any():
        from model.maps.map import Map
        from model.maps.space import MapSpace

        if "road_length" in stored:
            graph = Map(nodes.labels, stored["road_ends"].values, length=stored["road_length"].values)
        else:
            graph = Map(nodes.labels, nodes.find(stored["edges"].values))
        space = MapSpace(graph)
        for each in np.unique(reach[reach > 0]):
            start, covered = space.within(surveyed[reach == each], each)
            pairs.append(np.array([np.flatnonzero(reach == each)[owners(start)], covered]))
    return np.hstack(pairs)


def range_marks(pairs: Integers, first: Integers, stop: Integers, *, small: bool = False) -> list[Marks]:
    style = _IN_RANGE._replace(fill=BLUE, size=0.22, edge=WHITE) if small else _IN_RANGE
    return [Marks.on_nodes(style, pairs[1], first[pairs[0]], stop[pairs[0]])] if pairs.size else []


def surveyed_area(place: object, reach: float, *, metres: bool = False) -> str:
    """To follow the words "a survey"."""
    unit = "m" if metres else "edge" if reach == 1 else "edges"
    return f"within {number(reach, 6)} {unit} of {place}" if reach else f"of {place}"


def entropy_curve(heat: Heat) -> Curve:
    bits = -(heat.belief * np.log2(np.where(heat.belief > 0, heat.belief, 1))).sum(axis=1)
    return Curve(f"{heat.name}'s entropy", heat.colour, np.abs(bits).round(12), " bits")


def clock_names(stored: xr.Dataset) -> Callable[[int], str | None]:
    """A round with its time of day, if the file has a clock."""
    if "since" not in stored.attrs:
        return lambda _: None
    from model.maps.stored import stored_time

    return lambda round: f"{stored_time(stored, round, brief=True)}, round {round}"
