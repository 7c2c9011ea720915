"""The forward-backward algorithm (Rabiner, 1989): γ(t) = P(state at step t | all the evidence).

β(last) = 1,   β(t − 1)(i) = Σⱼ T[i, j] L(j) β(t)(j),   γ(t) ∝ α(t) β(t)
"""

from typing import NamedTuple

import numpy as np

from inference.forward import LOG_SUM, SUM, TINY, lift, rescale, times
from inference.hmm import (
    AFTER,
    BEFORE,
    HMM,
    NO_ROWS,
    Block,
    Filtered,
    Totals,
    condition,
    forward,
    matrix_at,
    move_at,
    padded,
)
from inference.moves import copy
from model.arrays import Floats
from model.compiled import kernel
from model.motion.sparse import CSC

_SAFE = -np.log(TINY * 1e40)  # a lost probability, raised by less than this log factor, is still invisible


class Smoothed(NamedTuple):
    log_evidence: Floats
    moves: Floats  # the expected number of times that each entry of the matrix, by rows, was taken


def exact_forward(hmm: HMM, history: Floats | Totals | None) -> tuple[int, Filtered]:
    """The forward algorithm in plain probabilities or, if underflow could show, in logarithms; and which.

    Rounding a state to 0 can only lower the result, and a leak larger than any such loss can only raise it.
    So where the two agree, both are right.
    """
    low = forward(hmm, SUM, history)
    if not low.may_underflow or low.log_gain < _SAFE:
        return SUM, low
    if low.log_evidence[-1] > -np.inf:
        high = forward(hmm, SUM, None if history is None else NO_ROWS, leak=TINY)
        agree = np.allclose(low.log_evidence, high.log_evidence, 1e-15, 1e-15)
        if agree and np.allclose(low.last, high.last, 0, 1e-15):
            return SUM, low
    return LOG_SUM, forward(hmm, LOG_SUM, history)


def forward_backward(hmm: HMM, history: Floats, entries: int = 0) -> Smoothed:
    """Fill the (steps, states) `history` with γ. Count the moves too, if given the matrix's `entries`."""
    semiring, filtered = exact_forward(hmm, history)
    moves = np.zeros(entries)
    if filtered.log_evidence[-1] > -np.inf and not backward(hmm, semiring, history, moves):
        semiring = LOG_SUM
        filtered = forward(hmm, semiring, history)
        moves[:] = 0
        backward(hmm, semiring, history, moves)
    if semiring == LOG_SUM and filtered.log_evidence[-1] > -np.inf:
        np.exp(history, out=history)
    return Smoothed(filtered.log_evidence, moves)


def backward(hmm: HMM, semiring: int, history: Floats, moves: Floats) -> bool:
    """Turn α into γ. Return False if past and future so nearly rule each other out that it underflows."""
    messages = lift(semiring, np.ones((4, len(hmm.prior))))
    blocks = hmm.blocks(semiring, by_rows=True, backward=True)
    blocks = blocks if len(moves) else (padded(block, semiring) for block in blocks)
    overlap = min(
        _backward(semiring, block, history, messages, moves if len(moves) else None) for block in blocks
    )
    return semiring != SUM or overlap > -_SAFE


@kernel
def _backward(semiring: int, block: Block, history: Floats, messages: Floats, moves: Floats | None) -> float:
    """Take β, in messages[0], back through the block. Return the least log Σ α β."""
    message, later = messages[0], messages[1]
    overlap = 0.0
    for index in range(len(block.matrix) - 1, -1 if block.first else 0, -1):
        condition(semiring, block.observations, index, AFTER, message)
        move_at(semiring, block, index, True, message, later, messages[2:])
        message, later = later, message
        if moves is not None:
            copy(message, messages[2])
        condition(semiring, block.observations, index, BEFORE, message)
        belief = history[block.first + index - 1]
        for state in range(len(belief)):
            belief[state] = times(semiring, belief[state], message[state])
        overlap = min(overlap, rescale(semiring, belief))
        if moves is not None:
            _count_moves(semiring, matrix_at(block, index), belief, messages[2], later, moves)
        rescale(semiring, message)
    copy(message, messages[0])
    return overlap


@kernel
def _count_moves(
    semiring: int, rows: CSC, smoothed: Floats, earlier: Floats, later: Floats, moves: Floats
) -> None:
    """Add ξ(i, j) = γ(i) T[i, j] later(j) / earlier(i), where earlier(i) = Σⱼ T[i, j] later(j)."""
    start, destination, probability = rows
    for state in range(len(smoothed)):
        if semiring == SUM and smoothed[state] > 0:
            weight = smoothed[state] / earlier[state]
            for entry in range(start[state], start[state + 1]):
                moves[entry - start[0]] += weight * probability[entry] * later[destination[entry]]
        elif semiring != SUM and smoothed[state] > -np.inf:
            weight = smoothed[state] - earlier[state]
            for entry in range(start[state], start[state + 1]):
                moves[entry - start[0]] += np.exp(weight + probability[entry] + later[destination[entry]])
