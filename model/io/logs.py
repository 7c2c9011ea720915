"""A log, from a table or from GeoJSON."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Hashable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model.core.nodes import whole_number
from model.errors import InputError, RowPlaces
from model.io.features import GIS_SUFFIXES, read_features
from model.io.games import game_log, is_stored
from model.io.places import locate_rows
from model.io.rows import AXES, SPELLINGS, as_planar, is_blank, may_be_thousands
from model.io.tables import BLANK, Layout, Table, as_table
from model.io.timeline import Timing, timeline
from model.maps.log import Log, Surveys
from model.maps.plane import geodesic
from model.maps.space import MapSpace
from model.maps.tracks import Track, sweep
from model.support.arrays import Floats, Integers

_OPTIONAL = {
    "time": ["times", "timestamp", "date time", "date and time", "start time"],
    "date": [],
    "until": ["end time"],
    **AXES,
    "range": ["range m", "radius", "radius m"],
    "false_negative": [],
    "false_positive": [],
    "pod": [],
    "credibility": [],
}
_LAYOUT = Layout(
    "the log",
    {"round": ["rounds"], "agent": ["observer"], "survey": ["surveyed"], "found": ["report"], **_OPTIONAL},
    required=[],
    optional=["round", *_OPTIONAL],
    units={"range": ", and give it in metres"},
    remarks=(
        "(note|comment|remark|description|title|name)s?|f?id|unnamed0|"
        "truth|behaviour|"  # as `simulate` adds them
        "(stroke|fill|marker).*|class|folderid|creator|updated|pattern|gpstype"  # as map editors do
    ),
)
_YES_OR_NO = (False, True)
_CAUGHT = -2
_CLUE = -3
_OFF_MAP = 2000.0  # metres: open ground is laid out for a fix that lies this much farther off


def read_log(
    source: Any,
    space: MapSpace,
    *,
    reports: Sequence[Hashable] = _YES_OR_NO,
    timing: Timing | None = None,
    reported: bool = True,
    tracks: Sequence[Track] = (),
    observer_stays: bool = False,
    target: str | None = None,
) -> Log:
    """From the path of a table or of GeoJSON, a DataFrame, or a game's record. None has no rows.

    space: the cells that it names.
    reports: those that the sensor can give.
    timing: what the user has said about time, beside the log.
    reported: whether its surveys must say what they found.
    tracks: of searchers who found nothing.
    observer_stays: whether there is one from before the log, so that the first round need not name its node.
    target: the animal whose reports to take from a game's record.
    """
    table = log_table(source, target)
    line = timeline(table, timing or Timing(), tracks)
    if not table.ordered:
        order = np.argsort(line.row_step, kind="stable")
        table = table.take(order)
        line = line._replace(row_step=line.row_step[order], row_last_step=line.row_last_step[order])
    step = line.row_step
    steps = line.steps
    arrival_step, arrival_node = _arrivals(table, step, table.nodes("agent", space.finder), observer_stays)
    survey = table.nodes("survey", space.finder)
    report = _reports(table, reports)
    reach = _ranges(table)
    xy, shape = _places(table, space, survey, reach)
    table.refuse(report[:-1] == _CAUGHT, "only the last row may say caught")
    caught = bool((report[-1:] == _CAUGHT).any())
    if caught:
        if not len(arrival_node) or survey[-1] not in (BLANK, arrival_node[-1]):
            problem = "caught means on the observer's node; expected that node under agent, and no survey"
            raise table.places.error(len(table) - 1, problem)
        steps = int(step[-1]) + 1
        survey[-1] = report[-1] = BLANK
    clue = report == _CLUE
    report[clue] = 1
    surveyed = survey != BLANK
    if not reported:
        report = np.where(surveyed, 0, BLANK)
    table.refuse(surveyed & (report == BLANK), "a survey with no report; expected yes or no under found")
    table.refuse(
        ~surveyed & (report != BLANK), "a report with no survey; expected a node under survey, or a place"
    )
    credibility = table.probabilities("credibility")
    if reported and "credibility" in table.columns:
        table.refuse((credibility < 1) & (report == 0), "credibility is for a sighting; a search has a pod")
    surveys = Surveys(
        row=np.arange(len(table)),
        step=step,
        node=survey,
        report=report,
        xy=xy,
        range=reach,
        false_negative=_miss_rates(table),
        false_positive=table.probabilities("false_positive"),
        last_step=line.row_last_step,
        credibility=credibility,
        clue=clue,
        shape=shape,
    )
    if not surveyed.all():
        surveys = surveys.take(surveyed)
    sweeps = [sweep(track, space.plane, line.clock, steps, line.until) for track in line.tracks]
    return Log(
        first_round=line.first_round,
        steps=steps,
        clock=line.clock,
        arrival_step=arrival_step,
        arrival_node=arrival_node,
        surveys=surveys,
        sweeps=sweeps,
        caught=caught,
        places=table.places,
        row_step=step,
    )


def read_fixes(table: Table, space: MapSpace) -> Floats:
    """(fixes, 3) each sighting or clue with a place: x, y in the map's own coordinates, and its radius."""
    import shapely

    reach = _ranges(table)
    xy, shape = _places(table, space, table.nodes("survey", space.finder), np.nan_to_num(reach) + _OFF_MAP)
    drawn = shapely.minimum_bounding_radius(shapely.transform(shape, space.plane.flat))
    is_fix = np.isin(_reports(table, _YES_OR_NO), (1, _CLUE)) & ~np.isnan(xy[:, 0])
    return np.column_stack([xy, np.nan_to_num(np.fmax(reach, drawn))])[is_fix]


