"""A round's move: the switch of behaviour, if there is one, and then each part's sub-steps.

`move` takes a belief through it, and `draw_moves` takes single targets.

A moving searcher's looks are part of the move. In a sub-step, a transition that brings the target into range
is multiplied by the chance of a miss, so what is left of a belief is the chance of being there unfound.
"""

from typing import Any, NamedTuple

import numpy as np

from inference.forward import SUM, advance, least, lift
from model.arrays import Floats, Integers, owners, select_rows, starts
from model.compiled import kernel
from model.looks import Looks
from model.motion.chain import Chain, Stages, ticks_by
from model.motion.sparse import CSC, CSR, draw_entry
from model.random import Stream

NO_WEIGHTS = np.empty(0)
NO_TRAIL = np.empty((0, 0), np.uint32)


class Patches(NamedTuple):
    """Entries of a matrix that have another value during one sub-step, in the order of `when`."""

    when: Integers  # the sub-step's number on its stage's clock × the number of stages + the stage
    entry: Integers  # in a matrix by rows, also in order within a sub-step
    value: Floats


def predict_round(chain: Chain, belief: Floats, agent: int = -1, round: int = 2, step: int = 1) -> Floats:
    """The belief over hidden states after a round's move.

    agent: the observer's position during the move, or −1.
    round: the round that the target moves into, as the chain's matrices number it.
    step: 1 for the first move since the start, and so on. The clocks of the sub-steps run from there.
    """
    matrix = chain.columns(agent, round)
    moved = np.empty(len(belief))
    move(SUM, 0, matrix, chain.stages(), None, step, False, belief.copy(), moved, np.empty((2, len(belief))))
    return moved


def draw_round(
    chain: Chain, state: int, stream: Stream, agent: int = -1, round: int = 2, step: int = 1
) -> int:
    """A target's hidden state after a round's move. The last three arguments are those of `predict_round`."""
    states = np.array([state], np.uint32)
    stages = chain.stages(by_rows=True)
    draw_moves(chain.rows(agent, round), stages, None, step, stream, states, NO_WEIGHTS, NO_TRAIL)
    return int(states[0])


def patched(
    matrix: CSR | CSC, looks: Looks, semiring: int, by_rows: bool, flags: int = 0
) -> tuple[CSC, Patches]:
    """A copy of a matrix in the semiring, which a move may write into, and the looks as its patches.

    flags: how many bits the matrix's states have at their end, beyond the states that the looks name.
    """
    start, other, probability = matrix
    own, wanted = (looks.source, looks.destination) if by_rows else (looks.destination, looks.source)
    first, entry = select_rows(start[:: 2**flags], own)
    transition = owners(first)
    matches = other[entry] >> flags == wanted[transition]
    first, rank = select_rows(starts(np.bincount(transition[matches], minlength=len(own))), looks.transition)
    entry = entry[matches][rank]
    look = owners(first)
    if by_rows:  # single targets search among them
        order = np.argsort(looks.when[look] * len(other) + entry, kind="stable")
        entry = entry[order]
        look = look[order]
    patches = Patches(looks.when[look], entry, lift(semiring, probability[entry] * looks.missed[look]))
    return CSC(start, other, lift(semiring, probability).copy()), patches


@kernel
def least_move(probability: Floats, stages: Stages, patches: Patches | None) -> float:
    """No way through a round's move has a probability between 0 and this."""
    lowest = min(least(probability), least(stages.switch.probability))
    if patches is not None:
        lowest = min(lowest, least(patches.value))
    return np.exp(np.log(lowest) * stages.most)  # type: ignore[no-any-return]


@kernel(inline=True)
def move(
    semiring: int,
    width: int,
    matrix: CSC,
    stages: Stages,
    patches: Patches | None,
    step: int,
    backward: bool,
    belief: Floats,
    moved: Floats,
    trail: Floats,
) -> None:
    """Fill `moved` with `belief` after the move into `step`. Going `backward` needs the matrices by rows.

    belief: it is overwritten if there is a switch.
    trail: two rows of working space.
    """
    count = len(stages.first)
    for turn in range(count):
        stage = count - 1 - turn if backward else turn
        if (
            stages.switches and turn > 0 and stage == (0 if backward else 1)
        ):  # between the switch and the parts
            copy(moved, belief)
        begun, ticks = stage_ticks(stages, stage, step)
        take_substeps(
            semiring, width, matrix, stages, patches, stage, begun, ticks, backward, belief, moved, trail
        )


