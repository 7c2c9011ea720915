"""Searchers' GPS tracks, laid on a map and on a log's clock."""

from __future__ import annotations

import warnings
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from model.errors import InputError
from model.maps.clock import Clock, in_zone, seconds_between, show_time
from model.maps.plane import Plane
from model.maps.shapes import interpolate, leg_lengths, subdivide
from model.maps.space import MapSpace
from model.maps.ways import ways_of
from model.support.arrays import Flags, Floats, Integers

MAX_SAMPLES = 5_000_000

_GPS_ERROR = 20.0  # metres by which a track may miss the road that it follows
_JITTER = 15.0  # metres by which a track may stray from an even, straight line, and be taken for it
_ON_ROAD = 1.0  # metres
_SMOOTHING = 10.0  # seconds each way
_FASTEST = 15.0  # km/h: the model's miss rate is that of someone on foot
_SUSTAINED = 30.0  # seconds
_SUSTAINED_BY_MINUTES = 180.0  # where a track's times have no seconds
_NEIGHBOURS = 3  # points each way, which say whether a track is steady


class Sight(NamedTuple):
    """How well one searcher sees. NaN leaves that to the model."""

    range: float = np.nan
    false_negative: float = np.nan


class Track(NamedTuple):
    """One searcher's points, in order."""

    source: str
    lon_lat: Floats  # (points, 2)
    times: list[datetime] | None
    joined: list[bool]  # whether each point was reached from the one before it, and not after a break
    sight: Sight = Sight()


class Line(NamedTuple):
    """A stretch of track without a break."""

    when: Floats  # (points,) in any unit of time
    points: Floats  # (points, 2) on the plane


class Sweep(NamedTuple):
    """What counts of one searcher's track. Its times are in steps of the log."""

    lines: list[Line]
    sight: Sight
    begins: float  # when the whole track does, or NaN if it has no times


def on_the_map(track: Track, plane: Plane) -> tuple[Floats, Flags]:
    """A track's points on the plane, and which of them are on the map. It is an InputError if none is."""
    xy, _, off_map = plane.locate(track.lon_lat, lon_lat=True)
    points = plane.flat(xy)
    usable = plane.nearest(points)[0] <= plane.margin
    if not usable.any():
        raise InputError(f"{track.source}, point 1: {next(off_map)[1]}")
    return points, usable


def sweep(track: Track, plane: Plane, clock: Clock | None, steps: int, until: float | None = None) -> Sweep:
    """The part of a track that is on the map, at a searcher's pace and within the `steps`.

    Without times, it is all in the last. `until` is when the log ends, if that is before the last step does.
    """
    points, usable = on_the_map(track, plane)
    when = _steps(track, clock, steps)
    end = steps * (1 - 1e-12) if until is None else until
    _leave_out(track, ~usable, "lie off the map")
    _leave_out(track, (when < 0) | (when > end + 1e-9), "are from before `since=` or after `until=`")
    joined = usable & np.roll(usable, 1) & track.joined
    moments = np.nan_to_num(when, nan=steps - 1.0)
    if clock and track.times and np.isnan(track.sight.false_negative):
        driven = _driven(track, Line(when * clock.round_length, points), joined)
        joined &= ~driven
        usable &= joined | np.roll(joined, -1) | ~(driven | np.roll(driven, -1))
    lines = []
    for part in np.split(np.arange(len(when)), np.flatnonzero(~joined)[1:]):
        if usable[part[0]] and moments[part[-1]] >= 0 and moments[part[0]] <= end:
            lines.append(_clipped(Line(moments[part], points[part]), end))
    return Sweep(lines, track.sight, when[0])


