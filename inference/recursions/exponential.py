"""The exponential function of many log-likelihoods. With NumPy's, a filter takes a quarter longer."""

import math

import numpy as np

from inference.recursions.semirings import TINY
from model.compiled import kernel
from model.support.arrays import Floats

_LOG_LEAST = float(np.log(TINY * 1e-10))
_POWERS = 2 ** (np.arange(256) / 256)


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
        exponent = (np.int64(steps) >> 8) + 1023  # as a float's bits hold it
        power = _POWERS[np.int64(steps) & 255] * np.int64(exponent << 52).view(np.float64)
        values[index] = series * power if values[index] > -np.inf else 0.0
