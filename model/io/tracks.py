"""Lines that searchers walked or mean to walk: GPX tracks, and routes in GPX or GeoJSON."""

from __future__ import annotations

import warnings
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from model.core.parameters import DISTANCE, PROBABILITY
from model.errors import InputError
from model.io.features import read_features
from model.io.text import FilePath, read_bytes
from model.io.times import ISO_TIME
from model.maps.clock import in_zone
from model.maps.plane import geodesic
from model.maps.space import MapSpace
from model.maps.tracks import Sight, Track, on_the_map
from model.support.arrays import Flags, Floats, Integers
from model.support.options import require_known, split_options

_SPIKE = 10  # times a track's usual speed
_SLOWEST = 1.0  # m/s: the least that counts as usual, since a guard's track stands still
_SLOWEST_WITH_OWN_RATE = 5.0  # a drone may hover for most of its time
_GAP_SECONDS = 600
_GAP_METRES = 100
_SIGHT = {"range": DISTANCE, "false_negative": PROBABILITY}


def read_walked(sources: Sequence[FilePath], space: MapSpace) -> list[Track]:
    """The tracks that `walked=` names, each once, without any that is wholly off the map beside others."""
    tracks = []
    problems = []
    for track in _each_once([track for source in sources for track in _with_sight(source)]):
        try:
            on_the_map(track, space.plane)
            tracks.append(track)
        except InputError as error:
            problems.append((track, error))
    if problems and not tracks:
        raise problems[0][1]
    for track, _ in problems:
        problem = f"all its {len(track.lon_lat):,} points lie off the map, so it is left out"
        warnings.warn(f"{track.source}: {problem}", stacklevel=2)
    return tracks


def _with_sight(source: FilePath) -> list[Track]:
    """From a path, or from text such as drone.gpx+range=60+false_negative=0.5."""
    if Path(source).exists():
        return read_tracks(source)
    path, options = split_options(str(source).replace("+false-negative=", "+false_negative="))
    try:
        require_known(options, _SIGHT, "option")
        own = {name: _SIGHT[name].number(name, _SIGHT[name].parse(text)) for name, text in options.items()}
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    slowest = _SLOWEST_WITH_OWN_RATE if "false_negative" in own else _SLOWEST
    return [track._replace(sight=Sight(**own)) for track in read_tracks(path, slowest)]


def _each_once(tracks: list[Track]) -> list[Track]:
    """Without a track whose points and times are all in another, as are those of an earlier export."""
    points = [_timed_points(track) for track in tracks]
    kept: list[int] = []
    for index in sorted(range(len(tracks)), key=lambda index: -len(points[index])):
        own = tracks[index]
        same = next((tracks[other] for other in kept if points[index] <= points[other]), None)
        if same is None:
            kept.append(index)
        elif np.array_equal(own.sight, same.sight, equal_nan=True):
            warnings.warn(f"{own.source}: repeats {same.source}, and counts once", stacklevel=3)
        else:
            raise InputError(f"{own.source}: repeats {same.source} with another range or rate; give it once")
    return [tracks[index] for index in sorted(kept)]


def _timed_points(track: Track) -> set[tuple[object, ...]]:
    """To about a metre, as programs round them. Without times, a point is known by its place in the track."""
    moments = [in_zone(moment, UTC) for moment in track.times] if track.times else range(len(track.lon_lat))
    return set(zip(moments, *track.lon_lat.round(5).T.tolist(), strict=True))


def read_tracks(path: FilePath, slowest: float = _SLOWEST) -> list[Track]:
    """The tracks in a GPX file, without the points that cannot be right. Only tracks were really walked."""
    tracks, routes = _read_gpx(path, slowest)
    if not tracks:
        found = "only routes, which are plans and not evidence" if routes else "no track"
        raise InputError(f"{path}: has {found}; expected GPX with a track that a searcher recorded")
    if routes:
        warnings.warn(f"{path}: its {len(routes):,} route(s) are plans, and are left out", stacklevel=2)
    return tracks


def read_lines(path: FilePath) -> list[Track]:
    """A line for each searcher: a GPX file's routes or else its tracks, or the lines of a GeoJSON file."""
    if Path(path).suffix.lower() == ".gpx":
        tracks, routes = _read_gpx(path)
        lines = routes or tracks
        left_out = f"{len(tracks):,} track(s) beside its routes" if routes and tracks else ""
    else:
        lines, others = _read_drawn(path)
        left_out = f"{others:,} feature(s) that are not lines" if others else ""
    if not lines:
        raise InputError(f"{path}: has no lines; expected a route for each searcher")
    if left_out:
        warnings.warn(f"{path}: its {left_out} are left out", stacklevel=2)
    return lines


def _read_drawn(path: FilePath) -> tuple[list[Track], int]:
    """A GIS file's lines, and how many other shapes it has."""
    import shapely

    features = read_features(path)
    lines = []
    for number, shape in enumerate(features.in_lon_lat(), 1):
        if shapely.get_dimensions(shape) == 1:
            lon_lat, part = shapely.get_coordinates(shapely.get_parts(shape), return_index=True)
            joined = np.diff(part, prepend=-1) == 0
            joined[1:] |= (np.abs(lon_lat[1:, 0]) == 180) & (np.abs(lon_lat[:-1, 0]) == 180)  # cut only there
            lines.append(Track(f"{path}, feature {number}", lon_lat, None, joined.tolist()))
    return lines, int(shapely.is_geometry(features.shapes).sum()) - len(lines)


