"""A plan as files: for the field, for a GIS, or to look at."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import xarray as xr

from experiments.report.marks import MARK
from experiments.report.protection import writes_files
from experiments.report.storage import check_writable, save_csv, save_dataset, save_json, save_text
from experiments.search.lines import route_lines
from model.errors import InputError
from model.graph import Graph
from model.io.text import FilePath
from model.io.times import gpx_time
from model.space.plane import NO_COORDINATES, Plane
from model.space.stored import stored_clock, stored_map, stored_time

SUFFIXES = (".nc", ".csv", ".geojson", ".gpx", ".png", ".svg", ".pdf", ".gif", ".html")


def check_output(path: FilePath, graph: Graph | None) -> Path:
    """Make sure that a plan on this graph can be written there."""
    path = check_writable(path, *SUFFIXES)
    if path.suffix.lower() in (".geojson", ".gpx") and (graph is None or graph.coordinates is None):
        raise InputError(f"{path}: {NO_COORDINATES}")
    if path.suffix.lower() == ".gpx" and graph is not None and not Plane(graph).on_earth:
        raise InputError(
            f"{path}: GPX needs latitudes and longitudes; give the map a crs, or its nodes as lon,lat"
        )
    return path


@writes_files
def save_plan(plan: xr.Dataset, out: FilePath, *, overwrite: bool = False) -> None:
    """Write all of it as .nc, its routes as .csv, .geojson or .gpx, or whatever `show` makes of it."""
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


def _save_csv(plan: xr.Dataset, graph: Graph | None, path: Path) -> None:
    """The table that `routes=` reads, with times and places if there are any."""
    searchers, rounds = plan.searcher.values, plan["round"].values.tolist()
    columns: dict[str, Any] = {"searcher": searchers.repeat(len(rounds)), "round": rounds * len(searchers)}
    columns["node"] = plan.route.values.ravel().tolist()
    if "time" in plan:
        columns["time"] = [stored_time(plan, round) for round in rounds] * len(searchers)
    if graph is not None:
        plane = Plane(graph)
        xy = plane.coordinates.xy[[graph.position[label] for label in columns["node"]]]
        names, places = (
            (("lat", "lon"), plane.lon_lat(xy).round(7)[:, ::-1]) if plane.on_earth else (("x", "y"), xy)
        )
        columns |= dict(zip(names, places.T.tolist(), strict=True))
    save_csv(list(columns), zip(*columns.values(), strict=True), path)


def _save_geojson(plan: xr.Dataset, graph: Graph, path: Path) -> None:
    from experiments.report.map_files import geojson_geometry

    plane, features = Plane(graph), []
    for searcher, line in enumerate(route_lines(plan, graph), 1):
        geometry = geojson_geometry(plane, line.points)
        about = {"searcher": searcher} | ({} if line.metres is None else {"metres": round(line.metres)})
        features.append({"type": "Feature", "geometry": geometry, "properties": about})
    outcome = {name: float(plan.attrs[name]) for name in ("value", "upper_bound")}
    save_json({"type": "FeatureCollection", **outcome, "features": features}, path)


def _save_gpx(plan: xr.Dataset, graph: Graph, path: Path) -> None:
    """A track for each searcher, with the times to keep if the search has a date."""
    from gpxpy.gpx import GPX, GPXTrack, GPXTrackPoint, GPXTrackSegment

    plane, gpx = Plane(graph), GPX()
    clock = stored_clock(plan) if "time" in plan else None
    gpx.creator = MARK
    for searcher, line in enumerate(route_lines(plan, graph), 1):
        points = [
            GPXTrackPoint(lat, lon, time=gpx_time(clock.time(moment)) if clock else None)
            for (lon, lat), moment in zip(
                plane.lon_lat(line.points).round(7).tolist(), line.moment, strict=True
            )
        ]
        gpx.tracks.append(track := GPXTrack(f"Searcher {searcher}", number=searcher))
        track.segments.append(GPXTrackSegment(points))
    save_text(gpx.to_xml("1.1") + "\n", path)
