"""A hidden Markov model as the recursions see it: a prior, then transitions and likelihoods for each step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from inference.forward import (
    MAX,
    SUM,
    TINY,
    as_probability,
    exponentiate,
    least,
    lift,
    rescale,
    times,
    weigh,
)
from inference.moves import Patches, copy, least_move, move
from model.arrays import Floats, Indices, Integers
from model.compiled import kernel
from model.errors import InputError
from model.likelihoods import Likelihoods, likelihood_at
from model.motion.chain import Stages
from model.motion.sparse import CSC, CSR, ellpack

BEFORE, AFTER = 0, 1  # evidence is about the state that a step leaves, or the one that it reaches

NO_ROWS = np.empty((0, 0))


class ImpossibleEvidence(InputError):
    """Evidence that has probability 0, given the model and the evidence before it."""


class Batch(NamedTuple):
    """Transition matrices, all by rows or all by columns. Matrix m is (start[m], other, probability)."""

    start: Indices  # (matrices, states + 1)
    other: Indices  # (entries,)
    probability: Floats  # (entries,)
    width: int = 0  # if not 0, the length of every row or column


class Sightings(NamedTuple):
    """Reports of the target in an area A. The first forward pass finds P(A) just before each.

    One that has a credibility c then gets the likelihood 1 − c + c [in A] / P(A).
    """

    sighting: Integers  # (rows,) for each of the likelihoods, or −1
    share: Floats  # (entries,) how much of each listed state is in A
    credibility: Floats  # (sightings,) or NaN
    chance: Floats  # (sightings,) P(A); NaN until it is found
    even_chance: Floats  # (sightings,) what P(A) would be if all states were equally likely


class Observations(NamedTuple):
    """The evidence of a block's steps."""

    start: Integers  # (2 × steps + 1,) the readings BEFORE and AFTER each move, as a ragged array
    reading: Integers  # rows of `likelihoods`
    likelihoods: Likelihoods
    sightings: Sightings | None
    vector: Integers  # (steps,) a row of `vectors` that is further evidence AFTER the move, or −1
    vectors: Floats  # (rows, states) in the semiring, as `scaled` gives them
    log_peaks: Floats  # (rows,)


class Block(NamedTuple):
    """Consecutive steps, which a kernel runs in one call. Step 0 of a model makes no move."""

    first: int
    matrix: Integers  # (steps,) each step's matrix in the batch
    batch: Batch
    stages: Stages
    patches: Patches | None
    observations: Observations


class HMM(Protocol):
    prior: Floats  # (states,)
    steps: int

    def blocks(self, semiring: int, *, by_rows: bool = False, backward: bool = False) -> Iterator[Block]:
        """All the steps. Outside the semiring SUM, the matrices hold logarithms."""


class Totals(NamedTuple):
    """Room for each step's probabilities of the nodes and, after them, of the chain's parts."""

    node: Indices  # (states,) or none, if each part's states are the nodes
    first: Integers  # (parts + 1,) where each part's states begin
    rows: Floats  # (steps, nodes + parts)


class Filtered(NamedTuple):
    last: Floats  # (states,) the belief after the last step, in the semiring
    log_evidence: Floats  # log Z of each step; without a history, of all but the last together, and the last
    may_underflow: bool  # whether a probability may have been rounded to 0
    log_gain: float  # of the greatest factor by which the evidence can have raised any state's probability


def new_batch(matrices: Sequence[CSR | CSC], semiring: int, width: int = 0) -> Batch:
    starts, others, probabilities = zip(*matrices, strict=True)
    if len(matrices) == 1:  # it may be large, so it is not copied
        return Batch(starts[0][None], others[0], lift(semiring, probabilities[0]), width)
    offsets = np.cumsum([0, *map(len, others[:-1])], dtype=np.uint32)
    probability = lift(semiring, np.concatenate(probabilities))
    return Batch(np.stack(starts) + offsets[:, None], np.concatenate(others), probability, width)


def scaled(log_likelihoods: Floats, semiring: int) -> tuple[Floats, Floats]:
    """Each row over its greatest value, in the semiring; and the logs of those values.

    Nothing that is possible is rounded to 0. It stays under TINY, where the forward algorithm notices it.
    """
    vectors = np.empty(log_likelihoods.shape)
    log_peaks = np.empty(len(vectors))
    _scale(log_likelihoods, vectors, log_peaks)
    if semiring == SUM:
        exponentiate(vectors.ravel())
    return vectors, log_peaks


