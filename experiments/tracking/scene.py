"""Tracked beliefs as a scene: the belief, under the evidence that has come in so far."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREEN, PURPLE
from experiments.report.player import surveys
from experiments.report.player.boards import Board, Nodes, StreetMap
from experiments.report.player.scene import Area, Event, Heat, Layer, Marks, Scene, Token, Trail, pace_for
from experiments.report.player.style import INK, Style
from model.support.arrays import Flags, Floats, Integers

_TOKENS = {
    "path": Style("its node on the most probable path, given the whole log", "diamond", PURPLE, size=0.9),
    "agent": Style("observer", "disc", GREEN),
}
_WALKED = Style("tracks walked", "dash", "#7DE8B4")
_CAUGHT = Style("caught", "star", GREEN)
_START = Style("start", "star", INK, notable=False)
# The kinds of a log's rows, as a map and the timeline mark them.
_ROWS = {
    style.name: style
    for style in (
        Style("searched", "cross", BLUE, size=0.7),
        Style("sighting", "diamond", GREEN, size=0.8),
        Style("doubtful sighting", "diamond", None, GREEN, 0.8),
        Style("clue", "triangle", "#00A5AA", size=0.8),
        Style("survey", "disc", BLUE, size=0.6),
    )
}
_RARE = 0.2  # rows a round, below which even one that finds nothing is an event
_MOST_TOLD = 4  # rows in a caption
_MOST_KEPT = 300  # rows that stay on a map after their round
_MOST_TIMED = 15  # rows with their times written on a map
_MOST_COVERED = 50_000_000


class _Rows:
    """The rows of the log, up to the file's last round. Each array has an entry for each row."""

    def __init__(self, beliefs: xr.Dataset, nodes: Nodes) -> None:
        rounds = beliefs["round"].values
        self._stored = beliefs.isel(report=beliefs["survey_round"].values <= rounds[-1])
        self.round = self._stored["survey_round"].values
        self.last = np.fmax(self.column("survey_last_round", -np.inf), self.round)
        self.frame = rounds.searchsorted(self.round)
        self.recent = np.isin(self.round, rounds)  # or else from before the rounds that the file keeps
        self.node = nodes.find(self._stored["survey"].values)
        self.found = self._stored["found"].values
        self.radius = self.column("survey_radius")
        self.kind = np.full(len(self.round), "survey", object)
        if self.found.dtype == bool:
            self.kind[:] = np.where(self.found, "sighting", "searched")
            self.kind[self.found & (self.column("survey_credibility", 1) < 1)] = "doubtful sighting"
            self.kind[self.column("survey_clue") > 0] = "clue"
        self.shape = (
            self._stored["survey_shape"].values if "survey_shape" in beliefs else np.full(len(self), "")
        )

    def __len__(self) -> int:
        return len(self.round)

    def column(self, name: str, default: float = 0) -> Any:
        values = self._stored[name].values if name in self._stored else np.full(len(self), np.nan)
        return np.nan_to_num(values.astype(float), nan=default)

    def words(self, target: str) -> list[str]:
        """Each row as a sentence, without its capital and its full stop."""
        columns = zip(self.kind, self._places(), self.found.tolist(), self._remarks(), strict=True)
        sentences = {
            "searched": "a survey {place} reports nothing",
            "sighting": "a survey {place} reports the {target}",
            "doubtful sighting": "a survey {place} reports the {target}",
            "clue": "a survey {place} shows that the {target} has been there",
            "survey": "a survey {place} reports “{report}”",
        }
        return [
            sentences[kind].format(place=place + remark, target=target, report=report)
            for kind, place, report, remark in columns
        ]

    def _places(self) -> list[str]:
        """A row that was given at coordinates is named by them."""
        stored = self._stored
        places = stored["survey"].values.tolist()
        if "survey_xy" in stored:
            xy = stored["survey_xy"].values
            off_node = (xy != np.column_stack([stored["x"], stored["y"]])[self.node]).any(axis=1)
            for row in np.flatnonzero(off_node & ((self.radius > 0) | (self.shape != ""))):
                places[row] = "{:.7g}, {:.7g}".format(*xy[row, :: -1 if stored["x"].attrs["degrees"] else 1])
        in_metres = (self.radius > 0) | ("road_length" in stored)
        columns = zip(places, self.column("survey_range"), in_metres, self.shape, strict=True)
        return [
            f"{'along the line' if 'LINE' in shape else 'of the area'} at {place}"
            if shape
            else surveys.surveyed_area(place, reach, metres=metres)
            for place, reach, metres, shape in columns
        ]

    def _remarks(self) -> list[str]:
        """How long each row lasted, and how far it can be trusted."""
        remarks: list[list[str]] = [[] for _ in range(len(self))]
        for row in np.flatnonzero(self.last > self.round):
            remarks[row].append(f"until {self.time(int(self.last[row]))}")
        missed = self.column("survey_false_negative")
        for row in np.flatnonzero((self.kind == "searched") & (missed > 0)):
            remarks[row].append(f"POD {1 - missed[row]:.0%}")
        credibility = self.column("survey_credibility", 1)
        for row in np.flatnonzero(credibility < 1):
            remarks[row].append(f"credibility {credibility[row]:.0%}")
        return [f" ({', '.join(each)})" if each else "" for each in remarks]

    def time(self, round: int) -> str:
        from model.maps.stored import stored_time

        return (
            stored_time(self._stored, round, brief=True)
            if "since" in self._stored.attrs
            else f"round {round}"
        )

    def on_map(self, board: Board, frames: int) -> tuple[list[Marks], list[Area]]:
        """Each at its own place, with its circle or its shape. A few stay in view, with their times."""
        stop = np.where(len(self) <= _MOST_KEPT, frames, self.frame + self.recent)
        offset = board.flat(self._stored["survey_xy"].values) - board.points[self.node]
        times = [self.time(round) for round in self.round.tolist()] if len(self) <= _MOST_TIMED else ""
        reach = self.radius * (self.shape == "")
        every = Marks.on_nodes(_START, self.node, self.frame, stop, 0, offset, reach, times)
        marks = [
            every.only(self.kind == kind)._replace(style=style)
            for kind, style in _ROWS.items()
            if kind in self.kind
        ]
        areas = []
        for row in np.flatnonzero(self.shape != ""):
            style = _ROWS[self.kind[row]]
            colour = style.fill or style.edge
            rings = _rings(self.shape[row], board, self.column("survey_range")[row])
            areas.append(
                Area(Style("", "square", f"{colour}14", colour), rings, int(self.frame[row]), int(stop[row]))
            )
        return marks, areas


