"""Whole paths, found by walking back through the forward algorithm's history.

From state j, each way in weighs α(i) T[i, j]. Taking the heaviest, with α in the semiring MAX, gives the most
probable path (Viterbi, 1967). Drawing in proportion gives a path from the posterior (Carter and Kohn, 1994).

The history has a row for each round, so the beliefs between a round's sub-steps are found again. A long round
is taken in stretches, from a checkpoint at the start of each.
"""

import math
from typing import NamedTuple

import numpy as np

from inference.forward import MAX, SUM, plus, times
from inference.hmm import BEFORE, HMM, Block, condition, forward, matrix_at
from inference.moves import copy, exchange, stage_matrix, stage_ticks, take_substeps, trail_row
from model.arrays import Floats, Integers
from model.compiled import kernel
from model.motion.sparse import CSC
from model.random import Stream, new_stream, uniform

_AMPLE = 2**22  # probabilities that may be kept in any case


class _Room(NamedTuple):
    """Each row is a belief."""

    switched: Floats  # (states,) after a round's switch
    checkpoints: Floats  # after each stretch
    trail: Floats  # after each sub-step of one stretch


def viterbi(hmm: HMM, history: Floats) -> tuple[Integers, float]:
    """The best path's states, and the log of the probability of that path and all the evidence.

    history: (steps, states) working space.
    """
    filtered = forward(hmm, MAX, history)
    score = float(filtered.log_evidence.sum() + filtered.last.max())
    if score == -np.inf:
        return np.empty(0, np.int64), score
    return trace_back(hmm, MAX, history, np.array([filtered.last.argmax()]), new_stream())[:, 0, 0], score


def trace_back(
    hmm: HMM, semiring: int, history: Floats, ends: Integers, stream: Stream, kept: int = 1
) -> Integers:
    """The (steps, kept, paths) states of paths that end in `ends`. It uses up `history`.

    kept: 1, for the state after each step's move; or `Stages.most`, for that after each of its sub-steps.
        Where a path has fewer, its last state is repeated.
    """
    paths = np.tile(ends, (hmm.steps, kept, 1))
    states = ends.copy()
    size = len(hmm.prior)
    for block in hmm.blocks(semiring, backward=True):
        most = block.stages.most
        stretch = max(min(most, _AMPLE // size), math.isqrt(most), 2)
        room = _Room(np.empty(size), np.empty((most // stretch + 1, size)), np.empty((stretch, size)))
        # Most chains take one step a round, and leaving out the room leaves out most of the compiling.
        _trace_back(semiring, block, history, room if most > 1 else None, stream, states, paths)
    paths[0] = states
    return paths


@kernel
def _trace_back(
    semiring: int,
    block: Block,
    history: Floats,
    room: _Room | None,
    stream: Stream,
    states: Integers,
    paths: Integers,
) -> None:
    stages = block.stages
    for index in range(len(block.matrix) - 1, -1 if block.first else 0, -1):
        step = block.first + index
        condition(semiring, block.observations, index, BEFORE, history[step - 1])
        if room is not None and stages.switches:
            _substeps(semiring, block, index, 0, step - 1, 1, history[step - 1], room.switched, room.trail)
        for row in range(paths.shape[1]):
            copy(states, paths[step, row])
        for stage in range(len(stages.first) - 1, -1, -1):
            matrix = stage_matrix(stages, stage, matrix_at(block, index))
            begun, ticks = stage_ticks(stages, stage, step)
            for done in range(ticks - 1, -1, -1):
                before = history[step - 1]
                if room is not None:
                    [before] = _before(semiring, block, index, stage, done, before, room)
                when = (begun + done) * len(stages.first) + stage
                exchange(block.patches, when, matrix.probability)
                for path in range(len(states)):
                    if stages.first[stage] <= states[path] < stages.stop[stage]:
                        if paths.shape[1] > 1:
                            paths[step, trail_row(stages, stage) + done, path] = states[path]
                        states[path] = _source(semiring, matrix, before, states[path], stream)
                exchange(block.patches, when, matrix.probability)


@kernel
def _before(
    semiring: int, block: Block, index: int, stage: int, done: int, belief: Floats, room: _Room
) -> tuple[Floats]:
    """The belief before a sub-step, from that before the round. A stage's last must be asked for first.

    A kernel that allocates nothing can return a view only inside a tuple.
    """
    step = block.first + index
    stages = block.stages
    begun, ticks = stage_ticks(stages, stage, step)
    stretch = len(room.trail)
    is_last = done == ticks - 1
    if 0 < stages.switches <= stage:
        belief = room.switched
    for checkpoint in range(done // stretch):
        moved = room.checkpoints[checkpoint]
        if is_last:
            _substeps(
                semiring,
                block,
                index,
                stage,
                begun + checkpoint * stretch,
                stretch,
                belief,
                moved,
                room.trail,
            )
        belief = moved
    rank = done % stretch
    if not rank:
        return (belief,)
    if is_last or rank == stretch - 1:
        _substeps(
            semiring, block, index, stage, begun + done - rank, rank, belief, room.trail[rank - 1], room.trail
        )
    return (room.trail[rank - 1],)


@kernel
def _substeps(
    semiring: int,
    block: Block,
    index: int,
    stage: int,
    begun: int,
    ticks: int,
    belief: Floats,
    moved: Floats,
    trail: Floats,
) -> None:
    matrix = matrix_at(block, index)
    take_substeps(
        semiring, 0, matrix, block.stages, block.patches, stage, begun, ticks, False, belief, moved, trail
    )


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
