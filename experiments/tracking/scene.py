"""Tracked beliefs as a scene."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREEN, PURPLE, SKY
from experiments.report.player import surveys
from experiments.report.player.boards import Board, Nodes
from experiments.report.player.scene import Event, Heat, Layer, Marks, Scene, Token, Trail, pace_for
from experiments.report.player.style import INK, Style
from model.arrays import Integers

if TYPE_CHECKING:
    pass

_TOKENS = {
    "path": Style("its node on the most probable path, given the whole log", "diamond", PURPLE, size=0.9),
    "agent": Style("observer", "disc", GREEN),
}
_WALKED = Style("tracks walked, at any time", "dash", SKY)
_CAUGHT = Style("caught", "star", GREEN)
_START = Style("start", "star", INK, size=0.8, notable=False)
_RARE = 0.2  # surveys a round, below which even one that finds nothing is an event
_MOST_REPORTS, _MOST_COVERED = 4, 50_000_000


def beliefs_scene(beliefs: xr.Dataset) -> Scene:
    nodes, rounds = Nodes(beliefs["node"].values), beliefs["round"].values
    board, heat = (
        nodes.board(beliefs),
        Heat(_target(beliefs), BLUE, beliefs["belief"].transpose("round", "node").values),
    )
    beliefs = beliefs.isel(report=np.isin(beliefs["survey_round"].values, rounds))
    frames, places = rounds.searchsorted(beliefs["survey_round"].values), nodes.find(beliefs["survey"].values)
    found, told = beliefs["found"].values, _reports(beliefs)
    sighting = found if found.dtype == bool else np.zeros(len(found), bool)
    notable = np.flatnonzero(sighting | (len(frames) < _RARE * len(rounds)))
    styles = [surveys.FOUND if sighting[n] else surveys.SEARCHED for n in notable]
    events = [
        Event(style, int(rounds[frames[n]]), f"a {told[n]}", int(places[n]))
        for n, style in zip(notable, styles, strict=True)
    ]
    tokens = {name: nodes.find(beliefs[name].values) for name in _TOKENS if name in beliefs}
    if board.roads:  # among so many cells the likeliest path is one of countless, and would mislead
        tokens.pop("path", None)
    if beliefs.attrs.get("caught"):
        node = int(tokens["agent"][-1])
        events.append(Event(_CAUGHT, int(rounds[-1]), f"the {heat.name} is on {board.labels[node]}", node))
    marks, trails = _survey_marks(beliefs, nodes, board, frames) if len(frames) else [], []
    if board.map and "start_xy" in beliefs:
        offset = board.map.plane.flat(beliefs["start_xy"].values[None]) - board.points[0]
        marks.append(Marks.on_nodes(_START, [0], 0, len(rounds), offset=offset))
    if board.map and "walked_xy" in beliefs:
        way = beliefs["walked_xy"].values
        way = np.where(np.isnan(way), np.nan, board.map.plane.flat(np.nan_to_num(way)))
        trails.append(Trail(_WALKED, way, np.zeros(len(way), int)))
    return Scene(
        board,
        "round",
        rounds,
        _captions(np.delete(told, notable), np.delete(frames, notable), set(frames.tolist())),
        # The path depends on the rounds still to come, so it goes with the truth.
        [Token.plain(_TOKENS[name], node, seen=name != "path") for name, node in tokens.items()],
        marks,
        [surveys.entropy_curve(heat)],
        events,
        [heat],
        [Layer("", (0,), (0,) if "path" in tokens and not beliefs.attrs["smooth"] else ())],
        trails=trails,
        pace=pace_for(len(rounds)),
        clock_name=surveys.clock_names(beliefs),
    )


def _by_report(beliefs: xr.Dataset, name: str) -> np.ndarray:
    return np.nan_to_num(beliefs[name].values) if name in beliefs else np.zeros(beliefs.sizes["report"])


def _survey_marks(beliefs: xr.Dataset, nodes: Nodes, board: Board, frames: Integers) -> list[Marks]:
    """A range as the crow flies is a circle, and any other is marked node by node."""
    places, found = nodes.find(beliefs["survey"].values), beliefs["found"].values
    radius = _by_report(beliefs, "survey_radius")
    along = (
        _by_report(beliefs, "survey_range")
        * (radius == 0)
        * (beliefs.sizes["node"] * len(places) < _MOST_COVERED)
    )
    offset = board.map.plane.flat(beliefs["survey_xy"].values) - board.points[places] if board.map else 0
    covered = surveys.in_range(beliefs, nodes, places, along)
    return [
        *surveys.range_marks(covered, frames, frames + 1, small=board.roads is not None),
        *surveys.survey_marks(
            places, frames, frames + 1, found if found.dtype == bool else None, offset, radius
        ),
    ]


def _reports(beliefs: xr.Dataset) -> list[str]:
    """Each survey, in words that follow "a". One made at coordinates is named by them."""
    places, found = beliefs["survey"].values.tolist(), beliefs["found"].values
    if "survey_xy" in beliefs:
        xy, own = beliefs["survey_xy"].values, Nodes(beliefs["node"].values).find(beliefs["survey"].values)
        off = (xy != np.column_stack([beliefs["x"], beliefs["y"]])[own]).any(axis=1)
        for report in np.flatnonzero(off & (_by_report(beliefs, "survey_radius") > 0)):
            places[report] = "{:.8g}, {:.8g}".format(
                *xy[report, :: -1 if beliefs["x"].attrs["degrees"] else 1]
            )
    words = (
        np.where(found, f"the {_target(beliefs)}", "nothing")
        if found.dtype == bool
        else map("“{}”".format, found)
    )
    metres = "road_length" in beliefs
    return [
        f"survey {surveys.surveyed_area(place, reach, metres=metres or radius > 0)} reports {word}"
        for place, reach, radius, word in zip(
            places,
            _by_report(beliefs, "survey_range"),
            _by_report(beliefs, "survey_radius"),
            words,
            strict=True,
        )
    ]


def _captions(told: np.ndarray, frames: Integers, surveyed: set[int]) -> Callable[[int], str]:
    """Of the surveys that are not events."""

    def caption(frame: int) -> str:
        made = told[slice(*frames.searchsorted([frame, frame + 1]))]
        more = f" And {len(made) - _MOST_REPORTS:,} more surveys." * (len(made) > _MOST_REPORTS)
        return " ".join(f"A {each}." for each in made[:_MOST_REPORTS]) + more or "No survey." * (
            frame not in surveyed
        )

    return caption


def _target(beliefs: xr.Dataset) -> str:
    return "target" if "transition" in beliefs.attrs else str(beliefs.attrs["target"])


def beliefs_title(beliefs: xr.Dataset) -> str:
    given = "the whole log" if beliefs.attrs["smooth"] else "the log so far"
    return f"Where the {_target(beliefs)} is, given {given}"
