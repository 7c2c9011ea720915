"""Coordinates as people type them."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from model.core.nodes import NodeFinder
from model.support.numbers import as_number

_TYPED_MARKS = str.maketrans(",º’′”″−", ".°''\"\"-")
_SIXTIETHS = r"[0-5]?\d(?:\.\d+)?"
_ANGLE = rf"(?:1[0-7]\d|0?\d?\d)(?:\.\d+°?|(?:°(?: ?{_SIXTIETHS}'(?: ?{_SIXTIETHS}\")?)?)?)"
_SPACED = re.compile(
    r"(?<![\d.])(\d+)(?:° *| +)"  # degrees
    r"(\d+(?:\.\d++(?! \d))?)"  # minutes, which have a fraction only if no seconds follow
    r"(?:(?:' *| +)(\d+(?:\.\d+)?))?(?= ?[NSEW]?$)"
)
_NUMBER = r"\s*([+-]?(?:\d+\.?\d*|\.\d+))\s*"
_TYPED = re.compile(r"([^,]+),([^,]+)|(.*\d.*[NS]) +(.+)|([NS].+) +([EW].+)")


def as_coordinates(place: Any, finder: NodeFinder) -> tuple[float, float] | None:
    """The numbers in "54.1,3.2", "54°06'N 3°12'E" or (54.1, 3.2), unless that is a node's label."""
    text = ",".join(map(str, place)) if isinstance(place, tuple) else place
    if not isinstance(text, str) or len(text) > 100 or finder.find(place) is not None:
        return None
    if numbers := re.fullmatch(f"{_NUMBER},{_NUMBER}", text):
        return float(numbers[1]), float(numbers[2])
    if typed := _TYPED.fullmatch(text.strip()):
        lat, lon = map(as_degrees, filter(None, typed.groups()), ("NS", "EW"))
        if lat is not None and lon is not None:
            return lat, lon
    return None


def as_degrees(cell: object, hemispheres: str) -> float | None:
    """47.003, 47.003 N, N47 00.18 or 47°00'10.8"N, as a number. `hemispheres` is "NS" or "EW"."""
    if (number := as_number(cell)) is not None:
        return number
    text = str(cell).strip().upper().translate(_TYPED_MARKS).replace("''", '"')
    text = _SPACED.sub(_with_marks, text)
    # geopy skips what it cannot read at the start of a text, and loses the sign of −0°30'.
    letter = f" ?[{hemispheres}] ?"
    if not re.fullmatch(f"{letter}{_ANGLE}|{_ANGLE}{letter}|-?{_ANGLE}", text):
        return None
    from geopy import Point

    sign = -1 if text.startswith("-") else 1
    text = text.removeprefix("-")
    with suppress(ValueError):
        return sign * float(Point(f"{text},0")[0] if hemispheres == "NS" else Point(f"0,{text}")[1])
    return None


def _with_marks(parts: re.Match[str]) -> str:
    """47 00.18 as 47°00.18', which is how GPS units show it and how it is read out over a radio."""
    return "".join(part + mark for part, mark in zip(parts.groups(), "°'\"", strict=True) if part)
