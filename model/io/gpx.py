"""Searchers' tracks, from GPX files."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.errors import InputError
from model.io.text import FilePath, read_text


class Track(NamedTuple):
    """One searcher's points, in order."""

    source: str
    lon_lat: Floats  # (points, 2)
    times: list[datetime] | None
    joined: list[bool]  # whether each point was reached from the one before it, and not after a break


def read_tracks(path: FilePath) -> list[Track]:
    """Every track and route in the file. Waypoints are not places that someone searched, and are left out."""
    import gpxpy
    from gpxpy.gpx import GPXException

    try:
        document = gpxpy.parse(read_text(path, max_megabytes=64).strip())
    except (GPXException, ValueError) as error:
        raise InputError(f"{path}: cannot be read as GPX: {error!s:.200}") from None
    ways = [[segment.points for segment in track.segments] for track in document.tracks]
    ways += [[route.points] for route in document.routes]  # type: ignore[list-item]
    tracks = []
    for number, segments in enumerate(filter(any, ways), 1):
        source, points = f"{path}, track {number}", [point for segment in segments for point in segment]
        times = [point.time for point in points if point.time is not None]
        for index, point in enumerate(points):
            place = f"{source}, point {index + 1}"
            if not (abs(point.latitude) <= 90 and abs(point.longitude) <= 180):
                raise InputError(
                    f"{place}: {point.latitude},{point.longitude} is not a latitude and longitude"
                )
            if times and (point.time is None or (point.time.tzinfo is None) != (times[0].tzinfo is None)):
                raise InputError(f"{place}: expected a time such as {times[0].isoformat()}, as others have")
            if times and index and times[index] < times[index - 1]:
                raise InputError(f"{place}: is earlier than the point before it; expected times in order")
        lon_lat = np.array([(point.longitude, point.latitude) for point in points])
        joined = [index > 0 for segment in segments for index in range(len(segment))]
        tracks.append(Track(source, lon_lat, times or None, joined))
    if not tracks:
        raise InputError(
            f"{path}: has no track or route; expected GPX with the points that a searcher walked"
        )
    return tracks
