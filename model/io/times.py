"""Durations, dates and clock times, as people write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from model.errors import InputError

Duration = str | timedelta
Time = str | datetime | date | time

NO_DATE = date(1900, 1, 1)  # stands in where only times of day are given

_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86_400),
    **dict.fromkeys(["w", "week", "weeks"], 604_800),
}
_AMOUNT = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+) *([a-z]+) *")
_TIME_OF_DAY = re.compile(
    r"(?:^|[T ,]+)(?P<hour>\d\d?)(?::(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?)|(?= ?[AP]))"
    r" ?(?:(?P<half>[AP])\.?M\.?)? ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$"
)
_PLAIN_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")


class Clock(NamedTuple):
    """Which round a time falls in. A round's belief is about the moment at which it begins."""

    since: datetime  # when the first round begins
    round_length: float  # seconds

    def step(self, moment: datetime) -> int:
        return int((seconds_between(self.since, moment) + 1e-6) // self.round_length)

    def time(self, step: float) -> datetime:
        later = timedelta(seconds=step * self.round_length)
        zone = self.since.tzinfo
        return self.since + later if zone is None else (self.since.astimezone(UTC) + later).astimezone(zone)


def seconds_between(earlier: datetime, later: datetime) -> float:
    """Time that really passes, even if the clocks change."""
    if earlier.tzinfo is None:
        return (later - earlier).total_seconds()
    return later.timestamp() - earlier.timestamp()


def show_time(moment: datetime) -> str:
    """In ISO 8601, without a date that was never given or seconds that are 0."""
    precision = "auto" if moment.second or moment.microsecond else "minutes"
    return moment.isoformat(" ", precision).removeprefix(f"{NO_DATE} ")


def as_seconds(name: str, duration: Duration) -> float:
    """From a timedelta, or text such as 90s, 5min or 1h 30min."""
    if isinstance(duration, timedelta):
        seconds = duration.total_seconds()
    else:
        text = str(duration).strip().lower()
        amounts = _AMOUNT.findall(text)
        known = not _AMOUNT.sub("", text) and all(unit in _UNITS for _, unit in amounts)
        seconds = sum(float(number) * _UNITS[unit] for number, unit in amounts) if known else 0
    if not 1e-3 <= seconds <= 1e9:
        raise InputError(f"{name} must be a duration such as 90s, 5min, 2h or 1d, not {str(duration)!r:.80}")
    return float(seconds)


def as_zone(name: str) -> tzinfo:
    with suppress(ValueError):
        return datetime.strptime(name, "%z").tzinfo or UTC
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"`time_zone=` must be a name such as Europe/Paris or UTC, or such as +02:00, not {name!r:.80}"
        ) from None


Blame = Callable[[int, str], InputError]  # the error for a problem with one of several times


def read_times(
    written: Sequence[object], blame: Blame, zone: tzinfo | None = None, today: date = NO_DATE
) -> list[datetime]:
    """Times that must be in order. One without a date takes that of the one before it, or else `today`.

    Dates such as 03/05/2026 are read only if just one of day-first and month-first gives dates in order.
    """
    texts = [str(cell).strip() for cell in written]
    slashed = [index for index, text in enumerate(texts) if re.match(r"\d\d?[/-]\d\d?[/-]", text)]
    readings, failures = [], []
    for day_first in (True, False) if slashed else (True,):
        try:
            readings.append(_read_in_order(texts, day_first, zone, today))
        except _Unreadable as failure:
            failures.append(failure.args)
    if not readings:
        raise blame(*max(failures))
    one, other = readings[0], readings[-1]
    if one == other:
        return one
    if (
        today == NO_DATE
        and len({moment.date() for moment in one}) == len({moment.date() for moment in other}) == 1
    ):
        return [datetime.combine(NO_DATE, moment.timetz()) for moment in one]  # which day makes no difference
    index = next(index for index in slashed if one[index] != other[index])
    raise blame(
        index,
        f"{texts[index]!r} may be {one[index]:%d %B} or {other[index]:%d %B}; "
        f"write dates as {one[index]:%Y-%m-%d} or {other[index]:%Y-%m-%d}",
    )


class _Unreadable(Exception):
    """Which time, and why."""


def _read_in_order(texts: list[str], day_first: bool, zone: tzinfo | None, today: date) -> list[datetime]:
    parsed = {text: _parse(text, day_first) for text in set(texts)}
    found = [parsed[text] for text in texts]
    day = next((moment.date() for moment in found if isinstance(moment, datetime)), today)
    moments: list[datetime] = []
    for index, (text, given) in enumerate(zip(texts, found, strict=True)):
        if given is None:
            raise _Unreadable(index, f"expected a time such as 14:05 or 2026-05-09 14:05, not {text!r:.80}")
        moment = given if isinstance(given, datetime) else datetime.combine(day, given)
        day = moment.date()
        if zone is not None:
            moment = in_zone(moment, zone)
            if given.tzinfo is None and moment.utcoffset() != moment.replace(fold=1).utcoffset():
                raise _Unreadable(index, f"the clocks change at {text!r}; add its offset, such as +01:00")
        if moments and (moment.tzinfo is None) != (moments[0].tzinfo is None):
            problem = (
                f"only one of {texts[0]!r} and {text!r} says its time zone; give `time_zone=` for the other"
            )
            raise _Unreadable(index, problem)
        if moments and seconds_between(moments[-1], moment) < 0:
            hint = "" if isinstance(given, datetime) else ", with their dates if they pass midnight"
            problem = (
                f"{text!r} is earlier than {texts[index - 1]!r} before it; expected times in order{hint}"
            )
            raise _Unreadable(index, problem)
        moments.append(moment)
    return moments


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=zone) if moment.tzinfo is None else moment.astimezone(zone)


def _parse(text: str, day_first: bool) -> datetime | time | None:
    with suppress(ValueError):
        if len(text) == 4 and text.isdigit():
            return time.fromisoformat(text)
        if len(text) in (8, 10) or not text.isdigit():
            moment = datetime.fromisoformat(text)
            return moment if 1000 < moment.year < 3000 else None
    text = " ".join(text.upper().split())
    with suppress(ValueError):
        if not (match := _TIME_OF_DAY.search(text)):
            return datetime.combine(_date(text, day_first), time())
        hour = int(match["hour"])
        if match["half"] and hour <= 12:
            hour = hour % 12 + 12 * (match["half"] == "P")
        offset = re.sub("UTC|GMT", "Z", match["zone"] or "")
        clock = time.fromisoformat(f"{hour:02}:{match['rest'] or '00'}{offset}")
        return datetime.combine(_date(text[: match.start()], day_first), clock) if match.start() else clock
    return None


def _date(text: str, day_first: bool) -> date:
    order = "%d %m" if day_first or "." in text else "%m %d"  # nobody who writes dots puts the month first
    for form in (*_PLAIN_DATES, f"{order} %Y", *([] if "-" in text else [f"{order} %y"])):
        with suppress(ValueError):
            day = datetime.strptime(" ".join(re.findall(r"\w+", text)), form).date()
            if 1000 < day.year < 3000:
                return day
    raise ValueError(text)
