"""The evidence that a stored result holds, in words and on a map: the start, a log's rows, and tracks."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREEN
from experiments.report.player import surveys
from experiments.report.player.boards import Board, Nodes
from experiments.report.player.scene import Area, Marks, Trail
from experiments.report.player.style import INK, OVER_BAND, Style
from model.support.arrays import Floats
from model.support.display import percent

_WALKED = Style("tracks walked", "dash", "#7DE8B4", OVER_BAND.colour)
_START = Style("last known point", "star", INK, notable=False)
# The kinds of a log's rows, as a map and the timeline mark them.
ROW_STYLES = {
    style.name: style
    for style in (
        Style("searched", "cross", BLUE, size=0.7),
        Style("sighting", "diamond", GREEN, size=0.8),
        Style("doubtful sighting", "diamond", None, GREEN, 0.8),
        Style("clue", "triangle", "#00A5AA", size=0.8),
        Style("survey", "disc", BLUE, size=0.6),
    )
}
_MOST_KEPT = 300  # rows that stay on a map after their round
_MOST_TIMED = 15  # rows with their times written on a map


class Evidence(NamedTuple):
    """What is drawn of it."""

    marks: list[Marks]
    areas: list[Area]
    trails: list[Trail]

    @classmethod
    def on_map(cls, stored: xr.Dataset, nodes: Nodes, board: Board, start_size: float = 1) -> Evidence:
        """A board without coordinates gets none."""
        if board.space is None:
            return cls([], [], [])
        frames = stored.sizes["round"]
        marks, areas = Rows(stored, nodes).on_map(board, frames) if "survey_xy" in stored else ([], [])
        for name in [name for name in ("start_xy", "ground_start_xy") if name in stored][:1]:
            offset = board.flat(stored[name].values.reshape(-1, 2)) - board.points[0]
            marks.insert(
                0,
                Marks.on_nodes(_START._replace(size=start_size), [0] * len(offset), 0, frames, offset=offset),
            )
        return cls(marks, areas, [_tracks(stored, board)] if "walked_xy" in stored else [])

    def points(self, board: Board) -> Floats:
        """Those that a view must hold, to show the marks and the areas."""
        points = [np.empty((0, 2)), *(ring for area in self.areas for ring in area.rings)]
        for each in self.marks:
            centres = board.points[each.node] + each.offset
            points += [centres - each.reach[:, None], centres + each.reach[:, None]]
        return np.concatenate(points)


class Rows:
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
            remarks[row].append(f"POD {percent(1 - missed[row], 0)}")
        credibility = self.column("survey_credibility", 1)
        for row in np.flatnonzero(credibility < 1):
            remarks[row].append(f"credibility {percent(credibility[row], 0)}")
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
            for kind, style in ROW_STYLES.items()
            if kind in self.kind
        ]
        areas = []
        for row in np.flatnonzero(self.shape != ""):
            style = ROW_STYLES[self.kind[row]]
            colour = style.fill or style.edge
            rings = _rings(self.shape[row], board, self.column("survey_range")[row])
            areas.append(Area(Style("", "square", None, colour), rings, int(self.frame[row]), int(stop[row])))
        return marks, areas


def _rings(wkt: str, board: Board, reach: float) -> list[Floats]:
    import shapely

    shape = shapely.transform(shapely.from_wkt(wkt), board.flat).buffer(max(reach, 1), quad_segs=4)
    return list(map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(shape))))


def _tracks(beliefs: xr.Dataset, board: Board) -> Trail:
    """A track whose times the file lacks shows in the last round."""
    rounds = beliefs["round"].values
    points = board.flat(beliefs["walked_xy"].values)
    passed = beliefs["walked_round"].values if "walked_round" in beliefs else np.full(len(points), np.nan)
    return Trail(_WALKED, points, rounds.searchsorted(np.nan_to_num(passed, nan=rounds[-1]) - 1e-9))
