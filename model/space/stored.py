"""A map and a clock as parts of a dataset, so that a stored result can be drawn without its graph file."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from model.arrays import Floats, Integers
from model.graph import Coordinates, Geometry, Graph
from model.io.times import NO_DATE, Clock, as_zone, show_time
from model.readings import radii
from model.space.ragged import starts

if TYPE_CHECKING:
    import xarray as xr

    from model.description import Model
    from model.io.logs import Log


def map_variables(graph: Graph, metres: Floats | None) -> dict[str, tuple[Any, ...]]:
    """What the graph has of coordinates, lengths and geometry, for a dataset with the dimension `node`."""
    roads, coordinates = graph.roads, graph.coordinates
    variables: dict[str, tuple[Any, ...]] = {}
    if coordinates is not None:
        system = {"degrees": int(coordinates.degrees)} | ({"crs": coordinates.crs} if coordinates.crs else {})
        variables |= {"x": ("node", coordinates.xy[:, 0], system), "y": ("node", coordinates.xy[:, 1])}
    if roads.length is not None:
        variables |= {"metres": ("node", metres), "road_length": ("road", roads.length)}
    if variables or roads.one_way.any():
        variables |= {"road_ends": (("road", "end"), roads.ends), "road_one_way": ("road", roads.one_way)}
    if coordinates is not None and roads.geometry is not None:
        variables["road_points"] = ("road", np.diff(roads.geometry.start))
        variables["road_xy"] = (("road_point", "axis"), roads.geometry.points)
    return variables


def stored_map(dataset: xr.Dataset) -> Graph:
    """The graph whose `map_variables` are in this dataset. It must have had coordinates."""
    xy, system = np.column_stack([dataset.x.values, dataset.y.values]), dataset.x.attrs
    bent = "road_xy" in dataset
    return Graph(
        dataset["node"].values.tolist(),
        dataset.road_ends.values,
        length=dataset.road_length.values if "road_length" in dataset else None,
        one_way=dataset.road_one_way.values,
        geometry=Geometry(starts(dataset.road_points.values), dataset.road_xy.values) if bent else None,
        coordinates=Coordinates(xy, bool(system["degrees"]), system.get("crs")),
    )


def evidence_variables(model: Model, log: Log) -> dict[str, tuple[Any, ...]]:
    """Where the start, the surveys and the tracks lie, for a dataset with the dimension `report`."""
    surveys, variables = log.surveys, dict[str, tuple[Any, ...]]()
    reach = np.where(np.isnan(surveys.range), model.attributes.get("range", 0), surveys.range)
    if reach.any():
        variables["survey_range"] = ("report", reach)
    if model.graph.coordinates is None:
        return variables
    nodes = model.graph.coordinates.xy
    variables |= {
        "survey_xy": (("report", "axis"), np.where(np.isnan(surveys.xy), nodes[surveys.node], surveys.xy)),
        "survey_radius": ("report", radii(surveys, model.sensor)),
    }
    if model.start is not None and model.start.max() == 1:
        variables["start_xy"] = ("axis", nodes[model.start.argmax()])
    if log.sweeps:
        variables["walked_xy"] = (
            ("walked_point", "axis"),
            np.concatenate([sweep.xy for sweep in log.sweeps]),
        )
    return variables


def round_times(clock: Clock, steps: Integers) -> Any:
    """When each step begins, by the local clock."""
    since = clock.since if clock.since.tzinfo is None else clock.since.astimezone(UTC)
    times = pd.Timestamp(since) + pd.to_timedelta((steps * clock.round_length * 1e3).round(), "ms")
    return (times if times.tz is None else times.tz_convert(clock.since.tzinfo).tz_localize(None)).to_numpy()


def clock_attributes(clock: Clock, first_round: int) -> dict[str, Any]:
    return {"since": clock.since.isoformat(), "since_round": first_round, "round_seconds": clock.round_length}


def stored_clock(dataset: xr.Dataset) -> Clock:
    """The clock whose `clock_attributes` are in this dataset."""
    since = datetime.fromisoformat(dataset.attrs["since"])
    if "time_zone" in dataset.attrs:
        since = since.astimezone(as_zone(dataset.attrs["time_zone"]))
    return Clock(since, float(dataset.attrs["round_seconds"]))


def stored_time(dataset: xr.Dataset, round: int, *, brief: bool = False) -> str:
    """When a round begins. A `brief` time has no zone, and no date on the first day."""
    clock = stored_clock(dataset)
    moment = clock.time(round - int(dataset.attrs["since_round"]))
    text = show_time(moment.replace(tzinfo=None) if brief else moment)
    if clock.since.date() == NO_DATE:  # past midnight, there is still no date to show
        return text.replace(str(moment.date()), f"day {(moment.date() - NO_DATE).days + 1}")
    return text.removeprefix(f"{clock.since.date()} ") if brief else text
