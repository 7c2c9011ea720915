"""The forward-backward algorithm (Rabiner, 1989): γ(t) = P(state at step t | all the evidence).

β(last) = 1,   β(t − 1)(i) = Σⱼ T[i, j] L(j) β(t)(j),   γ(t) ∝ α(t) β(t)

α(t) is the forward algorithm's belief.
"""

from typing import NamedTuple

import numpy as np

from inference.recursions.forward import (
    exact_forward,
    forward,
    predict,
    predict_substeps,
    update_by_entry,
    update_by_evidence,
    update_densely,
)
from inference.recursions.hmm import HMM, Block, matrix_at
from inference.recursions.semirings import LOG_SUM, SUM, copy, lift, rescale
from inference.recursions.underflow import SAFE_GAIN
from inference.recursions.widths import padded
from model.compiled import kernel
from model.core.matrices import CSC
from model.core.schedule import substeps_in
from model.support.arrays import Floats


class Smoothed(NamedTuple):
    log_evidence: Floats
    moves: Floats  # the expected number of times that each entry of the matrix, by rows, was taken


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
    return semiring != SUM or overlap > -SAFE_GAIN


@kernel
def _backward(semiring: int, block: Block, history: Floats, messages: Floats, moves: Floats | None) -> float:
    """Take β, in messages[0], back through the block. Return the least log Σ α β."""
    message, later = messages[0], messages[1]
    overlap = 0.0
    for index in range(len(block.matrix) - 1, -1 if block.first else 0, -1):
        update_by_evidence(semiring, block.updates, index, message)
        _retrodict_round(semiring, block, index, message, later, messages[2:])
        message, later = later, message
        if moves is not None:
            copy(message, messages[2])
        update_by_entry(semiring, block.updates, index, message)
        belief = history[block.first + index - 1]
        update_densely(semiring, belief, message)
        overlap = min(overlap, rescale(semiring, belief))
        if moves is not None:
            _count_moves(semiring, matrix_at(block, index), belief, messages[2], later, moves)
        rescale(semiring, message)
    copy(message, messages[0])
    return overlap


@kernel(inline=True)
def _retrodict_round(
    semiring: int, block: Block, index: int, later: Floats, earlier: Floats, spare: Floats
) -> None:
    """`predict_round` backward: the same factors, by rows and last first. A switch overwrites `later`."""
    _, _, batch, schedule, patches, _ = block
    matrix = matrix_at(block, index)
    for component in range(len(schedule.substeps)):
        begun, count = substeps_in(schedule, component, block.first + index)
        substeps = range(begun + count - 1, begun - 1, -1)
        predict_substeps(
            semiring, batch.width, matrix, schedule, patches, component, substeps, later, earlier, spare
        )
    if schedule.switches:
        copy(earlier, later)
        predict(semiring, 0, schedule.switch, later, earlier)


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