def _ranges(table: Table) -> Floats:
    return table.numbers("range", _metres, 0, math.inf, "a number of at least 0, such as 1500 or 1.5,")


def log_table(source: Any, target: str | None = None) -> Table:
    """A log's rows, which `read_log` takes too. A pipe can be read only once."""
    if isinstance(source, Table):
        return source
    if source is None:
        return Table({}, RowPlaces("the log", "row", []))
    if is_stored(source):
        return as_table(game_log(source, target), _LAYOUT)
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() in (".json", *GIS_SUFFIXES):
        return _from_features(source)
    return as_table(source, _LAYOUT)


def _from_features(path: str | PathLike[str]) -> Table:
    """A row for each feature that has any of a log's columns. Its place is the feature's shape."""
    import shapely

    features = read_features(path, many_layers_of_lines=True)
    rows = {}
    shapes = []
    left_out = []
    ignored: dict[str, str] = {}
    for number, shape, properties in zip(
        features.numbers, features.in_lon_lat(), features.properties, strict=True
    ):
        if not isinstance(properties.get("timestamp", ""), str):  # when CalTopo's object was made
            del properties["timestamp"]
        place = f"{path}, feature {number}"
        filled = {key: str(cell) for key, cell in properties.items() if not is_blank(cell)}
        keys = list(filled)
        columns = _LAYOUT.find(place, keys, quietly=True)
        row = {name: filled.pop(keys[column]) for name, column in columns.items()}
        if not row:
            if shape is not None:  # a folder has none
                left_out.append(repr(properties["title"]) if properties.get("title") else f"feature {number}")
            continue
        if shape is not None:
            if shapely.get_dimensions(shape) == 2 and not shapely.is_valid(shape):
                where = shapely.is_valid_reason(shape)
                raise InputError(f"{place}: the polygon crosses itself ({where}); draw it again without that")
            point = shape.representative_point()
            row = {name: cell for name, cell in row.items() if name not in AXES} | {
                "lon": point.x,
                "lat": point.y,
            }
        rows[number] = row
        ignored |= filled
        shapes.append(None if isinstance(shape, shapely.Point) else shape)
    if not rows:
        raise InputError(f"{path}: no feature has a log's properties; expected such as time and found")
    if left_out:
        which = f"{len(left_out):,} feature(s), such as {left_out[0]:.80},"
        warnings.warn(f"{path}: {which} have no time or report, and are left out", stacklevel=2)
    names = dict.fromkeys(name for row in rows.values() for name in row)
    _LAYOUT.note_ignored(str(path), list(ignored), names)
    table = {name: np.array([row.get(name, "") for row in rows.values()], object) for name in names}
    table["shape"] = np.fromiter(shapes, object)
    # Features come in no order, unless an observer's walk gives them one.
    return Table(table, RowPlaces(str(path), "feature", list(rows)), ordered="agent" in table)


