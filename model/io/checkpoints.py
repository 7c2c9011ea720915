"""Going on from a result of `track`, so that two halves of a log give what the whole log does.

A result holds a belief, and not the evidence behind it. So whatever reaches back before its last round is
refused: it would count twice, or would need to know where the target has been.
"""

from __future__ import annotations

from collections.abc import Container, Hashable
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from model.core.grid import Grid
from model.errors import InputError
from model.io.times import read_times
from model.maps.clock import NO_DATE, Clock, seconds_between, show_time
from model.maps.log import Log
from model.maps.space import MapSpace
from model.support.arrays import Floats

if TYPE_CHECKING:  # it loads pandas, which a game does without
    from model.io.timeline import Timing

WHOLE_LOG = "track the whole log from the first start instead"
LIKELIHOOD, TRACKS = "likelihood", "tracks"  # evidence that a result does not list by round


class Checkpoint(NamedTuple):
    """How a result of `track` ended, for a model that goes on from it."""

    round: int
    elapsed: float  # rounds since the target was at its first start
    clock: Clock | None  # whose step 0 is that last round
    agent: Hashable | None
    states: Floats | None  # the belief over hidden states, if there were more of those than nodes
    grid: Grid | None  # the points that stood for its priors
    seen: frozenset[str]  # names the evidence that it has of that round
    result: Any  # the dataset, in that round

    @property
    def time(self) -> datetime | None:
        return self.clock.since if self.clock else None


def is_result(start: Any) -> bool:
    return "belief" in getattr(start, "data_vars", ())


def last_round(result: Any) -> Any:
    if "round" not in result.coords or not result["round"].size:
        raise InputError("the start is a result with no rounds; expected one or more")
    return result.isel(round=-1) if "round" in result.dims else result


def read_checkpoint(result: Any) -> Checkpoint:
    """From a dataset that `track` returned."""
    from model.maps.stored import stored_clock

    now = last_round(result)
    round = int(now["round"])
    if now.attrs.get("smooth") and round < now.attrs.get("end_round", round):
        raise InputError(
            f"the start is smoothed, so its round {round} knows of later ones; give a filtered one"
        )
    first = int(now.attrs.get("since_round", 1))
    elapsed = max(round - float(now.attrs.get("start_round", first)), 0.0)
    clock = None
    if "time" in now:
        stored = stored_clock(now)
        clock = Clock(stored.time(round - first), stored.round_length)
    agent = now["agent"].item() if "agent" in now else None
    states = grid = None
    if "state_belief" in now and now.state_belief.attrs["round"] == round:
        states = now.state_belief.values
        if "point_weight" in now:
            names = now["parameter"].values.tolist()
            grid = Grid(dict(zip(names, now.point_value.values, strict=True)), now.point_weight.values)
    return Checkpoint(round, elapsed, clock, agent, states, grid, _seen(now, round), now)


def _seen(result: Any, round: int) -> frozenset[str]:
    is_end = round == result.attrs.get("end_round")
    seen = result.attrs.get("unlisted_evidence", "").splitlines() if is_end else []
    if "survey_round" in result:
        first = result.survey_round.values
        last = result.get("survey_last_round", result.survey_round).values
        places = result.get("survey_xy", result.survey).values
        seen += [
            _survey_name(places[each], first[each], last[each]) for each in np.flatnonzero(last == round)
        ]
    return frozenset(seen)


def _survey_name(place: Any, first: int, last: int) -> str:
    """Its place is its coordinates or, on a map without any, its node."""
    return f"{place.tolist() if isinstance(place, np.ndarray) else place} from {first} to {last}"


def later_timing(checkpoint: Checkpoint, timing: Timing) -> Timing:
    """The result's clock goes on. `since` may repeat when it began or ended, as a file of options does."""
    timing = timing._replace(since_round=checkpoint.round)
    if checkpoint.clock is None:
        return timing
    ends = checkpoint.clock.time(-checkpoint.elapsed), checkpoint.clock.since
    if timing.since is not None and not any(_names(timing.since, end, timing.zone) for end in ends):
        raise InputError(
            f"`since=` is {timing.since}, but the start is a result that runs from {show_time(ends[0])} to "
            f"{show_time(ends[1])}; leave `since=` out"
        )
    return timing._replace(since=_as_typed(ends[1], timing.zone))


