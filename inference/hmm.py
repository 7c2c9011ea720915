"""A hidden Markov model as the recursions see it: a prior, then transitions and likelihoods for each step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from inference.forward import FAINT, MAX, SUM, advance, greatest, least, ratio, rescale, times, weigh
from model.arrays import Floats, Indices, Integers
from model.compiled import kernel
from model.motion.chain import Chain
from model.motion.sparse import CSC, CSR, ellpack
from model.sensors import Likelihoods, likelihood_at

BEFORE, AFTER = 0, 1  # evidence is about the state that a step leaves, or the one that it reaches

NO_ROWS = np.empty((0, 0))


class Batch(NamedTuple):
    """Transition matrices, all by rows or all by columns. Matrix m is (start[m], other, probability)."""

    start: Indices  # (matrices, states + 1)
    other: Indices  # (entries,)
    probability: Floats  # (entries,)
    width: int = 0  # if not 0, the length of every row or column


class Block(NamedTuple):
    """Consecutive steps, which a kernel runs in one call. Step 0 of a model makes no move."""

    first: int
    matrix: Integers  # (steps,) each step's matrix in the batch
    batch: Batch
    substeps: int  # how many times a step applies it
    reading_start: Integers  # (2 × steps + 1,) the readings BEFORE and AFTER each move, as a ragged array
    reading: Integers  # rows of `likelihoods`
    likelihoods: Likelihoods
    vector: Integers  # (steps,) a row of `vectors` that is further evidence AFTER the move, or −1
    vectors: Floats  # (rows, states)


class HMM(Protocol):
    prior: Floats  # (states,)
    steps: int
    motion: Chain  # says which node each state lies on

    def blocks(self, semiring: int, *, by_rows: bool = False, backward: bool = False) -> Iterator[Block]:
        """All the steps. Outside the semiring SUM, the batch holds logarithms."""


class Filtered(NamedTuple):
    last: Floats  # (states,) the belief after the last step, in the semiring
    log_evidence: Floats  # log Z of each step; without a history, of all but the last together, and the last
    faint: bool  # whether a probability may have been rounded to 0
    favour: float  # log of the greatest factor by which the evidence can have raised any state's probability


def new_batch(matrices: Sequence[CSR | CSC], semiring: int) -> Batch:
    starts, others, probabilities = zip(*matrices, strict=True)
    if len(matrices) == 1:  # it may be large, so it is not copied
        return Batch(starts[0][None], others[0], lift(semiring, probabilities[0]))
    offsets = np.cumsum([0, *map(len, others[:-1])], dtype=np.uint32)
    probability = lift(semiring, np.concatenate(probabilities))
    return Batch(np.stack(starts) + offsets[:, None], np.concatenate(others), probability)


def padded(block: Block, semiring: int) -> Block:
    """The block in the ELLPACK layout, if it has enough steps for that to pay."""
    start, other, probability, _ = block.batch
    if len(block.matrix) * block.substeps < 32 * len(start):
        return block
    width, start, place = ellpack(start)
    if not width:
        return block
    others, probabilities = np.zeros(start.max(), np.uint32), lift(semiring, np.zeros(start.max()))
    others[place], probabilities[place] = other, probability
    return block._replace(batch=Batch(start, others, probabilities, width))


def lift(semiring: int, probability: Floats) -> Floats:
    """Probabilities as elements of the semiring."""
    with np.errstate(divide="ignore"):
        return probability if semiring == SUM else np.log(probability)


def forward(hmm: HMM, semiring: int, history: Floats | None = None, leak: float = 0.0) -> Filtered:
    """The forward algorithm: α(t) = P(state at step t | the evidence up to t). It stops if a Z is 0.

    history: a (steps, states) array for α in the semiring, or a (steps, nodes) one for its probabilities.
        With NO_ROWS, only each log Z is kept.
    leak: a probability that each step adds to every state.
    """
    beliefs = np.stack([lift(semiring, hmm.prior)] * 2)
    rows = NO_ROWS if history is None else history
    terms, floor, peaks = [], least(hmm.prior), 0.0
    for block in hmm.blocks(semiring):
        block = padded(block, semiring)
        log_evidence = np.full(len(block.matrix), -np.inf)
        floor, peak = _forward(
            semiring, block, leak, floor, beliefs, hmm.motion.first_state, rows, log_evidence
        )
        terms.append(log_evidence if history is not None else [log_evidence[:-1].sum(), log_evidence[-1]])
        peaks += peak
        if log_evidence[-1] == -np.inf:
            break
    log_evidence = np.concatenate(terms)
    if history is None:
        log_evidence = np.array([log_evidence[:-1].sum(), log_evidence[-1]])
    return Filtered(beliefs[0], log_evidence, floor < FAINT, peaks - log_evidence.sum())


@kernel
def _forward(
    semiring: int,
    block: Block,
    leak: float,
    floor: float,
    beliefs: Floats,
    first_state: Integers,
    history: Floats,
    log_evidence: Floats,
) -> tuple[float, float]:
    """Take beliefs[0] through the block. `floor` is at most its least probability above 0.

    Return the new floor, and the log of the product of the likelihoods' peaks.
    """
    belief, spare, peaks = beliefs[0], beliefs[1], 0.0
    least_move = least(block.batch.probability) ** block.substeps
    for index in range(len(block.matrix)):
        step = block.first + index
        if semiring == SUM and FAINT <= floor < 1e-100:
            floor = least(belief)
        earlier_peak, earlier_factor = condition(semiring, block, index, BEFORE, belief)
        for _ in range(block.substeps if step else 0):
            advance(semiring, block.batch.width, matrix_at(block, index), belief, spare)
            belief, spare = spare, belief
        peak, factor = condition(semiring, block, index, AFTER, belief)
        floor *= earlier_factor * least_move * factor
        peaks += earlier_peak + peak
        for state in range(len(belief) if leak else 0):
            belief[state] += leak
        # The best path's scores are rescaled only so that they keep their last digits.
        log_total = 0.0 if semiring == MAX and step % 16 else rescale(semiring, belief)
        log_evidence[index] = earlier_peak + peak + log_total
        if log_total == -np.inf:
            break
        if len(history):
            _record(semiring, belief, first_state, history[step])
    _record(semiring, belief, first_state, beliefs[0])
    return floor, peaks


@kernel
def _record(semiring: int, belief: Floats, first_state: Integers, row: Floats) -> None:
    if len(row) == len(belief):
        for state in range(len(row)):
            row[state] = belief[state]
        return
    for node in range(len(row)):
        row[node] = 0.0
        for state in range(first_state[node], first_state[node + 1]):
            row[node] += belief[state] if semiring == SUM else np.exp(belief[state])


@kernel(inline=True)
def matrix_at(block: Block, index: int) -> CSC:
    """For kernels only. A batch by rows gives the transpose, which is what a backward step needs."""
    return CSC(block.batch.start[block.matrix[index]], block.batch.other, block.batch.probability)


@kernel(inline=True)
def condition(semiring: int, block: Block, index: int, when: int, belief: Floats) -> tuple[float, float]:
    """Weigh by a step's evidence from BEFORE or AFTER its move, each likelihood over its own peak.

    Return the log of the product of those peaks, and the least factor above 0 that any state can have met.
    """
    log_peak, factor = 0.0, 1.0
    for entry in range(block.reading_start[2 * index + when], block.reading_start[2 * index + when + 1]):
        likelihood = likelihood_at(block.likelihoods, block.reading[entry])
        peak = weigh(semiring, belief, likelihood)
        log_peak += np.log(peak) if peak != 1 else 0.0
        factor *= min(least(likelihood.there), likelihood.elsewhere or peak) / peak
    if when == AFTER and block.vector[index] >= 0:
        vector = block.vectors[block.vector[index]]
        peak = max(greatest(vector), FAINT)
        for state in range(len(belief)):
            belief[state] = times(semiring, belief[state], ratio(semiring, vector[state], peak))
        log_peak, factor = log_peak + np.log(peak), factor * least(vector) / peak
    return log_peak, factor
