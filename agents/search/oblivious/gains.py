"""What one more look would gain beside fixed routes, and the longest paths over those gains.

A forward pass gives the chance that the target is in a state and has not been found, and a backward pass the
chance that it then survives all the later looks. A look's exact gain is the sum, over states, of its
detection times both (Washburn, 1983).

The longest path over the gains is the MEAN bound (Martins, 1993). It counts each look as if the searcher
made no other, so it overestimates, but it shows where to head.
"""

from typing import NamedTuple

import numpy as np

from agents.search.oblivious.target import Target
from agents.search.problem import NO_LOOK, Steps
from inference.recursions.forward import predict
from inference.recursions.semirings import SUM
from model.compiled import kernel
from model.core.matrices import CSC, CSR
from model.support.arrays import Flags, Floats, Indices, Integers

ANYWHERE = -1


class Gap(NamedTuple):
    """The part of one route that is to be planned: its steps `first` to `last`, counted as in a slice."""

    first: int
    last: int
    start: int  # the position before them
    goal: int  # the position after them, or ANYWHERE


class Passes(NamedTuple):
    """Row t is the moment after the looks of round t. All chances are discounted."""

    unfound: Floats  # (rounds + 1, states) the chance that the target is there, and has not been found
    survival: Floats  # (rounds + 1, states) the chance that the later looks all miss a target that is there
    found: Floats  # (rounds + 1,) the chance that it has been found
    spare: Floats  # (states,)


class MeanBound(NamedTuple):
    to_go: Floats  # (rounds + 1, positions) the longest path after each round, or −∞ if none meets the goal
    # Working space:
    state_gain: Floats  # (states,) of a look that never misses
    through_look: Floats  # (looks,) the longest path that begins with each
    positions: Indices  # in the order in which they can be reached
    looks: Indices  # likewise
    positions_by: Integers  # (rounds + 1,) how many can be reached by each round
    looks_by: Integers
    has_position: Flags
    has_look: Flags


def new_passes(target: Target, rounds: int) -> Passes:
    states = len(target.prior)
    unfound = np.empty((rounds + 1, states))
    unfound[0] = target.prior
    return Passes(unfound, np.ones((rounds + 1, states)), np.zeros(rounds + 1), np.empty(states))


def new_mean_bound(target: Target, steps: Steps, rounds: int) -> MeanBound:
    positions = len(steps.node)
    looks = len(steps.end)
    return MeanBound(
        to_go=np.empty((rounds + 1, positions)),
        state_gain=np.empty(len(target.prior)),
        through_look=np.empty(looks),
        positions=np.empty(positions, np.uint32),
        looks=np.empty(looks, np.uint32),
        positions_by=np.empty(rounds + 1, np.int64),
        looks_by=np.empty(rounds + 1, np.int64),
        has_position=np.empty(positions, np.bool_),
        has_look=np.empty(looks, np.bool_),
    )


@kernel
def forward(target: Target, routes: Integers, first: int, last: int, passes: Passes) -> float:
    """Fill in the rows after `first`, up to `last`. Return the value of the routes, given the later rows."""
    unfound, survival, found, _ = passes
    for round in range(first, last):
        predict(SUM, 0, target.columns, unfound[round], unfound[round + 1])
        found[round + 1] = found[round] + _look(target.detection, routes[:, round], unfound[round + 1])
    value = found[last]
    for state in range(len(target.prior)):
        value += unfound[last, state] * (1 - survival[last, state])
    return value


@kernel
def backward(target: Target, routes: Integers, first: int, last: int, passes: Passes) -> None:
    """Fill in `survival` for the rows before `last`, down to `first`."""
    survival = passes.survival
    spare = passes.spare
    transposed = CSC(*target.rows)
    for round in range(last - 1, first - 1, -1):
        now = survival[round]
        for state in range(len(now)):
            spare[state] = survival[round + 1, state]
        _look(target.detection, routes[:, round], spare)
        # A target that leaves the states survives, so it is the chance of a find that the matrix moves.
        for state in range(len(now)):
            spare[state] = 1 - spare[state]
        predict(SUM, 0, transposed, spare, now)
        for state in range(len(now)):
            now[state] = 1 - now[state]


@kernel
def _look(detection: CSR, looks: Integers, chance: Floats) -> float:
    """Leave in `chance` what these looks miss. Return what they find."""
    found = 0.0
    for look in looks:
        if look != NO_LOOK:
            for entry in range(detection.start[look], detection.start[look + 1]):
                state = detection.destination[entry]
                found += chance[state] * detection.probability[entry]
                chance[state] *= 1 - detection.probability[entry]
    return found


@kernel(reorder=True)
def fill_mean_bound(target: Target, steps: Steps, passes: Passes, gap: Gap, bound: MeanBound) -> int:
    """Fill in `to_go` for the gap's rounds, wherever the searcher can be by then. Return the work done."""
    first_entry, detected, chance = target.detection
    to_go = bound.to_go
    state_gain = bound.state_gain
    work = _reach(steps, gap, bound)
    for position in bound.positions[: bound.positions_by[gap.last]]:
        to_go[gap.last, position] = 0 if gap.goal in (ANYWHERE, np.int64(position)) else -np.inf
    for round in range(gap.last, gap.first, -1):
        for state in range(len(state_gain)):
            state_gain[state] = passes.unfound[round, state] * passes.survival[round, state]
        for look in bound.looks[: bound.looks_by[round]]:
            length = to_go[round, steps.end[look]]
            if length >= 0:
                for entry in range(first_entry[look], first_entry[look + 1]):
                    length += chance[entry] * state_gain[detected[entry]]
                work += 2 + int(np.int64(first_entry[look + 1] - first_entry[look]))
            bound.through_look[look] = length
        for position in bound.positions[: bound.positions_by[round - 1]]:
            longest = -np.inf
            for step in range(steps.start[position], steps.start[position + 1]):
                longest = max(longest, bound.through_look[steps.look[step]])
            to_go[round - 1, position] = longest
        work += 2 * len(state_gain) + 6 * bound.looks_by[round]
    return work


@kernel
def _reach(steps: Steps, gap: Gap, bound: MeanBound) -> int:
    """List the positions and the looks, breadth first from the gap's start. Return the work done."""
    for position in range(len(bound.positions)):
        bound.has_position[position] = position == gap.start
    for look in range(len(bound.looks)):
        bound.has_look[look] = False
    bound.positions[0] = gap.start
    bound.positions_by[gap.first] = positions = 1
    expanded = looks = 0
    for round in range(gap.first + 1, gap.last + 1):
        frontier = bound.positions[expanded:positions]
        expanded = positions
        for position in frontier:
            for look in steps.look[steps.start[position] : steps.start[position + 1]]:
                if not bound.has_look[look]:
                    bound.has_look[look] = True
                    bound.looks[looks] = look
                    looks += 1
                if not bound.has_position[steps.end[look]]:
                    bound.has_position[steps.end[look]] = True
                    bound.positions[positions] = steps.end[look]
                    positions += 1
        bound.positions_by[round] = positions
        bound.looks_by[round] = looks
    return len(bound.looks) // 8 + 10 * looks
