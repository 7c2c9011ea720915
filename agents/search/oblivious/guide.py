"""Longest paths over the gains of single looks: the MEAN bound (Martins, 1993), for one searcher.

It counts each look as if the searcher made no other, so it overestimates, but it shows where to head.
"""

from typing import NamedTuple

import numpy as np

from agents.search.oblivious.passes import Passes
from agents.search.problem import Steps, Target
from model.arrays import Flags, Floats, Indices, Integers
from model.compiled import kernel

ANYWHERE = -1


class Guide(NamedTuple):
    ahead: Floats  # (rounds + 1, positions) the longest path after each round, or −∞ if there is none
    node_gain: Floats  # (nodes,) the rest is working space
    look_gain: Floats  # (looks,)
    positions: Indices  # in the order in which they can be reached
    looks: Indices  # likewise
    reached: Integers  # (rounds + 1, 2) how many positions and looks, by each round
    has_position: Flags
    has_look: Flags


def new_guide(target: Target, steps: Steps, rounds: int) -> Guide:
    positions, looks = len(steps.node), len(steps.end)
    return Guide(
        np.empty((rounds + 1, positions)),
        np.zeros(len(target.detection)),
        np.empty(looks),
        np.empty(positions, np.uint32),
        np.empty(looks, np.uint32),
        np.empty((rounds + 1, 2), np.int64),
        np.empty(positions, np.bool_),
        np.empty(looks, np.bool_),
    )


@kernel(reorder=True)
def fill_guide(
    target: Target, steps: Steps, passes: Passes, start: int, goal: int, first: int, last: int, guide: Guide
) -> int:
    """Fill in `ahead` from `start` after round `first` to `goal` after round `last`. Return the work done."""
    ahead, node_gain, look_gain, positions, looks, reached = guide[:6]
    work = _reach(steps, start, first, last, guide)
    for position in positions[: reached[last, 0]]:
        ahead[last, position] = 0 if goal in (ANYWHERE, np.int64(position)) else -np.inf
    for round in range(last, first, -1):
        unfound, escape, later = passes.unfound[round], passes.escape[round], ahead[round]
        for node in target.occupied:
            node_gain[node] = 0
        for state, node in enumerate(target.occupied):
            node_gain[node] += target.detection[node] * unfound[state] * escape[state]
        for look in looks[: reached[round, 1]]:
            length = later[steps.end[look]]
            if length >= 0:
                for entry in range(steps.first_seen[look], steps.first_seen[look + 1]):
                    length += node_gain[steps.seen[entry]]
                work += 2 + int(np.int64(steps.first_seen[look + 1] - steps.first_seen[look]))
            look_gain[look] = length
        for position in positions[: reached[round - 1, 0]]:
            best = -np.inf
            for step in range(steps.start[position], steps.start[position + 1]):
                best = max(best, look_gain[steps.look[step]])
            ahead[round - 1, position] = best
        work += 2 * len(unfound) + 6 * reached[round, 1]
    return work


@kernel
def _reach(steps: Steps, start: int, first: int, last: int, guide: Guide) -> int:
    positions, looks, reached, has_position, has_look = guide[3:]
    for position in range(len(positions)):
        has_position[position] = position == start
    for look in range(len(looks)):
        has_look[look] = False
    positions[0], done, position_count, look_count = start, 0, 1, 0
    for round in range(first, last + 1):
        reached[round, 0], reached[round, 1] = position_count, look_count
        for position in positions[done : position_count if round < last else done]:
            for look in steps.look[steps.start[position] : steps.start[position + 1]]:
                if not has_look[look]:
                    has_look[look], looks[look_count] = True, look
                    look_count += 1
                if not has_position[steps.end[look]]:
                    has_position[steps.end[look]], positions[position_count] = True, steps.end[look]
                    position_count += 1
        done = reached[round, 0]
    return len(looks) // 8 + 10 * look_count
