"""The filter and smoother on log-probabilities: much slower, but no probability is too small for them."""

from collections.abc import Iterator

import numpy as np

from inference.banks import Bank
from inference.chains import Chain
from inference.evidence import Evidence, absorb_logs
from inference.impossible import explain
from model.arrays import Floats
from model.compiled import kernel


def log_banks(chain: Chain, *, by_rows: bool = False, backward: bool = False) -> Iterator[Bank]:
    for bank in chain.banks(by_rows=by_rows, backward=backward):
        yield bank._replace(probability=logarithm(bank.probability))


def logarithm(probability: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probability)


def infer_in_logs(chain: Chain, *, history: bool, smooth: bool) -> tuple[Floats, Floats]:
    """What `posterior.infer` returns."""
    scores = chain.new_history() if history else np.empty((2, chain.nodes))
    log_evidence = np.empty(chain.steps)
    scores[0] = logarithm(chain.prior)
    log_evidence[0] = absorb_logs(chain.evidence, 0, scores[0]) + _normalise(scores[0])
    if log_evidence[0] == -np.inf:
        raise explain(chain, 0, chain.prior > 0)
    for bank in log_banks(chain):
        if failed := _forward(bank, chain.evidence, scores, log_evidence):
            raise explain(chain, failed, np.isfinite(scores[(failed - 1) % len(scores)]))
    if smooth:
        messages = np.zeros((2, chain.nodes))
        for bank in log_banks(chain, by_rows=True, backward=True):
            _backward(bank, chain.evidence, scores, messages)
    scores = scores if history else scores[[(chain.steps - 1) % 2]]
    return np.exp(scores, out=scores), log_evidence


@kernel
def _forward(bank: Bank, evidence: Evidence, scores: Floats, log_evidence: Floats) -> int:
    """Return the first impossible step, or 0."""
    for step in range(bank.first, bank.first + len(bank.which)):
        score = scores[step % len(scores)]
        _predict(bank, step, scores[(step - 1) % len(scores)], evidence.empty[step], score)
        log_evidence[step] = absorb_logs(evidence, step, score) + _normalise(score)
        if log_evidence[step] == -np.inf:
            return step
    return 0


@kernel
def _backward(bank: Bank, evidence: Evidence, scores: Floats, messages: Floats) -> None:
    for step in range(bank.first + len(bank.which) - 1, bank.first - 1, -1):
        later, earlier, score = messages[step % 2], messages[(step - 1) % 2], scores[step - 1]
        absorb_logs(evidence, step, later)
        _normalise(later)
        _predict(bank, step, later, evidence.empty[step], earlier)
        if evidence.empty[step] >= 0:
            earlier[evidence.empty[step]] = -np.inf
        for node in range(len(score)):
            score[node] += earlier[node]
        _normalise(score)


@kernel
def _predict(bank: Bank, step: int, before: Floats, empty: int, score: Floats) -> None:
    """Nothing flows from the node `empty`."""
    start = bank.start[bank.which[step - bank.first]]
    for node in range(len(score)):
        inflow = -np.inf
        for entry in range(start[node], start[node + 1]):
            if bank.other[entry] != empty:
                inflow = np.logaddexp(inflow, before[bank.other[entry]] + bank.probability[entry])
        score[node] = inflow


@kernel
def _normalise(score: Floats) -> float:
    best = shift_to_zero(score)
    if best == -np.inf:
        return best
    total = 0.0
    for node in range(len(score)):
        total += np.exp(score[node])
    log_total = np.log(total)
    for node in range(len(score)):
        score[node] -= log_total
    return best + log_total


@kernel
def shift_to_zero(score: Floats) -> float:
    """Subtract the best score from all, unless it is −∞, and return it."""
    best = -np.inf
    for node in range(len(score)):
        best = max(best, score[node])
    if best > -np.inf:
        for node in range(len(score)):
            score[node] -= best
    return best
