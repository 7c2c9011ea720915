"""Tracked beliefs as a scene: the belief, under the evidence that has come in so far."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREEN, PURPLE
from experiments.report.player import surveys
from experiments.report.player.boards import Nodes, StreetMap
from experiments.report.player.evidence import ROW_STYLES, Evidence, Rows
from experiments.report.player.scene import PLACES_LISTED, Event, Heat, Layer, Scene, Token, pace_for
from experiments.report.player.style import Style
from experiments.tracking.parameters import uncertain_parts, unknowns
from model.support.arrays import Flags, Floats, Integers

_TOKENS = {
    "path": Style("its node on the most probable path, given the whole log", "diamond", None, PURPLE, 0.9),
    "agent": Style("observer", "disc", GREEN),
}
_CAUGHT = Style("caught", "star", GREEN)
_RARE = 0.2  # rows a round, below which even one that finds nothing is an event
_MOST_TOLD = 4  # rows in a caption
_MOST_COVERED = 50_000_000


def with_rounds(beliefs: xr.Dataset) -> xr.Dataset:
    """A user may have selected one round, which drops that dimension."""
    if "round" in beliefs.dims:
        return beliefs
    by_round = [
        "belief",
        "agent",
        "path",
        "behaviour_belief",
        "parameter_mean",
        "parameter_low",
        "parameter_high",
    ]
    by_round += [f"{name}_belief" for name in uncertain_parts(beliefs)]
    arrays = {name: beliefs[name].expand_dims("round") for name in by_round if name in beliefs}
    return beliefs.drop_vars("round").assign(arrays)


def beliefs_scene(beliefs: xr.Dataset) -> Scene:
    beliefs = with_rounds(beliefs)
    nodes = Nodes(beliefs["node"].values)
    board = nodes.board(beliefs)
    if isinstance(board, StreetMap) and len(board.ground):  # most of which holds far less than the roads do
        board = replace(board, logarithmic=True)
    on_streets = isinstance(board, StreetMap)
    rounds = beliefs["round"].values
    heat = Heat(_target(beliefs), BLUE, beliefs["belief"].transpose("round", "node").values)
    rows = Rows(beliefs, nodes)
    words = np.array(rows.words(heat.name), object)
    notable = rows.recent & (~np.isin(rows.kind, ["searched", "survey"]) | (len(rows) < _RARE * len(rounds)))
    events = [
        Event(ROW_STYLES[rows.kind[row]], int(rows.round[row]), words[row], int(rows.node[row]))
        for row in np.flatnonzero(notable)
    ]
    tokens = {name: nodes.find(beliefs[name].values) for name in _TOKENS if name in beliefs}
    if on_streets:  # among so many cells the likeliest path is one of countless, and would mislead
        tokens.pop("path", None)
    if beliefs.attrs.get("caught"):
        node = int(tokens["agent"][-1])
        events.append(Event(_CAUGHT, int(rounds[-1]), f"the {heat.name} is on {board.labels[node]}", node))

    stop = rows.frame + rows.recent
    along_roads = rows.column("survey_range") * (rows.radius == 0) * rows.recent * (rows.shape == "")
    along_roads *= len(board.labels) * len(rows) < _MOST_COVERED
    covered = surveys.in_range(beliefs, nodes, rows.node, along_roads)
    marks = surveys.range_marks(covered, rows.frame, stop, small=on_streets)
    if board.space is None:
        marks += surveys.survey_marks(
            rows.node, rows.frame, stop, rows.found if rows.found.dtype == bool else None
        )
    evidence = Evidence.on_map(beliefs, nodes, board)
    return Scene(
        board,
        "round",
        rounds,
        _captions(rows, words, notable, beliefs),
        # The path depends on the rounds still to come, so it goes with the truth.
        [Token.plain(_TOKENS[name], node, seen=name != "path") for name, node in tokens.items()],
        marks + evidence.marks,
        [surveys.entropy_curve(heat)],
        events,
        [heat],
        [Layer("", (0,), (0,) if "path" in tokens and not beliefs.attrs["smooth"] else ())],
        trails=evidence.trails,
        areas=evidence.areas,
        unknowns=list(unknowns(beliefs)),
        pace=pace_for(len(rounds)),
        clock_name=surveys.clock_names(beliefs),
        follow="belief",
        view=_view(board, heat.belief[-1], evidence) if isinstance(board, StreetMap) else None,
        opens_at_end=True,
    )


def _view(board: StreetMap, belief: Floats, evidence: Evidence) -> Floats:
    """The belief with its likeliest places, and all the evidence."""
    from model.maps.summary import likeliest_places

    places = [place.cell for place in likeliest_places(board.space, belief, PLACES_LISTED)]
    return board.frame(
        np.concatenate([board.likely_points(belief), board.points[places], evidence.points(board)])
    )


def _walking(beliefs: xr.Dataset) -> Integers | None:
    """How many tracks are being walked in each round; None if the file has tracks but not their times."""
    rounds = beliefs["round"].values
    count = np.zeros(len(rounds), np.int64)
    if "walked_round" not in beliefs:
        return None if "walked_xy" in beliefs else count
    passed = beliefs["walked_round"].values
    for track in np.split(passed, np.flatnonzero(np.isnan(beliefs["walked_xy"].values[:, 0]))):
        if len(times := track[~np.isnan(track)]):
            count += (times.min() < rounds) & (rounds < times.max() + 1)
    return count


def _captions(rows: Rows, words: Any, notable: Flags, beliefs: xr.Dataset) -> Callable[[int], str]:
    """Of the tracks, and of the rows that are not events."""
    plain = rows.recent & ~notable
    sentences = words[plain]
    frames = rows.frame[plain]
    eventful = set(rows.frame[notable].tolist())
    rounds = beliefs["round"].values
    under_way = np.sort(rows.round).searchsorted(rounds) - np.sort(rows.last).searchsorted(rounds)
    walking = _walking(beliefs)

    def caption(frame: int) -> str:
        made = sentences[slice(*frames.searchsorted([frame, frame + 1]))]
        told = [f"A{each[1:]}." for each in made[:_MOST_TOLD]]
        if len(made) > _MOST_TOLD:
            told.append(f"And {len(made) - _MOST_TOLD:,} more surveys.")
        if count := under_way[frame]:
            told.append("A survey is under way." if count == 1 else f"{count} surveys are under way.")
        if walking is not None and (count := walking[frame]):
            told.append("A track is being walked." if count == 1 else f"{count} tracks are being walked.")
        return " ".join(told) or "No survey." * (frame not in eventful and walking is not None)

    return caption


def _target(beliefs: xr.Dataset) -> str:
    return "target" if "transition" in beliefs.attrs else str(beliefs.attrs["target"])


def beliefs_title(beliefs: xr.Dataset) -> str:
    given = "the whole log" if beliefs.attrs["smooth"] else "the log so far"
    return f"Where the {_target(beliefs)} is, given {given}"
