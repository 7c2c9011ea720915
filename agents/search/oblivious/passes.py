"""The forward and backward passes over fixed routes, for a target that does not react.

Together they give the exact gain of any one further look (Washburn, 1983): what it finds, less the part of
that which the fixed looks would have found later.
"""

from typing import NamedTuple

import numpy as np

from agents.search.problem import NO_LOOK, Steps, Target
from inference.forward import predict
from model.arrays import Floats, Integers
from model.compiled import kernel
from model.motion.sparse import CSC


class Passes(NamedTuple):
    """Row t is the moment after the looks of round t. All chances are discounted."""

    unfound: Floats  # (rounds + 1, states) the chance that the target is there, and has not been found
    escape: Floats  # (rounds + 1, states) 1 less the chance that the later looks find a target that is there
    gain: Floats  # (rounds + 1,) the chance that it has been found
    spare: Floats  # (states,)


def new_passes(target: Target, rounds: int) -> Passes:
    states = len(target.prior)
    passes = Passes(
        np.empty((rounds + 1, states)), np.ones((rounds + 1, states)), np.zeros(rounds + 1), np.empty(states)
    )
    passes.unfound[0] = target.prior
    return passes


@kernel
def forward(target: Target, steps: Steps, routes: Integers, first: int, last: int, passes: Passes) -> float:
    """Fill in the rows after `first`, up to `last`. Return the value of the routes, given the later rows."""
    unfound, escape, gain, spare = passes
    for round in range(first, last):
        _move(target.columns, target.substeps, unfound[round], unfound[round + 1], spare)
        gain[round + 1] = gain[round] + _look(target, steps, routes[:, round], unfound[round + 1])
    value = gain[last]
    for state in range(len(spare)):
        value += unfound[last, state] * (1 - escape[last, state])
    return value


@kernel
def backward(target: Target, steps: Steps, routes: Integers, first: int, last: int, passes: Passes) -> None:
    """Fill in `escape` for the rows before `last`, down to `first`."""
    escape, spare = passes.escape, passes.spare
    transposed = CSC(*target.rows)
    for round in range(last - 1, first - 1, -1):
        now = escape[round]
        for state in range(len(now)):
            spare[state] = escape[round + 1, state]
        _look(target, steps, routes[:, round], spare)
        # It is the chance of a find that moves linearly: a target that leaves the states escapes.
        for state in range(len(now)):
            spare[state] = 1 - spare[state]
        predict(transposed, spare, now)
        for _ in range(target.substeps - 1):
            for state in range(len(now)):
                spare[state] = now[state]
            predict(transposed, spare, now)
        for state in range(len(now)):
            now[state] = 1 - now[state]


@kernel
def _move(matrix: CSC, substeps: int, before: Floats, after: Floats, spare: Floats) -> None:
    for left in range(substeps, 0, -1):
        result = after if left % 2 else spare
        predict(matrix, before, result)
        before = result


@kernel
def _look(target: Target, steps: Steps, looks: Integers, chance: Floats) -> float:
    """Leave what these looks miss. Return what they find."""
    found = 0.0
    for look in looks:
        if look != NO_LOOK:
            for node in steps.seen[steps.first_seen[look] : steps.first_seen[look + 1]]:
                for state in range(target.first_state[node], target.first_state[node + 1]):
                    found += chance[state] * target.detection[node]
                    chance[state] *= 1 - target.detection[node]
    return found
