"""The parameters that have units: durations, speeds and distances. It imports no heavy library."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any

from model.core.parameters import PROBABILITY, Quantity
from model.core.priors import OneOf, as_text, one_of
from model.errors import InputError
from model.support.options import Option

Duration = str | timedelta

_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86_400),
    **dict.fromkeys(["w", "week", "weeks"], 604_800),
}
_AMOUNT = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+) *([a-z]+) *")
_FARTHEST = 200  # km
_SHORTEST_ROUND = 0.1  # seconds


def as_seconds(name: str, duration: Duration) -> float:
    """From a timedelta, or text such as 90s, 5min or 1h 30min. (pandas would read 1,5h as 15 hours.)"""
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


class Seconds(float):
    """A duration that has been read. A bare number is none, since it names no unit."""

    def __str__(self) -> str:
        return f"{self / 60:.15g}min" if self % 60 == 0 else f"{float(self):.15g}s"


class _Duration(Quantity):
    """Text such as 90s, or a timedelta. A distribution from scipy is of seconds."""

    def number(self, name: str, value: Any) -> float:
        return value if isinstance(value, Seconds) else Seconds(as_seconds(name, value))

    def nearest(self, value: float) -> float:
        return Seconds(super().nearest(value))

    def _read(self, text: str) -> Any:
        return text.strip()


def as_round_length(name: str, value: Any) -> float:
    seconds = DURATION.number(name, value)
    if seconds < _SHORTEST_ROUND:
        raise InputError(f"{name} must be at least {_SHORTEST_ROUND}s, not {seconds}; 1min is usual on a map")
    return seconds


@dataclass(frozen=True)
class Category:
    """A kind of lost person: their `distances`, if they ever stop, and the chance that the target is one."""

    distances: tuple[float, ...] | None
    weight: float = 1.0

    def __str__(self) -> str:
        return f"({as_text(self.distances)} at {self.weight:.6g})"


def categories(distances: Any) -> tuple[Category, ...]:
    """From `distances=`, once it has been checked."""
    return distances if distances and isinstance(distances[0], Category) else (Category(distances),)


def _check_distances(name: str, value: Any) -> tuple[Any, ...]:
    """Four numbers or, from `OneOf` several such, a `Category` for each."""
    if isinstance(value, OneOf):
        return tuple(map(Category, [_four_distances(name, each) for each in value.values], value.weights))
    is_checked = isinstance(value, tuple) and value and all(isinstance(each, Category) for each in value)
    return value if is_checked else _four_distances(name, value)


def _gather_distances(texts: list[str]) -> Any:
    """A file of options may list the four numbers, where the command line repeats the option."""
    return one_of(texts) if any("," in text for text in texts) else ",".join(texts)


def _four_distances(name: str, value: Any) -> tuple[float, ...]:
    """From four numbers, or from text such as 0.3,1.1,3.2,12.6."""
    meaning = "the km within which 25, 50, 75 and 95% are found, such as 0.3,1.1,3.2,12.6"
    try:
        distances = tuple(map(float, value.split(",") if isinstance(value, str) else value))
    except (TypeError, ValueError):
        distances = ()
    if len(distances) != 4:
        raise InputError(f"{name} must be four numbers: {meaning}; not {value!r:.80}")
    if not 0 < distances[0] < distances[1] < distances[2] < distances[3]:
        raise InputError(
            f"{name} must increase, from above 0, and {as_text(distances)} do not: they are {meaning}"
        )
    if distances[3] > _FARTHEST:
        raise InputError(
            f"{name} may reach {_FARTHEST} km, not {distances[3]:g}; give kilometres, not metres"
        )
    return distances


CROSSING = 0.05  # a guess

SPEED = Quantity("a number of km/h above 0, up to a million", 0, 1e6, positive=True)
DURATION = _Duration("a duration such as 90s or 5min", 0, positive=True)

Speed = Annotated[Any, SPEED.option("The target's speed in km/h, on a map with lengths.", "KM_PER_H")]
TurnTime = Annotated[
    Any,
    DURATION.option("How often, on average, walk chooses its way afresh.", "DURATION", default_text="15min"),
]
Crossing = Annotated[
    Any,
    PROBABILITY.option("The share of a person's steps into water, or over a barrier, that go through.", "P"),
]
Distances = Annotated[
    Any,
    Option(
        "The km from the start within which 25, 50, 75 and 95% of such people are found. Repeat it for any "
        "of several kinds.",
        "A,B,C,D",
        default_text="a person does not stop for good",
        check=_check_distances,
        parse=str,
        gather=_gather_distances,
    ),
]
