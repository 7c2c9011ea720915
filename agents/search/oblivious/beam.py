"""Beam search for a gap in one route, with all other looks fixed, for a target that does not react.

The beam holds up to WIDTH paths into the gap. In each round it scores every extension of a path by one step,
and keeps the best. They rank by their gain so far plus a share of the MEAN bound on the rest.

`gains` says what a look would gain if it were the path's only one. But the path's earlier looks have taken
some of that probability already. So each path carries a vector over states,

    found[s] = P(the target is in s, the fixed looks have missed it, and this path has found it),

which moves with the target. The gain of the path's next look is then

    Σₛ detection[s] × (unfound[s] − found[s]) × survival[s].

This is much cheaper than a belief for each path. `found` is 0 except near the path, so only its support is
moved, and the paths' vectors lie side by side in a `simd` table, so that one operation moves them all. A
path's *slot* is its column in that table. Single precision and the dropping of tiny entries make the gains
approximate; the caller scores the result exactly.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.search.oblivious import simd
from agents.search.oblivious.gains import Gap, Passes
from agents.search.oblivious.simd import add_scaled, greatest, load, store, zeros
from agents.search.oblivious.target import Target
from agents.search.problem import NO_LOOK, Steps
from model.compiled import kernel
from model.core.matrices import CSR
from model.support.arrays import Flags, Floats, Indices, Integers

WIDTH = simd.slots(np.float32)
_FREE = -1  # in place of the position of a slot's path
_CACHED = 4000  # states; a larger support overflows the processor's cache, and each state takes longer

# A path, lengthened by a step.
_EXTENSION = np.dtype(
    (
        np.record,
        [
            ("parent", np.int64),  # the path's slot
            ("look", np.int64),
            ("gain", np.float64),
            ("rank", np.float64),
        ],
    )
)


class Settings(NamedTuple):
    bound_weight: float  # the share of the MEAN bound that counts in a path's rank
    per_position: int  # the most paths that may end in one position, which keeps the beam varied
    negligible: float  # a state is dropped if no path's `found` is above this there


class _Found(NamedTuple):
    """The paths' vectors `found`."""

    table: Floats  # (states, WIDTH), which is 0 outside the support
    support: Indices  # (states + 1,) begins with a list of states, whose length is passed about as `size`


class _Paths(NamedTuple):
    position: Integers  # (WIDTH,) where the path in each slot ends, or _FREE
    gain: Floats  # (WIDTH,)
    look: Integers  # (rounds + 1, WIDTH) the last look of the path that each slot held after each round
    parent: Integers  # (rounds + 1, WIDTH) and the slot which that path came from


class _Selection(NamedTuple):
    extensions: NDArray[Any]  # (WIDTH × most steps,) of _EXTENSION
    heap: Integers  # their indices, with the highest rank on top
    chosen: Integers  # (WIDTH,) the indices of those that are kept
    count_at: Integers  # (positions,) how many of those end in each
    gain_at: Floats  # (positions,) and the gain of the latest


class Beam(NamedTuple):
    """Working space. Between searches its tables are 0, and no state is in the support."""

    found: _Found
    spare: _Found  # where `found` moves to
    in_support: Flags  # (states,)
    paths: _Paths
    selection: _Selection


def new_beam(target: Target, steps: Steps, rounds: int) -> Beam:
    states = len(target.prior)
    positions = len(steps.node)
    extensions = WIDTH * int(np.diff(steps.start).max())
    found, spare = (
        _Found(simd.new_table(np.float32, states), np.empty(states + 1, np.uint32)) for _ in range(2)
    )
    paths = _Paths(
        position=np.empty(WIDTH, np.int64),
        gain=np.empty(WIDTH),
        look=np.empty((rounds + 1, WIDTH), np.int64),
        parent=np.empty((rounds + 1, WIDTH), np.int64),
    )
    selection = _Selection(
        extensions=np.empty(extensions, _EXTENSION),
        heap=np.empty(extensions, np.int64),
        chosen=np.empty(WIDTH, np.int64),
        count_at=np.zeros(positions, np.int64),
        gain_at=np.empty(positions),
    )
    return Beam(found, spare, np.zeros(states, np.bool_), paths, selection)


