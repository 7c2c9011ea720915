"""A model unrolled over a log: a prior, and for each later step a matrix and some evidence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from inference.banks import Bank, new_bank
from inference.evidence import Evidence
from inference.models import Model
from inference.motions import Pursuit, held_at
from model.arrays import Floats, Integers
from model.errors import InputError
from model.io.logs import Log
from model.motion import CSC, CSR, by_columns
from model.sensors import survey_likelihood
from model.vectors import Likelihoods

MAX_HISTORY = 500_000_000  # rounds × nodes that may be held in memory
MAX_WORK = 100_000_000_000  # rounds × nodes in all

_BANK_ENTRIES = 2_000_000


class Chain:
    def __init__(self, model: Model, log: Log, likelihoods: Likelihoods | None = None) -> None:
        if isinstance(model.motion, Pursuit) and not log.has_observer:
            raise InputError(
                f"{log.places.source}: a predator moves toward the observer; expected an agent column"
            )
        self.model, self.log = model, log
        self.steps, self.nodes = len(log), len(model.graph)
        self._refuse_above(MAX_WORK, "")
        self.prior = model.prior(log.agent[0])
        likelihoods = likelihoods or Likelihoods(np.empty(0, np.int64), np.empty((0, self.nodes)))
        self.evidence = Evidence(*_readings(model, log), *_soft(log, likelihoods))

    def new_history(self, dtype: type = np.float64) -> Any:
        """A (steps, nodes) array to fill."""
        self._refuse_above(
            MAX_HISTORY, " when every round's belief is kept; the last belief alone needs no such room"
        )
        return np.empty((self.steps, self.nodes), dtype)

    def _refuse_above(self, limit: int, case: str) -> None:
        if self.steps * self.nodes > limit:
            problem = f"{self.steps:,} rounds × {self.nodes:,} nodes is past the limit of {limit:,}{case}"
            raise self.log.places.error(len(self.log.row_step) - 1, problem)

    def moves(self, step: int) -> CSR:
        """The matrix of the move into `step`, by rows."""
        agent = int(self.log.agent[step])
        moves = self.model.motion.moves(self.log.first_round + step, agent)
        return held_at(moves, agent) if self.is_capture(step) else moves

    def transition(self, step: int) -> CSC:
        """The same matrix, by columns."""
        if self.is_capture(step):
            return by_columns(self.moves(step))
        return self.model.motion.transition(self.log.first_round + step, int(self.log.agent[step]))

    def is_capture(self, step: int) -> bool:
        return self.log.caught and step == self.steps - 1

    def banks(self, *, by_rows: bool = False, backward: bool = False) -> Iterator[Bank]:
        """The matrices of steps 1 onward, a limited number at a time."""
        if self.steps == 1:
            return
        matrix = self.moves if by_rows else self.transition
        keys = np.array(self.model.motion.key(self.log.rounds, self.log.agent))
        if self.log.caught:
            keys[-1] = keys.max() + 1
        room = max(1, min(_BANK_ENTRIES // len(matrix(1).probability), 4096))
        whole = np.ptp(keys) < room or len(np.unique(keys)) <= room
        size = self.steps if whole else room
        for first in range(1, self.steps, size)[:: -1 if backward else 1]:
            _, users, which = np.unique(keys[first : first + size], return_index=True, return_inverse=True)
            yield new_bank(first, which, [matrix(first + user) for user in users.tolist()])


def _readings(model: Model, log: Log) -> tuple[Integers, Integers, Integers, Floats, Floats]:
    """A capture is a perfect sighting on the observer's node, which is then not known to be empty."""
    empty, step, node = log.agent.copy(), log.survey_step, log.survey_node
    table = np.array([survey_likelihood(model.drone, found) for found in (False, True)] + [(1.0, 0.0)])
    report = log.found.astype(np.intp)
    if log.caught:
        step, node, report = np.append(step, len(log) - 1), np.append(node, empty[-1]), np.append(report, 2)
        empty[-1] = -1
    first = np.concatenate([[0], np.bincount(step, minlength=len(log)).cumsum()])
    return empty, first, node, table[:, 0][report], table[:, 1][report]


def _soft(log: Log, likelihoods: Likelihoods) -> tuple[Integers, Floats]:
    steps = likelihoods.rounds - log.first_round
    for round in likelihoods.rounds[(steps < 0) | (steps >= len(log))][:1]:
        raise InputError(
            f"the likelihood has a round {round}, but the log spans {log.first_round} to {log.rounds[-1]}"
        )
    soft_row = np.full(len(log), -1)
    soft_row[steps] = np.arange(len(steps))
    return soft_row, likelihoods.table