def _as_typed(moment: datetime, zone: tzinfo | None) -> datetime | str:
    """A time of day has no date of its own, so that it can take that of later rows or tracks."""
    if moment.date() != NO_DATE:
        return moment
    return show_time(moment.replace(tzinfo=None) if zone else moment)


def _names(since: Any, moment: datetime, zone: tzinfo | None) -> bool:
    def blame(_: int, problem: str) -> InputError:
        return InputError(f"`since=`: {problem}")

    known, given = read_times([_as_typed(moment, zone), since], blame, zone or moment.tzinfo, since=True)
    return abs(seconds_between(known, given)) < 1e-3


def going_on(checkpoint: Checkpoint, log: Log, space: MapSpace) -> Log:
    """The log, from the result's last round, in which its observer is where it was."""
    gap = log.first_round - checkpoint.round
    if gap < 0:
        raise log.error(
            0,
            f"round {log.first_round} comes before round {checkpoint.round}, in which the start ends; give "
            f"only later rounds, or {WHOLE_LOG}",
        )
    surveys = log.surveys._replace(step=log.surveys.step + gap, last_step=log.surveys.last_step + gap)
    log = replace(
        log, first_round=checkpoint.round, steps=log.steps + gap, surveys=surveys, row_step=log.row_step + gap
    )
    _refuse_earlier_surveys(checkpoint, log, space)
    _refuse_earlier_tracks(checkpoint, log, space)
    if checkpoint.agent is None:
        if log.has_observer:
            raise log.error(0, "this log has an observer, but the result that it starts from has none")
        return log
    agent = space.finder.require(checkpoint.agent)
    steps = log.arrival_step + gap
    if (log.arrival_node[steps == 0] != agent).any():
        raise log.error(
            0, f"the start has the observer on node {checkpoint.agent} in this round; expected that"
        )
    later = steps > 0
    return replace(
        log, arrival_step=np.append(0, steps[later]), arrival_node=np.append(agent, log.arrival_node[later])
    )


def _refuse_earlier_surveys(checkpoint: Checkpoint, log: Log, space: MapSpace) -> None:
    surveys = log.surveys
    if surveys.clue.any():
        problem = "a clue is about where the target has been, which the start does not remember"
        raise log.error(surveys.row[surveys.clue.argmax()], f"{problem}; {WHOLE_LOG}")
    new = surveys.take(surveys.step == 0)
    places: Any = [space.graph.labels[node] for node in new.node]
    if space.graph.coordinates is not None:
        places = new.places(space.graph.coordinates.xy)
    for row, place, last_step in zip(new.row, places, new.last_step, strict=True):
        if _survey_name(place, checkpoint.round, checkpoint.round + last_step) in checkpoint.seen:
            problem = f"the start has a survey of this place in round {checkpoint.round} already"
            raise log.error(row, f"{problem}; if this is that one, leave it out, and otherwise {WHOLE_LOG}")
    doubtful = (new.credibility < 1) & (new.last_step == 0)
    if checkpoint.seen and doubtful.any():
        problem = "a doubtful sighting is weighed before its round's other evidence, and the start has some"
        raise log.error(new.row[doubtful.argmax()], f"{problem}; {WHOLE_LOG}")


def refuse_earlier_likelihood(checkpoint: Checkpoint, rounds: Container[int]) -> None:
    if LIKELIHOOD in checkpoint.seen and checkpoint.round in rounds:
        raise InputError(
            f"the start has a likelihood for round {checkpoint.round} already; give only later rounds, "
            f"or {WHOLE_LOG}"
        )


def _refuse_earlier_tracks(checkpoint: Checkpoint, log: Log, space: MapSpace) -> None:
    """A track without times is known by its points."""
    if not log.sweeps:
        return
    earlier = checkpoint.result.walked_xy.values if "walked_xy" in checkpoint.result else np.empty((0, 2))
    points = set(map(tuple, space.plane.flat(earlier).round(2).tolist()))
    for sweep in log.sweeps:
        own = {tuple(point) for line in sweep.lines for point in line.points.round(2).tolist()}
        if sweep.begins < -1e-6 or (np.isnan(sweep.begins) and own <= points):
            ends = f" at {show_time(checkpoint.time)}" if checkpoint.time else ""
            raise InputError(
                f"a track begins before the start ends{ends}; give only later tracks, or {WHOLE_LOG}"
            )
