"""A model and a log, unrolled into an HMM with a step for each round.

Only this module knows about the observer. That the target is not on its node, as it walks in and again
after the move, is evidence like any other: a look that cannot miss, and finds nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from inference.forward import LOG_SUM, SUM, lift, weigh
from inference.hmm import AFTER, BEFORE, NO_ROWS, Block, Observations, forward, move_at, new_batch
from model.arrays import Floats, Integers, owners
from model.description import Model, ModelSource
from model.errors import InputError
from model.io.logs import Log
from model.motion.sparse import CACHE_ENTRIES, CSC, CSR, by_columns
from model.observations import model_and_evidence, observe
from model.readings import state_readings
from model.sensors import Likelihood, Likelihoods, concatenate, detections, on_states
from model.vectors import RoundVectors

MAX_HISTORY = 500_000_000  # rounds × states that may be held in memory
MAX_WORK = 100_000_000_000  # rounds × states in all
MAX_TIMED_WORK = 20_000_000_000  # less by the clock, where one slip in a date adds a year

NO_FIT = "its likelihood is 0 wherever the target could be"

_BLOCK_STEPS = 2**16


class ImpossibleEvidence(InputError):
    """Evidence that has probability 0, given the model and the evidence before it."""


class Unrolled:
    def __init__(self, model: Model, log: Log, vectors: RoundVectors | None = None) -> None:
        self.model, self.motion, self.log, self.steps = model, model.chain, log, len(log)
        self.sensors = [part.emissions for part in model.parts]
        if self.motion.reacts and not self.motion.varies and not log.has_observer:
            raise InputError(
                f"{log.places.source}: this target reacts to the observer; expected an agent column"
            )
        most = MAX_WORK if log.clock is None else MAX_TIMED_WORK
        self._refuse_above(most, round(self.motion.states * self.motion.substeps), "")
        self.prior = model.prior(log.agent_at(0))
        rounds, self.vectors = vectors or RoundVectors(np.empty(0, np.int64), np.empty((0, len(model.graph))))
        self.vectors = np.exp(self.vectors)
        self.vector_step = rounds - log.first_round
        outside = rounds[(self.vector_step < 0) | (self.vector_step >= self.steps)]
        if len(outside):
            span = f"{log.first_round} to {log.first_round + self.steps - 1}"
            raise InputError(f"the likelihood has a round {outside[0]}, but the log spans {span}")

    def new_history(self, width: int) -> Floats:
        self._refuse_above(
            MAX_HISTORY, width, " when every round's belief is kept; the last belief alone needs no such room"
        )
        return np.empty((self.steps, width))

    def _refuse_above(self, limit: int, width: int, case: str) -> None:
        if self.steps * width > limit:
            problem = f"{self.steps:,} rounds × {width:,} states is past the limit of {limit:,}{case}"
            hint = "" if self.log.clock is None else "; check `since=` and `until=`, or raise `round_length=`"
            raise self.log.error(len(self.log.row_step) - 1, problem + hint)

    def blocks(self, semiring: int, *, by_rows: bool = False, backward: bool = False) -> Iterator[Block]:
        size = min(_BLOCK_STEPS, 1 + 4 * CACHE_ENTRIES // self.motion.states)
        if self.motion.reacts and self.steps > 1:
            room = max(1, CACHE_ENTRIES // 2 // len(self.matrix(1, by_rows=True).probability))
            if self.motion.varies or (
                len(self.model.graph) > room and len(np.unique(self.log.arrival_node)) > room
            ):
                size = min(size, room, 4096)
        for first in range(0, self.steps, size)[:: -1 if backward else 1]:
            yield self.block(first, min(first + size, self.steps), semiring, by_rows)

    def matrix(self, step: int, *, by_rows: bool) -> CSR | CSC:
        """That of the move into `step`. A target that the observer catches by walking in does not move."""
        agent, round = int(self.log.agent_at(step)), self.log.first_round + step
        if not (self.log.caught and step == self.steps - 1):
            return self.motion.rows(agent, round) if by_rows else self.motion.columns(agent, round)
        start, destination, probability = self.motion.rows(agent, round)
        source = owners(start)
        held = self.motion.node[source] == agent
        destination = np.where(held, source, destination).astype(np.uint32)
        moves = CSR(start, destination, np.where(held, np.arange(len(source)) == start[source], probability))
        return moves if by_rows else by_columns(moves)

    def block(self, first: int, stop: int, semiring: int, by_rows: bool) -> Block:
        users, matrix = self._distinct_matrices(first, stop)
        matrices = [self.matrix(step, by_rows=by_rows) for step in users] or [self.motion.moves]
        stages = self.motion.stages(by_rows=by_rows, logarithms=semiring != SUM)
        observations = Observations(*self._readings(first, stop), *self._vectors(first, stop))
        return Block(first, matrix, new_batch(matrices, semiring), stages, None, observations)

    def _distinct_matrices(self, first: int, stop: int) -> tuple[list[int], Integers]:
        """A step that uses each, and which of them each step uses. Step 0 borrows the next one's."""
        steps = np.arange(first, stop).clip(1)
        if not (self.motion.reacts or self.motion.varies or self.log.caught) or self.steps == 1:
            return [1][: self.steps - 1], np.zeros_like(steps)
        keys = steps if self.motion.varies else self.log.agent_at(steps) * self.motion.reacts
        keys = np.where((steps == self.steps - 1) & self.log.caught, -2, keys)
        _, users, matrix = np.unique(keys, return_index=True, return_inverse=True)
        return steps[users].tolist(), matrix

    def _readings(self, first: int, stop: int) -> tuple[Integers, Integers, Likelihoods]:
        step, likelihoods, _ = state_readings(self.log, self.sensors, self.motion, first, stop)
        when, reading = 2 * (step - first) + AFTER, np.arange(len(step))
        if self.log.has_observer:  # its look of each step counts before the move too, if it just arrived
            steps, looks = np.arange(first, stop), np.arange(stop - first)
            agent, capture = self.log.agent_at(steps), (steps == self.steps - 1) & self.log.caught
            entries = looks[(agent != self.log.agent_at(np.maximum(steps - 1, 0))) & ~capture]
            meetings = on_states(detections(np.arange(len(looks) + 1), agent, capture), self.motion)
            likelihoods = concatenate([meetings, likelihoods])
            when = np.concatenate([2 * entries + BEFORE, 2 * looks + AFTER, when])
            reading = np.concatenate([entries, looks, reading + len(looks)])
        start = np.bincount(when + 1, minlength=2 * (stop - first) + 1).cumsum()
        return start, reading[np.argsort(when, kind="stable")], likelihoods

    def _vectors(self, first: int, stop: int) -> tuple[Integers, Floats]:
        rows = np.flatnonzero((first <= self.vector_step) & (self.vector_step < stop))
        vector, by_node = np.full(stop - first, -1), self.motion.states_are_nodes
        vector[self.vector_step[rows] - first] = rows if by_node else np.arange(len(rows))
        return vector, self.vectors if by_node else self.vectors[rows].take(self.motion.node, 1)

    def check(self, log_evidence: Any) -> None:
        """If the evidence had probability 0, raise the error that says which piece cannot be, and why."""
        if np.min(log_evidence) > -np.inf:
            return
        step = int(forward(self, LOG_SUM, NO_ROWS).log_evidence.argmin())
        row, reason = self._culprit(step)
        problem = f"impossible evidence in round {self.log.first_round + step}: {reason}"
        raise ImpossibleEvidence(*self.log.error(row, problem).args)

    def _culprit(self, step: int) -> tuple[int, str]:
        log, labels, agent = self.log, self.model.graph.labels, self.log.agent_at(step)
        # A round with no row of its own follows from the last row before it.
        row = min(int(np.searchsorted(log.row_step, step)), len(log.row_step) - 1)
        row = max(row - int((log.row_step[row:][:1] > step).any()), 0)
        capture, on_observer = log.caught and step == self.steps - 1, self.motion.node == agent
        score = lift(LOG_SUM, self.prior)
        if step:
            earlier = copy(self)
            earlier.steps, earlier.log = step, replace(log, caught=False)
            score = forward(earlier, LOG_SUM).last
            score[on_observer & (not capture)] = -np.inf
            if score.max() == -np.inf:
                return row, entry_problem(labels[agent])
            block = self.block(step, step + 1, LOG_SUM, by_rows=False)
            move_at(LOG_SUM, block, 0, False, score, np.empty((2, len(score))))
        score[on_observer != capture] = -np.inf
        if score.max() == -np.inf:
            if capture:
                return len(log.row_step) - 1, f"the target cannot have been caught on node {labels[agent]}"
            return row, meeting_problem(labels[agent], at_start=not step)
        _, likelihoods, surveys = state_readings(log, self.sensors, self.motion, step, step + 1)
        start, state, there, elsewhere = likelihoods
        for index in range(len(elsewhere)):
            entries = slice(start[index], start[index + 1])
            weigh(LOG_SUM, score, Likelihood(state[entries], there[entries], elsewhere[index]))
            if score.max() > -np.inf:
                continue
            if index >= len(surveys.row):
                return row, "a walked track must have found the target, unless `false_negative=` is above 0"
            report = self.model.reports[surveys.report[index]]
            if np.isnan(surveys.xy[index, 0]):
                return surveys.row[index], survey_problem(labels[surveys.node[index]], report)
            return surveys.row[index], _place_problem(report)
        return row, NO_FIT


def unroll(graph: ModelSource, log: Any, keywords: dict[str, Any]) -> Unrolled:
    """From the arguments that every function on a whole log takes."""
    model, evidence = model_and_evidence(graph, log, keywords)
    seen = observe(model, evidence)
    if model.priors:
        from inference.refining import grids

        model = next(grids(model, seen))
    return Unrolled(model, *seen)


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
