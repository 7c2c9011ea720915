"""The most probable path, in logarithms: δ(t)(j) = log L(j) + maxᵢ (δ(t − 1)(i) + log T[i, j])."""

import numpy as np

from inference.banks import Bank
from inference.chains import Chain
from inference.evidence import Evidence, absorb_logs
from inference.logarithms import infer_in_logs, log_banks, logarithm, shift_to_zero
from model.arrays import Floats, Indices, Integers
from model.compiled import kernel

_SHIFT_EVERY = 16  # steps; scores left to grow would lose their last digits


def viterbi(chain: Chain) -> tuple[Integers, float]:
    """The path's positions, and the log of the probability of that path and all the evidence."""
    came_from = chain.new_history(np.uint32)
    scores, shifts = np.empty((2, chain.nodes)), np.empty(chain.steps)
    scores[0] = logarithm(chain.prior)
    shifts[0] = absorb_logs(chain.evidence, 0, scores[0])
    for bank in log_banks(chain):
        _extend(bank, chain.evidence, scores, shifts, came_from)
    last = scores[(chain.steps - 1) % 2]
    if last.max() == -np.inf:
        infer_in_logs(chain, history=False, smooth=False)  # raises the error that says why
    path = np.empty(chain.steps, np.int64)
    path[-1] = last.argmax()
    _trace_back(came_from, path)
    return path, float(shifts.sum() + last.max())


@kernel
def _extend(bank: Bank, evidence: Evidence, scores: Floats, shifts: Floats, came_from: Indices) -> None:
    for index in range(len(bank.which)):
        step = bank.first + index
        before, score, start = scores[(step - 1) % 2], scores[step % 2], bank.start[bank.which[index]]
        if evidence.empty[step] >= 0:
            before[evidence.empty[step]] = -np.inf
        for node in range(len(score)):
            best, source = -np.inf, np.uint32(0)
            for entry in range(start[node], start[node + 1]):
                other = bank.other[entry]
                candidate = before[other] + bank.probability[entry]
                source = other if candidate > best else source
                best = candidate if candidate > best else best
            score[node], came_from[step, node] = best, source
        shifts[step] = absorb_logs(evidence, step, score)
        if step % _SHIFT_EVERY == 0:
            shifts[step] += shift_to_zero(score)


@kernel
def _trace_back(came_from: Indices, path: Integers) -> None:
    for step in range(len(path) - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
