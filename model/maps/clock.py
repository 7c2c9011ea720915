"""Clock times, and the rounds that they fall in."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from model.errors import InputError

NO_DATE = date(1900, 1, 1)  # stands in where only times of day are given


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


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=zone) if moment.tzinfo is None else moment.astimezone(zone)


def show_time(moment: datetime) -> str:
    """In ISO 8601, without a date that was never given or seconds that are 0."""
    precision = "auto" if moment.second or moment.microsecond else "minutes"
    return moment.isoformat(" ", precision).removeprefix(f"{NO_DATE} ")


def gpx_time(moment: datetime) -> datetime | None:
    """As GPX holds it: in UTC, or bare if no zone is known. Without a date there is nothing to write."""
    if moment.year == NO_DATE.year:
        return None
    # Rounded in UTC: sums on a local clock forget which of a repeated hour they are in.
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return (moment + timedelta(seconds=0.5)).replace(microsecond=0)


def as_zone(zone: str | tzinfo) -> tzinfo:
    """From a name or an offset. A tzinfo is read by its name, which is all that a stored file keeps of it."""
    name = str(zone)
    with suppress(ValueError):
        return datetime.strptime(name.removeprefix("UTC"), "%z").tzinfo or UTC
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"`time_zone=` must be a name such as Europe/Paris or UTC, or such as +02:00, not {name!r:.80}"
        ) from None