def _rings(wkt: str, board: Board, reach: float) -> list[Floats]:
    import shapely

    shape = shapely.transform(shapely.from_wkt(wkt), board.flat).buffer(max(reach, 1), quad_segs=4)
    return list(map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(shape))))


def beliefs_scene(beliefs: xr.Dataset) -> Scene:
    nodes = Nodes(beliefs["node"].values)
    board = nodes.board(beliefs)
    if isinstance(board, StreetMap) and len(board.ground):  # most of which holds far less than the roads do
        board = replace(board, logarithmic=True)
    on_streets = isinstance(board, StreetMap)
    rounds = beliefs["round"].values
    heat = Heat(_target(beliefs), BLUE, beliefs["belief"].transpose("round", "node").values)
    rows = _Rows(beliefs, nodes)
    words = np.array(rows.words(heat.name), object)
    notable = rows.recent & (~np.isin(rows.kind, ["searched", "survey"]) | (len(rows) < _RARE * len(rounds)))
    events = [
        Event(_ROWS[rows.kind[row]], int(rows.round[row]), words[row], int(rows.node[row]))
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
    areas: list[Area] = []
    if board.space is None:
        marks += surveys.survey_marks(
            rows.node, rows.frame, stop, rows.found if rows.found.dtype == bool else None
        )
    else:
        if "start_xy" in beliefs:
            offset = board.flat(beliefs["start_xy"].values.reshape(-1, 2)) - board.points[0]
            marks.append(Marks.on_nodes(_START, [0] * len(offset), 0, len(rounds), offset=offset))
        evidence, areas = rows.on_map(board, len(rounds))
        marks += evidence
    trails = [_tracks(beliefs, board)] if board.space is not None and "walked_xy" in beliefs else []
    return Scene(
        board,
        "round",
        rounds,
        _captions(rows, words, notable, beliefs),
        # The path depends on the rounds still to come, so it goes with the truth.
        [Token.plain(_TOKENS[name], node, seen=name != "path") for name, node in tokens.items()],
        marks,
        [surveys.entropy_curve(heat)],
        events,
        [heat],
        [Layer("", (0,), (0,) if "path" in tokens and not beliefs.attrs["smooth"] else ())],
        trails=trails,
        areas=areas,
        pace=pace_for(len(rounds)),
        clock_name=surveys.clock_names(beliefs),
        follow="belief",
        view=_view(board, heat, marks, areas) if isinstance(board, StreetMap) else None,
    )


def _view(board: StreetMap, heat: Heat, marks: list[Marks], areas: list[Area]) -> Floats:
    """The last belief, and all the evidence."""
    points = [board.likely_points(heat.belief[-1]), *(ring for area in areas for ring in area.rings)]
    for each in marks:
        centres = board.points[each.node] + each.offset
        points += [centres - each.reach[:, None], centres + each.reach[:, None]]
    return board.frame(np.concatenate(points))


def _tracks(beliefs: xr.Dataset, board: Board) -> Trail:
    """A track whose times the file lacks shows in the last round."""
    rounds = beliefs["round"].values
    points = board.flat(beliefs["walked_xy"].values)
    passed = beliefs["walked_round"].values if "walked_round" in beliefs else np.full(len(points), np.nan)
    return Trail(_WALKED, points, rounds.searchsorted(np.nan_to_num(passed, nan=rounds[-1]) - 1e-9))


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


def _captions(rows: _Rows, words: Any, notable: Flags, beliefs: xr.Dataset) -> Callable[[int], str]:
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
