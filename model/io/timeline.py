"""The rounds that a log spans, and the one that each row falls in, from round numbers or clock times."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from model.arrays import Integers
from model.errors import InputError
from model.io.gpx import Track
from model.io.rows import is_blank
from model.io.tables import Table
from model.io.times import NO_DATE, Clock, Time, in_zone, read_times, seconds_between, show_time
from model.nodes import whole_number

MAX_ROUNDS = 20_000_000


class Timing(NamedTuple):
    """What the user has said about time, beside the log."""

    round_length: float | None = None  # seconds
    since: Time | None = None
    until: Time | None = None
    zone: tzinfo | None = None


class Timeline(NamedTuple):
    first_round: int
    steps: int  # rounds in all
    row_step: Integers  # (rows,) counted from 0
    clock: Clock | None


def timeline(table: Table, timing: Timing, tracks: Sequence[Track] = ()) -> Timeline:
    """A log without `until` ends with its last row or with the last of the `tracks`, whichever is later."""
    rounds = _rounds(table) if "round" in table.columns else None
    timed = table.columns.keys() & {"time", "date"}
    if len(table) and rounds is None and not timed:
        raise InputError(
            f"{table.places.source}: no round or time column; expected a header such as round,survey,found"
        )
    if rounds is not None and timed and timing.round_length is None:
        warnings.warn(
            f"{table.places.source}: going by its rounds; its times would need `round_length=`", stacklevel=2
        )
        timed = set()
    if not timed and timing.since is None and timing.until is None and not any(t.times for t in tracks):
        steps = np.zeros(0, np.int64) if rounds is None else rounds - rounds[0]
        return Timeline(1 if rounds is None else int(rounds[0]), int(steps.max(initial=0)) + 1, steps, None)
    if timing.round_length is None:
        raise InputError("clock times need `round_length=`, such as 1min, to be counted in rounds")
    clock, row_step, last = _by_the_clock(table, timing, timing.round_length, tracks)
    first_round = 1
    if rounds is not None and timed:
        first_round = int(rounds[0] - row_step[0])
        problem = "its round and its time disagree at this `round_length=`; keep one of the two columns"
        table.refuse(rounds != first_round + row_step, problem)
    elif rounds is not None:
        if timing.since is None:
            raise InputError("the log has rounds and no times; say when round 1 began with `since=`")
        row_step = rounds - 1
        table.refuse(row_step < 0, "expected a round from 1 on, as round 1 begins at `since=`")
        table.refuse((row_step > last) & (timing.until is not None), "this round comes after `until=`")
        last = max(last, int(row_step[-1]))
    if last >= MAX_ROUNDS:
        raise InputError(
            f"from {show_time(clock.since)} to the end there are {last + 1:,} rounds, and the limit is "
            f"{MAX_ROUNDS:,}; check the dates, or raise `round_length=`"
        )
    return Timeline(first_round, last + 1, row_step, clock)


def _by_the_clock(
    table: Table, timing: Timing, round_length: float, tracks: Sequence[Track]
) -> tuple[Clock, Integers, int]:
    """The clock, the step of each row that has a time, and the last step."""
    cells = _time_cells(table)
    before, after = ([] if bound is None else [bound] for bound in (timing.since, timing.until))
    walked = [(track.source, moment) for track in tracks if track.times for moment in _ends(track, timing)]

    def blame(index: int, problem: str) -> InputError:
        row = index - len(before)
        if not 0 <= row < len(cells):
            return InputError(f"{'`since=`' if row < 0 else '`until=`'}: {problem}")
        return table.places.error(
            row, problem + (", from `since=` on" if before and not row and "order" in problem else "")
        )

    today = min((moment.date() for _, moment in walked), default=NO_DATE)
    moments = read_times([*before, *cells, *after], blame, timing.zone, today)
    if not (before or cells or walked):
        raise InputError("`until=` needs `since=`, or a log with times")
    for source, moment in walked:
        if (moment.tzinfo is None) != ((moments or [walked[0][1]])[0].tzinfo is None):
            raise InputError(
                f"{source} has times such as {show_time(moment)}, and only some of the times given say their "
                "zone; say which zone the others are in with `time_zone=`, such as Europe/Paris or UTC"
            )
    clock = Clock(moments[0] if before or cells else min(moment for _, moment in walked), round_length)
    steps = np.array([clock.step(moment) for moment in moments], np.int64)
    # A stretch of a track counts in the round by which it has been walked.
    ends = [math.ceil(seconds_between(clock.since, moment) / round_length - 1e-9) for _, moment in walked]
    last = int(steps[-1]) if after else max([0, *steps[-1:].tolist(), *ends])
    if last < 0:
        raise InputError(
            f"`until=` is earlier than the first track, which begins at {show_time(clock.since)}"
        )
    return clock, steps[len(before) : len(before) + len(cells)], last


def _ends(track: Track, timing: Timing) -> list[datetime]:
    assert track.times
    ends = [track.times[0], track.times[-1]]
    return ends if timing.zone is None else [in_zone(moment, timing.zone) for moment in ends]


def _time_cells(table: Table) -> list[str]:
    """Each row's date and time as one text, though a spreadsheet may keep them in two columns."""
    days, times = (
        ["" if pd.isna(cell) or is_blank(cell) else str(cell) for cell in table.columns.get(name, [])]
        for name in ("date", "time")
    )
    if not (days and times):
        return days or times
    return [f"{re.sub(r'[T ]00:00:00[.0]*$', '', day)} {time}" for day, time in zip(days, times, strict=True)]


