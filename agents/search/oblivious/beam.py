"""Beam search for a part of one route, with all other looks fixed, for a target that does not react.

Each path in the beam has a lane, which holds its *shadow*: the chance, by state, that the target is there but
this path has found it already. A shadow is small and local, so only the states where some lane matters move.
"""

from typing import NamedTuple

import numpy as np

from agents.search.oblivious import lanes
from agents.search.oblivious.lanes import add_scaled, greatest, load, store, zeros
from agents.search.oblivious.passes import Passes
from agents.search.problem import NO_LOOK, Steps, Target
from model.arrays import Flags, Floats, Indices, Integers
from model.compiled import kernel

LANES = lanes.count(np.float32)
_CACHED = 4000  # with more states listed, each takes longer


class Style(NamedTuple):
    optimism: float  # the weight of the guide, beside a path's gain so far
    crowd: int  # the most paths in one position
    faint: float  # a shadow below this is dropped


class Beam(NamedTuple):
    """Working space. The shadows are 0 between searches, and on the states that are not listed."""

    shadow: Floats  # (2, states, LANES)
    listed: Indices  # (2, states + 1)
    is_listed: Flags  # (states,)
    gain: Floats  # (rounds + 1, LANES) by lane; −1 in a free one
    look: Integers  # (rounds + 1, LANES)
    parent: Integers  # (rounds + 1, LANES)
    position: Integers  # (LANES,)
    offers: Floats  # (LANES × most steps, 4) a path and a step: its rank, gain, lane and look
    heap: Integers  # of offers, the best first
    crowd: Integers  # (positions,) how many paths have been chosen there
    last_gain: Floats  # (positions,) and the gain of the latest
    chosen: Integers  # (LANES,) offers


def new_beam(target: Target, steps: Steps, rounds: int) -> Beam:
    states, positions = len(target.prior), len(steps.node)
    offers = LANES * int(np.diff(steps.start).max())
    return Beam(
        lanes.new_table(np.float32, 2, states),
        np.empty((2, states + 1), np.uint32),
        np.zeros(states, np.bool_),
        np.empty((rounds + 1, LANES)),
        np.empty((rounds + 1, LANES), np.int64),
        np.empty((rounds + 1, LANES), np.int64),
        np.empty(LANES, np.int64),
        np.empty((offers, 4)),
        np.empty(offers, np.int64),
        np.zeros(positions, np.int64),
        np.empty(positions),
        np.empty(LANES, np.int64),
    )


