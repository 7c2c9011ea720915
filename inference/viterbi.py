"""Whole paths, found by walking back through the forward algorithm's history.

From state j, each way in weighs α(i) T[i, j]. Taking the heaviest, with α in the semiring MAX, gives the most
probable path (Viterbi, 1967). Drawing in proportion gives a path from the posterior (Carter and Kohn, 1994).
"""

import numpy as np

from inference.forward import MAX, SUM, plus, times
from inference.hmm import BEFORE, HMM, Block, condition, matrix_at, move_at
from inference.moves import copy, exchange, most_substeps, stage_matrix, stage_ticks, trail_row
from model.arrays import Floats, Integers
from model.compiled import kernel
from model.motion.sparse import CSC
from model.random import Stream, uniform


def trace_back(
    hmm: HMM, semiring: int, history: Floats, ends: Integers, stream: Stream, kept: int = 1
) -> Integers:
    """The (steps, kept, paths) states of paths that end in `ends`. It uses up `history`.

    kept: 1, for the state after each step's move; or `most_substeps`, for that after each of its sub-steps.
        Where a path has fewer, its last state is repeated.
    """
    paths = np.tile(ends, (hmm.steps, kept, 1))
    states = ends.copy()
    for block in hmm.blocks(semiring, backward=True):
        trail = np.empty((most_substeps(block.stages), len(hmm.prior)))
        _trace_back(semiring, block, history, trail, stream, states, paths)
    paths[0] = states
    return paths


@kernel
def _trace_back(
    semiring: int,
    block: Block,
    history: Floats,
    trail: Floats,
    stream: Stream,
    states: Integers,
    paths: Integers,
) -> None:
    stages = block.stages
    count = len(stages.first)
    for index in range(len(block.matrix) - 1, -1 if block.first else 0, -1):
        step = block.first + index
        belief = history[step - 1]
        condition(semiring, block.observations, index, BEFORE, belief)
        if len(trail) == 1:  # the only belief that the move starts from is at hand
            trail = history[step - 1 : step]
        else:
            move_at(semiring, block, index, False, belief, trail)
        for row in range(paths.shape[1]):
            copy(states, paths[step, row])
        for stage in range(count - 1, -1, -1):
            matrix = stage_matrix(stages, stage, matrix_at(block, index))
            begun, ticks = stage_ticks(stages, stage, step)
            for done in range(ticks - 1, -1, -1):
                row = trail_row(stages, stage) + done
                exchange(block.patches, (begun + done) * count + stage, matrix.probability)
                for path in range(len(states)):
                    if stages.first[stage] <= states[path] < stages.stop[stage]:
                        if paths.shape[1] > 1:
                            paths[step, row, path] = states[path]
                        states[path] = _source(semiring, matrix, trail[row], states[path], stream)
                exchange(block.patches, (begun + done) * count + stage, matrix.probability)


@kernel(inline=True)
def _source(semiring: int, transition: CSC, belief: Floats, state: int, stream: Stream) -> int:
    """Each way in replaces the choice so far with its share of the weight so far."""
    total = 0.0 if semiring == SUM else -np.inf
    chosen = state
    for entry in range(transition.start[state], transition.start[state + 1]):
        flow = times(semiring, belief[transition.source[entry]], transition.probability[entry])
        earlier = total
        total = plus(semiring, total, flow)
        if semiring == MAX:
            taken = flow > earlier
        else:
            taken = uniform(stream) < (flow / total if semiring == SUM else np.exp(flow - total))
        chosen = np.int64(transition.source[entry]) if taken else chosen  # type: ignore[assignment]
    return chosen
