"""A model and a log, unrolled into an HMM with a step for each round.

Only this module knows about the observer. That the target is not on its node, as it walks in and again
after the move, is evidence like any other: a look that cannot miss, and finds nothing.

A clue is about the past, so for each one the hidden state gains a flag: whether the target has been there.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from inference.forward import LOG_SUM, MAX, SUM, lift, weigh
from inference.hmm import (
    AFTER,
    BEFORE,
    NO_ROWS,
    Batch,
    Block,
    ImpossibleEvidence,
    Observations,
    Sightings,
    forward,
    moved_at,
    new_batch,
    scaled,
)
from inference.moves import Patches, patched
from inference.smoothing import exact_forward
from model.arrays import Floats, Integers, owners
from model.description import MAX_STATES, Model, ModelSource
from model.errors import InputError
from model.io.logs import Log
from model.likelihoods import Likelihood, Likelihoods, by_part, concatenate, detections, on_states, selected
from model.motion.chain import Chain, WithVisits
from model.motion.sparse import CACHE_ENTRIES, CSC, CSR, by_columns
from model.observations import model_and_evidence, observe
from model.readings import areas, oddities, searched_spots, survey_likelihoods, walked
from model.sensors import Detections
from model.terminal import progress
from model.vectors import RoundVectors

MAX_HISTORY = 500_000_000  # rounds × states that may be held in memory
MAX_WORK = 100_000_000_000  # rounds × states in all
MAX_TIMED_WORK = 20_000_000_000  # less by the clock, where one slip in a date adds a year

NO_FIT = "its likelihood is 0 wherever the target could be"
TRACK, OBSERVER = -1, -2  # where a likelihood comes from, if not from a survey

_BLOCK_STEPS = 2**16
_BLOCK_WORK = 2**27  # sub-steps × states, between two reports of progress
_BLOCK_ENTRIES = 4 * CACHE_ENTRIES  # likelihoods × states
_SURPRISING = 1e-4  # of the chance that an area would have if all states were equally likely
_MOST_NOTICES = 5
_TRACK_PROBLEM = "a walked track must have found the target, unless `false_negative=` is above 0"


class Unrolled:
    """`watched` names some nodes. The last bit of a state then says whether the target has been on one.

    `chances` fixes each sighting's P(A), for a model that is one point of a larger one.
    """

    def __init__(
        self,
        model: Model,
        log: Log,
        vectors: RoundVectors | None = None,
        chances: Floats | None = None,
        *,
        watched: Integers | None = None,
    ) -> None:
        self.model = model
        self.log = log
        self.steps = len(log)
        if model.chain.reacts and not model.chain.varies and not log.has_observer:
            raise InputError(
                f"{log.places.source}: this target reacts to the observer; expected an agent column"
            )
        self._visits = log.readings.visits
        self._flags = self._visited_areas()  # each flag's nodes, and the first step in which they count
        if watched is not None:
            self._flags.append((watched, 0))
        self._chains: dict[tuple[bool, ...], Chain] = {}
        self.chain = self._chain_at(0)
        most = MAX_WORK if log.clock is None else MAX_TIMED_WORK
        self._refuse_above(most, round(self.chain.states * self.chain.substeps), "")
        self.prior = self.chain.with_flags(model.prior(log.agent_at(0)))
        rounds, self.vectors = vectors or RoundVectors(np.empty(0, np.int64), np.empty((0, len(model.graph))))
        self.vector_step = rounds - log.first_round
        outside = rounds[(self.vector_step < 0) | (self.vector_step >= self.steps)]
        if len(outside):
            span = f"{log.first_round} to {log.first_round + self.steps - 1}"
            raise InputError(f"the likelihood has a round {outside[0]}, but the log spans {span}")
        can_sight = isinstance(model.typical.emissions, Detections)
        self._sighted = log.readings.sightings if can_sight else np.empty(0, np.int64)
        self._expected = np.zeros(len(self._sighted))
        self._told = False
        self._walked = None
        if log.sweeps:
            with progress(doing="Following the tracks"):
                self._walked = walked(model, log)
        self._given_chances = np.nan if chances is None else chances
        self.chances = np.full(len(self._sighted), self._given_chances)  # of each one's area, just before it
        self._patched: dict[Any, tuple[Batch, Patches]] = {}

    def _visited_areas(self) -> list[tuple[Integers, int]]:
        if not len(self._visits):
            return []
        sensor = self.model.typical.emissions
        survey_likelihoods(self.log, sensor, self._visits)  # it refuses a sensor that cannot take them
        assert isinstance(sensor, Detections)
        surveys = self.log.surveys.take(self._visits)
        room = int(np.log2(max(MAX_STATES / self.model.chain.states, 1)))
        if len(self._visits) > room:
            problem = "each clue, and each sighting with a span of time, doubles the hidden states"
            raise self.log.error(surveys.row[room], f"{problem}, and this model has room for {room}")
        start, cover = areas(self.log, surveys, sensor)
        since = np.where(surveys.clue, 0, surveys.step)
        return list(zip(np.split(cover.cell, start[1:-1]), since.tolist(), strict=True))

    def new_history(self, width: int) -> Floats:
        self._refuse_above(
            MAX_HISTORY, width, " when every round's belief is kept; the last belief alone needs no such room"
        )
        return np.empty((self.steps, width))

    def without_flags(self, belief: Floats) -> Floats:
        """A belief over these states, as one over those of the model's chain."""
        return belief.reshape(self.model.chain.states, -1).sum(axis=1) if self._flags else belief

    def _refuse_above(self, limit: int, width: int, case: str) -> None:
        if self.steps * width > limit:
            problem = f"{self.steps:,} rounds × {width:,} states is past the limit of {limit:,}{case}"
            hint = "" if self.log.clock is None else "; check `since=` and `until=`, or raise `round_length=`"
            raise self.log.error(len(self.log.row_step) - 1, problem + hint)

    def blocks(self, semiring: int, *, by_rows: bool = False, backward: bool = False) -> Iterator[Block]:
        if semiring == LOG_SUM and not backward:  # an earlier pass may have found these with underflow
            self.chances[:] = self._given_chances
        if semiring == MAX and np.isnan(self.chances).any():
            exact_forward(self, None)
        edges = {*range(0, self.steps, self._block_size()), self.steps, *(since for _, since in self._flags)}
        if self.log.caught and self.log.sweeps:  # the looks need a block with one matrix
            edges.add(len(self.log) - 1)
        spans = list(pairwise(sorted(edge for edge in edges if edge <= self.steps)))
        if len(spans) == 1:
            yield self.block(*spans[0], semiring, by_rows)
            return
        with progress(self.steps, "Going back" if backward else "Tracking") as advance:
            for first, stop in spans[:: -1 if backward else 1]:
                yield self.block(first, stop, semiring, by_rows)
                advance(stop - first)

    def _block_size(self) -> int:
        chain = self.chain
        size = min(_BLOCK_STEPS, 1 + int(_BLOCK_WORK / (chain.states * max(chain.substeps, 1))))
        if len(self.vectors) or self.log.has_observer or not self._all_fit:
            size = min(size, 1 + _BLOCK_ENTRIES // chain.states)
        if (chain.reacts or chain.varies) and self.steps > 1:
            room = max(1, CACHE_ENTRIES // 2 // len(self.matrix(1, by_rows=True).probability))
            if chain.varies or (len(chain.graph) > room and len(np.unique(self.log.arrival_node)) > room):
                size = min(size, room, 4096)
        return size

    def block(self, first: int, stop: int, semiring: int, by_rows: bool) -> Block:
        users, matrix = self._distinct_matrices(first, stop)
        chain = self._chain_at(first)
        stages = chain.stages(by_rows=by_rows, logarithms=semiring != SUM)
        observations, _ = self.observations(first, stop, semiring)
        if users and self._walked and self._walked.looks:
            key = chain, semiring, by_rows, self._is_capture(users[0])
            if key not in self._patched:
                usual = self.matrix(users[0], by_rows=by_rows)
                own, patches = patched(usual, self._walked.looks, semiring, by_rows, len(self._flags))
                self._patched = {key: (new_batch([own], SUM), patches)}
            batch, patches = self._patched[key]
            return Block(first, matrix, batch, stages, patches, observations)
        matrices = [self.matrix(step, by_rows=by_rows) for step in users] or [chain.moves]
        return Block(first, matrix, new_batch(matrices, semiring), stages, None, observations)

    # Transitions

    def _chain_at(self, step: int) -> Chain:
        """That of the move into `step`."""
        counting = tuple(since <= step for _, since in self._flags)
        if counting not in self._chains:
            chain = self.model.chain
            for (nodes, _), counts in zip(self._flags, counting, strict=True):
                chain = WithVisits(chain, nodes if counts else [])
            self._chains[counting] = chain
        return self._chains[counting]

    def _is_capture(self, step: Any) -> Any:
        return (step == len(self.log) - 1) & self.log.caught

    def matrix(self, step: int, *, by_rows: bool) -> CSR | CSC:
        """That of the move into `step`. A target that the observer catches by walking in does not move."""
        chain = self._chain_at(step)
        agent = int(self.log.agent_at(step))
        round = self.log.first_round + step
        if not self._is_capture(step):
            return chain.rows(agent, round) if by_rows else chain.columns(agent, round)
        start, destination, probability = chain.rows(agent, round)
        source = owners(start)
        held = chain.node[source] == agent
        destination = np.where(held, source, destination).astype(np.uint32)
        moves = CSR(start, destination, np.where(held, np.arange(len(source)) == start[source], probability))
        return moves if by_rows else by_columns(moves)

    def _distinct_matrices(self, first: int, stop: int) -> tuple[list[int], Integers]:
        """A step that uses each, and which of them each step uses. Step 0 borrows the next one's."""
        steps = np.arange(first, stop).clip(1)
        if stop == 1:
            return [], np.zeros_like(steps)
        if not (self.chain.reacts or self.chain.varies or self.log.caught):
            return [int(steps[0])], np.zeros_like(steps)
        keys = steps if self.chain.varies else self.log.agent_at(steps) * self.chain.reacts
        keys = np.where(self._is_capture(steps), -2, keys)
        _, users, matrix = np.unique(keys, return_index=True, return_inverse=True)
        return steps[users].tolist(), matrix

    # Evidence

    def observations(self, first: int, stop: int, semiring: int) -> tuple[Observations, Integers]:
        """Those of some steps, and where each of their likelihoods is from: a survey, TRACK or OBSERVER."""
        readings = self.log.readings
        chosen = slice(*np.searchsorted(readings.step, [first, stop]))
        like = readings.like[readings.survey[chosen]]
        origin = readings.distinct if self._all_fit else np.unique(like)
        likelihoods = self._of_all_surveys if self._all_fit else self._of_surveys(origin)
        when = 2 * (readings.step[chosen] - first) + AFTER
        row = np.empty(len(readings.like), np.int64)
        row[origin] = np.arange(len(origin))
        reading = row[like]
        others = []
        if self._walked:
            others.append((TRACK, *self._of_tracks(first, stop)))
        if self.log.has_observer:
            others.append((OBSERVER, *self._of_observer(first, stop)))
        for source, own_when, own_reading, own in others:  # each counts before all that is listed so far
            when = np.concatenate([own_when, when])
            reading = np.concatenate([len(origin) + own_reading, reading])
            origin = np.concatenate([origin, np.full(len(own.elsewhere), source)])
            likelihoods = concatenate([likelihoods, own])
        start = np.bincount(when + 1, minlength=2 * (stop - first) + 1).cumsum()
        if others:
            reading = reading[np.argsort(when, kind="stable")]
        sightings = None
        if len(self._sighted):
            index = np.searchsorted(self._sighted, origin).clip(max=len(self._sighted) - 1)
            index = np.where(self._sighted[index] == origin, index, -1)
            credibility = self.log.surveys.credibility[self._sighted]
            sightings = Sightings(index, likelihoods.there, credibility, self.chances, self._expected)
            likelihoods = likelihoods._replace(there=likelihoods.there.copy())
        return Observations(
            start, reading, likelihoods, sightings, *self._vectors(first, stop, semiring)
        ), origin

    @property
    def _all_fit(self) -> bool:
        return len(self.log.readings.distinct) * self.chain.states <= _BLOCK_ENTRIES

    @cached_property
    def _of_all_surveys(self) -> Likelihoods:
        return self._of_surveys(self.log.readings.distinct)

    def _of_surveys(self, which: Integers) -> Likelihoods:
        """A row over the states for each of these surveys, which are in order."""
        visits = np.isin(which, self._visits) if len(self._visits) else np.zeros(len(which), bool)
        found = [self._of_looks(which[~visits])]
        if not visits.any():
            return found[0]
        for survey in which[visits]:
            bit = len(self._flags) - 1 - int(np.searchsorted(self._visits, survey))
            state = np.flatnonzero(np.arange(self.chain.states) >> bit & 1)
            alarm = np.nan_to_num(self.log.surveys.false_positive[survey])
            found.append(detections(np.array([0, len(state)]), state, np.ones(1, bool), 0.0, alarm))
        return selected(concatenate(found), np.argsort(np.argsort(visits, kind="stable")))

    def _of_looks(self, which: Integers) -> Likelihoods:
        """A state at one spot of a cell is in an area or out of it, so no search clears past its edge."""
        sensors = [part.emissions for part in self.model.parts]

        def covering(share: float | None) -> Likelihoods:
            rows = {each: survey_likelihoods(self.log, each, which, share) for each in dict.fromkeys(sensors)}
            return by_part([rows[sensor] for sensor in sensors], self.chain)

        rows = covering(None)
        spot = self.model.chain.spot
        if spot is None or "range" in self.model.priors or not isinstance(sensors[0], Detections):
            return rows
        spots = spot[rows.state >> len(self._flags)]
        sides = searched_spots(self.log.surveys.take(which), sensors[0], rows.start, spots)
        return rows._replace(there=np.select(sides, [covering(1).there, covering(0).there], rows.there))

    def _of_tracks(self, first: int, stop: int) -> tuple[Integers, Integers, Likelihoods]:
        assert self._walked is not None
        rows = np.arange(*np.searchsorted(self._walked.step, [first, stop]))
        start, state, there, elsewhere = selected(self._walked.likelihoods, rows)
        copies = 2 ** len(self._flags)
        state = (state[:, None] * copies + np.arange(copies)).ravel().astype(np.uint32)
        likelihoods = Likelihoods(start * copies, state, there.repeat(copies), elsewhere)
        return 2 * (self._walked.step[rows] - first) + AFTER, np.arange(len(rows)), likelihoods

    def _of_observer(self, first: int, stop: int) -> tuple[Integers, Integers, Likelihoods]:
        """Its look of each step counts before the move too, if it has just arrived."""
        steps = np.arange(first, stop)
        looks = steps - first
        agent = self.log.agent_at(steps)
        capture = self._is_capture(steps)
        entries = looks[(agent != self.log.agent_at(np.maximum(steps - 1, 0))) & ~capture]
        likelihoods = on_states(detections(np.arange(len(looks) + 1), agent, capture), self.chain)
        return np.append(2 * entries + BEFORE, 2 * looks + AFTER), np.append(entries, looks), likelihoods

    def _vectors(self, first: int, stop: int, semiring: int) -> tuple[Integers, Floats, Floats]:
        rows = np.flatnonzero((first <= self.vector_step) & (self.vector_step < stop))
        vector = np.full(stop - first, -1)
        if not len(rows):
            return vector, NO_ROWS, np.empty(0)
        vector[self.vector_step[rows] - first] = np.arange(len(rows))
        vectors, peaks = scaled(
            self.vectors if len(rows) == len(self.vectors) else self.vectors[rows], semiring
        )
        return vector, vectors if self.chain.states_are_nodes else vectors.take(self.chain.node, 1), peaks

    # What the user is told

    def check(self, log_evidence: Any) -> None:
        """If the evidence had probability 0, raise the error that says which piece cannot be, and why.

        Otherwise give notice of any sighting that does not fit the model.
        """
        if np.min(log_evidence) > -np.inf:
            self._give_notice()
            return
        step = int(forward(self, LOG_SUM, NO_ROWS).log_evidence.argmin())
        row, reason = self._culprit(step)
        problem = f"impossible evidence in round {self.log.first_round + step}: {reason}"
        raise ImpossibleEvidence(*self.log.error(row, problem).args)

    def _give_notice(self) -> None:
        if self._told or not len(self._sighted):
            return
        self._told = True
        surveys = self.log.surveys
        placed = self._sighted[~np.isnan(surveys.xy[self._sighted, 0])]
        sensor: Any = self.model.typical.emissions
        notices = oddities(self.log, sensor, placed) if len(placed) else []
        has_credibility = ~np.isnan(surveys.credibility[self._sighted])
        for index in np.flatnonzero((self.chances <= _SURPRISING * self._expected) | (self.chances == 0)):
            words = (
                f"the sighting is all but impossible under the model (a chance of {self.chances[index]:.1g})"
            )
            if self.chances[index] == 0:
                outcome = "the row was left out" if has_credibility[index] else "it counts as a false alarm"
                words = f"under the model the target cannot be there by then, so {outcome}"
            notices.append(
                (surveys.row[self._sighted[index]], f"{words}; check its place and time, and the motion")
            )
        for row, words in sorted(notices)[:_MOST_NOTICES]:
            warnings.warn(str(self.log.error(row, words)), stacklevel=2)
        if len(notices) > _MOST_NOTICES:
            more = len(notices) - _MOST_NOTICES
            warnings.warn(
                f"{self.log.places.source}: {more:,} more sightings do not fit the model", stacklevel=2
            )

    def _culprit(self, step: int) -> tuple[int, str]:
        """Go through a step's evidence, to the first piece after which no state is possible."""
        log = self.log
        agent = self.model.graph.labels[log.agent_at(step)]
        # A round with no row of its own follows from the last row before it.
        row = min(int(np.searchsorted(log.row_step, step)), len(log.row_step) - 1)
        row = max(row - int((log.row_step[row:][:1] > step).any()), 0)
        score = lift(LOG_SUM, self.prior)
        (start, reading, likelihoods, *_), origin = self.observations(step, step + 1, LOG_SUM)

        def first_impossible(when: int) -> int | None:
            for index in reading[start[when] : start[when + 1]]:
                if origin[index] >= 0 and not np.isnan(log.surveys.credibility[origin[index]]):
                    continue
                _, state, there, elsewhere = selected(likelihoods, np.array([index]))
                weigh(LOG_SUM, score, Likelihood(state, there, elsewhere[0]))
                if score.max() == -np.inf:
                    return int(origin[index])
            return None

        if step:
            earlier = copy(self)
            earlier.steps = step
            score = forward(earlier, LOG_SUM).last
            if first_impossible(BEFORE) is not None:
                return row, entry_problem(agent)
            score = moved_at(LOG_SUM, self.block(step, step + 1, LOG_SUM, by_rows=False), score)
        culprit = TRACK if score.max() == -np.inf and log.sweeps else first_impossible(AFTER)
        if culprit is None:
            return row, NO_FIT
        if culprit == TRACK:
            return row, _TRACK_PROBLEM
        if culprit == OBSERVER and self._is_capture(step):
            return len(log.row_step) - 1, f"the target cannot have been caught on node {agent}"
        if culprit == OBSERVER:
            return row, meeting_problem(agent, at_start=not step)
        surveys = log.surveys
        survey = np.flatnonzero((self.log.readings.like == culprit) & (surveys.last_step >= step))[0]
        report = self.model.reports[surveys.report[survey]]
        if survey in self._visits:
            return surveys.row[
                survey
            ], "the target cannot have been there by then; check the place and the time"
        if np.isnan(surveys.xy[survey, 0]):
            return surveys.row[survey], survey_problem(self.model.graph.labels[surveys.node[survey]], report)
        return surveys.row[survey], _place_problem(report)


def unroll(
    graph: ModelSource, log: Any, keywords: dict[str, Any], watched: Integers | None = None
) -> Unrolled:
    """From the arguments that every function on a whole log takes."""
    model, evidence = model_and_evidence(graph, log, keywords)
    seen = observe(model, evidence)
    if model.priors:
        from inference.refining import grids

        model = next(grids(model, seen))
    return Unrolled(model, *seen, watched=watched)


def survey_problem(label: object, report: object) -> str:
    outcome = {True: "cannot find the target", False: "must find the target"}
    said = outcome[report] if isinstance(report, bool) else f"cannot report {report}"
    return f"given all before it, a survey of node {label} {said}"


def _place_problem(report: object) -> str:
    if report is True:
        return "the target cannot be there by then; check the place, the time, `speed=` and `round_length=`"
    return f"given all before it, a survey of that place cannot report {report or 'no'}"


def entry_problem(label: object) -> str:
    return f"the observer entered node {label}, where the target was certain to be"


def meeting_problem(label: object, *, at_start: bool) -> str:
    return f"the target {'starts on' if at_start else 'was certain to move to'} the observer's node, {label}"