def _driven(track: Track, line: Line, joined: Flags) -> Flags:
    """Which points of a `line`, timed in seconds, were reached too fast to have searched on the way.

    Jitter makes a short leg seem fast, so the pace must also be kept up for a while before it or after it.
    """
    assert track.times
    lasting = _SUSTAINED if any(moment.second for moment in track.times) else _SUSTAINED_BY_MINUTES
    metres = leg_lengths(line.points)
    seconds = np.diff(line.when)
    sustained = seconds >= lasting
    for begin in line.when[:-1], line.when[1:] - lasting:
        first, last = (interpolate(moment, line.when, line.points) for moment in (begin, begin + lasting))
        sustained |= np.hypot(*(last - first).T) > _FASTEST / 3.6 * lasting
    driven = joined[1:] & sustained & (metres > _FASTEST / 3.6 * seconds) & (line.when[-1] > line.when[0])
    if driven.any():
        how_much = f"{metres[driven].sum():,.0f} m of its {metres[joined[1:]].sum():,.0f} m"
        warnings.warn(
            f"{track.source}: {how_much} went by at over {_FASTEST:g} km/h, and are left out; to count them, "
            "give the track its own rate, as in FILE.gpx+range=60+false_negative=0.5",
            stacklevel=3,
        )
    return np.append(False, driven)


def _steps(track: Track, clock: Clock | None, steps: int) -> Floats:
    if not (track.times and clock):
        return np.full(len(track.lon_lat), np.nan)
    zone = clock.since.tzinfo
    times = track.times if zone is None else [in_zone(moment, zone) for moment in track.times]
    when = np.array([seconds_between(clock.since, moment) for moment in times]) / clock.round_length
    if when[-1] < 0 or when[0] >= steps:
        raise InputError(
            f"{track.source} runs from {show_time(times[0])} to {show_time(times[-1])}, outside the time "
            f"from {show_time(clock.since)} to {show_time(clock.time(steps))}; "
            "check `since=`, `until=` and `time_zone=`"
        )
    if min(when[-1], steps) - max(when[0], 0) > MAX_SAMPLES:
        raise InputError(f"{track.source}: is too long; check its times, or raise `round_length=`")
    return when


def _leave_out(track: Track, points: Flags, why: str) -> None:
    if points.any():
        warnings.warn(f"{track.source}: {points.sum():,} of its points {why}, and are left out", stacklevel=2)


def _clipped(line: Line, end: float) -> Line:
    """The part from the time 0 to `end`, of which there is some."""
    first = max(np.searchsorted(line.when, 0) - (0 not in line.when), 0)
    stop = np.searchsorted(line.when, end, "right") + (end not in line.when)
    when, points = line.when[first:stop], line.points[first:stop]
    within = when.clip(0, end)
    return Line(within, np.where((within == when)[:, None], points, interpolate(within, when, points)))


