"""The kinds of array that kernels take. In a ragged one, row r is entries start[r] to start[r + 1]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[Any]
# Unsigned, so that compiled code skips the check for negative indices.
Indices = NDArray[np.uint32]


def starts(sizes: Integers) -> Integers:
    """The `start` of a ragged array whose rows have these sizes."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def members(sizes: Integers) -> tuple[Integers, Integers]:
    """Each entry's row, and its rank within the row: [0, 0, 2] and [0, 1, 0] for the sizes [2, 0, 1]."""
    row = np.repeat(np.arange(len(sizes)), sizes)
    return row, np.arange(len(row)) - starts(sizes)[row]


def owners(start: Integers) -> Integers:
    """The row of each entry of a ragged array."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


def select_rows(start: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """Some rows of a ragged array: their own `start`, and the entry that each of theirs comes from."""
    first = start[rows].astype(np.int64)
    lengths = start[rows + 1] - first
    selected = starts(lengths)
    return selected, np.arange(selected[-1]) + np.repeat(first - selected[:-1], lengths)
