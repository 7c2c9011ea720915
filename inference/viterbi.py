"""Whole paths, found by walking back through the forward algorithm's history.

From state j, each way in weighs α(i) T[i, j]. Taking the heaviest, with α in the semiring MAX, gives the most
probable path (Viterbi, 1967). Drawing in proportion gives a path from the posterior (Carter and Kohn, 1994).
"""

import numpy as np

from inference.forward import MAX, SUM, advance, plus, times
from inference.hmm import BEFORE, HMM, Block, condition, matrix_at
from model.arrays import Floats, Integers
from model.compiled import kernel
from model.motion.sparse import CSC
from model.random import Stream, uniform


def trace_back(hmm: HMM, semiring: int, history: Floats, ends: Integers, stream: Stream) -> Integers:
    """The (steps, paths) states of paths that end in `ends`. It uses up `history`."""
    paths = np.tile(ends, (hmm.steps, 1))
    for block in hmm.blocks(semiring, backward=True):
        _trace_back(semiring, block, history, np.empty((block.substeps - 1, len(hmm.prior))), stream, paths)
    return paths


@kernel
def _trace_back(
    semiring: int, block: Block, history: Floats, between: Floats, stream: Stream, paths: Integers
) -> None:
    for index in range(len(block.matrix) - 1, -1 if block.first else 0, -1):
        step, transition = block.first + index, matrix_at(block, index)
        belief = history[step - 1]
        condition(semiring, block, index, BEFORE, belief)
        for substep in range(len(between)):
            advance(semiring, 0, transition, between[substep - 1] if substep else belief, between[substep])
        for path in range(paths.shape[1]):
            state = paths[step, path]
            for substep in range(len(between), -1, -1):
                state = _source(
                    semiring, transition, between[substep - 1] if substep else belief, state, stream
                )
            paths[step - 1, path] = state


@kernel(inline=True)
def _source(semiring: int, transition: CSC, belief: Floats, state: int, stream: Stream) -> int:
    """Each way in replaces the choice so far with its share of the weight so far."""
    total, chosen = 0.0 if semiring == SUM else -np.inf, state
    for entry in range(transition.start[state], transition.start[state + 1]):
        flow = times(semiring, belief[transition.source[entry]], transition.probability[entry])
        earlier, total = total, plus(semiring, total, flow)
        if semiring == MAX:
            taken = flow > earlier
        else:
            taken = uniform(stream) < (flow / total if semiring == SUM else np.exp(flow - total))
        chosen = np.int64(transition.source[entry]) if taken else chosen  # type: ignore[assignment]
    return chosen
