"""What was seen, apart from the model that explains it."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from datetime import datetime
from numbers import Real
from os import PathLike
from typing import Annotated, Any

from model.errors import InputError
from model.support.options import Option, documents


@dataclass(frozen=True, eq=False)
class Evidence:
    """What was seen of one target. Each part is optional.

    log: a DataFrame, or the path of a table, of where people looked and what they reported.
    """

    log: Any = None
    _: KW_ONLY
    likelihood: Annotated[
        Any,
        Option(
            "P(further evidence | node) for some rounds: a mapping from round to vector, or a (round, node) "
            "array.",
            python_only=True,
        ),
    ] = None
    log_likelihood: Annotated[
        Any, Option("The same in natural logarithms, as for a sensor's densities.", python_only=True)
    ] = None
    walked: Annotated[
        Any,
        Option(
            "The GPS tracks of searchers who found nothing, with any own +range=R+false_negative=P. "
            "May be repeated.",
            "TRACK.gpx",
            gather=list,
        ),
    ] = ()
    since: Annotated[
        Any, Option("When the target was at its start.", "TIME", default_text="the first row's time")
    ] = None
    until: Annotated[Any, Option("Track up to this time.", "TIME", default_text="the last row's time")] = None

    def __post_init__(self) -> None:
        if isinstance(self.log, Evidence) or is_several(self.log):
            raise InputError("expected one log, of one target; only fit and posterior take a list of them")
        if isinstance(self.log, str | PathLike) and str(self.log).lower().endswith(".gpx"):
            raise InputError(f"{self.log}: is a track, not a log; give each track as its own `walked=`")
        walked = [self.walked] if isinstance(self.walked, str | PathLike) else self.walked or ()
        walked = tuple(walked) if isinstance(walked, Iterable) else (walked,)
        if not all(isinstance(each, str | PathLike) for each in walked):
            raise InputError(
                f"`walked=` must be the name of a file, or a list of them, not {self.walked!r:.80}"
            )
        object.__setattr__(self, "walked", walked)

    @property
    def spans_time(self) -> bool:
        """Whether it says how long the target has been on its way."""
        parts = (self.log, self.likelihood, self.log_likelihood, self.until)
        return bool(self.walked) or any(part is not None for part in parts)

    @property
    def attributes(self) -> dict[str, str]:
        """The description that stored files carry."""
        parts = {"walked": ", ".join(map(str, self.walked)), "since": self.since, "until": self.until}
        return {name: str(value) for name, value in parts.items() if value}


documents(Evidence)(Evidence)


def is_several(logs: Any) -> bool:
    """Whether it lists logs. A list of rows, each a dict with one round or time, is one log."""

    def is_row(each: Any) -> bool:
        when = each.get("round", each.get("time")) if isinstance(each, Mapping) else None
        return isinstance(when, str | Real | datetime)

    return isinstance(logs, list | tuple) and not (logs and all(map(is_row, logs)))


def as_evidence(log: Any, keywords: dict[str, Any]) -> Evidence:
    """From a log or an `Evidence`, and further parts as `keywords`."""
    keywords = {name: value for name, value in keywords.items() if value is not None}
    if not isinstance(log, Evidence):
        return Evidence(log, **keywords)
    twice = [name for name in keywords if getattr(log, name) is not getattr(Evidence, name)]
    if twice:
        raise InputError(f"`{twice[0]}=` is given here and in the Evidence; give it once")
    return replace(log, **keywords)
