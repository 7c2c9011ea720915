"""Explicit sparse transition matrices, T[i, j] = P(next state is j | state is i).

One matrix has two layouts: by rows (CSR), for drawing a step, and by columns (CSC), for the filter,
which then writes each entry of a belief only once.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from model.compiled import kernel
from model.core.random import Stream, uniform
from model.support.arrays import Floats, Indices, Integers, owners, starts

if TYPE_CHECKING:
    from scipy.sparse import csr_array, sparray

WIDTHS = (3, 4, 5)  # the longest columns of walks on paths, on rings with chords and on grids
CACHE_ENTRIES = 2**22  # how many probabilities of a motion's matrices are kept at once


class CSR(NamedTuple):
    """The ways out of state i are entries start[i] to start[i + 1], in the order of their destinations."""

    start: Indices  # (states + 1,)
    destination: Indices  # (entries,)
    probability: Floats  # (entries,)


class CSC(NamedTuple):
    """The ways into state j are entries start[j] to start[j + 1]."""

    start: Indices  # (states + 1,)
    source: Indices  # (entries,)
    probability: Floats  # (entries,)


def csr_from_entries(size: int, source: ArrayLike, destination: ArrayLike, probability: ArrayLike) -> CSR:
    sources, destinations = np.asarray(source, np.int64), np.asarray(destination, np.int64)
    order = np.argsort(sources * size + destinations, kind="stable")
    values = np.asarray(probability, np.float64)[order]
    return CSR(_starts(sources, size), destinations[order].astype(np.uint32), values)


def transpose(moves: CSR) -> CSC:
    """The same matrix by columns, which is its transpose by rows."""
    start, destination, probability = moves
    order = np.argsort(destination, kind="stable")
    source = owners(start)[order].astype(np.uint32)
    return CSC(_starts(destination, len(start) - 1), source, probability[order])


def ellpack(start: Indices) -> tuple[int, Indices, Integers]:
    """The ELLPACK layout of some matrices, in which zeros pad all columns to one of WIDTHS, for speed.

    Return that width, the new `start`, and each entry's new place. If none will do, the width is 0.
    """
    lengths = np.diff(start)
    width = max(int(lengths.max()), WIDTHS[0])
    if width not in WIDTHS:
        return 0, start, np.arange(start.max())
    ends = width * np.arange(1, lengths.size + 1, dtype=np.uint32).reshape(lengths.shape)
    padded = np.concatenate([ends[..., :1] - np.uint32(width), ends], axis=-1)
    return width, padded, np.flatnonzero(np.arange(width) < lengths[..., None])


def _starts(keys: Integers, size: int) -> Indices:
    return starts(np.bincount(keys, minlength=size)).astype(np.uint32)


def as_sparse(moves: CSR) -> csr_array:
    """A copy of a square matrix, for scipy."""
    from scipy.sparse import csr_array

    size = len(moves.start) - 1
    return csr_array((moves.probability, moves.destination, moves.start), (size, size), copy=True)


def as_rows(matrix: sparray) -> CSR:
    """One of scipy's matrices, for kernels."""
    rows = matrix.tocsr()
    return CSR(rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32), rows.data)


def as_matrix(moves: CSR) -> Floats:
    """The dense (from, to) matrix, for looking at."""
    matrix = np.zeros((len(moves.start) - 1,) * 2)
    np.add.at(matrix, (owners(moves.start), moves.destination), moves.probability)
    return matrix


def staying(size: int) -> CSR:
    """The identity matrix."""
    states = np.arange(size)
    return csr_from_entries(size, states, states, np.ones(size))


@kernel(inline=True)
def draw_move(moves: CSR, state: int, stream: Stream) -> int:
    """One step from `state`. It uses one random number, whatever the state."""
    return np.int64(moves.destination[draw_entry(moves, state, stream)])  # type: ignore[return-value]


@kernel(inline=True)
def draw_entry(moves: CSR, state: int, stream: Stream) -> int:
    """The entry of the matrix by which `draw_move` leaves `state`."""
    left = uniform(stream)
    chosen = moves.start[state]
    for entry in range(moves.start[state], moves.start[state + 1]):
        chosen = entry if (left >= 0) & (moves.probability[entry] > 0) else chosen
        left -= moves.probability[entry]
    return np.int64(chosen)  # type: ignore[return-value]


def numbered_transpose(moves: CSR) -> Any:
    """The pattern by columns, with each entry's place by rows for its probability."""
    numbers: Any = np.arange(len(moves.destination))
    return transpose(moves._replace(probability=numbers))
