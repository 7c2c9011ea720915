"""How a round's move is made of sub-steps, each of which applies a matrix once.

Most chains take one a round. In general a chain is a mixture, and a round is

    T(round) = S × diag(T₁^k₁, T₂^k₂, …)

where S switches between the components, and component c takes k_c sub-steps of its own matrix T_c.
Its mean number a round need not be whole, so k_c may differ from one round to the next.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from model.compiled import kernel
from model.core.matrices import CSC, CSR, csr_from_entries
from model.support.arrays import Floats, Integers, starts

MAX_SUBSTEPS = 100_000  # in a round

_NO_SWITCH = CSC(*csr_from_entries(0, [], [], []))


class Schedule(NamedTuple):
    """For kernels. The matrices T_c lie along the diagonal of one, which they are given beside this."""

    first: Integers  # (components + 1,) where each one's states begin
    substeps: Floats  # (components,) in a round, on average
    most: int  # the most sub-steps that a round takes of any one target, the switch included
    switches: int  # 1 if there is an S, and otherwise 0
    switch: CSC  # S, in the same layout and semiring as the chain's matrix
    elapsed: float = 0.0  # the rounds before step 0, if that goes on from an earlier result


def new_schedule(sizes: ArrayLike, substeps: ArrayLike, switch: CSR | CSC | None = None) -> Schedule:
    """For components with so many states each."""
    switches = int(switch is not None)
    most = int(np.ceil(np.max(substeps))) + switches
    first = starts(np.asarray(sizes))
    return Schedule(first, np.array(substeps, float), most, switches, CSC(*switch or _NO_SWITCH))


@kernel(inline=True)
def substeps_by(substeps: float, rounds: float) -> int:
    """How many sub-steps have been taken after so many rounds. Each counts in the round of its middle."""
    return int(substeps * rounds + 0.5)


@kernel(inline=True)
def substeps_in(schedule: Schedule, component: int, step: int) -> tuple[int, int]:
    """A component's sub-steps in the move into `step`: the number of the first, and how many there are."""
    first = substeps_by(schedule.substeps[component], schedule.elapsed + (step - 1))
    return first, substeps_by(schedule.substeps[component], schedule.elapsed + step) - first
