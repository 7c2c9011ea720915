"""Many short logs, such as the capture histories of marked animals, under many values of the parameters.

A call of the filter would take far longer than such a log does. So equal logs are counted once, the others
are laid end to end, and one kernel call takes them all through the chains of all the points, side by side.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from inference.recursions.forward import filter_block
from inference.recursions.hmm import Block, Updates
from inference.recursions.semirings import LOG_SUM, SUM, TINY, copy, lift, plus
from inference.recursions.underflow import Guard
from inference.unrolling.unrolled import Unrolled
from model.compiled import kernel
from model.description import Model
from model.io.vectors import RoundVectors
from model.maps.log import Log, Surveys
from model.observations import Observations
from model.support.arrays import Flags, Floats, Integers, starts

_MOST_WORK = 5000  # rounds × states, in a log that is short
_MOST_ENTRIES = 4_000_000  # of likelihoods and matrices, at once
_MOST_STATES = 2000  # side by side, so that they stay in the processor's cache


def is_history(model: Model, seen: Observations) -> bool:
    """Whether a log is short, and holds nothing but an observer, plain surveys and likelihoods."""
    log = seen.log
    chain = model.expansion.median.chain
    is_short = 1 < len(log) <= _MOST_WORK / chain.states
    is_plain = log.surveys.is_plain.all() and not (log.sweeps or model.checkpoint)
    return bool(is_short and is_plain and (log.has_observer or not chain.reacts))


class Histories:
    """Either all of the `logs` have an observer, or none has."""

    def __init__(self, model: Model, logs: Sequence[Observations]) -> None:
        chain = model.expansion.median.chain
        alike: dict[Hashable, list[Observations]] = {}
        for seen in logs:
            alike.setdefault(_identity(seen, chain.varies), []).append(seen)
        distinct = [equal[0] for equal in alike.values()]
        self._counts = np.array([len(equal) for equal in alike.values()], float)
        self._start = starts(np.array([len(seen.log) for seen in distinct]))
        self._joined = _end_to_end(distinct, self._start)
        self._first_agents, self._prior = np.unique(
            self._joined.log.agent_at(self._start[:-1]), return_inverse=True
        )

        whole = Unrolled(model.at_point(model.expansion.median), self._joined).block(
            0, self._start[-1], SUM, False
        )
        entries = len(whole.batch.other) + whole.updates.vectors.size
        entries += len(whole.updates.likelihoods.state) + len(self._joined.log.index.distinct) * chain.states
        self.most_points = max(1, min(_MOST_STATES // chain.states, _MOST_ENTRIES // entries))

    def log_likelihoods(self, model: Model) -> Floats:
        """At each point of the model's grid."""
        hmm = Unrolled(model, self._joined)
        first = starts(np.array([point.chain.states for point in model.expansion.points]))
        priors = np.array([model.prior(agent) for agent in self._first_agents])
        room = np.empty((4, hmm.chain.states)), np.empty(hmm.steps), Guard(0.0, np.ones(1), np.zeros(1))
        for semiring in (SUM, LOG_SUM):
            logs = _Logs(
                self._start, self._counts, self._prior, lift(semiring, priors), priors[priors > 0].min()
            )
            found = np.zeros(len(first) - 1)
            if _sum_logs(semiring, hmm.block(0, hmm.steps, semiring, False), logs, first, *room, found):
                break
        return found - self._counts.sum() * np.log(model.expansion.grid.weights)


class _Logs(NamedTuple):
    start: Integers  # (logs + 1,) where each one's steps begin
    counts: Floats
    prior: Integers  # each one's row of
    priors: Floats
    least: float  # of their probabilities above 0


@kernel
def _sum_logs(
    semiring: int,
    block: Block,
    logs: _Logs,
    first: Integers,
    beliefs: Floats,
    log_evidence: Floats,
    guard: Guard,
    found: Floats,
) -> bool:
    """Add to `found` the log of P(each point, each log). Give up if anything may have underflowed."""
    start, counts, prior, priors, least = logs
    for log in range(len(counts)):
        begin, end = start[log], start[log + 1]
        copy(priors[prior[log]], beliefs[0])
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
    arrays = [log.surveys.step, log.surveys.node, log.surveys.report, log.arrival_step, log.arrival_node]
    if vectors:
        arrays += [vectors.rounds - log.first_round, vectors.table]
    return log.first_round * by_round, len(log), log.caught, *(each.tobytes() for each in arrays)


@dataclass(frozen=True)
class _JoinedLog(Log):
    """Each step keeps its own round, and any of them may be a first step or a capture."""

    round: Integers
    is_first: Flags
    ends_in_capture: Flags

    def round_at(self, steps: Any) -> Any:
        return self.round[steps]

    def with_moves(self, steps: Integers) -> Integers:
        return steps + self.is_first[steps]

    def is_capture(self, steps: Any) -> Any:
        return self.ends_in_capture[steps]


def _end_to_end(logs: Sequence[Observations], start: Integers) -> Observations:
    surveys = []
    vectors = []
    by_step = []
    arrivals = []
    for (log, own, _), first in zip(logs, start, strict=False):
        steps = np.arange(len(log))
        by_step.append((log.rounds, steps == 0, log.is_capture(steps)))
        arrivals.append((log.arrival_step + first, log.arrival_node))
        surveys.append(
            log.surveys._replace(step=log.surveys.step + first, last_step=log.surveys.step + first)
        )
        if own:
            vectors.append((own.rounds - log.first_round + first, own.table))
    arrival_step, arrival_node = _concatenated(arrivals)
    rounds, is_first, captures = _concatenated(by_step)
    joined = _JoinedLog(
        first_round=0,
        steps=len(rounds),
        clock=None,
        arrival_step=arrival_step,
        arrival_node=arrival_node,
        surveys=Surveys(*_concatenated(surveys)),
        sweeps=(),
        caught=captures.any(),
        places=logs[0].log.places,
        row_step=logs[0].log.row_step,
        round=rounds,
        is_first=is_first,
        ends_in_capture=captures,
    )
    return Observations(joined, RoundVectors(*_concatenated(vectors)) if vectors else None)


def _concatenated(parts: Sequence[tuple[Any, ...]]) -> list[Any]:
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