@kernel
def fill_gap(
    target: Target,
    steps: Steps,
    passes: Passes,
    to_go: Floats,
    routes: Integers,
    searcher: int,
    gap: Gap,
    settings: Settings,
    beam: Beam,
) -> tuple[float, int]:
    """Write the best path into the gap in this searcher's route. Return its gain, and the work done.

    `passes` are those of the routes with the gap left empty, and `to_go` is their MEAN bound.
    """
    found, spare, in_support, paths, selection = beam
    detection = target.detection
    for slot in range(WIDTH):
        paths.position[slot] = _FREE
    paths.position[0] = gap.start
    paths.gain[0] = 0
    size = work = 0
    for round in range(gap.first + 1, gap.last + 1):
        size = _move(target.rows, found, size, settings.negligible, in_support, spare)
        found, spare = spare, found
        for look in routes[:, round - 1]:
            if look != NO_LOOK:
                _make_fixed_look(detection, look, found)
        offered = _extend(detection, steps, passes, round, paths, found, to_go, settings, selection)
        kept = _select(steps, offered, settings.per_position, selection)
        copies = _replace_paths(steps, selection, kept, round, paths, found, size)
        size = _make_own_looks(detection, passes.unfound[round], round, paths, found, size, in_support)
        work += size * (copies // 2 + 16) * (1 + min(size // _CACHED, 2)) + 100 * WIDTH
        work += offered * (20 + 6 * len(detection.destination) // len(steps.look))
    _move(target.rows, found, size, np.inf, in_support, spare)  # drops every state, for the next search
    return _trace_best(paths, gap, routes[searcher]), work


@kernel
def _move(matrix: CSR, before: _Found, size: int, negligible: float, in_support: Flags, after: _Found) -> int:
    """Move every path's `found` by one round, and clear `before`. Return the size of the new support."""
    for state in before.support[:size]:
        in_support[state] = False
    new_size = 0
    for state in before.support[:size]:
        source = load(before.table, state)
        store(before.table, state, zeros(before.table))
        if greatest(source) > negligible:
            for entry in range(matrix.start[state], matrix.start[state + 1]):
                there = matrix.destination[entry]
                total = add_scaled(load(after.table, there), matrix.probability[entry], source)
                store(after.table, there, total)
                # Append it to the support if it is new, without a branch that would be mispredicted.
                after.support[new_size] = there
                new_size += not in_support[there]
                in_support[there] = True
    return new_size


@kernel
def _make_fixed_look(detection: CSR, look: int, found: _Found) -> None:
    """`found` counts only what the fixed looks miss, so it shrinks as `unfound` does."""
    for entry in range(detection.start[look], detection.start[look + 1]):
        state = detection.destination[entry]
        missed = add_scaled(zeros(found.table), 1 - detection.probability[entry], load(found.table, state))
        store(found.table, state, missed)


@kernel
def _extend(
    detection: CSR,
    steps: Steps,
    passes: Passes,
    round: int,
    paths: _Paths,
    found: _Found,
    to_go: Floats,
    settings: Settings,
    selection: _Selection,
) -> int:
    """List every extension from which the goal can still be reached. Return how many there are."""
    unfound = passes.unfound[round]
    survival = passes.survival[round]
    count = 0
    for slot, position in enumerate(paths.position):
        if position == _FREE:
            continue
        for look in steps.look[steps.start[position] : steps.start[position + 1]]:
            bound = to_go[round, steps.end[look]]
            if bound == -np.inf:
                continue
            gain = paths.gain[slot]
            for entry in range(detection.start[look], detection.start[look + 1]):
                state = detection.destination[entry]
                left = max(unfound[state] - found.table[state, slot], 0.0)
                gain += detection.probability[entry] * survival[state] * left
            extension = selection.extensions[count]
            extension.parent = slot
            extension.look = look
            extension.gain = gain
            extension.rank = gain + settings.bound_weight * bound
            count += 1
    return count


@kernel
def _select(steps: Steps, offered: int, per_position: int, selection: _Selection) -> int:
    """Choose up to WIDTH extensions, the highest ranks first. Return how many.

    One that has the position and the gain of the last one chosen there is taken for its mirror image, and
    left out.
    """
    extensions, heap, chosen, count_at, gain_at = selection
    for index in range(offered - 1, -1, -1):
        _sift_down(extensions, heap, offered, index, index)
    kept = 0
    while offered and kept < WIDTH:
        best = heap[0]
        offered -= 1
        _sift_down(extensions, heap, offered, 0, heap[offered])
        gain = extensions[best].gain
        position = steps.end[extensions[best].look]
        repeats = count_at[position] > 0 and abs(gain - gain_at[position]) <= 1e-6 * gain
        if count_at[position] < per_position and not repeats:
            count_at[position] += 1
            gain_at[position] = gain
            chosen[kept] = best
            kept += 1
    for index in chosen[:kept]:
        count_at[steps.end[extensions[index].look]] = 0
    return kept


@kernel(inline=True)
def _sift_down(extensions: NDArray[Any], heap: Integers, size: int, place: int, index: int) -> None:
    """Put an extension's index into a binary heap, at this place or below it."""
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and extensions[heap[child + 1]].rank > extensions[heap[child]].rank
        if extensions[heap[child]].rank <= extensions[index].rank:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = index


@kernel
def _replace_paths(
    steps: Steps, selection: _Selection, kept: int, round: int, paths: _Paths, found: _Found, size: int
) -> int:
    """Make the chosen extensions the beam's paths. Return how many columns of `found` had to be copied.

    A path's first extension takes over its slot. Any other gets a copy, in the slot of a path that has none.
    """
    chosen = selection.chosen[:kept]
    has_extension = 0  # a bit for each slot
    for index in chosen:
        has_extension |= 1 << selection.extensions[index].parent
    for slot in range(WIDTH):
        paths.position[slot] = _FREE
    vacant = -1
    copies = 0
    for index in chosen:
        extension = selection.extensions[index]
        slot = extension.parent
        if paths.position[slot] != _FREE:
            vacant += 1
            while has_extension >> vacant & 1:
                vacant += 1
            slot = vacant
            for state in found.support[:size]:
                found.table[state, slot] = found.table[state, extension.parent]
            copies += 1
        paths.position[slot] = steps.end[extension.look]
        paths.gain[slot] = extension.gain
        paths.look[round, slot] = extension.look
        paths.parent[round, slot] = extension.parent
    return copies


@kernel
def _make_own_looks(
    detection: CSR, unfound: Floats, round: int, paths: _Paths, found: _Found, size: int, in_support: Flags
) -> int:
    """Add to each path's `found` what its new look finds. Return the new size of the support."""
    for slot, look in enumerate(paths.look[round]):
        if paths.position[slot] == _FREE:
            continue
        for entry in range(detection.start[look], detection.start[look + 1]):
            state = detection.destination[entry]
            left = max(unfound[state] - found.table[state, slot], 0.0)
            found.table[state, slot] += detection.probability[entry] * left
            if not in_support[state]:
                in_support[state] = True
                found.support[size] = state
                size += 1
    return size


@kernel(inline=True)
def _trace_best(paths: _Paths, gap: Gap, route: Integers) -> float:
    """Write the looks of the path with the greatest gain into the route, and return that gain."""
    gain = -1.0
    best = 0
    for slot in range(WIDTH):
        if paths.position[slot] != _FREE and paths.gain[slot] > gain:
            gain = paths.gain[slot]
            best = slot
    for round in range(gap.last, gap.first, -1):
        route[round - 1] = paths.look[round, best]
        best = paths.parent[round, best]
    return gain
