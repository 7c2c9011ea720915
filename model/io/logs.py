"""A log: where an observer stood in each round, where people looked, and what they reported."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from model.arrays import Floats, Integers
from model.errors import InputError
from model.graph import Graph
from model.io.gpx import Track
from model.io.rows import AXES, SPELLINGS, as_number, as_probability, is_blank, may_be_thousands
from model.io.tables import BLANK, Layout, Places, Table, as_table
from model.io.timeline import Timing, timeline
from model.io.times import Clock
from model.nodes import NodeFinder, whole_number
from model.space.plane import NO_COORDINATES, Plane
from model.space.tracks import Sweep, sweep

_OPTIONAL = {
    "time": ["times", "timestamp", "datetime", "dateandtime"],
    "date": [],
    **AXES,
    "range": ["rangem", "radius", "radiusm"],
    "false_negative": [],
    "false_positive": [],
}
_LAYOUT = Layout(
    "the log",
    {"round": ["rounds"], "agent": ["observer"], "survey": ["surveyed"], "found": ["report"], **_OPTIONAL},
    required=[],
    optional=["round", *_OPTIONAL],
    units={"range": ", and give it in metres"},
)
_YES_OR_NO = (False, True)
_CAUGHT = -2


class Surveys(NamedTuple):
    """A row for each survey. NaN stands for what its row of the log left to the model."""

    row: Integers  # of the log
    step: Integers
    node: Integers  # the one surveyed, or the one nearest the place
    report: Integers  # a position in the sensor's reports; for yes or no, 1 or 0
    xy: Floats  # (surveys, 2) the place, in the map's own coordinates
    range: Floats
    false_negative: Floats
    false_positive: Floats


@dataclass(frozen=True)
class Log:
    """Nodes are positions. A step counts rounds from 0, gaps included. A gap takes no memory."""

    first_round: int
    steps: int
    clock: Clock | None
    arrival_step: Integers  # (arrivals,) when the observer came to each node; none if there is no observer
    arrival_node: Integers  # (arrivals,)
    surveys: Surveys
    sweeps: Sequence[Sweep]  # by searchers who found nothing
    caught: bool  # the target ended the last round on the observer's node
    places: Places
    row_step: Integers  # (rows,)
    plane: Plane | None

    def __len__(self) -> int:
        return self.steps

    @property
    def rounds(self) -> Integers:
        return np.arange(self.first_round, self.first_round + len(self))

    @property
    def has_observer(self) -> bool:
        return len(self.arrival_step) > 0

    def error(self, row: int, problem: str) -> InputError:
        """A problem with one of the rows, if there are any."""
        return self.places.error(row, problem) if len(self.row_step) else InputError(problem)

    def agent_at(self, steps: Any) -> Any:
        """The observer's node at a step, or at each of several; BLANK if there is no observer."""
        if not self.has_observer:
            return np.full(np.shape(steps), BLANK)[()]
        return self.arrival_node[np.searchsorted(self.arrival_step, steps, "right") - 1]


def read_log(
    source: Any,
    graph: Graph,
    *,
    reports: Sequence[Hashable] = _YES_OR_NO,
    timing: Timing | None = None,
    tracks: Sequence[Track] = (),
    track_range: float = 0.0,
    dwell: float = 1.0,
) -> Log:
    """From the path of a table, or a DataFrame. With None there are no rows, only `timing` and `tracks`."""
    table = Table({}, Places("the log", "row", [])) if source is None else as_table(source, _LAYOUT)
    first_round, steps, step, clock = timeline(table, timing or Timing(), tracks)
    finder = NodeFinder(graph)
    arrival_step, arrival_node = _arrivals(table, step, table.nodes("agent", finder))
    survey, report = table.nodes("survey", finder), _reports(table, reports)
    reach = _numbers(table, "range", _metres, 0, math.inf, "a number of at least 0, such as 1500 or 1.5,")
    plane = None if graph.coordinates is None else Plane(graph)
    xy = _locate(table, plane, survey, reach)
    table.refuse(report[:-1] == _CAUGHT, "only the last row may say caught")
    if caught := bool((report[-1:] == _CAUGHT).any()):
        if not len(arrival_node) or survey[-1] not in (BLANK, arrival_node[-1]):
            problem = "caught means on the observer's node; expected that node under agent, and no survey"
            raise table.places.error(len(table) - 1, problem)
        steps, survey[-1], report[-1] = int(step[-1]) + 1, BLANK, BLANK
    surveyed = survey != BLANK
    table.refuse(surveyed & (report == BLANK), "a survey with no report; expected yes or no under found")
    table.refuse(
        ~surveyed & (report != BLANK), "a report with no survey; expected a node under survey, or a place"
    )
    rates = [
        _numbers(table, name, as_probability, 0, 1, "a probability from 0 to 1")
        for name in ("false_negative", "false_positive")
    ]
    rows = np.flatnonzero(surveyed)
    chosen = slice(None) if surveyed.all() else rows  # a slice copies nothing
    surveys = Surveys(rows, *(column[chosen] for column in (step, survey, report, xy, reach, *rates)))
    sweeps = [sweep(track, plane or Plane(graph), track_range, dwell, clock, steps) for track in tracks]
    return Log(
        first_round,
        steps,
        clock,
        arrival_step,
        arrival_node,
        surveys,
        sweeps,
        caught,
        table.places,
        step,
        plane,
    )


