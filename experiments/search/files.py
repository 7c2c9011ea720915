"""A plan as files: for the field, for a GIS, or to look at."""

from __future__ import annotations

from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from experiments.report.figures import SEARCHER_COLOURS
from experiments.report.protection import MARK, writes_files
from experiments.report.storage import check_writable, save_csv, save_dataset, save_json, save_text
from experiments.search.lines import route_lines
from model.errors import InputError
from model.io.datasets import require_result
from model.io.text import FilePath
from model.maps.clock import gpx_time
from model.maps.map import Map
from model.maps.plane import NO_COORDINATES, Plane
from model.maps.stored import stored_clock, stored_map, stored_time

SUFFIXES = (".nc", ".csv", ".geojson", ".gpx", ".png", ".svg", ".pdf", ".gif", ".html")


def check_output(path: FilePath, graph: Map | None) -> Path:
    """Make sure that a plan on this graph can be written there."""
    path = check_writable(path, *SUFFIXES)
    if path.suffix.lower() in (".geojson", ".gpx") and (graph is None or graph.coordinates is None):
        raise InputError(f"{path}: {NO_COORDINATES}")
    if path.suffix.lower() == ".gpx" and graph is not None and not Plane(graph).on_earth:
        raise InputError(
            f"{path}: GPX needs latitudes and longitudes; give the map a crs, or its nodes as lon,lat"
        )
    return path


class UnsavedError(InputError):
    """Some of a plan's files could not be written. The others have been, and this holds the `plan`."""

    def __init__(self, message: str, plan: xr.Dataset) -> None:
        super().__init__(message)
        self.plan = plan


def save_all(plan: xr.Dataset, paths: list[FilePath]) -> None:
    """The quick files come first, and one that fails stops no other."""
    problems = []
    for path in sorted(paths, key=lambda path: SUFFIXES.index(Path(path).suffix.lower())):
        try:
            save_plan(plan, path)
        except (InputError, MemoryError) as error:
            problems.append(str(error) or f"{path}: there is not enough memory to make it")
    if problems:
        others = ". The other files were written" if len(problems) < len(paths) else ""
        raise UnsavedError("; ".join(problems) + others, plan)


@writes_files
def save_plan(plan: xr.Dataset, out: FilePath, *, overwrite: bool = False) -> None:
    """Write a `plan` to the file `out`: all of it as .nc, its routes as .csv, .geojson or .gpx, or a picture.

    overwrite: replace a file that is not as pursuit wrote it.
    """
    plan = require_result(plan, "search-plan")
    graph = stored_map(plan) if "x" in plan else None
    path = check_output(out, graph)
    suffix = path.suffix.lower()
    if suffix == ".nc":
        save_dataset(plan, path)
    elif suffix == ".csv":
        _save_csv(plan, graph, path)
    elif graph is not None and suffix == ".geojson":
        _save_geojson(plan, graph, path)
    elif graph is not None and suffix == ".gpx":
        _save_gpx(plan, graph, path)
    else:
        from experiments.report.showing import Replay
        from experiments.search.report import KINDS

        Replay(plan, KINDS["search-plan"]).save(path)


def _save_csv(plan: xr.Dataset, graph: Map | None, path: Path) -> None:
    """The table that `routes=` reads, with times and places if there are any."""
    searchers = plan.searcher.values
    rounds = plan["round"].values.tolist()
    columns: dict[str, Any] = {"searcher": searchers.repeat(len(rounds)), "round": rounds * len(searchers)}
    columns["node"] = plan.route.values.ravel().tolist()
    if "time" in plan:
        columns["time"] = [stored_time(plan, round) for round in rounds] * len(searchers)
    if graph is not None:
        plane = Plane(graph)
        xy = plane.coordinates.xy[[graph.position[label] for label in columns["node"]]]
        names = ("lat", "lon") if plane.on_earth else ("x", "y")
        places = plane.lon_lat(xy).round(7)[:, ::-1] if plane.on_earth else xy
        columns |= dict(zip(names, places.T.tolist(), strict=True))
    save_csv(list(columns), zip(*columns.values(), strict=True), path)


def _save_geojson(plan: xr.Dataset, graph: Map, path: Path) -> None:
    """A line for each searcher, with the properties by which CalTopo and simplestyle name and colour it."""
    from experiments.report.map_files import geojson_geometry

    plane = Plane(graph)
    features = []
    for searcher, (line, colour) in enumerate(zip(route_lines(plan, graph), cycle(SEARCHER_COLOURS)), 1):
        about: dict[str, Any] = {"searcher": searcher, "title": f"Searcher {searcher}"}
        about |= {"stroke": colour, "stroke-width": 4, "description": _briefing_text(plan, searcher)}
        if line.metres is not None:
            about["metres"] = round(line.metres)
        features.append(
            {"type": "Feature", "geometry": geojson_geometry(plane, line.points), "properties": about}
        )
    outcome = {name: float(plan.attrs[name]) for name in ("value", "upper_bound")}
    save_json({"type": "FeatureCollection", **outcome, "features": features}, path)


def _save_gpx(plan: xr.Dataset, graph: Map, path: Path) -> None:
    """A track for each searcher, with the times to keep if the search has a date. Each hold is a waypoint."""
    from gpxpy.gpx import GPX, GPXTrack, GPXTrackPoint, GPXTrackSegment, GPXWaypoint

    plane = Plane(graph)
    clock = stored_clock(plan) if "time" in plan else None
    gpx = GPX()
    gpx.creator = MARK
    for searcher, line in enumerate(route_lines(plan, graph), 1):
        places = plane.lon_lat(line.points).round(7).tolist()
        points = [
            GPXTrackPoint(lat, lon, time=gpx_time(clock.time(moment)) if clock else None)
            for (lon, lat), moment in zip(places, line.moment, strict=True)
        ]
        track = GPXTrack(f"Searcher {searcher}", _briefing_text(plan, searcher) or None, searcher)
        track.segments.append(GPXTrackSegment(points))
        gpx.tracks.append(track)
    if "leg_xy" in plan:
        for leg in np.flatnonzero(plan.leg_metres.values == 0):
            lon, lat = plane.lon_lat(plan.leg_xy.values[[leg]]).round(7)[0].tolist()
            name = f"S{plan.leg_searcher.values[leg]} {plan.leg_time.values[leg]}"
            gpx.waypoints.append(GPXWaypoint(lat, lon, name=name, description=str(plan.leg_text.values[leg])))
    save_text(gpx.to_xml("1.1") + "\n", path)


def _briefing_text(plan: xr.Dataset, searcher: int) -> str:
    if "leg_text" not in plan:
        return ""
    own = plan.leg_searcher.values == searcher
    return "\n".join(map("{} {}".format, plan.leg_time.values[own], plan.leg_text.values[own]))
