"""Many short logs, such as the capture histories of marked animals, under many values of the parameters.

A call of the filter would take far longer than such a log does. So equal logs are counted once, the others
are laid end to end, and one kernel call takes them all through the chains of all the points, side by side.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from inference.recursions.forward import filter_block
from inference.recursions.hmm import Block, Updates, new_batch
from inference.recursions.semirings import LOG_SUM, SUM, TINY, copy, lift, plus
from inference.recursions.underflow import Guard
from inference.unrolling.updates import LogUpdates
from inference.unrolling.visits import Visits
from model.compiled import kernel
from model.description import Model
from model.io.vectors import RoundVectors
from model.maps.log import Surveys
from model.observations import Observations
from model.support.arrays import Floats, Integers, starts

_MOST_WORK = 2000  # rounds × states, in a log that is short
_MOST_ENTRIES = 2_000_000  # of likelihoods and matrices, at once
_MOST_STATES = 2000  # side by side, so that they stay in the processor's cache


def is_history(model: Model, seen: Observations) -> bool:
    """Whether a log is short, and holds nothing but plain surveys and likelihoods."""
    log = seen.log
    is_short = len(log) * model.expansion.median.chain.states <= _MOST_WORK
    is_plain = log.surveys.is_plain.all() and not (log.sweeps or log.has_observer or model.checkpoint)
    return bool(is_short and is_plain and not model.expansion.median.chain.reacts)


class Histories:
    def __init__(self, model: Model, logs: Sequence[Observations]) -> None:
        chain = model.expansion.median.chain
        alike: dict[Hashable, list[Observations]] = {}
        for seen in logs:
            alike.setdefault(_identity(seen, chain.varies), []).append(seen)
        distinct = [equal[0] for equal in alike.values()]
        self._counts = np.array([len(equal) for equal in alike.values()], float)
        self._start = starts(np.array([len(seen.log) for seen in distinct]))
        self._joined = _end_to_end(distinct, self._start)

        # A log's first step makes no move, and borrows the matrix of another.
        rounds = np.concatenate([seen.log.rounds for seen in distinct])
        moves = np.delete(rounds, self._start[:-1])
        self._rounds = np.unique(moves if chain.varies else moves[:1])
        self._matrix = np.searchsorted(self._rounds, rounds) * chain.varies

        log, vectors, _ = self._joined
        rows = (
            len(log.index.distinct)
            + (len(vectors.rounds) if vectors else 0)
            + len(self._rounds) * chain.states
        )
        self.most_points = max(1, min(_MOST_STATES, _MOST_ENTRIES // (rows + 1)) // chain.states)

    def log_likelihoods(self, model: Model) -> Floats:
        """At each point of the model's grid."""
        points = model.expansion.points
        first = starts(np.array([point.chain.states for point in points]))
        chain = model.chain
        prior = model.prior()
        matrices = [chain.transposed(-1, int(round)) for round in self._rounds] or [chain.moves]
        updates = LogUpdates(model, self._joined, Visits(model, self._joined.log))
        for semiring in (SUM, LOG_SUM):
            schedule = chain.schedule(logarithms=semiring != SUM)
            of_steps, _ = updates.of_steps(0, len(self._matrix), semiring)
            block = Block(0, self._matrix, new_batch(matrices, semiring), schedule, None, of_steps)
            guard = Guard(0.0, np.ones(1), np.zeros(1))
            found = np.zeros(len(points))
            room = np.empty((4, chain.states)), np.empty(len(self._matrix))
            least = prior[prior > 0].min()
            if _sum_logs(
                semiring,
                block,
                self._start,
                self._counts,
                lift(semiring, prior),
                least,
                first,
                guard,
                *room,
                found,
            ):
                break
        return found - self._counts.sum() * np.log(model.expansion.grid.weights)


@kernel
def _sum_logs(
    semiring: int,
    block: Block,
    start: Integers,
    counts: Floats,
    prior: Floats,
    least: float,
    first: Integers,
    guard: Guard,
    beliefs: Floats,
    log_evidence: Floats,
    found: Floats,
) -> bool:
    """Add to `found` the log of P(each point, each log). Give up if anything may have underflowed."""
    for log in range(len(counts)):
        begin, end = start[log], start[log + 1]
        copy(prior, beliefs[0])
        guard.floor[0] = least
        filter_block(semiring, _part(block, begin, end), beliefs, None, beliefs[:0], log_evidence, guard)
        if guard.floor[0] < TINY:
            return False
        total = 0.0
        for step in range(end - begin):
            total += log_evidence[step]
        for point in range(len(found)):
            share = beliefs[0, first[point]]
            for state in range(first[point] + 1, first[point + 1]):
                share = plus(semiring, share, beliefs[0, state])
            share = np.log(share) if semiring == SUM else share
            found[point] += counts[log] * (total + share) if total > -np.inf else total
    return True


@kernel(inline=True)
def _part(block: Block, begin: int, end: int) -> Block:
    """One log's steps."""
    entry, start, row, likelihoods, sightings, vector, vectors, log_peaks = block.updates
    own = Updates(
        entry[begin:end],
        start[begin : end + 1],
        row,
        likelihoods,
        sightings,
        vector[begin:end],
        vectors,
        log_peaks,
    )
    return Block(0, block.matrix[begin:end], block.batch, block.schedule, block.patches, own)


def _identity(seen: Observations, by_round: bool) -> Hashable:
    log, vectors, _ = seen
    arrays = [log.surveys.step, log.surveys.node, log.surveys.report]
    if vectors:
        arrays += [vectors.rounds - log.first_round, vectors.table]
    return log.first_round * by_round, len(log), *(each.tobytes() for each in arrays)


def _end_to_end(logs: Sequence[Observations], start: Integers) -> Observations:
    surveys = []
    vectors = []
    for (log, own, _), first in zip(logs, start, strict=False):
        step = log.surveys.step + first
        surveys.append(log.surveys._replace(step=step, last_step=step))
        if own:
            vectors.append(RoundVectors(own.rounds - log.first_round + first, own.table))
    joined = Surveys(*map(np.concatenate, zip(*surveys, strict=True)))
    log = replace(logs[0].log, first_round=0, steps=int(start[-1]), surveys=joined)
    return Observations(
        log, RoundVectors(*map(np.concatenate, zip(*vectors, strict=True))) if vectors else None
    )
