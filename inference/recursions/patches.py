"""A moving searcher's looks, as changes to a transition matrix that last for one sub-step.

A transition that brings the target into range is multiplied by the chance of a miss. So what is left of a
belief after the move is the chance of being there unfound.
"""

from typing import Any, NamedTuple

import numpy as np

from model.compiled import kernel
from model.support.arrays import Floats, Integers


class Patches(NamedTuple):
    """Entries of a matrix that have another value during one sub-step, in the order of `when`."""

    when: Integers  # the sub-step's number × the schedule's components + the component
    entry: Integers  # in a matrix by rows, also in order within a sub-step
    value: Floats


@kernel(inline=True)
def exchange(patches: Patches | None, when: int, probability: Floats) -> None:
    """Put one sub-step's patches into the matrix or, if they are in it, take them out again."""
    if patches is None:
        return
    for patch in range(_first_from(patches.when, when), _first_from(patches.when, when + 1)):
        entry = patches.entry[patch]
        probability[entry], patches.value[patch] = patches.value[patch], probability[entry]


@kernel(inline=True)
def unfound_share(patches: Patches | None, when: int, entry: Any, probability: Floats) -> float:
    """The chance that a target goes unfound if it takes this `entry` of a matrix by rows."""
    if patches is None:
        return 1.0
    first, stop = _first_from(patches.when, when), _first_from(patches.when, when + 1)
    patch = first + _first_from(patches.entry[first:stop], np.int64(entry))
    if patch < stop and patches.entry[patch] == np.int64(entry):
        return float(patches.value[patch] / probability[entry])
    return 1.0


@kernel
def _first_from(ordered: Integers, value: Any) -> int:
    """np.searchsorted, which takes much longer to compile."""
    low = 0
    high = len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low
