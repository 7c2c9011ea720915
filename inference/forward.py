"""The steps of the forward algorithm (Rabiner, 1989). Every exact belief in the project comes from them.

    predict   b'(j) = Σᵢ b(i) T[i, j]
    update    b'(j) = b(j) L(j) / Z,   where Z = Σⱼ b(j) L(j) = P(this evidence | all earlier evidence)

Updates work in place and return Z. Z = 0 means impossible evidence, and leaves a belief of zeros.

The same steps run in three semirings. SUM is the above. LOG_SUM is the above in logarithms: much slower, but
no probability is too small for it. MAX, in logarithms too, has the best term for each sum (Viterbi, 1967).
"""

import math
from typing import Any

import numpy as np

from model.arrays import Floats
from model.compiled import kernel
from model.likelihoods import Likelihood
from model.motion.sparse import CSC, WIDTHS

SUM, LOG_SUM, MAX = range(3)

TIE = 1e-9  # probabilities this close, relatively, are equal; this close to 1, certain
TINY = 1e-290  # below this a probability is in danger of being rounded to 0

_LOG_LEAST = float(np.log(TINY * 1e-10))
_POWERS = 2 ** (np.arange(256) / 256)
_ONE = int(np.float64(1).view(np.int64))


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
def _predict(semiring: int, width: int, transition: CSC, belief: Floats, predicted: Floats) -> None:
    start, source, probability = transition
    entry = np.uint64(start[0])
    for state in range(len(predicted)):
        inflow = 0.0 if semiring == SUM else -np.inf
        for _ in range(width):
            inflow = plus(semiring, inflow, times(semiring, belief[source[entry]], probability[entry]))
            entry += np.uint64(1)
        # On short columns of mixed lengths, as a person's are, this is a fifth faster than a counted loop.
        while not width and entry < start[state + 1]:
            inflow = plus(semiring, inflow, times(semiring, belief[source[entry]], probability[entry]))
            entry += np.uint64(1)
        predicted[state] = inflow


@kernel
def predict(transition: CSC, belief: Floats, predicted: Floats) -> None:
    _predict(SUM, 0, transition, belief, predicted)


@kernel(reorder=True)
def _predict_dense(transition: CSC, belief: Floats, predicted: Floats) -> None:
    for state in range(len(predicted)):
        column = transition.probability[transition.start[state] : transition.start[state + 1]]
        inflow = 0.0
        for source in range(len(belief)):
            inflow += belief[source] * column[source]
        predicted[state] = inflow


@kernel(inline=True)
def advance(semiring: int, width: int, transition: CSC, belief: Floats, predicted: Floats) -> None:
    """`predict` in any semiring. `width` is 0, or the length of every column: one of WIDTHS, or all states.

    Each case compiles to a loop of its own. With a fixed width it unrolls, and is twice as fast.
    """
    if semiring == LOG_SUM:
        _predict(LOG_SUM, 0, transition, belief, predicted)
    elif semiring == SUM and width > WIDTHS[-1]:
        _predict_dense(transition, belief, predicted)
    elif semiring == SUM:
        predict_by_width(SUM, width, transition, belief, predicted)
    else:
        predict_by_width(MAX, width, transition, belief, predicted)


@kernel(inline=True)
def predict_by_width(semiring: int, width: int, transition: CSC, belief: Floats, predicted: Floats) -> None:
    """`advance`, for a caller with one semiring: folded in, it compiles no loops for the others."""
    if width == 3:
        _predict(semiring, 3, transition, belief, predicted)
    elif width == 4:
        _predict(semiring, 4, transition, belief, predicted)
    elif width == 5:
        _predict(semiring, 5, transition, belief, predicted)
    else:
        _predict(semiring, 0, transition, belief, predicted)


@kernel(inline=True)
def weigh(semiring: int, belief: Floats, likelihood: Likelihood) -> float:
    """Multiply by the likelihood over its greatest value, and return that value.

    So no factor exceeds 1, and a look that finds nothing touches only the states that it covers.
    """
    state, there, elsewhere = likelihood
    peak = max(greatest(there), elsewhere, TINY)
    rest = ratio(semiring, elsewhere, peak)
    done = 0
    for entry in range(len(state) + 1):
        stop: Any = np.int64(state[entry]) if entry < len(state) else len(belief)
        if elsewhere != peak:
            gap = belief[done:stop]
            for other in range(len(gap)):
                gap[other] = times(semiring, gap[other], rest)
        if entry < len(state):
            belief[state[entry]] = times(semiring, belief[state[entry]], ratio(semiring, there[entry], peak))
        done = stop + 1
    return peak


@kernel(inline=True)
def ratio(semiring: int, value: float, peak: float) -> float:
    """value / peak, as an element of the semiring."""
    if semiring == SUM:
        return value * (1 / peak)
    return 0.0 if value == peak else np.log(value) - np.log(peak)


@kernel
def update(belief: Floats, likelihood: Floats) -> float:
    for node in range(len(belief)):
        belief[node] *= likelihood[node]
    return normalise(belief)


@kernel(reorder=True)
def normalise(belief: Floats) -> float:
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


@kernel(reorder=True)
def exponentiate(values: Floats) -> None:
    """Replace logarithms, none above 0, by their probabilities. Only −∞ gives 0; others stop under TINY.

    It is twice as quick as calling exp: a power of two, an entry of a table, and a short series (Tang, 1989).
    """
    for index in range(len(values)):
        value = values[index] if values[index] > _LOG_LEAST else _LOG_LEAST
        steps = np.rint(value * (256 / math.log(2)))
        rest = value - steps * (math.log(2) / 256)
        series = 1 + rest * (1 + rest * (1 / 2 + rest * (1 / 6 + rest * (1 / 24))))
        power = _from_bits(_bits(_POWERS[np.int64(steps) & 255]) + (np.int64(steps) >> 8 << 52))
        values[index] = series * power if values[index] > -np.inf else 0.0


@kernel(inline=True)
def _bits(value: float) -> np.int64:
    """Floats that are not negative sort as their bits do, and only comparisons of integers vectorise."""
    return np.float64(value).view(np.int64)


@kernel(inline=True)
def _from_bits(bits: Any) -> float:
    return float(np.int64(bits).view(np.float64))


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
