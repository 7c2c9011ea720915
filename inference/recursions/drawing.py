"""A round's move for single targets, drawn at random. `forward.predict_round` is the same for a belief."""

import numpy as np

from inference.recursions.patches import Patches, unfound_share
from model.compiled import kernel
from model.core.matrices import CSR, draw_entry, draw_move
from model.core.random import Stream
from model.core.schedule import Schedule, substeps_in
from model.support.arrays import Floats, Integers

NO_WEIGHTS = np.empty(0)
NO_TRAIL = np.empty((0, 0), np.uint32)


@kernel
def draw_moves(
    matrix: CSR,
    schedule: Schedule,
    patches: Patches | None,
    step: int,
    stream: Stream,
    states: Integers,
    weights: Floats,
    trail: Integers,
) -> None:
    """Move each of `states` into `step`, and multiply its weight by its chance of going unfound.

    trail: no rows, or (states, `schedule.most`) for each target's state after each of its sub-steps.
    """
    if schedule.switches:
        for target in range(len(states)):
            states[target] = draw_move(CSR(*schedule.switch), states[target], stream)
            if len(trail):
                trail[target, 0] = states[target]
    components = len(schedule.substeps)
    for component in range(components):
        begun, count = substeps_in(schedule, component, step)
        for target in range(len(states)):
            state = states[target]
            if not schedule.first[component] <= state < schedule.first[component + 1]:
                continue
            for done in range(count):
                entry = np.uint64(draw_entry(matrix, state, stream))
                state = matrix.destination[entry]
                if patches is not None:
                    when = (begun + done) * components + component
                    weights[target] *= unfound_share(patches, when, entry, matrix.probability)
                if len(trail):
                    trail[target, schedule.switches + done] = state
            states[target] = state