@kernel(inline=True)
def take_substeps(
    semiring: int,
    width: int,
    matrix: CSC,
    stages: Stages,
    patches: Patches | None,
    stage: int,
    begun: int,
    ticks: int,
    backward: bool,
    belief: Floats,
    moved: Floats,
    trail: Floats,
) -> None:
    """Fill one stage's block of `moved` with `belief` after so many `ticks`, which follow those `begun`.

    trail: at least two rows. If it has enough, it keeps the belief after each sub-step but the last.
    """
    first, stop = stages.first[stage], stages.stop[stage]
    start, source, probability = stage_matrix(stages, stage, matrix)
    block = CSC(start[first : stop + 1], source, probability)
    own_width = 0 if stage < stages.switches else width
    if not ticks:
        copy(belief[first:stop], moved[first:stop])
    row = 0
    for done in range(ticks):
        after = moved if done == ticks - 1 else trail[row]
        when = (begun + (ticks - 1 - done if backward else done)) * len(stages.first) + stage
        exchange(patches, when, probability)
        advance(semiring, own_width, block, belief, after[first:stop])
        exchange(patches, when, probability)
        belief = after
        row = row + 1 if row + 1 < len(trail) else 0


@kernel
def draw_moves(
    matrix: CSR,
    stages: Stages,
    patches: Patches | None,
    step: int,
    stream: Stream,
    states: Integers,
    weights: Floats,
    trail: Integers,
) -> None:
    """Move each of `states` into `step`, at random, and multiply its weight by its chance of going unfound.

    trail: no rows, or (states, `stages.most`) for each target's state after each of its sub-steps.
    """
    count = len(stages.first)
    for stage in range(count):
        first, stop = stages.first[stage], stages.stop[stage]
        begun, ticks = stage_ticks(stages, stage, step)
        start, destination, probability = stage_matrix(stages, stage, CSC(*matrix))
        rows = CSR(start, destination, probability)
        row = trail_row(stages, stage)
        for target in range(len(states)):
            state = states[target]
            if not first <= state < stop:
                continue
            for done in range(ticks):
                entry = np.uint64(draw_entry(rows, state, stream))
                state = destination[entry]
                _weigh(patches, (begun + done) * count + stage, entry, probability, weights, target)
                if len(trail):
                    trail[target, row + done] = state
            states[target] = state


@kernel(inline=True)
def stage_ticks(stages: Stages, stage: int, step: int) -> tuple[int, int]:
    """How many sub-steps a stage took before the move into `step`, and how many it takes in that move."""
    begun = ticks_by(stages.substeps[stage], step - 1)
    return begun, ticks_by(stages.substeps[stage], step) - begun


@kernel(inline=True)
def stage_matrix(stages: Stages, stage: int, matrix: CSC) -> CSC:
    return stages.switch if stage < stages.switches else matrix


@kernel(inline=True)
def trail_row(stages: Stages, stage: int) -> int:
    """Where a stage's first sub-step stands among those of a round."""
    return min(stage, stages.switches)


@kernel(inline=True)
def copy(values: Floats, into: Floats) -> None:
    """numba takes seconds to compile the assignment of one slice to another."""
    for index in range(len(values)):
        into[index] = values[index]


@kernel(inline=True)
def exchange(patches: Patches | None, when: int, probability: Floats) -> None:
    """Put one sub-step's patches into the matrix or, if they are in it, take them out again."""
    if patches is None:
        return
    for patch in range(_first_from(patches.when, when), _first_from(patches.when, when + 1)):
        entry = patches.entry[patch]
        probability[entry], patches.value[patch] = patches.value[patch], probability[entry]


@kernel(inline=True)
def _weigh(
    patches: Patches | None, when: int, entry: Any, probability: Floats, weights: Floats, target: int
) -> None:
    if patches is None:
        return
    first, stop = _first_from(patches.when, when), _first_from(patches.when, when + 1)
    patch = first + _first_from(patches.entry[first:stop], np.int64(entry))
    if patch < stop and patches.entry[patch] == np.int64(entry):
        weights[target] *= patches.value[patch] / probability[entry]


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