@kernel
def _scale(log_likelihoods: Floats, vectors: Floats, log_peaks: Floats) -> None:
    for row in range(len(vectors)):
        logs = log_likelihoods[row]
        vector = vectors[row]
        peak = -np.inf
        for value in logs:
            if value > peak or np.isnan(value):
                peak = value
        log_peaks[row] = peak if peak != -np.inf else 0.0
        for state in range(len(logs)):
            vector[state] = logs[state] - log_peaks[row]


def padded(block: Block, semiring: int) -> Block:
    """The block in the ELLPACK layout, if it has enough steps for that to pay."""
    start, other, probability, width = block.batch
    if width or len(block.matrix) * block.stages.most < 32 * len(start):
        return block
    width, start, place = ellpack(start)
    if not width:
        return block
    others = np.zeros(start.max(), np.uint32)
    others[place] = other
    probabilities = lift(semiring, np.zeros(len(others)))
    probabilities[place] = probability
    patches = block.patches and block.patches._replace(entry=place[block.patches.entry])
    return block._replace(batch=Batch(start, others, probabilities, width), patches=patches)


def forward(hmm: HMM, semiring: int, history: Floats | Totals | None = None, leak: float = 0.0) -> Filtered:
    """The forward algorithm: α(t) = P(state at step t | the evidence up to t). It stops if a Z is 0.

    history: a (steps, states) array for α in the semiring, or `Totals` for sums of its probabilities.
        With NO_ROWS, only each log Z is kept.
    leak: a probability that each step adds to every state.
    """
    beliefs = np.empty((4, len(hmm.prior)))
    beliefs[0] = lift(semiring, hmm.prior)
    kept = NO_ROWS if history is None else history
    rows, totals = (kept.rows, kept) if isinstance(kept, Totals) else (kept, None)
    terms = []
    floor = 1.0
    log_gain = 0.0
    for block in hmm.blocks(semiring):
        log_evidence = np.empty(len(block.matrix))
        block = padded(block, semiring)
        floor, own_gain = _forward(semiring, block, leak, floor, beliefs, totals, rows, log_evidence)
        log_gain += own_gain
        terms.append(log_evidence if history is not None else _all_but_last(log_evidence))
        if log_evidence[-1] == -np.inf:
            break
    log_evidence = terms[0] if len(terms) == 1 else np.concatenate(terms)
    if history is None:
        log_evidence = _all_but_last(log_evidence)
    return Filtered(beliefs[0], log_evidence, floor < TINY, log_gain)


def _all_but_last(terms: Floats) -> Floats:
    return np.array([terms[:-1].sum(), terms[-1]])


@kernel
def _forward(
    semiring: int,
    block: Block,
    leak: float,
    floor: float,
    beliefs: Floats,
    totals: Totals | None,
    history: Floats,
    log_evidence: Floats,
) -> tuple[float, float]:
    """Take beliefs[0] through the block; the other rows are working space.

    `floor` is at most its least probability above 0.

    Return the new floor, and the block's share of `Filtered.log_gain`.
    """
    belief, moved = beliefs[0], beliefs[1]
    log_gain = 0.0
    least_way = least_move(block.batch.probability, block.stages, block.patches)
    for index in range(len(block.matrix)):
        step = block.first + index
        if semiring == SUM and (step == 0 or TINY <= floor < 1e-100):
            floor = least(belief)
        log_peak = 0.0
        for when in (BEFORE, AFTER):
            if when == AFTER and step > 0:
                move_at(semiring, block, index, False, belief, moved, beliefs[2:])
                belief, moved = moved, belief
                floor *= least_way
            own_peak, factor = condition(semiring, block.observations, index, when, belief)
            log_peak += own_peak
            floor *= factor
        if leak:
            for state in range(len(belief)):
                belief[state] += leak
        # The best path's scores are rescaled only so that they keep their last digits.
        log_total = 0.0 if semiring == MAX and step % 16 else rescale(semiring, belief)
        log_evidence[index] = log_peak + log_total
        log_gain -= log_total
        if log_total == -np.inf:
            log_evidence[index:] = -np.inf
            break
        if len(history):
            record(semiring, belief, totals, history[step])
    copy(belief, beliefs[0])
    return floor, log_gain


