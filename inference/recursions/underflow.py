"""A *floor* under a belief: no probability in it lies between 0 and that number.

While the floor stays above TINY, nothing has been rounded to 0. Lowering it by the worst that a step can do
costs almost nothing, and the belief itself is searched only when that bound has grown too loose.
"""

import numpy as np

from inference.recursions.extremes import least, peak_of
from inference.recursions.hmm import NONE, Updates
from inference.recursions.patches import Patches
from inference.recursions.semirings import TINY
from model.compiled import kernel
from model.core.likelihoods import Likelihood, likelihood_at
from model.core.schedule import Schedule
from model.support.arrays import Floats

SAFE_GAIN = -np.log(TINY * 1e40)  # a lost probability, raised by less than this log factor, is invisible

_LOOSE = 1e-100


@kernel(inline=True)
def lowered_floor(floor: float, updates: Updates, index: int, belief: Floats) -> float:
    """From the floor after a step's move, that under the `belief` after its updates."""
    for row in updates.row[updates.start[index] : updates.start[index + 1]]:
        floor *= least_factor(likelihood_at(updates.likelihoods, row))
    if updates.vector[index] != NONE:
        floor *= least(updates.vectors[updates.vector[index]])
    return least(belief) if TINY <= floor < _LOOSE else floor


@kernel(inline=True)
def least_factor(likelihood: Likelihood) -> float:
    """The least above 0 by which an update multiplies any state."""
    peak = peak_of(likelihood)
    return min(least(likelihood.values), likelihood.default or peak) / peak


@kernel
def least_move(probability: Floats, schedule: Schedule, patches: Patches | None) -> float:
    """No way through a round's move has a probability between 0 and this."""
    lowest = min(least(probability), least(schedule.switch.probability))
    if patches is not None:
        lowest = min(lowest, least(patches.value))
    return np.exp(np.log(lowest) * schedule.most)  # type: ignore[no-any-return]