@kernel
def fill_gap(
    target: Target,
    steps: Steps,
    passes: Passes,
    ahead: Floats,
    routes: Integers,
    searcher: int,
    start: int,
    first: int,
    last: int,
    style: Style,
    beam: Beam,
) -> tuple[float, int]:
    """Choose routes[searcher, first:last], guided by `ahead`. Return its rough gain, and the work done."""
    side = count = work = 0
    for lane in range(LANES):
        beam.gain[first, lane], beam.position[lane] = 0 if lane == 0 else -1, start
    for round in range(first + 1, last + 1):
        for _ in range(target.substeps):
            count, side = _move(target, beam, side, count, style.faint), 1 - side
        shadow = beam.shadow[side]
        for other in range(len(routes)):
            look = routes[other, round - 1]
            if other != searcher and look != NO_LOOK:
                _dim(target, steps, look, shadow)
        offers = _offer(target, steps, passes, ahead[round], round, style.optimism, shadow, beam)
        copies = _assign(
            beam, round, _choose(steps, offers, style.crowd, beam), shadow, beam.listed[side, :count]
        )
        count = _cast(target, steps, passes.unfound[round], round, side, count, beam)
        work += count * (copies // 2 + 16 * target.substeps) * (1 + min(count // _CACHED, 2)) + 100 * LANES
        work += offers * (20 + 6 * len(steps.seen) // len(steps.look))
    _move(target, beam, side, count, np.inf)  # which clears the shadows
    lane = 0
    for other in range(LANES):
        lane = other if beam.gain[last, other] > beam.gain[last, lane] else lane
    gain = beam.gain[last, lane]
    for round in range(last, first, -1):
        routes[searcher, round - 1], lane = beam.look[round, lane], beam.parent[round, lane]
    return gain, work


@kernel
def _move(target: Target, beam: Beam, side: int, count: int, faint: float) -> int:
    """Move the shadows to the other side, by one substep. Return how many states are listed there."""
    (start, destination, probability), shadow, is_listed = target.rows, beam.shadow, beam.is_listed
    before, after, listed, moved = shadow[side], shadow[1 - side], beam.listed[1 - side], 0
    for state in beam.listed[side, :count]:
        is_listed[state] = False
    for state in beam.listed[side, :count]:
        source = load(before, state)
        store(before, state, zeros(before))
        if greatest(source) > faint:
            for entry in range(start[state], start[state + 1]):
                there = listed[moved] = destination[entry]  # overwritten, unless it is new
                moved += not is_listed[there]
                is_listed[there] = True
                store(after, there, add_scaled(load(after, there), probability[entry], source))
    return moved


@kernel
def _dim(target: Target, steps: Steps, look: int, shadow: Floats) -> None:
    """A fixed look finds what lies in the shadows too."""
    for node in steps.seen[steps.first_seen[look] : steps.first_seen[look + 1]]:
        for state in range(target.first_state[node], target.first_state[node + 1]):
            store(shadow, state, add_scaled(zeros(shadow), 1 - target.detection[node], load(shadow, state)))


@kernel
def _offer(
    target: Target,
    steps: Steps,
    passes: Passes,
    ahead: Floats,
    round: int,
    optimism: float,
    shadow: Floats,
    beam: Beam,
) -> int:
    """List every path's steps. Return how many there are."""
    unfound, escape, count = passes.unfound[round], passes.escape[round], 0
    for lane, position in enumerate(beam.position):
        if beam.gain[round - 1, lane] < 0:
            continue
        for look in steps.look[steps.start[position] : steps.start[position + 1]]:
            gain, promise = beam.gain[round - 1, lane], ahead[steps.end[look]]
            if promise < 0:
                continue
            for node in steps.seen[steps.first_seen[look] : steps.first_seen[look + 1]]:
                for state in range(target.first_state[node], target.first_state[node + 1]):
                    left = max(unfound[state] - shadow[state, lane], 0.0)
                    gain += target.detection[node] * escape[state] * left
            offer = beam.offers[count]
            offer[0], offer[1], offer[2], offer[3] = gain + optimism * promise, gain, lane, look
            count += 1
    return count


@kernel
def _choose(steps: Steps, offers: int, crowd: int, beam: Beam) -> int:
    """Choose the best offers, but few in any position, and none that repeats another. Return how many."""
    heap, count = beam.heap, 0
    for index in range(offers - 1, -1, -1):
        _sink(beam.offers, heap, offers, index, index)
    while offers and count < len(beam.chosen):
        best, offers = heap[0], offers - 1
        _sink(beam.offers, heap, offers, 0, heap[offers])
        gain, position = beam.offers[best, 1], steps.end[int(beam.offers[best, 3])]
        there = beam.crowd[position]
        if there == 0 or (there < crowd and abs(gain - beam.last_gain[position]) > 1e-6 * gain):
            beam.crowd[position], beam.last_gain[position], beam.chosen[count] = there + 1, gain, best
            count += 1
    for offer in beam.chosen[:count]:
        beam.crowd[steps.end[int(beam.offers[offer, 3])]] = 0
    return count


@kernel(inline=True)
def _sink(offers: Floats, heap: Integers, size: int, place: int, offer: int) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and offers[heap[child + 1], 0] > offers[heap[child], 0]
        if offers[heap[child], 0] <= offers[offer, 0]:
            break
        heap[place], place = heap[child], child
    heap[place] = offer


@kernel
def _assign(beam: Beam, round: int, chosen: int, shadow: Floats, listed: Indices) -> int:
    """Give each chosen offer its parent's lane or, if that is taken, a copy. Return the number of copies."""
    gain, free, copies = beam.gain[round], 0, 0
    for lane in range(len(gain)):
        gain[lane] = -1
    for offer in beam.chosen[:chosen]:
        gain[int(beam.offers[offer, 2])] = -2  # reserved
    for offer in beam.chosen[:chosen]:
        parent = lane = int(beam.offers[offer, 2])
        if gain[lane] != -2:
            while gain[free] != -1:
                free += 1
            lane, copies = free, copies + 1
            for state in listed:
                shadow[state, lane] = shadow[state, parent]
        gain[lane], beam.parent[round, lane] = beam.offers[offer, 1], parent
        beam.look[round, lane] = int(beam.offers[offer, 3])
    return copies


@kernel
def _cast(
    target: Target, steps: Steps, unfound: Floats, round: int, side: int, count: int, beam: Beam
) -> int:
    """Make each path's new look. Return how many states are then listed."""
    shadow = beam.shadow[side]
    for lane, look in enumerate(beam.look[round]):
        if beam.gain[round, lane] < 0:
            continue
        beam.position[lane] = steps.end[look]
        for node in steps.seen[steps.first_seen[look] : steps.first_seen[look + 1]]:
            for state in range(target.first_state[node], target.first_state[node + 1]):
                left = max(unfound[state] - shadow[state, lane], 0.0)
                shadow[state, lane] += target.detection[node] * left
                if not beam.is_listed[state]:
                    beam.is_listed[state], beam.listed[side, count] = True, state
                    count += 1
    return count