@kernel(inline=True, reorder=True)
def record(semiring: int, belief: Floats, totals: Totals | None, row: Floats) -> None:
    """Fill a row of a history."""
    if totals is None:
        copy(belief, row)
        return
    for column in range(len(row)):
        row[column] = 0.0
    parts = len(totals.first) - 1
    for part in range(parts):
        own = belief[totals.first[part] : totals.first[part + 1]]
        node = totals.node[totals.first[part] : totals.first[part + 1]]
        total = 0.0
        if semiring == SUM and not len(node):  # this loop vectorises
            for state in range(len(own)):
                row[state] += own[state]
                total += own[state]
        else:
            for state in range(len(own)):
                probability = as_probability(semiring, own[state])
                row[np.uint64(node[state]) if len(node) else np.uint64(state)] += probability
                total += probability
        row[len(row) - parts + part] = total


@kernel(inline=True)
def matrix_at(block: Block, index: int) -> CSC:
    """For kernels only. A batch by rows gives the transpose, which is what a backward step needs."""
    return CSC(block.batch.start[block.matrix[index]], block.batch.other, block.batch.probability)


def moved_at(semiring: int, block: Block, belief: Floats) -> Floats:
    """The belief after the move into the block's first step."""
    moved = np.empty(len(belief))
    move_at(semiring, block, 0, False, belief.copy(), moved, np.empty((2, len(belief))))
    return moved


@kernel(inline=True)
def move_at(
    semiring: int, block: Block, index: int, backward: bool, belief: Floats, moved: Floats, trail: Floats
) -> None:
    """`move`, for one of the block's steps."""
    matrix = matrix_at(block, index)
    step = block.first + index
    move(
        semiring, block.batch.width, matrix, block.stages, block.patches, step, backward, belief, moved, trail
    )


@kernel(inline=True)
def condition(
    semiring: int, observations: Observations, index: int, when: int, belief: Floats
) -> tuple[float, float]:
    """Weigh by a step's evidence from BEFORE or AFTER its move, each likelihood over its own peak.

    Return the log of the product of those peaks, and the least factor above 0 that any state can have met.
    """
    log_peak = 0.0
    factor = 1.0
    for entry in range(observations.start[2 * index + when], observations.start[2 * index + when + 1]):
        _believe(
            semiring, observations.sightings, observations.likelihoods, observations.reading[entry], belief
        )
        likelihood = likelihood_at(observations.likelihoods, observations.reading[entry])
        peak = weigh(semiring, belief, likelihood)
        log_peak += np.log(peak) if peak != 1 else 0.0
        factor *= min(least(likelihood.there), likelihood.elsewhere or peak) / peak
    if when == AFTER and observations.vector[index] >= 0:
        vector = observations.vectors[observations.vector[index]]
        for state in range(len(belief)):
            belief[state] = times(semiring, belief[state], vector[state])
        log_peak += observations.log_peaks[observations.vector[index]]
        factor *= least(vector)
    return log_peak, factor


@kernel
def _believe(
    semiring: int, sightings: Sightings | None, likelihoods: Likelihoods, row: int, belief: Floats
) -> None:
    """If this row of the likelihoods is a sighting, find its P(A), and write in what its credibility says."""
    if sightings is None:
        return
    sighting = sightings.sighting[row]
    if sighting < 0:
        return
    entries = range(likelihoods.start[row], likelihoods.start[row + 1])
    if np.isnan(sightings.chance[sighting]):
        total = 0.0
        for state in range(len(belief)):
            total += as_probability(semiring, belief[state])
        inside = 0.0
        area = 0.0
        for entry in entries:
            inside += sightings.share[entry] * as_probability(semiring, belief[likelihoods.state[entry]])
            area += sightings.share[entry]
        sightings.chance[sighting] = inside / total if inside > TINY else 0.0
        sightings.even_chance[sighting] = area / len(belief)
    chance = sightings.chance[sighting]
    if not np.isnan(sightings.credibility[sighting]):
        credibility = sightings.credibility[sighting] if chance > 0 else 0.0
        likelihoods.elsewhere[row] = 1 - credibility
        for entry in entries:
            likelihoods.there[entry] = (
                1 - credibility + credibility * sightings.share[entry] / max(chance, TINY)
            )
