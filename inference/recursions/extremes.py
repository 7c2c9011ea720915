"""The least and the greatest of some probabilities.

Floats that are not negative sort as their bits do, and only comparisons of integers vectorise.
"""

from typing import Any

import numpy as np

from inference.recursions.semirings import TIE, TINY
from model.compiled import kernel
from model.core.likelihoods import Likelihood
from model.support.arrays import Floats

_ONE = int(np.float64(1).view(np.int64))


@kernel(inline=True)
def least(values: Floats) -> float:
    """The least that is above 0, or 1."""
    lowest: Any = _ONE
    for index in range(len(values)):
        bits = _bits(values[index])
        lowest = min(lowest, bits if bits > 0 else _ONE)
    return _from_bits(lowest)


@kernel(inline=True)
def greatest(values: Floats) -> float:
    most: Any = 0
    for index in range(len(values)):
        most = max(most, _bits(values[index]))
    return _from_bits(most)


@kernel
def likeliest(belief: Floats) -> int:
    """The first of the most probable nodes."""
    floor = greatest(belief) * (1 - TIE)
    node = 0
    while belief[node] < floor:
        node += 1
    return node


@kernel(inline=True)
def _bits(value: float) -> np.int64:
    return np.float64(value).view(np.int64)


@kernel(inline=True)
def _from_bits(bits: Any) -> float:
    return float(np.int64(bits).view(np.float64))


@kernel(inline=True)
def peak_of(likelihood: Likelihood) -> float:
    """Its greatest value, kept above 0 so that it can divide."""
    return max(greatest(likelihood.values), likelihood.default, TINY)
