"""What searchers' tracks cover, round by round."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np

from model.arrays import Flags, Floats, Integers
from model.errors import InputError
from model.io.times import Clock, in_zone, seconds_between, show_time
from model.io.tracks import Track
from model.space.distances import within
from model.space.plane import Plane
from model.space.ragged import members

MAX_SAMPLES = 5_000_000

_GPS_ERROR = 20.0  # metres by which a track may miss the road that it follows


class Sweep(NamedTuple):
    """The nodes that one searcher had in range, in order of step and node.

    A node that stays in range for several rounds gets one look, shared among as many of them as the target
    would stay in range. Otherwise shorter rounds would make the same walk seem more thorough.
    """

    step: Integers
    node: Integers
    share: Floats  # of a look
    xy: Floats  # (points, 2) the track in the map's own coordinates, with a row of NaN at each break


def sweep(track: Track, plane: Plane, reach: float, dwell: float, clock: Clock | None, steps: int) -> Sweep:
    """A look lasts `dwell` rounds at most. A track without times is all in the last of the `steps`."""
    xy, _, off_map = plane.locate(track.lon_lat, lon_lat=True)
    usable = plane.nearest(plane.flat(xy))[0] <= plane.margin
    if not usable.any():
        raise InputError(f"{track.source}, point 1: {next(off_map)[1]}")
    points, step = _samples(track, plane.flat(xy), usable, _spacing(plane), clock, steps)
    graph, size = plane.graph, len(plane.graph)
    distance, nearest = plane.nearest(points)
    on_road = distance <= _GPS_ERROR + plane.longest_road / 2
    looks = [step[on_road] * size + nearest[on_road]]
    if graph.roads.length is None:  # the range counts edges
        passed_step, passed = np.divmod(np.unique(looks[0]), size)
        start, node = within(graph, passed, reach)
        looks.append(np.repeat(passed_step, np.diff(start)) * size + node)
    elif reach:
        each, first = np.unique(step, return_index=True)
        stride = max(1, int(reach / 8 / _spacing(plane)))
        for when, way in zip(each, np.split(points, first[1:]), strict=True):
            looks.append(when * size + plane.around(np.concatenate([way[::stride], way[-1:]]), reach))
    step, node = np.divmod(np.unique(np.concatenate(looks)), size)
    order = np.lexsort((step, node))
    run = np.cumsum(np.diff((node * (steps + 1) + step)[order], prepend=-2) != 1)
    share = np.empty(len(order))
    share[order] = 1 / np.minimum(np.bincount(run)[run], dwell)
    line = np.insert(
        np.where(usable[:, None], xy, np.nan), np.flatnonzero(~np.array(track.joined)), np.nan, 0
    )
    return Sweep(step, node, share, line)


def _spacing(plane: Plane) -> float:
    return max(1.0, plane.longest_road / 20)


def _samples(
    track: Track, points: Floats, usable: Flags, spacing: float, clock: Clock | None, steps: int
) -> tuple[Floats, Integers]:
    """Points close together along the track's own `points`, and the step by which each was reached."""
    when = np.full(len(points), steps - 1.0)
    if track.times and clock:
        zone = clock.since.tzinfo
        times = track.times if zone is None else [in_zone(moment, zone) for moment in track.times]
        when = np.array([seconds_between(clock.since, moment) for moment in times]) / clock.round_length
        if when[-1] < 0 or when[0] >= steps:
            raise InputError(
                f"{track.source} runs from {show_time(times[0])} to {show_time(times[-1])}, outside the time "
                f"from {show_time(clock.since)} to {show_time(clock.time(steps))}; "
                "check `since=`, `until=` and `time_zone=`"
            )
    for count, why in (
        ((~usable).sum(), "lie off the map"),
        (
            ((when < 0) | (when >= steps)).sum(),
            "are from before `since=` or after `until=`",
        ),
    ):
        if count:
            warnings.warn(f"{track.source}: {count:,} of its points {why}, and are left out", stacklevel=2)
    joined = np.append((usable & track.joined)[1:], False)[usable]  # whether the track goes on from each
    points, when = points[usable], when[usable]
    way, lasts = np.diff(points, axis=0, append=points[-1:]), np.diff(when, append=when[-1])
    parts = np.maximum(np.hypot(*way.T) / spacing, lasts) * joined // 1 + 1
    if parts.sum() > MAX_SAMPLES:
        raise InputError(f"{track.source}: is too long; check its times, or raise `round_length=`")
    leg, rank = members(parts.astype(np.int64))
    fraction = rank / parts[leg]
    points, when = points[leg] + fraction[:, None] * way[leg], when[leg] + fraction * lasts[leg]
    kept = (when >= 0) & (when < steps)
    return points[kept], np.minimum(np.ceil(when[kept] - 1e-9), steps - 1).astype(np.int64)
