"""The most probable path, in logarithms: δ(t)(j) = log L(j) + maxᵢ (δ(t − 1)(i) + log T[i, j])."""

import numpy as np

from inference.banks import Bank
from inference.chains import Chain
from inference.evidence import Evidence
from inference.filtering import forward
from model.arrays import Floats, Indices, Integers
from model.compiled import kernel


def viterbi(chain: Chain) -> tuple[Integers, float]:
    """The path's positions, and the log of the probability of that path and all the evidence."""
    came_from = chain.new_history(np.uint32)
    scores, shifts = np.empty((2, chain.nodes)), np.empty(chain.steps)
    with np.errstate(divide="ignore"):
        scores[0] = np.log(chain.prior)
        shifts[0] = _weigh(chain.evidence, 0, scores[0])
        for bank in chain.banks():
            _extend(
                bank._replace(probability=np.log(bank.probability)), chain.evidence, scores, shifts, came_from
            )
    if not np.isfinite(shifts).all():
        forward(chain, history=False)  # raises the error that says why
    path = np.empty(chain.steps, np.int64)
    path[-1] = scores[(chain.steps - 1) % 2].argmax()
    _trace_back(came_from, path)
    return path, float(shifts.sum())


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
        shifts[step] = _weigh(evidence, step, score)


@kernel
def _weigh(evidence: Evidence, step: int, score: Floats) -> float:
    """Add the step's log-likelihoods. Shift the best score to 0, to keep precision, and return the shift."""
    if evidence.empty[step] >= 0:
        score[evidence.empty[step]] = -np.inf
    for reading in range(evidence.first[step], evidence.first[step + 1]):
        on_node = score[evidence.node[reading]] + np.log(evidence.there[reading])
        elsewhere = np.log(evidence.elsewhere[reading])
        for node in range(len(score)):
            score[node] += elsewhere
        score[evidence.node[reading]] = on_node
    if evidence.soft_row[step] >= 0:
        for node in range(len(score)):
            score[node] += np.log(evidence.soft[evidence.soft_row[step], node])
    best = -np.inf
    for node in range(len(score)):
        best = max(best, score[node])
    for node in range(len(score)):
        score[node] -= best
    return best


@kernel
def _trace_back(came_from: Indices, path: Integers) -> None:
    for step in range(len(path) - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
