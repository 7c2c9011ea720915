"""Groups of different sizes, laid end to end in one array."""

import numpy as np

from model.arrays import Integers


def members(sizes: Integers) -> tuple[Integers, Integers]:
    """Each member's group, and its rank within the group: [0, 0, 2] and [0, 1, 0] for the sizes [2, 0, 1]."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - starts(sizes)[group]


def starts(sizes: Integers) -> Integers:
    """Where each group begins, and then where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
