"""The recursions on plain arrays, for a hidden Markov model of any kind."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from inference.recursions.forward import exact_forward
from inference.recursions.hmm import NONE, Batch, Block, ImpossibleEvidence, Updates, new_batch, scaled
from inference.recursions.semirings import SUM
from inference.recursions.smoothing import forward_backward
from inference.recursions.viterbi import viterbi
from inference.recursions.widths import compressed
from model.compiled import kernel
from model.core.likelihoods import Likelihoods
from model.core.matrices import CSR
from model.core.schedule import Schedule, new_schedule
from model.errors import InputError
from model.support.arrays import Floats, Integers

_TOLERANCE = 1e-6  # of a sum of probabilities, which may have been rounded to single precision
_BLOCK_ENTRIES = 2**17  # likelihoods at once: few enough to stay in the processor's cache
_FEW_STATES = 100  # up to here, a dense copy of a matrix is quicker to make than its transpose
_NO_LIKELIHOODS = Likelihoods(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty(0), np.empty(0))


class Posterior(NamedTuple):
    belief: Floats  # (steps, states)
    log_likelihood: float  # log P(all the evidence)
    log_evidence: Floats  # (steps,) log P(a step's evidence | all before it)


class BestPath(NamedTuple):
    path: Integers  # (steps,) states
    log_probability: float  # log P(that path and all the evidence)


def hmm_filter(prior: ArrayLike, transition: Any, log_likelihoods: ArrayLike) -> Posterior:
    """P(state in each step | the evidence up to that step), by the forward algorithm.

    prior: (states,) the probabilities in step 0, before its evidence.
    transition: a (from, to) array or sparse matrix; or steps − 1 of them, the first from step 0 to step 1.
    log_likelihoods: (steps, states) log P(the step's evidence | state), of any magnitude.
    """
    hmm = _Arrays(prior, transition, log_likelihoods)
    belief = np.empty((hmm.steps, len(hmm.prior)))
    semiring, filtered = exact_forward(hmm, belief)
    log_likelihood = _total(filtered.log_evidence)
    return Posterior(belief if semiring == SUM else np.exp(belief), log_likelihood, filtered.log_evidence)


def hmm_smoother(prior: ArrayLike, transition: Any, log_likelihoods: ArrayLike) -> Posterior:
    """P(state in each step | all the evidence), by the forward-backward algorithm.

    prior, transition, log_likelihoods: as for `hmm_filter`.
    """
    hmm = _Arrays(prior, transition, log_likelihoods)
    belief = np.empty((hmm.steps, len(hmm.prior)))
    log_evidence = forward_backward(hmm, belief).log_evidence
    return Posterior(belief, _total(log_evidence), log_evidence)


def hmm_viterbi(prior: ArrayLike, transition: Any, log_likelihoods: ArrayLike) -> BestPath:
    """The most probable sequence of states, by Viterbi's algorithm.

    prior, transition, log_likelihoods: as for `hmm_filter`.
    """
    hmm = _Arrays(prior, transition, log_likelihoods)
    path, log_probability = viterbi(hmm, np.empty((hmm.steps, len(hmm.prior))))
    if log_probability == -np.inf:
        hmm_filter(prior, transition, log_likelihoods)  # it says which step is impossible
    return BestPath(path, log_probability)


def _total(log_evidence: Floats) -> float:
    if log_evidence[-1] == -np.inf:
        reason = "its likelihood is 0 in every state that is still possible"
        raise ImpossibleEvidence(f"impossible evidence in step {log_evidence.argmin()}: {reason}")
    return float(log_evidence.sum())


class _Arrays:
    """An `HMM` from a user's arrays, checked."""

    def __init__(self, prior: ArrayLike, transition: Any, log_likelihoods: ArrayLike) -> None:
        self.prior = _numbers("prior", prior)
        self._logs = _numbers("log_likelihoods", log_likelihoods)
        if self.prior.ndim != 1 or self._logs.shape[1:] != self.prior.shape or not self._logs.size:
            raise InputError(
                f"`prior` has the shape {self.prior.shape} and `log_likelihoods` {self._logs.shape}; "
                "expected (states,) and (steps, states)"
            )
        self.steps, states = self._logs.shape
        if not _is_distribution(self.prior):
            raise InputError("`prior` must hold probabilities that sum to 1")
        listed = isinstance(transition, list | tuple) and (not transition or np.ndim(transition[0]) == 2)
        self._varies = listed or getattr(transition, "ndim", 2) == 3
        if self._varies and len(transition) != self.steps - 1:
            raise InputError(
                f"`transition` has {len(transition):,} matrices; expected one, or one fewer than the "
                f"{self.steps:,} steps"
            )
        self._matrices = [_checked(each, states) for each in (transition if self._varies else [transition])]

    def blocks(self, semiring: int, *, by_rows: bool = False, backward: bool = False) -> Iterator[Block]:
        states = len(self.prior)
        size = 1 + _BLOCK_ENTRIES // states
        batch = self._batch(semiring, by_rows)
        for first in range(0, self.steps, size)[:: -1 if backward else 1]:
            vectors, log_peaks = scaled(self._logs[first : first + size], semiring)
            worst = log_peaks.argmax()  # NaN, if there is one
            if not log_peaks[worst] < np.inf:
                step = first + worst
                raise InputError(f"`log_likelihoods` has NaN or +inf in step {step}; use 0 for no evidence")
            index = np.arange(len(vectors))
            zeros = np.zeros(len(vectors) + 1, np.int64)
            matrix = np.maximum(first + index - 1, 0) if self._varies else zeros[1:]
            no_entry = np.full(len(vectors), NONE)
            updates = Updates(no_entry, zeros, zeros, _NO_LIKELIHOODS, None, index, vectors, log_peaks)
            yield Block(first, matrix, batch, _one_step(states), None, updates)

    def _batch(self, semiring: int, by_rows: bool) -> Batch:
        matrices = []
        widths = set()
        for matrix in self._matrices or [np.eye(len(self.prior))]:
            if isinstance(matrix, np.ndarray):
                start, other, probability, width = compressed(matrix if by_rows else matrix.T.copy())
            else:
                matrix = matrix if by_rows else matrix.tocsc()
                start, other = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
                probability = matrix.data
                width = 0
            matrices.append(CSR(start, other, probability))
            widths.add(width)
        return new_batch(matrices, semiring, widths.pop() if len(widths) == 1 else 0)


@lru_cache(maxsize=16)
def _one_step(states: int) -> Schedule:
    return new_schedule([states], [1])


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values, float, order="C")
    except (TypeError, ValueError):
        raise InputError(f"`{name}` must be an array of numbers") from None