def _places(
    table: Table, space: MapSpace, survey: Integers, reach: Floats
) -> tuple[Floats, NDArray[np.object_]]:
    """Each row's point and shape, in the map's own coordinates. The node at its point is put in `survey`."""
    if "shape" not in table.columns:
        return locate_rows(table, space, survey, reach), table.absent(None)
    import shapely

    shapes = table.columns["shape"]
    across = geodesic(shapely.bounds(shapes).reshape(-1, 2))[::2]  # from corner to corner
    xy = locate_rows(table, space, survey, np.nan_to_num(reach) + np.nan_to_num(across))
    return xy, shapely.transform(shapes, space.plane.from_lon_lat)


def _miss_rates(table: Table) -> Floats:
    misses = table.probabilities("false_negative")
    if "pod" not in table.columns:
        return misses
    by_pod = 1 - table.probabilities("pod")
    table.refuse(np.abs(misses - by_pod) > 1e-6, "pod and false_negative disagree; expected them to sum to 1")
    return np.where(np.isnan(misses), by_pod, misses)


def _arrivals(table: Table, step: Integers, nodes: Integers, stays: bool) -> tuple[Integers, Integers]:
    """When the observer changes node, and to which. Where the log gives none, it has stayed."""
    rows = np.flatnonzero(nodes != BLANK)
    step = step[rows]
    nodes = nodes[rows]
    if step[:1].any() and not stays:
        raise table.places.error(
            0, "expected the observer's node in the first round, as later rounds give it"
        )
    moves = np.ones(len(nodes), bool)
    moves[1:] = nodes[1:] != nodes[:-1]
    clashes = (step[1:] == step[:-1]) & moves[1:]
    if clashes.any():
        earlier, later = rows[clashes.argmax() :][:2]
        problem = f"{table.places.of(earlier)} has another observer node for this round; expected one"
        raise table.places.error(later, problem)
    return step[moves], nodes[moves]


def _reports(table: Table, reports: Sequence[Hashable]) -> Integers:
    if "found" not in table.columns:
        return np.full(len(table), BLANK)
    yes_or_no = tuple(reports) == _YES_OR_NO
    known = {"caught": _CAUGHT, "clue": _CLUE} if yes_or_no else {"caught": _CAUGHT}
    # True and 1 are one key, so a sensor whose reports are 0 and 1 takes no and yes too.
    known |= {word: index for index, report in enumerate(reports) for word in SPELLINGS.get(report, [])}  # type: ignore[call-overload]
    known |= {_spelling(report): index for index, report in enumerate(reports)}
    names = "yes, no, clue" if yes_or_no else ", ".join(map(str, reports[:12]))
    return table.convert(
        "found",
        lambda cell: known.get(_spelling(cell), BLANK if is_blank(cell) else None),
        f"{names} or caught",
    )


def _spelling(report: Any) -> str:
    number = whole_number(report)
    return str(report if number is None else number).strip().lower()


def _metres(cell: Any) -> float | None:
    text, unit = re.findall(r"(?s)(.*?) *(k?m)?$", str(cell).lower())[0]
    if unit == "km":
        kilometres = as_planar(text)
        return kilometres and 1000 * kilometres
    return None if text.endswith("0") and may_be_thousands(text, ".") else as_planar(text)
