"""A search in continuous time, from a belief: the exact chance of a find, and paths to plan it on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.recursions.drawing import NO_WEIGHTS, draw_moves
from inference.recursions.forward import predict_round
from inference.recursions.semirings import SUM
from inference.unrolling.tracks import miss_rates, patched
from model.compiled import kernel
from model.core.random import new_stream
from model.core.schedule import Schedule, substeps_by
from model.description import Model
from model.maps.looks import Searcher, count_looks, state_areas
from model.support.arrays import Floats, Integers

_GROUND_STRIDE = 0.5  # of a cell of road: about what a person gains in a sub-step, on average


class Outcome(NamedTuple):
    found: Floats  # (rounds,) the chance of a find in each round
    unfound: Floats  # (states,) the chance that the target ends in each state, unfound
    history: Floats | None  # (rounds + 1, nodes) the same for each node, at the start and after each round


class Positions(NamedTuple):
    xy: NDArray[np.float32]  # (paths, times, 2) on the plane; NaN where there is no place
    node: NDArray[np.int32]  # (paths, times)


def find_chances(
    model: Model, belief: Floats, searchers: Sequence[Searcher], rounds: int, *, history: bool = False
) -> Outcome:
    """What `searchers` achieve in so many `rounds`, from a `belief` over the model's hidden states.

    history: keep the belief of every round.
    """
    chain = model.chain
    assert model.round_length is not None
    searchers = [
        each._replace(false_negative=miss_rates(model)) if each.false_negative is None else each
        for each in searchers
    ]
    looks = count_looks(model.space, chain, searchers, model.round_length, rounds)
    matrix, patches = patched(chain.transposed(), looks, SUM, by_rows=False)
    unfound = np.array(belief, float)
    moved = np.empty(len(unfound))
    spare = np.empty((2, len(unfound)))
    left = [unfound.sum()]
    rows = [chain.on_nodes(unfound.copy())]
    for step in range(1, rounds + 1):
        predict_round(SUM, 0, matrix, chain.schedule(), patches, step, unfound, moved, spare)
        unfound, moved = moved, unfound
        if step == rounds:
            unfound *= looks.at_end
        left.append(unfound.sum())
        if history:
            rows.append(chain.on_nodes(unfound.copy()))
    return Outcome(-np.diff(left).clip(max=0), unfound, np.array(rows) if history else None)


def sample_positions(model: Model, belief: Floats, times: Floats, count: int, seed: int = 0) -> Positions:
    """Where `count` targets are at some `times`, which are in order, in seconds.

    They set out from a `belief` over the hidden states, which need not sum to 1, and nobody looks for them.
    On open ground each keeps a random place within its cells, and walks from one cell's to the next.
    """
    chain = model.chain
    space = model.space
    assert model.round_length is not None
    random = np.random.default_rng(seed)
    stream = new_stream(seed)
    states = random.choice(chain.states, count, p=belief / belief.sum()).astype(np.uint32)
    area = state_areas(space, chain)
    on_ground = ~np.isnan(space.rectangles[chain.node, 0])
    within = random.random((count, 2))
    place = area[states, :2] + within * area[states, 2:]
    rounds = np.asarray(times, float) / model.round_length
    found = Positions(np.empty((count, len(rounds), 2), np.float32), np.empty((count, len(rounds)), np.int32))
    schedule = chain.schedule(by_rows=True)
    trail = np.empty((count, schedule.most), np.uint32)
    walkers = _Walkers(
        states.copy(),
        place,
        within,
        np.zeros(count, np.int64),
        on_ground,
        _GROUND_STRIDE * (space.cell_length or 0.0),
    )
    step = 0
    while walkers.written.min() < len(rounds):
        step += 1
        draw_moves(chain.matrix(), schedule, None, step, stream, states, NO_WEIGHTS, trail)
        _write_positions(schedule, step, trail, states, chain.node, area, rounds, walkers, found)
    return found


class _Walkers(NamedTuple):
    state: Integers  # (paths,) after the last sub-step that has been followed
    place: Floats  # (paths, 2) likewise
    within: Floats  # (paths, 2) where in a cell of ground each is bound, as shares of its sides
    written: Integers  # (paths,) how many of its times have their position
    on_ground: NDArray[np.bool_]  # (states,)
    stride: float  # metres: the most that a sub-step covers on the ground


@kernel
def _write_positions(
    schedule: Schedule,
    step: int,
    trail: Integers,
    states: Integers,
    node: Integers,
    area: Floats,
    rounds: Floats,
    walkers: _Walkers,
    found: Positions,
) -> None:
    """Follow each path through the sub-steps of the move into `step`, which are in its `trail`."""
    for path in range(len(states)):
        component = 0
        while states[path] >= schedule.first[component + 1]:
            component += 1
        substeps = schedule.substeps[component]
        begun = substeps_by(substeps, step - 1)
        x, y = walkers.place[path, 0], walkers.place[path, 1]
        time = walkers.written[path]
        before = walkers.state[path]
        for substep in range(begun, substeps_by(substeps, step)):
            after = trail[path, schedule.switches + substep - begun]
            east = area[after, 0] + walkers.within[path, 0] * area[after, 2] - x
            north = area[after, 1] + walkers.within[path, 1] * area[after, 3] - y
            if walkers.on_ground[after]:
                share = min(1.0, walkers.stride / np.sqrt(east * east + north * north))
                east *= share
                north *= share
            while time < len(rounds) and rounds[time] * substeps <= substep + 1:
                done = rounds[time] * substeps - substep
                found.xy[path, time, 0] = x + done * east
                found.xy[path, time, 1] = y + done * north
                found.node[path, time] = node[after if done > 0.5 else before]
                time += 1
            x += east
            y += north
            before = after
        walkers.place[path, 0] = x
        walkers.place[path, 1] = y
        walkers.written[path] = time
        walkers.state[path] = before