def _samples(line: Line, metres: float, lasting: float = np.inf) -> tuple[Line, Integers]:
    """Points along a line, at most so many `metres` and so much time apart; and the leg that each is on."""
    counts = np.maximum(leg_lengths(line.points) / metres, np.diff(line.when) / lasting)
    counts = (counts // 1 + 1).astype(np.int64)
    if counts.sum() >= MAX_SAMPLES:
        raise InputError("a track is too long; check its places and times")
    rows, leg = subdivide(np.column_stack(line), counts)
    return Line(rows[:, 0], rows[:, 1:]), np.append(leg, len(counts))


def follow_roads(space: MapSpace, line: Line) -> Line:
    """A track, timed in seconds, without its jitter and on the roads that it follows.

    Where its points lie on a road and go steadily along it, as a plan's do, it is left as it is.
    """
    steady = _steady(space, line)
    line = _smoothed(line, steady)
    kept = _corners(line, steady)
    line = Line(line.when[kept], line.points[kept])
    samples, leg = _samples(line, 5.0)
    offsets = ways_of(space).offsets(samples.points, _GPS_ERROR + _JITTER)
    first = np.searchsorted(leg, np.arange(len(line.when)))
    when = [line.when[:1]]
    points = [line.points[:1]]
    for index, (begin, end) in enumerate(pairwise(first)):
        way = None
        if offsets[begin : end + 1].max() > _ON_ROAD and offsets[[begin, end]].max() <= _GPS_ERROR:
            way = _way_along(space, samples.points[begin : end + 1])
        if way is None:
            when.append(line.when[index + 1 : index + 2])
            points.append(line.points[index + 1 : index + 2])
            continue
        walked = np.append(0, (leg_lengths(way) + 1e-6).cumsum())
        points[-1] = np.vstack([points[-1][:-1], way[:1]])
        when.append(np.interp(walked[1:], walked[[0, -1]], line.when[index : index + 2]))
        points.append(way[1:])
    return Line(np.concatenate(when), np.concatenate(points))


def _steady(space: MapSpace, line: Line) -> Flags:
    """Whether the points around each lie on a road, and turn back at most once."""
    legs = np.diff(line.points, axis=0)
    lengths = np.hypot(*legs.T)
    turns_back = (legs[1:] * legs[:-1]).sum(axis=1) < -0.9 * lengths[1:] * lengths[:-1]
    faults = 2 * (ways_of(space).offsets(line.points, _GPS_ERROR) > _ON_ROAD)
    faults[1:-1] += turns_back & (np.minimum(lengths[1:], lengths[:-1]) < _GPS_ERROR)
    return np.convolve(faults, np.ones(2 * _NEIGHBOURS + 1))[_NEIGHBOURS:-_NEIGHBOURS] < 2


def _smoothed(line: Line, steady: Flags) -> Line:
    """The other points, as running means. The line keeps its first and last times."""
    index = np.arange(len(line.when))
    first = np.where(steady, index, np.searchsorted(line.when, line.when - _SMOOTHING))
    stop = np.where(steady, index + 1, np.searchsorted(line.when, line.when + _SMOOTHING, "right"))
    totals = np.pad(np.column_stack([line.when, line.points]).cumsum(axis=0), [(1, 0), (0, 0)])
    means = (totals[stop] - totals[first]) / (stop - first)[:, None]
    when = np.maximum.accumulate(means[:, 0]).clip(line.when[0], line.when[-1])
    when[[0, -1]] = line.when[[0, -1]]
    return Line(when, means[:, 1:])


def _corners(line: Line, steady: Flags) -> Flags:
    """The points to keep, by Douglas–Peucker with distances at equal times (Meratnia and de By, 2004)."""
    kept = steady.copy()
    kept[[0, -1]] = True
    spans = list(pairwise(np.flatnonzero(kept).tolist()))
    while spans:
        first, last = spans.pop()
        if last - first < 2:
            continue
        ends = [first, last]
        even = interpolate(line.when[first:last], line.when[ends], line.points[ends])
        strays = np.hypot(*(line.points[first:last] - even).T)[1:]
        if strays.max() > _JITTER:
            corner = first + 1 + int(strays.argmax())
            kept[corner] = True
            spans += [(first, corner), (corner, last)]
    return kept


def _way_along(space: MapSpace, samples: Floats) -> Floats | None:
    """The shortest way by road from one end of a straight leg to the other, if one keeps close to the leg."""
    ways = ways_of(space)
    corridor = space.plane.around(samples, _GPS_ERROR + _JITTER)
    if not len(corridor):
        return None
    first, last = (corridor[np.hypot(*(ways.xy[corridor] - end).T).argmin()] for end in samples[[0, -1]])
    way = ways.within(int(first), np.inf, set(corridor.tolist())).get(last)
    if way is None:
        return None
    return ways.xy[list(way.points) if first != last else [first, last]]


def swept_nodes(track: Sweep, space: MapSpace, reach: float, steps: int) -> tuple[Integers, Integers]:
    """For a space whose roads are not cut: each pair of a step and a node in range in it, in order.

    The range is so many metres as the crow flies or, on a map without lengths, so many edges.
    """
    plane = space.plane
    codes = [np.empty(0, np.int64)]
    for line in track.lines:
        (when, points), _ = _samples(line, max(1.0, plane.longest_road / 20), 1.0)
        step = np.minimum(np.ceil(when - 1e-9), steps - 1).astype(np.int64)
        distance, nearest = plane.nearest(points)
        passed = (step * len(space) + nearest)[distance <= _GPS_ERROR + plane.longest_road / 2]
        codes.append(passed)
        if space.metres is None:
            passed_step, passed = np.divmod(np.unique(passed), len(space))
            start, node = space.within(passed, reach)
            codes.append(passed_step.repeat(np.diff(start)) * len(space) + node)
        elif reach:
            point, node = plane.pairs(points, reach)
            codes.append(step[point] * len(space) + node)
    return np.divmod(np.unique(np.concatenate(codes)), len(space))
