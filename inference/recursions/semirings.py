"""The three arithmetics in which the recursions run.

SUM       plain probabilities
LOG_SUM   their logarithms: much slower, but no probability is too small for it
MAX       logarithms too, with the best term in place of each sum (Viterbi, 1967)
"""

import numpy as np

from model.compiled import kernel
from model.support.arrays import Floats

SUM, LOG_SUM, MAX = range(3)

TIE = 1e-9  # probabilities this close, relatively, are equal; this close to 1, certain
TINY = 1e-290  # below this a probability is in danger of being rounded to 0


def lift(semiring: int, probability: Floats) -> Floats:
    """Probabilities as elements of the semiring."""
    if semiring == SUM:
        return probability
    with np.errstate(divide="ignore"):
        return np.log(probability)


@kernel(inline=True)
def as_probability(semiring: int, value: float) -> float:
    return value if semiring == SUM else float(np.exp(value))


@kernel(inline=True)
def times(semiring: int, left: float, right: float) -> float:
    return left * right if semiring == SUM else left + right


@kernel(inline=True)
def plus(semiring: int, left: float, right: float) -> float:
    if semiring == SUM:
        return left + right
    return max(left, right) if semiring == MAX else np.logaddexp(left, right)


@kernel(inline=True)
def ratio(semiring: int, value: float, peak: float) -> float:
    """value / peak, as an element of the semiring."""
    if semiring == SUM:
        return value * (1 / peak)
    return 0.0 if value == peak else np.log(value) - np.log(peak)


@kernel(reorder=True)
def normalise(belief: Floats) -> float:
    """Divide by the sum, Z, and return it. Z = 0 leaves a belief of zeros."""
    total = 0.0
    for node in range(len(belief)):
        total += belief[node]
    if total > 1e-300:
        scale = 1 / total
        for node in range(len(belief)):
            belief[node] *= scale
    elif total > 0:  # its reciprocal could overflow
        for node in range(len(belief)):
            belief[node] /= total
    return total


@kernel
def rescale(semiring: int, belief: Floats) -> float:
    """`normalise` in any semiring. Return log Z."""
    if semiring == SUM:
        return np.log(normalise(belief))
    best = -np.inf
    for state in range(len(belief)):
        best = max(best, belief[state])
    if best == -np.inf:
        return best
    if semiring == LOG_SUM:
        total = 0.0
        for state in range(len(belief)):
            total += np.exp(belief[state] - best)
        best += np.log(total)
    for state in range(len(belief)):
        belief[state] -= best
    return best


@kernel(inline=True)
def copy(values: Floats, into: Floats) -> None:
    """numba takes seconds to compile the assignment of one slice to another."""
    for index in range(len(values)):
        into[index] = values[index]
