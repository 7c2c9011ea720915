"""A map and a clock as parts of a dataset, so that a stored result can be drawn without its graph file."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from model.maps.barriers import stored_hazards
from model.maps.clock import NO_DATE, Clock, as_zone, show_time
from model.maps.ground import Ground
from model.maps.map import Coordinates, Geometry, Map
from model.maps.raster import Raster
from model.maps.space import MapSpace
from model.support.arrays import Integers, starts

if TYPE_CHECKING:
    import xarray as xr


def stored_space(dataset: xr.Dataset) -> MapSpace:
    """The cells whose `variables` are in this dataset. They stand in for the map, which is not stored."""
    graph = stored_map(dataset)
    space = MapSpace(graph)
    if "ground_xy" in dataset:
        corners = dataset.ground_xy.values
        x = space.plane.flat(corners[len(corners) // 2])[:, 0]
        y = space.plane.flat(corners[:, corners.shape[1] // 2])[:, 1]
        space = Ground(graph)
        space.raster = Raster(x, y, len(graph) - 1 - (len(x) - 1) * (len(y) - 1))
    if "metres" in dataset:
        space.metres = dataset.metres.values
    if "unreached" in dataset:
        space.shows_reach = True
        space.unreached = dataset.unreached.values
        space.wet = space.unreached[:, 0] > 0
    return space


def stored_map(dataset: xr.Dataset) -> Map:
    """The graph of the cells whose `variables` are in this dataset."""
    coordinates = name = water = None
    if "x" in dataset:
        xy = np.column_stack([dataset.x.values, dataset.y.values])
        coordinates = Coordinates(xy, bool(dataset.x.attrs["degrees"]), dataset.x.attrs.get("crs"))
    if "street_name" in dataset:
        name = dataset.street_name.values.astype(object)[dataset.road_street.values]
    if "water" in dataset:
        import shapely

        water = shapely.from_wkt(dataset.water.item())
    bent = "road_xy" in dataset
    return Map(
        dataset["node"].values.tolist(),
        dataset.road_ends.values if "road_ends" in dataset else [],
        length=dataset.road_length.values if "road_length" in dataset else None,
        one_way=dataset.road_one_way.values if "road_one_way" in dataset else False,
        geometry=Geometry(starts(dataset.road_points.values), dataset.road_xy.values) if bent else None,
        coordinates=coordinates,
        name=name,
        water=water,
        **stored_hazards(dataset),
    )


def round_times(clock: Clock, steps: Integers) -> Any:
    """When each step begins, by the local clock."""
    import pandas as pd

    since = clock.since if clock.since.tzinfo is None else clock.since.astimezone(UTC)
    times = pd.Timestamp(since) + pd.to_timedelta((steps * clock.round_length * 1e3).round(), "ms")
    return (times if times.tz is None else times.tz_convert(clock.since.tzinfo).tz_localize(None)).to_numpy()


def clock_attributes(clock: Clock, first_round: int) -> dict[str, Any]:
    return {"since": clock.since.isoformat(), "since_round": first_round, "round_seconds": clock.round_length}


def stored_clock(dataset: xr.Dataset) -> Clock:
    """The clock whose `clock_attributes` are in this dataset."""
    since = datetime.fromisoformat(dataset.attrs["since"])
    if "time_zone" in dataset.attrs and since.year != NO_DATE.year:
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
