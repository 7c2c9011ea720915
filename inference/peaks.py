"""Where a belief is highest."""

import numpy as np

from model.arrays import Floats
from model.compiled import kernel

TIE = 1e-9  # probabilities this close, relatively, are equal; this close to 1, certain


@kernel(inline=True)
def greatest(belief: Floats) -> float:
    # Floats that are not negative sort as their bits do, and only the maximum of integers vectorises.
    bits, most = belief.view(np.int64), 0
    for node in range(len(bits)):
        most = max(most, bits[node])
    return float(np.int64(most).view(np.float64))


@kernel
def likeliest(belief: Floats) -> int:
    """The first of the most probable nodes."""
    floor, node = greatest(belief) * (1 - TIE), 0
    while belief[node] < floor:
        node += 1
    return node
