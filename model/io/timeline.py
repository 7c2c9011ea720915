"""The rounds that a log spans, and those that each row falls in, from round numbers or clock times."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from model.core.nodes import whole_number
from model.errors import InputError
from model.io.rows import is_blank
from model.io.tables import Table
from model.io.times import Time, read_times, split_span
from model.maps.clock import NO_DATE, Clock, in_zone, seconds_between, show_time
from model.maps.tracks import Track
from model.support.arrays import Integers

MAX_ROUNDS = 20_000_000

_HALF_A_DAY = timedelta(hours=12)


class Timing(NamedTuple):
    """What the user has said about time, beside the log."""

    round_length: float | None = None  # seconds
    since: Time | None = None
    until: Time | None = None
    zone: tzinfo | None = None
    since_round: int = 1  # the round that begins at `since`


class Timeline(NamedTuple):
    first_round: int
    steps: int  # rounds in all
    row_step: Integers  # (rows,) counted from 0
    row_last_step: Integers  # (rows,) the same, unless the row took a while
    clock: Clock | None
    tracks: Sequence[Track]  # those that count, with their times on that clock
    until: float | None = None  # in steps, if it was given


def timeline(table: Table, timing: Timing, tracks: Sequence[Track] = ()) -> Timeline:
    """A log without `until` ends with its last row or with the last of the `tracks`, whichever is later."""
    source = table.places.source
    rounds = _rounds(table) if "round" in table.columns else None
    timed = "time" in table.columns or "date" in table.columns
    if len(table) and rounds is None and not timed:
        raise InputError(f"{source}: no round or time column; expected a header such as round,survey,found")
    if rounds is not None and timed and timing.round_length is None and "until" not in table.columns:
        warnings.warn(f"{source}: going by its rounds; its times would need `round_length=`", stacklevel=2)
        timed = False
    if timed or timing.since is not None or timing.until is not None or any(track.times for track in tracks):
        line = _by_the_clock(table, timed, timing, tracks)
    else:
        none = np.zeros(0, np.int64)
        line = Timeline(1 if rounds is None else int(rounds.min()), 1, none, none, None, tracks)
    if rounds is not None and timed:
        line = line._replace(first_round=int(rounds[0] - line.row_step[0]))
        problem = "its round and its time disagree at this `round_length=`; keep one of the two columns"
        table.refuse(rounds != line.first_round + line.row_step, problem)
    elif rounds is not None:
        if line.clock and rounds.min() < timing.since_round:  # it counts afresh
            line = line._replace(first_round=1)
        line = _by_rounds(table, rounds, timing, line)
    if line.clock and line.steps > MAX_ROUNDS:
        raise InputError(
            f"from {show_time(line.clock.since)} to the end there are {line.steps:,} rounds, and the limit "
            f"is {MAX_ROUNDS:,}; check the dates, or raise `round_length=`"
        )
    return line


def _by_rounds(table: Table, rounds: Integers, timing: Timing, line: Timeline) -> Timeline:
    """The timeline, with rows that have rounds and no times."""
    step = rounds - line.first_round
    last_step = step
    if "until" in table.columns:
        until = table.convert("until", lambda cell: math.nan if is_blank(cell) else _round(cell), "a round")
        table.refuse(until < rounds, "until is earlier than its round")
        last_step = np.where(np.isnan(until), step, until - line.first_round).astype(np.int64)
    if line.clock and timing.since is None:
        raise InputError("the log has rounds and no times; say when round 1 began with `since=`")
    table.refuse(step < 0, "expected a round from 1 on, as round 1 begins at `since=`")
    if timing.until is not None:
        table.refuse(last_step >= line.steps, "this round comes after `until=`")
    table.refuse(
        last_step >= MAX_ROUNDS,
        f"too far from the first round, {line.first_round}; a log may span at most {MAX_ROUNDS:,} rounds",
    )
    return line._replace(
        steps=max(line.steps, int(last_step.max()) + 1), row_step=step, row_last_step=last_step
    )


def _by_the_clock(table: Table, timed: bool, timing: Timing, tracks: Sequence[Track]) -> Timeline:
    if timing.round_length is None:
        raise InputError("clock times need `round_length=`, such as 1min, to be counted in rounds")
    since, begins, ends, until = _moments(table, timed, timing, tracks)
    since = since or min(begins, default=None)
    tracks = _on_the_clock(tracks, since or until, timing.zone)
    if since is not None:
        tracks = _of_these_days(tracks, since, until)
    walks = [track.times for track in tracks if track.times]
    since = since or min((times[0] for times in walks), default=None)
    if since is None:
        raise InputError("`until=` needs `since=`, or a log with times")
    clock = Clock(since, timing.round_length)
    step = np.array([clock.step(moment) for moment in begins], np.int64)
    last_step = step.copy()
    last_step[list(ends)] = [clock.step(moment) for moment in ends.values()]
    if until is None:
        # A stretch of a track counts in the round by which it has been walked.
        walked = [math.ceil(seconds_between(since, times[-1]) / clock.round_length - 1e-9) for times in walks]
        last = max([int(last_step.max(initial=0)), *walked])
    elif (last := clock.step(until)) < 0:
        raise InputError(f"`until=` is earlier than the first track, which begins at {show_time(since)}")
    ending = None if until is None else seconds_between(since, until) / clock.round_length
    return Timeline(timing.since_round, last + 1, step, last_step, clock, tracks, ending)


def _moments(
    table: Table, timed: bool, timing: Timing, tracks: Sequence[Track]
) -> tuple[datetime | None, list[datetime], dict[int, datetime], datetime | None]:
    """`since`, when each row begins, when those that took a while end, and `until`."""
    begins, ends = _spans(table) if timed else ([], {})
    before = [] if timing.since is None else [str(timing.since)]
    after = [] if timing.until is None else [str(timing.until)]
    texts = [*before, *begins, *after]

    def blame(index: int, problem: str) -> InputError:
        row = index - len(before)
        if 0 <= row < len(begins):
            return table.places.error(row, problem)
        return InputError(f"{'`since=`' if row < 0 else '`until=`'}: {problem}")

    days = _days_walked(tracks, timing.zone)
    moments, *others = (read_times(texts, blame, timing.zone, day, since=bool(before)) for day in days)
    if others and others[0] != moments:
        raise blame(0, f"{texts[0]!r} needs its date, as the tracks are from {days[0]} and from {days[1]}")
    for index in range(1, len(moments)) if table.ordered or before else ():
        earlier = index - 1 if table.ordered else 0
        if seconds_between(moments[earlier], moments[index]) < 0:
            what = "`since=`" if earlier < len(before) else "the time before it"
            advice = "expected times in order, with their dates if they pass midnight"
            raise blame(index, f"{texts[index]!r} is earlier than {texts[earlier]!r}, {what}; {advice}")
    since = moments.pop(0) if before else None
    until = moments.pop() if after else None
    endings = {row: _end(table, row, moments[row], text, timing.zone) for row, text in ends.items()}
    if until is not None:
        late = [seconds_between(until, endings.get(row, begin)) > 0 for row, begin in enumerate(moments)]
        table.refuse(np.array(late, bool), "this row ends after `until=`")
    return since, moments, endings, until


def _spans(table: Table) -> tuple[list[str], dict[int, str]]:
    """When each row begins, and when some end. A spreadsheet may keep the date in a column of its own."""
    texts = table.texts("time")
    for row, day in enumerate(table.texts("date") if "date" in table.columns else ()):
        if re.fullmatch(r"\d\d?\.\d\d", day):  # which would pass for a time
            raise table.places.error(row, f"expected a date with its year, such as 2026-05-09, not {day!r}")
        texts[row] = f"{re.sub(r'[T ]00:00:00[.0]*$', '', day)} {texts[row]}".strip()
    spans = list(map(split_span, texts))
    begins = [begin for begin, _ in spans]
    ends = {row: end for row, (_, end) in enumerate(spans) if end}
    untils = {row: until for row, until in enumerate(table.texts("until")) if until}
    offsets = {begin[-6:] for begin in begins if begin[-6:-5] == "-"} if ends else set()
    for row in ends:
        if row in untils:
            raise table.places.error(row, "has two ends; expected a span under time, or a time under until")
        if texts[row][-6:] in offsets:
            advice = "write it with seconds, or a span with to"
            raise table.places.error(row, f"could end in an offset from UTC, as other rows do; {advice}")
    return begins, ends | untils


def _end(table: Table, row: int, begin: datetime, text: str, zone: tzinfo | None) -> datetime:
    """When a row ends. A time of day may lie past midnight, if that is within twelve hours."""
    _, end = read_times([begin, text], lambda _, problem: table.places.error(row, problem), zone, since=True)
    if end.date() == begin.date() and begin - end > _HALF_A_DAY:
        end += timedelta(days=1)
    if seconds_between(begin, end) < 0:
        raise table.places.error(row, f"ends at {text!r}, before it begins at {show_time(begin)}")
    return end


def _days_walked(tracks: Sequence[Track], zone: tzinfo | None) -> list[date]:
    """The date that the tracks give to a log without one; the first and the last, if they disagree."""
    starts = sorted(in_zone(track.times[0], UTC) for track in tracks if track.times)
    if not starts:
        return [NO_DATE]
    days = [start.astimezone(zone or UTC).date() for start in (starts[0], starts[-1])]
    return days if starts[-1] - starts[0] > _HALF_A_DAY else days[:1]


def _on_the_clock(tracks: Sequence[Track], given: datetime | None, zone: tzinfo | None) -> list[Track]:
    """GPX times are UTC. Only where no zone is known at all are bare ones read on the log's clock."""
    zoned = [(track.source, track.times[0]) for track in tracks if track.times and track.times[0].tzinfo]
    if zoned and given and given.tzinfo is None:
        raise InputError(
            f"{zoned[0][0]} has times such as {show_time(zoned[0][1])}, and the other times do not say their "
            "zone; say which zone they are in with `time_zone=`, such as Europe/Paris or UTC"
        )
    zone = zone or (given and given.tzinfo) or (zoned[0][1].tzinfo if zoned else None)
    if zone is None:
        return list(tracks)
    return [
        track._replace(
            times=track.times and [in_zone(moment, UTC).astimezone(zone) for moment in track.times]
        )
        for track in tracks
    ]


