"""Several sparse matrices in one set of arrays, so that a kernel can run many rounds in one call."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Indices, Integers
from model.motion import CSC, CSR


class Bank(NamedTuple):
    """Step `first + i` uses the matrix (start[which[i]], other, probability), by rows or by columns."""

    first: int
    which: Integers  # (steps,)
    start: Indices  # (matrices, nodes + 1)
    other: Indices  # (entries,)
    probability: Floats  # (entries,)


def new_bank(first: int, which: Integers, matrices: Sequence[CSR | CSC]) -> Bank:
    starts, others, probabilities = zip(*matrices, strict=True)
    offsets = np.cumsum([0, *map(len, others[:-1])], dtype=np.uint32)
    start = np.stack(starts) + offsets[:, None]
    return Bank(first, which, start, np.concatenate(others), np.concatenate(probabilities))
