"""Where teams may be sent: nowhere that the map shows danger, or shows nothing."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra

from model.errors import InputError
from model.io.features import read_features
from model.io.text import FilePath
from model.io.tracks import read_lines
from model.maps.barriers import Barriers, Shape, hazard_variables, meets, single_parts
from model.maps.map import Hazards, Map, Mark
from model.maps.plane import NO_COORDINATES, Plane
from model.maps.shapes import leg_lengths, subdivide
from model.maps.space import MapSpace
from model.support.arrays import Floats, Integers

_STEP = 5.0  # metres between the points at which a user's route is checked
_ON_ROAD = 4.0  # metres
_ALONG = 5  # steps in a row on a road: fewer may only cross it


def shows_hazards(space: MapSpace) -> bool:
    """Whether ground that is blank on the map may be taken to be open."""
    return (space.map.hazards or Hazards()).complete


def safe_roads(space: MapSpace) -> MapSpace:
    """The same cells, joined only by the roads along which a team may be sent."""
    graph = space.graph
    safe = ~graph.marked(Mark.UNSAFE)
    if safe.all():
        return space
    ends, length, one_way, *_ = graph.roads
    length = None if length is None else length[safe]
    return MapSpace(Map(graph.labels, ends[safe], length=length, one_way=one_way[safe]))


def onto_safe_roads(starts: Integers, space: MapSpace, safe: MapSpace) -> Integers:
    """A start that has only unsafe roads moves along them, to the nearest cell that has another."""
    has_road = safe.graph.degrees > 0
    starts = starts.copy()
    for index in np.flatnonzero(~has_road[starts] & (space.graph.degrees[starts] > 0)):
        metres = np.where(has_road, dijkstra(space.two_way, indices=starts[index]), np.inf)
        start = f"a searcher's start {space.graph.labels[starts[index]]} is where no team is sent"
        if metres.min() == np.inf:
            raise InputError(f"{start}, and its road leads to no other; choose another in `searchers=`")
        starts[index] = metres.argmin()
        warnings.warn(f"{start}, so it was moved to {space.graph.labels[starts[index]]}", stacklevel=2)
    return starts


def read_barriers(space: MapSpace, avoid: Any) -> Barriers | None:
    """The map's hazards, with the shapes in the files to `avoid`. A map without coordinates has none."""
    paths = [avoid] if isinstance(avoid, str | PathLike) else avoid or []
    if not (isinstance(paths, list | tuple) and all(isinstance(path, str | PathLike) for path in paths)):
        raise InputError("`avoid=` must be the path of a file of areas and lines, or a list of such paths")
    if space.graph.coordinates is None:
        if paths:
            raise InputError(f"`avoid=` needs places, but {NO_COORDINATES}")
        return None
    import shapely

    shapes = [shape for path in paths for shape in _avoided(path, space.plane)]
    return Barriers(space.plane, shapely.GeometryCollection(shapes)) if shapes else space.barriers


def _avoided(path: FilePath, plane: Plane) -> list[Shape]:
    """In the map's own coordinates. A line that ends where it began stands for the area inside it."""
    import shapely

    if not plane.on_earth:
        raise InputError(f"{path}: has longitudes and latitudes, but the map names no crs; give `crs=`")
    if Path(path).suffix.lower() == ".gpx":
        shapes = [shapely.LineString(line.lon_lat) for line in read_lines(path) if len(line.lon_lat) > 1]
    else:
        shapes = list(read_features(path, many_layers_of_lines=True).in_lon_lat())
    parts = single_parts(shapes)
    drawn = parts[shapely.length(parts) > 0]
    if not len(drawn):
        raise InputError(f"{path}: has no areas or lines; expected one for each place to avoid")
    if len(drawn) < len(parts):
        left = f"{len(parts) - len(drawn):,} point(s) are left out; to avoid a place, draw an area round it"
        warnings.warn(f"{path}: its {left}", stacklevel=2)
    own = shapely.transform(drawn, plane.from_lon_lat)
    near = shapely.box(*np.nanmin(plane.nodes, axis=0), *np.nanmax(plane.nodes, axis=0)).buffer(1000)
    flat = shapely.transform(own, plane.flat)
    if not np.isfinite(shapely.get_coordinates(flat)).all() or not shapely.intersects(near, flat).any():
        raise InputError(
            f"{path}: all of it is off the map; expected longitude and then latitude, on the map"
        )
    is_ring = shapely.is_closed(own) & (shapely.get_num_points(own) > 3)
    own[is_ring] = [shapely.Polygon(ring) for ring in own[is_ring]]
    return list(single_parts(shapely.make_valid(own)))


def limit_variables(space: MapSpace, barriers: Barriers, *, keep_to_roads: bool) -> dict[str, Any]:
    """For a plan's dataset, in place of the map's own: the hazards, and where these teams are not sent."""
    if not space.shows_reach:
        return {}
    unreached = space.unreached.copy()
    closed = barriers.closed(space.rectangles) if barriers is not space.barriers else 0.0
    closed = np.maximum(closed, keep_to_roads & (space.square_metres > 0))
    unreached[:, 2] = np.maximum(unreached[:, 2], closed * (1 - unreached[:, :2].sum(axis=1)))
    hazards = hazard_variables(space.graph.replace(hazards=barriers.hazards))
    return hazards | {"unreached": (("node", "why"), unreached)}


def tell_of_hazards(source: str, ways: list[Floats], barriers: Barriers) -> None:
    """A user's own routes may go anywhere, but not unawares. Each is (points, 2) on the plane."""
    import shapely

    roads = barriers.road_shapes
    closed = barriers.closed_roads
    for searcher, way in enumerate(ways, 1):
        xy = subdivide(way, (leg_lengths(way) // _STEP + 1).astype(np.int64))[0]
        middles = shapely.points((xy[:-1] + xy[1:]) / 2)
        astray = ~meets(middles, list(roads[~closed]), _ON_ROAD) & (leg_lengths(xy) > 0)
        steps = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1))
        on_closed = astray & meets(middles, list(roads[closed]), _ON_ROAD)
        found = {
            "crosses water": meets(steps[astray], [barriers.water]),
            "crosses a motorway, a railway or a cliff": meets(steps[astray], [barriers.lines]),
            "takes a road where no team is sent": np.convolve(on_closed, np.ones(_ALONG)) == _ALONG,
            "meets a building, a fence or a fast road": meets(steps[astray], [barriers.obstacles]),
            "enters what `avoid=` marks": meets(steps, [barriers.avoided]),
            "goes past the map's edge": barriers.past_edge(xy[1:][astray]),
        }
        if faults := [fault for fault, where in found.items() if where.any()]:
            route = f"the route of searcher {searcher} {', and '.join(faults)}"
            warnings.warn(f"{source}: {route}; it is scored as if that could be walked", stacklevel=2)
