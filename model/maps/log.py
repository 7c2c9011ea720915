"""A log, as arrays: where an observer stood in each round, where people looked, and what they reported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.errors import InputError, RowPlaces
from model.maps.clock import Clock
from model.maps.tracks import Sweep
from model.support.arrays import Flags, Floats, Integers, members

NO_OBSERVER = -1


class Surveys(NamedTuple):
    """A row for each survey, in order of step. NaN stands for what its row of the log left to the model."""

    row: Integers  # of the log
    step: Integers
    node: Integers  # the one surveyed, or the one nearest the place
    report: Integers  # a position in the sensor's reports; for yes or no, 1 or 0
    xy: Floats  # (surveys, 2) the place, in the map's own coordinates
    range: Floats
    false_negative: Floats  # or 1 − pod
    false_positive: Floats
    last_step: Integers  # the same as `step`, unless the survey took a while
    credibility: Floats
    clue: Flags  # the target had been there by then; the report is yes
    shape: NDArray[np.object_]  # None, or a shapely line or area in the map's coordinates, on which `xy` lies

    def take(self, which: Any) -> Surveys:
        return Surveys._make(column[which] for column in self)

    def places(self, nodes: Floats) -> Floats:
        """(surveys, 2) each one's own place, or else that of its node among these coordinates."""
        return np.where(np.isnan(self.xy), nodes[self.node], self.xy)

    @property
    def has_shape(self) -> Flags:
        return np.not_equal(self.shape, None)  # type: ignore[call-overload, no-any-return]

    @property
    def is_plain(self) -> Flags:
        """Whether each is of a node, at one moment, and leaves all else to the sensor."""
        plain: Flags = (self.last_step == self.step) & ~self.clue
        for column in self.xy[:, 0], self.range, self.false_negative, self.false_positive, self.credibility:
            plain &= np.isnan(column)
        return plain

    @property
    def is_visit(self) -> Flags:
        """Whether each says that the target was in its area at some time: a clue, or a sighting's span."""
        return np.asarray(self.clue | ((self.last_step > self.step) & (self.report == 1)))


class SurveyIndex(NamedTuple):
    """Which survey updates the belief in which step, and which surveys share a likelihood."""

    step: Integers  # (updates,) in order
    survey: Integers  # (updates,)
    like: Integers  # (surveys,) the one that stands for each; plain ones of one node and report are alike
    distinct: Integers  # the surveys that stand for themselves
    visits: Integers  # the surveys that are visits
    sightings: Integers  # the surveys that say yes, and are not plain


@dataclass(frozen=True)
class Log:
    """Nodes are positions. A step counts rounds from 0, gaps included. A gap takes no memory."""

    first_round: int
    steps: int
    clock: Clock | None
    arrival_step: Integers  # (arrivals,) when the observer came to each node; none if there is no observer
    arrival_node: Integers  # (arrivals,)
    surveys: Surveys
    sweeps: Sequence[Sweep]  # by searchers who found nothing
    caught: bool  # the target ended the last round on the observer's node
    places: RowPlaces
    row_step: Integers  # (rows,)

    def __len__(self) -> int:
        return self.steps

    @property
    def rounds(self) -> Integers:
        return np.arange(self.first_round, self.first_round + len(self))

    @property
    def has_observer(self) -> bool:
        return len(self.arrival_step) > 0

    @cached_property
    def index(self) -> SurveyIndex:
        """It depends on no parameter, so it is made once for all the models that meet this log."""
        surveys = self.surveys
        plain = surveys.is_plain
        visit = surveys.is_visit
        every = np.arange(len(plain))
        survey = every
        step = surveys.step
        if not plain.all():
            first = np.where(visit, surveys.last_step, surveys.step)
            survey, rank = members(np.minimum(surveys.last_step, self.steps - 1) - first + 1)
            order = np.argsort(first[survey] + rank, kind="stable")
            step = (first[survey] + rank)[order]
            survey = survey[order]
        pair = surveys.node * (surveys.report.max(initial=0) + 1) + surveys.report
        standing = np.empty(pair.max(initial=0) + 1, np.int64)
        standing[pair[plain]] = every[plain]
        like = np.where(plain, standing[pair], every)
        sightings = every[~plain & (surveys.report == 1)]
        return SurveyIndex(step, survey, like, every[like == every], every[visit], sightings)

    def error(self, row: int, problem: str) -> InputError:
        """A problem with one of the rows, if there are any."""
        return self.places.error(row, problem) if len(self.row_step) else InputError(problem)

    def round_at(self, steps: Any) -> Any:
        return self.first_round + steps

    def with_moves(self, steps: Integers) -> Integers:
        """The same steps, but that the first, which makes no move, borrows the next one's."""
        return steps.clip(1)

    def is_capture(self, steps: Any) -> Any:
        """Whether the observer caught the target in a step, or in each of several."""
        return (steps == self.steps - 1) & self.caught

    def agent_at(self, steps: Any) -> Any:
        """The observer's node at a step, or at each of several; NO_OBSERVER if there is no observer."""
        if not self.has_observer:
            return np.full(np.shape(steps), NO_OBSERVER)[()]
        return self.arrival_node[np.searchsorted(self.arrival_step, steps, "right") - 1]
