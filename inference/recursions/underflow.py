"""Watching for underflow, which could show in a result only if both of these happen:

- A probability is rounded to 0. That cannot be while the *floor*, a number below which the belief has nothing
  but zeros, stays above TINY. Each step lowers the floor by the worst that it can do, which costs almost
  nothing, and the belief itself is searched only when that bound has grown too loose.
- The evidence then raises some state by a vast factor, the *gain*.
"""

from typing import NamedTuple

import numpy as np

from inference.recursions.extremes import least, peak_of
from inference.recursions.hmm import NONE, Updates
from inference.recursions.patches import Patches
from inference.recursions.semirings import SUM, TINY
from model.compiled import kernel
from model.core.likelihoods import Likelihood, likelihood_at
from model.core.schedule import Schedule
from model.support.arrays import Floats

SAFE_GAIN = -np.log(TINY * 1e40)  # a lost probability, raised by less than this log factor, is invisible

_LOOSE = 1e-100


class Guard(NamedTuple):
    leak: float  # a probability that each step adds to every state, to bound what underflow has lost
    floor: Floats  # (1,)
    log_gain: Floats  # (1,) the most by which the evidence can have raised any state


def new_guard(prior: Floats, leak: float) -> Guard:
    return Guard(leak, np.array([prior[prior > 0].min(initial=1)]), np.zeros(1))


def could_show(guard: Guard) -> bool:
    return bool(guard.floor[0] < TINY and guard.log_gain[0] >= SAFE_GAIN)


@kernel(inline=True)
def watch(
    guard: Guard,
    semiring: int,
    least_way: float,
    updates: Updates,
    index: int,
    belief: Floats,
    log_total: float,
) -> None:
    """After a step, whose move has no way with a probability between 0 and `least_way`."""
    if semiring != SUM:
        return
    floor = guard.floor[0] * least_way
    for row in updates.row[updates.start[index] : updates.start[index + 1]]:
        floor *= least_factor(likelihood_at(updates.likelihoods, row))
    if updates.vector[index] != NONE:
        floor *= least(updates.vectors[updates.vector[index]])
    guard.floor[0] = least(belief) if TINY <= floor < _LOOSE else floor
    guard.log_gain[0] -= log_total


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