def _arrivals(table: Table, step: Integers, nodes: Integers) -> tuple[Integers, Integers]:
    """When the observer changes node, and to which. Where the log gives none, it has stayed."""
    rows = np.flatnonzero(nodes != BLANK)
    step, nodes = step[rows], nodes[rows]
    if step[:1].any():
        raise table.places.error(
            0, "expected the observer's node in the first round, as later rounds give it"
        )
    moves = np.diff(nodes, prepend=BLANK) != 0
    for clash in np.flatnonzero((step[1:] == step[:-1]) & moves[1:])[:1]:
        problem = f"{table.places.of(rows[clash])} has another observer node for this round; expected one"
        raise table.places.error(rows[clash + 1], problem)
    return step[moves], nodes[moves]


def _reports(table: Table, reports: Sequence[Hashable]) -> Integers:
    if "found" not in table.columns:
        return np.full(len(table), BLANK)
    known = {"caught": _CAUGHT}
    # True and 1 are one key, so a sensor whose reports are 0 and 1 takes no and yes too.
    known |= {word: index for index, report in enumerate(reports) for word in SPELLINGS.get(report, [])}  # type: ignore[call-overload]
    known |= {_spelling(report): index for index, report in enumerate(reports)}
    names = "yes, no" if tuple(reports) == _YES_OR_NO else ", ".join(map(str, reports[:12]))
    return table.convert(
        "found",
        lambda cell: known.get(_spelling(cell), BLANK if is_blank(cell) else None),
        lambda cell: f"expected {names} or caught under found, not {cell!r}",
    )


def _spelling(report: Any) -> str:
    number = whole_number(report)
    return str(report if number is None else number).strip().lower()


def _numbers(
    table: Table, name: str, read: Callable[[Any], float | None], low: float, high: float, expected: str
) -> Floats:
    """NaN for an empty cell, and throughout if there is no column."""
    if name not in table.columns:
        return np.broadcast_to(np.nan, len(table))

    def number(cell: Any) -> float | None:
        if is_blank(cell):
            return math.nan
        value = read(cell)
        return value if value is not None and low <= value <= high and math.isfinite(value) else None

    return table.convert(name, number, lambda cell: f"expected {expected} under {name}, not {cell!r}")


def _planar(cell: Any) -> float | None:
    return None if may_be_thousands(cell, ",") else as_number(cell)


def _metres(cell: Any) -> float | None:
    text, unit = re.findall(r"(?s)(.*?) *(k?m)?$", str(cell).lower())[0]
    if unit == "km":
        return (value := _planar(text)) and 1000 * value
    return None if text.endswith("0") and may_be_thousands(text, ".") else _planar(text)


def _locate(table: Table, plane: Plane | None, survey: Integers, reach: Floats) -> Floats:
    """Each row's place, in the map's own coordinates. Its nearest node is written into `survey`."""
    xy = np.broadcast_to(np.nan, (len(table), 2))
    for names, read, limits in (("lon", "lat"), as_number, (180, 90)), (("x", "y"), _planar, (1e12, 1e12)):
        if not table.columns.keys() & names:
            continue
        expected = "decimal degrees" if "lat" in names else "a number, with no thousands separator,"
        given = np.column_stack(
            [
                _numbers(table, name, read, -limit, limit, expected)
                for name, limit in zip(names, limits, strict=True)
            ]
        )
        filled = ~np.isnan(given)
        table.refuse(filled[:, 0] != filled[:, 1], f"half a place; expected both {' and '.join(names)}")
        table.refuse(filled[:, 0] & (survey != BLANK), "two places; expected one of survey, lat,lon and x,y")
        if not len(rows := np.flatnonzero(filled[:, 0])):
            continue
        if plane is None:
            raise table.places.error(rows[0], NO_COORDINATES)
        xy = xy.copy()
        try:
            xy[rows], survey[rows], problems = plane.locate(given[rows], "lat" in names, reach[rows])
        except InputError as error:
            raise table.places.error(rows[0], str(error)) from None
        for index, problem in problems:
            raise table.places.error(rows[index], problem)
    return xy