def _checked(matrix: Any, states: int) -> Any:
    """As an array or, if it is sparse and large, in scipy's layout by rows."""
    is_sparse = hasattr(matrix, "tocsr")
    matrix = matrix if is_sparse else _numbers("transition", matrix)
    if matrix.shape != (states, states):
        raise InputError(f"`transition` has the shape {matrix.shape}; expected {(states, states)}")
    if is_sparse and states > _FEW_STATES:
        matrix = matrix.tocsr().astype(float)
        row = _first_fault(matrix.indptr.astype(np.int64), matrix.data)
    else:
        matrix = _numbers("transition", matrix.toarray()) if is_sparse else matrix
        row = _first_fault(np.arange(0, matrix.size + 1, states), matrix.ravel())
    if row >= 0:
        raise InputError(
            f"row {row} of `transition`, the moves from state {row}, must be probabilities that sum to 1"
        )
    return matrix


@kernel
def _first_fault(start: Integers, probability: Floats) -> int:
    """The first row of a ragged array that is not a distribution, or −1."""
    for row in range(len(start) - 1):
        if not _is_distribution(probability[start[row] : start[row + 1]]):
            return row
    return -1


@kernel
def _is_distribution(probability: Floats) -> bool:
    total = 0.0
    for each in probability:
        total += each if each >= 0 else np.nan
    return abs(total - 1) <= _TOLERANCE