def _read_gpx(path: FilePath, slowest: float = _SLOWEST) -> tuple[list[Track], list[Track]]:
    """Its tracks and its routes. ElementTree honours a declared encoding, which gpxpy does not."""
    try:
        root = ElementTree.fromstring(
            read_bytes(path, max_megabytes=64).removeprefix(b"\xef\xbb\xbf").lstrip()
        )
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as GPX: {error!s:.200}") from None
    tracks = [
        [part.findall("{*}trkpt") for part in way.findall("{*}trkseg")] for way in root.findall("{*}trk")
    ]
    routes = [[way.findall("{*}rtept")] for way in root.findall("{*}rte")]
    return (
        [
            _cleaned(_points(f"{path}, track {n}", way), slowest)
            for n, way in enumerate(filter(any, tracks), 1)
        ],
        [_untimed(_points(f"{path}, route {n}", way)) for n, way in enumerate(filter(any, routes), 1)],
    )


class _Points(NamedTuple):
    source: str
    lon_lat: Floats
    times: list[datetime | None]
    segment: Integers


def _points(source: str, segments: list[list[ElementTree.Element]]) -> _Points:
    points = [point for segment in segments for point in segment]
    lon_lat = np.full((len(points), 2), np.nan)
    for index, point in enumerate(points):
        with suppress(ValueError):
            lon_lat[index] = float(point.get("lon", "")), float(point.get("lat", ""))
    placed = (np.abs(lon_lat) <= (180, 90)).all(axis=1)
    if not placed.all():
        raise InputError(f"{source}, point {placed.argmin() + 1}: expected a latitude and a longitude")
    texts = [point.findtext("{*}time", "").strip() for point in points]
    times = list(map(_time, texts))
    if any(texts) and not any(times):
        raise InputError(f"{source}: expected times such as 2026-05-09T12:05:00Z, not {max(texts)!r:.80}")
    if any(moment and moment.tzinfo for moment in times):
        times = [moment and in_zone(moment, UTC) for moment in times]
    return _Points(source, lon_lat, times, np.repeat(np.arange(len(segments)), list(map(len, segments))))


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        if ISO_TIME.fullmatch(text):
            return datetime.fromisoformat(text)
    return None


def _untimed(points: _Points) -> Track:
    return Track(points.source, points.lon_lat, None, (np.diff(points.segment, prepend=-1) == 0).tolist())


def _cleaned(points: _Points, slowest: float) -> Track:
    """Without the points that are untimed, out of order or spikes, and with a break at each gap."""
    times = {index: moment for index, moment in enumerate(points.times) if moment}
    if not times:
        return _untimed(points)
    seconds = np.array([in_zone(moment, UTC).timestamp() if moment else np.nan for moment in points.times])
    timed = np.array(list(times))
    ordered = timed[_longest_in_order(seconds[timed].tolist())]
    spike, fastest = _spikes(points.lon_lat[ordered], seconds[ordered], slowest)
    kept = ordered[~spike]
    for count, why in (
        (len(seconds) - len(timed), "have no time"),
        (len(timed) - len(ordered), "are out of order"),
        (len(ordered) - len(kept), "are spikes, reached and left too fast"),
    ):
        if count:
            warnings.warn(f"{points.source}: {count:,} of its points {why}, and are left out", stacklevel=2)
    metres = geodesic(points.lon_lat[kept])
    lasts = np.diff(seconds[kept])
    gap = (lasts > _GAP_SECONDS) & (metres > _GAP_METRES)
    if gap.any():
        problem = f"has {gap.sum():,} gap(s) of over 10 minutes and 100 m; nothing is searched across them"
        warnings.warn(f"{points.source}: {problem}", stacklevel=2)
    driven = (np.diff(kept) > 1) & (metres > fastest * np.maximum(lasts, 1))  # what the spikes led across
    joined = (np.diff(points.segment[kept]) == 0) & ~gap & ~driven
    return Track(
        points.source, points.lon_lat[kept], [times[index] for index in kept], [False, *joined.tolist()]
    )


def _longest_in_order(values: list[float]) -> list[int]:
    """The positions of a longest non-decreasing subsequence, by patience sorting (Fredman 1975)."""
    tops: list[int] = []  # for each length, the position of the least value that ends such a subsequence
    before = []
    for position, value in enumerate(values):
        length = bisect_right(tops, value, key=values.__getitem__)
        before.append(tops[length - 1] if length else -1)
        tops[length : length + 1] = [position]
    chain = [tops[-1]]
    while before[chain[-1]] >= 0:
        chain.append(before[chain[-1]])
    return chain[::-1]


def _spikes(lon_lat: Floats, seconds: Floats, slowest: float) -> tuple[Flags, float]:
    """Which points are reached and left at ten times the track's usual speed, and that limit in m/s."""
    spike = np.zeros(len(seconds), bool)
    if len(seconds) < 3:
        return spike, np.inf
    resolution = 1 if (seconds % 60).any() else 60
    lasts = np.maximum(np.diff(seconds), resolution)
    speed = geodesic(lon_lat) / lasts
    usual = np.quantile(speed, 0.5, weights=lasts, method="inverted_cdf")
    fastest = _SPIKE * max(float(usual), slowest)
    spike[1:-1] = (speed[:-1] > fastest) & (speed[1:] > fastest)
    return spike, fastest