def _rounds(table: Table) -> Integers:
    rounds = table.columns["round"]
    if infer_dtype(rounds, skipna=False) == "string":
        with suppress(ValueError, OverflowError):  # a long log is spared looking at each cell in Python
            rounds = rounds.astype(np.int64)
    if rounds.dtype.kind != "i":
        rounds = table.convert("round", _round, _not_a_round)
    rounds = rounds.astype(np.int64)
    table.refuse((rounds >= 10**18) | (rounds <= -(10**18)), "expected a round of at most 18 digits")
    for row in np.flatnonzero(rounds[1:] < rounds[:-1])[:1] + 1:
        problem = f"round {rounds[row]} comes after round {rounds[row - 1]}; expected rounds in order"
        raise table.places.error(row, problem)
    _refuse_compact_times(table, rounds)
    table.refuse(
        rounds >= int(rounds[0]) + MAX_ROUNDS,
        f"too far from the first round, {rounds[0]}; a log may span at most {MAX_ROUNDS:,} rounds",
    )
    return rounds


def _round(cell: Any) -> int | None:
    return whole_number(cell.strip() if isinstance(cell, str) else cell)


def _not_a_round(cell: Any) -> str:
    hint = "; call a column of clock times or dates time" if re.search(r"\d[-/:]\d", str(cell)) else ""
    return f"expected a whole number under round, not {cell!r}{hint}"


def _refuse_compact_times(table: Table, rounds: Integers) -> None:
    """20240131 to 20240201 is 70 rounds or one day, and 0959 to 1000 is 41 rounds or one minute."""
    cells, (hundreds, units) = table.columns["round"], np.divmod(rounds, 100)
    first = str(cells[0]).strip()
    times = re.fullmatch(r"0[1-9]\d\d", first) and hundreds[-1] < 24 and (units < 60).all()
    dates = re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", first) and (
        pd.to_datetime(rounds.astype(str), format="%Y%m%d%H%M%S"[: len(first) - 2], errors="coerce")
        .notna()
        .all()
    )
    if times or dates:
        table.refuse(
            hundreds != hundreds[0],
            f"rounds such as {first} look like {'dates' if dates else 'clock times'}; if they are, call the "
            "column time and give `round_length=`, and otherwise number the rounds from 1",
        )
