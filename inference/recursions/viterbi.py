"""Whole paths, found by walking back through the forward algorithm's history.

From state j, each way in weighs α(i) T[i, j]. Taking the heaviest, with α in the semiring MAX, gives the most
probable path (Viterbi, 1967). Drawing in proportion gives a path from the posterior (Carter and Kohn, 1994).

The history has a row for each round, so the beliefs between a round's sub-steps are found again. A long round
is taken in stretches, from a checkpoint at the start of each.
"""

import math
from typing import NamedTuple

import numpy as np

from inference.recursions.forward import forward, predict, predict_substeps, update_by_entry
from inference.recursions.hmm import HMM, Block, matrix_at
from inference.recursions.patches import exchange
from inference.recursions.semirings import MAX, SUM, copy, plus, times
from model.compiled import kernel
from model.core.matrices import CSC
from model.core.random import Stream, new_stream, uniform
from model.core.schedule import substeps_in
from model.support.arrays import Floats, Integers

_AMPLE = 2**22  # probabilities that may be kept in any case


class _Room(NamedTuple):
    """Each row is a belief within one round."""

    checkpoints: Floats  # before each stretch of sub-steps
    trail: Floats  # before each sub-step of one stretch
    spare: Floats  # (2, states)


class _Paths(NamedTuple):
    now: Integers  # (paths,) the earliest state of each that is known so far
    found: Integers  # (steps, kept, paths)
    stream: Stream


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

    kept: 1, for the state after each step's move; or `Schedule.most`, for that after each of its sub-steps.
        Where a path has fewer, its last state is repeated.
    """
    paths = _Paths(ends.copy(), np.tile(ends, (hmm.steps, kept, 1)), stream)
    for block in hmm.blocks(semiring, backward=True):
        _trace_back(semiring, block, history, _new_room(block.schedule.most, len(hmm.prior)), paths)
    paths.found[0] = paths.now
    return paths.found


def _new_room(substeps: int, states: int) -> _Room | None:
    """Most chains take one step a round. They need none, which leaves out most of the compiling."""
    if substeps <= 1:
        return None
    stretch = max(min(substeps, _AMPLE // states), math.isqrt(substeps))
    return _Room(*(np.empty((rows, states)) for rows in (substeps // stretch + 1, stretch, 2)))


@kernel
def _trace_back(semiring: int, block: Block, history: Floats, room: _Room | None, paths: _Paths) -> None:
    """Take the paths back through a block's rounds: each component's sub-steps, and then any switch."""
    schedule = block.schedule
    for index in range(len(block.matrix) - 1, -1 if block.first else 0, -1):
        step = block.first + index
        before = history[step - 1]
        update_by_entry(semiring, block.updates, index, before)
        for row in range(paths.found.shape[1]):
            copy(paths.now, paths.found[step, row])
        if room is not None and schedule.switches:
            predict(semiring, 0, schedule.switch, before, room.checkpoints[0])
        elif room is not None:
            copy(before, room.checkpoints[0])
        for component in range(len(schedule.substeps) - 1, -1, -1):
            if room is not None:
                _undo_stretches(semiring, block, index, component, room, paths)
            elif substeps_in(schedule, component, step)[1]:
                _undo_substep(semiring, block, index, component, 0, before, paths)
        if schedule.switches:
            _step_back(semiring, schedule.switch, before, 0, len(before), step, 0, paths)


@kernel
def _undo_stretches(
    semiring: int, block: Block, index: int, component: int, room: _Room, paths: _Paths
) -> None:
    """Go back through a component's sub-steps, the belief before the first of which is checkpoint 0."""
    checkpoints, trail, spare = room
    count = substeps_in(block.schedule, component, block.first + index)[1]
    length = len(trail)
    stretches = (count + length - 1) // length
    for stretch in range(stretches - 1):
        done = stretch * length
        _redo(
            semiring,
            block,
            index,
            component,
            done,
            length,
            checkpoints[stretch],
            checkpoints[stretch + 1],
            spare,
        )
    for stretch in range(stretches - 1, -1, -1):
        done = stretch * length
        rows = min(length, count - done)
        _redo(semiring, block, index, component, done, 0, checkpoints[stretch], trail[0], spare)
        for row in range(rows - 1):
            _redo(semiring, block, index, component, done + row, 1, trail[row], trail[row + 1], spare)
        for row in range(rows - 1, -1, -1):
            _undo_substep(semiring, block, index, component, done + row, trail[row], paths)


@kernel
def _redo(
    semiring: int,
    block: Block,
    index: int,
    component: int,
    done: int,
    count: int,
    belief: Floats,
    predicted: Floats,
    spare: Floats,
) -> None:
    """Predict through `count` of a round's sub-steps, after so many are `done`."""
    _, _, _, schedule, patches, _ = block
    first = substeps_in(schedule, component, block.first + index)[0] + done
    substeps = range(first, first + count)
    matrix = matrix_at(block, index)
    predict_substeps(semiring, 0, matrix, schedule, patches, component, substeps, belief, predicted, spare)


@kernel(inline=True)
def _undo_substep(
    semiring: int, block: Block, index: int, component: int, done: int, before: Floats, paths: _Paths
) -> None:
    """Go back through the sub-step that follows so many `done`, given the belief `before` it."""
    schedule = block.schedule
    step = block.first + index
    matrix = matrix_at(block, index)
    first, stop = schedule.first[component], schedule.first[component + 1]
    when = (substeps_in(schedule, component, step)[0] + done) * len(schedule.substeps) + component
    exchange(block.patches, when, matrix.probability)
    _step_back(semiring, matrix, before, first, stop, step, schedule.switches + done, paths)
    exchange(block.patches, when, matrix.probability)


@kernel(inline=True)
def _step_back(
    semiring: int, transposed: CSC, before: Floats, first: int, stop: int, step: int, row: int, paths: _Paths
) -> None:
    """Take each path that is in the states from `first` to `stop` back through one matrix."""
    now, found, stream = paths
    for path in range(len(now)):
        if first <= now[path] < stop:
            if found.shape[1] > 1:
                found[step, row, path] = now[path]
            now[path] = _source(semiring, transposed, before, now[path], stream)


@kernel(inline=True)
def _source(semiring: int, transposed: CSC, belief: Floats, state: int, stream: Stream) -> int:
    """Each way in replaces the choice so far with its share of the weight so far."""
    total = 0.0 if semiring == SUM else -np.inf
    chosen = state
    for entry in range(transposed.start[state], transposed.start[state + 1]):
        flow = times(semiring, belief[transposed.source[entry]], transposed.probability[entry])
        earlier = total
        total = plus(semiring, total, flow)
        if semiring == MAX:
            taken = flow > earlier
        else:
            taken = uniform(stream) < (flow / total if semiring == SUM else np.exp(flow - total))
        chosen = np.int64(transposed.source[entry]) if taken else chosen  # type: ignore[assignment]
    return chosen
