"""A log's evidence as likelihoods over hidden states: the `Updates` of the forward algorithm.

Within a round they come in this order: the observer's entry; and after the move, that the observer has not
met the target, the searchers' tracks, the surveys, and any likelihood of the user's own.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from inference.recursions.hmm import NO_ROWS, NONE, Updates, scaled
from inference.recursions.sightings import Sightings
from inference.unrolling.tracks import walked
from inference.unrolling.visits import Visits
from model.core.likelihoods import Likelihoods, concatenate, selected
from model.core.matrices import CACHE_ENTRIES
from model.core.mixtures import by_component
from model.core.sensors import Detections, entry_likelihoods
from model.description import Model
from model.io.vectors import RoundVectors
from model.maps.areas import area_likelihoods, searched_spots
from model.observations import Observations
from model.support.arrays import Flags, Floats, Integers, starts
from model.support.terminal import progress

TRACK, OBSERVER = -1, -2  # the origin of a likelihood that does not come from a survey

BLOCK_ENTRIES = 4 * CACHE_ENTRIES  # likelihoods × states, at once


class _Source(NamedTuple):
    """What one kind of evidence says after the moves of a block."""

    step: Integers  # (updates,) in order, and counted from the block's first
    row: Integers  # (updates,) of `likelihoods`
    likelihoods: Likelihoods
    origin: Integers  # (rows,) a survey, TRACK or OBSERVER


class LogUpdates:
    def __init__(self, model: Model, observations: Observations, visits: Visits) -> None:
        self._model = model
        self._visits = visits
        self._chain = visits.chain_at(0)
        self._log, vectors, chances = observations
        log = self._log
        rounds, self.vectors = vectors or RoundVectors(np.empty(0, np.int64), np.empty((0, len(model.graph))))
        self.vector_step = rounds - log.first_round
        self.walked = None
        if log.sweeps:
            with progress(doing="Following the tracks"):
                self.walked = walked(model, log)
        can_sight = isinstance(model.expansion.median.emissions, Detections)
        self.sighted = log.index.sightings if can_sight else np.empty(0, np.int64)
        self._given_chances = np.nan if chances is None else chances
        self.chances = np.full(len(self.sighted), self._given_chances)  # as in `Sightings`
        self.even_chances = np.zeros(len(self.sighted))

    @property
    def grow_with_steps(self) -> bool:
        """Whether a longer block has more likelihoods. Otherwise all blocks share those of the surveys."""
        return bool(len(self.vectors) or self._log.has_observer or not self._all_surveys_fit)

    def forget_chances(self) -> None:
        self.chances[:] = self._given_chances

    def of_steps(self, first: int, stop: int, semiring: int) -> tuple[Updates, Integers]:
        """Those of some steps, and the origin of each of their likelihoods."""
        entry = np.full(stop - first, NONE)
        sources = [self._of_tracks(first, stop)] if self.walked else []
        sources.append(self._of_surveys(first, stop))
        if self._log.has_observer:
            sources.insert(0, self._of_observer(first, stop))
            entered = np.flatnonzero(self._enters(np.arange(first, stop)))
            entry[entered] = entered  # the observer's rows come first, one for each step
        step, row, likelihoods, origin = _joined(sources)
        start = starts(np.bincount(step, minlength=stop - first))
        sightings = None
        if len(self.sighted):
            sightings = self._sightings(origin, plain=likelihoods.values)
            # The filter writes into them.
            likelihoods = likelihoods._replace(values=likelihoods.values.copy())
        return Updates(
            entry, start, row, likelihoods, sightings, *self._vectors(first, stop, semiring)
        ), origin

    # The observer

    def _of_observer(self, first: int, stop: int) -> _Source:
        """After each move the target is not on the observer's node, unless that move is the capture."""
        steps = np.arange(first, stop)
        on_nodes = entry_likelihoods(self._log.agent_at(steps), met=self._log.is_capture(steps))
        likelihoods = self._chain.likelihoods_on_states(on_nodes)
        return _Source(steps - first, steps - first, likelihoods, np.full(len(steps), OBSERVER))

    def _enters(self, steps: Integers) -> Flags:
        """Whether the observer has just arrived, so that the same holds before the move too."""
        log = self._log
        arrives: Flags = log.agent_at(steps) != log.agent_at(np.maximum(steps - 1, 0))
        return arrives & ~log.is_capture(steps)

    # Surveys

    def _of_surveys(self, first: int, stop: int) -> _Source:
        index = self._log.index
        chosen = slice(*np.searchsorted(index.step, [first, stop]))
        like = index.like[index.survey[chosen]]
        origin = index.distinct if self._all_surveys_fit else np.unique(like)
        likelihoods = self._of_all_surveys if self._all_surveys_fit else self._likelihoods(origin)
        row_of = np.empty(len(index.like), np.int64)
        row_of[origin] = np.arange(len(origin))
        return _Source(index.step[chosen] - first, row_of[like], likelihoods, origin)

    @property
    def _all_surveys_fit(self) -> bool:
        return len(self._log.index.distinct) * self._chain.states <= BLOCK_ENTRIES

    @cached_property
    def _of_all_surveys(self) -> Likelihoods:
        return self._likelihoods(self._log.index.distinct)

    def _likelihoods(self, surveys: Integers) -> Likelihoods:
        """A row over the states for each of these surveys, which are in order."""
        if not len(self._log.index.visits):
            return self._of_areas(surveys)
        is_visit = np.isin(surveys, self._log.index.visits)
        rows = concatenate(
            [self._of_areas(surveys[~is_visit]), *map(self._visits.likelihood, surveys[is_visit])]
        )
        listed = np.append(surveys[~is_visit], surveys[is_visit])
        return selected(rows, np.argsort(listed))

    def _of_areas(self, surveys: Integers) -> Likelihoods:
        """A state at one spot of a cell is in an area or out of it, so no search clears past its edge."""
        sensors = self._model.expansion.emissions

        def covering(share: float | None) -> Likelihoods:
            rows = {
                each: area_likelihoods(self._log, each, surveys, share) for each in dict.fromkeys(sensors)
            }
            return by_component([rows[sensor] for sensor in sensors], self._chain)

        rows = covering(None)
        spot = self._model.chain.spot
        if spot is None or "range" in self._model.priors or not isinstance(sensors[0], Detections):
            return rows
        spots = spot[rows.state >> self._visits.bits]
        sides = searched_spots(self._log.surveys.take(surveys), sensors[0], rows.start, spots)
        return rows._replace(values=np.select(sides, [covering(1).values, covering(0).values], rows.values))

    def _sightings(self, origin: Integers, plain: Floats) -> Sightings:
        sighting = np.searchsorted(self.sighted, origin).clip(max=len(self.sighted) - 1)
        sighting = np.where(self.sighted[sighting] == origin, sighting, NONE)
        credibility = self._log.surveys.credibility[self.sighted]
        return Sightings(
            int(self._log.has_observer), sighting, plain, credibility, self.chances, self.even_chances
        )

    # Tracks, and the user's own likelihoods

    def _of_tracks(self, first: int, stop: int) -> _Source:
        assert self.walked is not None
        rows = np.arange(*np.searchsorted(self.walked.step, [first, stop]))
        likelihoods = self._visits.augmented(selected(self.walked.likelihoods, rows))
        return _Source(
            self.walked.step[rows] - first, np.arange(len(rows)), likelihoods, np.full(len(rows), TRACK)
        )

    def _vectors(self, first: int, stop: int, semiring: int) -> tuple[Integers, Floats, Floats]:
        rows = np.flatnonzero((first <= self.vector_step) & (self.vector_step < stop))
        vector = np.full(stop - first, NONE)
        if not len(rows):
            return vector, NO_ROWS, np.empty(0)
        vector[self.vector_step[rows] - first] = np.arange(len(rows))
        vectors, peaks = scaled(
            self.vectors if len(rows) == len(self.vectors) else self.vectors[rows], semiring
        )
        return vector, vectors if self._chain.states_are_nodes else vectors.take(self._chain.node, 1), peaks


def _joined(sources: list[_Source]) -> _Source:
    """All of them as one. Within a step, they keep their order."""
    if len(sources) == 1:
        return sources[0]
    offsets = starts(np.array([len(source.origin) for source in sources]))
    step = np.concatenate([source.step for source in sources])
    row = np.concatenate([source.row + offset for source, offset in zip(sources, offsets, strict=False)])
    order = np.argsort(step, kind="stable")
    likelihoods = concatenate([source.likelihoods for source in sources])
    return _Source(
        step[order], row[order], likelihoods, np.concatenate([source.origin for source in sources])
    )
