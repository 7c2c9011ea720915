"""The kinds of array that kernels take. In a ragged one, row r is entries start[r] to start[r + 1]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[Any]
# Unsigned, so that compiled code skips the check for negative indices.
Indices = NDArray[np.uint32]


def owners(start: Integers) -> Integers:
    """The row of each entry of a ragged array."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


def select_rows(start: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """Some rows of a ragged array: their own `start`, and the entry that each of theirs comes from."""
    first = start[rows].astype(np.int64)
    lengths = start[rows + 1] - first
    selected = np.concatenate([[0], lengths.cumsum()])
    return selected, np.arange(selected[-1]) + np.repeat(first - selected[:-1], lengths)
