"""A model and a log, unrolled into an `HMM` with a step for each round.

This file gives each step its transition matrix, and `updates` gives it its likelihoods.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from inference.recursions.forward import exact_forward, predict_round
from inference.recursions.hmm import Batch, Block, new_batch
from inference.recursions.patches import Patches
from inference.recursions.semirings import LOG_SUM, MAX, SUM
from inference.unrolling.tracks import patched
from inference.unrolling.updates import BLOCK_ENTRIES, LogUpdates
from inference.unrolling.visits import Visits
from model.core.matrices import CACHE_ENTRIES, CSC, CSR, transpose
from model.description import Model
from model.errors import InputError
from model.maps.looks import Looks
from model.observations import Observations
from model.support.arrays import Floats, Integers, owners
from model.support.terminal import progress

MAX_HISTORY = 400_000_000  # rounds × states that may be held in memory
MAX_WORK = 100_000_000_000  # rounds × states in all
MAX_TIMED_WORK = 20_000_000_000  # less by the clock, where one slip in a date adds a year

_BLOCK_STEPS = 2**16
_BLOCK_WORK = 2**27  # sub-steps × states, between two reports of progress


class Unrolled:
    """`watched` is as in `Visits`. `chain` is the model's, with its state augmented for any visits."""

    def __init__(self, model: Model, observations: Observations, *, watched: Integers | None = None) -> None:
        self.model = model
        self.log = log = observations.log
        self.steps = len(log)
        if model.chain.reacts and not model.chain.varies and not log.has_observer:
            raise InputError(
                f"{log.places.source}: this target reacts to the observer; expected an agent column"
            )
        self.visits = Visits(model, log, watched)
        self.chain = self.visits.chain_at(0)
        most = MAX_WORK if log.clock is None else MAX_TIMED_WORK
        self._refuse_above(most, round(self.chain.states * max(self.chain.substeps, 1)), "")
        self.prior = self.chain.augment(model.prior(log.agent_at(0)))
        self.updates = LogUpdates(model, observations, self.visits)
        self._patched: dict[Any, tuple[Batch, Patches]] = {}

    def matrix(self, step: int, *, by_rows: bool) -> CSR | CSC:
        """That of the move into `step`. A target that the observer catches by walking in does not move."""
        chain = self.visits.chain_at(step)
        agent = int(self.log.agent_at(step))
        round = int(self.log.round_at(step))
        if not self.log.is_capture(step):
            return chain.matrix(agent, round) if by_rows else chain.transposed(agent, round)
        start, destination, probability = chain.matrix(agent, round)
        source = owners(start)
        held = chain.node[source] == agent
        is_first = np.arange(len(source)) == start[source]
        destination = np.where(held, source, destination).astype(np.uint32)
        moves = CSR(start, destination, np.where(held, is_first, probability))
        return moves if by_rows else transpose(moves)

    def moved(self, semiring: int, step: int, beliefs: Floats) -> Floats:
        """Some beliefs, along their last axis, after the move into `step`."""
        _, _, batch, schedule, patches, _ = self.block(step, step + 1, semiring, by_rows=False)
        transposed = CSC(batch.start[0], batch.other, batch.probability)
        moved = np.empty(beliefs.shape)
        spare = np.empty((2, self.chain.states))
        for belief, predicted in zip(np.atleast_2d(beliefs.copy()), np.atleast_2d(moved), strict=True):
            predict_round(semiring, 0, transposed, schedule, patches, step, belief, predicted, spare)
        return moved

    def blocks(self, semiring: int, *, by_rows: bool = False, backward: bool = False) -> Iterator[Block]:
        if semiring == LOG_SUM and not backward:  # an earlier pass may have found them with underflow
            self.updates.forget_chances()
        if semiring == MAX and np.isnan(self.updates.chances).any():
            exact_forward(self, None)
        edges = {*range(0, self.steps, self._block_size()), self.steps, *self.visits.first_steps}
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

    def block(self, first: int, stop: int, semiring: int, by_rows: bool) -> Block:
        examples, matrix = self._distinct_matrices(first, stop)
        chain = self.visits.chain_at(first)
        schedule = chain.schedule(by_rows=by_rows, logarithms=semiring != SUM)
        schedule = schedule._replace(elapsed=self.model.elapsed)
        updates, _ = self.updates.of_steps(first, stop, semiring)
        looks = self.updates.walked and self.updates.walked.looks
        if looks and examples:
            batch, patches = self._with_looks(looks, examples[0], semiring, by_rows)
            return Block(first, matrix, batch, schedule, patches, updates)
        matrices = [self.matrix(step, by_rows=by_rows) for step in examples] or [chain.moves]
        return Block(first, matrix, new_batch(matrices, semiring), schedule, None, updates)

    def _distinct_matrices(self, first: int, stop: int) -> tuple[list[int], Integers]:
        """A step that uses each, and which of them each step uses."""
        log, chain = self.log, self.chain
        steps = log.with_moves(np.arange(first, stop))
        if stop == 1:
            return [], np.zeros_like(steps)
        if not (chain.reacts or chain.varies or log.caught):
            return [int(steps[0])], np.zeros_like(steps)
        captures = log.is_capture(steps)
        rounds = np.unique(log.round_at(steps), return_inverse=True)[1] if chain.varies else 0
        agents = (log.agent_at(steps) + 1) * (captures | chain.reacts)
        keys = (rounds * (len(chain.graph) + 1) + agents) * 2 + captures
        _, examples, matrix = np.unique(keys, return_index=True, return_inverse=True)
        return steps[examples].tolist(), matrix

    def _with_looks(self, looks: Looks, step: int, semiring: int, by_rows: bool) -> tuple[Batch, Patches]:
        """A step's matrix, and the searchers' looks as its patches. The last such pair is kept."""
        key = self.visits.chain_at(step), semiring, by_rows, self.log.is_capture(step)
        if key not in self._patched:
            matrix, patches = patched(
                self.matrix(step, by_rows=by_rows), looks, semiring, by_rows, self.visits.bits
            )
            self._patched = {key: (new_batch([matrix], SUM), patches)}
        return self._patched[key]

    # Limits

    def _block_size(self) -> int:
        """As many steps as fit in memory together, and take a moment."""
        chain = self.chain
        size = min(_BLOCK_STEPS, 1 + int(_BLOCK_WORK / (chain.states * max(chain.substeps, 1))))
        if self.updates.grow_with_steps:
            size = min(size, 1 + BLOCK_ENTRIES // chain.states)
        if (chain.reacts or chain.varies) and self.steps > 1:
            matrices = max(1, CACHE_ENTRIES // 2 // len(self.matrix(1, by_rows=True).probability))
            if chain.varies or (
                len(chain.graph) > matrices and len(np.unique(self.log.arrival_node)) > matrices
            ):
                size = min(size, matrices, 4096)
        return size

    def new_history(self, width: int) -> Floats:
        room = MAX_HISTORY - 9 * len(self.chain.moves.destination)  # a transition takes about 70 bytes
        self._refuse_above(
            room, width, " when every round's belief is kept; the last belief alone needs no such room"
        )
        return np.empty((self.steps, width))

    def _refuse_above(self, limit: int, width: int, case: str) -> None:
        if self.steps * width > limit:
            problem = f"{self.steps:,} rounds × {width:,} states is past the limit of {limit:,}{case}"
            hint = "" if self.log.clock is None else "; check `since=` and `until=`, or raise `round_length=`"
            raise self.log.error(len(self.log.row_step) - 1, problem + hint)
