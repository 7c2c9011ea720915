"""Dates and clock times, as people write them.

Times must match one of a few exact patterns. The libraries are too lenient: pandas reads 1405 as a year,
and `fromisoformat` reads 10.50 as 10:00.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from model.errors import InputError
from model.maps.clock import NO_DATE, in_zone

Time = str | datetime | date | time
Blame = Callable[[int, str], InputError]  # the error for a problem with one of several times


_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_WEST = r"-(?:0\d|1[0-2]):?00|-0[239]:?30"  # the offsets that are in use west of Greenwich
ISO_TIME = re.compile(
    rf"[12]\d\d\d-\d\d-\d\d(T\d\d:\d\d|[T ]\d\d:\d\d:\d\d(\.\d+)?)(Z|\+\d\d(:?\d\d)?|{_WEST}|-\d\d)?"
)
_TIME = re.compile(
    r"(?:(?P<date>.+?)[T ,_]+)??"
    r"(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"  # 14:05 and 14:05:30
    r"|(?:\d\d|[1-9])[.H]\d\d"  # 14.05 and 14h05
    r"|\d{4}|(?<=[T ])\d{6}"  # 1405, and 140530 after a date
    r"|\d\d?(?= ?[AP])|(?<=T)\d\d)"  # the hour alone
    r" ?(?:(?P<half>[AP])\.?M\.?)?"
    rf" ?(?P<zone>Z|UTC|GMT|\+\d\d(?::?\d\d)?|{_WEST}|-\d\d)?"
)
_SPAN = re.compile(r"(?P<begin>.*\d(?: ?[AP]\.?M\.?)?)(?P<mark> ?[-–—] ?| TO )(?P<end>[\d:.H]+ ?[APM.]*)")


def split_span(text: str) -> tuple[str, str]:
    """The two ends of a span such as 14:10-14:30; from anything else, the text itself and "".

    A hyphen also begins an offset from UTC. It does so after ISO 8601's T, after seconds, and where a span
    would run backwards and for over six hours, as in 14:10-05:00.
    """
    span = None if ISO_TIME.fullmatch(text) else _SPAN.fullmatch(_tidied(text))
    if not span:
        return text, ""
    begin = _parse(span["begin"])
    end = _parse(span["end"])
    if not (begin and end) or _days(span["begin"]):
        return text, ""
    if "M" in span["end"] and "M" not in span["begin"][-2:]:  # 2:10-2:30 pm leaves the first half unsaid
        return text, ""
    hours_back = begin.clock.hour - end.clock.hour + (begin.clock.minute - end.clock.minute) / 60
    is_iso = re.search(r"\dT\d|:\d\d:\d\d", span["begin"])
    if re.fullmatch(_WEST, span["mark"].lstrip() + span["end"]) and (is_iso or 0 < hours_back < 18):
        return text, ""
    return span["begin"], span["end"]


def read_times(
    cells: Sequence[object],
    blame: Blame,
    zone: tzinfo | None = None,
    today: date = NO_DATE,
    since: bool = False,
) -> list[datetime]:
    """The moments that `cells` name, all with a zone or all without.

    blame: makes the error about one of them.
    zone: that of the times which name none.
    today: the date if no cell gives one. Otherwise a time of day takes the date of the time before it.
    since: whether the first cell is `since=`, whose date can settle what 04/03/2026 means.
    """
    texts = [str(cell).strip() for cell in cells]
    if all(map(ISO_TIME.fullmatch, texts)):  # as programs write them, and ten times as quick to read
        with suppress(ValueError):  # any error is found again below, and worded there
            return _in_one_zone(texts, list(map(datetime.fromisoformat, texts)), zone, blame)
    written = []
    for index, text in enumerate(texts):
        parsed = _parse(_tidied(text))
        if parsed is None:
            raise blame(index, f"expected a time such as 14:05 or 2026-05-09 14:05, not {text!r:.80}")
        written.append(parsed)
    order = _order_of_dates(texts, written, since, blame)
    first_day = next((each.days[order] for each in written if each.days), today)
    day = first_day
    moments: list[datetime] = []
    for each in written:
        if each.days:
            day = each.days[order]
        elif each.day_number:
            day = first_day + timedelta(each.day_number - 1)
        moments.append(datetime.combine(day, each.clock))
    return _in_one_zone(texts, moments, zone, blame)


class _Written(NamedTuple):
    days: dict[str, date]  # its date under each order that gives one; empty if it names no date
    day_number: int  # the 2 of "day 2", or 0
    clock: time


def _tidied(text: str) -> str:
    return " ".join(text[:100].upper().split())


@lru_cache(1024)
def _parse(text: str) -> _Written | None:
    if days := _days(text):
        return _Written(days, 0, time())
    match = _TIME.fullmatch(text)
    if not match or (re.search(r"-\d\d$", match["zone"] or "") and not ISO_TIME.fullmatch(text)):
        return None  # 10:10-11 is more likely a span than an offset
    clock = re.sub(r"^(\d\d?)[.H]", r"\1:", match["clock"])
    digits, rest = re.findall(r"(\d\d?)(.*)", clock)[0]
    hour = int(digits)
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "P")
    offset = re.sub("UTC|GMT", "Z", match["zone"] or "")
    counted = re.fullmatch(r"DAY ([1-9]\d?)", match["date"] or "")
    days = _days(match["date"] or "")
    if match["date"] and not (days or counted):
        return None
    with suppress(ValueError):
        return _Written(
            days, int(counted[1]) if counted else 0, time.fromisoformat(f"{hour:02}{rest}{offset}")
        )
    return None


@lru_cache(1024)
def _days(text: str) -> dict[str, date]:
    """What a date means to those who put the day first, and to those who put the month first."""
    words = re.findall(r"\w+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text))
    if len(words) != 3 or ":" in text:
        return {}
    days = {}
    for order, numbers in {"day": "%d %m", "month": "%m %d"}.items():
        if "." in text:  # nobody who writes dots puts the month first
            numbers = "%d %m"
        short = [] if "-" in text else [f"{numbers} %y"]  # 26-05-09 could also begin with its year
        for form in (*_DATES, f"{numbers} %Y", *short):
            with suppress(ValueError):
                days[order] = datetime.strptime(" ".join(words), form).date()
                break
    return {order: day for order, day in days.items() if 1000 < day.year < 3000}


def _order_of_dates(texts: list[str], written: list[_Written], since: bool, blame: Blame) -> str:
    """Whether the day or the month comes first: as the dates themselves show, or else as `since=` does."""
    orders = {"day", "month"}
    for index, each in enumerate(written):
        orders &= set(each.days or orders)
        if not orders:
            raise blame(
                index, f"{texts[index]!r} has day and month in another order than the dates before it"
            )
    unsettled = [index for index, each in enumerate(written) if len(set(each.days.values())) > 1]
    if len(orders) == 1 or not unsettled:
        return min(orders)
    index = unsettled[0]
    days = written[index].days
    if since and index and written[0].days:
        waits = {order: (day - written[0].days["day"]).days for order, day in days.items()}
        later = [order for order, wait in waits.items() if wait >= 0]
        soon = [order for order in later if waits[order] <= 7]  # the two lie at least 27 days apart
        if len(later) == 1 or soon:
            return (soon or later)[0]
    raise blame(
        index,
        f"{texts[index]!r} has two readings, {days['day']:%d %B} and {days['month']:%d %B}; "
        f"write {days['day']} or {days['month']}, in the log or in `since=`",
    )


def _in_one_zone(
    texts: list[str], moments: list[datetime], zone: tzinfo | None, blame: Blame
) -> list[datetime]:
    """A named zone's offset depends on the date, so without one the times stay as they were written."""
    undated = bool(moments) and moments[0].year == NO_DATE.year
    if zone is None or (undated and zone.utcoffset(None) is None):
        for index, moment in enumerate(moments):
            if (moment.tzinfo is None) != (moments[0].tzinfo is None):
                advice = "give `time_zone=` for the other" if zone is None else f"give the date, for {zone}"
                raise blame(
                    index, f"only one of {texts[0]!r} and {texts[index]!r} says its time zone; {advice}"
                )
        return moments
    for index, moment in enumerate(moments):
        if moment.tzinfo is None and zone.utcoffset(moment) != zone.utcoffset(moment.replace(fold=1)):
            raise blame(index, f"the clocks change at {texts[index]!r}; add its offset, such as +01:00")
    return [in_zone(moment, zone) for moment in moments]
