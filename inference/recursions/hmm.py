"""A hidden Markov model as the recursions see it: a prior, then a matrix and likelihoods for each step.

A long log's would not all fit in memory, so an `HMM` hands them out a `Block` of steps at a time.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from inference.recursions.exponential import exponentiate
from inference.recursions.patches import Patches
from inference.recursions.semirings import SUM, lift
from inference.recursions.sightings import Sightings
from model.compiled import kernel
from model.core.likelihoods import Likelihoods
from model.core.matrices import CSC, CSR
from model.core.schedule import Schedule
from model.errors import InputError
from model.support.arrays import Floats, Indices, Integers

NONE = -1  # in place of a row

NO_ROWS = np.empty((0, 0))


class HMM(Protocol):
    prior: Floats  # (states,)
    steps: int

    def blocks(self, semiring: int, *, by_rows: bool = False, backward: bool = False) -> Iterator[Block]:
        """All the steps. Outside the semiring SUM, the matrices hold logarithms."""


class Block(NamedTuple):
    """Consecutive steps, which a kernel runs in one call. Step 0 of a model makes no move."""

    first: int
    matrix: Integers  # (steps,) each step's matrix in the batch
    batch: Batch
    schedule: Schedule
    patches: Patches | None
    updates: Updates


class Updates(NamedTuple):
    """The evidence of a block's steps. All of it but the entry is about the state after the move."""

    entry: Integers  # (steps,) the row of `likelihoods` that counts before the move, or NONE
    start: Integers  # (steps + 1,) step t's other rows are row[start[t] : start[t + 1]]
    row: Integers
    likelihoods: Likelihoods
    sightings: Sightings | None
    vector: Integers  # (steps,) a row of `vectors` that is further evidence, or NONE
    vectors: Floats  # (rows, states) in the semiring, as `scaled` gives them
    log_peaks: Floats  # (rows,)


class ImpossibleEvidence(InputError):
    """Evidence that has probability 0, given the model and the evidence before it."""


class Batch(NamedTuple):
    """Transition matrices, all by rows or all by columns. Matrix m is (start[m], other, probability)."""

    start: Indices  # (matrices, states + 1)
    other: Indices  # (entries,)
    probability: Floats  # (entries,)
    width: int = 0  # if not 0, the length of every row or column


def new_batch(matrices: Sequence[CSR | CSC], semiring: int, width: int = 0) -> Batch:
    starts, others, probabilities = zip(*matrices, strict=True)
    if len(matrices) == 1:  # it may be large, so it is not copied
        return Batch(starts[0][None], others[0], lift(semiring, probabilities[0]), width)
    offsets = np.cumsum([0, *map(len, others[:-1])], dtype=np.uint32)
    probability = lift(semiring, np.concatenate(probabilities))
    return Batch(np.stack(starts) + offsets[:, None], np.concatenate(others), probability, width)


@kernel(inline=True)
def matrix_at(block: Block, index: int) -> CSC:
    """For kernels only. A batch by rows gives the transpose of a transpose, which a backward step needs."""
    return CSC(block.batch.start[block.matrix[index]], block.batch.other, block.batch.probability)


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