def _of_these_days(tracks: list[Track], since: datetime, until: datetime | None) -> list[Track]:
    """A GPS unit keeps older tracks too. If it has nothing else, the dates are more likely wrong."""
    last_day = until.date() if until else date.max
    others = [
        track
        for track in tracks
        if track.times and (track.times[-1].date() < since.date() or track.times[0].date() > last_day)
    ]
    if len(others) == len(tracks):
        return tracks
    for track in others:
        day = track.times and track.times[0].date()
        warnings.warn(f"{track.source}: is from another day, {day}, and is left out", stacklevel=2)
    return [track for track in tracks if not any(track is other for other in others)]


def _rounds(table: Table) -> Integers:
    rounds = table.columns["round"]
    if infer_dtype(rounds, skipna=False) == "string":
        with suppress(ValueError, OverflowError):  # a long log is spared looking at each cell in Python
            rounds = rounds.astype(np.int64)
    if rounds.dtype.kind != "i":
        rounds = table.convert("round", _round, "a whole number (call a column of clock times or dates time)")
    rounds = rounds.astype(np.int64)
    table.refuse((rounds >= 10**18) | (rounds <= -(10**18)), "expected a round of at most 18 digits")
    backward = rounds[1:] < rounds[:-1]
    if table.ordered and backward.any():
        row = int(backward.argmax()) + 1
        problem = f"round {rounds[row]} comes after round {rounds[row - 1]}; expected rounds in order"
        raise table.places.error(row, problem)
    _refuse_compact_times(table, rounds)
    return rounds


def _round(cell: Any) -> int | None:
    return whole_number(str(cell).strip())


def _refuse_compact_times(table: Table, rounds: Integers) -> None:
    """20240131 to 20240201 is 70 rounds or one day, and 0959 to 1000 is 41 rounds or one minute."""
    first = str(table.columns["round"][0]).strip()
    if re.fullmatch(r"0[1-9]\d\d", first):
        kind = "clock times"
        fits = rounds.max() < 2400 and (rounds % 100 < 60).all()
    elif re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", first):
        kind = "dates"
        form = "%Y%m%d%H%M%S"[: len(first) - 2]
        fits = pd.to_datetime(rounds.astype(str), format=form, errors="coerce").notna().all()
    else:
        return
    advice = "if they are, call the column time and give `round_length=`; if not, number the rounds from 1"
    table.refuse(
        fits & (rounds // 100 != rounds[0] // 100), f"rounds such as {first} look like {kind}; {advice}"
    )
